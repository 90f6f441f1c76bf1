"""Making the land: hills, water, steep ground, trees, regions and shores."""

import numpy as np

from ecogym.compiling import allocating, compiled
from ecogym.scenario.basics import SQUARE_METRES_PER_HECTARE
from ecogym.world.chance import Purpose, branch, uniform
from ecogym.world.codes import Ground
from ecogym.world.ground import cell_at, length
from ecogym.world.hints import unsigned
from ecogym.world.index import build_index, set_spot
from ecogym.world.noise import layered_noise
from ecogym.world.placement import scatter
from ecogym.world.records import Table
from ecogym.world.state import Index, Site

WATER_TAG = 1
POND_RADIUS = 4.5  # m
_REGION_LABELS = 2**15 - 1  # labels come round again, but only ones in earshot are ever compared
_UNLABELLED = -1
_RAGGEDNESS = 0.8  # how much the hills move a lake's shore
_TO_DRY_LAND = 0.6  # cells, from the centre of a cell of water to where one drinks from it


@allocating
def shape_land(site: Site, cells: Table) -> None:
    """Give every cell its height and its ground, as `site.landscape` says."""
    key = branch(site.landscape.seed, Purpose.LANDSCAPE.value)
    _raise_hills(site, cells, branch(key, 0))
    _dig_ponds(site, cells, branch(key, 1))
    if site.landscape.height_multiplier > 0:
        _mark_steep_ground(site, cells)
    if site.landscape.tree_density > 0:
        _plant_trees(site, cells, branch(key, 2))


@compiled
def _raise_hills(site: Site, cells: Table, key: int) -> None:
    land = site.landscape
    featureless = land.height_multiplier == 0 and land.water_level == 0
    stride = site.cell_size / land.scale
    for row in range(site.rows):
        for column in range(site.columns):
            level = 0.0
            if not featureless:
                x, y = (column + 0.5) * stride, (row + 0.5) * stride
                level = layered_noise(key, x, y, land.octaves, land.persistence, land.lacunarity)
                if land.lake_radius + land.rim > 0:
                    level = _valley_level(site, column, row, level)
            cell = cells[row * site.columns + column]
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
def _mark_steep_ground(site: Site, cells: Table) -> None:
    columns = site.columns
    for row in range(site.rows):
        south, north = max(row - 1, 0), min(row + 1, site.rows - 1)
        for column in range(columns):
            west, east = max(column - 1, 0), min(column + 1, columns - 1)
            eastward = cells[row * columns + east].height - cells[row * columns + west].height
            northward = cells[north * columns + column].height
            northward -= cells[south * columns + column].height
            rise = length(eastward / max(east - west, 1), northward / max(north - south, 1))
            cell = cells[row * columns + column]
            if cell.ground == Ground.LAND and rise > site.landscape.max_slope * site.cell_size:
                cell.ground = Ground.STEEP


@allocating
def _plant_trees(site: Site, cells: Table, key: int) -> None:
    land = 0
    for number in range(site.columns * site.rows):
        land += cells[number].ground == Ground.LAND
    hectares = land * site.cell_size**2 / SQUARE_METRES_PER_HECTARE
    missing = min(round(site.landscape.tree_density * hectares), land // 2)
    while missing > 0:  # two points can share a cell
        points = scatter(site, cells, missing, site.landscape.tree_clustering, key)
        for number in range(len(points)):
            cell = cell_at(site, cells, points[number, 0], points[number, 1])
            missing -= cell.ground == Ground.LAND
            cell.ground = Ground.TREE


@allocating
def survey(site: Site, cells: Table, shore_index: Index, spots: Table) -> bool:
    """Work out what follows from the ground: regions and shores. False if there is no land."""
    site.is_open = True
    for number in range(unsigned(site.columns * site.rows)):
        cell = cells[number]
        cell.region = _UNLABELLED * (cell.ground == Ground.LAND)
        site.is_open &= (cell.ground != Ground.TREE) & (cell.height == cells[0].height)
    has_land = _label_regions(site, cells)
    build_index(shore_index, site, spots, _find_shores(site, cells, spots))
    return has_land


@allocating
def _label_regions(site: Site, cells: Table) -> bool:
    total = site.columns * site.rows
    most_runs = (site.columns + 1) // 2 * site.rows
    runs = np.empty((most_runs, 2), np.int32)  # stretches of land within a row, region by region
    ends = np.empty(most_runs + 1, np.int32)  # where in `runs` each region ends
    ends[0] = regions = largest = 0
    for number in range(total):
        if cells[unsigned(number)].region == _UNLABELLED:
            label = regions % _REGION_LABELS + 1
            ends[regions + 1] = _flood(site, cells, runs, ends[regions], number, label)
            largest = max(largest, _cells_in(runs, ends[regions], ends[regions + 1]))
            regions += 1
    smallest = min(site.landscape.smallest_region / site.cell_size**2, largest)
    kept = regions
    for region in range(regions):
        if _cells_in(runs, ends[region], ends[region + 1]) < smallest:
            kept -= 1
            for run in range(ends[region], ends[region + 1]):
                for number in range(runs[run, 0], runs[run, 1]):
                    cells[number].ground, cells[number].region = Ground.CUT_OFF, 0
    site.is_whole = kept == 1
    return regions > 0


@compiled
def _cells_in(runs: Table, first: int, end: int) -> int:
    count = 0
    for run in range(first, end):
        count += runs[run, 1] - runs[run, 0]
    return count


@compiled
def _flood(site: Site, cells: Table, runs: Table, start: int, first: int, label: int) -> int:
    """Label the land joined to cell `first`, and list it in `runs[start:end]`. Gives `end`."""
    done = end = np.int64(start)
    _label_run(site, cells, runs[end], first, label)
    end += 1
    while done < end:
        for shift in (-site.columns, site.columns):
            near, stop = runs[done, 0] + shift, runs[done, 1] + shift
            while 0 <= near < stop <= site.columns * site.rows:
                if cells[unsigned(near)].region == _UNLABELLED:
                    _label_run(site, cells, runs[end], near, label)
                    near = runs[end, 1]
                    end += 1
                else:
                    near += 1
        done += 1
    return int(end)


@compiled
def _label_run(site: Site, cells: Table, run: Table, inside: int, label: int) -> None:
    row_start = inside - inside % site.columns
    while inside > row_start and cells[unsigned(inside - 1)].region == _UNLABELLED:
        inside -= 1
    run[0], row_end = inside, row_start + site.columns
    while inside < row_end and cells[unsigned(inside)].region == _UNLABELLED:
        cells[unsigned(inside)].region = label
        inside += 1
    run[1] = inside


@compiled
def _find_shores(site: Site, cells: Table, spots: Table) -> int:
    """List a drinking place on the land beside each cell of water that has any."""
    count, columns, rows = 0, site.columns, site.rows
    for row in range(rows):
        for column in range(columns):
            if cells[unsigned(row * columns + column)].ground != Ground.WATER:
                continue
            for right, up in ((1, 0), (-1, 0), (0, 1), (0, -1)):
                inside = 0 <= column + right < columns and 0 <= row + up < rows
                if inside and cells[(row + up) * columns + column + right].ground == Ground.LAND:
                    x = (column + 0.5 + _TO_DRY_LAND * right) * site.cell_size
                    y = (row + 0.5 + _TO_DRY_LAND * up) * site.cell_size
                    set_spot(spots[count], x, y, 0.0, count, WATER_TAG)
                    count += 1
                    break
    return count
