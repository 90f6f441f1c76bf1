"""Random numbers from counters, so that neither batch size nor thread count changes a result.

A key is a hash of the seed, the tick, whose chance it is, and what for. `uniform(key, n)` is then
the nth number of that key's stream.
"""

import math
from enum import IntEnum

import numpy as np

from ecogym.jit.decorators import compiled, inlined
from ecogym.world.state import Site

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_STIR_1 = np.uint64(0xBF58476D1CE4E5B9)
_STIR_2 = np.uint64(0x94D049BB133111EB)
_PURPOSES = 64


class Purpose(IntEnum):
    LANDSCAPE = 0
    PLACEMENT = 1
    FOUNDING = 2
    WANDERING = 3
    CONTEST = 4
    STRIKE = 5
    CARRYING = 6
    INHERITANCE = 7
    SPREADING = 8
    SPRINGING = 9
    DECIDING = 10
    ARENA = 11
    MAPS = 12
    SEEDING = 13
    HABITS = 14
    LITTER = 15
    REVIEW = 16
    DUNG = 17
    MECHANISM = 18
    WEATHER = 19
    MISHEARING = 20
    SENSOR_NOISE = 21
    HEREDITY = 22
    BODY = 23


@inlined
def branch(key: int, number: int) -> int:
    """A new key for each `number`: the SplitMix64 generator of Steele, Lea and Flood (2014)."""
    bits = np.uint64(key) + (np.uint64(number) + np.uint64(1)) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _STIR_1
    bits = (bits ^ (bits >> np.uint64(27))) * _STIR_2
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@inlined
def key_for(site: Site, subject: int, purpose: Purpose) -> int:
    return branch(branch(site.seed, site.tick * _PURPOSES + purpose.value), subject)


@inlined
def uniform(key: int, number: int) -> float:
    """In [0, 1)."""
    return (branch(key, number) & (2**53 - 1)) * 2.0**-53


@compiled
def gaussian(key: int, number: int) -> float:
    """Standard normal, by the Box-Muller transform."""
    pair = branch(key, number)
    radius = math.sqrt(-2 * math.log(1 - uniform(pair, 0)))
    return radius * math.cos(2 * math.pi * uniform(pair, 1))


@compiled
def point_in_disk(key: int, radius: float) -> tuple[float, float]:
    distance = radius * math.sqrt(uniform(key, 0))
    angle = 2 * math.pi * uniform(key, 1)
    return distance * math.cos(angle), distance * math.sin(angle)
