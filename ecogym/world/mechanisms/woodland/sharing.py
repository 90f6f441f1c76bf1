"""A tree gives a share of its light and soil to the trees within reach of its roots.

It divides that evenly, as in Martín Hernández (2022), or else by need.
"""

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import unsigned, wide
from ecogym.world.mechanisms.woodland.state import Disc, WoodlandRules
from ecogym.world.records import Table
from ecogym.world.space.index import buckets_around, slots_in
from ecogym.world.state import Index

_MARGIN = 1.001  # on a need, so that rounding starves no tree whose need was just met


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
def note_needs(woodland: WoodlandRules, disc: Disc, trunk: float, crown: float) -> None:
    """Light and soil must each pay a least share of the costs. Either can pay the rest, so that
    falls on what the tree has left of them, and what it then lacks is half of each."""
    light, soil = woodland.least_light * crown, woodland.least_soil * trunk
    rest = trunk + crown - light - soil
    light_left, soil_left = max(disc.light - light, 0.0), max(disc.soil - soil, 0.0)
    left = light_left + soil_left
    used, lacking = rest / left if left > rest else 1.0, max(rest - left, 0.0)
    disc.light_needed = _MARGIN * (light + used * light_left + lacking / 2)
    disc.soil_needed = _MARGIN * (soil + used * soil_left + lacking / 2)


@compiled
def share_by_need(index: Index, discs: Table, found: Table) -> None:
    """Each in turn offers its share, but no more than it can spare. Its neighbours take that in
    proportion to what they still lack, and it keeps what none of them needs."""
    for slot in range(index.grid.count):
        giver = discs[slot]
        light = min(giver.sharing * giver.light, giver.light - giver.light_needed)
        soil = min(giver.sharing * giver.soil, giver.soil - giver.soil_needed)
        if light <= 0 and soil <= 0:
            continue
        neighbours = _list_neighbours(index, discs, slot, found)
        all_light = all_soil = 0.0
        for number in range(neighbours):
            lacks_light, lacks_soil = _lacks(discs[found[number].row])
            all_light, all_soil = all_light + lacks_light, all_soil + lacks_soil
        light_met, soil_met = _share_met(light, all_light), _share_met(soil, all_soil)
        giver.light_gained -= light_met * all_light
        giver.soil_gained -= soil_met * all_soil
        for number in range(neighbours):
            taker = discs[found[number].row]
            lacks_light, lacks_soil = _lacks(taker)
            taker.light_gained += light_met * lacks_light
            taker.soil_gained += soil_met * lacks_soil


@inlined
def _lacks(disc: Disc) -> tuple[float, float]:
    light = disc.light_needed - disc.light - disc.light_gained
    soil = disc.soil_needed - disc.soil - disc.soil_gained
    return max(wide(light), 0.0), max(wide(soil), 0.0)


@inlined
def _share_met(offered: float, lacking: float) -> float:
    return min(offered / lacking, 1.0) if offered > 0 and lacking > 0 else 0.0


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
