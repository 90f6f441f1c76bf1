"""What a tick meant for some animals of breeding worlds, from the events of those worlds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.jit.decorators import kernel
from ecogym.tasks.rewards import Reward, close_outcome, credit, open_outcome, score
from ecogym.world.codes import NOBODY, Cause, State
from ecogym.world.records import Table
from ecogym.world.store import Store


class Scores(NamedTuple):
    """A row for each animal."""

    rewards: NDArray[np.float64]
    terms: NDArray[np.float64]
    died: NDArray[np.bool_]
    causes: NDArray[np.int8]

    @classmethod
    def blank(cls, count: int, reward: Reward) -> "Scores":
        return cls(
            np.zeros(count),
            np.zeros((count, len(reward.terms))),
            np.zeros(count, np.bool_),
            np.full(count, NOBODY, np.int8),
        )


def open_outcomes(worlds: Store, rows: Table, outcomes: Table) -> None:
    """Before the tick, once the animals in `rows` have their intents."""
    _open(worlds.animals, rows, outcomes)


def close_outcomes(
    worlds: Store, rows: Table, outcomes: Table, reward: Reward, scores: Scores, places: Table
) -> None:
    """After the tick, write each outcome's score to its place in `scores`. Threads may call this.

    `rows` are those that were opened, world after world.
    """
    tables, slots = worlds.tables, np.full(worlds.capacity.animals, NOBODY, np.int32)
    _close(tables.sites, tables.animals, tables.events, rows, slots, outcomes)
    _score(outcomes, reward.scheme, places, *scores)


def add_custom_scores(
    worlds: Store, rows: Table, outcomes: Table, reward: Reward, scores: Scores, places: Table
) -> None:
    """Then those of a reward that compiled code does not know."""
    if reward.is_custom and len(rows):
        scores.terms[places] = terms = reward.custom_terms(outcomes, worlds, rows)
        scores.rewards[places] = terms.sum(axis=1)


@kernel
def _open(animals: Table, rows: Table, outcomes: Table) -> None:
    for slot in range(len(rows)):
        open_outcome(outcomes[slot], animals[rows[slot]])
        if animals[rows[slot]].state == State.DEAD:  # it was removed since the last step
            outcomes[slot].died, outcomes[slot].cause = True, Cause.REMOVAL


@kernel
def _close(
    sites: Table, animals: Table, events: Table, rows: Table, slots: Table, outcomes: Table
) -> None:
    first = end = 0
    while first < len(rows):
        number = rows[first] // animals.shape[1]
        site, own, base = sites[number], animals[number], number * animals.shape[1]
        while end < len(rows) and rows[end] - base < len(own):
            slots[rows[end] - base] = end
            close_outcome(outcomes[end], site, own[rows[end] - base])
            end += 1
        for place in range(site.event_count):
            event = events[number, place]
            for row in (event.subject_row, event.other_row, event.second_row):
                if row != NOBODY and slots[row] >= first:  # lower ones are of earlier worlds
                    credit(outcomes[slots[row]], own[row], event)
        first = end


@kernel
def _score(
    outcomes: Table,
    scheme: int,
    places: Table,
    rewards: Table,
    terms: Table,
    died: Table,
    causes: Table,
) -> None:
    for slot in range(len(outcomes)):
        outcome, place = outcomes[slot], places[slot]
        rewards[place] = score(outcome, scheme, terms[place])
        died[place], causes[place] = outcome.died, outcome.cause
