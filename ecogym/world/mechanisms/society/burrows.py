"""Burrows, in which an animal can be neither perceived nor caught."""

import math

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import wide
from ecogym.world.animals.company import list_kin, sensory_radius
from ecogym.world.animals.feeding import occupy
from ecogym.world.animals.senses import forget, point_out
from ecogym.world.codes import NOBODY, State
from ecogym.world.land.ground import can_walk, length
from ecogym.world.mechanisms.society.bodies import is_adult
from ecogym.world.mechanisms.society.homes import distance_home, is_at_leisure, move_out, settle_at
from ecogym.world.mechanisms.society.state import Burrow, BurrowRules, Habits, Society, Trait
from ecogym.world.records import Table
from ecogym.world.state import Animal, Site, World

BURROW_SPACING = 10.0  # m; a square of this side holds one burrow at most
DOORSTEP = 10.0  # m round a burrow, in which its animals court and count their neighbours


@inlined
def _squares(site: Site) -> tuple[int, int]:
    """How many rows and columns of squares cover the land."""
    depth, width = site.rows * site.cell_size, site.columns * site.cell_size
    return math.ceil(depth / BURROW_SPACING), math.ceil(width / BURROW_SPACING)


@inlined
def _burrow_by(site: Site, burrows: Table, x: float, y: float) -> Burrow:
    rows, columns = _squares(site)
    row, column = min(int(y / BURROW_SPACING), rows - 1), min(int(x / BURROW_SPACING), columns - 1)
    burrow: Burrow = burrows[row * columns + column]
    return burrow


@inlined
def can_hide(habits: Habits) -> bool:
    return habits.refuge.row != NOBODY


@compiled
def find_refuge(
    world: World, burrows: Table, animal: Animal, habits: Habits, rules: BurrowRules
) -> None:
    """The nearest burrow in a straight run, unless the threat is nearer to it."""
    site, refuge, threat, radius = world.site, habits.refuge, animal.threat, rules.refuge_range
    forget(refuge)
    south, north = (
        int((animal.y - radius) / BURROW_SPACING),
        int((animal.y + radius) / BURROW_SPACING),
    )
    west, east = (
        int((animal.x - radius) / BURROW_SPACING),
        int((animal.x + radius) / BURROW_SPACING),
    )
    rows, columns = _squares(site)
    for row in range(max(south, 0), min(north + 1, rows)):
        for column in range(max(west, 0), min(east + 1, columns)):
            burrow = burrows[row * columns + column]
            if site.time >= burrow.falls_in_at:
                continue
            x, y = wide(burrow.x), wide(burrow.y)
            distance = length(x - animal.x, y - animal.y)
            if distance > min(radius, refuge.distance):
                continue
            is_barred = threat.row != NOBODY and length(x - threat.x, y - threat.y) < distance
            if animal.state == State.HIDING or (
                not is_barred and can_walk(site, world.cells, animal.x, animal.y, x, y)
            ):
                point_out(refuge, animal, 0, x, y)


@compiled
def go_underground(site: Site, burrows: Table, animal: Animal, rules: BurrowRules) -> bool:
    """Into the burrow that its errand has brought it to, unless that has fallen in."""
    burrow = _burrow_by(site, burrows, wide(animal.errand.x), wide(animal.errand.y))
    is_there = site.time < burrow.falls_in_at and burrow.x == animal.errand.x
    if is_there:
        burrow.falls_in_at = site.time + rules.lasts
        animal.state = State.HIDING
    return is_there


@inlined
def keep_up(site: Site, burrows: Table, habits: Habits, rules: BurrowRules) -> None:
    """Keep the burrow that an animal hides in from falling in. That one is its refuge."""
    if can_hide(habits):
        burrow = _burrow_by(site, burrows, wide(habits.refuge.x), wide(habits.refuge.y))
        burrow.falls_in_at = site.time + rules.lasts


@compiled
def review_burrow(world: World, society: Society, row: int, found: Table) -> None:
    """Leave a crowded home, or make one where it is not crowded."""
    site, animal, habits = world.site, world.animals[row], society.habits[row]
    rules = society.rules[animal.species].burrows
    if habits.has_home:
        home = _burrow_by(site, society.burrows, wide(habits.home_x), wide(habits.home_y))
        habits.has_home = site.time < home.falls_in_at and home.x == habits.home_x
    if not is_adult(habits) or not is_at_leisure(animal):
        return
    if (
        distance_home(animal, habits) > DOORSTEP
        if habits.has_home
        else site.time < habits.settles_at
    ):
        return
    if list_kin(world, animal, sensory_radius(animal), found) > habits.genes[Trait.FAMILY_SIZE]:
        move_out(site, habits, rules.leaving_time)
    elif not habits.has_home:
        _dig(world, _burrow_by(site, society.burrows, animal.x, animal.y), animal, habits, rules)


@inlined
def _dig(world: World, burrow: Burrow, animal: Animal, habits: Habits, rules: BurrowRules) -> None:
    """Or move into the burrow that this square already has."""
    site = world.site
    if site.time >= burrow.falls_in_at:
        burrow.x, burrow.y = animal.x, animal.y
        occupy(site, animal, State.DIGGING, rules.digging_time)
    elif not can_walk(site, world.cells, animal.x, animal.y, wide(burrow.x), wide(burrow.y)):
        return
    burrow.falls_in_at = site.time + rules.lasts
    settle_at(habits, wide(burrow.x), wide(burrow.y))
