"""Perlin noise on a hashed lattice, which never repeats however large the world."""

import math

import numpy as np

from ecogym.jit.decorators import compiled, inlined
from ecogym.world.chance import branch, uniform

_DIRECTIONS = 16
_ANGLES = (np.arange(_DIRECTIONS) + 0.5) * 2 * np.pi / _DIRECTIONS
_SLOPE_X, _SLOPE_Y = np.cos(_ANGLES), np.sin(_ANGLES)
_CONTRAST = 0.7  # about one value in 250 then falls outside [0, 1] and is clipped


@compiled
def layered_noise(
    key: int, x: float, y: float, octaves: int, persistence: float, lacunarity: float
) -> float:
    """From 0 to 1, with about the same spread for any number of octaves."""
    total, power, amplitude, frequency = 0.0, 0.0, 1.0, 1.0
    for octave in range(octaves):
        layer = branch(key, octave)
        shift = uniform(layer, 0)  # or every layer would be zero at the same points
        total += amplitude * perlin(layer, x * frequency + shift, y * frequency + shift)
        power += amplitude * amplitude
        amplitude *= persistence
        frequency *= lacunarity
    return min(max(0.5 + _CONTRAST * total / math.sqrt(power), 0.0), 1.0)


@compiled
def perlin(key: int, x: float, y: float) -> float:
    """Zero on average, within ±0.71, with features about 1 apart."""
    west, south = math.floor(x), math.floor(y)
    east_share, north_share = _fade(x - west), _fade(y - south)
    low = _ramp(key, west, south, x, y)
    low += east_share * (_ramp(key, west + 1, south, x, y) - low)
    high = _ramp(key, west, south + 1, x, y)
    high += east_share * (_ramp(key, west + 1, south + 1, x, y) - high)
    return low + north_share * (high - low)


@inlined
def _ramp(key: int, corner_x: int, corner_y: int, x: float, y: float) -> float:
    direction = branch(key, (corner_y << 32) + corner_x) & (_DIRECTIONS - 1)
    return float(_SLOPE_X[direction] * (x - corner_x) + _SLOPE_Y[direction] * (y - corner_y))


@inlined
def _fade(share: float) -> float:
    return share * share * share * (share * (share * 6 - 15) + 10)
