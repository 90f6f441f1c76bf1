"""A fixed number of seats in a population of changing size, for trainers with a fixed batch."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecogym.deciders.decisions import observe
from ecogym.deciders.layouts import CONTROLS, LAYOUTS, STEERING, is_extended, sensors_of
from ecogym.deciders.policy import Masks, Observations
from ecogym.deciders.scripted import TIRED_BELOW, ExtendedMachine, StateMachine, SteeringMachine
from ecogym.errors import EcogymError, whole_number
from ecogym.tasks.herd import Batch, Herd


class SeatStep(NamedTuple):
    observations: Observations  # of the seat's next animal, if the episode has ended
    rewards: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    final_observations: Observations  # of the animal that acted
    final_masks: Masks
    causes: NDArray[np.int8]
    terms: NDArray[np.float64]  # (seats, terms of the reward)


class Unseated(NamedTuple):
    """A row for each living animal that has no seat."""

    ids: NDArray[np.int64]
    observations: Observations
    masks: Masks
    newborn: NDArray[np.bool_]  # it has yet to act


class Seats:
    """Each seat follows one animal until it dies, and then the youngest that has no seat.

    So every row is a living animal, and no episode spans two lives. Animals without a seat follow
    `stand_in`. When there are too few left to fill the seats, or the herd's time is up, the living
    are truncated and a new world begins.
    """

    def __init__(self, herd: Herd, count: int) -> None:
        founders = sum(herd.scenario.species[name].count for name in herd.species)
        if not founders:
            raise EcogymError(f"No {' or '.join(herd.species)} is in this world. Raise its count.")
        self.herd = herd
        self.count = whole_number(f"With {founders} founders, num_envs", count, 1, founders)
        self.stand_in: Callable[[Unseated], ArrayLike] = self._scripted
        self.ids = np.empty(0, np.int64)
        """The animal in each seat."""
        self._batch: Batch | None = None
        self._rows = np.empty(0, np.int64)  # of the seated animals, in the batch

    def _scripted(self, animals: Unseated) -> ArrayLike:
        """The script for the herd's kind of action, with the senses that it needs."""
        layout, worlds = self.herd.layout, self.herd.simulation.engine.worlds
        preset = LAYOUTS[
            f"{layout.name.split('-')[0]}-{'extended' if is_extended(layout) else 'classic'}"
        ]
        width = len(preset.observations)
        observations = animals.observations[:, :width]
        if sensors_of(layout)[: len(preset.sensors)] != preset.sensors:
            rows = worlds.living_rows(0)
            rows = rows[np.argsort(worlds.animals["id"][rows])]
            places = worlds.animals["id"][rows].searchsorted(animals.ids)
            observations = observe(worlds, rows.take(places, mode="clip"), preset)[0]
        if layout.discrete:
            policy = ExtendedMachine() if is_extended(layout) else StateMachine()
            return policy.act(observations)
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
        return controls

    def reset(self, seed: int | None = None) -> Observations:
        batch = self.herd.reset(seed)
        return self._seat(batch, np.arange(self.count) * len(batch.ids) // self.count)

    def _seat(self, batch: Batch, rows: NDArray[np.int64]) -> Observations:
        self._batch, self._rows, self.ids = batch, rows, batch.ids[rows]
        return batch.observations[rows]

    def action_masks(self) -> Masks:
        return self._latest().masks[self._rows]

    def _latest(self) -> Batch:
        if self._batch is None:
            raise EcogymError("Call reset() first.")
        return self._batch

    def step(self, actions: ArrayLike) -> SeatStep:
        last, layout = self._latest(), self.herd.layout
        own = layout.checked_actions(actions, self.count)
        living = last.living
        everyone: NDArray[Any] = np.zeros((len(living), *own.shape[1:]), own.dtype)
        unseated = living.copy()
        unseated[self._rows] = False
        if unseated.any():
            columns: tuple[Any, ...] = (last.ids, last.observations, last.masks, last.newborn)
            everyone[unseated] = self.stand_in(Unseated(*(it[unseated] for it in columns)))
        everyone[self._rows] = own
        batch = self.herd.step(everyone[living])

        acted = np.cumsum(living)[self._rows] - 1
        terminated = batch.terminated[acted]
        free = batch.living
        free[acted] = False
        youngest = np.flatnonzero(free)[::-1][: terminated.sum()]
        is_over = len(youngest) < terminated.sum() or batch.truncated.any()
        if is_over:
            observations = self.reset()
        else:
            rows = acted.copy()
            rows[terminated] = youngest
            observations = self._seat(batch, rows)
        truncated = is_over & ~terminated
        return SeatStep(
            observations,
            batch.rewards[acted],
            terminated,
            truncated,
            batch.observations[acted],
            batch.masks[acted],
            batch.causes[acted],
            batch.terms[acted],
        )
