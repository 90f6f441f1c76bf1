"""The entrants' normalised scores on several tasks, and their interquartile mean."""

import functools
import math
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ecogym.evaluation.estimates import Estimate, Scores, interquartile_mean
from ecogym.evaluation.formats import aligned, as_text, without_nan
from ecogym.evaluation.labels import unseen_worlds
from ecogym.evaluation.suite.comparison import NORMALISED, TaskComparison
from ecogym.runtime.files import PathLike, replacing

IQM = "IQM"


class Scoreboard:
    def __init__(self, tasks: Sequence[TaskComparison]) -> None:
        self.tasks, self.anchors = tasks, tasks[0]._anchors
        self.runs = {it: [len(task.results[it]) for task in tasks] for it in tasks[0].results}
        """How many each entrant has of each task. The least counts, so that all weigh the same."""
        worlds = unseen_worlds(tasks[0]._part(self.anchors[0]).shape[1])
        self.title = f"Normalised scores, {worlds} of each task"

    @functools.cached_property
    def scores(self) -> dict[str, dict[str, Estimate]]:
        found = {}
        for entrant, runs in self.runs.items():
            found[entrant] = {it.on: it.scores[entrant][NORMALISED] for it in self.tasks}
            parts = [(it._part(entrant)[: min(runs)], it._scale()) for it in self.tasks]
            found[entrant][IQM] = interquartile_mean(parts)
        return found

    def matrices(self) -> dict[str, Scores]:
        """(training runs, tasks) for each entrant."""
        return {
            entrant: np.column_stack(
                [it._scale().of(it._part(entrant)[: min(runs)].mean(axis=1)) for it in self.tasks]
            )
            for entrant, runs in self.runs.items()
        }

    def table(self) -> str:
        rows = [["", *self.runs]]
        for row in (*(it.on for it in self.tasks), IQM):
            rows.append([row, *(self._cell(it, row) for it in self.runs)])
        return "\n".join([self.title, *aligned(rows), *self._notes()])

    def _cell(self, entrant: str, row: str) -> str:
        found = self.scores[entrant][row]
        return as_text(found._replace(low=math.nan) if entrant in self.anchors else found)

    def _notes(self) -> Iterator[str]:
        for entrant, runs in self.runs.items():
            if (least := min(runs)) < max(runs):
                fewest = [it.on for it, own in zip(self.tasks, runs, strict=True) if own == least]
                yield (
                    f"{entrant} has up to {max(runs)} training runs of a task, but {least} of "
                    f"{', '.join(fewest)}. Its IQM and its matrix take the first {least} of each."
                )

    def as_dict(self) -> dict[str, Any]:
        scores = {
            entrant: {row: found._asdict() for row, found in own.items()}
            for entrant, own in self.scores.items()
        }
        return {
            "tasks": [it.on for it in self.tasks],
            "scoreboard": without_nan(scores),
            "matrices": without_nan({name: it.tolist() for name, it in self.matrices().items()}),
            "notes": list(self._notes()),
        }

    def save_matrices(self, path: PathLike) -> None:
        """As `numpy.savez` would, which takes a label such as "file" for an argument of its own."""
        with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            for entrant, matrix in self.matrices().items():
                with archive.open(f"{entrant}.npy", "w") as file:
                    np.save(file, matrix)

    def plot(self, path: PathLike) -> None:
        """The anchors are lines, and have points only if there is nobody else."""
        from ecogym.evaluation import plots

        others = {name: it for name, it in self.scores.items() if name not in self.anchors}
        plots.draw_scoreboard(path, self.title, others or self.scores)
