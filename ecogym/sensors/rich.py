"""What the rich observations add to the classic ones: threats, company, the ground and itself."""

import math
from typing import TYPE_CHECKING

from ecogym.jit.decorators import compiled, inlined, kernel
from ecogym.jit.intrinsics import unsigned, wide
from ecogym.sensors.base import CompiledSensor, bearing
from ecogym.sensors.writing import (
    clip,
    seen_distance,
    threat_approach,
    write_bearing,
    write_direction,
)
from ecogym.world.animals.senses import species_tag
from ecogym.world.codes import GENE_NAMES, Gene, Ground
from ecogym.world.land.ground import cell_at, is_inside, prefetch_cell
from ecogym.world.records import Table
from ecogym.world.space.index import count_within
from ecogym.world.state import Animal, Index, Site, SpeciesRules, Tables, select

if TYPE_CHECKING:
    from ecogym.world.store import Store

HALF_CROWD = 3.0  # n neighbours of its own kind within earshot are seen as n / (n + this)
WHISKER_STEPS = 4  # cells along each of three rays that feel for obstacles
_LOOK_AHEAD = 4  # animals
_WHISKER = math.sqrt(0.5)  # the sine and cosine of the outer rays' angle, 45 degrees


class Rich(CompiledSensor):
    name = "rich"
    _shows_threats = True

    def __init__(self, steers: bool) -> None:
        self.steers = steers
        self.names = (
            *(() if steers else ("food_distance", "water_distance", "mate_distance")),
            *bearing("threat"),
            *("threat_approach", "prey_moving_ahead", "prey_moving_left", "crowding"),
            *("clear_left", "clear_ahead", "clear_right", "slope_ahead"),
            *("age", "urge", "pregnant", "busy"),
            *(f"trait_{name}" for name in GENE_NAMES[: Gene.NEUTRAL]),
        )

    def _write(self, worlds: "Store", rows: Table, out: Table, at: int) -> None:
        _observe(worlds.tables, rows, self.steers, out, at)


@kernel
def _observe(tables: Tables, rows: Table, steering: bool, out: Table, first: int) -> None:
    capacity = tables.animals.shape[1]
    for slot in range(len(rows)):
        _prefetch_ground(tables, rows[min(slot + _LOOK_AHEAD, len(rows) - 1)])
        number = 0 if rows[slot] < capacity else rows[slot] // capacity
        world = select(tables, number)
        animal, seen = world.animals[rows[slot] - number * capacity], out[slot]
        at = first if steering else _write_distances(seen, first, animal)
        at = _write_company(seen, at, world.site, world.animal_index, animal)
        at = _write_ground(seen, at, world.site, world.cells, animal)
        _write_self(seen, at, world.site, animal, world.species[animal.species])


@inlined
def _prefetch_ground(tables: Tables, row: int) -> None:
    """Along the whiskers of an animal whose turn comes soon."""
    number, own = divmod(unsigned(row), unsigned(tables.animals.shape[1]))
    site, cells, animal = tables.sites[number], tables.cells[number], tables.animals[number, own]
    x, y = animal.heading_x * site.cell_size, animal.heading_y * site.cell_size
    for step in range(1, WHISKER_STEPS + 1):
        left, right = step * _WHISKER * (x - y), step * _WHISKER * (x + y)
        prefetch_cell(site, cells, animal.x + left, animal.y + right)
        prefetch_cell(site, cells, animal.x + right, animal.y - left)
        prefetch_cell(site, cells, animal.x + step * x, animal.y + step * y)


@inlined
def _write_distances(out: Table, at: int, animal: Animal) -> int:
    out[at], out[at + 1] = seen_distance(animal.food), seen_distance(animal.water)
    out[at + 2] = seen_distance(animal.mate)
    return at + 3


@compiled
def _write_company(out: Table, at: int, site: Site, index: Index, animal: Animal) -> int:
    food = animal.food
    at = write_bearing(out, at, animal, animal.threat)
    out[at] = threat_approach(site, animal)
    at = write_direction(out, at + 1, animal, wide(food.step_x), wide(food.step_y))
    earshot = wide(animal.genes[Gene.HEARING_RADIUS])
    others = max(count_within(index, animal.x, animal.y, earshot, species_tag(animal)) - 1, 0)
    out[at] = others / (others + HALF_CROWD)
    return at + 1


@compiled
def _write_ground(out: Table, at: int, site: Site, cells: Table, animal: Animal) -> int:
    x, y = animal.heading_x * site.cell_size, animal.heading_y * site.cell_size
    out[at] = _clear_share(site, cells, animal, (x - y) * _WHISKER, (y + x) * _WHISKER)
    out[at + 1] = _clear_share(site, cells, animal, x, y)
    out[at + 2] = _clear_share(site, cells, animal, (x + y) * _WHISKER, (y - x) * _WHISKER)
    rise = 0.0
    if is_inside(site, animal.x + 2 * x, animal.y + 2 * y):
        rise = cell_at(site, cells, animal.x + 2 * x, animal.y + 2 * y).height
        rise -= cell_at(site, cells, animal.x, animal.y).height
    out[at + 3] = clip(rise / (2 * site.cell_size))
    return at + 4


@compiled
def _clear_share(site: Site, cells: Table, animal: Animal, step_x: float, step_y: float) -> float:
    clear, is_clear = 0, True
    for step in range(1, WHISKER_STEPS + 1):  # with no branch, as obstacles cannot be predicted
        x, y = animal.x + step * step_x, animal.y + step * step_y
        across, up = x * site.cells_per_metre, y * site.cells_per_metre
        inside = (across >= 0) & (across < site.columns) & (up >= 0) & (up < site.rows)
        cell = cells[unsigned((int(up) * site.columns + int(across)) * inside)]
        is_clear &= inside & (cell.ground == Ground.LAND)
        clear += is_clear
    return clear / WHISKER_STEPS


@compiled
def _write_self(out: Table, at: int, site: Site, animal: Animal, species: SpeciesRules) -> None:
    genes = animal.genes
    out[at] = min(animal.age / genes[Gene.AGE_LIMIT], 1.0)
    out[at + 1] = animal.urge / genes[Gene.MAX_URGE]
    out[at + 2] = animal.pregnant
    out[at + 3] = site.time + site.tick_length <= animal.busy_until
    for gene in range(Gene.NEUTRAL.value):
        mean = species.gene_mean[gene]
        out[at + 4 + gene] = clip(genes[gene] / mean - 1) if mean > 0 else 0.0
