"""The scripted policies. They see what a learner sees and nothing more."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.layouts import PRIORITY, PRIORITY_EXTENDED, PRIORITY_RICH, STEERING
from ecogym.deciders.policy import Actions, Layout, Masks, Noise, Observations, Policy
from ecogym.jit.decorators import compiled, kernel
from ecogym.jit.intrinsics import wide
from ecogym.world.animals.movement import MAX_TURN
from ecogym.world.animals.needs import DESPERATE
from ecogym.world.codes import HALF_DISTANCE, Intent
from ecogym.world.records import Table

HUNGRY_BELOW = 0.75  # shares of a full store
THIRSTY_BELOW = 0.75
TIRED_BELOW = 0.4
ASTRAY = 8.0  # m from its leader or its herd

_ENERGY, _HYDRATION, _CAN_EAT, _CAN_DRINK, _CAN_MATE, _CAN_FLEE = range(len(PRIORITY.observations))
_THREAT_DISTANCE = PRIORITY_RICH.observations.index("threat_distance")
_READY, _MOVING, _FOOD, _WATER, _MATE = map(
    STEERING.observations.index,
    ("ready", "moving_ahead", "food_ahead", "water_ahead", "mate_ahead"),
)
_LEFT, _DISTANCE = 1, 2  # offsets from a bearing's first value


class Random(Policy):
    """Any allowed choice with equal chance, or controls drawn uniformly."""

    stochastic = True

    def __init__(self, layout: Layout = PRIORITY, name: str = "random") -> None:
        super().__init__(name, layout)

    def decide(
        self, observations: Observations, masks: Masks | None, noise: Noise | None
    ) -> Actions:
        assert noise is not None
        if not self.layout.discrete:
            return 2 * noise - 1
        return np.asarray((noise if masks is None else (noise + 1) * masks).argmax(axis=1))

    def _contents(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        return {"type": "random"}, {}


class StateMachine(Policy):
    """The paper's rules: flee, else drink if thirsty, else eat if hungry, else mate, else wander.

    With a `flight_distance` it ignores threats that are farther away, and needs the rich layout.
    """

    def __init__(
        self,
        name: str = "fsm",
        hungry_below: float = HUNGRY_BELOW,
        thirsty_below: float = THIRSTY_BELOW,
        flight_distance: float | None = None,
    ) -> None:
        super().__init__(name, PRIORITY if flight_distance is None else PRIORITY_RICH)
        self.hungry_below = float(hungry_below)
        self.thirsty_below = float(thirsty_below)
        self.flight_distance = flight_distance

    def decide(
        self, observations: Observations, masks: Masks | None, noise: Noise | None
    ) -> Actions:
        metres = self.flight_distance
        flight = 1.0 if metres is None else metres / (metres + HALF_DISTANCE)
        choices = np.empty(len(observations), np.int64)
        _prioritise(observations, self.hungry_below, self.thirsty_below, flight, choices)
        return choices

    def _contents(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        names = ("hungry_below", "thirsty_below", "flight_distance")
        return {"type": "fsm", "settings": {name: getattr(self, name) for name in names}}, {}


@kernel
def _prioritise(batch: Table, hungry: float, thirsty: float, flight: float, choices: Table) -> None:
    for slot in range(len(batch)):
        seen = batch[slot]
        choice = Intent.WANDER.value  # each rule below overrules those before it
        if seen[_CAN_MATE] > 0:
            choice = Intent.MATE.value
        if (seen[_CAN_EAT] > 0) & (seen[_ENERGY] < hungry):
            choice = Intent.FOOD.value
        if (seen[_CAN_DRINK] > 0) & (seen[_HYDRATION] < thirsty):
            choice = Intent.WATER.value
        if seen[_CAN_FLEE] > 0 and (flight >= 1 or seen[_THREAT_DISTANCE] <= flight):
            choice = Intent.FLEE.value
        choices[slot] = choice


class ExtendedMachine(Policy):
    """The state machine, which hides where it would flee, and rests or follows when idle."""

    def __init__(self, name: str = "fsm-extended") -> None:
        super().__init__(name, PRIORITY_EXTENDED)

    def decide(
        self, observations: Observations, masks: Masks | None, noise: Noise | None
    ) -> Actions:
        seen = dict(zip(self.layout.observations, observations.T, strict=True))
        choices = np.empty(len(observations), np.int64)
        _prioritise(observations, HUNGRY_BELOW, THIRSTY_BELOW, 1.0, choices)
        idle = (choices == Intent.WANDER) & (
            np.minimum(seen["energy"], seen["hydration"]) >= DESPERATE
        )
        sleepy = (seen["rested"] < TIRED_BELOW) | (seen["asleep"] + seen["leader_asleep"] > 0)
        astray = (seen["guide_distance"] > ASTRAY / (ASTRAY + HALF_DISTANCE)) & (
            seen["asleep"] == 0
        )
        choices[idle & sleepy & (seen["can_rest"] > 0)] = Intent.REST
        choices[idle & astray & (seen["can_follow"] > 0)] = Intent.FOLLOW
        choices[(choices == Intent.FLEE) & (seen["can_hide"] > 0)] = Intent.HIDE
        return choices

    def _contents(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        return {"type": "fsm-extended"}, {}


class SteeringMachine(Policy):
    """The same priorities, steered: run at the goal, or else amble on and bounce off obstacles."""

    def __init__(self, name: str = "fsm-steering") -> None:
        super().__init__(name, STEERING)

    def decide(
        self, observations: Observations, masks: Masks | None, noise: Noise | None
    ) -> Actions:
        controls = np.empty((len(observations), 2), np.float32)
        _steer(observations, controls)
        return controls

    def _contents(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        return {"type": "fsm-steering"}, {}


@kernel
def _steer(batch: Table, controls: Table) -> None:
    for slot in range(len(batch)):
        seen = batch[slot]
        if seen[_HYDRATION] < THIRSTY_BELOW and seen[_WATER + _DISTANCE] < 1:
            throttle, angle = 1.0, _angle_to(seen, _WATER)
        elif seen[_ENERGY] < HUNGRY_BELOW and seen[_FOOD + _DISTANCE] < 1:
            throttle, angle = 1.0, _angle_to(seen, _FOOD)
        elif seen[_READY] > 0 and seen[_MATE + _DISTANCE] < 1:
            throttle, angle = 1.0, _angle_to(seen, _MATE)
        else:
            throttle, angle = 0.0, 2 * _angle_to(seen, _MOVING)
        if seen[_MOVING] == 0 and seen[_MOVING + _LEFT] == 0 and abs(angle) < MAX_TURN / 2:
            angle = MAX_TURN  # it stood still, so its way may be barred
        controls[slot, 0], controls[slot, 1] = throttle, angle / MAX_TURN


@compiled
def _angle_to(seen: Table, bearing: int) -> float:
    return math.atan2(wide(seen[bearing + _LEFT]), wide(seen[bearing]))
