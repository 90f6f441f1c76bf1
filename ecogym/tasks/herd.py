"""Whole breeding populations as agents in the full simulator, in plain arrays."""

from __future__ import annotations  # or help() spells out every alias

import secrets
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecogym.deciders.decisions import OUTSIDE, intend, observe
from ecogym.deciders.layouts import ObservationLike
from ecogym.deciders.policy import Masks, Observations
from ecogym.deciders.roster import Deciders, Roster, by_species
from ecogym.errors import BarrenError, EcogymError, choose, whole_number
from ecogym.runtime.interrupts import uninterrupted
from ecogym.scenario.scenario import Scenario, ScenarioLike
from ecogym.seeds import MAX_SEED, episode_seed
from ecogym.settings import parse_duration
from ecogym.simulation.simulation import Simulation
from ecogym.tasks.joints import able_species, agents_layout, rules_for
from ecogym.tasks.outcomes import Scores, add_custom_scores, close_outcomes, open_outcomes
from ecogym.tasks.ranges import Ranges, RangesLike, with_end
from ecogym.tasks.rewards import (
    Outcome,
    Reward,
    RewardLike,
)
from ecogym.world.codes import State
from ecogym.world.mechanisms.base import Mechanism
from ecogym.world.records import Table
from ecogym.world.store import Capacity, Store

DURATION = 7200.0  # s; the length of the paper's runs


class Batch(NamedTuple):
    """A row for each agent that acted, in the same order, then for each that has just joined."""

    ids: NDArray[np.int64]
    species: NDArray[np.int8]  # indices into `Herd.species_names`, not `Herd.species`
    observations: Observations
    masks: Masks
    rewards: NDArray[np.float64]
    terms: NDArray[np.float64]  # (agents, terms of the reward)
    terminated: NDArray[np.bool_]  # it died
    truncated: NDArray[np.bool_]  # it was alive when time ran out
    causes: NDArray[np.int8]  # of death: indices into `Herd.causes`, or -1
    newborn: NDArray[np.bool_]  # it has yet to act

    @property
    def living(self) -> NDArray[np.bool_]:
        """The rows that need an action in the next step."""
        return ~(self.terminated | self.truncated)


class Herd:
    """One whole ecosystem, in which every animal of some species is an agent, in plain arrays.

    Storage grows with the population, so no birth is ever refused. Animals born in the very last
    tick never become agents, though their parents are rewarded for them.

    Args:
        scenario: A preset's name, a TOML file or a `Scenario`.
        species: Which are agents. By default the scenario's first.
        action: "priority" or "steering", or "joints" for a species with a body.
        observation: "classic", "rich" or "extended", or a list of those and of `Sensor`s.
        reward: "classic", "thrive", "offspring", a dict of weights, or a function.
        deciders: Policies for the other species. By default they follow `fsm`.
        duration: Of an episode, in seconds or as text such as "30min".
        threads: How many share the work of a large world. The results do not depend on it.
        mechanisms: Rules of your own. See `ecogym.Mechanism`.
        randomise: None, "wild", or ranges from which each episode draws. See `set_randomise`.

    Attributes:
        layout: The names of the observations and the actions.
        species_names: Of every species in the scenario: `species_names[batch.species]` names rows.
        causes: The names of the causes of death: `ecogym.CAUSES`, and then those of `mechanisms`.
        reward: Its `terms` name the columns of a batch's.

    Example:
        >>> herd, policy = ecogym.Herd("glade", ["rabbit"]), ecogym.load_policy("fsm")
        >>> batch = herd.reset(seed=0)
        >>> batch = herd.step(policy.act(batch.observations[batch.living]))
        >>> print(herd.species_names[batch.species[0]])
        rabbit
        >>> herd.set_randomise({"species.wolf.count": (1, 4)})
    """

    def __init__(
        self,
        scenario: ScenarioLike = "meadow",
        species: str | Sequence[str] | None = None,
        *,
        action: str = "priority",
        observation: ObservationLike = "classic",
        reward: RewardLike = "classic",
        deciders: Mapping[str, Deciders] | None = None,
        duration: float | str = DURATION,
        threads: int = 1,
        mechanisms: Iterable[Mechanism] | None = None,
        randomise: RangesLike = None,
    ) -> None:
        self.scenario = rules_for(scenario, action)
        known = list(self.scenario.species)
        self._deciders = by_species(deciders, known)
        species = able_species(self.scenario, action)[:1] if species is None else species
        self.species = agents_among(known, species, self._deciders)
        self.species_names = np.array(known)
        for decider in self._deciders.values():
            Roster().enrol_mix(decider)  # refuse a bad one now, and not at the first reset
        self.layout = agents_layout(action, observation, self.scenario, self.species)
        empty = Store(self.scenario, 1, Capacity(0, 0, 0, 0), mechanisms=mechanisms)
        self._mechanisms = empty.mechanisms
        self.causes = empty.causes
        self.reward = Reward(reward, self.layout, empty.declared_names)
        self.max_steps = max(self.scenario.ticks_in(parse_duration(duration)), 1)
        self._threads = threads
        self._simulation: Simulation | None = None
        self._seed, self._episode = secrets.randbits(40), 0
        self._rows = np.empty(0, np.int64)
        self._rows_seen = self._steps = 0
        self._step_failed = False
        self._outcomes = Outcome.table(0)  # of those that acted in the last step
        self.set_randomise(randomise)

    def set_randomise(self, randomise: RangesLike) -> None:
        """Draw later worlds from other ranges.

        Args:
            randomise: As for `ecogym.make_worlds`, but that `tick` and `duration` stay fixed.
        """
        scenario = self.scenario.at(0) if self.scenario.changes else self.scenario
        *_, self._ranges = [self._checked(Ranges(it, scenario)) for it in with_end(randomise)]

    def _checked(self, ranges: Ranges) -> Ranges:
        for name in ("tick", "duration"):
            if (name,) in ranges.by_keys:
                raise EcogymError(f"randomise: {name} can be drawn only where there are seats.")
        if ranges.by_keys and not any(ranges.mean(("species", it, "count")) for it in self.species):
            raise EcogymError(f"randomise: no world would have a {' or '.join(self.species)}.")
        return ranges

    @property
    def simulation(self) -> Simulation:
        """The world of this episode. Animals may be spawned in it and removed between steps."""
        if self._simulation is None:
            raise EcogymError("Call reset() first.")
        return self._simulation

    @uninterrupted
    def reset(self, seed: int | None = None) -> Batch:
        """Begin an episode.

        Args:
            seed: Gives the world of `Simulation(scenario, seed)`. By default the next new one.

        Returns:
            A batch with a row for each agent, as `step` describes.
        """
        if seed is None:
            self._episode += 1
        else:
            self._seed, self._episode = whole_number("seed", seed, 0, MAX_SEED), 0
        self._simulation = self._ranges.make(episode_seed(self._seed, self._episode), self._found)
        for name in self.species:
            self._simulation.engine.hand_to_agents(name)
        self._rows = np.empty(0, np.int64)
        self._rows_seen = self._steps = 0
        self._step_failed = False
        return self._report(Outcome.table(0))

    def _found(self, scenario: Scenario) -> Simulation:
        if self._ranges.by_keys and not any(scenario.species[it].count for it in self.species):
            raise BarrenError("Each needs an agent.")
        seed = episode_seed(self._seed, self._episode)
        return Simulation(
            scenario, seed, self._deciders, threads=self._threads, mechanisms=self._mechanisms
        )

    @uninterrupted
    def step(self, actions: ArrayLike) -> Batch:
        """Advance the world by one tick.

        Args:
            actions: One for each of the last batch's `living` rows, in their order.

        Returns:
            A batch of arrays, with a row for each agent that acted, in the same order, and then
            for each newborn: `ids`, `species`, `observations`, `masks`, `rewards`, their `terms`,
            `terminated`, `truncated`, `causes` (or -1), `newborn` and `living`.

        Raises:
            EcogymError: If an action is not valid, which changes nothing, or the episode is over.
        """
        simulation, rows = self.simulation, self._rows
        if self._steps >= self.max_steps:
            raise EcogymError("The episode is over. Call reset().")
        if self._step_failed:
            raise EcogymError("A step failed after the world had moved on. Call reset().")
        intend(
            simulation.engine.worlds,
            rows,
            self.layout,
            self.layout.checked_actions(actions, len(rows)),
        )
        open_outcomes(simulation.engine.worlds, rows, outcomes := Outcome.table(len(rows)))
        simulation.engine.advance()
        self._steps += 1
        self._step_failed = True  # until it is reported, this step's births and deaths can be lost
        try:
            batch = self._report(outcomes)
        finally:
            if (new_rows := simulation.engine.tidy()) is not None:
                self._rows = new_rows[self._rows].astype(np.int64)
                self._rows_seen = simulation.engine.rows_used
        simulation.engine.announce()
        self._step_failed = False
        return batch

    def _report(self, outcomes: Table) -> Batch:
        worlds, acted = self.simulation.engine.worlds, len(outcomes)
        out_of_time, used = self._steps >= self.max_steps, self.simulation.engine.rows_used
        rows = self._rows
        if used > self._rows_seen and not out_of_time:
            new = worlds.animals[self._rows_seen : used]
            joining = np.flatnonzero((new["decider"] == OUTSIDE) & (new["state"] != State.DEAD))
            rows = np.concatenate([rows, self._rows_seen + joining])
        count = len(rows)
        scores = Scores.blank(count, self.reward)
        batch = Batch(
            worlds.animals["id"][rows],
            worlds.animals["species"][rows],
            *observe(worlds, rows, self.layout),
            scores.rewards,
            scores.terms,
            scores.died,
            np.zeros(count, np.bool_),
            scores.causes,
            np.arange(count) >= acted,
        )
        self._outcomes = outcomes
        for finish in (close_outcomes, add_custom_scores):
            finish(worlds, rows[:acted], outcomes, self.reward, scores, np.arange(acted))
        if out_of_time:
            batch.truncated[:] = ~batch.terminated
        self._rows, self._rows_seen = rows[batch.living], used
        return batch


def agents_among(
    known: Sequence[str], species: str | Sequence[str] | None, deciders: Mapping[str, object]
) -> list[str]:
    """A user's `species` argument: by default the first of those `known`."""
    wanted = known[:1] if species is None else [species] if isinstance(species, str) else species
    agents = list(dict.fromkeys(choose("species", name, known) for name in wanted))
    if not agents:
        raise EcogymError("At least one species must be agents.")
    for name in deciders.keys() & agents:
        raise EcogymError(f"{name!r} is among the agents, and so cannot have a decider.")
    return agents
