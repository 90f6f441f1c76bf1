"""Takes the plant that is worth most for the way to it, and moves on when none is worth enough."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, Things, first_of, gait_at, metres
from ecogym.sensors import Body, Calls, Clock, Nearest, Rays, Targets
from ecogym.world.records import Table


class Forage(Script):
    senses = ("classic", Targets(4), Body())
    knobs: ClassVar = {
        "per_metre": Knob(0.03, 0, 0.12),
        "per_turn": Knob(0.05, 0, 0.4),
        "for_neighbours": Knob(0.1, -0.2, 0.6),
        "neighbours_within": Knob(5, 1, 15),
        "for_keeping_on": Knob(0.05, -0.1, 0.3),
        "least_worth": Knob(0, -1, 0.8),
        "least_ripeness": Knob(0.25, 0, 0.8),
        "pace": Knob(1, -1, 3),
        "pace_by_stamina": Knob(0.6, -1, 3),
        "pace_by_metre": Knob(0, -0.2, 0.2),
        "pace_by_speed": Knob(0, -3, 3),
        "search_pace": Knob(0, -1.5, 1.5),
        "stuck_below": Knob(0.2, -0.1, 0.6),
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        foods = seen.foods
        x, y = foods.ahead * foods.metres, foods.left * foods.metres
        gaps = np.hypot(x[:, None] - x, y[:, None] - y)
        near = (foods.condition * np.exp(-gaps / knobs.neighbours_within)).sum(axis=1)
        worth = foods.condition + knobs.for_neighbours * (near - foods.condition)
        worth -= knobs.per_metre * foods.metres + knobs.per_turn * (1 - foods.ahead)
        worth[0] += knobs.for_keeping_on
        worth[~foods.seen | (foods.condition < knobs.least_ripeness)] = -np.inf
        ranks = worth.argmax(axis=0)
        pace = knobs.pace + knobs.pace_by_stamina * seen["stamina"]
        pace += knobs.pace_by_speed * (seen["speed"] - 0.5)
        gait = gait_at(pace + knobs.pace_by_metre * foods.chosen(ranks).metres)
        searching = gait_at(pace + knobs.search_pace)
        return first_of(
            (worth.max(axis=0) > knobs.least_worth, self.go_to_food(ranks, gait)),
            (seen["speed"] < knobs.stuck_below, self.go("wander", searching)),
            otherwise=self.go("ahead", searching),
        )
