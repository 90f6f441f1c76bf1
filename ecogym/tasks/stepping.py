"""One step of many arenas, from the agents' actions to their rewards and observations."""

from ecogym.deciders.decisions import NOT_STEERING, set_intent
from ecogym.jit.decorators import inlined, kernel
from ecogym.jit.intrinsics import prefetch, prefetch_lines, signed, wide
from ecogym.sensors.classic import write_classic
from ecogym.tasks.rewards import close_outcome, credit, open_outcome, score
from ecogym.tasks.staging import AGENT, replace_extra
from ecogym.world.codes import State
from ecogym.world.land.ground import prefetch_cell, prefetch_ground
from ecogym.world.phases import PERCEIVING, WHOLE_TICK, advance
from ecogym.world.prefetching import (
    BLOCK_LINES,
    prefetch_all_surroundings,
    prefetch_animals,
    prefetch_whole_indexes,
)
from ecogym.world.records import Table
from ecogym.world.state import LINES_IN_USE, Scratch, Tables, World, select

_LOOK_AHEAD = 2  # arenas
# So much is prefetched, which is what a classic arena holds. Counting it would cost more,
# and is done only in an arena with more extras.
_EXTRAS, _PLANT_LINES, _SHORE_BLOCKS = 4, 4, 9
_MOVING = WHOLE_TICK - PERCEIVING

# The stages of a step, as bits. Where there are mechanisms, `ecogym.world.tick` does the second.
OPENING, TICKING, CLOSING = 1, 2, 4
WHOLE_STEP = OPENING + TICKING + CLOSING


@kernel
def step_arenas(
    tables: Tables,
    scratch: Scratch,
    numbers: Table,
    fresh: Table,
    intents: tuple[Table, Table, int],
    task: tuple[Table, Table, int, bool],
    results: tuple[Table, Table, Table, Table, Table],
    stages: int,
) -> None:
    """Advance the arenas `numbers`. Observe those, and the ones that are `fresh` from a reset."""
    choices, controls, steering = intents
    outcomes, episodes, scheme, ends_at_mating = task
    observations, masks, rewards, terms, ended = results
    for number in fresh:
        agent = tables.animals[number, AGENT]
        species = tables.species[0, agent.species]
        write_classic(observations[number], masks[number], agent, species, steering != NOT_STEERING)
    for slot in range(len(numbers)):
        # The processor can wait for only so many cache lines at once, so it is asked in three goes.
        soon = select(tables, numbers[min(slot + _LOOK_AHEAD, len(numbers) - 1)])
        _prefetch_rows(tables, numbers[min(slot + 2 * _LOOK_AHEAD, len(numbers) - 1)])
        number = numbers[slot]
        world = select(tables, number)
        agent, outcome, episode = world.animals[AGENT], outcomes[number], episodes[number]
        if stages & OPENING:
            set_intent(agent, number, choices, controls, steering)
            open_outcome(outcome, agent)
            _replace_dead_extras(world)
        if stages & TICKING:
            is_crowded = soon.site.animal_count > 1 + _EXTRAS
            if is_crowded:
                prefetch_animals(soon)
            advance(world, scratch, signed(_MOVING), signed(0), signed(1))
            if is_crowded:
                prefetch_whole_indexes(soon)
            else:
                _prefetch_surroundings(soon)
            advance(world, scratch, signed(PERCEIVING), signed(0), signed(1))
            if is_crowded:
                prefetch_all_surroundings(soon)
            else:
                _prefetch_indexes(soon)
        if not stages & CLOSING:
            continue
        for event in range(world.site.event_count):
            credit(outcome, agent, world.events[event])
        close_outcome(outcome, world.site, agent)
        episode.steps += 1
        episode.children += outcome.children
        episode.mated |= outcome.mated
        rewards[number] = score(outcome, scheme, terms[number])
        ended[number] = outcome.died | (ends_at_mating & outcome.mated)
        species = world.species[agent.species]
        write_classic(observations[number], masks[number], agent, species, steering != NOT_STEERING)


@inlined
def _replace_dead_extras(world: World) -> None:
    for row in range(AGENT + 1, world.site.animal_count):
        extra = world.animals[row]
        if extra.state == State.DEAD:
            replace_extra(world.site, world.cells, extra, world.species[extra.species])


@inlined
def _prefetch_rows(tables: Tables, number: int) -> None:
    prefetch_lines(tables.sites, number, LINES_IN_USE)
    prefetch_lines(tables.animals[number], AGENT, LINES_IN_USE)
    for extra in range(_EXTRAS):
        prefetch(tables.animals[number], AGENT + 1 + extra)


@inlined
def _prefetch_surroundings(world: World) -> None:
    site, agent = world.site, world.animals[AGENT]
    prefetch_ground(site, world.cells, agent.x, agent.y)
    for goal in (agent.food, agent.water):
        prefetch_cell(site, world.cells, wide(goal.x), wide(goal.y))
    prefetch(world.plants, agent.food.row)
    if (site.tick + 1) % site.plant_interval == 0:
        prefetch_lines(world.plants, 0, _PLANT_LINES)


@inlined
def _prefetch_indexes(world: World) -> None:
    prefetch_lines(world.animal_index.blocks, 0, BLOCK_LINES)
    prefetch_lines(world.plant_index.blocks, 0, BLOCK_LINES)
    for number in range(_SHORE_BLOCKS):
        prefetch(world.shore_index.blocks, number)
