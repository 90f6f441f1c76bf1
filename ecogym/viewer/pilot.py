"""One animal under the user's control."""

import math

import numpy as np

from ecogym.deciders.layouts import PRIORITY, STEERING_RICH
from ecogym.deciders.policy import Actions, Layout, Masks, Noise, Observations, Policy
from ecogym.errors import choose
from ecogym.viewer.shows import Live
from ecogym.world.animals.movement import MAX_TURN

STAND = "stand"
ORDERS = (*PRIORITY.actions, STAND)
NAMES = ("you", "you, steering")


class _Order(Policy):
    """Always answers with `action`."""

    def __init__(self, name: str, layout: Layout) -> None:
        super().__init__(name, layout)
        self.action: int | tuple[float, float] = 0

    def decide(
        self, observations: Observations, masks: Masks | None, noise: Noise | None
    ) -> Actions:
        return np.array([self.action] * len(observations))


class Pilot:
    """Orders enter the world as any policy's actions do, so the animal keeps to all its rules."""

    def __init__(self, show: Live) -> None:
        self.show = show
        self.id: int | None = None
        self.order = STAND
        self.goal: tuple[float, float] | None = None
        self._choosing = _Order(NAMES[0], PRIORITY)
        self._steering = _Order(NAMES[1], STEERING_RICH)  # the classic layout flees by itself
        self._former = 0

    def take(self, id: int) -> None:
        self.release()
        if (row := self.show.row_of(id)) is not None:
            self.id, self._former = id, int(self.show.worlds.animals["decider"][row])
            self.give(STAND)

    def give(self, order: str) -> None:
        self.order, self.goal = choose("order", order, ORDERS), None
        self.steer()

    def send_to(self, x: float, y: float) -> None:
        self.order, self.goal = STAND, (x, y)
        self.steer()

    def release(self) -> None:
        if self.id is not None:
            self._hand_back()
        self.id = self.goal = None

    def steer(self) -> None:
        """Set the next action. Call it after every step."""
        if self.id is None:
            return
        self._hand_back()
        if (row := self.show.row_of(self.id)) is None:
            self.id = self.goal = None
            return
        policy = self._steering if self.order == STAND else self._choosing
        policy.action = self._controls(row) if self.order == STAND else ORDERS.index(self.order)
        self.show.worlds.animals["decider"][row] = self.show.simulation._roster.enrol(policy)

    def _hand_back(self) -> None:
        """Its young, born or unborn, inherit the decider that it had before."""
        animals, policies = self.show.worlds.animals, self.show.simulation._roster.policies
        own = [number for number, it in enumerate(policies) if isinstance(it, _Order)]
        for deciders in (animals["decider"], animals["sire"]["decider"]):
            deciders[np.isin(deciders, own)] = self._former

    def _controls(self, row: int) -> tuple[float, float]:
        if self.goal is None:
            return -1.0, 0.0
        animal = self.show.worlds.animals[row]
        x, y = self.goal[0] - animal["x"], self.goal[1] - animal["y"]
        ahead = x * animal["heading_x"] + y * animal["heading_y"]
        angle = math.atan2(y * animal["heading_x"] - x * animal["heading_y"], ahead)
        strides = math.hypot(x, y) / (animal["max_speed"] * self.show.scenario.tick)
        if strides < 0.1:
            self.goal = None
            return -1.0, 0.0
        throttle = -1.0 if abs(angle) > MAX_TURN else 2 * min(strides, 1.0) - 1
        return throttle, angle / MAX_TURN
