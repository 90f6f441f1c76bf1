"""Progress on stderr: a bar with the time left on a terminal, plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

SECONDS_BETWEEN_LINES = 10.0


class Reporter(Protocol):
    def __call__(self, done: float, note: str = "") -> None:
        """Say how much of the total is done."""


@contextmanager
def progress(label: str, total: float, *, show: bool = True) -> Iterator[Reporter]:
    """Yield a function that takes the amount done so far and an optional note."""
    if not show:
        yield lambda done, note="": None
    elif sys.stderr.isatty():
        yield from _bar(label, total)
    else:
        yield _lines(label, total)


def _bar(label: str, total: float) -> Iterator[Reporter]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TextColumn

    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[note]}", markup=False))
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=total, note="")
        yield lambda done, note="": bar.update(task, completed=done, note=note)


def _lines(label: str, total: float) -> Reporter:
    due = time.monotonic()
    finished = False

    def report(done: float, note: str = "") -> None:
        nonlocal due, finished
        if not finished and (done >= total or time.monotonic() >= due):
            finished = done >= total
            due = time.monotonic() + SECONDS_BETWEEN_LINES
            share = 1.0 if finished else done / total
            print(f"{label}: {share:.0%} {note}".rstrip(), file=sys.stderr, flush=True)

    return report
