"""A run's folder.

scenario.toml            every setting
checkpoint.safetensors   the latest state, from which the run goes on exactly
statistics.json          as of that state
populations.png
"""

import time
from pathlib import Path

import numpy as np

from ecogym.files import PathLike, claim_folder, write_json
from ecogym.simulation.simulation import Simulation

CHECKPOINT_FILE = "checkpoint.safetensors"
SECONDS_BETWEEN_CHECKPOINTS = 30.0  # of the wall clock


class RunFolder:
    """Pass it to `Simulation.run` as the observer, and `finish` it afterwards."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._saved_at = time.monotonic()

    def begin(self, simulation: Simulation) -> None:
        claim_folder(self.path, "Use --resume, or another folder.")
        self.save(simulation)
        simulation.scenario.save(self.path / "scenario.toml")

    def can_resume(self) -> bool:
        return (self.path / CHECKPOINT_FILE).exists()

    def resume(self, threads: int = 1) -> Simulation:
        return Simulation.load(self.path / CHECKPOINT_FILE, threads=threads)

    def __call__(self, simulation: Simulation) -> None:
        if time.monotonic() - self._saved_at > SECONDS_BETWEEN_CHECKPOINTS:
            self.save(simulation)

    def save(self, simulation: Simulation) -> None:
        simulation.save(self.path / CHECKPOINT_FILE)
        write_json(self.path / "statistics.json", simulation.statistics())
        self._saved_at = time.monotonic()

    def finish(self, simulation: Simulation) -> None:
        from ecogym.rendering.plots import plot_over_time

        self.save(simulation)
        history = simulation.statistics()["history"]
        panels = {kind: {kind: np.array([it])} for kind, it in history["populations"].items()}
        title = f"Populations, seed {simulation.seed}"
        plot_over_time(self.path / "populations.png", title, history["time"], panels)
