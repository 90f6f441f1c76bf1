"""Stalks the prey that it is nearest to being able to catch, and rests between chases."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, Things, first_of, gait_at, metres
from ecogym.sensors import Body, Calls, Clock, Nearest, Rays, Targets
from ecogym.world.records import Table


class Hunt(Script):
    senses = ("classic", Targets(3), Body())
    knobs: ClassVar = {
        "fled_above": Knob(0.15, 0.05, 0.4),
        "pounces_within": Knob(5, -15, 20),
        "chases_within": Knob(2, -15, 20),
        "weak_bonus": Knob(30, 0, 100),
        "fatigue_cost": Knob(8, 0, 40),
        "for_coming": Knob(0, -40, 100),
        "for_speed": Knob(2, -5, 20),
        "per_turn": Knob(1, 0, 10),
        "stalks_within": Knob(15, 0, 50),
        "creeps_within": Knob(8, -5, 30),
        "waits_within": Knob(3, -5, 30),
        "rests_below": Knob(0.5, 0, 1),
        "slow_prey_below": Knob(0.2, 0, 0.5),
        "search_pace": Knob(1, -0.5, 2.5),
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        prey, stamina = seen.foods, seen["stamina"]
        leaving = prey.leaving
        has_fled = leaving > knobs.fled_above
        near_enough = np.where(has_fled, knobs.chases_within, knobs.pounces_within)
        near_enough = near_enough + knobs.weak_bonus * (1 - prey.condition)
        near_enough += knobs.for_speed * seen["speed"] - knobs.fatigue_cost * (1 - stamina)
        near_enough -= knobs.for_coming * leaving * ~has_fled + knobs.per_turn * (1 - prey.ahead)
        short_by = prey.metres - near_enough
        is_lost = (leaving > knobs.slow_prey_below) & (short_by > 0)
        short_by[~prey.seen | is_lost] = np.inf
        ranks, least = short_by.argmin(axis=0), short_by.min(axis=0)
        is_coming = prey.chosen(ranks).leaving < -0.02
        gait = np.where(least < knobs.creeps_within, CREEP, WALK)
        return first_of(
            (least <= 0, self.go_to_food(ranks, RUN)),
            ((stamina < knobs.rests_below) | (is_coming & (least < knobs.waits_within)), self.stay),
            (least < knobs.stalks_within, self.go_to_food(ranks, gait)),
            otherwise=self.go("wander", gait_at(knobs.search_pace)),
        )
