"""The boxes that stand about a creature in pictures and in the viewer. Only slabs are solid."""

from typing import NamedTuple

from ecogym.anatomy.genome import Vector
from ecogym.creatures.ground import Conditions
from ecogym.creatures.motion import Floats, Life

SLAB_COLOUR = (165, 155, 140)
TARGET = (0.06, 0.06, 0.8), (225, 40, 70)  # its edges and its colour
FOOD = (0.2, 0.2, 0.3), (50, 140, 50)
WATER = (0.6, 0.6, 0.12), (60, 170, 230)


class Prop(NamedTuple):
    centre: Vector
    size: Vector
    colour: tuple[int, int, int]


def props_at(
    conditions: Conditions,
    target: Floats | None = None,
    food: Floats | None = None,
    water: Floats | None = None,
) -> list[Prop]:
    """Each argument after the first is an x and a y, or has a row of them for each thing."""
    props = [
        Prop((x, y, height / 2), (width, width, height), SLAB_COLOUR)
        for x, y, width, height in conditions.slabs
    ]
    for places, (size, colour) in ((target, TARGET), (food, FOOD), (water, WATER)):
        for x, y in [] if places is None else places.reshape(-1, 2).tolist():
            props.append(Prop((x, y, conditions.height_at(x, y) + size[2] / 2), size, colour))
    return props


def props_of(life: Life, frame: int) -> list[Prop]:
    target, food = (None if it is None else it[frame] for it in (life.targets, life.food))
    return props_at(life.conditions, target, food, life.water)
