"""Writing a run down as it goes."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Self

from ecogym.deciders.loading import PolicyLike
from ecogym.errors import EcogymError
from ecogym.recording.folder import RunFolder
from ecogym.recording.ledger import Ledger
from ecogym.recording.manifest import (
    FORMAT_VERSION,
    Change,
    Manifest,
    Origin,
    Schedule,
    Snapshot,
    versions,
)
from ecogym.recording.reader import Recording
from ecogym.runtime.files import PathLike, claim_folder, write_json
from ecogym.sensors.base import Sensor
from ecogym.settings import parse_duration
from ecogym.simulation.engine import Listener
from ecogym.simulation.simulation import Simulation
from ecogym.world.mechanisms.base import Mechanism

SECONDS_BETWEEN_CHECKPOINTS = 30.0  # of the wall clock
MOST_BYTES_HELD = 64 * 2**20


class Recorder:
    """Records all that a simulation does, from now until `close`.

    In a `with` statement it gives the simulation, and closes itself at the end.

    Args:
        simulation: The world to record.
        path: A folder that is new or empty.
        snapshots: How many to take, evenly from now to `until`. By default 21.
        every: The simulated time between snapshots, in place of their number.
        until: The simulated time at which the run is meant to end. By default the scenario's
            `duration` from now.
        events: False leaves out the events and the pedigree, and so needs no `analysis` extra.

    Attributes:
        simulation (Simulation): The world that is being recorded.

    Example:
        >>> from ecogym.recording import Recorder
        >>> with Recorder(ecogym.Simulation("glade"), "base", every=10) as sim:
        ...     sim.run(20)
        >>> with Recorder.fork("base", "invaded", at=10) as sim:
        ...     ids = sim.spawn("wolf", 10)
        ...     sim.run(10)
        >>> with Recorder.resume("base") as sim:
        ...     sim.run(10)
        >>> sim.time
        30.0
    """

    def __init__(
        self,
        simulation: Simulation,
        path: PathLike,
        *,
        snapshots: int | None = None,
        every: float | str | None = None,
        until: float | str | None = None,
        events: bool = True,
    ) -> None:
        if not isinstance(simulation, Simulation):
            raise EcogymError(
                f"Only a Simulation can be recorded, not {type(simulation).__name__}."
            )
        if simulation.engine.listeners:
            raise EcogymError("This simulation is already being recorded.")
        scenario, start = simulation.scenario, simulation.time
        end = start + scenario.duration if until is None else parse_duration(until)
        schedule = Schedule.plan(scenario, start, end, snapshots, every)
        self._begin(simulation, path, schedule, events, origin=None)

    @classmethod
    def fork(
        cls,
        origin: Recording | PathLike,
        path: PathLike,
        at: float | str | None = None,
        *,
        snapshots: int | None = None,
        every: float | str | None = None,
        until: float | str | None = None,
        events: bool = True,
        threads: int = 1,
    ) -> Self:
        """Record another future of a run. By default its snapshots fall at the run's own times.

        Args:
            origin: The run's folder, or a `Recording` that has been given the run's Python code.
            path: A folder that is new or empty.
            at: It begins from the last snapshot up to this time. By default from the first.
            snapshots: How many to take, evenly from the fork to `until`.
            every: The simulated time between snapshots, in place of their number.
            until: The simulated time at which it is meant to end. By default the run's.
            events: Whether to keep the events and the pedigree.
            threads: As for a new `Simulation`.

        Returns:
            A recorder, whose `simulation` stands at that snapshot.
        """
        recording = origin if isinstance(origin, Recording) else Recording(origin)
        index, theirs = 0 if at is None else recording._index_at(at), recording._manifest
        simulation = recording.snapshot(index, threads=threads)
        inherited = theirs.origin.changes if theirs.origin else []
        source = Origin(
            path=str(recording.path),
            time=simulation.time,
            digest=simulation.digest(),
            changes=inherited + theirs.changes[: theirs.snapshots[index].changes],
        )
        end = theirs.schedule.until if until is None else parse_duration(until)
        schedule = theirs.schedule.revised(recording.scenario, source.time, end, snapshots, every)
        self = cls.__new__(cls)
        self._begin(simulation, path, schedule, events, source)
        return self

    @classmethod
    def resume(
        cls,
        path: PathLike,
        policies: Mapping[str, PolicyLike] | None = None,
        *,
        snapshots: int | None = None,
        every: float | str | None = None,
        until: float | str | None = None,
        threads: int = 1,
        mechanisms: Iterable[Mechanism] | None = None,
        sensors: Iterable[Sensor] | None = None,
    ) -> Self:
        """Go on with a run from the latest state that it wrote, whether or not it was closed.

        Args:
            path: The run's folder.
            policies: The deciders that were code, by name.
            snapshots: Another number of snapshots for the whole run.
            every: Another simulated time between snapshots.
            until: Another simulated time at which it is meant to end.
            threads: As for a new `Simulation`.
            mechanisms: Those that the run had. They must declare the same columns.
            sensors: Those of your own that its policies use.

        Returns:
            A recorder, whose `simulation` stands at that state.
        """
        self, folder = cls.__new__(cls), RunFolder(path)
        folder.lock()
        try:
            recording = Recording(path, policies, mechanisms=mechanisms, sensors=sensors)
            recording.verify()
            simulation, manifest = recording._latest(threads), recording._manifest
            if mechanisms and _added_by(simulation) != _added_by(Recording(path)._latest()):
                raise EcogymError(
                    "A run keeps its mechanisms and their columns. Fork it to add any."
                )
            end = manifest.schedule.until if until is None else parse_duration(until)
            schedule = manifest.schedule.revised(
                simulation.scenario, recording.times[0], end, snapshots, every
            )
            ledger = Ledger(simulation) if manifest.has_events else None
            folder.sweep(manifest)
        except EcogymError:
            folder.unlock()
            raise
        current = {"schedule": schedule, "format": FORMAT_VERSION}
        self._attach(simulation, folder, manifest.model_copy(update=current), ledger)
        return self

    def _begin(
        self,
        simulation: Simulation,
        path: PathLike,
        schedule: Schedule,
        events: bool,
        origin: Origin | None,
    ) -> None:
        ledger = Ledger(simulation) if events else None
        folder = RunFolder(claim_folder(path, "Resume the run in it, or choose another folder."))
        folder.lock()
        manifest = Manifest(
            seed=simulation.seed,
            versions=versions(),
            origin=origin,
            schedule=schedule,
            has_events=events,
            time=simulation.time,
        )
        if ledger:
            ledger.take_founders()
        self._attach(simulation, folder, manifest, ledger)

    def _attach(
        self, simulation: Simulation, folder: RunFolder, manifest: Manifest, ledger: Ledger | None
    ) -> None:
        self.simulation = simulation
        self._folder, self._ledger = folder, ledger
        self._changes = list(manifest.changes)
        self._is_open = True
        self._take_as_written(manifest)
        self._listener = Listener(self._before_tick, self._take_events, self._take_change)
        simulation.engine.listeners.append(self._listener)

    def __enter__(self) -> Simulation:
        return self.simulation

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.close()
        elif self._is_open:
            with suppress(EcogymError):  # the error on its way says more than a failed write would
                self._stop(is_finished=False)

    def close(self) -> None:
        """Take a last snapshot. The simulation may then go on, unrecorded."""
        if self._is_open:
            self._stop(is_finished=True)

    def _stop(self, *, is_finished: bool) -> None:
        self._is_open = False
        self.simulation.engine.listeners.remove(self._listener)
        try:
            # Half a tick is worth nothing, and a run that failed at once leaves its folder free.
            if not self.simulation.engine.unfinished and (is_finished or self._manifest.snapshots):
                self._write(as_snapshot=is_finished)
                write_json(self._folder.path / "statistics.json", self.simulation.statistics())
        finally:
            self._folder.unlock()

    def _before_tick(self) -> None:
        """Files are written only now, so that a snapshot includes the changes made at its time."""
        if self.simulation.time >= self._snapshot_due:
            self._write(as_snapshot=True)
        elif time.monotonic() >= self._checkpoint_due or (
            self._ledger and self._ledger.size > MOST_BYTES_HELD
        ):
            self._write(as_snapshot=False)

    def _take_events(self) -> None:
        if self._ledger:
            self._ledger.take_latest()

    def _take_change(self, change: dict[str, Any]) -> None:
        self._changes.append(Change(**change))

    def _write(self, *, as_snapshot: bool) -> None:
        old, folder, now = self._manifest, self._folder, self.simulation.time
        as_snapshot &= not old.snapshots or now > old.snapshots[-1].time
        if not as_snapshot and now == old.time and len(self._changes) == len(old.changes):
            self._take_as_written(old)
            return
        new = old.model_copy(update=self._progress(as_snapshot))
        written = [folder.latest_state(new)]
        if not old.snapshots:
            folder.write_manifest(old)  # marks what follows as this run's own
            self.simulation.scenario.save(folder.scenario)
            written.append(folder.scenario)
            if self.simulation.scenario.terrain.heightmap:
                written.append(folder.heights)
        self.simulation.save(folder.latest_state(new))
        if self._ledger:
            written += self._ledger.write(folder, old.parts)
        files = old.files | folder.checksums(written)
        if old.has_checkpoint:
            del files[folder.name_of(folder.latest_state(old))]
        new = new.model_copy(update={"files": files})
        folder.write_manifest(new)
        self._take_as_written(new)
        if self._ledger:
            self._ledger.clear()
        if old.has_checkpoint:
            with suppress(OSError):
                folder.latest_state(old).unlink()

    def _progress(self, as_snapshot: bool) -> dict[str, Any]:
        old, now = self._manifest, self.simulation.time
        taken_at = datetime.now(UTC).isoformat(timespec="seconds")
        snapshot = Snapshot(time=now, taken_at=taken_at, changes=len(self._changes))
        return {
            "time": now,
            "parts": old.parts + 1,
            "has_checkpoint": not as_snapshot,
            "changes": list(self._changes),
            "snapshots": [*old.snapshots, snapshot] if as_snapshot else old.snapshots,
        }

    def _take_as_written(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._checkpoint_due = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
        self._snapshot_due = 0.0
        if manifest.snapshots:
            scenario = self.simulation.scenario
            tick = manifest.schedule.next_after(round(manifest.snapshots[-1].time / scenario.tick))
            self._snapshot_due = (tick - 0.5) * scenario.tick  # clear of any rounding


def _added_by(simulation: Simulation) -> tuple[list[str], list[str]]:
    worlds = simulation.engine.worlds
    return [it.name for it in worlds.mechanisms], list(worlds.added)
