"""A simulation that tells a watcher of every tick and change, whoever calls for it.

An observer of `Simulation.run` would not do: `spawn` and `remove` overwrite the event table, and
callers also `step` by themselves.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, cast

import numpy as np

from ecogym.deciders.roster import Deciders
from ecogym.errors import EcogymError
from ecogym.recording.manifest import Change
from ecogym.runtime.interrupts import uninterrupted
from ecogym.simulation.simulation import Simulation
from ecogym.world.records import Table


class Watcher(Protocol):
    def _before_tick(self) -> None: ...

    def _take_events(self) -> None: ...

    def _take_change(self, change: Change) -> None: ...


class Watched(Simulation):
    _watcher: Watcher
    _unfinished: int
    """How many ticks and changes were begun and not ended, as after a second Ctrl-C."""

    def _advance(self) -> None:
        self._unfinished += 1
        try:
            self._watcher._before_tick()
            super()._advance()
        except (EcogymError, MemoryError):  # a failed write, policy or allocation changes nothing
            self._unfinished -= 1
            raise
        self._watcher._take_events()

    def _tidy(self) -> Table | None:
        new_rows = super()._tidy()
        self._unfinished -= 1
        return new_rows

    def _take_in_changes(self) -> None:
        super()._take_in_changes()
        self._watcher._take_events()

    @uninterrupted
    def spawn(self, species: str, count: int = 1, **options: Any) -> Table:
        with self._changing():
            ids = super().spawn(species, count, **options)
            animals = self.animals()
            deciders = Counter(animals["decider"][np.isin(animals["id"], ids)].tolist())
            shares = {name: own / len(ids) for name, own in deciders.items()}
            self._note("spawn", species, len(ids), shares, options.get("at"))
        return ids

    @uninterrupted
    def remove(self, ids: int | Iterable[int]) -> None:
        with self._changing():
            super().remove(ids)
            for species, count in Counter(self.events()["species"].tolist()).items():
                self._note("remove", species, count, {})

    @uninterrupted
    def set_decider(self, species: str, decider: Deciders) -> None:
        with self._changing():
            super().set_decider(species, decider)
            kind = self._species(species)
            shares = {self._roster.names[it]: share for it, share in self._mixes[kind].items()}
            self._note("set_decider", species, len(self._living(kind)), shares)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self._unfinished += 1
        try:
            yield
        except (EcogymError, MemoryError):  # a refused change is not made
            self._unfinished -= 1
            raise
        self._unfinished -= 1

    def _note(
        self, action: Any, species: str, count: int, deciders: dict[str, float], at: Any = None
    ) -> None:
        name = list(self.scenario.species)[self._species(species)]
        point = None if at is None else (float(at[0]), float(at[1]))
        self._watcher._take_change(
            Change(
                time=self.time,
                action=action,
                species=name,
                count=count,
                deciders=deciders,
                at=point,
            )
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a plain simulation, which no one watches."""
        state = {key: it for key, it in vars(self).items() if key not in Watched.__annotations__}
        return object.__new__, (Simulation,), state


def watch(simulation: Simulation, watcher: Watcher) -> None:
    simulation.__class__ = Watched
    watched = cast(Watched, simulation)
    watched._watcher, watched._unfinished = watcher, 0


def release(simulation: Simulation) -> bool:
    """Make it a plain simulation again. Gives whether it stands between two ticks."""
    del vars(simulation)["_watcher"]
    simulation.__class__ = Simulation
    return not vars(simulation).pop("_unfinished")


def require_plain(simulation: object) -> None:
    if isinstance(simulation, Watched):
        raise EcogymError("This simulation is already being recorded.")
    if type(simulation) is not Simulation:
        raise EcogymError(f"Only a Simulation can be recorded, not {type(simulation).__name__}.")
