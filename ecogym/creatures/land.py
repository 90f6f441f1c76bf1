"""Hills on the floor: heights at the corners of metre squares, each cut into two triangles."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ecogym.jit.decorators import compiled, kernel
from ecogym.world.land.noise import layered_noise

RADIUS = 32  # m from the origin to each edge, where the land has sunk to the floor
RIM = 12  # m over which it sinks
HILL_WIDTH = 12.0  # m; a second layer of noise has half of that


@dataclass(frozen=True, eq=False)
class Land:
    heights: NDArray[np.float64]  # m; rows run along y and columns along x, from -RADIUS

    @classmethod
    def drawn(cls, degrees: float, rng: Generator) -> Self:
        """Perlin hills, as in the ecosystem, whose steepest slope inside the rim is about this."""
        heights, key = np.empty((2 * RADIUS + 1,) * 2), int(rng.integers(2**62))
        _fill(key, heights)
        steepest = np.hypot(*np.gradient(heights))[RIM:-RIM, RIM:-RIM].max()
        inland = np.minimum((RADIUS - np.abs(np.arange(-RADIUS, RADIUS + 1))) / RIM, 1)
        rises = (heights - heights.min()) * math.tan(math.radians(degrees)) / steepest
        return cls(rises * np.outer(inland, inland))

    def triangles(self) -> NDArray[np.float64]:
        """Shape (rows, columns, 2, 3 corners, 3), anticlockwise from above."""
        steps = np.arange(-RADIUS, RADIUS + 1)
        points = np.dstack([*np.meshgrid(steps, steps), self.heights])
        first, last = points[:-1, :-1], points[1:, 1:]
        halves = [first, points[:-1, 1:], last], [first, last, points[1:, :-1]]
        return np.moveaxis(np.array(halves), (0, 1), (2, 3))


@kernel
def _fill(key: int, heights: NDArray[np.float64]) -> None:
    for row in range(len(heights)):
        layered_noise(key, row, 1 / HILL_WIDTH, 2, 0.45, 2.0, heights[row])


@compiled
def surface(heights: NDArray[np.float64], x: float, y: float) -> tuple[float, float, float]:
    """The height at a point, and its rise per metre along x and y. Empty `heights` are level."""
    if not (len(heights) and abs(x) < RADIUS and abs(y) < RADIUS):
        return 0.0, 0.0, 0.0
    west, south = math.floor(x), math.floor(y)
    column, row = west + RADIUS, south + RADIUS
    first, last = heights[row, column], heights[row + 1, column + 1]
    if x - west > y - south:
        along_x, along_y = heights[row, column + 1] - first, last - heights[row, column + 1]
    else:
        along_x, along_y = last - heights[row + 1, column], heights[row + 1, column] - first
    return first + along_x * (x - west) + along_y * (y - south), along_x, along_y
