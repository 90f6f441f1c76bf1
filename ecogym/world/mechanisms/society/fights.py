"""Fights between rivals, and between a hunter and the prey that it has caught."""

from ecogym.jit.decorators import compiled, inlined
from ecogym.world.animals.feeding import occupy
from ecogym.world.animals.lives import die
from ecogym.world.animals.needs import energy_share, hydration_share
from ecogym.world.codes import Cause, Gene, State
from ecogym.world.mechanisms.society.state import Habits
from ecogym.world.state import Animal, World

FIGHT_TIME = 3.0  # s


@compiled
def strength(animal: Animal, habits: Habits) -> float:
    """It grows with size, speed and age, and with rest, energy and hydration."""
    condition = (habits.rested + energy_share(animal) + hydration_share(animal)) / 3
    experience = 1 + animal.age / animal.genes[Gene.AGE_LIMIT]
    return float(animal.genes[Gene.SIZE] * animal.max_speed * experience * condition)


@inlined
def wins(own: float, other: float, luck: float) -> bool:
    """With a chance in proportion to the two strengths."""
    return luck * (own + other) < own


@compiled
def beat(world: World, winner_row: int, loser_row: int, wound: float) -> None:
    """The loser pays `wound` of a full store, and dies if it has no more than that."""
    winner, loser = world.animals[winner_row], world.animals[loser_row]
    occupy(world.site, winner, State.FIGHTING, FIGHT_TIME)
    occupy(world.site, loser, State.FIGHTING, FIGHT_TIME)
    lost = min(wound * loser.genes[Gene.MAX_ENERGY], loser.energy)
    loser.energy -= lost
    loser.energy_burnt += lost
    if loser.energy <= 0:
        die(world, loser_row, Cause.FIGHT, winner_row)
