"""The savanna's scripts: a rabbit that keeps out of harm's way, and a wolf that stalks the weak.

They see the layout of `observation="savanna"` and nothing more. Each skill has a setting that
takes it away, so that a pair of scripts shows what the skill is worth.
"""

import math
from collections.abc import Mapping
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ecogym.deciders.choices import GAITS, TURN
from ecogym.deciders.layouts import animal_layout
from ecogym.deciders.policy import Actions, Masks, Memory, Noise, Observations, Policy
from ecogym.jit.decorators import compiled, inlined, kernel
from ecogym.jit.intrinsics import wide
from ecogym.sensors.compass import read_way
from ecogym.sensors.things import WIDTH
from ecogym.settings import Settings
from ecogym.world.codes import HALF_DISTANCE
from ecogym.world.land.ground import length
from ecogym.world.records import Flag, Float64, Record, Table, fill

LAYOUT = animal_layout("priority", "savanna")

_ENERGY, _HYDRATION, _CAN_EAT, _CAN_DRINK, _CAN_MATE, _CAN_FLEE = range(6)
_FOODS, _THREAT, _SHORE, _STAMINA, _SPEED, _FACING, _STEPPED, _ALARM, _ALARM_DISTANCE = map(
    LAYOUT.index,
    (
        *("target_food_0_seen", "target_threat_seen", "target_water_ahead", "stamina", "speed"),
        *("facing_east", "stepped_east", "kin_call_heard", "kin_call_distance"),
    ),
)
_AHEAD, _LEFT, _DISTANCE, _MOVING_AHEAD, _MOVING_LEFT, _CONDITION = range(1, WIDTH)  # of a target
_TARGETS = (_THREAT - _FOODS) // WIDTH
_WANDER, _FOOD, _WATER, _MATE, _FLEE, _GO_AHEAD, _GO_LEFT, _GO_RIGHT = (
    LAYOUT.actions.index(f"{it} creep")
    for it in ("wander", "food_0", "water", "mate", "flee", "ahead", "left", "right")
)
_CREEP, _WALK, _RUN = range(len(GAITS))  # to add to those
_GAITS, _STAY = len(GAITS), LAYOUT.actions.index("stay")
_CALL = LAYOUT.actions.index("wander creep call_1")  # to add to any action
_STIRRING, _FLIGHT = 0.08, 0.25  # prey's speeds away, as shares of twice its hunter's top speed
_ARRIVED = 4.0  # m from a remembered shore
_STUCK, _DETOUR = 0.05, 12  # the share of top speed below which its way is barred; decisions


class Kept(IntEnum):
    """An animal's memory. Times count down in decisions."""

    KNOWS_WATER = 0
    WATER_EAST = 1  # m from where it is
    WATER_NORTH = 2
    WAS_HOMING = 3
    DETOUR = 4
    SILENCE = 5


class Tactics(Settings):
    """Shares are of a full store, distances in metres, and times in decisions.

    The defaults are the rabbit's, and in the last part the wolf's. `training/tune_savanna.py`
    found them, but for those of calls and alarms.
    """

    hunts: bool = False
    hungry_below: float = Field(default=0.9, ge=0, le=1)
    thirsty_below: float = Field(default=0.48, ge=0, le=1)
    sips_below: float = Field(default=0.78, ge=0, le=1, description="at a shore that is near")
    rests_above: float = Field(default=0.76, ge=0, le=1, description="energy at which it idles")
    pickiness: float = Field(default=4.4, ge=0, description="farther that it goes for a ripe plant")
    hurries_above: float = Field(default=0.47, ge=0, le=1, description="stamina, to food or a mate")
    paces: bool = Field(default=True, description="or else it runs wherever it goes")
    remembers_water: bool = True

    flees_within: float = Field(default=21.7, ge=0)
    swerves_within: float = Field(default=3.1, ge=0)
    calls_within: float = Field(default=20.0, ge=0, description="of a threat")
    calls_every: float = Field(default=8.0, ge=0, description="at most")
    heeds_within: float = Field(default=20.0, ge=0, description="of an alarm")
    heeds_for: float = Field(default=0.4, ge=0, le=1, description="of the time that it lasts")

    stalks: bool = Field(default=True, description="or else it charges at once")
    pounces_within: float = Field(default=10.8, description="of well-fed prey")
    chases_within: float = Field(default=6.4, description="of well-fed prey that has fled")
    weak_bonus: float = Field(default=29.5, ge=0, description="more than those, if it is starving")
    fatigue_cost: float = Field(default=6.7, ge=0, description="and less, with no stamina left")
    waits_within: float = Field(default=8.0, ge=0, description="of a pounce, if prey comes nearer")
    creeps_within: float = Field(default=14.2, ge=0, description="of a pounce, if prey stands")


class _Tactics(Record):
    hunts: Flag
    paces: Flag
    remembers_water: Flag
    stalks: Flag
    hungry_below: Float64
    thirsty_below: Float64
    sips_below: Float64
    rests_above: Float64
    pickiness: Float64
    hurries_above: Float64
    heeds_for: Float64
    calls_within: Float64
    flees_within: Float64
    swerves_within: Float64
    calls_every: Float64
    heeds_within: Float64
    waits_within: Float64
    creeps_within: Float64
    pounces_within: Float64
    chases_within: Float64
    weak_bonus: Float64
    fatigue_cost: Float64


SHIPPED = {
    "savanna-rabbit-script": Tactics(),
    "savanna-wolf-script": Tactics(
        hunts=True, thirsty_below=0.5, sips_below=0.83, rests_above=0.32, hurries_above=0.9
    ),
}


class SavannaScript(Policy):
    memory_size = len(Kept)

    def __init__(self, name: str, tactics: Tactics | Mapping[str, Any]) -> None:
        self.tactics = Tactics.parse(dict(tactics), name)
        super().__init__(name, LAYOUT, {"species": "wolf" if self.tactics.hunts else "rabbit"})
        self.table = _Tactics.table(1)
        fill(self.table, self.tactics)

    def decide_with_memory(
        self, observations: Observations, masks: Masks | None, noise: Noise | None, memory: Memory
    ) -> Actions:
        choices = np.empty(len(observations), np.int64)
        follow_tactics(observations, memory, self.table, np.zeros_like(choices), choices)
        return choices

    def _contents(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        return {"type": "savanna", "settings": self.tactics.model_dump()}, {}


@kernel
def follow_tactics(
    batch: Table, memories: Table, table: Table, rows: Table, choices: Table
) -> None:
    """Each animal follows the tactics in its own one of the `rows` of `table`."""
    for slot in range(len(batch)):
        seen, memory, tactics = batch[slot], memories[slot], table[rows[slot]]
        _keep_track(seen, memory)
        choice = -1 if tactics.hunts else _keep_safe(seen, memory, tactics)
        if choice < 0:
            choice = _live(seen, memory, tactics)
            if choice == _WANDER + _WALK and _is_warned(seen, tactics):  # any way will do for that
                choice = _FLEE + _WALK
        if not tactics.paces and choice % _CALL != _STAY:
            choice += _RUN - choice % _CALL % _GAITS
        choices[slot] = choice


@inlined
def _metres(seen_distance: float) -> float:
    return HALF_DISTANCE * seen_distance / max(1 - seen_distance, 1e-6)


@inlined
def _keep_track(seen: Table, memory: Table) -> None:
    """Of time, and of the way to the last shore that it perceived."""
    for timer in (Kept.DETOUR.value, Kept.SILENCE.value):
        memory[timer] = max(memory[timer] - 1, 0)
    if memory[Kept.WAS_HOMING] and seen[_SPEED] < _STUCK:
        memory[Kept.DETOUR] = _DETOUR
    memory[Kept.WAS_HOMING] = 0
    if seen[_SHORE + 2] < 1:
        distance, ahead, left = _metres(seen[_SHORE + 2]), seen[_SHORE], seen[_SHORE + 1]
        memory[Kept.WATER_EAST] = distance * (ahead * seen[_FACING] - left * seen[_FACING + 1])
        memory[Kept.WATER_NORTH] = distance * (ahead * seen[_FACING + 1] + left * seen[_FACING])
        memory[Kept.KNOWS_WATER] = 1
    elif memory[Kept.KNOWS_WATER]:
        east, north = read_way(seen, _STEPPED)
        memory[Kept.WATER_EAST] -= east
        memory[Kept.WATER_NORTH] -= north
        if length(memory[Kept.WATER_EAST], memory[Kept.WATER_NORTH]) < _ARRIVED:
            memory[Kept.KNOWS_WATER] = 0  # it has dried up


@compiled
def _keep_safe(seen: Table, memory: Table, tactics: _Tactics) -> int:
    """What to do about a threat, or -1 if there is none to mind."""
    distance = _metres(seen[_THREAT + _DISTANCE])
    if distance <= tactics.flees_within:
        is_chased = seen[_THREAT + _AHEAD] < -0.7 and seen[_THREAT + _MOVING_AHEAD] > 0.35
        choice = _FLEE + _RUN
        if is_chased and distance <= tactics.swerves_within:
            choice = (_GO_LEFT if seen[_THREAT + _MOVING_LEFT] < 0 else _GO_RIGHT) + _RUN
        if distance <= tactics.calls_within and not memory[Kept.SILENCE]:
            memory[Kept.SILENCE] = tactics.calls_every
            choice += _CALL
        return choice
    return -1


@inlined
def _is_warned(seen: Table, tactics: _Tactics) -> bool:
    is_fresh: bool = seen[_ALARM] > 1 - tactics.heeds_for
    return is_fresh and _metres(seen[_ALARM_DISTANCE]) <= tactics.heeds_within


@compiled
def _live(seen: Table, memory: Table, tactics: _Tactics) -> int:
    energy, hydration = seen[_ENERGY], seen[_HYDRATION]
    is_hungry, is_thirsty = energy < tactics.hungry_below, hydration < tactics.thirsty_below
    meal = -1
    if is_hungry and seen[_CAN_EAT]:
        meal = _hunt(seen, tactics) if tactics.hunts else _graze(seen, tactics)
    if meal >= 0 and (energy < hydration or not is_thirsty):
        return meal
    is_by_water = hydration < tactics.sips_below and seen[_SHORE + 2] < 0.5
    if seen[_CAN_DRINK] and (is_thirsty or is_by_water):
        return _WATER + _WALK
    if is_thirsty and tactics.remembers_water and memory[Kept.KNOWS_WATER]:
        if meal >= 0 and seen[_FOODS + _DISTANCE] < 0.4:
            return meal
        return _WANDER + _WALK if memory[Kept.DETOUR] else _head_for_water(seen, memory)
    if meal >= 0:
        return meal
    if seen[_CAN_MATE]:
        return _MATE + _gait(seen, tactics)
    is_content = energy > tactics.rests_above and not is_thirsty
    return _STAY if is_content else _WANDER + _WALK


@inlined
def _gait(seen: Table, tactics: _Tactics) -> int:
    """It keeps some stamina back, for a chase."""
    return _RUN if seen[_STAMINA] > tactics.hurries_above else _WALK


@inlined
def _head_for_water(seen: Table, memory: Table) -> int:
    east, north = wide(memory[Kept.WATER_EAST]), wide(memory[Kept.WATER_NORTH])
    ahead = east * seen[_FACING] + north * seen[_FACING + 1]
    angle = math.atan2(north * seen[_FACING] - east * seen[_FACING + 1], ahead)
    memory[Kept.WAS_HOMING] = 1
    if abs(angle) <= 0.6 * TURN:
        return _GO_AHEAD + _WALK
    return (_GO_LEFT if angle > 0 else _GO_RIGHT) + _WALK


@inlined
def _graze(seen: Table, tactics: _Tactics) -> int:
    """The ripest for its distance."""
    best, least = 0, math.inf
    for target in range(_TARGETS):
        at = _FOODS + target * WIDTH
        cost = _metres(seen[at + _DISTANCE]) - tactics.pickiness * seen[at + _CONDITION]
        if cost < least:
            best, least = target, cost
    return _FOOD + _GAITS * best + _gait(seen, tactics)


@inlined
def _hunt(seen: Table, tactics: _Tactics) -> int:
    """After the prey that it is nearest to being able to catch, or -1 if none is worth it."""
    best, least, away = -1, math.inf, 0.0
    for target in range(_TARGETS):
        at = _FOODS + target * WIDTH
        leaving = seen[at + _MOVING_AHEAD] * seen[at + _AHEAD]
        leaving += seen[at + _MOVING_LEFT] * seen[at + _LEFT]
        has_fled = leaving > _FLIGHT
        near_enough = tactics.chases_within if has_fled else tactics.pounces_within
        near_enough += tactics.weak_bonus * (1 - seen[at + _CONDITION])
        near_enough -= tactics.fatigue_cost * (1 - seen[_STAMINA])
        short_by = _metres(seen[at + _DISTANCE]) - near_enough
        if seen[at] > 0 and short_by < least and not (has_fled and short_by > 0):
            best, least, away = target, short_by, leaving
    if best < 0:
        return -1
    choice = _FOOD + _GAITS * best
    if least <= 0 or not tactics.stalks:
        return choice + _RUN
    if away < -_STIRRING and least <= tactics.waits_within:
        return _STAY
    return choice + (_CREEP if away < _STIRRING and least <= tactics.creeps_within else _WALK)
