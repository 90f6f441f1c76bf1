"""The results of an evaluation: its comparisons together, as tables and as files."""

from __future__ import annotations  # or help() spells out every alias

import csv
import functools
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ecogym.errors import EcogymError, choose
from ecogym.evaluation.comparison import Comparison
from ecogym.evaluation.estimates import Estimate, Scores
from ecogym.evaluation.formats import without_nan
from ecogym.evaluation.suite.comparison import TaskComparison
from ecogym.evaluation.suite.scoreboard import Scoreboard
from ecogym.runtime.files import PathLike, write_json, write_text

FORMAT_VERSION = 1
PLOT_FORMATS = ("png", "svg", "pdf")


@dataclass(frozen=True)
class Report:
    """What `ecogym.evaluate` gives. Print it for the tables.

    Attributes:
        comparisons: A `Comparison` for each place and each opponent.
        seeds: Of the worlds, which are the same for every policy.

    Example:
        >>> report = ecogym.evaluate("random", against="fsm", on="RabbitPriority-v0", seeds=20)
        >>> list(report.score_rows()[0])
        ['comparison', 'on', 'policy', 'run', 'seed', 'score', 'value']
        >>> report.save("report", plot_format="pdf")
    """

    comparisons: list[Comparison]
    seeds: list[int]

    @property
    def scores(self) -> dict[str, dict[str, Estimate]]:
        """`scores[policy][score]` of the first comparison, as (mean, low, high)."""
        return self.comparisons[0].scores

    @functools.cached_property
    def _board(self) -> Scoreboard | None:
        tasks = [it for it in self.comparisons if isinstance(it, TaskComparison)]
        return Scoreboard(tasks) if tasks else None

    @property
    def scoreboard(self) -> dict[str, dict[str, Estimate]]:
        """`scoreboard[entrant][id]`, the normalised (mean, low, high) on each task of the suite.

        The last key, "IQM", has their interquartile mean. It is empty if no task was played.
        """
        return self._board.scores if self._board else {}

    def score_matrices(self) -> dict[str, Scores]:
        """The normalised scores on the suite's tasks, in the form that rliable takes.

        Returns:
            For each entrant, an array (training runs, tasks), with the tasks in the order of
            `comparisons`. If it has more runs of some tasks than of others, their last are left
            out, as the printed report then says.

        Raises:
            EcogymError: If no task of the suite was played.

        Example:
            >>> report = ecogym.evaluate("script", on=["Forage-v0", "Hunt-v0"], seeds=2)
            >>> report.score_matrices()["script"].shape
            (1, 2)
        """
        if self._board is None:
            raise EcogymError('Only the tasks of the suite give matrices: evaluate on="suite".')
        return self._board.matrices()

    def __str__(self) -> str:
        tables = [comparison.table() for comparison in self.comparisons]
        note = "Means, with 95% intervals over worlds and training runs."
        if self._board:
            tables += [self._board.table()] if len(self._board.tasks) > 1 else []
            note += " Normalised, 0 is random and 1 the script."
        return "\n\n".join([*tables, note])

    def as_dict(self) -> dict[str, Any]:
        """All that report.json holds.

        Returns:
            The scores, their samples and the plotted curves, as values that `json.dump` takes.
        """
        comparisons = [comparison.as_dict() for comparison in self.comparisons]
        whole = {"format": FORMAT_VERSION, "seeds": self.seeds, "comparisons": comparisons}
        return whole | ({"suite": self._board.as_dict()} if self._board else {})

    def score_rows(self) -> list[dict[str, Any]]:
        """The scores as a tidy table, which `pandas.DataFrame` takes as it is.

        Returns:
            A row for each score in each world: the `comparison` by its title, what it was `on`,
            the `policy`, its training `run` from 0 up, the world's `seed`, the name of the `score`,
            and its `value`, which is NaN where it has no meaning.
        """
        return [
            row | {"score": score, "value": value}
            for comparison in self.comparisons
            for policy in comparison.results
            for score in comparison.score_names
            for row, value in self._by_world(comparison, policy, comparison.samples(policy, score))
        ]

    def curve_rows(self) -> list[dict[str, Any]]:
        """The populations, or an invasion's shares, as a tidy table. Ids have none.

        Returns:
            A row for each `quantity` at each `time`, in seconds, with its `value`. The first five
            columns are those of `score_rows`.
        """
        return [
            row | {"quantity": name, "time": time, "value": value}
            for comparison in self.comparisons
            for policy in comparison.results
            for name in comparison._quantities()
            for row, values in self._by_world(comparison, policy, comparison._series(policy, name))
            for time, value in zip(comparison.times, values, strict=True)
        ]

    def _by_world(
        self, comparison: Comparison, policy: str, values: Scores
    ) -> Iterator[tuple[dict[str, Any], Any]]:
        """Each of `values[training run, world]`, after the columns that say whose it is."""
        whose = {"comparison": comparison.title, "on": comparison.on, "policy": policy}
        for run, worlds in enumerate(values.tolist()):
            for seed, value in zip(self.seeds, worlds, strict=True):
                yield whose | {"run": run, "seed": seed}, value

    def save(self, folder: PathLike, plot_format: str = "png") -> None:
        """Write report.json, scores.csv, any curves.csv, and plot-N for each comparison.

        Tasks of the suite add matrices.npz, which holds `score_matrices`, and a scoreboard plot.

        Args:
            folder: It is made if need be.
            plot_format: "png", "svg" or "pdf".
        """
        suffix = choose("plot format", plot_format, PLOT_FORMATS)
        write_json(Path(folder) / "report.json", self.as_dict())
        write_text(Path(folder) / "scores.csv", as_csv(self.score_rows()))
        if curves := self.curve_rows():
            write_text(Path(folder) / "curves.csv", as_csv(curves))
        if self._board:
            self._board.save_matrices(Path(folder) / "matrices.npz")
            self._board.plot(Path(folder) / f"scoreboard.{suffix}")
        for number, comparison in enumerate(self.comparisons, 1):
            comparison.plot(Path(folder) / f"plot-{number}.{suffix}")


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """With a header. An undefined `value` is left empty, which every reader takes as missing."""
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows({**row, "value": without_nan(row["value"])} for row in rows)
    return text.getvalue()
