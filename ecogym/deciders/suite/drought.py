"""Seeks the lake by dead reckoning, grazes in loops round known water, and turns back in time."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, first_of
from ecogym.sensors import Body, Clock, Targets
from ecogym.world.codes import HALF_DISTANCE
from ecogym.world.records import Table

_LINE = np.linspace(-28, 28, 5, dtype=np.float32)
_SITES = (_LINE + 1j * _LINE[:, None]).reshape(-1, 1)  # where the lake may be, from its birthplace
_HALF_WORLD = 42  # m from the lake to an edge, plus half the gap between sites
_PONDS_DRY = 1 / 3  # the drought at which the shores draw back
_YEAR, _END = 800, 240  # s
_HUNGER, _THIRST = 0.0088, 0.0145  # shares of a store that a second of rest costs at most
_NONE, _DOUBTFUL, _LASTING = range(3)  # what it knows of water


class Drought(Script):
    senses = ("classic", Targets(1), Body(), Clock())
    memory_size = 7 + len(_SITES)
    knobs: ClassVar = {
        "reserve": Knob(0.2, 0, 0.5),  # hydration with which it means to reach water
        "doubtful_reserve": Knob(0.55, 0.1, 1),  # the same, if that water may have dried up
        "per_metre": Knob(0.009, 0.003, 0.02),  # hydration that the way back takes
        "drink_below": Knob(0.6, 0.2, 0.95),
        "hurry_below": Knob(0.15, -0.1, 0.5),  # spare hydration below which it walks home
        "snack_above": Knob(0.08, -0.1, 0.4),  # spare hydration that allows a meal
        "eat_below": Knob(0.75, 0.4, 1),
        "seeking_eat_below": Knob(0.55, 0.1, 1),  # while it knows no water
        "ripeness": Knob(0.6, 0, 2),  # that it asks of a plant, for each unit of its energy
        "rest_above": Knob(0.6, 0.3, 1.1),  # energy
        "walk_below": Knob(0.4, 0, 1),  # energy below which it walks in search of food
        "dash_below": Knob(0.5, 0, 1),  # and to food that it sees
        "orbit": Knob(18, 5, 40),  # m from water
        "slack": Knob(0.8, 0.3, 2),  # radians off course that it accepts while grazing
        "ruled_out": Knob(11, 6, 18),  # m within which a site without water is not the lake
        "turn_cost": Knob(12, 0, 30),  # m for each radian towards a site
        "wall_cost": Knob(2, 0, 4),  # for each m by which a site is too near an obstacle
        "run_below": Knob(0.45, 0, 1),  # hydration below which it runs in search of water
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        here, home = (memory[:, it] + 1j * memory[:, it + 1] for it in (0, 2))
        known, steered, last_energy, doubts = *memory.T[4:7], memory.T[7:]
        energy, hydration, food = seen["energy"], seen["hydration"], seen.food
        facing = seen["facing_east"] + 1j * seen["facing_north"]
        step = seen["stepped_east"] + 1j * seen["stepped_north"]
        step *= HALF_DISTANCE / (1 - np.abs(step))
        here += step
        is_busy = (energy > last_energy) & (last_energy > 0) | (hydration > 0.999)
        push = facing - step / np.maximum(np.abs(step), 1e-6) / 2
        is_blocked = (steered > 0) & ~is_busy & (np.abs(push) > 0.55)
        wall = 1j ** np.rint(np.angle(push) * 2 / np.pi)  # the nearest point of the compass

        angle, to_water = seen.bearing("target_water")
        is_wet, is_dry_season = to_water < 100, seen["drought"] > _PONDS_DRY
        home = np.where(is_wet, here + facing * np.exp(1j * angle) * to_water, home)
        way_home = (home - here) / facing
        distance, bearing = np.abs(way_home), np.angle(way_home)
        is_gone = (distance < 3) & (seen["drought"] < 1)
        known = first_of((is_wet, _DOUBTFUL + is_dry_season), (is_gone, _NONE), otherwise=known)

        ways = _SITES - here
        is_outside = np.maximum(np.abs(ways.real), np.abs(ways.imag)) > _HALF_WORLD
        gaps, turns = np.abs(ways), np.angle(ways / facing)
        doubts += 60 * (is_outside | ~is_wet & (gaps < knobs.ruled_out)) * (doubts < 100)
        doubts += knobs.wall_cost * is_blocked * np.clip((ways / wall).real + 26, 0, 35)
        costs = gaps + doubts + knobs.turn_cost * np.abs(turns)
        to_site = turns[costs.argmin(axis=0), np.arange(len(here))]

        left = _END - np.arctan2(seen["year_sine"], seen["year_cosine"]) * _YEAR / (2 * np.pi)
        is_fed, is_watered = energy > _HUNGER * left, hydration > _THIRST * left
        spare = np.where(is_watered, 1, hydration - knobs.per_metre * distance)
        reserve = np.where(is_dry_season & (known == _DOUBTFUL), knobs.doubtful_reserve, 0)
        is_lost = (known == _NONE) & ~is_watered
        is_due = (known != _NONE) & (spare < np.maximum(reserve, knobs.reserve))
        eats = food.seen & ~is_fed & (food.condition >= np.minimum(knobs.ripeness * energy, 1))
        eats &= energy < np.where(is_lost, knobs.seeking_eat_below, knobs.eat_below)
        eats &= np.where(is_lost, hydration > 0.25, spare > knobs.snack_above) | (energy < 0.1)
        drinks = is_wet & ~is_watered & (hydration < knobs.drink_below)

        outward = np.clip(np.pi / 2 + (knobs.orbit - distance) / 6, 0, np.pi)
        loop = bearing - np.where(bearing > 0, outward, -outward)
        loop *= (np.abs(loop) > knobs.slack) & ~is_watered
        course = first_of((is_lost, to_site), (is_due, bearing), otherwise=loop)
        walks = is_lost | np.where(is_due, spare < knobs.hurry_below, energy < knobs.walk_below)
        runs = is_lost & (hydration < knobs.run_below)
        gait = first_of((np.abs(course) > 1.8, CREEP), (runs, RUN), (walks, WALK), otherwise=CREEP)
        is_stuck = is_blocked & (step == 0) | (to_water < 1.1)  # there steering only drinks again
        steering = self.head(course, gait)
        action = first_of(
            (eats, self.go_to_food(0, np.where(energy < knobs.dash_below, WALK, CREEP))),
            (drinks, self.go("water", WALK)),
            (~is_lost & ~is_due & (is_fed | (energy > knobs.rest_above)), self.stay),
            (is_stuck, self.go("wander", gait)),
            otherwise=steering,
        )
        steered = (action == steering) & ~is_busy
        memory.T[:7] = here.real, here.imag, home.real, home.imag, known, steered, energy
        return action
