"""Light goes to the tallest crown, and soil is shared evenly between the roots that reach it.

The paper paints pixels. Here each crown and each set of roots has its own sample points, so that a
seedling is measured as finely as a tree, and memory follows the plants and not the area.
"""

import math

import numpy as np

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import unsigned, wide
from ecogym.world.mechanisms.woodland.state import SAMPLES, Canopy, Disc, WoodlandRules
from ecogym.world.records import Table
from ecogym.world.space.index import buckets_around, slots_in
from ecogym.world.state import Index, Site

# Vogel's sunflower spiral gives every point the same share of the unit disc.
_RADII = np.sqrt((np.arange(SAMPLES) + 0.5) / SAMPLES)
_ANGLES = np.arange(SAMPLES) * np.pi * (3 - np.sqrt(5))
_EAST = (_RADII * np.cos(_ANGLES)).astype(np.float32)
_NORTH = (_RADII * np.sin(_ANGLES)).astype(np.float32)


@inlined
def compete(site: Site, woodland: WoodlandRules, canopy: Canopy, index: Index, soil: Table) -> None:
    """Give every disc its own income."""
    count, shaded, rivals = index.grid.count, canopy.shaded, canopy.rivals
    for slot in range(count):
        for sample in range(SAMPLES):
            shaded[slot, sample], rivals[slot, sample] = 0, 0
    for slot in range(count):
        _meet_smaller_neighbours(index, canopy.discs, shaded, rivals, slot)
    for slot in range(count):
        disc = canopy.discs[slot]
        disc.light = _light_of(woodland, disc, shaded[slot])
        disc.soil = _soil_of(site, woodland, soil, disc, rivals[slot])


@inlined
def _meet_smaller_neighbours(
    index: Index, discs: Table, shaded: Table, rivals: Table, slot: int
) -> None:
    """The larger of two looks for the other, so that a few giants widen nobody else's search."""
    disc = discs[slot]
    reach = max(disc.crown, disc.roots)
    first_row, last_row, west, east = buckets_around(
        index.grid, wide(disc.x), wide(disc.y), 2 * wide(reach)
    )
    for bucket_row in range(first_row, last_row + 1):
        first, end = slots_in(index, bucket_row, west, east)
        for near in range(first, end):
            other = discs[unsigned(near)]
            x, y = other.x - disc.x, other.y - disc.y
            apart, other_reach = x * x + y * y, max(other.crown, other.roots)
            is_smaller = (other_reach < reach) | ((other_reach == reach) & (near < slot))
            if not (is_smaller & (apart < (reach + other_reach) * (reach + other_reach))):
                continue
            if apart < (disc.roots + other.roots) * (disc.roots + other.roots):
                _count_within(rivals[unsigned(slot)], disc.roots, x, y, other.roots)
                _count_within(rivals[unsigned(near)], other.roots, -x, -y, disc.roots)
            if apart < (disc.crown + other.crown) * (disc.crown + other.crown):
                if other.top > disc.top or (other.top == disc.top and other.id < disc.id):
                    _mark_within(shaded[unsigned(slot)], disc.crown, x, y, other.crown)
                else:
                    _mark_within(shaded[unsigned(near)], other.crown, -x, -y, disc.crown)


@compiled
def _count_within(counts: Table, radius: float, x: float, y: float, other_radius: float) -> None:
    for sample in range(SAMPLES):
        counts[sample] += _is_within(sample, radius, x, y, other_radius)


@compiled
def _mark_within(marks: Table, radius: float, x: float, y: float, other_radius: float) -> None:
    for sample in range(SAMPLES):
        marks[sample] |= _is_within(sample, radius, x, y, other_radius)


@inlined
def _is_within(sample: int, radius: float, x: float, y: float, other_radius: float) -> bool:
    """Whether a sample of a disc round the origin lies in another disc, round (x, y)."""
    east, north = _EAST[sample] * radius - x, _NORTH[sample] * radius - y
    return bool(east * east + north * north <= other_radius * other_radius)


@inlined
def _light_of(woodland: WoodlandRules, disc: Disc, shaded: Table) -> float:
    dark = 0
    for sample in range(SAMPLES):
        dark += shaded[sample]
    return woodland.light * math.pi * disc.crown**2 * (1 - dark / SAMPLES) * disc.foliage


@inlined
def _soil_of(site: Site, woodland: WoodlandRules, soil: Table, disc: Disc, rivals: Table) -> float:
    """Roots that reach past the edge of the world find nothing there."""
    total, scale = 0.0, site.cells_per_metre
    for sample in range(SAMPLES):
        column = (disc.x + _EAST[sample] * disc.roots) * scale
        row = (disc.y + _NORTH[sample] * disc.roots) * scale
        if 0 <= column < site.columns and 0 <= row < site.rows:
            total += soil[unsigned(int(row) * site.columns + int(column))] / (1 + rivals[sample])
    return woodland.soil * math.pi * disc.roots**2 * total / SAMPLES
