"""Events and the pedigree: gathered as raw rows on each tick, and written in bulk."""

import numpy as np

from ecogym.errors import require_extra
from ecogym.recording.folder import RunFolder
from ecogym.recording.parquet import Named, write_part
from ecogym.simulation.simulation import Simulation
from ecogym.world.codes import GENE_NAMES, Cause, Happening, names
from ecogym.world.records import Table
from ecogym.world.state import Animal, Event


class Ledger:
    """What has happened since the last part was written.

    Rows are copied as bytes, through views made beforehand. NumPy's handling of records would cost
    a twentieth of a meadow's tick.
    """

    def __init__(self, simulation: Simulation) -> None:
        require_extra("analysis", "pyarrow")
        self._simulation = simulation
        self._look_at_tables()
        self._ids_taken = self._ids_given.item()
        self.clear()

    def _look_at_tables(self) -> None:
        self._tables = tables = self._simulation._worlds.tables
        self._event_bytes = tables.events[0].view(np.uint8).data
        self._animal_bytes = tables.animals[0].view(np.uint8).data
        self._time, self._ids_given = tables.sites["time"], tables.sites["next_animal_id"]
        self._event_count, self._rows = tables.sites["event_count"], tables.sites["animal_count"]

    def clear(self) -> None:
        self._events, self._animals = bytearray(), bytearray()
        self._times: list[float] = []
        self._counts: list[int] = []

    @property
    def size(self) -> int:
        return len(self._events) + len(self._animals)

    def take_founders(self) -> None:
        """Enter everyone alive, and their arrival if that is all that has happened so far."""
        worlds = self._simulation._worlds
        living = worlds.living_animals(0)
        self._animals += living.take(np.argsort(living["id"])).tobytes()
        arrivals = np.count_nonzero(worlds.latest_events(0)["happening"] == Happening.ARRIVAL)
        if arrivals == self._ids_taken:
            self.take_latest()

    def take_latest(self) -> None:
        """Enter the last tick or change. Until rows are sorted, its newcomers are the last."""
        if self._simulation._worlds.tables is not self._tables:  # storage has grown
            self._look_at_tables()
        count = self._event_count.item()
        self._events += self._event_bytes[: count * Event.dtype.itemsize]
        self._times.append(self._time.item())
        self._counts.append(count)
        if newcomers := self._ids_given.item() - self._ids_taken:
            self._ids_taken += newcomers
            end, size = self._rows.item(), Animal.dtype.itemsize
            self._animals += self._animal_bytes[(end - newcomers) * size : end * size]

    def write(self, folder: RunFolder, number: int) -> None:
        write_part(folder.part("events", number), self._event_columns())
        write_part(folder.part("pedigree", number), self._pedigree_columns())

    def _event_columns(self) -> dict[str, Table | Named]:
        events = np.frombuffer(bytes(self._events), Event.dtype)
        named = {
            "event": Named(events["happening"], names(Happening)),
            "cause": Named(events["cause"], names(Cause)),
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
        return {
            "id": animals["id"],
            **self._identity(animals),
            **{name: animals[name] for name in ("mother", "father", "born_at", "generation")},
            **dict(zip(GENE_NAMES, animals["genes"].T, strict=True)),
        }

    def _identity(self, rows: Table) -> dict[str, Named]:
        return {
            "species": Named(rows["species"], list(self._simulation.scenario.species)),
            "decider": Named(rows["decider"], self._simulation._roster.names, negative="agent"),
        }
