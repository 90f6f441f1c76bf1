"""What an animal feels of its own body and motion."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ecogym.jit.decorators import kernel
from ecogym.jit.intrinsics import wide
from ecogym.sensors.base import ConfiguredSensor
from ecogym.sensors.compass import write_way
from ecogym.world.land.ground import length
from ecogym.world.records import Table

if TYPE_CHECKING:
    from ecogym.world.store import Store

_TIRELESS = np.empty(0, np.float32)


class Body(ConfiguredSensor):
    """Its own `stamina`, `speed` and `visibility` as shares of the most, and where it is going.

    `facing_east` and `facing_north` are its heading. `stepped_east` and `stepped_north` are its
    last step v, as v / (|v| + 10 m), so that a policy with memory can find its way back to a place.
    Stamina is 1 without `[effort]`, and visibility without `[stealth]`.

    Example:
        >>> env = ecogym.make("RabbitSteering-v0", observation=["classic", ecogym.sensors.Body()])
        >>> float(env.reset(seed=0)[0][env.layout.index("stamina")])
        1.0
    """

    names = (
        *("stamina", "speed", "visibility"),
        *("facing_east", "facing_north", "stepped_east", "stepped_north"),
    )

    def __init__(self) -> None:
        self.name = "Body()"

    def _write(self, worlds: Store, rows: Table, out: Table, at: int) -> None:
        fatigue = worlds.effort.fatigue if worlds.effort else _TIRELESS
        _observe(worlds.tables.sites, worlds.animals, fatigue, rows, out, at)


@kernel
def _observe(
    sites: Table, animals: Table, fatigue: Table, rows: Table, out: Table, at: int
) -> None:
    capacity = len(animals) // len(sites)
    for slot in range(len(rows)):
        animal, seen = animals[rows[slot]], out[slot]
        sprint = animal.max_speed * sites[rows[slot] // capacity].tick_length
        seen[at] = 1 - fatigue[rows[slot]] if len(fatigue) else 1.0
        seen[at + 1] = min(length(animal.step_x, animal.step_y) / sprint, 1.0)
        seen[at + 2] = 1 - animal.concealed
        seen[at + 3], seen[at + 4] = animal.heading_x, animal.heading_y
        write_way(seen, at + 5, wide(animal.step_x), wide(animal.step_y))
