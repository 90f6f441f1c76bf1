"""A spatial index: spots sorted into the buckets of a grid, one row of buckets after another."""

import math

from ecogym.compiling import compiled, inlined
from ecogym.world.records import Table
from ecogym.world.state import Grid, Index, Site, Spot

SPOTS_PER_BUCKET = 2
FEW_SPOTS = 16  # up to this many, looking at all of them is faster than finding the buckets


@inlined
def set_spot(spot: Spot, x: float, y: float, height: float, row: int, tags: int) -> None:
    spot.x, spot.y, spot.height, spot.row, spot.tags = x, y, height, row, tags


@compiled
def build_index(index: Index, site: Site, spots: Table, count: int) -> None:
    """Fill `index` with the first `count` of `spots`, by a counting sort."""
    grid, starts = index.grid, index.starts
    _shape_grid(grid, site, count)
    if count <= FEW_SPOTS:
        starts[0], starts[1] = 0, count
        for number in range(count):
            index.spots[number] = spots[number]
        return
    buckets = grid.columns * grid.rows
    for bucket in range(buckets + 1):
        starts[bucket] = 0
    for number in range(count):
        starts[_bucket_at(grid, spots[number].x, spots[number].y)] += 1
    for bucket in range(buckets):
        starts[bucket + 1] += starts[bucket]
    for number in range(count - 1, -1, -1):
        bucket = _bucket_at(grid, spots[number].x, spots[number].y)
        starts[bucket] -= 1
        index.spots[starts[bucket]] = spots[number]


@inlined
def _shape_grid(grid: Grid, site: Site, count: int) -> None:
    grid.count = count
    if count <= FEW_SPOTS:
        grid.columns, grid.rows, grid.per_metre_x, grid.per_metre_y = 1, 1, 0.0, 0.0
        return
    buckets = count // SPOTS_PER_BUCKET
    grid.columns = min(max(int(math.sqrt(buckets * site.columns / site.rows)), 1), buckets)
    grid.rows = buckets // grid.columns
    grid.per_metre_x = grid.columns * site.cells_per_metre / site.columns
    grid.per_metre_y = grid.rows * site.cells_per_metre / site.rows


@inlined
def _bucket_at(grid: Grid, x: float, y: float) -> int:
    row = min(int(y * grid.per_metre_y), grid.rows - 1)
    return row * grid.columns + min(int(x * grid.per_metre_x), grid.columns - 1)


@inlined
def buckets_around(grid: Grid, x: float, y: float, radius: float) -> tuple[int, int, int, int]:
    """The buckets that a circle may touch: its first and last row, and first and last column."""
    return (
        max(int((y - radius) * grid.per_metre_y), 0),
        min(int((y + radius) * grid.per_metre_y), grid.rows - 1),
        max(int((x - radius) * grid.per_metre_x), 0),
        min(int((x + radius) * grid.per_metre_x), grid.columns - 1),
    )


@inlined
def slots_in(index: Index, row: int, first_column: int, last_column: int) -> tuple[int, int]:
    """The range of `index.spots` that some neighbouring buckets of one row hold."""
    first = row * index.grid.columns
    return index.starts[first + first_column], index.starts[first + last_column + 1]


@compiled
def count_within(index: Index, x: float, y: float, radius: float, tags: int) -> int:
    """How many spots with any of `tags` lie within `radius`."""
    count = 0
    first_row, last_row, west, east = buckets_around(index.grid, x, y, radius)
    for row in range(first_row, last_row + 1):
        first, end = slots_in(index, row, west, east)
        for slot in range(first, end):
            spot = index.spots[slot]
            if spot.tags & tags and (spot.x - x) ** 2 + (spot.y - y) ** 2 <= radius * radius:
                count += 1
    return count


@compiled
def strike_out(index: Index, x: float, y: float, row: int) -> None:
    """Hide the spot of table row `row`, which lies at (x, y), until the index is next built."""
    bucket = _bucket_at(index.grid, x, y)
    for slot in range(index.starts[bucket], index.starts[bucket + 1]):
        if index.spots[slot].row == row:
            index.spots[slot].tags = 0
