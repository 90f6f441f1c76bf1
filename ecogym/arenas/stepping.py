"""What happens in an arena just before and just after the world's tick."""

from ecogym.arenas.rewards import close_outcome, credit, open_outcome, score
from ecogym.arenas.staging import AGENT, replace_extra
from ecogym.compiling import kernel
from ecogym.world.codes import State
from ecogym.world.records import Table


@kernel
def before_tick(
    species: Table, sites: Table, cells: Table, animals: Table, numbers: Table, outcomes: Table
) -> None:
    for number in numbers:
        open_outcome(outcomes[number], animals[number, AGENT])
        for row in range(AGENT + 1, sites[number].animal_count):
            extra = animals[number, row]
            if extra.state == State.DEAD:
                replace_extra(sites[number], cells[number], extra, species[extra.species])


@kernel
def after_tick(
    sites: Table,
    animals: Table,
    events: Table,
    numbers: Table,
    outcomes: Table,
    episodes: Table,
    scheme: int,
    ends_at_mating: bool,
    terms: Table,
    rewards: Table,
    ended: Table,
) -> None:
    for number in numbers:
        site, agent = sites[number], animals[number, AGENT]
        outcome, episode = outcomes[number], episodes[number]
        for slot in range(site.event_count):
            credit(outcome, agent, events[number, slot])
        close_outcome(outcome, site, agent)
        rewards[number] = score(outcome, scheme, terms[number])
        episode.steps += 1
        episode.children += outcome.children
        episode.mated |= outcome.mated
        ended[number] = outcome.died | (ends_at_mating & outcome.mated)
