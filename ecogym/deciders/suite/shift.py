"""Keeps fed and watered, flees, and swerves at a gap that follows from the wolf's speed."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, Things, first_of, gait_at, metres
from ecogym.sensors import Body, Calls, Clock, Nearest, Rays, Targets
from ecogym.world.records import Table


class Shift(Script):
    senses = ("classic", Targets(1), Body())
    knobs: ClassVar = {
        "flees_within": Knob(20, 0, 35),
        "flees_by_approach": Knob(10, -10, 60),
        "flees_by_need": Knob(5, -10, 40),
        "runs_within": Knob(14, 0, 35),
        "runs_by_approach": Knob(0, -20, 40),
        "freezes_beyond": Knob(25, 5, 35),
        "swerves_within": Knob(3, -2, 8),
        "swerves_by_approach": Knob(3, -5, 15),
        "swerves_by_side": Knob(0, -2, 2),
        "swerves_by_drift": Knob(-1, -2, 2),
        "hungry_below": Knob(0.8, 0.2, 1.1),
        "per_metre": Knob(0.005, 0, 0.04),
        "searches_below": Knob(0.5, 0, 1),
        "thirsty_below": Knob(0.8, 0.2, 1.1),
        "thirst_per_metre": Knob(0.01, 0, 0.04),
        "seeks_water_below": Knob(0.5, 0, 1),
        "water_first": Knob(0, -0.5, 0.5),
        "snacks_below": Knob(0.5, 0, 1),
        "pace": Knob(1, -0.5, 2.5),
        "pace_by_stamina": Knob(0, -1, 2),
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        food, threat = seen.food, seen.threat
        energy, hydration, approach = seen["energy"], seen["hydration"], -threat.leaving
        need = 1 - np.minimum(energy, hydration)
        is_minded = threat.metres < (
            knobs.flees_within + knobs.flees_by_approach * approach - knobs.flees_by_need * need
        )
        side = knobs.swerves_by_side * threat.left + knobs.swerves_by_drift * threat.moving_left
        swerve = np.where(side > 0, self.go("left", RUN), self.go("right", RUN))
        gap = knobs.swerves_within + knobs.swerves_by_approach * approach
        runs = threat.metres < knobs.runs_within + knobs.runs_by_approach * approach
        hunger = knobs.hungry_below - energy - knobs.per_metre * food.metres
        shore = seen.bearing("target_water")[1]
        thirst = knobs.thirsty_below - hydration - knobs.thirst_per_metre * shore
        gait = gait_at(knobs.pace + knobs.pace_by_stamina * seen["stamina"])
        seeks_water = hydration < knobs.seeks_water_below
        wants_food = food.seen & (hunger > 0) & (~seeks_water | (energy < knobs.snacks_below))
        return first_of(
            (threat.metres < gap, swerve),
            (is_minded & (threat.metres > knobs.freezes_beyond), self.stay),
            (is_minded, self.go("flee", np.where(runs, RUN, WALK))),
            (wants_food & (hunger > thirst + knobs.water_first), self.go_to_food(0, gait)),
            ((shore < 100) & ((thirst > 0) | seeks_water), self.go("water", gait)),
            (wants_food, self.go_to_food(0, gait)),
            (seeks_water | (energy < knobs.searches_below), self.go("wander", gait)),
            otherwise=self.stay,
        )
