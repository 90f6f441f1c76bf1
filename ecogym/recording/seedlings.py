"""The pedigree of woody plants."""

import numpy as np

from ecogym.recording.parquet import Gathered, Named
from ecogym.world.columns import Column
from ecogym.world.records import Table
from ecogym.world.store import Store


class Seedlings:
    """The woody plants that have come up since the last part was written."""

    def __init__(self, worlds: Store) -> None:
        self._worlds = worlds
        self._ids_taken = worlds.tables.sites["next_plant_id"].item()
        self.clear()

    def _columns(self) -> dict[str, Column]:
        assert self._worlds.woodland
        return self._worlds.woodland.lineage

    def clear(self) -> None:
        self._gathered = Gathered(list(self._columns()), self._columns())

    @property
    def size(self) -> int:
        return self._gathered.size

    def take_latest(self) -> None:
        if self._worlds.tables.sites["next_plant_id"].item() > self._ids_taken:
            self.take(self._ids_taken)

    def take(self, since: int) -> None:
        """Enter those with an id of at least `since`."""
        tables, woodland = self._worlds.tables, self._worlds.woodland
        assert woodland
        ids = tables.plants["id"][0, : tables.sites["plant_count"].item()]
        rows = np.flatnonzero(ids >= since)
        rows = rows[woodland.is_woody(rows)]
        self._gathered.take(woodland.lineage, rows[np.argsort(ids[rows])])
        self._ids_taken = tables.sites["next_plant_id"].item()

    def columns(self) -> dict[str, Table | Named]:
        columns = self._gathered.columns()
        return columns | {
            "kind": Named(np.asarray(columns["kind"]), list(self._worlds.scenario.plants))
        }
