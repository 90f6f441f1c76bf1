"""Stalks the rabbit that is cheapest to catch, and sprints once its stamina can close the gap."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, first_of
from ecogym.sensors import Body, Targets
from ecogym.world.records import Table

_TOP, _PREY_TOP = 5.85, 6.4  # m/s of a fed wolf and a fed rabbit
_WALKING = 0.425  # as a share of top speed


def _vigour(energy: Table) -> Table:
    """The share of top speed that hunger leaves."""
    share: Table = np.minimum(0.2 + 0.8 * energy / 0.9, 1)
    return share


class Hunt(Script):
    senses = ("classic", Targets(3), Body())
    knobs: ClassVar = {
        "burst": Knob(5, 1, 10),  # s of sprinting that full stamina is worth
        "offset": Knob(-1.4, -5, 2),  # s added to that before a sprint
        "offset_on": Knob(0, -3, 5),  # and during one
        "pounce": Knob(2.7, 0, 8),  # m of gap that it can close besides
        "pounce_on": Knob(8.8, 2, 16),
        "ready": Knob(0, 0, 6),  # m more at full stamina, whatever the rabbit
        "oncoming": Knob(1, -2, 6),  # m more for one that comes towards it
        "longest": Knob(19, 8, 30),  # m from which it ever sprints
        "condition_cost": Knob(45, 0, 100),  # m that it would go for each unit less of condition
        "turn_cost": Knob(2.7, 0, 15),  # m for each radian
        "creep_within": Knob(18, 5, 30),  # m of a rabbit that may see it
        "creep_behind": Knob(11, 5, 30),  # m of one that faces away
        "rest_below": Knob(0.22, 0, 1),  # stamina below which it never walks after prey
        "scan_below": Knob(0.26, 0, 1.1),  # stamina below which it searches by circling
        "amble_below": Knob(0, 0, 1.1),  # and by creeping
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        prey, stamina, speed = seen.foods, seen["stamina"], seen["speed"]
        is_running = speed > _WALKING
        prey_speed = np.hypot(prey.moving_ahead, prey.moving_left)
        is_oncoming = prey.leaving < -0.5 * prey_speed
        closing = _TOP * _vigour(seen["energy"]) - _PREY_TOP * _vigour(prey.condition)
        seconds = knobs.burst * stamina + np.where(is_running, knobs.offset_on, knobs.offset)
        reach = np.maximum(closing, 0) * np.maximum(seconds, 0) + knobs.ready * stamina**2
        reach += np.where(is_running, knobs.pounce_on, knobs.pounce)
        reach += knobs.oncoming * is_oncoming
        can_catch = prey.metres < np.minimum(reach, knobs.longest)

        cost = prey.metres + knobs.condition_cost * prey.condition
        cost += knobs.turn_cost * np.abs(prey.angle)
        rank = (cost - 1000 * can_catch).argmin(axis=0)
        target = prey.chosen(rank)
        creep_within = np.where(target.leaving > 0, knobs.creep_behind, knobs.creep_within)
        creeps = (target.metres < creep_within) | (stamina < knobs.rest_below)
        stalk = np.where(creeps, CREEP, WALK)
        search = np.where(stamina < knobs.amble_below, CREEP, WALK)
        return first_of(
            (can_catch.any(axis=0), self.go_to_food(rank, RUN)),
            (target.seen, self.go_to_food(rank, stalk)),
            (stamina < knobs.scan_below, self.go("left", CREEP)),
            (speed < 0.13 * (1 + search), self.go("left", search)),  # blocked, or setting off
            otherwise=self.go("ahead", search),
        )
