"""The time of day and of year."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ecogym.jit.decorators import kernel
from ecogym.sensors.base import ConfiguredSensor
from ecogym.world.records import Table

if TYPE_CHECKING:
    from ecogym.world.store import Store


class Clock(ConfiguredSensor):
    """The daylight and the drought, from 0 to 1, and how far the day and the year have gone round.

    A day begins at noon, and a year in mid-spring. Without a `[climate]` it is always that moment.

    Example:
        >>> env = ecogym.make("RabbitPriority-v0", observation=["classic", ecogym.sensors.Clock()])
        >>> float(env.reset(seed=0)[0][env.layout.index("daylight")])
        1.0
    """

    names = ("daylight", "drought", "day_sine", "day_cosine", "year_sine", "year_cosine")

    def __init__(self) -> None:
        self.name = "Clock()"

    def _write(self, worlds: Store, rows: Table, out: Table, at: int) -> None:
        if worlds.climate:
            _observe(worlds.climate.weather, worlds.capacity.animals, rows, out, at)
        else:
            out[:, at : at + len(self.names)] = (1, 0, 0, 1, 0, 1)


@kernel
def _observe(weathers: Table, capacity: int, rows: Table, out: Table, at: int) -> None:
    for slot in range(len(rows)):
        seen = out[slot]
        if slot and rows[slot] // capacity == rows[slot - 1] // capacity:
            for column in range(at, at + 6):
                seen[column] = out[slot - 1, column]
            continue
        weather = weathers[rows[slot] // capacity]
        day, year = 2 * math.pi * weather.day, 2 * math.pi * weather.year
        seen[at], seen[at + 1] = weather.daylight, weather.drought
        seen[at + 2], seen[at + 3] = math.sin(day), math.cos(day)
        seen[at + 4], seen[at + 5] = math.sin(year), math.cos(year)
