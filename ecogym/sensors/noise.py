"""A scenario's `sensor_noise`. It blurs what is measured, and never makes a thing come or go."""

from typing import TYPE_CHECKING

import numpy as np

from ecogym.jit.decorators import kernel
from ecogym.sensors.base import Sensor
from ecogym.world.chance import Purpose, gaussian, key_for
from ecogym.world.records import Table

if TYPE_CHECKING:
    from ecogym.world.store import Store

_NEARLY = 1 - 1e-6


def blur(worlds: "Store", rows: Table, measures: tuple[Table, Table], out: Table) -> None:
    """`measures` are what `measured` gives."""
    sites, noise = worlds.tables.sites, worlds.sensor_noise
    _blur(sites, worlds.tables.animals, noise, rows, *measures, out)


def measured(sensors: tuple[Sensor, ...]) -> tuple[Table, Table]:
    """The columns, and for each its bounds and the value that stands for nothing."""
    values = [it for own in sensors for it in zip(own.names, own._lower_bounds(), strict=True)]
    columns = np.flatnonzero([it for sensor in sensors for it in sensor._measures()])
    limits = [
        (low, _NEARLY, 1) if name.endswith("_distance") else (low, 1, 0) for name, low in values
    ]
    return columns, np.array(limits, np.float64)[columns]


@kernel
def _blur(
    sites: Table,
    animals: Table,
    noise: Table,
    rows: Table,
    columns: Table,
    limits: Table,
    out: Table,
) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], animals.shape[1])
        key = key_for(sites[number], animals[number, row].id, Purpose.SENSOR_NOISE)
        deviation = noise[min(number, len(noise) - 1)]
        for place in range(len(columns)):
            value = out[slot, columns[place]]
            if deviation and value != limits[place, 2]:
                value += deviation * gaussian(key, columns[place])
                out[slot, columns[place]] = min(max(value, limits[place, 0]), limits[place, 1])
