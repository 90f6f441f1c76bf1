"""Making the land: hills, water, steep ground and trees."""

import numpy as np

from ecogym.jit.decorators import allocating, compiled, inlined
from ecogym.jit.intrinsics import unsigned, wide
from ecogym.scenario.basics import SQUARE_METRES_PER_HECTARE
from ecogym.world.chance import Purpose, branch, uniform
from ecogym.world.codes import Ground
from ecogym.world.land.ground import cell_at, length
from ecogym.world.land.noise import layered_noise
from ecogym.world.land.placement import scatter
from ecogym.world.records import Table
from ecogym.world.state import Site

POND_RADIUS = 4.5  # m
_RAGGEDNESS = 0.8  # how much the hills move a lake's shore


@allocating
def shape_land(site: Site, cells: Table, has_levels: bool) -> None:
    """Give every cell its height and its ground, as `site.landscape` says.

    With `has_levels` the cells' heights hold a heightmap, from 0 to 1, in place of noise.
    """
    key = branch(site.landscape.seed, Purpose.LANDSCAPE.value)
    raise_hills(site, cells, branch(key, 0), has_levels)
    _dig_ponds(site, cells, branch(key, 1))
    if site.landscape.height_multiplier > 0:
        mark_steep_ground(site, cells)
    if site.landscape.tree_density > 0:
        _plant_trees(site, cells, branch(key, 2))


@allocating
def raise_hills(site: Site, cells: Table, key: int, has_levels: bool) -> None:
    land = site.landscape
    if land.height_multiplier == 0 and land.water_level == 0:
        for number in range(unsigned(site.columns * site.rows)):
            cells[number].height, cells[number].ground = 0.0, Ground.LAND
        return
    stride, noise = site.cell_size / land.scale, np.empty(site.columns)
    for row in range(site.rows):
        if not has_levels:
            layered_noise(key, row, stride, land.octaves, land.persistence, land.lacunarity, noise)
        for column in range(site.columns):
            cell = cells[unsigned(row * site.columns + column)]
            level = wide(cell.height) if has_levels else noise[column]
            if land.lake_radius + land.rim > 0:
                level = _valley_level(site, column, row, level)
            cell.height = level * land.height_multiplier
            cell.ground = Ground.WATER if level < land.water_level else Ground.LAND


@compiled
def _valley_level(site: Site, column: int, row: int, level: float) -> float:
    """Sink the middle of the map into a lake, and raise its edges."""
    land = site.landscape
    east, north = column + 0.5 - site.columns / 2, row + 0.5 - site.rows / 2
    if land.lake_radius > 0:
        ragged = length(east, north) * site.cell_size * (1 + _RAGGEDNESS * (level - 0.5))
        level = min(level, land.water_level * (ragged / land.lake_radius) ** 2)
    return level + land.rim * ((2 * east / site.columns) ** 6 + (2 * north / site.rows) ** 6)


@compiled
def _dig_ponds(site: Site, cells: Table, key: int) -> None:
    radius = POND_RADIUS * site.cells_per_metre
    span = int(radius)
    for pond in range(site.landscape.ponds):
        column = int(uniform(key, 2 * pond) * site.columns)
        row = int(uniform(key, 2 * pond + 1) * site.rows)
        for wet_row in range(max(row - span, 0), min(row + span + 1, site.rows)):
            for wet_column in range(max(column - span, 0), min(column + span + 1, site.columns)):
                if length(wet_column - column, wet_row - row) <= radius:
                    cells[wet_row * site.columns + wet_column].ground = Ground.WATER


@compiled
def mark_steep_ground(site: Site, cells: Table) -> None:
    columns = site.columns
    for row in range(site.rows):
        south, north = max(row - 1, 0), min(row + 1, site.rows - 1)
        for column in range(columns):
            west, east = max(column - 1, 0), min(column + 1, columns - 1)
            eastward = cells[unsigned(row * columns + east)].height
            eastward -= cells[unsigned(row * columns + west)].height
            northward = cells[unsigned(north * columns + column)].height
            northward -= cells[unsigned(south * columns + column)].height
            rise = length(eastward * _per_cell(east - west), northward * _per_cell(north - south))
            cell = cells[unsigned(row * columns + column)]
            if cell.ground == Ground.LAND and rise > site.landscape.max_slope * site.cell_size:
                cell.ground = Ground.STEEP


@inlined
def _per_cell(span: int) -> float:
    """For a difference across two cells, or at the edge across one."""
    return 0.5 if span == 2 else 1.0


@allocating
def _plant_trees(site: Site, cells: Table, key: int) -> None:
    land = 0
    for number in range(unsigned(site.columns * site.rows)):
        land += cells[number].ground == Ground.LAND
    hectares = land * site.cell_size**2 / SQUARE_METRES_PER_HECTARE
    missing = min(round(site.landscape.tree_density * hectares), land // 2)
    while missing > 0:  # two points can share a cell
        points = scatter(site, cells, missing, site.landscape.tree_clustering, key)
        for number in range(len(points)):
            cell = cell_at(site, cells, wide(points[number, 0]), wide(points[number, 1]))
            missing -= cell.ground == Ground.LAND
            cell.ground = Ground.TREE
