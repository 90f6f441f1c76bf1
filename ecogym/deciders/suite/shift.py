"""Keeps still between meals and drinks, and dodges by playing a wolf's chase ahead."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.dodging import KNOBS, Rules, chase_in, dodge
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, first_of
from ecogym.sensors import Body, Targets
from ecogym.world.records import Table

_RULES = Rules(weak_below=0.8, sight=17, sight_per_speed=4.6, hearing=0.4, hearing_per_speed=3.6)
_IN_SIGHT = 99.0  # m; anything farther is not perceived
_RUNNING = 0.6  # share of top speed


class Shift(Script):
    senses = ("classic", Targets(1), Body())
    knobs: ClassVar = {
        "eat_below": Knob(0.72, 0.5, 0.95),  # energy; it cannot eat or drink above 0.95
        "drink_below": Knob(0.6, 0.2, 0.95),  # hydration at which it goes to water in sight
        "seek_below": Knob(0.5, 0.2, 1),  # and at which it searches for water
        "creep_above": Knob(0.7, 0.2, 1.1),  # share of the emptier store
        "dare_below": Knob(0.15, 0, 0.6),  # the same, at which it is desperate
        "bolt_above": Knob(0.45, 0, 1.1),  # stamina with which it runs on from an unseen wolf
        "parched": Knob(0.3, 0, 1),  # lead of energy over hydration at which it passes food by
        "alarm": Knob(19, 8, 24),  # m within which it plans against a wolf
        "dare": Knob(9, 3, 18),  # the same when desperate
        "shore": Knob(0.01, 0, 0.07),  # cost of each m nearer a shore, where being caught is 1
        **KNOBS,
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        threat, food, energy = seen.threat, seen.food, seen["energy"]
        hydration, (_, to_water) = seen["hydration"], seen.bearing("target_water")
        sees_water = to_water < _IN_SIGHT
        drinks = hydration < np.where(sees_water, knobs.drink_below, knobs.seek_below)
        eats = (energy < knobs.eat_below) & (~drinks | (energy < hydration + knobs.parched))
        is_food_first = food.metres * energy < to_water * hydration
        least = np.minimum(energy, hydration)
        gait = np.where(least > knobs.creep_above, CREEP, WALK)
        bolts = (seen["stamina"] > knobs.bolt_above) & (seen["speed"] > _RUNNING)
        actions = first_of(
            (bolts, self.go("ahead", RUN)),
            (drinks & sees_water & ~(eats & is_food_first), self.go("water", gait)),
            (eats & food.seen, self.go_to_food(0, gait)),
            (eats | drinks, self.go("wander", gait)),
            otherwise=self.stay,
        )
        chase = chase_in(seen, _RULES)
        is_near = threat.metres < np.where(least < knobs.dare_below, knobs.dare, knobs.alarm)
        actions[is_near] = dodge(self, seen, knobs, _RULES, chase, is_near)
        return actions
