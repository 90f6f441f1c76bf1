"""Poisson-disk placement of an exact number of points on the land."""

import math

import numpy as np
from numpy.typing import NDArray

from ecogym.jit.decorators import allocating, compiled
from ecogym.jit.intrinsics import prefetch, wide
from ecogym.world.chance import branch, uniform
from ecogym.world.codes import NOBODY
from ecogym.world.land.ground import can_stand, prefetch_cell
from ecogym.world.land.noise import perlin
from ecogym.world.records import Table
from ecogym.world.state import Site

PATCH_SIZE = 60.0  # m between the patches that clustering makes
_PACKING = 0.6  # the spacing first tried, against that of a square lattice over the whole world
_PATIENCE = 30  # darts that land too near others, in a row, before the spacing shrinks
_LOOK_AHEAD = 8  # darts
_MANY = 1000  # points, whose land may not be in the cache
_SHRINKING = 0.85
_LEAST_WELCOME = 0.01  # so that a world that lies wholly between patches still fills


@allocating
def scatter(
    site: Site, cells: Table, count: int, clustering: float, key: int
) -> NDArray[np.float32]:
    """`count` points (x, y), as far apart as darts thrown at the land will allow.

    There must be some land. `clustering` from 0 to 1 confines them ever more to noisy patches.
    """
    points = np.empty((count, 2), np.float32)
    width, depth = site.columns * site.cell_size, site.rows * site.cell_size
    bucket_size = spacing = _PACKING * math.sqrt(width * depth / max(count, 1))
    newest_in = np.full((int(depth / spacing) + 3, int(width / spacing) + 3), NOBODY, np.int32)
    older, buckets = np.empty(count, np.int32), newest_in.ravel()
    placed = darts = misses = 0
    while placed < count:
        darts += 1
        if count > _MANY:
            soon = branch(key, darts + _LOOK_AHEAD)
            next_x, next_y = uniform(soon, 0) * width, uniform(soon, 1) * depth
            prefetch_cell(site, cells, next_x, next_y)
            for row in range(int(next_y / bucket_size), int(next_y / bucket_size) + 3):
                prefetch(buckets, row * newest_in.shape[1] + int(next_x / bucket_size) + 1)
        dart = branch(key, darts)
        points[placed, 0], points[placed, 1] = uniform(dart, 0) * width, uniform(dart, 1) * depth
        x, y = wide(points[placed, 0]), wide(points[placed, 1])
        if not can_stand(site, cells, x, y):
            continue
        if clustering > 0 and uniform(dart, 2) > _welcome(key, x, y, clustering):
            continue
        row, column = int(y / bucket_size) + 1, int(x / bucket_size) + 1
        if _has_room(points, placed, newest_in, older, row, column, spacing):
            older[placed] = newest_in[row, column]
            newest_in[row, column] = placed
            placed += 1
            misses = 0
        else:
            misses += 1
            if misses % _PATIENCE == 0:
                spacing *= _SHRINKING
    return points


@compiled
def _welcome(key: int, x: float, y: float, clustering: float) -> float:
    """The chance that a dart may stay where it fell."""
    patch = min(max(0.1 + 6 * perlin(key, x / PATCH_SIZE, y / PATCH_SIZE), 0.0), 1.0)
    return max(patch, (1 - clustering) ** 2, _LEAST_WELCOME)


@compiled
def _has_room(
    points: Table, new: int, newest_in: Table, older: Table, row: int, column: int, spacing: float
) -> bool:
    for near_row in range(row - 1, row + 2):
        for near_column in range(column - 1, column + 2):
            other = newest_in[near_row, near_column]
            while other != NOBODY:
                apart_x, apart_y = (
                    points[other, 0] - points[new, 0],
                    points[other, 1] - points[new, 1],
                )
                if apart_x * apart_x + apart_y * apart_y < spacing * spacing:
                    return False
                other = older[other]
    return True
