"""What `ecogym run` does: start, fork or resume a run, change it, and see it to its end."""

import importlib.util
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ecogym.deciders.loading import load_policy
from ecogym.errors import EcogymError, choose
from ecogym.recording.folder import RunFolder
from ecogym.recording.populations import draw_populations
from ecogym.recording.reader import Recording
from ecogym.recording.recorder import Recorder
from ecogym.recording.times import in_words
from ecogym.scenario.scenario import Scenario
from ecogym.settings import fold
from ecogym.simulation.simulation import Simulation


@dataclass(frozen=True)
class Launch:
    source: str  # a scenario, or a run to fork
    seed: int | None
    at: str | None
    until: float | None
    deciders: Mapping[str, Mapping[str, float]]
    removed: Sequence[str]
    spawned: Sequence[tuple[str, int, str | None]]
    out: Path | None
    resume: bool
    snapshots: int | None
    every: str | None
    events: bool
    threads: int
    engine: str | None = None

    def run(self) -> Simulation:
        if self.out is not None:
            return self._run_recorded(RunFolder(self.out))
        if self.resume and self._origin():
            return replace(self, out=Path(self.source)).run()
        if self.resume:
            raise EcogymError("--resume needs the run's folder: give --out DIR.")
        if self.snapshots is not None or self.every is not None:
            raise EcogymError("Snapshots need a folder: give --out DIR.")
        simulation = self._unchanged_start()
        until = self._end(simulation)
        self._change(simulation)
        _run_until(simulation, until)
        return simulation

    def _run_recorded(self, folder: RunFolder) -> Simulation:
        if self.resume:
            folder.lock()
            folder.forget_false_start()
            folder.unlock()
        goes_on = self.resume and folder.holds_a_run()
        recorder = self._resumed(folder.path) if goes_on else self._begun(folder.path)
        with recorder as simulation:
            if not goes_on:
                self._change(simulation)
            _run_until(simulation, recorder._manifest.schedule.until)
        draw_populations(folder.path / "populations.png", simulation.statistics())
        return simulation

    def _origin(self) -> Recording | None:
        is_preset = self.source.strip().lower() in Scenario.presets()
        if not is_preset and RunFolder(self.source).holds_a_run():
            return Recording(self.source)
        if self.at is not None and RunFolder(self.source).holds_a_run():
            raise EcogymError(f"{self.source} is a preset. To fork the run, write ./{self.source}.")
        if self.at is not None:
            raise EcogymError(f"--at forks a recorded run, and {self.source} is not one.")
        return None

    def _scenario(self) -> Scenario:
        scenario = Scenario.load(self.source)
        return scenario.changed(engine=self.engine) if self.engine else scenario

    def _unchanged_start(self) -> Simulation:
        if (origin := self._origin()) is None:
            return Simulation(self._scenario(), self.seed or 0, self.deciders, threads=self.threads)
        if self.engine and fold(self.engine) != origin.scenario.engine:
            raise EcogymError(f"A fork keeps the engine of its run, {origin.scenario.engine}.")
        if self.seed not in (None, origin.seed):
            raise EcogymError(f"A fork keeps the seed of its run, which is {origin.seed}.")
        index = 0 if self.at is None else origin._index_at(self.at)
        return origin.snapshot(index, threads=self.threads)

    def _end(self, start: Simulation) -> float:
        if (origin := self._origin()) is None:
            return start.scenario.duration if self.until is None else self.until
        until, then = origin._manifest.time if self.until is None else self.until, start.time
        if until <= then:
            raise EcogymError(f"The fork begins at {in_words(then)}. Give a longer --duration.")
        _tell(f"Forking from the snapshot at {in_words(then)}.")
        return until

    def _change(self, simulation: Simulation) -> None:
        for species in self.removed:
            name, animals = (
                choose("species", species, simulation.scenario.species),
                simulation.animals(),
            )
            simulation.remove(animals["id"][animals["species"] == name])
        if self._origin():
            for species, mix in self.deciders.items():
                simulation.set_decider(species, mix)
        for species, count, decider in self.spawned:
            simulation.spawn(species, count, decider=decider)

    def _begun(self, path: Path) -> Recorder:
        start, events = self._unchanged_start(), self.events
        if events and importlib.util.find_spec("pyarrow") is None:
            events = False
            _tell(
                "Recording without events and a pedigree, which need ecogym's 'analysis' extra. "
                'In a clone of ecogym, run: pip install ".[analysis]"'
            )
        options = self._snapshot_options()
        options.update(until=self._end(start), events=events)
        if origin := self._origin():
            return Recorder.fork(origin, path, start.time, threads=self.threads, **options)
        return Recorder(start, path, **options)

    def _resumed(self, path: Path) -> Recorder:
        self._require_same_run(Recording(path))
        options = self._snapshot_options()
        return Recorder.resume(path, until=self.until, threads=self.threads, **options)

    def _snapshot_options(self) -> dict[str, Any]:
        return {"snapshots": self.snapshots, "every": self.every}

    def _require_same_run(self, kept: Recording) -> None:
        """What is left out of the command is taken from the folder. What is given must agree."""
        origin, first = self._origin(), kept.snapshot(0)
        engine = kept.scenario.engine
        if self.engine and fold(self.engine) != engine:
            raise EcogymError(f"That folder holds a run under {engine}, not {self.engine}.")
        if origin is None and replace(self, engine=engine)._scenario().at(0) != kept.scenario:
            raise EcogymError(f"That folder holds a run of another scenario than {self.source}.")
        if self.seed not in (None, kept.seed):
            raise EcogymError(f"That folder holds a run with seed {kept.seed}, not {self.seed}.")
        for species, mix in self.deciders.items():
            if not first.engine.has_deciders(species, mix):
                raise EcogymError(f"That folder holds a run in which {species} has other deciders.")
        if kept._manifest.has_events and not self.events:
            raise EcogymError("That folder holds a run with events, so leave out --no-events.")
        if self.until is not None and self.until < kept._manifest.time - kept.scenario.tick:
            raise EcogymError(f"That run is already at {in_words(kept._manifest.time)}.")
        is_fork = origin is not None and not origin.path.samefile(kept.path)
        if is_fork:
            at = str(first.time) if self.at is None else self.at
            digest = replace(self, at=at)._unchanged_start().digest()
            if kept.origin is None or kept.origin["digest"] != digest:
                raise EcogymError(f"That folder holds no fork of that snapshot of {self.source}.")
        elif self.at is not None:
            raise EcogymError("A fork needs a folder of its own: give --out DIR.")
        if (self.removed or self.spawned) and not self._began_with_these_changes(kept, first):
            raise EcogymError("That folder holds a run with other changes. Fork it to make these.")

    def _began_with_these_changes(self, kept: Recording, first: Simulation) -> bool:
        made = kept.changes[: kept._manifest.snapshots[0].changes]
        spawns = [it for it in made if it["action"] == "spawn"]
        names = list(kept.scenario.species)
        wanted = [(choose("species", name, names), count) for name, count, _ in self.spawned]
        removed = {choose("species", name, names) for name in self.removed}
        living = first.populations()
        for (_, _, decider), spawn in zip(self.spawned, spawns, strict=False):
            names_kept = {name.partition("#")[0] for name in spawn["deciders"]}
            if decider and names_kept - {load_policy(decider).name}:
                return False
        return wanted == [(it["species"], it["count"]) for it in spawns] and all(
            living[name] == sum(it["count"] for it in spawns if it["species"] == name)
            for name in removed
        )


def _run_until(simulation: Simulation, until: float) -> None:
    simulation.run(max(until - simulation.time, 0.0), progress=True)


def _tell(message: str) -> None:
    print(message, file=sys.stderr)
