"""Calls when it sees a wolf, runs when it is warned, and looks round when it is fed."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, Things, first_of, gait_at, metres
from ecogym.sensors import Body, Calls, Clock, Nearest, Rays, Targets
from ecogym.world.records import Table


class Alarm(Script):
    senses = ("classic", Targets(1), Body(), Calls(1))
    stochastic = True
    knobs: ClassVar = {
        "calls_within": Knob(25, 0, 35),
        "calls_beyond": Knob(0, -2, 20),
        "flees_within": Knob(22, 0, 35),
        "runs_within": Knob(14, 0, 35),
        "swerves_within": Knob(3, 0, 8),
        "heeds_within": Knob(30, 0, 45),
        "heeds_above": Knob(0.1, 0, 1),
        "heeds_above_energy": Knob(0.2, 0, 0.8),
        "heed_pace": Knob(1, -0.5, 2.5),
        "heed_by_stamina": Knob(0.5, -1, 3),
        "heed_by_metre": Knob(0, -0.1, 0.1),
        "keeps_running_above": Knob(0.7, 0.3, 1.1),
        "keeps_running_stamina": Knob(0.5, 0, 1),
        "hungry_below": Knob(0.8, 0.2, 1),
        "per_metre": Knob(0.005, 0, 0.04),
        "searches_below": Knob(0.5, 0, 1),
        "food_pace": Knob(1, -0.5, 2.5),
        "looks_round": Knob(0.5, 0, 1),
        "call_chance": Knob(1, 0, 1.2),
        "freezes_beyond": Knob(30, 0, 35),
        "freezes_for_caller_beyond": Knob(30, -5, 35),
        "pause_chance": Knob(0, -0.1, 0.7),
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        assert noise is not None
        food, threat, energy = seen.food, seen.threat, seen["energy"]
        caller, stamina = metres(seen["kin_call_distance"]), seen["stamina"]
        is_warned = (seen["kin_call_heard"] > knobs.heeds_above) & (caller < knobs.heeds_within)
        pace = knobs.heed_pace + knobs.heed_by_stamina * stamina
        heeding = gait_at(pace - knobs.heed_by_metre * np.minimum(caller, 50))
        swerve = np.where(threat.moving_left < 0, self.go("left", RUN), self.go("right", RUN))
        flight = np.where(threat.metres < knobs.runs_within, RUN, WALK)
        is_in_flight = seen["speed"] > knobs.keeps_running_above
        hunger, gait = knobs.hungry_below - energy, gait_at(knobs.food_pace)
        heeds = is_warned & (energy > knobs.heeds_above_energy)
        choices = first_of(
            ((threat.metres < knobs.flees_within) & (threat.metres > knobs.freezes_beyond), self.stay),
            (threat.metres < knobs.swerves_within, swerve),
            (threat.metres < knobs.flees_within, self.go("flee", flight)),
            (heeds & (caller > knobs.freezes_for_caller_beyond), self.stay),
            (heeds, self.go("flee", heeding)),
            (noise[:, 2] < knobs.pause_chance, self.stay),
            (is_in_flight & (stamina > knobs.keeps_running_stamina), self.go("ahead", RUN)),
            (food.seen & (hunger > knobs.per_metre * food.metres), self.go_to_food(0, gait)),
            (energy < knobs.searches_below, self.go("wander", gait)),
            (noise[:, 0] < knobs.looks_round, self.go("left", CREEP)),
            otherwise=self.stay,
        )
        calls = (threat.metres < knobs.calls_within) & (threat.metres > knobs.calls_beyond)
        calls &= noise[:, 1] < knobs.call_chance
        chosen: Table = choices + calls * self.layout.actions.index("wander creep call_1")
        return chosen
