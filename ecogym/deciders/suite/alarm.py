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
        "run_within": Knob(6, 0, 14),  # m from the wolf
        "leave_within": Knob(10, 2, 22),
        "watch_above": Knob(0.4, 0, 1),  # share of energy
        "idle_search": Knob(0.1, 0, 1),  # chance of beginning one in each quiet tick
        "heed_within": Knob(5, 0, 26),  # m from the caller
        "wake_gait": Knob(1.3, 0.6, 2.4),
        "look_back": Knob(0.4, -1, 1.2),  # cosine to the caller above which it wakes to a search
        "run_on": Knob(0.5, 0, 1),  # chance in each tick
        "search_on": Knob(0.8, 0, 1),
        "search_below": Knob(0.3, 0, 0.7),  # share of energy
        "full": Knob(0.85, 0.4, 1.2),  # share of energy, to which the next three add
        "full_alone": Knob(-0.2, -0.6, 0.2),  # with no call to be heard
        "full_watching": Knob(0.3, -0.2, 0.7),  # with the wolf in view
        "full_followed": Knob(0.05, -0.2, 0.4),  # with a caller straight behind
        "trip": Knob(40, 5, 120),  # m that it goes for food, for each store that it lacks
        "margin": Knob(6, -5, 20),  # m from the wolf on arrival
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        assert noise is not None
        wolf, food, speed, energy = seen.threat, seen.food, seen["speed"], seen["energy"]
        heard, caller_ahead = seen["kin_call_heard"], seen["kin_call_ahead"]
        is_warned = (heard > _FRESH) & (seen.bearing("kin_call")[1] < knobs.heed_within)
        wake_gait = np.where(caller_ahead > knobs.look_back, CREEP, gait_at(knobs.wake_gait))

        full = knobs.full + knobs.full_alone * (heard == 0) + knobs.full_watching * wolf.seen
        hunger = full - knobs.full_followed * caller_ahead - energy
        is_safe = wolf.metres > _HEAD_START * food.metres + knobs.margin
        eats = (food.metres < knobs.trip * hunger) & is_safe
        searches = (speed <= _CREEPING) & (noise[:, 0] < knobs.search_on)
        searches |= wolf.seen | (energy < knobs.search_below)
        searches |= (heard == 0) & (noise[:, 1] < knobs.idle_search)

        action = first_of(
            (wolf.metres < knobs.run_within, self.go("flee", RUN)),
            (wolf.metres < knobs.leave_within, self.go("flee", WALK)),
            (wolf.seen & ~eats & (energy > knobs.watch_above), self.stay),
            (wolf.seen & (speed == 0), self.go("ahead", CREEP)),  # steering ends a meal too
            ((speed == 0) & (heard > 0), self.go("flee", wake_gait)),
            ((speed > _WALKING) & (noise[:, 0] < knobs.run_on), self.go("wander", RUN)),
            (is_warned & ~eats, self.go("flee", WALK)),
            (eats & (speed <= _WALKING), self.go_to_food(0, WALK)),
            (searches, self.go("left", CREEP)),
            otherwise=self.go("wander", WALK),
        )
        return np.where(wolf.seen, action + self.layout.actions.index("wander creep call_1"), action)
