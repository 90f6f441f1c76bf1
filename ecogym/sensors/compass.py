"""The senses of policies that remember places: a compass and a step counter.

They give no position, so a policy adds up its own steps. A way of v metres east and north is
written as v / (|v| + HALF_DISTANCE), in observations and in goals alike.
"""

from typing import TYPE_CHECKING

from ecogym.jit.decorators import inlined, kernel
from ecogym.jit.intrinsics import wide
from ecogym.sensors.base import CompiledSensor
from ecogym.sensors.writing import seen_distance, threat_approach
from ecogym.world.codes import HALF_DISTANCE, NOBODY, State
from ecogym.world.land.ground import length
from ecogym.world.records import Table
from ecogym.world.state import Animal, Percept

if TYPE_CHECKING:
    from ecogym.world.store import Store

_FARTHEST = 1 - 1e-4  # as written; about 100 km


class Compass(CompiledSensor):
    name = "compass"
    names = (
        *(f"{thing}_{way}" for thing in ("moved", "food", "water") for way in ("east", "north")),
        *("threat_distance", "threat_approach", "food_is_prey", "eating", "drinking", "baffled"),
    )

    def _write(self, worlds: "Store", rows: Table, out: Table, at: int) -> None:
        _observe(worlds.tables.sites, worlds.tables.animals, rows, out, at)


@inlined
def write_way(out: Table, at: int, east: float, north: float) -> int:
    scale = 1 / (length(east, north) + HALF_DISTANCE)
    out[at], out[at + 1] = east * scale, north * scale
    return at + 2


@inlined
def read_way(values: Table, at: int) -> tuple[float, float]:
    east, north = wide(values[at]), wide(values[at + 1])
    scale = HALF_DISTANCE / (1 - min(length(east, north), _FARTHEST))
    return east * scale, north * scale


@kernel
def _observe(sites: Table, animals: Table, rows: Table, out: Table, first: int) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], animals.shape[1])
        site, animal, seen = sites[number], animals[number, row], out[slot]
        at = write_way(seen, first, wide(animal.step_x), wide(animal.step_y))
        at = _write_way_to(seen, at, animal, animal.food)
        at = _write_way_to(seen, at, animal, animal.water)
        seen[at], seen[at + 1] = seen_distance(animal.threat), threat_approach(site, animal)
        seen[at + 2], seen[at + 3] = animal.hunting, animal.state == State.EATING
        seen[at + 4] = animal.state == State.DRINKING
        seen[at + 5] = site.time + site.tick_length <= animal.baffled_until


@inlined
def _write_way_to(out: Table, at: int, animal: Animal, percept: Percept) -> int:
    if percept.row == NOBODY:
        return write_way(out, at, 0.0, 0.0)
    return write_way(out, at, percept.x - animal.x, percept.y - animal.y)
