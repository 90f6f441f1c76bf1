"""A rabbit's dodge: it plays the nearest wolf's chase a few ticks ahead, and takes the best move.

A place is the complex number ahead + left·i, in m from where the rabbit now stands, and a heading
is such a number of length 1. A tick is 1 s, so a speed in m/s is also a stride in m.
"""

from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ecogym.deciders.choices import TURN
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, metres
from ecogym.world.records import Table

KNOBS = {
    "trust": Knob(0.93, 0.7, 1),  # share of a stride that it counts on
    "focus": Knob(10, 3, 24),  # power by which risk falls beyond a wolf's reach
    "spurt": Knob(2, 0, 5),  # m/s that it expects a wolf to have in reserve
    "patience": Knob(0.6, 0.05, 1),  # weight of each later tick
    "stray": Knob(0.1, 0, 0.6),  # chance that a wolf is after it though it seems not to be
    "found": Knob(0.08, 0, 0.3),  # this and the rest are costs, where being caught is 1
    "effort": Knob(0.002, 0, 0.015),  # for each (m/s)² of its speed
    "room": Knob(0.004, 0, 0.02),  # saved for each m from the wolf
    "need": Knob(0.015, 0, 0.06),  # for each m from food or water, with that store empty
}
NOWHERE = 1e6  # m

# These follow the tasks' rules, for animals with the usual genes.
_RABBIT_SPEED = 4.4  # m/s at most
_RABBIT_TURNING = 12.0  # m/s² sideways
_RABBIT_REACH = 1.1  # m, with a margin
_PACES = {CREEP: 0.275, WALK: 0.55, RUN: 1.0}  # shares of top speed
_STARVED_PACE = 0.45
_SPENT_PACE, _PACE_PER_STAMINA = 0.68, 1.2
_WOLF_SPEED = 9.8  # m/s at most
_WOLF_WALK = 3.5  # m/s
_WOLF_SPEEDING_UP = 4.24  # m/s²
_WOLF_TURNING = 6.0  # m/s² sideways
_WOLF_REACH = 1.5  # m
_WOLF_VIEW_COSINE = 0.1  # of half its view angle, with a margin
_SIGHT_INTO_COVER = 2.0  # m

_STILL = 0.01  # m/s
_SAFE_MISS = 3.0  # reaches, beyond which risk falls no further
_SAFETY_BEHIND = 2.0  # m of miss that each m behind a wolf's start is worth
_ENOUGH_ROOM = 12.0  # m from a wolf
_BY_BUSH, _FAR_FROM_BUSH = 2.0, 30.0  # m between which `homing` counts
_BY_SHORE = 6.0  # m from water within which `shore` counts
_MEAL, _FAR_FROM_MEAL = 6.0, 25.0  # m of approach that arriving is worth; m at which it gives up


class Move(NamedTuple):
    goal: str  # as in an action's name, or "errand" for the food or water that it needs more
    gait: int = RUN
    turn: float = 0.0  # radians to the left


_MOVES = (
    Move("stay"),
    Move("left", RUN, TURN),
    Move("right", RUN, -TURN),
    Move("flee", RUN),
    Move("ahead", RUN),
    Move("left", WALK, TURN),
    Move("right", WALK, -TURN),
    Move("errand", WALK),
    Move("errand", RUN),
    Move("ahead", WALK),
    Move("flee", WALK),
    Move("left", CREEP, TURN),
    Move("right", CREEP, -TURN),
)
_BREADTHS = (len(_MOVES), 8)  # how many of the first moves it tries in each tick


class Rules(NamedTuple):
    """What differs between the tasks. A wolf finds a moving rabbit from farther away."""

    weak_below: float  # share of energy below which a rabbit runs slower
    sight: float  # m at which a wolf sees a still rabbit in the open
    sight_per_speed: float  # m more for each m/s
    hearing: float  # m
    hearing_per_speed: float


class Chase(NamedTuple):
    """The two animals between ticks."""

    rabbit: Table
    heading: Table
    speed: Table
    wolf: Table
    wolf_heading: Table
    wolf_speed: Table
    is_chased: Table
    has_arrived: Table  # at the end of its errand


class Scene(NamedTuple):
    """What stays the same throughout a look ahead."""

    top_speed: Table
    speed_limit: Table  # that hunger and fatigue leave
    wolf_sprint: Table  # m/s that it expects of the wolf
    food: Table  # these two stop a rabbit that steers, and are NOWHERE if it is full
    water: Table
    shore: Table
    bush: Table
    errand: Table
    urgency: Table  # of the errand, from 0 to 1


def place_of(angle: Table, distance: Table) -> Table:
    place: Table = distance * np.exp(1j * angle)
    return place


def chase_in(seen: Seen, rules: Rules, is_covered: Table | bool = False) -> Chase:
    """The chase as it stands. A wolf that stands still is taken to face the rabbit."""
    threat, (speed, top_speed) = seen.threat, _speeds(seen)
    wolf = place_of(threat.angle, threat.metres)
    velocity = (threat.moving_ahead + 1j * threat.moving_left) * 2 * top_speed
    wolf_heading = np.sign(np.where(abs(velocity) > _STILL, velocity, -wolf))
    is_chased = _is_found(rules, -wolf * wolf_heading.conj(), speed, is_covered)
    here, ahead, has_arrived = np.zeros_like(wolf), np.ones_like(wolf), np.zeros_like(is_chased)
    return Chase(here, ahead, speed, wolf, wolf_heading, abs(velocity), is_chased, has_arrived)


def dodge(
    script: Script,
    seen: Seen,
    knobs: Any,
    rules: Rules,
    chase: Chase,
    is_near: Table,
    bush: Table | None = None,
) -> Table:
    """The best action of each rabbit that `is_near` a wolf.

    `knobs` has those of `KNOBS`. With a `bush` it also has `cover` and `homing`, or else `shore`.
    """
    energy, hydration, (_, top_speed) = seen["energy"], seen["hydration"], _speeds(seen)
    shore = place_of(*seen.bearing("target_water"))
    food = np.where(seen["can_eat"] > 0, place_of(seen.food.angle, seen.food.metres), NOWHERE)
    water = np.where(seen["can_drink"] > 0, shore, NOWHERE)
    hunger, thirst = (1 - energy) * seen["can_eat"], (1 - hydration) * seen["can_drink"]
    drinks = thirst > hunger
    fed_pace = _STARVED_PACE + (1 - _STARVED_PACE) * energy / rules.weak_below
    fresh_pace = _SPENT_PACE + _PACE_PER_STAMINA * seen["stamina"]
    scene = Scene(
        top_speed=top_speed,
        speed_limit=top_speed * np.minimum(fed_pace, fresh_pace),
        wolf_sprint=np.maximum(chase.wolf_speed, _WOLF_WALK) + knobs.spurt,
        food=food,
        water=water,
        shore=shore,
        bush=np.full_like(shore, NOWHERE) if bush is None else bush,
        errand=np.where(drinks, water, food),
        urgency=np.maximum(hunger, thirst) ** 2,
    )
    given = {"cover": 0.0, "homing": 0.0, "shore": 0.0} | vars(knobs)
    own = SimpleNamespace(**{key: it[is_near] if np.ndim(it) else it for key, it in given.items()})
    scene, chase = Scene(*(it[is_near] for it in scene)), Chase(*(it[is_near] for it in chase))
    best = _costs(rules, own, scene, chase, _BREADTHS).argmin(axis=0)
    options = [_action_of(script, move, drinks[is_near]) for move in _MOVES]
    actions: Table = np.choose(best, options)
    return actions


def _action_of(script: Script, move: Move, drinks: Table) -> Any:
    if move.goal == "errand":
        return np.where(drinks, script.go("water", move.gait), script.go_to_food(0, move.gait))
    return script.stay if move.goal == "stay" else script.go(move.goal, move.gait)


def _speeds(seen: Seen) -> tuple[Table, Table]:
    """A rabbit's present speed and its top speed, which it can tell only while it moves."""
    speed, share = metres(np.hypot(seen["stepped_east"], seen["stepped_north"])), seen["speed"]
    return speed, np.where(speed > _STILL, speed / share.clip(1e-6), _RABBIT_SPEED)


def _is_found(rules: Rules, gap: Table, speed: Table, is_covered: Table | bool) -> Table:
    """By a wolf in whose frame the rabbit is at `gap`."""
    distance = abs(gap)
    sight = np.where(is_covered, _SIGHT_INTO_COVER, rules.sight + rules.sight_per_speed * speed)
    is_seen = (gap.real > _WOLF_VIEW_COSINE * distance) & (distance < sight)
    is_found: Table = is_seen | (distance < rules.hearing + rules.hearing_per_speed * speed)
    return is_found


def _veer(heading: Table, wanted: Table, speed: Table, turning: float) -> tuple[Table, Table]:
    """The heading after a limited turn, and the share of a stride that braking leaves."""
    most = turning / (speed + _STILL)
    turn = wanted.clip(-most, most)
    return heading * (np.cos(turn) + 1j * np.sin(turn)), np.cos(wanted - turn).clip(0)


def _move_wolf(scene: Scene, chase: Chase) -> tuple[Table, Table, Table]:
    """Its next heading, its likely stride and its longest. It aims where the rabbit is going."""
    aim = (chase.rabbit + chase.heading * chase.speed - chase.wolf) * chase.wolf_heading.conj()
    turn = np.angle(aim) * chase.is_chased
    heading, share = _veer(chase.wolf_heading, turn, chase.wolf_speed, _WOLF_TURNING)
    pounce = (abs(aim) - _WOLF_REACH / 2).clip(0, _WOLF_SPEED) * share
    wanted = np.where(chase.is_chased, pounce, _WOLF_WALK)
    longest = np.minimum(wanted, chase.wolf_speed + _WOLF_SPEEDING_UP)
    return heading, np.minimum(longest, scene.wolf_sprint), longest


def _move_rabbit(
    knobs: Any, scene: Scene, chase: Chase, moves: tuple[Move, ...]
) -> tuple[Table, Table, Table]:
    """Its next heading and stride, and whether the move is open to it, along a new first axis."""
    shape = (len(moves), *[1] * chase.rabbit.ndim)
    goals = np.reshape([it.goal for it in moves], shape)
    turn = np.array([it.turn for it in moves], "f").reshape(shape)
    pace = np.array([_PACES[it.gait] * (it.goal != "stay") for it in moves], "f").reshape(shape)
    flees, fetches = goals == "flee", goals == "errand"
    frame, to_errand = chase.heading.conj(), scene.errand - chase.rabbit
    turn = turn + flees * np.angle((chase.rabbit - chase.wolf) * frame)
    turn = turn + fetches * np.angle(to_errand * frame)
    heading, share = _veer(chase.heading, turn, chase.speed, _RABBIT_TURNING)
    stride = np.minimum(scene.top_speed * pace * share, scene.speed_limit) * knobs.trust
    stride = np.where(fetches, np.minimum(stride, abs(to_errand)), stride)
    for lure in (scene.food, scene.water):
        gap = (lure - chase.rabbit) * heading.conj()
        nearest = gap.real.clip(0, stride)
        stops = (abs(gap - nearest) < _RABBIT_REACH) & ~(flees | fetches) & ~chase.has_arrived
        stride = np.where(stops, nearest, stride)
    return heading, stride, ~fetches | ((scene.urgency > 0) & ~chase.has_arrived)


def _costs(
    rules: Rules, knobs: Any, scene: Scene, chase: Chase, breadths: tuple[int, ...]
) -> Table:
    """Of each move, along a new first axis, if the best ones follow it."""
    wolf_heading, wolf_stride, longest = _move_wolf(scene, chase)
    heading, stride, is_open = _move_rabbit(knobs, scene, chase, _MOVES[: breadths[0]])
    rabbit = chase.rabbit + heading * stride
    gap = (rabbit - chase.wolf) * wolf_heading.conj()
    off_path = abs(gap - gap.real.clip(0, longest))
    miss = np.where(gap.real < 0, _WOLF_REACH - _SAFETY_BEHIND * gap.real, off_path)
    miss = (np.maximum(miss, off_path) / _WOLF_REACH).clip(0, _SAFE_MISS)
    risk = np.maximum(chase.is_chased, np.float32(knobs.stray)) / (1 + miss**knobs.focus)

    gap = gap - wolf_stride
    to_bush, to_errand = abs(rabbit - scene.bush), abs(rabbit - scene.errand)
    is_chased = _is_found(rules, gap, stride, to_bush < knobs.cover)
    has_arrived = chase.has_arrived | (to_errand < _RABBIT_REACH)
    cost: Table = (
        risk
        + knobs.found * is_chased
        + knobs.effort * stride**2
        - knobs.room * abs(gap).clip(0, _ENOUGH_ROOM)
        + knobs.homing * to_bush.clip(_BY_BUSH, _FAR_FROM_BUSH)
        + knobs.shore * (_BY_SHORE - abs(rabbit - scene.shore)).clip(0)
        + knobs.need * scene.urgency * ~has_arrived * (_MEAL + to_errand.clip(0, _FAR_FROM_MEAL))
    )
    if breadths[1:]:
        wolf = chase.wolf + wolf_heading * wolf_stride
        then = Chase(
            rabbit, heading, stride, wolf, wolf_heading, wolf_stride, is_chased, has_arrived
        )
        cost += knobs.patience * _costs(rules, knobs, scene, then, breadths[1:]).min(axis=0)
    return np.where(is_open, cost, np.inf)
