"""The nearest wolf drives the prey. The others spread out, cut it off, and lie in wait."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, Things, first_of, gait_at, metres
from ecogym.sensors import Body, Calls, Clock, Nearest, Rays, Targets
from ecogym.world.records import Table


class PackHunt(Script):
    senses = (Targets(1), Nearest("wolf", 2), Body())
    knobs: ClassVar = {
        "pounces_within": Knob(5, 0, 15),
        "for_coming": Knob(5, -5, 30),
        "fatigue_cost": Knob(2, 0, 12),
        "drive_pace": Knob(1, -0.5, 2.5),
        "drive_by_stamina": Knob(0, -1, 3),
        "lead": Knob(10, -10, 60),
        "lead_by_metre": Knob(0.5, -1, 3),
        "beyond": Knob(8, -10, 30),
        "shuns_mates": Knob(30, -30, 200),
        "flank_pace": Knob(1, -0.5, 2.5),
        "flank_by_stamina": Knob(0, -1, 3),
        "waits_if_coming": Knob(0.1, -0.1, 0.7),
        "waits_within": Knob(4, 0, 20),
        "drives_within": Knob(0, -10, 15),
        "rests_below": Knob(0.2, 0, 1),
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        prey, mates = seen.food, seen.things("wolf_0", 2)
        stamina, distance = seen["stamina"], np.minimum(prey.metres, 100)
        place = (prey.ahead + 1j * prey.left) * distance
        others = (mates.ahead + 1j * mates.left) * mates.metres
        gaps = np.where(mates.seen, np.abs(place - others), 1e3)
        is_driver = distance < gaps.min(axis=0) + knobs.drives_within
        away = ((place - others) / np.maximum(gaps, 1) ** 2).sum(axis=0)
        goal = place + knobs.beyond * away / np.maximum(np.abs(away), 1e-6)
        goal += (prey.moving_ahead + 1j * prey.moving_left) * (
            knobs.lead + knobs.lead_by_metre * distance
        )
        goal -= knobs.shuns_mates * (others / np.maximum(mates.metres, 2) ** 2).sum(axis=0)
        reach = knobs.pounces_within - knobs.for_coming * prey.leaving
        is_coming = prey.leaving < -knobs.waits_if_coming
        driving = gait_at(knobs.drive_pace + knobs.drive_by_stamina * stamina)
        flanking = gait_at(knobs.flank_pace + knobs.flank_by_stamina * stamina)
        return first_of(
            (~prey.seen, self.go("wander", WALK)),
            (distance < reach - knobs.fatigue_cost * (1 - stamina), self.go_to_food(0, RUN)),
            (is_coming | (stamina < knobs.rests_below), self.stay),
            (is_driver, self.go_to_food(0, driving)),
            (np.abs(goal) < knobs.waits_within, self.stay),
            otherwise=self.head(np.angle(goal), flanking),
        )
