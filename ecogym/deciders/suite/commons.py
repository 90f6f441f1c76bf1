"""Leaves old plants standing as a reserve, and crops young ones that have neighbours left."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import RUN, WALK, Knob, Script, Seen, first_of
from ecogym.scenario.basics import PLOT_SIZE
from ecogym.sensors import Body, Targets
from ecogym.world.records import Table

_FOODS = 6
_OTHERS = ~np.eye(_FOODS, dtype=np.bool_)[:, :, None]
_SIGHT = 18.0  # m, between day's and night's
_STRIDE = 7.0  # m beyond which a walk of one tick cannot end in a meal


def _closeness(apart: Table, knobs: Any) -> Table:
    """A stand-in for the chance that two plants share a patch. `apart` is east + north · 1j."""
    east, north = (np.maximum(1 - abs(it) / PLOT_SIZE, 0) for it in (apart.real, apart.imag))
    within = 0.5 + 0.5 * np.tanh((knobs.radius - abs(apart)) / knobs.blur)
    closeness: Table = knobs.round * within + knobs.square * east * north
    return closeness


class Commons(Script):
    """Ripeness adds no food here, but tells for how long a plant has been spared."""

    senses = (Targets(_FOODS), Body())
    knobs: ClassVar = {
        "radius": Knob(15.8, 5, 25),  # m at which a neighbour counts half
        "blur": Knob(2.1, 0.5, 8),  # m over which it fades
        "round": Knob(0.65, 0, 1.5),  # weight of that measure of a neighbour
        "square": Knob(0.55, 0, 2),  # and of its overlap along the compass
        "young_worth": Knob(0.74, 0, 1.5),  # of a new neighbour, against a ripe one
        "young_needs": Knob(0.8, -1, 3),  # neighbours, for a new plant to be eaten
        "older_needs": Knob(1.1, -1, 4),  # and for one that is nearly ripe
        "ripe_needs": Knob(2.4, 0, 5),
        "per_unseen": Knob(0.02, -0.5, 0.5),  # neighbours credited for each empty target
        "alone": Knob(-0.4, -2, 1),  # and for seeing at most two plants
        "crowded": Knob(0.05, -0.2, 0.3),  # and for each metre of sight beyond the last target
        "per_metre": Knob(0.13, -0.05, 0.3),  # and for each metre to the plant
        "offside": Knob(-0.1, -0.4, 0.2),  # and for each from it to the middle of those seen
        "resolve": Knob(-0.2, -1, 1),  # and for the plant that it is heading for
        "nearness": Knob(0.26, 0, 0.7),  # neighbours that a metre is worth, in choosing
        "oldest_first": Knob(0.3, -2, 2),  # and ripeness
        "run_within": Knob(14, 4, 22),  # m
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        foods = seen.foods
        count, metres = foods.seen.sum(axis=0), np.where(foods.seen, foods.metres, 0)
        facing = seen["facing_east"] + 1j * seen["facing_north"]
        places, age = metres * (foods.ahead + 1j * foods.left) * facing, foods.condition
        middle = places.sum(axis=0) / np.maximum(count, 1)

        worth = foods.seen * (knobs.young_worth + (1 - knobs.young_worth) * age)
        spare = (_closeness(places - places[:, None], knobs) * worth * _OTHERS).sum(axis=1)
        needs = knobs.young_needs + (knobs.older_needs - knobs.young_needs) * age
        spare -= np.where(age >= 1, knobs.ripe_needs, needs)
        # It sees only some of a plant's neighbours, and fewer of a far one's.
        spare += knobs.per_unseen * (_FOODS - count) + knobs.alone * (count <= 2)
        spare += knobs.crowded * np.maximum(_SIGHT - foods.metres[-1], 0)
        spare += knobs.per_metre * metres + knobs.offside * abs(places - middle)
        spare[0] += knobs.resolve * (foods.ahead[0] > 0.999)

        may_eat = foods.seen & (spare > 0)
        merit = spare - knobs.nearness * metres + knobs.oldest_first * age
        best = np.where(may_eat, merit, -np.inf).argmax(axis=0)
        gait = np.where(foods.chosen(best).metres < knobs.run_within, RUN, WALK)
        # It never steers or stays, as those eat whatever is within reach.
        return first_of(
            (may_eat.any(axis=0), self.go_to_food(best, gait)),
            (metres.max(axis=0) > _STRIDE, self.go_to_food(metres.argmax(axis=0), WALK)),
            otherwise=self.go("wander", WALK),
        )
