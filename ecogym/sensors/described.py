"""Built-in sensors from the tables that describe them in recipes, specs and policies' files."""

import inspect
from collections.abc import Mapping
from typing import Any

from ecogym import sensors
from ecogym.errors import EcogymError, choose
from ecogym.sensors.base import ConfiguredSensor

TYPES: dict[str, type[ConfiguredSensor]] = {
    name.lower(): getattr(sensors, name) for name in sensors.__all__ if name != "Sensor"
}


def described(table: Mapping[str, Any]) -> ConfiguredSensor:
    if not isinstance(table.get("type"), str):
        raise EcogymError(
            f'A sensor is written {{ type = "nearest", kind = "wolf", count = 2 }}, not {table}.'
        )
    name = choose("type of sensor", table["type"], TYPES)
    known = inspect.signature(TYPES[name]).parameters
    given = {
        choose(f"setting of {name}", key, known): table[key] for key in table.keys() - {"type"}
    }
    for key in known.keys() - given.keys():
        if known[key].default is inspect.Parameter.empty:
            raise EcogymError(f"A sensor of the type {name} needs its {key}.")
    return TYPES[name](**given)
