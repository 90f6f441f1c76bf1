"""Seats that are never empty, for trainers that learn from every row of a fixed batch."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecogym.deciders.decisions import OUTSIDE, intend, observe
from ecogym.deciders.layouts import (
    CONTROLS,
    LAYOUTS,
    PRIORITY,
    STEERING,
    ObservationLike,
    drives_joints,
    is_extended,
)
from ecogym.deciders.policy import Layout, Masks, Observations
from ecogym.deciders.roster import Deciders, by_species
from ecogym.deciders.scripted import TIRED_BELOW, ExtendedMachine, StateMachine, SteeringMachine
from ecogym.errors import EcogymError, whole_number
from ecogym.runtime.interrupts import uninterrupted
from ecogym.scenario.scenario import ScenarioLike
from ecogym.tasks.ecosystems import Ecosystems
from ecogym.tasks.herd import DURATION, agents_among
from ecogym.tasks.joints import able_species, agents_layout, rules_for
from ecogym.tasks.ranges import RangesLike
from ecogym.tasks.rewards import Reward, RewardLike
from ecogym.tasks.seats import Seating, Seats
from ecogym.world.codes import NOBODY
from ecogym.world.mechanisms.base import Mechanism
from ecogym.world.records import Table


class FullStep(NamedTuple):
    observations: Observations  # of the seat's next animal, if the episode has ended
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    final_observations: Observations  # of the animal that acted
    final_masks: Masks
    causes: NDArray[np.int8]
    terms: NDArray[np.float64]  # (seats, terms of the reward)
    has_mated: NDArray[np.bool_]
    ids: NDArray[np.int64]  # of the animal that acted


class Unseated(NamedTuple):
    """A row for each living animal that has no seat."""

    ids: NDArray[np.int64]  # no two worlds share one
    observations: Observations
    masks: Masks
    newborn: NDArray[np.bool_]  # it has yet to act


class FullSeats:
    """A seat takes its next animal within the step in which the last one dies.

    When a world has too few left to fill its seats, or its time is up, the living are truncated
    and a new world begins. The arguments are those of `ecogym.make_sb3`. With `seats_per_world`,
    the last world has as many seats as are left of `count`.
    """

    count_name = "num_envs"  # as the user knows `count`

    def __init__(
        self,
        count: int,
        action: str,
        *,
        num_worlds: int | None = None,
        seats_per_world: int | None = None,
        scenario: ScenarioLike = "meadow",
        species: str | Sequence[str] | None = None,
        observation: ObservationLike = "classic",
        reward: RewardLike = "classic",
        randomise: RangesLike = None,
        deciders: Mapping[str, Deciders] | None = None,
        duration: float | str | None = DURATION,
        threads: int = 1,
        mechanisms: Iterable[Mechanism] | None = None,
    ) -> None:
        rules = rules_for(scenario, action)
        species = able_species(rules, action)[:1] if species is None else species
        species = agents_among(list(rules.species), species, {})
        if seats_per_world is not None:
            if num_worlds is not None:
                raise EcogymError("Give num_worlds or seats_per_world, not both.")
            seats_per_world = whole_number("seats_per_world", seats_per_world, 1)
            num_worlds = math.ceil(whole_number(self.count_name, count, 1) / seats_per_world)
        self.layout = agents_layout(action, observation, rules, species)
        self.ecosystems = ecosystems = Ecosystems(
            1 if num_worlds is None else num_worlds,
            rules,
            randomise=randomise,
            deciders=deciders,
            duration=duration,
            threads=threads,
            mechanisms=mechanisms,
        )
        self.worlds = ecosystems.worlds
        self.reward = Reward(reward, self.layout, self.worlds.declared_names)
        ecosystems.require_founders(species, 1)
        founders = max(int(ecosystems.founders(species)), 1) * ecosystems.count
        self.count = whole_number(
            f"With {founders} founders, {self.count_name}", count, 1, founders
        )
        each, spare = divmod(self.count, ecosystems.count)
        if seats_per_world is not None:
            each = min(seats_per_world, self.count)
        elif spare:
            raise EcogymError(
                f"num_envs, {self.count}, must be a multiple of num_worlds, {ecosystems.count}."
            )
        ecosystems.require_founders(species, each)
        self.seats = Seats(self.worlds, species, each, self.layout, self.reward)
        self._is_open = (np.arange(self.seats.rows.size) < self.count).reshape(self.seats.shape)
        decided = by_species(deciders, rules.species)
        undecided = [kind for kind in self.seats.kinds if list(rules.species)[kind] not in decided]
        for kind in undecided:
            ecosystems.mixes[kind] = {OUTSIDE: 1.0}
        self.takes_stand_in = bool(undecided)
        self._seating, self._places = Seating(ecosystems, [self.seats]), np.arange(self.count)
        self._masks: Masks | None = None
        self.stand_in: Callable[[Unseated], ArrayLike] | None = None
        """Drives the animals of `species` that have no seat and no decider, in place of `fsm`."""

    def set_randomise(self, randomise: RangesLike) -> None:
        """Draw later worlds from other ranges. Those under way go on as they are."""
        self.ecosystems.set_randomise(randomise)

    @uninterrupted
    def reset(self, seed: int | None = None) -> Observations:
        if seed is not None:
            self.ecosystems.seed(seed)
        self._seating.is_whole = False
        self._begin(self.worlds.everyone)
        self.seats.fill(self._is_open, self._seating.seated())
        self._require_full()
        self.seats.observe(self._places, turn := self.seats.blank_turn())
        self._masks, self._seating.is_whole = turn.masks[: self.count], True
        return turn.observations[: self.count]

    def _begin(self, numbers: Table) -> None:
        self.seats.vacate(numbers)
        for number in numbers.tolist():
            self.ecosystems.begin(number, self.ecosystems.next_seed(number))

    def _require_full(self) -> None:
        if (self.seats.rows[self._is_open] == NOBODY).any():
            raise EcogymError("A mechanism has left a new world with fewer animals than seats.")

    def action_masks(self) -> Masks:
        if self._masks is None:
            raise EcogymError("Call reset() first.")
        return self._masks.copy()

    @uninterrupted
    def step(self, actions: ArrayLike) -> FullStep:
        seating, seats, everyone = self._seating, self.seats, self.worlds.everyone
        seating.require_whole()
        own = self.layout.checked_actions(actions, self.count)
        if self.takes_stand_in:
            self._drive_unseated()
        [turn] = seating.step(everyone, [self._places], [own])
        observations, masks, scores = turn
        finals, final_masks = observations.copy(), masks.copy()
        ids, has_mated = seats.ids.flatten(), seats.has_mated.flatten()
        died = scores.died.reshape(seats.shape)
        is_over = self.ecosystems.are_out_of_time()
        if died.any():
            is_over |= seats.waiting(seating.seated()) < died.sum(axis=1)
        ended = died | (is_over[:, None] & self._is_open)
        if ended.any():
            seats.vacate(died)
            self._begin(np.flatnonzero(is_over))
            places = np.flatnonzero(seats.fill(ended, seating.seated()))
            self._require_full()
            seats.observe(places, turn)
        self._masks = masks[: self.count]
        seating.tidy(everyone[~is_over])
        columns: Any = (
            observations,
            scores.rewards,
            scores.died,
            (ended & ~died).reshape(-1),
            finals,
            final_masks,
            scores.causes,
            scores.terms,
            has_mated,
            ids,
        )
        return FullStep(*(it[: self.count] for it in columns))

    def _drive_unseated(self) -> None:
        worlds, layout = self.worlds, self.layout
        rows, animals = worlds.living_in(worlds.everyone), worlds.animals
        rows = rows[(animals["decider"][rows] == OUTSIDE) & ~self._seating.seated().ravel()[rows]]
        if not len(rows):
            return
        if self.stand_in is None:
            layout, actions = self._scripted(rows)
        else:
            numbers = rows // worlds.capacity.animals
            order = (lives := animals["id"][rows] * worlds.count + numbers).argsort()
            rows, now = rows[order], worlds.tables.sites["time"][numbers[order]]
            seen = observe(worlds, rows, layout)
            actions = self.stand_in(Unseated(lives[order], *seen, animals["born_at"][rows] == now))
        intend(worlds, rows, layout, layout.checked_actions(actions, len(rows)))

    def _scripted(self, rows: Table) -> tuple[Layout, ArrayLike]:
        """The actions of the script for the seats' kind of action, and their layout."""
        layout = PRIORITY if drives_joints(self.layout) else self.layout  # their gait walks them
        preset = LAYOUTS[
            f"{layout.name.split('-')[0]}-{'extended' if is_extended(layout) else 'classic'}"
        ]
        observations = observe(self.worlds, rows, preset)[0]
        if layout.discrete:
            policy = ExtendedMachine() if is_extended(layout) else StateMachine()
            return preset, policy.act(observations)
        controls = np.zeros((len(observations), len(layout.actions)), np.float32)
        controls[:, : len(CONTROLS)] = SteeringMachine().act(
            observations[:, : len(STEERING.observations)]
        )
        if is_extended(layout):
            seen = preset.named(observations)
            is_threatened = seen["threat_distance"] < 1
            is_sleepy = (seen["rested"] < TIRED_BELOW) | (seen["asleep"] > 0)
            controls[:, layout.actions.index("hide")] = seen["can_hide"] * is_threatened
            controls[:, layout.actions.index("rest")] = seen["can_rest"] * (
                is_sleepy & ~is_threatened
            )
        return layout, controls
