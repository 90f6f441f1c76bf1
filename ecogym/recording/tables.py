"""Events and the pedigree: gathered as raw rows on each tick, and written as Parquet in bulk."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ecogym.errors import require_extra
from ecogym.files import damage_reported, replacing
from ecogym.recording.folder import RunFolder
from ecogym.recording.manifest import FORMAT_VERSION
from ecogym.simulation.simulation import Simulation
from ecogym.simulation.views import Columns
from ecogym.world.codes import GENE_NAMES, Cause, Happening, names
from ecogym.world.records import Table
from ecogym.world.state import Animal, Event

_NEWCOMER = np.isin(np.arange(len(Happening)), [Happening.ARRIVAL, Happening.BIRTH])
_NAMED = ("event", "species", "cause", "decider")


class Ledger:
    """What has happened since the last part was written.

    Rows are kept as bytes, because NumPy copies records field by field, which costs much of a tick.
    """

    def __init__(self, simulation: Simulation) -> None:
        require_extra("analysis", "pyarrow")
        self._simulation = simulation
        self._next_id = self._ids_given()
        self.clear()

    def clear(self) -> None:
        self._events, self._animals = bytearray(), bytearray()
        self._times: list[float] = []
        self._counts: list[int] = []

    @property
    def size(self) -> int:
        return len(self._events) + len(self._animals)

    def _ids_given(self) -> int:
        return int(self._simulation._worlds.tables.sites["next_animal_id"][0])

    def take_founders(self) -> None:
        """Enter everyone alive, and their arrival if that is all that has happened so far."""
        worlds = self._simulation._worlds
        self._animals += worlds.living_animals(0).tobytes()
        happenings = worlds.latest_events(0)["happening"]
        if np.count_nonzero(happenings == Happening.ARRIVAL) == self._next_id:
            self._take_events(worlds.latest_events(0))

    def take_latest(self) -> None:
        """Enter the last tick or change. Call it before rows are sorted."""
        worlds = self._simulation._worlds
        events = worlds.latest_events(0)
        self._take_events(events)
        if (next_id := self._ids_given()) != self._next_id:
            self._next_id = next_id
            rows = events["subject_row"].compress(_NEWCOMER.take(events["happening"]))
            self._animals += worlds.animals.take(rows).tobytes()

    def _take_events(self, events: Table) -> None:
        self._events += events.tobytes()
        self._times.append(self._simulation.time)
        self._counts.append(len(events))

    def write(self, folder: RunFolder, number: int) -> None:
        _write(folder.part("events", number), self._event_columns())
        _write(folder.part("pedigree", number), self._pedigree_columns())

    def _event_columns(self) -> dict[str, Any]:
        events = np.frombuffer(bytes(self._events), Event.dtype)
        fields = [it for it in Event.dtype.names or () if it not in ("happening", *_NAMED)]
        return {
            "time": np.repeat(np.array(self._times, float), np.array(self._counts, int)),
            "event": _named(events["happening"], names(Happening)),
            "cause": _named(events["cause"], names(Cause)),
            **self._identity(events),
            **{name: events[name] for name in fields if not name.endswith("_row")},
        }

    def _pedigree_columns(self) -> dict[str, Any]:
        animals = np.frombuffer(bytes(self._animals), Animal.dtype)
        animals = animals.take(np.argsort(animals["id"]))
        return {
            "id": animals["id"],
            **self._identity(animals),
            **{name: animals[name] for name in ("mother", "father", "born_at", "generation")},
            **dict(zip(GENE_NAMES, animals["genes"].T, strict=True)),
        }

    def _identity(self, rows: Table) -> dict[str, Any]:
        return {
            "species": _named(rows["species"], list(self._simulation.scenario.species)),
            "decider": _named(rows["decider"], self._simulation._roster.names, negative="agent"),
        }


def _named(codes: Table, choices: Sequence[str], negative: str = "") -> Any:
    import pyarrow as pa

    return pa.array([*choices, negative]).take(np.mod(codes, len(choices) + 1, dtype=np.int32))


def _write(path: Path, columns: dict[str, Any]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pa.table(columns, metadata={"ecogym_format": str(FORMAT_VERSION)})
    with replacing(path) as temporary, temporary.open("wb") as file:
        pq.write_table(table, file, use_dictionary=_NAMED, write_page_checksum=True)


def read_parts(paths: Sequence[Path]) -> Columns:
    require_extra("analysis", "pyarrow")
    import pyarrow as pa
    import pyarrow.parquet as pq

    parts = []
    for path in paths:
        with damage_reported(path, "Parquet"), path.open("rb") as file:
            parts.append(pq.ParquetFile(file, page_checksum_verification=True).read())
    table = pa.concat_tables(parts)
    return {
        name: table[name].to_numpy().astype(str)
        if name in _NAMED
        else table[name].to_numpy().copy()
        for name in table.column_names
    }
