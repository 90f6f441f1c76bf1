"""A spatial index: spots sorted into the buckets of a grid, one row of buckets after another.

Spots are stored in blocks of eight. Slot n is lane n % 8 of block n // 8.
"""

import math
from typing import Any

import numpy as np

from ecogym.jit.decorators import compiled, inlined, seldom_called
from ecogym.jit.intrinsics import signed, unsigned
from ecogym.jit.simd import LANE_NUMBERS, LANES, how_many, lanes, share_bits
from ecogym.world.records import Table
from ecogym.world.state import Block, Grid, Index, Site, Spot

SPOTS_PER_BUCKET = 2
SLIMNESS = 4  # a row's buckets are read in one go, so tall and narrow ones are the cheapest
_ROUNDING = 1e-6  # as a share of a place: well above what float32 loses
FEW_SPOTS = 48  # up to this many are not worth sorting
_QUICK_TO_SCAN = 96  # and looking at all of so many is faster than finding their buckets


def index_sizes(spots: int) -> list[tuple[Any, int]]:
    """The dtype and length of the `starts` and `blocks` of an index with room for so many spots."""
    return [(np.int32, spots // SPOTS_PER_BUCKET + 2), (Block.dtype, spots // LANES + 1)]


def index_tables(spots: int) -> tuple[Table, Table]:
    starts, blocks = (np.zeros(length, dtype) for dtype, length in index_sizes(spots))
    return starts, blocks


@inlined
def set_spot(spot: Spot, x: float, y: float, height: float, row: int, tags: int) -> None:
    spot.x, spot.y, spot.height, spot.row, spot.tags = x, y, height, row, tags


@inlined
def locate(slot: int) -> tuple[int, int]:
    """The block and the lane of a slot."""
    return unsigned(slot // LANES), unsigned(slot % LANES)


@inlined
def row_in(index: Index, slot: int) -> int:
    number, lane = locate(slot)
    return signed(index.blocks[number].row[lane])


@seldom_called
def build_index(index: Index, site: Site, spots: Table, count: int) -> None:
    """Fill `index` with the first `count` of `spots`."""
    if count > FEW_SPOTS:
        _end_at(index, count)
        _sort_into_buckets(index, site, spots)
        return
    for number in range(count):
        _store(index.blocks, number, spots[number])
    close_unsorted(index, count)


@inlined
def close_unsorted(index: Index, count: int) -> None:
    """Make an index of one bucket from the first `count` slots, which are set."""
    grid = index.grid
    _end_at(index, count)
    grid.columns, grid.rows, grid.per_metre_x, grid.per_metre_y = 1, 1, 0.0, 0.0
    index.starts[0], index.starts[1] = 0, count


@inlined
def _end_at(index: Index, count: int) -> None:
    index.grid.count = count
    number, first = locate(count)
    last: Block = index.blocks[number]
    for lane in range(LANES):
        if lane >= signed(first):
            last.x[lane] = last.y[lane] = last.height[lane] = last.row[lane] = last.tags[lane] = 0


@inlined
def set_slot(
    blocks: Table, slot: int, x: float, y: float, height: float, row: int, tags: int
) -> None:
    number, lane = locate(slot)
    block = blocks[number]
    block.x[lane], block.y[lane], block.height[lane] = x, y, height
    block.row[lane], block.tags[lane] = row, tags


@inlined
def _store(blocks: Table, slot: int, spot: Spot) -> None:
    set_slot(blocks, signed(slot), spot.x, spot.y, spot.height, spot.row, spot.tags)


@compiled
def _sort_into_buckets(index: Index, site: Site, spots: Table) -> None:
    """A counting sort."""
    grid, starts, count = index.grid, index.starts, index.grid.count
    _shape_grid(grid, site, count // SPOTS_PER_BUCKET)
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
        _store(index.blocks, starts[bucket], spots[number])


@inlined
def _shape_grid(grid: Grid, site: Site, buckets: int) -> None:
    ideal = math.sqrt(SLIMNESS * buckets * site.columns / site.rows)
    grid.columns = min(max(int(ideal), 1), buckets)
    grid.rows = buckets // grid.columns
    grid.per_metre_x = grid.columns * site.cells_per_metre / site.columns
    grid.per_metre_y = grid.rows * site.cells_per_metre / site.rows


@inlined
def _bucket_at(grid: Grid, x: float, y: float) -> int:
    row = min(int(y * grid.per_metre_y), grid.rows - 1)
    return unsigned(row * grid.columns + min(int(x * grid.per_metre_x), grid.columns - 1))


@inlined
def buckets_around(grid: Grid, x: float, y: float, radius: float) -> tuple[int, int, int, int]:
    """The buckets that a circle may touch: its first and last row, and first and last column."""
    if grid.count <= _QUICK_TO_SCAN:
        return 0, 0, 0, 0
    return (
        max(int((y - radius) * grid.per_metre_y), 0),
        min(int((y + radius) * grid.per_metre_y), grid.rows - 1),
        max(int((x - radius) * grid.per_metre_x), 0),
        min(int((x + radius) * grid.per_metre_x), grid.columns - 1),
    )


@inlined
def slots_in(index: Index, row: int, first_column: int, last_column: int) -> tuple[int, int]:
    """The range of slots that some neighbouring buckets of one row hold."""
    if index.grid.count <= _QUICK_TO_SCAN:
        return 0, index.grid.count
    first = row * index.grid.columns
    starts = index.starts
    return starts[unsigned(first + first_column)], starts[unsigned(first + last_column + 1)]


@compiled
def count_within(index: Index, x: float, y: float, radius: float, tags: int) -> int:
    """How many spots with any of `tags` lie within `radius`."""
    count, slack = 0, _ROUNDING * (x + y + radius)
    inner, outer = max(radius - slack, 0.0) ** 2, (radius + slack) ** 2
    first_row, last_row, west, east = buckets_around(index.grid, x, y, radius)
    for row in range(first_row, last_row + 1):
        first, end = slots_in(index, row, west, east)
        for number in range(first // LANES, (end + LANES - 1) // LANES):
            block = index.blocks[unsigned(number)]
            low, high = first - number * LANES, end - number * LANES
            east_of, north_of = lanes(block.x) - x, lanes(block.y) - y
            squared, slots = east_of * east_of + north_of * north_of, lanes(LANE_NUMBERS)
            counts = share_bits(block.tags, signed(tags)) & (slots >= low) & (slots < high)
            found = how_many(counts & (squared < inner))
            if found != how_many(counts & (squared <= outer)):  # too close to tell in float32
                found = 0
                for lane in range(max(low, 0), min(high, LANES)):
                    near = (block.x[lane] - x) ** 2 + (block.y[lane] - y) ** 2 <= radius * radius
                    found += near & (block.tags[lane] & tags != 0)
            count += found
    return count


@compiled
def strike_out(index: Index, x: float, y: float, row: int) -> None:
    """Hide the spot of table row `row`, which lies at (x, y), until the index is next built."""
    bucket = _bucket_at(index.grid, x, y)
    for slot in range(index.starts[bucket], index.starts[bucket + unsigned(1)]):
        number, lane = locate(slot)
        if index.blocks[number].row[lane] == row:
            index.blocks[number].tags[lane] = 0
