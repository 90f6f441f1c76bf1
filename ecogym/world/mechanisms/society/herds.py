"""Herds keep together and to one range, and their males drive hunters off."""

from ecogym.jit.decorators import compiled, inlined
from ecogym.world.animals.company import list_kin, sensory_radius
from ecogym.world.animals.senses import forget, point_out
from ecogym.world.land.ground import can_stand
from ecogym.world.mechanisms.society.bodies import is_adult
from ecogym.world.mechanisms.society.homes import is_at_leisure, move_out, settle_at
from ecogym.world.mechanisms.society.state import Habits, Society, Trait
from ecogym.world.records import Table
from ecogym.world.state import World


@compiled
def find_herd(world: World, habits: Habits, row: int, found: Table) -> None:
    """Its guide is the middle of its neighbours. One that is moving out has none."""
    animal = world.animals[row]
    forget(habits.guide)
    count = list_kin(world, animal, sensory_radius(animal), found) if habits.has_home else 0
    if count > 0:
        x = y = 0.0
        for number in range(count):
            x += world.animals[found[number].row].x / count
            y += world.animals[found[number].row].y / count
        if can_stand(world.site, world.cells, x, y):
            point_out(habits.guide, animal, 0, x, y)


@compiled
def review_range(world: World, society: Society, row: int, found: Table) -> None:
    """Leave a crowded range, or take up one that is not."""
    site, animal, habits = world.site, world.animals[row], society.habits[row]
    if not is_adult(habits) or not is_at_leisure(animal) or site.time < habits.settles_at:
        return
    if list_kin(world, animal, sensory_radius(animal), found) > habits.genes[Trait.SOCIABILITY]:
        move_out(site, habits, society.rules[animal.species].herds.leaving_time)
    elif not habits.has_home:
        settle_at(habits, animal.x, animal.y)


@compiled
def count_guards(world: World, society: Society, row: int, found: Table) -> int:
    """The grown males that are awake near an animal of a herd, itself included."""
    animal = world.animals[row]
    herds = society.rules[animal.species].herds
    if not herds.is_on:
        return 0
    guards = int(_stands_guard(society.habits[row]))
    for number in range(list_kin(world, animal, herds.guard_range, found)):
        guards += _stands_guard(society.habits[found[number].row])
    return guards


@inlined
def _stands_guard(habits: Habits) -> bool:
    return is_adult(habits) and not (habits.female or habits.asleep)
