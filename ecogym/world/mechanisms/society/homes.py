"""A home is a burrow, or the middle of a deer's range. An animal leaves one that is crowded."""

from ecogym.jit.decorators import compiled, inlined
from ecogym.world.animals.movement import face
from ecogym.world.animals.needs import can_flee
from ecogym.world.codes import State
from ecogym.world.land.ground import length
from ecogym.world.mechanisms.society.state import Habits
from ecogym.world.state import Animal, Site


@inlined
def distance_home(animal: Animal, habits: Habits) -> float:
    return length(habits.home_x - animal.x, habits.home_y - animal.y)


@inlined
def is_at_leisure(animal: Animal) -> bool:
    """Whether it can think about its home. A steered animal can unless it is threatened."""
    is_roaming = animal.state == State.STEERING and not can_flee(animal)
    return animal.state == State.WANDERING or is_roaming


@inlined
def settle_at(habits: Habits, x: float, y: float) -> None:
    habits.has_home, habits.home_x, habits.home_y = True, x, y


@inlined
def move_out(site: Site, habits: Habits, leaving_time: float) -> None:
    habits.has_home, habits.settles_at = False, site.time + leaving_time


@compiled
def keep_within(animal: Animal, habits: Habits, radius: float) -> None:
    """Turn a wanderer homewards that is beyond `radius` and heading farther out."""
    x, y = habits.home_x - animal.x, habits.home_y - animal.y
    if length(x, y) > radius and x * animal.heading_x + y * animal.heading_y < 0:
        face(animal, x, y)
