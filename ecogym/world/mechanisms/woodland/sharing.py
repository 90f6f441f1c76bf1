"""A tree gives a share of its light and soil, evenly, to the trees within reach of its roots."""

from ecogym.jit.decorators import compiled
from ecogym.jit.intrinsics import unsigned, wide
from ecogym.world.records import Table
from ecogym.world.space.index import buckets_around, slots_in
from ecogym.world.state import Index


@compiled
def share(index: Index, discs: Table, found: Table) -> None:
    """`found` is a table of `Spot` to work in."""
    for slot in range(index.grid.count):
        giver = discs[slot]
        neighbours = _list_neighbours(index, discs, slot, found) if giver.sharing > 0 else 0
        if neighbours == 0:
            continue
        light, soil = giver.sharing * giver.light, giver.sharing * giver.soil
        giver.light_gained -= light
        giver.soil_gained -= soil
        for number in range(neighbours):
            taker = discs[found[number].row]
            taker.light_gained += light / neighbours
            taker.soil_gained += soil / neighbours


@compiled
def _list_neighbours(index: Index, discs: Table, slot: int, found: Table) -> int:
    disc, count = discs[slot], 0
    first_row, last_row, west, east = buckets_around(
        index.grid, wide(disc.x), wide(disc.y), wide(disc.roots)
    )
    for bucket_row in range(first_row, last_row + 1):
        first, end = slots_in(index, bucket_row, west, east)
        for near in range(first, end):
            other = discs[unsigned(near)]
            x, y = other.x - disc.x, other.y - disc.y
            in_reach = x * x + y * y <= disc.roots * disc.roots
            found[count].row = near
            count += in_reach & (other.sharing >= 0) & (near != slot)
    return count
