"""Takes the ripest plant for its distance, looks round after a meal, and then searches straight."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.choices import TURN
from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import CREEP, WALK, Knob, Script, Seen, Things, first_of
from ecogym.sensors import Body, Targets
from ecogym.world.records import Table

_SPEEDS = np.array([1.22, 2.44, 4.44])  # m/s of each gait
_TURNS = np.array([0, TURN, -TURN])[:, None]
_REACH = 1.0  # m
_MOVING_COST, _COSTLY_SPEED = 0.045, 2.0


def _cheapest_gait(metres: Table, knobs: Any) -> Table:
    """Weighs the whole ticks that each gait takes against the energy of haste."""
    speeds = _SPEEDS[:, None]
    ticks = np.maximum(np.ceil((metres - _REACH) / (speeds * knobs.drag)), 1)
    haste = np.minimum(speeds, metres) / _COSTLY_SPEED
    gait: Table = (knobs.second * ticks + _MOVING_COST * metres * haste**2).argmin(axis=0)
    return gait


def _merits(foods: Things, knobs: Any) -> Table:
    """Of each plant, or -inf for one that is not worth a meal's time."""
    metres, ripeness = np.where(foods.seen, foods.metres, 0), foods.condition
    places = metres * (foods.ahead + 1j * foods.left)
    apart = abs(places - places[:, None])
    company = (ripeness * np.exp(-apart / 5) * (apart > 0)).sum(axis=1)
    merit = ripeness - knobs.nearness * metres + knobs.company * company
    merit += knobs.straight * foods.ahead + knobs.full * (ripeness >= 1)
    least = knobs.ripe + knobs.per_metre * metres + knobs.per_unseen * (~foods.seen).sum(axis=0)
    # A detour can put the plant that it set out for behind it, or beyond nearer ones.
    merit[0] += knobs.resolve * ((foods.ahead[0] < 0) | (metres[0] > foods.metres[1]))
    return np.where(foods.seen & (ripeness > least), merit, -np.inf)


class Forage(Script):
    """A meal fills it up, so its hunger is a clock of the time since the last."""

    senses = ("classic", Targets(4), Body())
    knobs: ClassVar = {
        "ripe": Knob(0.3, 0.05, 0.6),  # the least ripeness that it takes
        "per_metre": Knob(0.003, -0.02, 0.04),  # on to that, for each metre to the plant
        "per_unseen": Knob(-0.02, -0.15, 0.1),  # and for each empty target
        "nearness": Knob(0.05, 0, 0.14),  # ripeness that a metre is worth, in choosing
        "company": Knob(0.05, -0.2, 0.4),  # and a ripe neighbour
        "straight": Knob(0, -0.25, 0.25),  # and lying ahead
        "full": Knob(0.05, -0.2, 0.4),  # and having stopped growing
        "resolve": Knob(0.15, 0, 0.5),  # and being the goal of a detour
        "second": Knob(0.7, 0.05, 2),  # energy that a second is worth
        "drag": Knob(0.9, 0.7, 1.1),  # share of its speed that it counts on
        "look_until": Knob(2.8, 1.5, 4.5),  # % of hunger
        "run_above": Knob(0.8, 0, 1.2),  # stamina, in searching
        "shore": Knob(5, 0, 15),  # m at which it turns from water
        "blocked": Knob(0.25, 0.02, 0.5),  # share of top speed
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        foods, food = seen.foods, seen.food
        merits = _merits(foods, knobs)
        best = merits.argmax(axis=0)
        approach = self.go_to_food(best, _cheapest_gait(foods.chosen(best).metres, knobs))

        is_looking = 100 * (1 - seen["energy"]) < knobs.look_until
        gait = np.where(is_looking, CREEP, WALK + (seen["stamina"] > knobs.run_above))
        water, to_water = seen.bearing("target_water")
        wet = (to_water < knobs.shore) * np.maximum(np.cos(_TURNS - water), 0.3)
        fit = np.cos(_TURNS - TURN * is_looking) - 2 * wet
        # Steering eats the nearest plant if it passes within reach, however unripe that is.
        nearest = food.metres * np.exp(1j * (food.angle - _TURNS))
        is_clear = abs(nearest - nearest.real.clip(0, 1.15 * _SPEEDS[gait])) > 1.02 * _REACH
        turn = _TURNS[np.where(is_clear, fit, -np.inf).argmax(axis=0), 0]
        is_blocked = (seen["speed"] < knobs.blocked) & ~is_looking
        return first_of(
            (merits.max(axis=0) > -np.inf, approach),
            (is_blocked | ~is_clear.any(axis=0), self.go("wander", gait)),
            otherwise=self.head(turn, gait),
        )
