"""An ant and its world as plain data. x runs east and y south."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ecogym.ant.settings import Habitat, Rewards
from ecogym.jit.decorators import inlined
from ecogym.world.records import Flag, Float64, Int64, Record, Table, fill

TERMS = tuple(Rewards.model_fields)
NEVER = -1
FORWARD = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])  # east and south, by heading


class Cell(IntEnum):
    EMPTY = 0
    OBSTACLE = 1
    FOOD = 2
    MATE = 3
    NEST = 4


class Term(IntEnum):
    STEP = 0
    EXPLORE = 1
    EAT = 2
    MATE = 3
    HIT = 4
    HUNGER = 5
    LIBIDO = 6
    FORAGE = 7


class Ant(Record):
    seed: Int64
    number: Int64  # of lives begun since it was seeded
    key: Int64  # of this life's random numbers
    draws: Int64  # how many of them are used
    steps: Int64
    x: Int64
    y: Int64
    heading: Int64  # quarter turns clockwise from north
    hunger: Float64
    libido: Float64
    carrying: Flag
    deliveries: Int64
    meals: Int64
    matings: Int64
    collisions: Int64
    explored: Int64  # cells


class Rules(Record):
    """See `Habitat`."""

    size: Int64
    obstacles: Int64
    food: Int64
    mates: Int64
    visibility: Float64
    hunger_rate: Float64
    libido_rate: Float64
    content_below: Float64
    steps: Int64


class Sight(Record):
    """A cell of the field of view, from where the ant stands."""

    east: Int64
    south: Int64
    distance: Float64


class Laws(NamedTuple):
    """What all the worlds of a habitat share."""

    rules: Table  # (1,) Rules
    rewards: Table  # (terms,)
    sights: Table  # (headings, cells in view) Sight, the nearest first


class Grids(NamedTuple):
    ants: Table  # (worlds,) Ant
    cells: Table  # (worlds, y, x) Cell
    visits: Table  # (worlds, y, x): the step at which the ant last came to each cell, or NEVER


def laws_of(habitat: Habitat) -> Laws:
    rules = Rules.table(1)
    fill(rules[0], habitat)
    rewards = np.array([getattr(habitat.reward, term) for term in TERMS], np.float64)
    return Laws(rules, rewards, _field_of_view(habitat))


def empty_grids(count: int, size: int) -> Grids:
    shape = (count, size, size)
    return Grids(Ant.table(count), np.zeros(shape, np.uint8), np.zeros(shape, np.int32))


def _field_of_view(habitat: Habitat) -> Table:
    reach = range(habitat.visibility, -habitat.visibility - 1, -1)
    seen = [
        (ahead, right)
        for ahead in reach
        for right in reach
        if 0 < math.hypot(ahead, right) <= habitat.visibility
        and math.degrees(math.atan2(abs(right), ahead)) <= habitat.view_angle / 2
    ]
    seen.sort(key=lambda cell: math.hypot(*cell))
    sights = [
        [
            (ahead * x - right * y, ahead * y + right * x, math.hypot(ahead, right))
            for ahead, right in seen
        ]
        for x, y in FORWARD
    ]
    return np.array(sights, Sight.dtype)


@inlined
def cell_ahead(ant: Ant) -> tuple[int, int]:
    return ant.x + FORWARD[ant.heading, 0], ant.y + FORWARD[ant.heading, 1]
