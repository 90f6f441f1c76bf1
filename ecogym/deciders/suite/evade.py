"""Hides by a bush between meals, and dodges by playing a wolf's chase three ticks ahead."""

from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.choices import TURN
from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import RUN, WALK, Knob, Script, Seen, first_of, metres
from ecogym.sensors import Body, Rays, Targets
from ecogym.world.records import Table

# A place is ahead + left·i, in m, and a speed is in m a tick. Most bare numbers follow the rules.
_RAYS = np.radians(np.linspace(120, -120, 5, dtype="f"))
_MOVES = ("flee run", "stay", "ahead run", "left run", "right run", "left walk", "right walk")
_TURNS, _PACES = (0, 0, 0, TURN, -TURN, TURN, -TURN), (1, 0, 1, 1, 1, 0.55, 0.55)
_STEPS = np.array([["flee" in it for it in _MOVES], _TURNS, _PACES], "f").T


def _veer(way: Table, wanted: Table, most: Table) -> tuple[Table, Table]:
    """The heading after a limited turn, and the share of a stride that braking leaves."""
    turn = wanted.clip(-most, most)
    return way * (np.cos(turn) + 1j * np.sin(turn)), np.cos(wanted - turn).clip(0)


def _is_found(gap: Table, is_covered: Table) -> Table:
    """By a wolf in whose frame the rabbit is at `gap`."""
    found: Table = (gap.real > 0.1 * abs(gap)) & (~is_covered | (abs(gap) < 2)) | (abs(gap) < 1.5)
    return found


def _costs(it: Any, ticks: int, *state: Table) -> Table:
    """Of each move, along a new first axis, if the best ones follow it."""
    at, way, step, wolf, gaze, pace, is_chased = state
    aim = (at + way * step - wolf) * gaze.conj()
    gaze, share = _veer(gaze, np.angle(aim) * is_chased, 1.5 / (pace + 0.01))
    pace = np.minimum(np.where(is_chased, (abs(aim) - 0.75).clip(0, 4.9) * share, 2), pace + 1.06)
    steps = _STEPS if at.ndim == 1 else _STEPS[:5]  # it tries walking only in the first tick
    flees, turn, gait = steps.T.reshape(3, -1, *[1] * at.ndim)
    way, share = _veer(way, turn + flees * np.angle((at - wolf) * way.conj()), 3 / (step + 0.01))
    step = np.minimum(it.top * gait * share, np.minimum(step + 1.5, it.most)) * it.trust
    for lure in (it.food, it.water) if ticks > 1 else ():  # one that steers stops at either
        lure = (lure - at) * way.conj()
        halt = lure.real.clip(0, step)
        step = np.where((abs(lure - halt) < 1.1) & (flees == 0), halt, step)
    at = at + way * step
    gap = (at - wolf) * gaze.conj()
    miss = np.where(gap.real < 0, 1.5 - 2 * gap.real, abs(gap - gap.real.clip(0, pace)))
    risk = np.maximum(is_chased, np.float32(it.stray)) / (1 + (miss / 1.5).clip(0, 3) ** it.focus)
    is_chased = _is_found(gap - pace, abs(at - it.bush) < it.cover)
    cost: Table = risk + it.effort * step**2 + it.homing * abs(at - it.bush).clip(2, 30)
    cost += it.found * is_chased - it.room * abs(gap - pace).clip(0, 8)
    if ticks > 1:
        later = _costs(it, ticks - 1, at, way, step, wolf + gaze * pace, gaze, pace, is_chased)
        cost += it.patience * later.min(axis=0)
    return cost


class Evade(Script):
    senses = ("classic", Targets(1), Body(), Rays(5, ["plant"]))
    knobs: ClassVar = {
        "leave_below": Knob(0.6, 0.3, 0.9),  # energy at which it leaves cover for food at hand
        "eat_below": Knob(0.8, 0.5, 1.1),  # the same in the open
        "per_metre": Knob(0.012, 0, 0.04),  # by which both fall with the food's distance
        "search_below": Knob(0.45, 0.1, 0.7),
        "wait_above": Knob(0.25, 0, 0.5),  # energy with which it stays hidden from a wolf
        "nestle": Knob(2.5, 1, 4),  # m from a bush
        "dash": Knob(0.8, 0.3, 1.2),  # stamina above which it runs to food and cover
        "alarm": Knob(16, 8, 22),  # m within which it plans against a wolf that has found it
        "wary": Knob(6, 2, 12),  # and against any other
        "trust": Knob(0.93, 0.7, 1),  # share of a stride that it counts on
        "focus": Knob(10, 4, 24),  # power by which risk falls beyond a wolf's reach
        "cover": Knob(4, 3, 5.5),  # m from a bush at which it counts on being hidden
        "patience": Knob(0.8, 0.4, 1.2),  # weight of each later tick
        "stray": Knob(0.1, 0, 0.4),  # this and the rest are costs, where being caught is 1
        "found": Knob(0.08, 0, 0.3),
        "effort": Knob(0.002, 0, 0.012),
        "homing": Knob(0.01, 0, 0.04),
        "room": Knob(0.004, 0, 0.02),
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        threat, food, energy = seen.threat, seen.food, seen["energy"]
        rays, is_hidden = metres(seen.block("ray_0_distance", 5, 2)[0]), seen["visibility"] < 0.5
        bush, side = rays.min(axis=0), _RAYS[rays.argmin(axis=0)]
        appetite = np.where(is_hidden, knobs.leave_below, knobs.eat_below)
        wants = energy < np.maximum(knobs.search_below, appetite - knobs.per_metre * food.metres)
        wants &= ~(threat.seen & (energy > knobs.wait_above) & (is_hidden | (bush < 8)))
        gait = np.where(seen["stamina"] > knobs.dash, RUN, WALK)
        actions = first_of(
            (wants & food.seen, self.go_to_food(0, gait)),
            (wants, self.go("wander", WALK)),
            (is_hidden & ((bush < knobs.nestle) | (bush > 4)), self.stay),
            (bush < 99, self.head(side, np.where(is_hidden, WALK, gait))),
            (food.seen & (energy < 0.85), self.go_to_food(0, WALK)),
            otherwise=self.go("wander", WALK),
        )
        step = metres(np.hypot(seen["stepped_east"], seen["stepped_north"]))
        top = np.where(step > 0.1, step / seen["speed"].clip(0.01), 2.2)
        angle, water = seen.bearing("target_water")
        wolf = threat.metres * np.exp(1j * threat.angle)
        run = (threat.moving_ahead + 1j * threat.moving_left) * 2 * top - 1e-6 * wolf
        is_chased = _is_found(-wolf * np.sign(run).conj(), is_hidden)
        near = threat.metres < np.where(is_chased, knobs.alarm, knobs.wary)
        known = vars(knobs) | {
            "top": top,
            "most": top * np.minimum(0.45 + 1.1 * energy, 0.68 + 1.2 * seen["stamina"]),
            "bush": np.where(is_hidden & (bush > 4), -3, bush * np.exp(1j * side)),  # or behind it
            "food": food.metres * np.exp(1j * food.angle),
            "water": np.where(seen["can_drink"] > 0, water * np.exp(1j * angle), 99),
        }
        it = SimpleNamespace(**{key: v[near] if np.ndim(v) else v for key, v in known.items()})
        state = (0 * wolf, 0 * wolf + 1, step, wolf, np.sign(run), abs(run), is_chased)
        best = _costs(it, 3, *(part[near] for part in state)).argmin(axis=0)
        actions[near] = np.array([self.layout.actions.index(move) for move in _MOVES])[best]
        return actions
