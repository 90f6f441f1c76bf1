"""Soil maps and spawn maps: a value from 0 to 1 for each cell of the land."""

import math

import numpy as np
from numpy.typing import NDArray

from ecogym.jit.decorators import kernel
from ecogym.world.chance import Purpose, branch, uniform
from ecogym.world.land.noise import layered_noise
from ecogym.world.records import Float64, Int64, Record, Table

_MARGIN = 0.01  # of a cell, so that rounding cannot move a point into the next one


class Sigmoid(Record):
    """See `ecogym.scenario.maps.NoiseMap`."""

    pattern: Int64
    scale: Float64
    threshold: Float64
    dispersion: Float64
    low: Float64
    high: Float64


def noise_map(site: np.void, settings: object) -> NDArray[np.float32]:
    """By row from the south, and by column."""
    shape = Sigmoid.table(1)
    shape[0] = tuple(getattr(settings, name) for name in Sigmoid.dtype.names or ())
    values = np.empty((site["rows"], site["columns"]), np.float32)
    _paint(values, np.empty(site["columns"]), shape, site["cell_size"], site["landscape"]["seed"])
    return values


@kernel
def _paint(values: Table, noise: Table, shapes: Table, cell_size: float, seed: int) -> None:
    shape: Sigmoid = shapes[0]
    key, stride = branch(branch(seed, Purpose.MAPS.value), shape.pattern), cell_size / shape.scale
    for row in range(values.shape[0]):
        layered_noise(key, row, stride, 1, 0.0, 1.0, noise)
        for column in range(values.shape[1]):
            share = 1 / (1 + math.exp(-(noise[column] - shape.threshold) * shape.dispersion))
            values[row, column] = min(max(shape.low + share * (shape.high - shape.low), 0.0), 1.0)


def draw_points(site: np.void, weights: Table, count: int, kind: int) -> NDArray[np.float64]:
    """(count, 2): points in cells that a roulette wheel picks. Some weight must be above 0."""
    points, wheel = np.empty((count, 2)), weights.cumsum(dtype=np.float64)
    _spin(points, wheel, site["columns"], site["seed"], kind)
    return points * float(site["cell_size"])


@kernel
def _spin(points: Table, wheel: Table, columns: int, seed: int, kind: int) -> None:
    for number in range(len(points)):
        key = branch(branch(branch(seed, Purpose.PLACEMENT.value), kind), number)
        mark, low, high = uniform(key, 0) * wheel[-1], 0, len(wheel) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if wheel[middle] <= mark else (low, middle)
        points[number, 0] = low % columns + _MARGIN + (1 - 2 * _MARGIN) * uniform(key, 1)
        points[number, 1] = low // columns + _MARGIN + (1 - 2 * _MARGIN) * uniform(key, 2)
