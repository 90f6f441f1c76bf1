"""Waits in a bush until it is hungry. Chased, it makes for cover, and swerves at the last moment."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, Things, first_of, gait_at, metres
from ecogym.sensors import Body, Calls, Clock, Nearest, Rays, Targets
from ecogym.world.records import Table

RAYS, VIEW = 5, np.radians(300)
_ANGLES = ((0.5 - (np.arange(RAYS) + 0.5) / RAYS) * VIEW)[:, None]
_IN_COVER = 0.3  # visibility


class Evade(Script):
    senses = ("classic", Targets(1), Body(), Rays(RAYS, ["plant"]))
    knobs: ClassVar = {
        "hungry_below": Knob(0.6, 0.1, 1),
        "per_metre": Knob(0.01, 0, 0.05),
        "bolder_outside": Knob(0.1, -0.2, 0.5),
        "searches_below": Knob(0.4, 0, 1),
        "rests_below": Knob(0.3, 0, 1),
        "food_pace": Knob(1, -0.5, 2.5),
        "bush_pace": Knob(1, -0.5, 2.5),
        "minds_within": Knob(20, 0, 30),
        "minds_by_energy": Knob(0, -10, 30),
        "bolts_within": Knob(2, 0, 8),
        "runs_within": Knob(12, 0, 30),
        "swerves_within": Knob(3.5, 0, 8),
        "swerves_by_speed": Knob(0, -4, 6),
        "shuns_wolf": Knob(5, 0, 20),
        "bush_per_turn": Knob(1, 0, 6),
        "bush_within": Knob(15, -5, 40),
        "bush_by_gap": Knob(0, -1, 2),
        "freezes_beyond": Knob(20, 5, 30),
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        food, threat, energy = seen.food, seen.threat, seen["energy"]
        is_covered = seen["visibility"] < _IN_COVER
        bushes = metres(seen.block("ray_0_distance", RAYS, 2)[0])
        bushes = bushes + knobs.bush_per_turn * np.abs(_ANGLES)
        bushes += knobs.shuns_wolf * threat.seen * np.cos(_ANGLES - threat.angle)
        to_bush, way = _ANGLES[bushes.argmin(axis=0), 0], bushes.min(axis=0)
        is_minded = threat.metres < knobs.minds_within + knobs.minds_by_energy * (energy - 1)
        flight = np.where(threat.metres < knobs.runs_within, RUN, WALK)
        gap = knobs.swerves_within - knobs.swerves_by_speed * threat.leaving
        is_closing = (threat.metres < gap) & (threat.leaving < -0.1)
        swerve = np.where(threat.moving_left < 0, self.go("left", RUN), self.go("right", RUN))
        hunger = knobs.hungry_below + knobs.bolder_outside * ~is_covered - energy
        pace = gait_at(knobs.food_pace)
        return first_of(
            (is_minded & is_covered & (threat.metres > knobs.bolts_within), self.stay),
            (is_minded & is_closing, swerve),
            (
                is_minded & ~is_covered & (way < knobs.bush_within + knobs.bush_by_gap * threat.metres),
                self.head(to_bush, flight),
            ),
            (is_minded & (threat.metres > knobs.freezes_beyond), self.stay),
            (is_minded, self.go("flee", flight)),
            (is_covered & (seen["stamina"] < knobs.rests_below), self.stay),
            (hunger > knobs.per_metre * food.metres + 1e3 * ~food.seen, self.go_to_food(0, pace)),
            (energy < knobs.searches_below, np.where(food.seen, self.go_to_food(0, pace), self.go("wander", pace))),
            (is_covered, self.stay),
            (way < 100, self.head(to_bush, gait_at(knobs.bush_pace))),
            otherwise=self.go("wander", WALK),
        )
