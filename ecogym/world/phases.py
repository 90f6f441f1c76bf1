"""The compiled phases of a tick. `tick.py` says where mechanisms come between them."""

from enum import IntEnum

from ecogym.jit.decorators import inlined, kernel
from ecogym.world.animals.behaviour import act
from ecogym.world.animals.senses import index_animals, sense
from ecogym.world.plants import index_plants, spread_plants, spring_from_shores
from ecogym.world.prefetching import (
    prefetch_all_surroundings,
    prefetch_animals,
    prefetch_whole_indexes,
)
from ecogym.world.records import Table
from ecogym.world.state import Scratch, Tables, World, select
from ecogym.world.turns import take_turns


class Phase(IntEnum):
    """Bits. MOVE, BURN and SENSE can be shared out among threads by rows."""

    CLOCK = 1
    MOVE = 2
    BURN = 4
    SETTLE = 8
    INDEX = 16
    SENSE = 32


WHOLE_TICK = int(sum(Phase))
_FEW_ANIMALS = 600  # whose worlds fit in the cache together
ACTING = int(Phase.MOVE + Phase.BURN)
PERCEIVING = int(Phase.INDEX + Phase.SENSE)


@kernel
def run_phases(
    tables: Tables, scratch: Scratch, numbers: Table, phases: int, part: int, parts: int
) -> None:
    """Run some phases of the worlds `numbers`, on one of `parts` equal shares of their rows."""
    for slot in range(len(numbers)):
        if slot + 2 < len(numbers) and phases == WHOLE_TICK:
            _prefetch(select(tables, numbers[slot + 1]), select(tables, numbers[slot + 2]))
        advance(select(tables, numbers[slot]), scratch, phases, part, parts)


@inlined
def _prefetch(following: World, later: World) -> None:
    if following.site.animal_count + later.site.animal_count <= _FEW_ANIMALS:
        prefetch_animals(later)
        prefetch_whole_indexes(following)
        prefetch_all_surroundings(following)


@inlined
def advance(world: World, scratch: Scratch, phases: int, part: int, parts: int) -> None:
    site = world.site
    if phases & Phase.CLOCK.value:
        site.tick += 1
        site.time = site.tick * site.tick_length
        site.event_count = 0
    if phases & ACTING:
        first_row, end_row = _share(site.animal_count, part, parts)
        moves, burns = phases & Phase.MOVE.value != 0, phases & Phase.BURN.value != 0
        act(world, scratch, first_row, end_row, moves, burns)
    if phases & Phase.SETTLE.value:
        take_turns(None, world, scratch.queue)
        if site.tick % site.plant_interval == 0:
            spread_plants(world)
            spring_from_shores(world)
            index_plants(world, scratch.spots)
    if phases & Phase.INDEX.value:
        index_animals(world, scratch.spots)
    if phases & Phase.SENSE.value:
        first_slot, end_slot = _share(site.animal_grid.count, part, parts)
        sense(world, scratch.looks, first_slot, end_slot)


@inlined
def _share(count: int, part: int, parts: int) -> tuple[int, int]:
    if parts == 1:
        return 0, count
    return count * part // parts, count * (part + 1) // parts
