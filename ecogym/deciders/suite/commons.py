"""Eats a plant only where enough others stand round it, and otherwise waits or moves on."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, Things, first_of, gait_at, metres
from ecogym.sensors import Body, Calls, Clock, Nearest, Rays, Targets
from ecogym.world.records import Table


class Commons(Script):
    senses = (Targets(6), Body())
    knobs: ClassVar = {
        "neighbours_within": Knob(10, 2, 30),
        "least_neighbours": Knob(1.5, 0, 4),
        "per_metre": Knob(0.03, 0, 0.2),
        "for_keeping_on": Knob(0.2, 0, 1),
        "for_plenty": Knob(0, -0.2, 0.5),
        "food_pace": Knob(0.4, -0.5, 2.5),
        "waits_from": Knob(3, 0, 7),
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        foods = seen.foods
        places = (foods.ahead + 1j * foods.left) * foods.metres
        gaps, count = np.abs(places[:, None] - places), foods.seen.sum(axis=0)
        near = (foods.seen * np.exp(-((gaps / knobs.neighbours_within) ** 2))).sum(axis=1) - 1
        worth = near - knobs.per_metre * foods.metres + knobs.for_plenty * count
        worth[0] += knobs.for_keeping_on * (seen["speed"] > 0)
        worth[~foods.seen] = -np.inf
        meal = self.go_to_food(worth.argmax(axis=0), gait_at(knobs.food_pace))
        return first_of(
            (worth.max(axis=0) > knobs.least_neighbours, meal),
            (count > knobs.waits_from, self.stay),
            otherwise=self.go("wander", CREEP),
        )
