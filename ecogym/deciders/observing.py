"""What a policy sees of an animal, in the order of `ecogym.deciders.layouts`.

A writer fills `out` from position `at` and gives the position after what it wrote.
"""

import math

from ecogym.deciders.layouts import PRIORITY, STEERING
from ecogym.jit.decorators import compiled, inlined, kernel
from ecogym.jit.intrinsics import SWEEP_AHEAD, prefetch_lines, wide
from ecogym.world.animals.needs import (
    can_drink,
    can_eat,
    can_flee,
    can_mate,
    energy_share,
    hydration_share,
)
from ecogym.world.animals.senses import species_tag
from ecogym.world.codes import NOBODY, Gene, Intent
from ecogym.world.land.ground import can_stand, cell_at, is_inside, length
from ecogym.world.records import Table
from ecogym.world.space.index import count_within
from ecogym.world.state import Animal, Index, Percept, Site, SpeciesRules, Tables, select

HALF_DISTANCE = 10.0  # m; a distance d is seen as d / (d + this), and nothing at all as 1
HALF_CROWD = 3.0  # likewise for the neighbours of its own kind within earshot
WHISKER_STEPS = 4  # cells along each of three rays that feel for obstacles
_PRIORITY_COUNT, _STEERING_COUNT = len(PRIORITY.observations), len(STEERING.observations)
_LINES_OBSERVED = 4  # of the cache, in an animal's row
_WHISKER = math.sqrt(0.5)  # the sine and cosine of the outer rays' angle, 45 degrees


@kernel
def observe_classic(
    species: Table, animals: Table, rows: Table, steering: bool, out: Table, masks: Table
) -> None:
    for slot in range(len(rows)):
        prefetch_lines(animals, rows[min(slot + SWEEP_AHEAD, len(rows) - 1)], _LINES_OBSERVED)
        animal = animals[rows[slot]]
        write_classic(out[slot], masks[slot], animal, species[animal.species], steering)


@inlined
def write_classic(
    out: Table, mask: Table, animal: Animal, species: SpeciesRules, steering: bool
) -> None:
    """The mask and the classic observation, with which the rich one begins too."""
    _write_mask(mask, animal, species)
    if steering:
        _write_steering(out, animal)
    else:
        _write_priorities(out, animal, mask)


@kernel
def observe_rich(tables: Tables, rows: Table, steering: bool, out: Table) -> None:
    """Write what the rich observations add. `rows` count across all worlds."""
    capacity = tables.animals.shape[1]
    for slot in range(len(rows)):
        number = 0 if rows[slot] < capacity else rows[slot] // capacity
        world = select(tables, number)
        animal, seen = world.animals[rows[slot] - number * capacity], out[slot]
        at = _STEERING_COUNT if steering else _write_distances(seen, _PRIORITY_COUNT, animal)
        at = _write_company(seen, at, world.site, world.animal_index, animal)
        at = _write_ground(seen, at, world.site, world.cells, animal)
        _write_self(seen, at, world.site, animal, world.species[animal.species])


@inlined
def _write_mask(mask: Table, animal: Animal, species: SpeciesRules) -> None:
    mask[Intent.WANDER] = True
    mask[Intent.FOOD] = can_eat(animal, species)
    mask[Intent.WATER] = can_drink(animal, species)
    mask[Intent.MATE] = can_mate(animal)
    mask[Intent.FLEE] = can_flee(animal)


@inlined
def _write_priorities(out: Table, animal: Animal, mask: Table) -> None:
    out[0], out[1] = energy_share(animal), hydration_share(animal)
    out[2], out[3] = mask[Intent.FOOD], mask[Intent.WATER]
    out[4], out[5] = mask[Intent.MATE], mask[Intent.FLEE]


@inlined
def _write_steering(out: Table, animal: Animal) -> None:
    out[0], out[1], out[2] = energy_share(animal), hydration_share(animal), animal.ready
    at = _write_direction(out, 3, animal, wide(animal.step_x), wide(animal.step_y))
    at = write_bearing(out, at, animal, animal.food)
    at = write_bearing(out, at, animal, animal.water)
    write_bearing(out, at, animal, animal.mate)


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
    at = _write_direction(out, at + 1, animal, wide(food.step_x), wide(food.step_y))
    earshot = wide(animal.genes[Gene.HEARING_RADIUS])
    others = max(count_within(index, animal.x, animal.y, earshot, species_tag(animal)) - 1, 0)
    out[at] = others / (others + HALF_CROWD)
    return at + 1


@inlined
def threat_approach(site: Site, animal: Animal) -> float:
    """How fast the threat closes in, as a share of twice the animal's own top speed."""
    threat = animal.threat
    closing = threat.step_x * (animal.x - threat.x) + threat.step_y * (animal.y - threat.y)
    sprint = animal.max_speed * site.tick_length
    return _clip(closing / (2 * sprint * max(threat.distance, 1e-3)))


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
    out[at + 3] = _clip(rise / (2 * site.cell_size))
    return at + 4


@compiled
def _clear_share(site: Site, cells: Table, animal: Animal, step_x: float, step_y: float) -> float:
    for step in range(1, WHISKER_STEPS + 1):
        if not can_stand(site, cells, animal.x + step * step_x, animal.y + step * step_y):
            return (step - 1) / WHISKER_STEPS
    return 1.0


@compiled
def _write_self(out: Table, at: int, site: Site, animal: Animal, species: SpeciesRules) -> None:
    genes = animal.genes
    out[at] = min(animal.age / genes[Gene.AGE_LIMIT], 1.0)
    out[at + 1] = animal.urge / genes[Gene.MAX_URGE]
    out[at + 2] = animal.pregnant
    out[at + 3] = site.time + site.tick_length <= animal.busy_until
    for gene in range(Gene.NEUTRAL.value):
        mean = species.gene_mean[gene]
        out[at + 4 + gene] = _clip(genes[gene] / mean - 1) if mean > 0 else 0.0


@inlined
def write_bearing(out: Table, at: int, animal: Animal, percept: Percept) -> int:
    if percept.row == NOBODY:
        out[at] = out[at + 1] = 0.0
    else:
        _write_direction(out, at, animal, percept.x - animal.x, percept.y - animal.y)
    out[at + 2] = seen_distance(percept)
    return at + 3


@inlined
def _write_direction(out: Table, at: int, animal: Animal, x: float, y: float) -> int:
    """A unit vector in the animal's own frame, or zero."""
    scale = 1 / max(length(x, y), 1e-9)
    out[at] = _clip((x * animal.heading_x + y * animal.heading_y) * scale)
    out[at + 1] = _clip((y * animal.heading_x - x * animal.heading_y) * scale)
    return at + 2


@inlined
def seen_distance(percept: Percept) -> float:
    return 1 - HALF_DISTANCE / (percept.distance + HALF_DISTANCE)


@inlined
def _clip(value: float) -> float:
    return min(max(value, -1.0), 1.0)
