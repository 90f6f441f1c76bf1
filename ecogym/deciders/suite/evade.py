"""Hides by a bush between meals, and dodges by playing a wolf's chase ahead."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.dodging import KNOBS, Rules, chase_in, dodge, place_of
from ecogym.deciders.suite.script import CREEP, RUN, WALK, Knob, Script, Seen, first_of, metres
from ecogym.sensors import Body, Rays, Targets
from ecogym.world.records import Table

_RULES = Rules(weak_below=0.5, sight=35, sight_per_speed=0, hearing=0.1, hearing_per_speed=0.45)
_RAYS = np.radians(np.linspace(120, -120, 5, dtype="f"))  # the middle of each, to the left
_HIDDEN_BELOW = 0.5  # visibility
_COVER_RANGE = 4.0  # m
_COVER_AT_HAND = 8.0  # m
_BEHIND = -3.0  # the place of a bush that hides it and is out of its view
_IN_SIGHT = 99.0  # m; anything farther is not perceived
_SNACK_BELOW = 0.85  # energy at which it eats what it passes on its search for a bush


class Evade(Script):
    senses = ("classic", Targets(1), Body(), Rays(len(_RAYS), ["plant"]))
    knobs: ClassVar = {
        "leave_below": Knob(0.6, 0.3, 0.9),  # energy at which it leaves cover for food at hand
        "eat_below": Knob(0.8, 0.5, 1.1),  # the same in the open
        "per_metre": Knob(0.012, 0, 0.06),  # by which both fall with the food's distance
        "search_below": Knob(0.45, 0.1, 0.7),  # energy at which it seeks food however far
        "wait_above": Knob(0.25, 0, 0.5),  # energy with which it stays hidden from a wolf
        "nestle": Knob(2.5, 1, 4),  # m from a bush
        "dash": Knob(0.8, 0.3, 1.2),  # stamina above which it runs to food and cover
        "alarm": Knob(16, 8, 24),  # m within which it plans against a wolf that has found it
        "wary": Knob(6, 0, 14),  # and against any other
        "cover": Knob(4, 2.5, 5.5),  # m from a bush at which it counts on being hidden
        "homing": Knob(0.01, 0, 0.07),  # cost of each m from a bush, where being caught is 1
        **KNOBS,
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        threat, food, energy = seen.threat, seen.food, seen["energy"]
        is_hidden = seen["visibility"] < _HIDDEN_BELOW
        rays = metres(seen.block("ray_0_distance", len(_RAYS), 2)[0])
        to_bush, side = rays.min(axis=0), _RAYS[rays.argmin(axis=0)]
        is_bush_behind = is_hidden & (to_bush > _COVER_RANGE)
        appetite = np.where(is_hidden, knobs.leave_below, knobs.eat_below)
        eats = energy < np.maximum(knobs.search_below, appetite - knobs.per_metre * food.metres)
        can_hide = is_hidden | (to_bush < _COVER_AT_HAND)
        eats &= ~(threat.seen & (energy > knobs.wait_above) & can_hide)
        gait = np.where(seen["stamina"] > knobs.dash, RUN, WALK)
        actions = first_of(
            (eats & food.seen, self.go_to_food(0, gait)),
            (eats, self.go("wander", WALK)),
            (is_bush_behind | (is_hidden & (to_bush < knobs.nestle)), self.stay),
            (to_bush < _IN_SIGHT, self.head(side, np.where(is_hidden, CREEP, gait))),
            (food.seen & (energy < _SNACK_BELOW), self.go_to_food(0, WALK)),
            otherwise=self.go("wander", WALK),
        )
        chase = chase_in(seen, _RULES, is_hidden)
        is_near = threat.metres < np.where(chase.is_chased, knobs.alarm, knobs.wary)
        bush = np.where(is_bush_behind, _BEHIND, place_of(side, to_bush))
        actions[is_near] = dodge(self, seen, knobs, _RULES, chase, is_near, bush)
        return actions
