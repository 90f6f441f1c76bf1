"""Stalks the rabbit that is cheapest to catch, and sprints once its stamina can close the gap."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, first_of
from ecogym.sensors import Body, Targets
from ecogym.world.records import Table

_TOP, _PREY_TOP = 5.85, 6.4  # m/s of a fed wolf and a fed rabbit
_WALKING = 0.425  # as a share of top speed
_BLOCKED = 0.13  # share of top speed below which a creeping wolf is held up; twice that at a walk
_FLEEING = 1.3  # m/s, just above the pace of a rabbit that has noticed no wolf
_OUTWEIGHING = 1000.0  # m, more than any cost


def _vigour(energy: Table) -> Table:
    """The share of top speed that hunger leaves."""
    share: Table = np.minimum(0.2 + 0.8 * energy / 0.9, 1)
    return share


class Hunt(Script):
    senses = ("classic", Targets(3), Body())
    knobs: ClassVar = {
        "burst": Knob(2.4, 0, 8),  # s of sprinting that full stamina is worth
        "offset": Knob(0.6, -3, 3),  # s added to that before a sprint
        "offset_on": Knob(2.3, -1, 6),  # and during one
        "pounce": Knob(2, -3, 8),  # m of gap that it can close besides
        "pounce_on": Knob(1, -4, 8),
        "ready": Knob(3, 0, 8),  # m more at full stamina, whatever the rabbit
        "surprise": Knob(1, -4, 8),  # m more for one that is not fleeing
        "oncoming": Knob(0, -2, 3),  # m more for each m/s of its approach
        "trust": Knob(0.3, 0, 1),  # weight of a fleeing rabbit's speed against its condition
        "longest": Knob(14, 8, 25),  # m from which it ever sprints
        "condition_cost": Knob(43, 0, 100),  # m that it would go for each unit less of condition
        "turn_cost": Knob(5, 0, 15),  # m for each radian
        "fleeing_cost": Knob(1, -3, 8),  # m for each m/s at which the rabbit leaves
        "dearest": Knob(80, 20, 120),  # m of cost above which it searches for another
        "creep_within": Knob(12, 0, 30),  # m of a rabbit that may see it
        "creep_behind": Knob(10, 0, 25),  # m of one that faces away
        "rest_below": Knob(0.5, 0, 1),  # stamina below which it never walks after prey
        "amble_below": Knob(0.4, 0, 1.1),  # stamina below which it searches at a creep
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        prey, stamina, speed = seen.foods, seen["stamina"], seen["speed"]
        is_running = speed > _WALKING
        prey_speed = 2 * _TOP * np.hypot(prey.moving_ahead, prey.moving_left)  # m/s
        leaving = 2 * _TOP * prey.leaving  # m/s
        is_fleeing = prey_speed > _FLEEING
        prey_top = _PREY_TOP * _vigour(prey.condition)
        prey_top += knobs.trust * is_fleeing * (prey_speed - prey_top)

        closing = _TOP * _vigour(seen["energy"]) - prey_top
        seconds = knobs.burst * stamina + np.where(is_running, knobs.offset_on, knobs.offset)
        reach = np.maximum(closing, 0) * np.maximum(seconds, 0) + knobs.ready * stamina**2
        reach += np.where(is_running, knobs.pounce_on, knobs.pounce)
        reach += knobs.surprise * ~is_fleeing + knobs.oncoming * np.maximum(-leaving, 0)
        can_catch = prey.metres < np.minimum(reach, knobs.longest)

        cost = prey.metres + knobs.condition_cost * prey.condition
        cost += knobs.turn_cost * np.abs(prey.angle) + knobs.fleeing_cost * leaving
        rank = (cost - _OUTWEIGHING * can_catch).argmin(axis=0)
        target, is_worthwhile = prey.chosen(rank), cost.min(axis=0) < knobs.dearest
        creep_within = np.where(target.leaving > 0, knobs.creep_behind, knobs.creep_within)
        creeps = (target.metres < creep_within) | (stamina < knobs.rest_below)
        stalk = np.where(creeps, CREEP, WALK)
        search = np.where(stamina < knobs.amble_below, CREEP, WALK)
        return first_of(
            (can_catch.any(axis=0), self.go_to_food(rank, RUN)),
            (is_worthwhile, self.go_to_food(rank, stalk)),
            (speed < _BLOCKED * (1 + search), self.go("left", search)),  # or setting off
            otherwise=self.go("ahead", search),
        )
