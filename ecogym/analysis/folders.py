"""Opening a run's folder, and telling whether the run finished."""

import json
import os
from pathlib import Path

from ecogym.errors import EcogymError
from ecogym.recording.folder import RunFolder
from ecogym.recording.reader import Recording
from ecogym.recording.times import in_words
from ecogym.runtime.files import PathLike


def open_run(run: Recording | PathLike) -> Recording:
    """`run` itself if it is a recording, or else the recording in that folder."""
    if isinstance(run, Recording):
        return run
    refuse_part_of_a_run(Path(run))
    return Recording(run)


def refuse_part_of_a_run(path: Path) -> None:
    """Raise an error that names the run's folder, if `path` is a file or a subfolder of a run."""
    if os.path.exists(path) and not _holds_a_run(path) and _holds_a_run(path.parent):  # noqa: PTH110
        raise EcogymError(
            f"{path} is only a part of a recorded run. Give the run's folder: {path.parent}"
        )


def _holds_a_run(path: Path) -> bool:
    return RunFolder(path).holds_a_run()


def unfinished_notice(recording: Recording) -> str | None:
    """A sentence on a run that was interrupted or is still going, or None for a finished one."""
    reached, planned = recording._manifest.time, recording._manifest.schedule.until
    if abs(planned - reached) < recording.scenario.tick or _was_closed(recording, reached):
        return None
    of_planned = f" of {in_words(planned)}" if reached < planned else ""
    return f"This run was cut short, or is still going. It reached {in_words(reached)}{of_planned}."


def _was_closed(recording: Recording, reached: float) -> bool:
    """Closing takes a last snapshot, which an interrupt omits, and then writes the statistics,
    which a kill omits."""
    try:
        statistics = json.loads((recording.path / "statistics.json").read_bytes())
        return bool(recording.times[-1] == reached == statistics["time"])
    except (OSError, ValueError, LookupError, TypeError):
        return False
