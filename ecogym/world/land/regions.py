"""What follows from the ground: which land is joined, and where one can drink."""

import numpy as np

from ecogym.jit.decorators import allocating, compiled, inlined
from ecogym.jit.intrinsics import signed, unsigned
from ecogym.world.codes import Ground
from ecogym.world.records import Int32, Record, Table
from ecogym.world.space.index import build_index, set_spot
from ecogym.world.state import Index, Site

_WATER_TAG = 1  # no query asks for it, but 0 would mean an empty lane
_REGION_LABELS = 2**15 - 1  # labels come round again, but only ones in earshot are ever compared
_TO_DRY_LAND = 0.6  # cells, from the centre of a cell of water to where one drinks from it


class Run(Record):
    """A stretch of land within a row of cells."""

    first: Int32
    end: Int32
    joins: Int32  # an earlier run of its region, or itself if it is the region's first
    area: Int32  # these two are the region's, and kept in its first run
    label: Int32


_RUN = Run.dtype


@allocating
def survey(site: Site, cells: Table, shore_index: Index, spots: Table) -> bool:
    """Work out the regions and shores. False if there is no land."""
    runs = np.empty((site.columns + 1) // 2 * site.rows, _RUN)
    count = _find_runs(site, cells, runs)
    _label_regions(site, cells, runs, count)
    build_index(shore_index, site, spots, _find_shores(site, cells, runs, count, spots))
    return count > 0


@compiled
def is_open(site: Site, cells: Table) -> bool:
    """Whether nothing can block a view."""
    for number in range(unsigned(site.columns * site.rows)):
        if cells[number].ground == Ground.TREE or cells[number].height != cells[0].height:
            return False
    return True


@compiled
def _find_runs(site: Site, cells: Table, runs: Table) -> int:
    """List the runs, each joined to those that it touches in the row below. Gives how many."""
    count = below = signed(0)
    for row in range(site.rows):
        here, row_end = row * site.columns, (row + 1) * site.columns
        while here < row_end:
            first = here
            while here < row_end and cells[unsigned(here)].ground == Ground.LAND:
                here += 1
            if here == first:
                cells[unsigned(here)].region = 0
                here += 1
                continue
            run = runs[count]
            run.first, run.end, run.joins, run.area = first, here, count, 0
            while runs[below].end <= first - site.columns:
                below += 1
            touched = below
            while runs[touched].first < here - site.columns:
                own, other = _first_run(runs, count), _first_run(runs, touched)
                runs[max(own, other)].joins = min(own, other)
                touched += 1
            count += 1
    return count


@inlined
def _first_run(runs: Table, number: int) -> int:
    """Of a run's region. It shortens the way there as it goes."""
    while runs[number].joins != number:
        runs[number].joins = runs[runs[number].joins].joins
        number = signed(runs[number].joins)
    return number


@compiled
def _label_regions(site: Site, cells: Table, runs: Table, count: int) -> None:
    """Give each cell of land its region's label, or cut it off if that is too small."""
    regions = largest = kept = 0
    for number in range(count):
        run = runs[number]
        if run.joins == number:
            run.label = regions % _REGION_LABELS + 1
            regions += 1
        run.joins = runs[run.joins].joins
        runs[run.joins].area += run.end - run.first
        largest = max(largest, signed(runs[run.joins].area))
    smallest = min(site.landscape.smallest_region / site.cell_size**2, largest)
    for number in range(count):
        run, label = runs[number], runs[runs[number].joins].label
        if runs[run.joins].area >= smallest:
            kept += run.joins == number
            for cell in range(unsigned(run.first), unsigned(run.end)):
                cells[cell].region = label
        else:
            for cell in range(unsigned(run.first), unsigned(run.end)):
                cells[cell].ground, cells[cell].region = Ground.CUT_OFF, 0
    site.is_whole = kept == 1


@compiled
def _find_shores(site: Site, cells: Table, runs: Table, run_count: int, spots: Table) -> int:
    """List a drinking place on the land beside each cell of water that has any."""
    count = gap_start = signed(0)
    columns, rows = site.columns, site.rows
    for run in range(run_count + 1):
        gap_end = signed(runs[run].first) if run < run_count else columns * rows
        row, column = divmod(gap_start, columns)
        for here in range(gap_start, gap_end):
            if cells[unsigned(here)].ground == Ground.WATER:
                count += _add_shore(site, cells, column, row, spots, count)
            row, column = (row + 1, 0) if column + 1 == columns else (row, column + 1)
        gap_start = signed(runs[run].end) if run < run_count else gap_end
    return count


@inlined
def _add_shore(site: Site, cells: Table, column: int, row: int, spots: Table, count: int) -> bool:
    for right, up in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        inside = 0 <= column + right < site.columns and 0 <= row + up < site.rows
        if inside and cells[(row + up) * site.columns + column + right].ground == Ground.LAND:
            x = (column + 0.5 + _TO_DRY_LAND * right) * site.cell_size
            y = (row + 0.5 + _TO_DRY_LAND * up) * site.cell_size
            set_spot(spots[count], x, y, 0.0, count, _WATER_TAG)
            return True
    return False
