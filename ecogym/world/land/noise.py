"""Perlin noise on a hashed lattice, which never repeats however large the world."""

import math

import numpy as np

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import unsigned
from ecogym.world.chance import branch, uniform
from ecogym.world.records import Table

_DIRECTIONS = 16
_ANGLES = (np.arange(_DIRECTIONS) + 0.5) * 2 * np.pi / _DIRECTIONS
_SLOPE_X, _SLOPE_Y = np.cos(_ANGLES), np.sin(_ANGLES)
_CONTRAST = 0.7  # about one value in 250 then falls outside [0, 1] and is clipped

_Slope = tuple[float, float]


@compiled
def layered_noise(
    key: int,
    row: int,
    stride: float,
    octaves: int,
    persistence: float,
    lacunarity: float,
    levels: Table,
) -> None:
    """Fill `levels` for a row of cells that are `stride` wide.

    They are from 0 to 1, with about the same spread for any number of octaves.
    """
    for column in range(len(levels)):
        levels[column] = 0.0
    power, amplitude, frequency = 0.0, 1.0, 1.0
    for octave in range(octaves):
        _add_layer(branch(key, octave), row, stride, frequency, amplitude, levels)
        power += amplitude * amplitude
        amplitude *= persistence
        frequency *= lacunarity
    for column in range(len(levels)):
        levels[column] = min(max(0.5 + _CONTRAST * levels[column] / math.sqrt(power), 0.0), 1.0)


@inlined
def _add_layer(
    key: int, row: int, stride: float, frequency: float, amplitude: float, totals: Table
) -> None:
    """As `perlin` for each cell. Those in one square of the lattice share its corners' hashes."""
    shift = uniform(key, 0)  # or every layer would be zero at the same points
    x, y = 0.5 * stride * frequency + shift, (row + 0.5) * stride * frequency + shift
    column, south = 0, math.floor(y)
    while column < len(totals):
        west = math.floor(x)
        corners = _corners(key, west, south)
        while True:
            totals[unsigned(column)] += amplitude * _blend(corners, west, south, x, y)
            column += 1
            x = (column + 0.5) * stride * frequency + shift
            if column == len(totals) or x >= west + 1:
                break


@compiled
def perlin(key: int, x: float, y: float) -> float:
    """Zero on average, within ±0.71, with features about 1 apart."""
    west, south = math.floor(x), math.floor(y)
    return _blend(_corners(key, west, south), west, south, x, y)


@inlined
def _corners(key: int, west: int, south: int) -> tuple[_Slope, _Slope, _Slope, _Slope]:
    return (
        _slope(key, west, south),
        _slope(key, west + 1, south),
        _slope(key, west, south + 1),
        _slope(key, west + 1, south + 1),
    )


@inlined
def _slope(key: int, corner_x: int, corner_y: int) -> _Slope:
    direction = branch(key, (corner_y << 32) + corner_x) & (_DIRECTIONS - 1)
    return _SLOPE_X[direction], _SLOPE_Y[direction]


@inlined
def _blend(corners: tuple[_Slope, ...], west: int, south: int, x: float, y: float) -> float:
    east_share, north_share = _fade(x - west), _fade(y - south)
    low = _ramp(corners[0], x - west, y - south)
    low += east_share * (_ramp(corners[1], x - (west + 1), y - south) - low)
    high = _ramp(corners[2], x - west, y - (south + 1))
    high += east_share * (_ramp(corners[3], x - (west + 1), y - (south + 1)) - high)
    return low + north_share * (high - low)


@inlined
def _ramp(slope: _Slope, east: float, north: float) -> float:
    return slope[0] * east + slope[1] * north


@inlined
def _fade(share: float) -> float:
    return share * share * share * (share * (share * 6 - 15) + 10)
