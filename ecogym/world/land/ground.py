"""Questions about the land: where one can stand, walk and see."""

import math

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import prefetch, unsigned
from ecogym.world.codes import Ground
from ecogym.world.records import Table
from ecogym.world.state import Cell, Site

_GLANCES = 8  # points along a line that are prefetched


@inlined
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inlined
def cell_at(site: Site, cells: Table, x: float, y: float) -> Cell:
    """The cell under a point of the world. One on the far edge counts as just inside."""
    column = min(int(x * site.cells_per_metre), site.columns - 1)
    row = min(int(y * site.cells_per_metre), site.rows - 1)
    cell: Cell = cells[unsigned(row * site.columns + column)]
    return cell


@inlined
def height_at(site: Site, cells: Table, x: float, y: float) -> float:
    """Between the centres of the four nearest cells. Beyond the outer ones it is level."""
    across = min(max(x * site.cells_per_metre - 0.5, 0.0), site.columns - 1.0)
    up = min(max(y * site.cells_per_metre - 0.5, 0.0), site.rows - 1.0)
    column, row = int(across), int(up)
    here = row * site.columns + column
    east, north = here + (column + 1 < site.columns), site.columns * (row + 1 < site.rows)
    share = across - column
    below = (1 - share) * cells[unsigned(here)].height + share * cells[unsigned(east)].height
    above = (1 - share) * cells[unsigned(here + north)].height
    above += share * cells[unsigned(east + north)].height
    return float(below + (up - row) * (above - below))


@inlined
def prefetch_ground(site: Site, cells: Table, x: float, y: float) -> None:
    """Start loading the cells round a point, for an animal whose turn comes soon."""
    for north in (-site.cell_size, 0.0, site.cell_size):
        prefetch_cell(site, cells, x, y + north)


@inlined
def prefetch_cell(site: Site, cells: Table, x: float, y: float) -> None:
    prefetch(cells, int(y * site.cells_per_metre) * site.columns + int(x * site.cells_per_metre))


@inlined
def prefetch_way(site: Site, cells: Table, x: float, y: float, to_x: float, to_y: float) -> None:
    """Start loading cells along a straight line, without the one at its start."""
    east, north = (to_x - x) * (1 / _GLANCES), (to_y - y) * (1 / _GLANCES)
    for glance in range(1, _GLANCES + 1):
        prefetch_cell(site, cells, x + glance * east, y + glance * north)


@inlined
def is_inside(site: Site, x: float, y: float) -> bool:
    across, up = x * site.cells_per_metre, y * site.cells_per_metre
    return 0 <= across < site.columns and 0 <= up < site.rows


@inlined
def can_stand(site: Site, cells: Table, x: float, y: float) -> bool:
    return is_inside(site, x, y) and cell_at(site, cells, x, y).ground == Ground.LAND


@compiled
def can_walk(site: Site, cells: Table, x: float, y: float, to_x: float, to_y: float) -> bool:
    """Whether a straight walk from a place where one can stand crosses nothing but land."""
    if not can_stand(site, cells, to_x, to_y):
        return False
    scale = site.cells_per_metre
    column, row = int(x * scale), int(y * scale)
    columns_left, rows_left = abs(int(to_x * scale) - column), abs(int(to_y * scale) - row)
    if columns_left + rows_left <= 1:
        return True

    # Visit each crossed cell in turn, after Amanatides and Woo (1987).
    run, rise = abs(to_x - x), abs(to_y - y)
    sideways, upwards = (1 if to_x > x else -1), (site.columns if to_y > y else -site.columns)
    to_next_column = column + 1 - x * scale if to_x > x else x * scale - column
    to_next_row = row + 1 - y * scale if to_y > y else y * scale - row
    lead = to_next_column * rise - to_next_row * run  # negative if the next column comes first
    here = row * site.columns + column
    for _ in range(columns_left + rows_left - 1):
        across = (rows_left == 0) | ((columns_left > 0) & (lead < 0))
        here += upwards + across * (sideways - upwards)
        lead += across * (rise + run) - run
        columns_left -= across
        rows_left -= 1 - across
        if cells[unsigned(here)].ground != Ground.LAND:
            return False
    return True


@compiled
def can_see(
    site: Site,
    cells: Table,
    eye: tuple[float, float, float],
    target: tuple[float, float, float],
) -> bool:
    """Whether no hill or tree stands between two points, each as (x, y, height above the ground).

    The sight line runs between the centres of their cells.
    """
    scale = site.cells_per_metre
    column, row = int(eye[0] * scale), int(eye[1] * scale)
    columns = min(int(target[0] * scale), site.columns - 1) - column
    rows = min(int(target[1] * scale), site.rows - 1) - row
    steps = max(abs(columns), abs(rows))
    if steps < 2:
        return True
    sideways, upwards = (1 if columns > 0 else -1), (site.columns if rows > 0 else -site.columns)
    along, across = (sideways, upwards) if abs(columns) >= abs(rows) else (upwards, sideways)
    across *= (columns != 0) & (rows != 0)  # a line along the edge has nothing beside it
    start = row * site.columns + column
    line = cells[unsigned(start)].height + eye[2]
    end = cells[unsigned(start + rows * site.columns + columns)]
    climb = (end.height + target[2] - line) / steps
    drift = min(abs(columns), abs(rows)) / steps
    for step in range(1, steps):
        passed = int(step * drift)
        share = step * drift - passed
        here = start + step * along + passed * across
        near, far = cells[unsigned(here)], cells[unsigned(here + across)]
        top = near.height + share * (far.height - near.height)
        # A comparison in place of this rounding is compiled to a jump, which is hard to predict.
        in_tree = cells[unsigned(here + across * int(2 * share))].ground == Ground.TREE
        if top + in_tree * site.tree_height > line + step * climb:
            return False
    return True


@compiled
def nearest_footing(site: Site, cells: Table, x: float, y: float) -> tuple[float, float]:
    """The point itself if one can stand there, or else the centre of the nearest cell of land."""
    if can_stand(site, cells, x, y):
        return x, y
    reach = 4 * site.cell_size
    farthest = (site.rows + site.columns) * site.cell_size + abs(x) + abs(y)
    while True:  # search ever larger squares
        distance, land_x, land_y = _nearest_land(site, cells, x, y, reach)
        if distance < reach or reach > farthest:
            return land_x, land_y
        reach *= 2


@compiled
def _nearest_land(
    site: Site, cells: Table, x: float, y: float, reach: float
) -> tuple[float, float, float]:
    """How far and where it is, among the cells within `reach` along both axes."""
    best, best_x, best_y, scale = math.inf, x, y, site.cells_per_metre
    first, last = max(int((x - reach) * scale), 0), min(int((x + reach) * scale) + 1, site.columns)
    for row in range(
        max(int((y - reach) * scale), 0), min(int((y + reach) * scale) + 1, site.rows)
    ):
        for column in range(first, last):
            if cells[row * site.columns + column].ground == Ground.LAND:
                centre_x, centre_y = (column + 0.5) * site.cell_size, (row + 0.5) * site.cell_size
                distance = length(centre_x - x, centre_y - y)
                if distance < best:
                    best, best_x, best_y = distance, centre_x, centre_y
    return best, best_x, best_y
