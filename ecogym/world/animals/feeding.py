"""Grazing, hunting and drinking."""

import math
from typing import Any

from ecogym.jit.decorators import compiled, replaceable, seldom_called
from ecogym.jit.intrinsics import signed, wide
from ecogym.world.animals.lives import die
from ecogym.world.animals.needs import energy_share
from ecogym.world.chance import Purpose, key_for, uniform
from ecogym.world.codes import NOBODY, Cause, Gene, Happening, State
from ecogym.world.events import report
from ecogym.world.land.ground import can_walk, length
from ecogym.world.plants import harvest, is_standing
from ecogym.world.records import Table
from ecogym.world.state import Animal, Site, SpeciesRules, World

_ROUNDING = 1.001


@seldom_called
def within_reach(
    site: Site, cells: Table, animal: Animal, x: float, y: float, reach: float
) -> bool:
    near = length(x - animal.x, y - animal.y) <= reach * _ROUNDING
    return near and can_walk(site, cells, animal.x, animal.y, x, y)


@compiled
def occupy(site: Site, animal: Animal, state: State, seconds: float) -> None:
    """Keep an animal in `state` for a while. Only a threat can end that early."""
    animal.state, animal.busy_until = state, site.time + seconds


@compiled
def graze(world: World, row: int) -> None:
    site, animal = world.site, world.animals[row]
    species, plant = world.species[animal.species], world.plants[animal.food.row]
    x, y = wide(plant.x), wide(plant.y)
    if is_standing(site, plant) and within_reach(site, world.cells, animal, x, y, species.reach):
        eat(world, row, harvest(world, animal.food.row) * species.plant_yield[plant.kind], NOBODY)


@compiled
def strike(variant: Any, world: World, row: int) -> None:
    """Try to kill the prey. A miss leaves the hunter standing while it recovers."""
    site, hunter = world.site, world.animals[row]
    species, prey = world.species[hunter.species], world.animals[hunter.food.row]
    if prey.state == State.DEAD or prey.state == State.HIDING:
        return
    if not within_reach(site, world.cells, hunter, prey.x, prey.y, species.reach):
        return
    attackers, key = count_attackers(variant, world, row), key_for(site, hunter.id, Purpose.STRIKE)
    if attackers == 0:
        return
    # Each attacker takes away a way to dodge: the prey's agility is divided among them.
    chance = catch_chance(site, hunter, prey, world.species[prey.species]) ** (1 / attackers)
    if uniform(key, 0) >= chance:
        occupy(site, hunter, State.WAITING, species.recovery_time)
    elif not fights_off(variant, world, row, attackers, uniform(key, 1)):
        die(world, signed(hunter.food.row), Cause.PREDATION, row)
        eat_kill(variant, world, row)


@replaceable
def count_attackers(variant: Any, world: World, row: int) -> int:
    """The hunter in `row` and its helpers, or 0 if the attack is called off."""
    return signed(1)


@replaceable
def fights_off(variant: Any, world: World, row: int, attackers: int, luck: float) -> bool:
    """Whether the prey that the hunter in `row` has caught gets free again."""
    return False


@replaceable
def eat_kill(variant: Any, world: World, row: int) -> None:
    hunter = world.animals[row]
    prey_row = signed(hunter.food.row)
    prey = world.animals[prey_row]
    meat = world.species[prey.species].meat * prey.genes[Gene.SIZE]
    eat(world, row, meat * world.species[hunter.species].prey_yield[prey.species], prey_row)


@compiled
def catch_chance(site: Site, hunter: Animal, prey: Animal, prey_species: SpeciesRules) -> float:
    """Prey that stands still is always caught. Prey that runs dodges, the better if well fed.

    So predators mostly take the hungry surplus (Errington, 1946), and leave scarce, well-fed prey
    alone. More than anything else, this is what keeps predators from eating themselves out.
    """
    speed = length(prey.step_x, prey.step_y) / site.tick_length
    return math.exp(-prey_species.agility * energy_share(prey) * speed / hunter.max_speed)


@compiled
def eat(world: World, row: int, nutrition: float, prey_row: int) -> None:
    animal = world.animals[row]
    room = 0.0 if animal.anchored else animal.genes[Gene.MAX_ENERGY] - animal.energy
    gained = min(nutrition, room)
    animal.energy += gained
    occupy(world.site, animal, State.EATING, world.species[animal.species].eating_time)
    report(world, Happening.MEAL, row, prey_row, gained).waste = nutrition - gained


@compiled
def drink(world: World, row: int) -> None:
    site, animal = world.site, world.animals[row]
    species, water = world.species[animal.species], animal.water
    if within_reach(site, world.cells, animal, wide(water.x), wide(water.y), species.reach):
        report(
            world, Happening.DRINK, row, NOBODY, animal.genes[Gene.MAX_HYDRATION] - animal.hydration
        )
        animal.hydration = animal.genes[Gene.MAX_HYDRATION]
        occupy(site, animal, State.DRINKING, species.drinking_time)
