"""What a run was asked to do, on record from before its first checkpoint, which can take long."""

from pathlib import Path

from ecogym.evolution import checkpoint
from ecogym.evolution.breeding import Genome
from ecogym.evolution.search import Search
from ecogym.runtime import resuming
from ecogym.runtime.files import write_arrays

FILE_NAME = "start.safetensors"
_KIND, _VERSION = "search start", 1


def earlier(folder: Path, name: str) -> checkpoint.Start | None:
    """How the search called `name` in `folder` began, however early it was stopped."""
    return checkpoint.started_with(folder, name) or checkpoint.read_start(
        folder / FILE_NAME, _KIND, _VERSION, name
    )


def require_unused(folder: Path, *, resume: bool) -> None:
    """Refuse to begin a new search in a folder that holds anything."""
    resuming.require_unused(folder, "search", resume=resume)


def record(folder: Path, search: Search[Genome], seed: int, generations: int) -> None:
    """Call this before any work. It refuses to replace the record of another search."""
    if so_far := checkpoint.load(folder, search, seed):
        checkpoint.save(folder, search, seed, generations, so_far)
        return
    if before := earlier(folder, search.name):
        checkpoint.require_same(folder, before, search, seed)
    start = checkpoint.Start(seed, generations, dict(search.settings()))
    write_arrays(
        folder / FILE_NAME, _KIND, _VERSION, {"search": search.name, **start._asdict()}, {}
    )
