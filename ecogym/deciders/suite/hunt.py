"""Lies in wait, cuts off a wandering rabbit unnoticed, and lunges at it or runs it down.

It takes the move that is worth most: the chance of a catch in this tick or soon after, and the
stamina that is left. With no rabbit in sight, it creeps in a tight circle to look all round.

Places and velocities are complex numbers in the wolf's frame, with real ahead and imaginary to the
left. A tick is 1 s, so a speed is also the length of a step. Arrays broadcast to the shape
(moves, rabbits, wolves).
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ecogym.deciders.choices import TURN
from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen
from ecogym.sensors import Body, Targets
from ecogym.world.records import Table

_TOP, _PREY_TOP = 5.85, 7.93  # m/s of a fed wolf and a fed rabbit
_PACES = {CREEP: 0.21, WALK: 0.42, RUN: 1.0}  # as shares of top speed
_SPEEDING_UP, _TURNING = 4.24, 6.0  # m/s², ahead and sideways
_LASTING = 0.495  # share of top speed that never tires
_FADES_BELOW = 0.25  # stamina below which top speed falls towards that
_SPRINT_TIME, _RESTING_TIME = 6.0, 30.0  # s to spend all stamina, and to regain it
_REACH = 2.5  # m
_HALF_VIEW = 1.4  # rad
_EARSHOT = 5.0  # m from which a wolf hears a wandering rabbit
_WANDERING, _FLEEING = 2.38, 3.0  # m/s of a calm rabbit, and above which one is surely fleeing
_PREY_HEARING = 22.0  # m from which a rabbit hears a wolf at top speed
_SIGHT_RATIO = 20 / 28  # a rabbit's range of sight over a wolf's, by day or night
_STILLNESS = 0.1  # visibility of a still wolf
_SIGHT_BLUR = 0.25  # share by which night and genes make a rabbit's sight uncertain
_CONE_BLUR = 0.25  # rad by which the edge of its view is uncertain
_WAITS = (2, 3, 5, 8)  # s ahead at which it considers a later lunge
_NOWHERE = 1000.0  # m to a rabbit that is not there
_LIKELY = 0.6  # chance above which a rabbit is taken to have noticed the wolf
_TINY = 1e-6

_TURNS = {"ahead": 0.0, "left": TURN, "right": -TURN}
_GOALS = (*_TURNS, "food_0", "food_1", "food_2")
_MOVES = [(goal, gait) for goal in _GOALS for gait in _PACES]
# For each of those, and last for staying:
_GOAL_OF = np.array([_GOALS.index(goal) for goal, _ in _MOVES] + [0])
_PACE_OF = np.array([_PACES[gait] for _, gait in _MOVES] + [0], "f")[:, None, None]
_TARGET_OF = np.maximum(_GOAL_OF - len(_TURNS), 0)  # steering catches only the nearest
_LOOK_ROUND, _STAY = _MOVES.index(("left", CREEP)), len(_MOVES)


class _Rabbits(NamedTuple):
    """As they will be after this tick."""

    place: Table  # m
    heading: Table
    top: Table  # m/s


class _Moves(NamedTuple):
    """How each would leave the wolf."""

    heading: Table
    pace: Table  # as a share of top speed
    stamina: Table


def _vigour(energy: Table) -> Table:
    """The share of top speed that hunger leaves."""
    share: Table = np.minimum(0.2 + 0.8 * energy / 0.9, 1)
    return share


def _fastest(seen: Seen, stamina: Table, pace: Table) -> Table:
    """The share of top speed that a wolf can reach within a tick."""
    fresh = _LASTING + (1 - _LASTING) * stamina / _FADES_BELOW
    limit = np.minimum(_vigour(seen["energy"]), fresh)
    share: Table = np.minimum(limit, pace + _SPEEDING_UP / _TOP)
    return share


def _unit(vector: Table) -> Table:
    unit: Table = vector * (1 / (np.abs(vector) + _TINY))
    return unit


def _chance(margin: Table) -> Table:
    """Rises smoothly from 0 to 1, mostly between margins of -1 and 1."""
    chance: Table = 0.5 + 0.5 * np.tanh(margin)
    return chance


def _alarm(seen: Seen, gap: Table, heading: Table, pace: Table, knobs: Any) -> Table:
    """The chance that a rabbit at `gap` from a wolf hears or sees it."""
    farthest = (seen.foods.metres * seen.foods.seen).max(axis=0)  # its only sign of daylight
    sight = np.maximum(knobs.sight, knobs.daylight * _SIGHT_RATIO * farthest)
    sight = sight * (_STILLNESS + (1 - _STILLNESS) * np.minimum(pace / _PACES[WALK], 1))
    metres = np.abs(gap)
    facing = -(gap * heading.conj()).real / (metres + _TINY)
    sees = _chance(facing / _CONE_BLUR) * _chance((1 - metres / sight) / _SIGHT_BLUR)
    alarm: Table = np.maximum(sees, _chance(knobs.hearing * pace - metres))
    return alarm


def _foresee(seen: Seen, place: Table, velocity: Table, knobs: Any) -> _Rabbits:
    """A rabbit that has noticed the wolf flees straight away from it. Others keep their course."""
    top = _PREY_TOP * _vigour(seen.foods.condition)
    speed, heading = np.abs(velocity), _unit(velocity)
    is_fleeing = speed > _FLEEING
    top += knobs.trust * is_fleeing * (speed - top)
    is_alarmed = _alarm(seen, place, heading, seen["speed"], knobs) > _LIKELY
    is_alarmed |= np.abs(place) < _PREY_HEARING * seen["speed"]
    heading = np.where(is_alarmed, _unit(place), heading)
    calm = np.minimum(top, _WANDERING)
    speed = np.where(is_alarmed, top, calm + knobs.bolt * (speed - calm))
    return _Rabbits(place + heading * speed, heading, top)


def _try_moves(seen: Seen, aim: Table) -> _Moves:
    """A wolf that makes for `aim` and cannot turn far enough brakes."""
    pace, stamina = seen["speed"], seen["stamina"]
    steered = np.array(list(_TURNS.values()), "f")[:, None].repeat(len(pace), axis=1)
    wanted, most = np.concatenate([steered, np.angle(aim)]), _TURNING / (_TOP * pace + _TINY)
    turn = wanted.clip(-most, most)
    heading = (np.cos(turn) + 1j * np.sin(turn))[_GOAL_OF, None]
    braked = np.maximum(np.cos(wanted - turn), 0)[_GOAL_OF, None]
    pace = np.minimum(_PACE_OF * braked, _fastest(seen, stamina, pace))
    rest = (1 - (pace / _LASTING) ** 2) / _RESTING_TIME
    drain = (pace - _LASTING) / (1 - _LASTING) / _SPRINT_TIME
    return _Moves(heading, pace, (stamina + np.where(drain > 0, -drain, rest)).clip(0, 1))


def _catch_now(rabbits: _Rabbits, moves: _Moves, knobs: Any) -> Table:
    """The chance that each move's target ends this tick within reach of the wolf's path."""
    target = rabbits.place[_TARGET_OF] * moves.heading[:, 0].conj()
    miss = np.abs(target - target.real.clip(0, _TOP * moves.pace[:, 0]))
    chance: Table = _chance((_REACH + knobs.lunge - miss) / knobs.lunge_doubt) * _chance(
        target.real / knobs.lunge_doubt
    )
    return chance


def _ambush(gap: Table, velocity: Table, span: Table, gain: Table, knobs: Any) -> Table:
    """The chance that an unwary rabbit comes close enough, at the best of several moments."""
    margin = span + gain + knobs.ambush - np.abs(gap + velocity)
    best: Table = knobs.patience * _chance(margin / knobs.doubt)
    from_rest = _REACH + _SPEEDING_UP + gain + knobs.ambush
    for wait in _WAITS:
        margin = from_rest + knobs.drift * (wait - 1) - np.abs(gap + wait * velocity)
        chance = _chance(margin / (knobs.doubt + knobs.doubt_rate * (wait - 1)))
        best = np.maximum(best, knobs.patience**wait * chance)
    return best


def _catch_later(seen: Seen, rabbits: _Rabbits, moves: _Moves, knobs: Any) -> Table:
    """The chance of any catch after each move: by a chase if it is noticed, or else by ambush."""
    gap = rabbits.place - _TOP * moves.pace * moves.heading
    metres = np.abs(gap)
    span = _REACH + _TOP * _fastest(seen, moves.stamina, moves.pace)  # m of the next lunge
    closing = np.maximum(_TOP * _vigour(seen["energy"]) - rabbits.top + knobs.edge, 0)
    gain = closing * knobs.burst * moves.stamina  # m that running on would add
    velocity = rabbits.heading * np.minimum(rabbits.top, _WANDERING)
    ambush = _ambush(gap, velocity, span, gain, knobs)
    margin = span + gain + knobs.chase - metres - rabbits.top
    chase = knobs.zeal * _chance(margin / knobs.chase_doubt)
    alarm = _alarm(seen, gap, rabbits.heading, moves.pace, knobs)
    hope = alarm * chase + (1 - alarm) * ambush
    is_in_view = (gap * moves.heading.conj()).real > np.cos(_HALF_VIEW) * metres
    hope *= np.where(is_in_view | (metres < _EARSHOT), 1, knobs.unseen)
    chance: Table = 1 - (1 - hope).prod(axis=1)
    return chance


class Hunt(Script):
    senses = ("classic", Targets(3), Body())
    knobs: ClassVar = {
        "sight": Knob(16, 8, 26),  # least m from which a rabbit is taken to see a walking wolf
        "daylight": Knob(1.1, 0, 2),  # factor on the sight that the farthest rabbit seen implies
        "hearing": Knob(26, 16, 36),  # m from which one is taken to hear a running wolf
        "trust": Knob(0.4, 0, 1),  # weight of a fleeing rabbit's speed against its condition
        "bolt": Knob(0.6, 0, 1),  # share of its extra speed that one keeps, fleeing another wolf
        "lunge": Knob(-0.6, -2, 1),  # m added to its reach in this tick
        "lunge_doubt": Knob(0.7, 0.1, 2),  # m by which that may be wrong
        "edge": Knob(-0.2, -3, 2),  # m/s added to its lead in speed
        "burst": Knob(1.8, 0, 5),  # s of running on that full stamina is worth
        "chase": Knob(-0.8, -4, 3),  # m added to the gap that a chase can close
        "chase_doubt": Knob(2.4, 0.3, 5),  # m by which that may be wrong
        "zeal": Knob(0.7, 0.3, 1),  # catches that a sure chase is worth
        "ambush": Knob(-1, -4, 2),  # m added to the gap that an ambush can close
        "drift": Knob(1, 0, 2.5),  # m more for each further second of stalking
        "doubt": Knob(1.8, 0.3, 5),  # m by which that may be wrong
        "doubt_rate": Knob(1.5, 0, 3),  # m more of doubt for each further second
        "patience": Knob(0.75, 0.5, 1),  # share of an ambush's worth left after each second
        "unseen": Knob(0.55, 0, 1),  # share of hope left for a rabbit that will be out of view
        "fatigue_cost": Knob(0.45, 0, 1.2),  # catches that having no stamina costs
        "idle": Knob(0.01, -0.03, 0.08),  # catches that standing still is worth in itself
        "scan": Knob(0.02, -0.02, 0.1),  # and looking round
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        prey = seen.foods
        place = np.where(prey.seen, prey.metres * (prey.ahead + 1j * prey.left), _NOWHERE)
        velocity = 2 * _TOP * (prey.moving_ahead + 1j * prey.moving_left)
        rabbits, moves = _foresee(seen, place, velocity, knobs), _try_moves(seen, place + velocity)
        now, later = _catch_now(rabbits, moves, knobs), _catch_later(seen, rabbits, moves, knobs)
        worth = now + (1 - now) * later - knobs.fatigue_cost * (1 - moves.stamina[:, 0]) ** 2
        worth[_STAY] += knobs.idle
        worth[_LOOK_ROUND] += knobs.scan
        best = np.where(prey.seen[_TARGET_OF], worth, -np.inf).argmax(axis=0)
        actions = np.array([*(self.go(goal, gait) for goal, gait in _MOVES), self.stay])
        return actions[np.where(prey.seen[0], best, _LOOK_ROUND)]
