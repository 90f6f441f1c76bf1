"""Bringing older saves up to the current format, one version at a time."""

from collections.abc import Callable
from typing import Any

from ecogym.world.records import Table

Header = dict[str, Any]
Arrays = dict[str, Table]


def _from_1(header: Header, arrays: Arrays) -> None:
    """Version 2 has users' mechanisms, and gives the built-in ones' tables an axis of worlds."""
    header["mechanisms"] = []
    for name, array in arrays.items():
        if name.startswith("burrows."):
            arrays[name] = array.reshape(1, -1)
        elif name.startswith(("commons.", "habits.", "corpses.", "stems.")):
            arrays[name] = array[None]


_STEPS: dict[int, Callable[[Header, Arrays], None]] = {1: _from_1}
FILE_VERSION = len(_STEPS) + 1


def migrate(header: Header, arrays: Arrays) -> None:
    """In place."""
    for version in range(header["version"], FILE_VERSION):
        _STEPS[version](header, arrays)
