"""Whole worlds with one agent in each, among other animals that follow their deciders."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ecogym.deciders.layouts import ObservationLike, animal_layout, require_fit
from ecogym.deciders.policy import Actions, Masks, Observations
from ecogym.deciders.roster import Deciders
from ecogym.errors import EcogymError, choose, whole_number
from ecogym.scenario.scenario import Scenario, ScenarioLike
from ecogym.seeds import WORLDS_PER_RUN
from ecogym.tasks.ecosystems import Ecosystems
from ecogym.tasks.ranges import RangesLike
from ecogym.tasks.rewards import Reward, RewardLike
from ecogym.tasks.seats import Seating, Seats, Turn
from ecogym.world.codes import NOBODY
from ecogym.world.mechanisms.base import Mechanism
from ecogym.world.records import Table

_NO_WORLDS = np.empty(0, np.int64)
_EPISODE = np.dtype([("steps", np.int64)])


class Solos:
    """The agent is the first founder of `species`, and its world ends with its life.

    The methods are those of `Arenas`, and the options those of `ecogym.make_worlds`. A world has
    one seat, so its number is also its seat's place.
    """

    def __init__(
        self,
        count: int,
        species: str,
        *,
        scenario: ScenarioLike = "glade",
        action: str = "priority",
        observation: ObservationLike = "classic",
        reward: RewardLike = "classic",
        randomise: RangesLike = None,
        deciders: Mapping[str, Deciders] | None = None,
        duration: float | str | None = None,
        threads: int = 1,
        mechanisms: Iterable[Mechanism] | None = None,
    ) -> None:
        self.count = whole_number("num_envs", count, 1, WORLDS_PER_RUN)
        rules = Scenario.load(scenario)
        self.species = choose("species", species, rules.species)
        self.layout = animal_layout(action, observation)
        require_fit(self.layout, rules)
        self.ecosystems = Ecosystems(
            self.count,
            rules,
            randomise=randomise,
            deciders=deciders,
            duration=duration,
            threads=threads,
            mechanisms=mechanisms,
        )
        self.ecosystems.require_founders([self.species], 1)
        self.worlds = self.ecosystems.worlds
        self.reward = Reward(reward, self.layout, self.worlds.declared_names)
        self._seats = Seats(self.worlds, [self.species], 1, self.layout, self.reward)
        self._seating = Seating(self.ecosystems, [self._seats])
        self._latest = self._seats.blank_turn()

    @property
    def episodes(self) -> Table:
        episodes: Table = self.worlds.tables.sites["tick"].astype(_EPISODE)
        return episodes

    @property
    def agents(self) -> Table:
        """The row of each, within its world."""
        return self._seats.rows[:, 0]

    @property
    def causes(self) -> Table:
        """What each agent died of in the last step, as an index into the worlds' causes, or -1."""
        return self._latest.scores.causes

    def seed(self, numbers: Table, seeds: Any) -> None:
        """Start the sequence of episodes of some worlds anew."""
        self.ecosystems.seed_each(numbers, np.broadcast_to(seeds, numbers.shape))

    def reset(self, numbers: Table) -> None:
        self._begin(numbers, self._latest)

    def _begin(self, numbers: Table, turn: Turn) -> None:
        seats = self._seats
        seats.vacate(numbers)
        for number in numbers.tolist():
            self.ecosystems.begin(number, self.ecosystems.next_seed(number))
        seats.fill(seats.rows == NOBODY, self._seating.seated())
        if (self.agents[numbers] == NOBODY).any():
            raise EcogymError(f"A mechanism has left a new world with no {self.species}.")
        seats.observe(numbers, turn)

    def observe(self, numbers: Table | None = None) -> tuple[Observations, Masks]:
        """For an agent that has died, what it observed last."""
        own = self.worlds.everyone if numbers is None else numbers
        return self._latest.observations[own], self._latest.masks[own]

    def step(
        self, numbers: Table, actions: Actions, beginning: Table = _NO_WORLDS
    ) -> tuple[Observations, Masks, Table, Table, Table]:
        """Advance the worlds `numbers`, and reset the others, which are `beginning`.

        `actions`, already checked, has a row for every world. Gives the observations, the masks,
        the rewards, their terms, and who has died.
        """
        [turn] = self._seating.step(numbers, [numbers], [actions[numbers]])
        scores = turn.scores
        self._seating.tidy(numbers[~scores.died[numbers]])
        if len(beginning):
            self._begin(beginning, turn)
        self._latest = turn
        return *self.observe(), scores.rewards, scores.terms, scores.died
