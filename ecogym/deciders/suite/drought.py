"""Adds up its steps from the last shore that it perceived, and forages on a leash from there."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, Things, first_of, gait_at, metres
from ecogym.sensors import Body, Calls, Clock, Nearest, Rays, Targets
from ecogym.world.records import Table

_ARRIVED = 3.0  # m from a remembered shore


class Drought(Script):
    senses = ("classic", Targets(1), Body(), Clock())
    memory_size = 4  # whether it knows water, how far east and north, and a detour's steps
    knobs: ClassVar = {
        "thirsty_below": Knob(0.3, 0, 1),
        "thirst_per_metre": Knob(0.005, 0, 0.02),
        "thirst_in_drought": Knob(0.1, -0.2, 0.5),
        "sips_below": Knob(0.7, 0.2, 1),
        "sips_within": Knob(6, 0, 15),
        "hungry_below": Knob(0.8, 0.2, 1),
        "per_metre": Knob(0.005, 0, 0.04),
        "searches_below": Knob(0.6, 0, 1),
        "snacks_within": Knob(4, 0, 15),
        "leash": Knob(50, 5, 120),
        "detour": Knob(3, 0, 10),
        "food_pace": Knob(1, -0.5, 2.5),
        "water_pace": Knob(1, -0.5, 2.5),
        "overshoots": Knob(3, -3, 15),
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        food, energy = seen.food, seen["energy"]
        hydration, facing = seen["hydration"], seen["facing_east"] + 1j * seen["facing_north"]
        angle, to_shore = seen.bearing("target_water")
        step, at_shore = seen["stepped_east"] + 1j * seen["stepped_north"], to_shore < 100
        step *= 10 / (1 - np.abs(step))
        home = memory[:, 1] + 1j * memory[:, 2] - step
        home = np.where(at_shore, (to_shore + knobs.overshoots) * np.exp(1j * angle) * facing, home)
        knows, way = at_shore | ((memory[:, 0] > 0) & (np.abs(home) > _ARRIVED)), np.abs(home)
        limit = knobs.thirsty_below + knobs.thirst_per_metre * way
        is_thirsty = hydration < limit + knobs.thirst_in_drought * seen["drought"]
        sips = (hydration < knobs.sips_below) & (to_shore < knobs.sips_within)
        wants_food = food.seen & (knobs.hungry_below - energy > knobs.per_metre * food.metres)
        to_food, to_water = gait_at(knobs.food_pace), gait_at(knobs.water_pace)
        is_stuck = (memory[:, 3] < 0) & (seen["speed"] < 0.05)
        detour = np.where(is_stuck, np.rint(knobs.detour), np.maximum(memory[:, 3] - 1, 0))
        homing = np.where(detour > 0, self.go("wander", WALK), self.head(np.angle(home / facing), to_water))
        choices = first_of(
            (at_shore & (is_thirsty | sips), self.go("water", to_water)),
            (wants_food & ((food.metres < knobs.snacks_within) | (energy < hydration)), self.go_to_food(0, to_food)),
            (~knows, self.go("wander", to_water)),
            (is_thirsty, homing),
            (wants_food, self.go_to_food(0, to_food)),
            (way > knobs.leash, homing),
            (energy < knobs.searches_below, self.go("wander", to_food)),
            otherwise=self.stay,
        )
        is_steering = (choices == homing) & (detour == 0)
        memory[:] = np.stack([knows, home.real, home.imag, np.where(is_steering, -1, detour)], 1)
        return choices
