"""Case-based reasoning, after EvoWild (Mey Rodríguez and Palacio Gayoso).

The most pressing need leads. A case is a place where that need may be met, with what came of the
visits so far. The animal retrieves the best case, reuses it by going there, revises it by what it
finds, and retains new ones.
"""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.layouts import NAVIGATING, PRIORITY
from ecogym.deciders.navigating import GOAL, TRAVEL
from ecogym.deciders.policy import Actions, Masks, Memory, Noise, Observations, Policy
from ecogym.deciders.scripted import HUNGRY_BELOW, THIRSTY_BELOW
from ecogym.jit.decorators import compiled, inlined, kernel
from ecogym.sensors.compass import read_way, write_way
from ecogym.world.codes import HALF_DISTANCE, NOBODY, Intent
from ecogym.world.land.ground import length
from ecogym.world.records import Float32, Record, Table

CASES = 6  # for each need
SAME_PLACE = 12.0  # m
ARRIVED = 2.0  # m
SEEN, TRIED = 0.5, 1.0  # the worth of a place where it saw something, and where it got some
DISAPPOINTMENT = 0.5  # worth that a visit in vain costs
PATIENCE = 120.0  # decisions before it tries a place again that it emptied or found empty
URGENT = 0.3  # the share of a store below which it stops for nothing else
PURSUIT = 0.2  # the threat's approach at which it counts as giving chase
TOO_CLOSE = 5.0  # m
FRIGHT = 6.0  # decisions for which it stays scared

_ENERGY, _HYDRATION, _CAN_EAT, _CAN_DRINK, _CAN_MATE, _CAN_FLEE = range(len(PRIORITY.observations))
_MOVED, _TO_FOOD, _TO_WATER, _THREAT_DISTANCE, _THREAT_APPROACH = map(
    NAVIGATING.observations.index,
    ("moved_east", "food_east", "water_east", "threat_distance", "threat_approach"),
)
_FOOD_IS_PREY, _EATING, _DRINKING, _BAFFLED = map(
    NAVIGATING.observations.index, ("food_is_prey", "eating", "drinking", "baffled")
)
_FOOD, _WATER = 0, 1
_PerCase = Annotated[NDArray[Any], (np.float32, (2, CASES))]


class Mind(Record):
    """One animal's memory. Places are in metres from where this memory began."""

    x: Float32
    y: Float32
    fright: Float32
    was_baffled: Float32
    case_x: _PerCase  # by need, and by case
    case_y: _PerCase
    worth: _PerCase  # 0 in an empty slot
    wait: _PerCase  # decisions until it is worth another visit


class Cases(Policy):
    memory_size = Mind.dtype.itemsize // np.dtype(np.float32).itemsize

    def __init__(self, name: str = "cases") -> None:
        super().__init__(name, NAVIGATING)

    def decide_with_memory(
        self, observations: Observations, masks: Masks | None, noise: Noise | None, memory: Memory
    ) -> Actions:
        controls = np.zeros((len(observations), len(self.layout.actions)), np.float32)
        _reason(observations, memory.view(Mind.dtype)[:, 0], controls)
        return controls

    def _contents(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        return {"type": "cases"}, {}


@kernel
def _reason(batch: Table, minds: Table, controls: Table) -> None:
    for slot in range(len(batch)):
        seen, mind = batch[slot], minds[slot]
        _keep_track(mind, seen)
        _learn(mind, seen)
        choice = (
            Intent.FLEE.value if _is_scared(mind, seen) else _choose(mind, seen, controls[slot])
        )
        controls[slot, choice] = 1.0
        mind.was_baffled = seen[_BAFFLED]


@inlined
def _keep_track(mind: Mind, seen: Table) -> None:
    east, north = read_way(seen, _MOVED)
    mind.x, mind.y = mind.x + east, mind.y + north
    for need in range(2):
        for case in range(CASES):
            mind.wait[need, case] = max(mind.wait[need, case] - 1, 0.0)


@inlined
def _learn(mind: Mind, seen: Table) -> None:
    if seen[_DRINKING] > 0:
        _retain(mind, _WATER, 0.0, 0.0, TRIED, 0.0)
    elif _is_perceived(seen, _TO_WATER):
        east, north = read_way(seen, _TO_WATER)
        _retain(mind, _WATER, east, north, SEEN, 0.0)
    if seen[_EATING] > 0:
        _retain(mind, _FOOD, 0.0, 0.0, TRIED, PATIENCE)
    elif seen[_FOOD_IS_PREY] == 0 and _is_perceived(seen, _TO_FOOD):
        east, north = read_way(seen, _TO_FOOD)
        _retain(mind, _FOOD, east, north, SEEN, 0.0)


@inlined
def _is_perceived(seen: Table, way: int) -> bool:
    return bool(seen[way] != 0 or seen[way + 1] != 0)


@compiled
def _retain(mind: Mind, need: int, east: float, north: float, worth: float, wait: float) -> None:
    """Update the case of that place, or take the slot of the least promising one."""
    x, y, slot, least = mind.x + east, mind.y + north, 0, math.inf
    for case in range(CASES):
        apart = length(mind.case_x[need, case] - x, mind.case_y[need, case] - y)
        if mind.worth[need, case] > 0 and apart < SAME_PLACE:
            if worth < mind.worth[need, case]:
                return
            slot = case
            break
        if _promise(mind, need, case) < least:
            slot, least = case, _promise(mind, need, case)
    mind.case_x[need, slot], mind.case_y[need, slot] = x, y
    mind.worth[need, slot], mind.wait[need, slot] = worth, wait


@inlined
def _distance_to(mind: Mind, need: int, case: int) -> float:
    return length(mind.case_x[need, case] - mind.x, mind.case_y[need, case] - mind.y)


@inlined
def _promise(mind: Mind, need: int, case: int) -> float:
    return float(mind.worth[need, case] / (_distance_to(mind, need, case) + HALF_DISTANCE))


@inlined
def _is_scared(mind: Mind, seen: Table) -> bool:
    """It stays mild beside a predator that neither runs at it nor is too close."""
    is_close = seen[_THREAT_DISTANCE] < TOO_CLOSE / (TOO_CLOSE + HALF_DISTANCE)
    is_chased = is_close or seen[_THREAT_APPROACH] > PURSUIT
    mind.fright = FRIGHT if is_chased else max(mind.fright - 1, 0.0)
    return mind.fright > 0 and seen[_CAN_FLEE] > 0


@compiled
def _choose(mind: Mind, seen: Table, controls: Table) -> int:
    """What it perceives replaces a remembered goal. It meets its lesser need only in passing."""
    energy, hydration = seen[_ENERGY], seen[_HYDRATION]
    hungry, thirsty = energy < HUNGRY_BELOW, hydration < THIRSTY_BELOW
    finds_food, finds_water = hungry and seen[_CAN_EAT] > 0, thirsty and seen[_CAN_DRINK] > 0
    need = _WATER if hydration <= energy else _FOOD
    if finds_water if need == _WATER else finds_food:
        return Intent.WATER.value if need == _WATER else Intent.FOOD.value
    case = _retrieve(mind, need, seen) if hungry or thirsty else NOBODY
    if case == NOBODY or min(energy, hydration) >= URGENT:
        if finds_food or finds_water:
            return Intent.FOOD.value if finds_food else Intent.WATER.value
        if seen[_CAN_MATE] > 0:
            return Intent.MATE.value
    if case == NOBODY:
        return Intent.WANDER.value
    write_way(controls, GOAL, mind.case_x[need, case] - mind.x, mind.case_y[need, case] - mind.y)
    return TRAVEL


@compiled
def _retrieve(mind: Mind, need: int, seen: Table) -> int:
    """The most promising case. One that it has reached in vain, or cannot reach, is revised."""
    best, most = NOBODY, 0.0
    for case in range(CASES):
        if mind.wait[need, case] == 0 and _promise(mind, need, case) > most:
            best, most = case, _promise(mind, need, case)
    is_barred = seen[_BAFFLED] > mind.was_baffled
    if best != NOBODY and (is_barred or _distance_to(mind, need, best) < ARRIVED):
        mind.worth[need, best] = max(mind.worth[need, best] - DISAPPOINTMENT, 0.0)
        mind.wait[need, best] = PATIENCE
        return NOBODY
    return best
