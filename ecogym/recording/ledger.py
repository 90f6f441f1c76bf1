"""Events and the pedigree: gathered as raw rows on each tick, and written in bulk."""

from pathlib import Path

import numpy as np

from ecogym.errors import require_extra
from ecogym.recording.folder import RunFolder
from ecogym.recording.parquet import Gathered, Named, write_part
from ecogym.recording.seedlings import Seedlings
from ecogym.simulation.simulation import Simulation
from ecogym.world.codes import GENE_NAMES, Happening, names
from ecogym.world.records import Table
from ecogym.world.state import Animal, Event


class Ledger:
    """What has happened since the last part was written.

    Rows are copied as bytes, through views made beforehand. NumPy's handling of records would cost
    a twentieth of a meadow's tick.
    """

    def __init__(self, simulation: Simulation) -> None:
        require_extra("analysis", "pyarrow")
        self._worlds, self._deciders = simulation.engine.worlds, simulation.engine.roster.names
        plugins = self._worlds.plugins_as_shown
        self._added_names = [name for plugin in plugins for name in plugin.pedigree_columns]
        self._look_at_tables()
        self._ids_taken = self._ids_given.item()
        self._seedlings = Seedlings(self._worlds) if simulation.scenario.woodland else None
        self.clear()

    def _look_at_tables(self) -> None:
        self._tables = tables = self._worlds.tables
        self._event_bytes = tables.events[0].view(np.uint8).data
        self._animal_bytes = tables.animals[0].view(np.uint8).data
        self._time, self._ids_given = tables.sites["time"], tables.sites["next_animal_id"]
        self._event_count, self._rows = tables.sites["event_count"], tables.sites["animal_count"]

    def clear(self) -> None:
        self._events, self._animals = bytearray(), bytearray()
        self._added = Gathered(self._added_names, self._worlds.animal_columns)
        self._times: list[float] = []
        self._counts: list[int] = []
        if self._seedlings:
            self._seedlings.clear()

    @property
    def size(self) -> int:
        plants = self._seedlings.size if self._seedlings else 0
        return len(self._events) + len(self._animals) + self._added.size + plants

    def take_founders(self) -> None:
        """Enter everyone alive, and their arrival if that is all that has happened so far."""
        worlds = self._worlds
        rows = worlds.living_rows(0)
        rows = rows[np.argsort(worlds.animals["id"][rows])]
        self._animals += worlds.animals.take(rows).tobytes()
        self._added.take(worlds.animal_columns, rows)
        if self._seedlings:
            self._seedlings.take(since=0)
        arrivals = np.count_nonzero(worlds.latest_events(0)["happening"] == Happening.ARRIVAL)
        if arrivals == self._ids_taken:
            self.take_latest()

    def take_latest(self) -> None:
        """Enter the last tick or change. Until rows are sorted, its newcomers are the last."""
        if self._worlds.tables is not self._tables:  # storage has grown
            self._look_at_tables()
        count = self._event_count.item()
        self._events += self._event_bytes[: count * Event.dtype.itemsize]
        self._times.append(self._time.item())
        self._counts.append(count)
        if newcomers := self._ids_given.item() - self._ids_taken:
            self._ids_taken += newcomers
            end, size = self._rows.item(), Animal.dtype.itemsize
            self._animals += self._animal_bytes[(end - newcomers) * size : end * size]
            if self._added_names:
                self._added.take(self._worlds.animal_columns, np.arange(end - newcomers, end))
        if self._seedlings:
            self._seedlings.take_latest()

    def write(self, folder: RunFolder, number: int) -> list[Path]:
        """The first part of a table gives its columns. A later one is left out if it is empty."""
        tables = {}
        if self._events or not number:
            tables["events"] = self._event_columns()
        if self._animals or not number:
            tables["pedigree"] = self._pedigree_columns()
        if self._seedlings and (self._seedlings.size or not number):
            tables["plant-pedigree"] = self._seedlings.columns()
        for name, columns in tables.items():
            write_part(folder.part(name, number), columns)
        return [folder.part(name, number) for name in tables]

    def _event_columns(self) -> dict[str, Table | Named]:
        events = np.frombuffer(bytes(self._events), Event.dtype)
        named = {
            "event": Named(events["happening"], names(Happening)),
            "cause": Named(events["cause"], self._worlds.causes),
            **self._identity(events),
        }
        fields = [it for it in Event.dtype.names or () if it not in ("happening", *named)]
        return {
            "time": np.repeat(np.array(self._times, float), np.array(self._counts, int)),
            **named,
            **{name: events[name] for name in fields if not name.endswith("_row")},
        }

    def _pedigree_columns(self) -> dict[str, Table | Named]:
        animals = np.frombuffer(bytes(self._animals), Animal.dtype)
        columns: dict[str, Table | Named] = {
            "id": animals["id"],
            **self._identity(animals),
            **{name: animals[name] for name in ("mother", "father", "born_at", "generation")},
            **dict(zip(GENE_NAMES, animals["genes"].T, strict=True)),
        }
        return columns | self._added.columns()

    def _identity(self, rows: Table) -> dict[str, Named]:
        return {
            "species": Named(rows["species"], list(self._worlds.scenario.species)),
            "decider": Named(rows["decider"], self._deciders, negative="agent"),
        }
