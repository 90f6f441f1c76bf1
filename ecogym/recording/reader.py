"""Opening a recorded run."""

from __future__ import annotations

import bisect
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ecogym.deciders.loading import PolicyLike
from ecogym.errors import EcogymError, whole_number
from ecogym.recording.folder import RunFolder
from ecogym.recording.parquet import read_parts
from ecogym.runtime.files import PathLike
from ecogym.scenario.scenario import Scenario
from ecogym.sensors.base import Sensor
from ecogym.settings import parse_duration
from ecogym.simulation import saves
from ecogym.simulation.simulation import Simulation
from ecogym.simulation.views import Columns
from ecogym.world.mechanisms.base import Mechanism, listed


class Recording:
    """A run's folder, as far as it had been written when it was opened.

    Python code is needed only to run a snapshot on, and is given as to `Simulation.load`.

    Args:
        path: The folder of a `Recorder` or of `ecogym run --out`.
        policies: The deciders that were code, by name.
        mechanisms: Those that the run had.
        sensors: Those of your own that its policies use.

    Attributes:
        path (Path): The folder.
        scenario (Scenario): The settings, as they were at the first snapshot.
        seed (int): The world's seed.
        versions (dict[str, str]): Of the libraries that recorded it.
        times (list[float]): The simulated seconds of each snapshot.
        changes (list[dict]): Each change that was made to the world, in order.
        origin (dict | None): Of a fork: the `path` of its run, and the snapshot's `time`, `digest`
            and `changes`.

    Example:
        >>> from ecogym.recording import Recorder, Recording
        >>> with Recorder(ecogym.Simulation("glade"), "run", every=10) as sim:
        ...     sim.run(20)
        >>> recording = Recording("run")
        >>> recording.times
        [0.0, 10.0, 20.0]
        >>> recording.snapshot(-1).digest() == sim.digest()
        True
    """

    def __init__(
        self,
        path: PathLike,
        policies: Mapping[str, PolicyLike] | None = None,
        *,
        mechanisms: Iterable[Mechanism] | None = None,
        sensors: Iterable[Sensor] | None = None,
    ) -> None:
        self._folder = RunFolder(path)
        self._manifest = manifest = self._folder.read_manifest()
        if not manifest.snapshots:
            raise EcogymError(
                f"The run in {path} has yet to write its first snapshot. If it was cut short, "
                "repeat the command that began it, with --resume."
            )
        self._code = saves.Code(
            dict(policies or {}),
            listed(mechanisms, Mechanism, "mechanisms"),
            listed(sensors, Sensor, "sensors"),
            is_optional=True,
        )
        self.path = self._folder.path
        if self._folder.name_of(self._folder.heights) in manifest.files:
            self._intact(self._folder.heights)
        self.scenario = Scenario.load(self._intact(self._folder.scenario))
        self.seed = manifest.seed
        self.versions = dict(manifest.versions)
        self.times = [snapshot.time for snapshot in manifest.snapshots]
        self.changes = [change.model_dump() for change in manifest.changes]
        self.origin = manifest.origin.model_dump() if manifest.origin else None

    def __repr__(self) -> str:
        return f"<Recording {str(self.path)!r} of {len(self.times)} snapshots>"

    def snapshot(self, index: int, *, threads: int = 1) -> Simulation:
        """Open the world as it was at one of `times`.

        Args:
            index: A position in `times`. -1 is the last.
            threads: As for a new `Simulation`.

        Returns:
            A fresh copy, which goes on exactly as the run did.
        """
        count = len(self.times)
        number = whole_number("A snapshot's index", index, -count, count - 1) % count
        return self._open(self._intact(self._folder.snapshot(number)), threads)

    def statistics(self) -> dict[str, Any]:
        """Read the run's statistics.

        Returns:
            What `Simulation.statistics` gave at the run's end.
        """
        return self._latest().statistics()

    def events(self) -> Columns:
        """Read every event, in order.

        Returns:
            A dict of arrays, as from `Simulation.events`, with each event's `time`.
        """
        return self._table("events")

    def pedigree(self) -> Columns:
        """Read every animal that lived during the run, in order of id.

        Returns:
            A dict of arrays: `id`, `species`, `decider`, `mother`, `father`, `born_at`,
            `generation` and the genes.
        """
        return self._table("pedigree")

    def plant_pedigree(self) -> Columns:
        """Read every woody plant that lived during the run, in order of id.

        Returns:
            A dict of arrays: `id`, `kind`, `parent`, `born_at`, `generation`, `x`, `y` and the
            genes.
        """
        if not self.scenario.woodland:
            raise EcogymError(f"{self.path} has no woody plants, and other plants have no parents.")
        return self._table("plant-pedigree")

    def verify(self) -> None:
        """Refuse, with its name, any snapshot or table that is missing or not as it was written."""
        for name in self._manifest.files:
            if not name.startswith("checkpoint"):  # which a run that is still going replaces
                self._intact(self.path / name)

    def _intact(self, path: Path) -> Path:
        return self._folder.intact(path, self._manifest)

    def _table(self, name: str) -> Columns:
        if not self._manifest.has_events:
            raise EcogymError(f"{self.path} was recorded without events and a pedigree.")
        parts = sorted(it for it in self._manifest.files if it.startswith(f"{name}/"))
        return read_parts([self._intact(self.path / it) for it in parts])

    def _index_at(self, time: float | str) -> int:
        """Of the last snapshot that is not later than `time`."""
        seconds, end = parse_duration(time), self._manifest.time
        if not self.times[0] - 1e-6 <= seconds <= end + 1e-6:
            raise EcogymError(f"{self.path} runs from {self.times[0]:g} to {end:g} s, not {time}.")
        return bisect.bisect(self.times, seconds + 1e-6) - 1

    def _latest(self, threads: int = 1) -> Simulation:
        folder, manifest = self._folder, self._manifest
        if not folder.latest_state(manifest).exists():  # a run that is going on has replaced it
            manifest = folder.read_manifest()
        return self._open(folder.intact(folder.latest_state(manifest), manifest), threads)

    def _open(self, path: Path, threads: int) -> Simulation:
        return Simulation._around(saves.read(path, self._code, threads))
