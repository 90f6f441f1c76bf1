"""A search's history for people to read: in TensorBoard, as a table and as a plot."""

import csv
import importlib.util
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from ecogym.errors import EcogymError
from ecogym.runtime.files import PathLike, replacing

History = Sequence[Mapping[str, float]]


class TensorBoardLog:
    """Appends each generation to an event file. Without TensorBoard, says so and does nothing."""

    def __init__(self, folder: Path, first_generation: int) -> None:
        self.path: Path | None = None
        if importlib.util.find_spec("tensorboard") is None:
            print("ecogym: no TensorBoard log, as tensorboard is not installed.", file=sys.stderr)
            return
        self.path = folder / f"events.out.tfevents.{time.time_ns()}.ecogym"
        self._append(file_version="brain.Event:2")
        # This makes TensorBoard forget what an earlier sitting logged after its last checkpoint.
        self._append(step=first_generation, session_log={"status": "START"})

    def add(self, generation: int, row: Mapping[str, float]) -> None:
        values = [{"tag": f"evolution/{name}", "simple_value": row[name]} for name in row]
        self._append(step=generation, summary={"value": values})

    def _append(self, **fields: object) -> None:
        if self.path is None:
            return
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        try:
            self.path.parent.mkdir(exist_ok=True)
            with self.path.open("ab") as file:
                RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
        except OSError as error:
            raise EcogymError(f"Cannot write {self.path}: {error.strerror}.") from error


def write_history(path: PathLike, history: History) -> None:
    with replacing(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ["generation", *history[0]])
        writer.writeheader()
        writer.writerows({"generation": number, **row} for number, row in enumerate(history, 1))


def plot_fitness(
    path: PathLike, history: History, label: str = "fitness", x_label: str = "generation"
) -> None:
    """Draw the best, mean and median fitness by generation."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": x_label, "ylabel": label})
    for name in ("best", "mean", "median"):
        values = [row[name] for row in history]
        axes.plot(range(1, len(history) + 1), values, label=name, marker="." * (len(history) < 60))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=110)
