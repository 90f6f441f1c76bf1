"""The lottery in which animals take turns to settle what they have reached: food, water, mates."""

from typing import Any

from ecogym.jit.decorators import compiled, inlined, replaceable
from ecogym.jit.intrinsics import look_ahead
from ecogym.world.animals.breeding import give_birth, mate
from ecogym.world.animals.feeding import drink, graze, strike
from ecogym.world.animals.lives import die, natural_cause
from ecogym.world.animals.needs import is_spent
from ecogym.world.chance import Purpose, key_for, uniform
from ecogym.world.codes import NOBODY, Claim, State
from ecogym.world.records import Table
from ecogym.world.space.heap import pop, push
from ecogym.world.state import Animal, Site, World


@inlined
def take_turns(variant: Any, world: World, queue: Table) -> None:
    """Give each animal that needs one a turn, in an order drawn by lot. Count the unborn too."""
    site, waiting, unborn = world.site, 0, 0
    for row in range(site.animal_count):
        look_ahead(world.animals, row)
        animal = world.animals[row]
        if animal.pregnant:
            unborn += world.species[animal.species].litter
        if needs_turn(variant, site, animal):
            push(queue, waiting, uniform(key_for(site, animal.id, Purpose.CONTEST), 0), row)
            waiting += 1
    site.unborn = unborn
    for size in range(waiting, 0, -1):
        take_turn(variant, world, pop(queue, size))


@replaceable
def needs_turn(variant: Any, site: Site, animal: Animal) -> bool:
    return animal.due


@replaceable
def take_turn(variant: Any, world: World, row: int) -> None:
    _settle_claim(world, row)


@compiled
def _settle_claim(world: World, row: int) -> None:
    animal = world.animals[row]
    claim = animal.claim
    animal.claim, animal.due = Claim.NOTHING, False
    if animal.state == State.DEAD:
        return
    if animal.state == State.WAITING and not animal.anchored:
        pass  # a suitor has just reached it
    elif claim == Claim.PLANT:
        graze(world, row)
    elif claim == Claim.PREY:
        strike(None, world, row)
    elif claim == Claim.WATER:
        drink(world, row)
    elif claim == Claim.MATE:
        mate(None, world, row)
    if is_spent(animal):
        die(world, row, natural_cause(animal), NOBODY)
    elif animal.pregnant and world.site.time >= animal.gives_birth_at:
        give_birth(None, world, row)
