"""Where every animal has lately been, so that any of them has a path when it is picked."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ecogym.world.codes import State
from ecogym.world.records import Table
from ecogym.world.store import Store

MOST_TICKS = 120
MOST_PRINTS = 2_000_000  # in all ticks together


class Prints(NamedTuple):
    ids: Table
    poses: Table  # x, y, heading_x, heading_y


class Tracks:
    def __init__(self) -> None:
        self._ticks: deque[Prints] = deque(maxlen=MOST_TICKS)

    def clear(self) -> None:
        self._ticks.clear()

    def take_in(self, worlds: Store) -> None:
        animals = worlds.animals[: worlds.tables.sites["animal_count"][0]]
        ids = np.where(animals["state"] == State.DEAD, -1, animals["id"])
        fields = [animals[name] for name in ("x", "y", "heading_x", "heading_y")]
        self._ticks.append(Prints(ids, np.stack(fields, axis=1, dtype=np.float32)))
        while len(self._ticks) > 2 and len(self._ticks) * len(ids) > MOST_PRINTS:
            self._ticks.popleft()

    def path(self, id: int) -> Table:
        """An animal's places, the oldest first, shape (ticks, 2)."""
        places = [poses[ids == id, :2] for ids, poses in self._ticks]
        return np.concatenate([np.empty((0, 2)), *places])

    def before(self, ids: Table, now: Table) -> Table:
        """The poses of some animals a tick ago. Those who were not there have those of `now`."""
        if len(self._ticks) < 2 or not len(self._ticks[-2].ids):
            return now
        old = self._ticks[-2]
        order = np.argsort(old.ids)
        slots = order[np.searchsorted(old.ids, ids, sorter=order).clip(max=len(order) - 1)]
        return np.where((old.ids[slots] == ids)[:, None], old.poses[slots], now)
