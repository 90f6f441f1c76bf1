"""One step of many arenas, from the agents' actions to their rewards and observations."""

from ecogym.arenas.rewards import close_outcome, credit, open_outcome, score
from ecogym.arenas.staging import AGENT, replace_extra
from ecogym.compiling import inlined, kernel
from ecogym.deciders.observing import write_classic
from ecogym.deciders.seam import NOT_STEERING, set_intent
from ecogym.world.codes import State
from ecogym.world.ground import prefetch_ground
from ecogym.world.hints import prefetch
from ecogym.world.lanes import LANES
from ecogym.world.records import Table
from ecogym.world.state import Scratch, Tables, World, select
from ecogym.world.tick import WHOLE_TICK, run_phases

_TOGETHER = 8  # arenas; so few that they stay in the processor's cache through the whole step
_MOST_PREFETCHED = 6  # rows of a table


@kernel
def step_arenas(
    tables: Tables,
    scratch: Scratch,
    numbers: Table,
    fresh: Table,
    intents: tuple[Table, Table, int],
    task: tuple[Table, Table, int, bool],
    results: tuple[Table, Table, Table, Table, Table],
) -> None:
    """Advance the arenas `numbers`. Observe those, and the ones that are `fresh` from a reset."""
    choices, controls, steering = intents
    outcomes, episodes, scheme, ends_at_mating = task
    observations, masks, rewards, terms, ended = results
    for number in fresh:
        agent = tables.animals[number, AGENT]
        species = tables.species[agent.species]
        write_classic(observations[number], masks[number], agent, species, steering != NOT_STEERING)
    for first in range(0, len(numbers), _TOGETHER):
        together = numbers[first : first + _TOGETHER]
        for number in together:
            world = select(tables, number)
            set_intent(world.animals[AGENT], number, choices, controls, steering)
            open_outcome(outcomes[number], world.animals[AGENT])
            _replace_dead_extras(world)
            _prefetch_surroundings(world)
        for number in numbers[first + _TOGETHER : first + 2 * _TOGETHER]:
            prefetch(tables.sites, number)
            prefetch(tables.animals[number], AGENT)

        run_phases(tables, scratch, together, WHOLE_TICK, 0, 1)

        for number in together:
            world = select(tables, number)
            agent, outcome, episode = world.animals[AGENT], outcomes[number], episodes[number]
            for slot in range(world.site.event_count):
                credit(outcome, agent, world.events[slot])
            close_outcome(outcome, world.site, agent)
            episode.steps += 1
            episode.children += outcome.children
            episode.mated |= outcome.mated
            rewards[number] = score(outcome, scheme, terms[number])
            ended[number] = outcome.died | (ends_at_mating & outcome.mated)
            species = world.species[agent.species]
            write_classic(
                observations[number], masks[number], agent, species, steering != NOT_STEERING
            )


@inlined
def _replace_dead_extras(world: World) -> None:
    for row in range(AGENT + 1, world.site.animal_count):
        extra = world.animals[row]
        if extra.state == State.DEAD:
            replace_extra(world.site, world.cells, extra, world.species[extra.species])


@inlined
def _prefetch_surroundings(world: World) -> None:
    agent = world.animals[AGENT]
    prefetch_ground(world.site, world.cells, agent.x, agent.y)
    for index in (world.animal_index, world.plant_index, world.shore_index):
        for number in range(min(index.grid.count // LANES + 1, _MOST_PREFETCHED)):
            prefetch(index.blocks, number)
