"""One tick, from the deciders' intents to what every animal perceives next."""

from enum import IntEnum

from ecogym.jit.decorators import compiled, inlined, kernel
from ecogym.jit.intrinsics import look_ahead
from ecogym.world.animals.behaviour import act
from ecogym.world.animals.breeding import give_birth, mate
from ecogym.world.animals.feeding import drink, graze, strike
from ecogym.world.animals.lives import die, natural_cause
from ecogym.world.animals.needs import is_spent
from ecogym.world.animals.senses import index_animals, sense
from ecogym.world.chance import Purpose, key_for, uniform
from ecogym.world.codes import NOBODY, Claim, State
from ecogym.world.plants import index_plants, spread_plants, spring_from_shores
from ecogym.world.records import Table
from ecogym.world.space.heap import pop, push
from ecogym.world.state import Scratch, Tables, World, select


class Phase(IntEnum):
    """Bits. ACT and SENSE can be shared out among threads by rows."""

    CLOCK = 1
    ACT = 2
    SETTLE = 4
    INDEX = 8
    SENSE = 16


WHOLE_TICK = int(sum(Phase))


@kernel
def run_phases(
    tables: Tables, scratch: Scratch, numbers: Table, phases: int, part: int, parts: int
) -> None:
    """Run some phases of the worlds `numbers`, on one of `parts` equal shares of their rows."""
    for number in numbers:
        advance(select(tables, number), scratch, phases, part, parts)


@inlined
def advance(world: World, scratch: Scratch, phases: int, part: int, parts: int) -> None:
    site = world.site
    if phases & Phase.CLOCK.value:
        site.tick += 1
        site.time = site.tick * site.tick_length
        site.event_count = 0
    if phases & Phase.ACT.value:
        first_row, end_row = _share(site.animal_count, part, parts)
        act(world, scratch, first_row, end_row)
    if phases & Phase.SETTLE.value:
        _settle(world, scratch.queue)
        if site.tick % site.plant_interval == 0:
            spread_plants(world)
            spring_from_shores(world)
            index_plants(world, scratch.spots)
    if phases & Phase.INDEX.value:
        index_animals(world, scratch.spots)
    if phases & Phase.SENSE.value:
        first_slot, end_slot = _share(site.animal_grid.count, part, parts)
        sense(world, first_slot, end_slot)


@inlined
def _share(count: int, part: int, parts: int) -> tuple[int, int]:
    if parts == 1:
        return 0, count
    return count * part // parts, count * (part + 1) // parts


@inlined
def _settle(world: World, queue: Table) -> None:
    """Let the animals that have something to settle take turns, in an order drawn by lot."""
    site, waiting, unborn = world.site, 0, 0
    for row in range(site.animal_count):
        look_ahead(world.animals, row)
        animal = world.animals[row]
        if animal.pregnant:
            unborn += world.species[animal.species].litter
        if animal.due:
            push(queue, waiting, uniform(key_for(site, animal.id, Purpose.CONTEST), 0), row)
            waiting += 1
    site.unborn = unborn
    for size in range(waiting, 0, -1):
        _take_turn(world, pop(queue, size))


@compiled
def _take_turn(world: World, row: int) -> None:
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
        strike(world, row)
    elif claim == Claim.WATER:
        drink(world, row)
    elif claim == Claim.MATE:
        mate(world, row)
    if is_spent(animal):
        die(world, row, natural_cause(animal), NOBODY)
    elif animal.pregnant and world.site.time >= animal.gives_birth_at:
        give_birth(world, row)
