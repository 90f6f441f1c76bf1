"""The TensorBoard log of a training run or a search. It needs no torch."""

import importlib.util
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from ecogym.errors import EcogymError

FOLDER_NAME = "tensorboard"
REWARD_TERMS, DIED_OF = "reward_terms", "died_of"  # groups of tags, the same under every trainer


class TensorBoardLog:
    """Appends scalars to a new event file in `folder`. Without TensorBoard it says so, once.

    TensorBoard hides what earlier files hold from `first_step` on, so a resumed run does not show
    the steps that were lost after its last checkpoint. The file is closed after each write.
    """

    def __init__(self, folder: Path, first_step: int) -> None:
        self.path: Path | None = None
        if importlib.util.find_spec("tensorboard") is None:
            print("ecogym: no TensorBoard log, as tensorboard is not installed.", file=sys.stderr)
            return
        self.path = folder / f"events.out.tfevents.{time.time_ns()}.ecogym"
        self._append(file_version="brain.Event:2")
        self._append(step=first_step, session_log={"status": "START"})

    def add(self, step: int, scalars: Mapping[str, float]) -> None:
        values = [{"tag": tag, "simple_value": value} for tag, value in scalars.items()]
        self._append(step=step, summary={"value": values})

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
