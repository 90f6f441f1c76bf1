"""The nearest few things of one kind that an animal perceives."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ecogym.errors import EcogymError, choose, whole_number
from ecogym.jit.decorators import kernel
from ecogym.sensors.base import ConfiguredSensor
from ecogym.sensors.things import (
    EVERY_TAG,
    VALUES,
    WIDTH,
    Context,
    Sort,
    context_of,
    describe,
    describe_nothing,
    gather,
    pick_nearest,
    room_for_things,
    senses_of,
)
from ecogym.settings import fold
from ecogym.world.animals.senses import ANY_REGION
from ecogym.world.records import Table
from ecogym.world.state import Tables, select

if TYPE_CHECKING:
    from ecogym.scenario.scenario import Scenario
    from ecogym.world.store import Store

MOST_THINGS = 64


class Nearest(ConfiguredSensor):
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
        self.names = tuple(f"{self.kind}_{n}_{it}" for n in range(self.count) for it in VALUES)

    def _target(self, scenario: Scenario) -> tuple[int, int]:
        """Which index to look in, and for which tags."""
        for sort, kinds in ((Sort.ANIMAL, scenario.species), (Sort.PLANT, scenario.plants)):
            if self.kind in kinds:
                return sort.value, 1 << list(kinds).index(self.kind)
        choose(f"kind for the sensor {self.name}:", self.kind, [*scenario.kinds, "water"])
        return Sort.SHORE.value, EVERY_TAG

    def _require_fit(self, scenario: Scenario) -> None:
        self._target(scenario)

    def _write(self, worlds: Store, rows: Table, out: Table, at: int) -> None:
        context, wanted = context_of(worlds, rows), (*self._target(worlds.scenario), self.count)
        found = room_for_things(worlds, of_shores=wanted[0] == Sort.SHORE)
        _observe(worlds.tables, rows, context, wanted, found, out, at)

    def _lower_bounds(self) -> list[float]:
        return [-1.0 if it.endswith(("ahead", "left")) else 0.0 for it in VALUES] * self.count


@kernel
def _observe(
    tables: Tables,
    rows: Table,
    context: Context,
    wanted: tuple[int, int, int],
    found: Table,
    out: Table,
    first: int,
) -> None:
    sort, tags, count = wanted
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], tables.animals.shape[1])
        world, seen = select(tables, number), out[slot]
        animal = world.animals[row]
        senses = senses_of(world.site, animal, row, context, slot, ANY_REGION)
        in_range = gather(world, animal, senses, sort, tags, found, 0)
        kept = pick_nearest(world, animal, senses, found, in_range, count)
        for rank in range(count):
            if rank < kept:
                describe(seen, first + rank * WIDTH, world, number, context, animal, found[rank])
            else:
                describe_nothing(seen, first + rank * WIDTH)
