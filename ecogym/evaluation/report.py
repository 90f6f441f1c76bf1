"""The results of an evaluation: estimates, a table, JSON and plots."""

import functools
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ecogym.evaluation.estimates import Estimate, Scores, difference, estimate, ratio
from ecogym.evaluation.trials import Result
from ecogym.files import PathLike, write_json

FORMAT_VERSION = 1
_YES_OR_NO = ("success", "survived", "died_of_", "holds_majority")
_SHARES = (*_YES_OR_NO, "deaths_by_", "final_share")
_SECONDS = ("life_span", "episode_length", "time_to_extinction")


@dataclass(frozen=True)
class Comparison:
    """Policies under one condition. `results[policy][training run][world]`."""

    title: str
    results: dict[str, list[list[Result]]]
    baseline: str

    def samples(self, policy: str, score: str) -> Scores:
        """(training runs, worlds)"""
        return np.array(
            [[world.scores.get(score, math.nan) for world in run] for run in self.results[policy]]
        )

    @property
    def score_names(self) -> list[str]:
        """The first is the headline."""
        return list(self.results[self.baseline][0][0].scores)

    @functools.cached_property
    def scores(self) -> dict[str, dict[str, Estimate]]:
        return {
            policy: {
                score: estimate(self.samples(policy, score), binary=_is_among(score, _YES_OR_NO))
                for score in self.score_names
            }
            for policy in self.results
        }

    def difference(self, policy: str, score: str) -> Estimate:
        """How far `policy` is above the baseline, on the same worlds."""
        return difference(self.samples(policy, score), self.samples(self.baseline, score))

    def ratio(self, policy: str, score: str) -> Estimate:
        return ratio(self.samples(policy, score), self.samples(self.baseline, score))

    def table(self) -> str:
        rows = [["", *self.results]]
        for score in self.score_names:
            label = score.replace("_", " ") + (" (s)" if score in _SECONDS else "")
            rows.append([label, *(self._cell(it, score) for it in self.results)])
        headline = self.score_names[0]
        for sign, compare in (("−", self.difference), ("÷", self.ratio)):
            if len(self.results) > 1 and (sign == "−" or not _is_among(headline, _SHARES)):
                cells = (
                    ""
                    if it == self.baseline
                    else _text(compare(it, headline), _is_among(headline, _SHARES))
                    for it in self.results
                )
                rows.append([f"{headline.replace('_', ' ')} {sign} {self.baseline}", *cells])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([self.title, *lines])

    def _cell(self, policy: str, score: str) -> str:
        """A world that lasted counts its whole length, so its extinction is later than that."""
        scores = self.scores[policy]
        is_cut_short = score == "time_to_extinction" and scores["survived"].mean > 0
        return "≥ " * is_cut_short + _text(scores[score], _is_among(score, _SHARES))

    def as_dict(self) -> dict[str, Any]:
        def of(policy: str, score: str) -> dict[str, Any]:
            found = self.scores[policy][score]._asdict()
            if policy != self.baseline:
                found["difference"] = self.difference(policy, score)._asdict()
                found["ratio"] = self.ratio(policy, score)._asdict()
            return found | {"samples": self.samples(policy, score).tolist()}

        scores = {it: {score: of(it, score) for score in self.score_names} for it in self.results}
        return {"title": self.title, "baseline": self.baseline, "scores": _without_nan(scores)}

    def plot(self, path: PathLike) -> None:
        """Populations or shares over time; for arenas, the headline score."""
        from ecogym.rendering import plots

        first = self.results[self.baseline][0][0]
        if not first.series:
            headline = self.score_names[0]
            bars = {policy: scores[headline] for policy, scores in self.scores.items()}
            plots.plot_bars(path, self.title, headline.replace("_", " "), bars)
            return
        blank = [0.0] * len(first.series["time"])
        panels = {
            name: {
                policy: np.array([world.series.get(name, blank) for run in runs for world in run])
                for policy, runs in self.results.items()
            }
            for name in first.series
            if name != "time"
        }
        plots.plot_over_time(path, self.title, first.series["time"], panels)


@dataclass(frozen=True)
class Report:
    """A comparison for each terrain and each opponent. Print it for the tables."""

    comparisons: list[Comparison]
    seeds: list[int]

    @property
    def scores(self) -> dict[str, dict[str, Estimate]]:
        """`scores[policy][score]` of the first comparison, as (mean, low, high)."""
        return self.comparisons[0].scores

    def __str__(self) -> str:
        note = "Means, with 95% intervals over worlds and training runs."
        return "\n\n".join([*(comparison.table() for comparison in self.comparisons), note])

    def as_dict(self) -> dict[str, Any]:
        comparisons = [comparison.as_dict() for comparison in self.comparisons]
        return {"format": FORMAT_VERSION, "seeds": self.seeds, "comparisons": comparisons}

    def save(self, folder: PathLike) -> None:
        """Write report.json, and plot-N.png for each comparison."""
        write_json(Path(folder) / "report.json", self.as_dict())
        for number, comparison in enumerate(self.comparisons, 1):
            comparison.plot(Path(folder) / f"plot-{number}.png")


def _is_among(score: str, marks: tuple[str, ...]) -> bool:
    return any(mark in score for mark in marks)


def _text(found: Estimate, as_percent: bool) -> str:
    if math.isnan(found.mean):
        return "n/a"
    values = [100 * value if as_percent else value for value in found]
    digits = 1 if as_percent else 0 if abs(values[0]) >= 100 else 1 if abs(values[0]) >= 10 else 2
    mean, low, high = (f"{value:z.{digits}f}" for value in values)
    return mean + "%" * as_percent + ("" if math.isnan(found.low) else f" [{low}, {high}]")


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    return value if math.isfinite(value) else None
