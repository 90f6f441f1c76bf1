"""Keeps still between meals and drinks, and dodges by playing a wolf's chase three ticks ahead."""

from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.choices import TURN
from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, first_of, metres
from ecogym.sensors import Body, Targets
from ecogym.world.records import Table

# A place is ahead + left·i, in m, and a speed is in m a tick. Most bare numbers follow the rules.
_MOVES = ("flee run", "stay", "ahead run", "left run", "right run", "left walk", "right walk")
_TURNS, _PACES = (0, 0, 0, TURN, -TURN, TURN, -TURN), (1, 0, 1, 1, 1, 0.55, 0.55)
_STEPS = np.array([["flee" in it for it in _MOVES], _TURNS, _PACES], "f").T


def _veer(way: Table, wanted: Table, most: Table) -> tuple[Table, Table]:
    """The heading after a limited turn, and the share of a stride that braking leaves."""
    turn = wanted.clip(-most, most)
    return way * (np.cos(turn) + 1j * np.sin(turn)), np.cos(wanted - turn).clip(0)


def _is_found(gap: Table, step: Table) -> Table:
    """By a wolf in whose frame the rabbit is at `gap`: in its view, or loud enough."""
    far = abs(gap)
    found: Table = (gap.real > 0.1 * far) & (far < 18 + 9 * step) | (far < 0.4 + 7.2 * step)
    return found


def _costs(it: Any, ticks: int, *state: Table) -> Table:
    """Of each move, along a new first axis, if the best ones follow it."""
    at, way, step, wolf, gaze, pace, is_chased = state
    aim = (at + way * step - wolf) * gaze.conj()
    gaze, share = _veer(gaze, np.angle(aim) * is_chased, 1.5 / (pace + 0.01))
    wanted = np.where(is_chased, ((abs(aim) - 0.75) * share).clip(0, it.sprint), pace.clip(1.3, 2))
    pace = np.minimum(wanted, pace + 1.06)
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
    is_chased = _is_found(gap - pace, step)
    cost: Table = risk + it.effort * step**2 + it.shore * (5 - abs(at - it.water)).clip(0)
    cost += it.found * is_chased - it.room * abs(gap - pace).clip(0, 8)
    if ticks > 1:
        later = _costs(it, ticks - 1, at, way, step, wolf + gaze * pace, gaze, pace, is_chased)
        cost += it.patience * later.min(axis=0)
    return cost


class Shift(Script):
    senses = ("classic", Targets(1), Body())
    knobs: ClassVar = {
        "eat_below": Knob(0.72, 0.5, 1),
        "drink_below": Knob(0.6, 0.3, 1),
        "seek_below": Knob(0.5, 0.2, 0.9),  # hydration at which it searches for water
        "creep_above": Knob(0.7, 0.2, 1.1),  # share of the emptier store
        "dare_below": Knob(0.15, 0, 0.4),  # the same, at which it is desperate
        "bolt_above": Knob(0.45, 0, 1),  # stamina with which it runs on from an unseen wolf
        "shun": Knob(16, 0, 22),  # m within which it leaves a wolf that stands
        "parched": Knob(0.3, 0, 1),  # lead of energy over hydration at which it passes food by
        "alarm": Knob(19, 8, 24),  # m within which it plans against a wolf
        "dare": Knob(9, 3, 14),  # the same when desperate
        "trust": Knob(0.93, 0.7, 1),  # share of a stride that it counts on
        "focus": Knob(17, 6, 40),  # power by which risk falls beyond a wolf's reach
        "spurt": Knob(0.5, 0, 1.5),  # m a tick that it expects a wolf to have in reserve
        "patience": Knob(0.8, 0.4, 1.2),  # weight of each later tick
        "stray": Knob(0.1, 0, 0.4),  # this and the rest are costs, where being caught is 1
        "found": Knob(0.2, 0, 0.6),
        "effort": Knob(0.014, 0, 0.03),
        "shore": Knob(0.01, 0, 0.04),
        "room": Knob(0.004, 0, 0.02),
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        threat, food, energy = seen.threat, seen.food, seen["energy"]
        hydration, (angle, water) = seen["hydration"], seen.bearing("target_water")
        drinks = hydration < np.where(water < 99, knobs.drink_below, knobs.seek_below)
        eats = (energy < knobs.eat_below) & (~drinks | (energy < hydration + knobs.parched))
        is_food_first = food.metres * energy < water * hydration
        least = np.minimum(energy, hydration)
        gait = np.where(least > knobs.creep_above, CREEP, WALK)
        actions = first_of(
            ((seen["stamina"] > knobs.bolt_above) & (seen["speed"] > 0.6), self.go("ahead", RUN)),
            (drinks & (water < 99) & ~(eats & is_food_first), self.go("water", gait)),
            (eats & food.seen, self.go("food_0", gait)),
            (eats | drinks, self.go("wander", gait)),
            otherwise=self.stay,
        )
        step = metres(np.hypot(seen["stepped_east"], seen["stepped_north"]))
        top = np.where(step > 0.1, step / seen["speed"].clip(0.01), 2.2)
        wolf = threat.metres * np.exp(1j * threat.angle)
        run = (threat.moving_ahead + 1j * threat.moving_left) * 2 * top - 1e-6 * wolf
        is_chased = _is_found(-wolf * np.sign(run).conj(), step)
        near = threat.metres < np.where(least < knobs.dare_below, knobs.dare, knobs.alarm)
        known = vars(knobs) | {
            "top": top,
            "most": top * np.minimum(0.45 + 0.69 * energy, 0.68 + 1.2 * seen["stamina"]),
            "sprint": np.maximum(abs(run) + knobs.spurt, 2),
            "food": food.metres * np.exp(1j * food.angle),
            "water": water * np.exp(1j * angle),
        }
        it = SimpleNamespace(**{key: v[near] if np.ndim(v) else v for key, v in known.items()})
        state = (0 * wolf, 0 * wolf + 1, step, wolf, np.sign(run), abs(run), is_chased)
        best = _costs(it, 3, *(part[near] for part in state)).argmin(axis=0)
        actions[near] = np.array([self.layout.actions.index(move) for move in _MOVES])[best]
        is_idle = (abs(run) < 0.01) & (threat.metres > 4) & (threat.metres < knobs.shun)
        return np.where(is_idle, self.go("flee", RUN), actions)
