"""Whole breeding populations as agents in the full simulator, in plain arrays."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecogym.deciders.decisions import OUTSIDE, intend, observe
from ecogym.deciders.layouts import ObservationLike, animal_layout, require_fit
from ecogym.deciders.policy import Masks, Observations
from ecogym.deciders.roster import Deciders, Roster, by_species
from ecogym.errors import EcogymError, choose, whole_number
from ecogym.jit.decorators import kernel
from ecogym.runtime.interrupts import uninterrupted
from ecogym.scenario.scenario import Scenario, ScenarioLike
from ecogym.seeds import MAX_SEED
from ecogym.settings import parse_duration
from ecogym.simulation.simulation import Simulation
from ecogym.tasks.rewards import (
    Outcome,
    Reward,
    RewardLike,
    close_outcome,
    credit,
    open_outcome,
    score,
)
from ecogym.world.codes import NOBODY, Cause, State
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
    """The animals of `species` are agents, and the rest keep their `deciders`.

    >>> herd = Herd("meadow", ["rabbit"])
    >>> batch = herd.reset(seed=0)
    >>> batch = herd.step(policy.act(batch.observations[batch.living]))
    >>> herd.species_names[batch.species]  # the name of each row's species

    Storage grows with the population, so no birth is ever refused. Animals born in the very last
    tick never become agents, though their parents are rewarded for them.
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
    ) -> None:
        self.scenario = Scenario.load(scenario)
        known = list(self.scenario.species)
        wanted = (
            known[:1] if species is None else [species] if isinstance(species, str) else species
        )
        self.species = list(dict.fromkeys(choose("species", name, known) for name in wanted))
        self.species_names = np.array(known)
        """Of every species in the scenario: `species_names[batch.species]` names each row."""
        if not self.species:
            raise EcogymError("At least one species must be agents.")
        self._deciders = by_species(deciders, known)
        for name, decider in self._deciders.items():
            if name in self.species:
                raise EcogymError(f"{name!r} is among the agents, and so cannot have a decider.")
            Roster().enrol_mix(decider)  # refuse a bad one now, and not at the first reset
        self.layout = animal_layout(action, observation)
        require_fit(self.layout, self.scenario)
        empty = Store(self.scenario, 1, Capacity(0, 0, 0, 0), mechanisms=mechanisms)
        self._mechanisms = empty.mechanisms
        self.causes = empty.causes
        """The names of the causes of death: `ecogym.CAUSES`, and then those of `mechanisms`."""
        self.reward = Reward(reward, self.layout, empty.declared_names)
        self.max_steps = max(self.scenario.ticks_in(parse_duration(duration)), 1)
        self._threads = threads
        self._simulation: Simulation | None = None
        self._seed, self._episode = secrets.randbits(40), 0
        self._rows = np.empty(0, np.int64)
        self._rows_seen = self._steps = 0
        self._step_failed = False

    @property
    def simulation(self) -> Simulation:
        """The world of this episode. Animals may be spawned in it and removed between steps."""
        if self._simulation is None:
            raise EcogymError("Call reset() first.")
        return self._simulation

    @uninterrupted
    def reset(self, seed: int | None = None) -> Batch:
        """Build the world of `Simulation(scenario, seed)`, or without a seed the next new one."""
        if seed is None:
            self._episode += 1
            seed = int(np.random.default_rng([self._seed, self._episode]).integers(2**61, 2**62))
        else:
            self._seed, self._episode = whole_number("seed", seed, 0, MAX_SEED), 0
        self._simulation = Simulation(
            self.scenario, seed, self._deciders, threads=self._threads, mechanisms=self._mechanisms
        )
        for name in self.species:
            self._simulation.engine.hand_to_agents(name)
        self._rows = np.empty(0, np.int64)
        self._rows_seen = self._steps = 0
        self._step_failed = False
        return self._report(Outcome.table(0))

    @uninterrupted
    def step(self, actions: ArrayLike) -> Batch:
        """Takes an action for each of the last batch's `living` rows, in their order."""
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
        outcomes = Outcome.table(len(rows))
        _open_outcomes(simulation.engine.worlds.animals, rows, outcomes)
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
        batch = Batch(
            np.empty(count, np.int64),
            np.empty(count, np.int8),
            *observe(worlds, rows, self.layout),
            np.zeros(count),
            np.zeros((count, len(self.reward.terms))),
            np.zeros(count, np.bool_),
            np.zeros(count, np.bool_),
            np.full(count, NOBODY, np.int8),
            np.arange(count) >= acted,
        )
        slots = np.full(used, NOBODY, np.int32)
        events = worlds.tables.events[0]
        _close_outcomes(worlds.tables.sites, worlds.animals, events, rows, slots, outcomes)
        _fill_batch(
            *(worlds.animals, rows, outcomes, self.reward.scheme, batch.ids, batch.species),
            *(batch.rewards, batch.terms, batch.terminated, batch.causes),
        )
        if out_of_time:
            batch.truncated[:] = ~batch.terminated
        self._rows, self._rows_seen = rows[batch.living], used
        if self.reward.is_custom and acted:
            batch.terms[:acted] = self.reward.custom_terms(outcomes, worlds, rows[:acted])
            batch.terms.sum(axis=1, out=batch.rewards)
        return batch


@kernel
def _open_outcomes(animals: Table, rows: Table, outcomes: Table) -> None:
    for slot in range(len(rows)):
        open_outcome(outcomes[slot], animals[rows[slot]])
        if animals[rows[slot]].state == State.DEAD:  # it was removed since the last step
            outcomes[slot].died, outcomes[slot].cause = True, Cause.REMOVAL


@kernel
def _close_outcomes(
    sites: Table, animals: Table, events: Table, rows: Table, slots: Table, outcomes: Table
) -> None:
    for slot in range(len(outcomes)):
        slots[rows[slot]] = slot
        close_outcome(outcomes[slot], sites[0], animals[rows[slot]])
    for number in range(sites[0].event_count):
        event = events[number]
        for row in (event.subject_row, event.other_row, event.second_row):
            if row != NOBODY and slots[row] != NOBODY:
                credit(outcomes[slots[row]], animals[row], event)


@kernel
def _fill_batch(
    animals: Table,
    rows: Table,
    outcomes: Table,
    scheme: int,
    ids: Table,
    species: Table,
    rewards: Table,
    terms: Table,
    died: Table,
    causes: Table,
) -> None:
    for slot in range(len(rows)):
        ids[slot], species[slot] = animals[rows[slot]].id, animals[rows[slot]].species
    for slot in range(len(outcomes)):
        rewards[slot] = score(outcomes[slot], scheme, terms[slot])
        died[slot], causes[slot] = outcomes[slot].died, outcomes[slot].cause
