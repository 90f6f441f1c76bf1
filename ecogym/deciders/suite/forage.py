"""Takes the ripest plant for its distance, looks round after a meal, and then searches straight."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.choices import TURN
from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import RUN, WALK, Knob, Script, Seen, Things, first_of
from ecogym.sensors import Body, Targets
from ecogym.world.records import Table

_TICK = 2.0  # s
_STRIDES = _TICK * np.array([1.22, 2.44, 4.44], np.float32)  # m in a tick, at each gait
_TURNS = np.array([0, TURN, -TURN])[:, None]
_REACH = 1.0  # m
_MOVING_COST = 0.045  # energy for a slow metre
_COSTLY_STRIDE = 2.0 * _TICK  # m in a tick, at which a metre costs double
_NEIGHBOURHOOD = 5.0  # m over which a neighbour's worth falls by 63%
_LONG_STRIDE, _WIDE_REACH = 1.15, 1.02 * _REACH  # a factor and m, which allow for error


def _step_cost(metres: Table, knobs: Any) -> Table:
    """The energy that a tick's time and its step are worth."""
    haste = metres / _COSTLY_STRIDE
    cost: Table = knobs.second * _TICK + _MOVING_COST * metres * (1 + haste**2)
    return cost


def _trip_costs(metres: Table, knobs: Any) -> Table:
    """For each gait, of one step at it and then even steps for the rest of the way."""
    way = np.maximum(metres - _REACH, 0) / knobs.drag
    first = np.minimum.outer(_STRIDES, way)
    rest = way - first
    counts = (np.ceil(rest / _STRIDES[gait]) for gait in (WALK, RUN))
    walking, running = (it * _step_cost(rest / np.maximum(it, 1), knobs) for it in counts)
    costs: Table = _step_cost(first, knobs) + np.minimum(walking, running)
    return costs


def _merits(foods: Things, costs: Table, knobs: Any) -> Table:
    """Of each plant, or -inf for one that is not worth a meal's time."""
    metres, ripeness = np.where(foods.seen, foods.metres, 0), foods.condition
    places = metres * (foods.ahead + 1j * foods.left)
    apart = abs(places - places[:, None])
    company = (ripeness * np.exp(-apart / _NEIGHBOURHOOD) * (apart > 0)).sum(axis=1)
    merit = ripeness - knobs.nearness * metres - knobs.thrift * costs + knobs.company * company
    merit += knobs.straight * foods.ahead + knobs.full * (ripeness >= 1)
    least = knobs.ripe + knobs.per_metre * metres + knobs.per_unseen * (~foods.seen).sum(axis=0)
    least += knobs.per_cost * costs
    # A detour can put the plant that it set out for behind it, or beyond nearer ones.
    merit[0] += knobs.resolve * ((foods.ahead[0] < 0) | (metres[0] > foods.metres[1]))
    return np.where(foods.seen & (ripeness > least), merit, -np.inf)


class Forage(Script):
    """A meal fills it up, so its hunger is a clock of the time since the last."""

    senses = ("classic", Targets(4), Body())
    knobs: ClassVar = {
        "ripe": Knob(0.3, 0.05, 0.6),  # the least ripeness that it takes
        "per_metre": Knob(0.003, -0.02, 0.04),  # on to that, for each metre to the plant
        "per_cost": Knob(0, -0.03, 0.05),  # for each unit of energy that the trip costs
        "per_unseen": Knob(-0.02, -0.15, 0.1),  # and for each empty target
        "nearness": Knob(0.02, -0.04, 0.1),  # ripeness that a metre is worth, in choosing
        "thrift": Knob(0.06, 0, 0.2),  # and a unit of the trip's cost
        "company": Knob(0.05, -0.2, 0.4),  # and a ripe neighbour
        "straight": Knob(0, -0.25, 0.25),  # and lying ahead
        "full": Knob(0.05, -0.2, 0.4),  # and having stopped growing
        "resolve": Knob(0.15, 0, 0.5),  # and being the goal of a detour
        "second": Knob(0.8, 0.05, 2.5),  # energy that a second is worth
        "drag": Knob(0.9, 0.7, 1.1),  # share of its speed that it counts on
        "look_until": Knob(2.8, 1, 5),  # % of hunger
        "shore": Knob(8, 0, 20),  # m at which it turns from water
        "blocked": Knob(0.25, 0.02, 0.5),  # share of top speed
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        foods, food = seen.foods, seen.food
        costs = _trip_costs(np.where(foods.seen, foods.metres, 0), knobs)
        merits = _merits(foods, costs.min(axis=0), knobs)
        best = merits.argmax(axis=0)
        approach = self.go_to_food(best, costs[:, best, np.arange(len(best))].argmin(axis=0))

        is_looking = 100 * (1 - seen["energy"]) < knobs.look_until
        water, to_water = seen.bearing("target_water")
        wet = (to_water < knobs.shore) * np.maximum(np.cos(_TURNS - water), 0.3)
        fit = np.cos(_TURNS - TURN * is_looking) - 2 * wet
        # Steering eats the nearest plant if it passes within reach, however unripe that is.
        nearest = food.metres * np.exp(1j * (food.angle - _TURNS))
        is_clear = abs(nearest - nearest.real.clip(0, _LONG_STRIDE * _STRIDES[WALK])) > _WIDE_REACH
        turn = _TURNS[np.where(is_clear, fit, -np.inf).argmax(axis=0), 0]
        is_blocked = (seen["speed"] < knobs.blocked) & ~is_looking
        return first_of(
            (merits.max(axis=0) > -np.inf, approach),
            (is_blocked | ~is_clear.any(axis=0), self.go("wander", WALK)),
            otherwise=self.head(turn, WALK),
        )
