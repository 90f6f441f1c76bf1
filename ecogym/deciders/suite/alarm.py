"""Outwalks the wolf, watches it and calls while it is in view, and lets a warning end a meal."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, first_of, gait_at
from ecogym.sensors import Body, Calls, Targets
from ecogym.world.records import Table

_CREEPING, _WALKING = 0.28, 0.56  # just above those gaits' shares of top speed
_FRESH = 0.9  # a call of the last tick
_HEAD_START = 1.6  # m that it and the wolf close by for each metre that it walks


class Alarm(Script):
    """Its speed stands in for memory: a run is a flight, a creep a search, a standstill a meal."""

    senses = ("classic", Targets(1), Body(), Calls(1))
    stochastic = True
    knobs: ClassVar = {
        "run_within": Knob(8, 0, 14),  # m from the wolf
        "watch_above": Knob(0.15, 0, 0.6),  # share of energy
        "heed_within": Knob(26, 0, 40),  # m from the caller, for a fresh call
        "heed_fading": Knob(22, 0, 40),  # and for a fading one
        "heed_gait": Knob(1, 0, 2),
        "wake_gait": Knob(1, 0, 2),  # with which it leaves a meal
        "pass_on": Knob(0.5, 0, 1),  # chance that it repeats the warning that ends a meal
        "run_on": Knob(0.9, 0, 1),  # chance in each tick
        "idle_search": Knob(0.3, 0, 1),  # chance of beginning one in each quiet tick
        "search_on": Knob(0.8, 0, 1),  # chance in each tick
        "search_gait": Knob(0.5, 0, 1),  # chance of a walk, and else a creep
        "full": Knob(0.85, 0.4, 1.2),  # share of energy, to which the next two add
        "full_alone": Knob(-0.15, -0.5, 0.2),  # with no call to be heard
        "full_watching": Knob(0.4, -0.2, 0.8),  # with the wolf in view
        "trip": Knob(75, 5, 160),  # m that it goes for food, for each store that it lacks
        "trip_behind": Knob(0, -0.6, 1),  # share more with a caller straight behind
        "margin": Knob(5, -5, 15),  # m from the wolf on arrival
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        assert noise is not None
        wolf, food, speed, energy = seen.threat, seen.food, seen["speed"], seen["energy"]
        heard, to_caller = seen["kin_call_heard"], seen.bearing("kin_call")[1]
        heed_within = np.where(heard > _FRESH, knobs.heed_within, knobs.heed_fading)
        is_warned = (heard > 0) & (to_caller < heed_within)
        wakes = (speed == 0) & (heard > 0)

        full = knobs.full + knobs.full_alone * (heard == 0) + knobs.full_watching * wolf.seen
        trip = knobs.trip * (1 - knobs.trip_behind * seen["kin_call_ahead"])
        is_safe = wolf.metres > _HEAD_START * food.metres + knobs.margin
        eats = (food.metres < trip * (full - energy)) & is_safe
        searches = (speed <= _CREEPING) & (noise[:, 0] < knobs.search_on)
        searches |= wolf.seen | ((heard == 0) & (noise[:, 1] < knobs.idle_search))
        search_gait = np.where(noise[:, 2] < knobs.search_gait, WALK, CREEP)

        action = first_of(
            (wolf.metres < knobs.run_within, self.go("flee", RUN)),
            (wolf.seen & ~eats & (energy > knobs.watch_above), self.stay),
            (wolf.seen & (speed == 0), self.go("ahead", CREEP)),  # steering ends a meal too
            (wakes, self.go("flee", gait_at(knobs.wake_gait))),
            ((speed > _WALKING) & (noise[:, 0] < knobs.run_on), self.go("wander", RUN)),
            (is_warned & ~eats, self.go("flee", gait_at(knobs.heed_gait))),
            (eats & (speed <= _WALKING), self.go_to_food(0, WALK)),
            (searches, self.go("left", search_gait)),
            otherwise=self.go("wander", WALK),
        )
        calls = wolf.seen | (wakes & (noise[:, 1] < knobs.pass_on))
        return np.where(calls, action + self.layout.actions.index("wander creep call_1"), action)
