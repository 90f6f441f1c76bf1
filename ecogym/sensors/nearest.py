"""The nearest few things of one kind that an animal perceives."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ecogym.errors import EcogymError, choose, whole_number
from ecogym.jit.decorators import compiled, inlined, kernel
from ecogym.jit.intrinsics import unsigned, wide
from ecogym.jit.simd import LANES, NO_LANE
from ecogym.sensors.base import CompiledSensor, bearing
from ecogym.sensors.writing import clip, write_direction
from ecogym.settings import fold
from ecogym.world.animals.needs import energy_share
from ecogym.world.animals.senses import (
    ANY_REGION,
    ANY_SPOT,
    DEAF,
    NOTHING_YET,
    Query,
    is_perceived,
    next_in_range,
)
from ecogym.world.codes import HALF_DISTANCE, NOBODY, Gene
from ecogym.world.land.ground import length
from ecogym.world.plants import ripeness
from ecogym.world.records import Table
from ecogym.world.state import Animal, Index, Tables, World, select

if TYPE_CHECKING:
    from ecogym.scenario.scenario import Scenario
    from ecogym.world.store import Store

MOST_THINGS = 64
_VALUES = ("seen", *(it[1:] for it in bearing("")), "moving_ahead", "moving_left", "condition")
_WIDTH = len(_VALUES)
_ANIMALS, _PLANTS, _SHORES = range(3)
_BY_AGE = np.empty((0, 0), np.float32)  # in place of the ripeness of each woody plant


class Nearest(CompiledSensor):
    """The `count` nearest things of one `kind` that an animal sees or hears, the nearest first.

    Cones, ranges and sight lines hold as for every other sense. Each thing has seven values, named
    as in `wolf_0_seen`:

    - `seen`: 1, or 0 if there are not so many. Then `distance` is 1 and the others are 0.
    - `ahead`, `left`: its direction, as a unit vector in the observer's frame.
    - `distance`: d / (d + 10 m).
    - `moving_ahead`, `moving_left`: its velocity in that frame, as a share of twice the observer's
      top speed.
    - `condition`: an animal's share of a full store of energy, a plant's ripeness, or 1 for water.
      A woody plant is ripe once it has a fruit, or if its kind bears none, once it is grown.

    Args:
        kind: A species or a plant of the scenario, or "water" for points on the shore.
        count: From 1 to 64.

    Example:
        >>> wolves = ecogym.sensors.Nearest("wolf", 2)
        >>> wolves.names[:4]
        ('wolf_0_seen', 'wolf_0_ahead', 'wolf_0_left', 'wolf_0_distance')
        >>> env = ecogym.make("RabbitSteering-v0", observation=["rich", wolves])
    """

    def __init__(self, kind: str, count: int = 1) -> None:
        if not (isinstance(kind, str) and kind.strip()):
            raise EcogymError(f"Nearest takes the name of a species or a plant, not {kind!r}.")
        self.kind, self.count = str(fold(kind)), whole_number("count", count, 1, MOST_THINGS)
        self.name = f"Nearest({self.kind}, {self.count})"
        self.names = tuple(f"{self.kind}_{n}_{it}" for n in range(self.count) for it in _VALUES)

    def _target(self, scenario: Scenario) -> tuple[int, int]:
        """Which index to look in, and for which tags."""
        for sort, kinds in ((_ANIMALS, scenario.species), (_PLANTS, scenario.plants)):
            if self.kind in kinds:
                return sort, 1 << list(kinds).index(self.kind)
        choose(f"kind for the sensor {self.name}:", self.kind, [*scenario.kinds, "water"])
        return _SHORES, ANY_SPOT

    def _require_fit(self, scenario: Scenario) -> None:
        self._target(scenario)

    def _write(self, worlds: Store, rows: Table, out: Table, at: int) -> None:
        sights = worlds.animals["genes"][rows, Gene.VIEW_RADIUS]
        if worlds.society:
            sights *= worlds.society.keenness(rows)
        plant, ripe = worlds.scenario.plants.get(self.kind), _BY_AGE
        if worlds.woodland and plant and plant.woody:
            ripe = worlds.woodland.flora.stems["fruit" if plant.fruit else "growth"]
        sort, tags = self._target(worlds.scenario)
        _observe(worlds.tables, rows, sights, ripe, sort, tags, self.count, out, at)

    def _lower_bounds(self) -> list[float]:
        return [-1.0 if it.endswith(("ahead", "left")) else 0.0 for it in _VALUES] * self.count

    def _header(self) -> dict[str, Any]:
        return {"type": "nearest", "kind": self.kind, "count": self.count}


@kernel
def _observe(
    tables: Tables,
    rows: Table,
    sights: Table,
    ripe: Table,
    sort: int,
    tags: int,
    count: int,
    out: Table,
    first: int,
) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], tables.animals.shape[1])
        world, seen = select(tables, number), out[slot]
        animal = world.animals[row]
        for at in range(first, first + count * _WIDTH, _WIDTH):
            for value in range(_WIDTH):
                seen[at + value] = 0.0
            seen[at + 3] = 1.0  # the distance of nothing
        hearing = DEAF if sort == _PLANTS else wide(animal.genes[Gene.HEARING_RADIUS])
        query = Query(tags, hearing, ANY_REGION, row if sort == _ANIMALS else NOBODY)
        end, radius = first + count * _WIDTH, max(wide(sights[slot]), hearing)
        if sort == _ANIMALS:
            _list(
                world,
                world.animal_index,
                animal,
                query,
                radius,
                ripe,
                number,
                sort,
                seen,
                first,
                end,
            )
        elif sort == _PLANTS:
            _list(
                world,
                world.plant_index,
                animal,
                query,
                radius,
                ripe,
                number,
                sort,
                seen,
                first,
                end,
            )
        else:
            _list(
                world,
                world.shore_index,
                animal,
                query,
                radius,
                ripe,
                number,
                sort,
                seen,
                first,
                end,
            )


@compiled
def _list(
    world: World,
    index: Index,
    animal: Animal,
    query: Query,
    radius: float,
    ripe: Table,
    world_number: int,
    sort: int,
    out: Table,
    at: int,
    end: int,
) -> None:
    eye = (animal.x, animal.y, world.species[animal.species].eye_height)
    rank, number = NOTHING_YET, 0
    while at < end:
        rank, number = next_in_range(index, animal, query, radius, (rank, number))
        if rank == NO_LANE:
            return
        block, lane = index.blocks[unsigned(number)], unsigned(rank % LANES)
        x, y = wide(block.x[lane]), wide(block.y[lane])
        distance, target = length(x - animal.x, y - animal.y), (x, y, wide(block.height[lane]))
        if distance <= radius and is_perceived(
            world.site, world.cells, query, eye, target, distance
        ):
            out[at] = 1.0
            write_direction(out, at + 1, animal, x - animal.x, y - animal.y)
            out[at + 3] = distance / (distance + HALF_DISTANCE)
            _write_state(out, at + 4, world, animal, sort, block.row[lane])
            if len(ripe):
                out[at + 6] = min(ripe[world_number, block.row[lane]], 1.0)
            at += _WIDTH


@inlined
def _write_state(out: Table, at: int, world: World, animal: Animal, sort: int, row: int) -> None:
    """The motion and the condition of one thing."""
    condition = 1.0
    if sort == _ANIMALS:
        other, scale = world.animals[row], 1 / (2 * animal.max_speed * world.site.tick_length)
        east, north = other.step_x * scale, other.step_y * scale
        out[at] = clip(east * animal.heading_x + north * animal.heading_y)
        out[at + 1] = clip(north * animal.heading_x - east * animal.heading_y)
        condition = energy_share(other)
    elif sort == _PLANTS:
        plant = world.plants[row]
        condition = ripeness(world.site, plant, world.plant_kinds[plant.kind])
    out[at + 2] = min(max(condition, 0.0), 1.0)
