"""Ants in worlds of their own, a step at a time. The single and the vector env stand on this."""

from typing import Any

import numpy as np

from ecogym.ant.body import act, begin_life
from ecogym.ant.layout import ANT
from ecogym.ant.mind import perceive
from ecogym.ant.settings import Habitat
from ecogym.ant.state import TERMS, Grids, Laws, empty_grids, laws_of
from ecogym.deciders.policy import Actions, Masks, Observations
from ecogym.errors import whole_number
from ecogym.jit.decorators import kernel
from ecogym.world.records import Table

MAX_CELLS = 2**30  # in all worlds together, at five bytes each
TALLIES = ("deliveries", "meals", "matings", "collisions", "explored")
_NOBODY = np.empty(0, np.int64)


class Ants:
    """Has the methods of `ecogym.tasks.arenas.Arenas`. No action is masked, and no ant dies."""

    def __init__(self, count: int, habitat: Habitat) -> None:
        self.count = whole_number("num_envs", count, 1, MAX_CELLS // habitat.size**2)
        self.habitat, self.laws, self.layout = habitat, laws_of(habitat), ANT
        self.grids = empty_grids(self.count, habitat.size)
        self.episodes, self.everyone = self.grids.ants, np.arange(self.count)
        self._masks = np.empty((self.count, 0), np.bool_)

    def seed(self, numbers: Table, seeds: Any) -> None:
        """Start the sequence of lives of some ants anew."""
        self.episodes["seed"][numbers] = seeds
        self.episodes["number"][numbers] = 0

    def reset(self, numbers: Table) -> None:
        _reset(self.laws, self.grids, numbers)

    def observe(self, numbers: Table | None = None) -> tuple[Observations, Masks]:
        chosen = self.everyone if numbers is None else numbers
        observations = np.empty((len(chosen), len(ANT.observations)), np.float32)
        _observe(self.laws, self.grids, chosen, observations)
        return observations, self._masks[: len(chosen)]

    def step(
        self, numbers: Table, actions: Actions, beginning: Table = _NOBODY
    ) -> tuple[Observations, Masks, Table, Table, Table]:
        if len(beginning):
            self.reset(beginning)
        observations = np.empty((self.count, len(ANT.observations)), np.float32)
        rewards, terms = np.zeros(self.count), np.zeros((self.count, len(TERMS)))
        _step(self.laws, self.grids, numbers, actions, (observations, rewards, terms))
        return observations, self._masks, rewards, terms, np.zeros(self.count, np.bool_)


@kernel
def _reset(laws: Laws, grids: Grids, numbers: Table) -> None:
    for number in numbers:
        begin_life(laws.rules[0], grids.ants[number], grids.cells[number], grids.visits[number])


@kernel
def _observe(laws: Laws, grids: Grids, numbers: Table, observations: Table) -> None:
    for row, number in enumerate(numbers):
        perceive(laws, grids.ants[number], grids.cells[number], observations[row])


@kernel
def _step(
    laws: Laws, grids: Grids, numbers: Table, actions: Table, results: tuple[Table, Table, Table]
) -> None:
    observations, rewards, terms = results
    for number in numbers:
        ant, cells, visits = grids.ants[number], grids.cells[number], grids.visits[number]
        rewards[number] = act(laws, ant, cells, visits, actions[number], terms[number])
    for number in range(len(observations)):
        perceive(laws, grids.ants[number], grids.cells[number], observations[number])
