"""The results of an evaluation: estimates, a table, JSON and plots."""

import functools
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ecogym.evaluation.estimates import Estimate, Scores, curve, difference, estimate, ratio
from ecogym.evaluation.trials import Result
from ecogym.runtime.files import PathLike, write_json

FORMAT_VERSION = 1
_YES_OR_NO = re.compile(r"(is_)?success|(.*_)?survived|died_of_.*|holds_majority", re.DOTALL)
_SHARES = re.compile(rf"{_YES_OR_NO.pattern}|deaths_by_.*|final_share", re.DOTALL)
_SECONDS = ("life_span", "episode_length", "time_to_extinction")


@dataclass(frozen=True)
class Comparison:
    """Policies under one condition. `results[policy][training run][world]`.

    `advice` has a sentence for each policy that failed for a known reason.
    """

    title: str
    results: dict[str, list[list[Result]]]
    baseline: str
    advice: tuple[str, ...] = ()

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

    @property
    def times(self) -> list[float]:
        """The seconds at which `curves` are given. Environments have none."""
        return self.results[self.baseline][0][0].series.get("time", [])

    @functools.cached_property
    def curves(self) -> dict[str, dict[str, dict[str, list[float]]]]:
        """`curves[quantity][policy]` has the "mean", "low" and "high" at each of `times`."""
        everywhere = (world for runs in self.results.values() for run in runs for world in run)
        names = dict.fromkeys(name for world in everywhere for name in world.series)
        absent = [0.0] * len(self.times)
        return {
            name: {
                policy: curve(
                    np.array([[it.series.get(name, absent) for it in run] for run in runs], float)
                )
                for policy, runs in self.results.items()
            }
            for name in names
            if name != "time"
        }

    def difference(self, policy: str, score: str) -> Estimate:
        """How far `policy` is above the baseline, on the same worlds."""
        pair = self.samples(policy, score), self.samples(self.baseline, score)
        return difference(*pair, binary=_is_among(score, _YES_OR_NO))

    def ratio(self, policy: str, score: str) -> Estimate:
        """How many times the baseline's score `policy` has, on the same worlds."""
        pair = self.samples(policy, score), self.samples(self.baseline, score)
        return ratio(*pair, binary=_is_among(score, _YES_OR_NO))

    def table(self) -> str:
        rows = [["", *self.results]]
        for score in self.score_names:
            rows.append([_label(score), *(self._cell(it, score) for it in self.results)])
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
        return "\n".join([self.title, *lines, *self.advice])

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
        return {
            "title": self.title,
            "baseline": self.baseline,
            "scores": _without_nan(scores),
            "times": list(self.times),
            "curves": _without_nan(self.curves),
            "advice": list(self.advice),
        }

    def plot(self, path: PathLike) -> None:
        """Populations or shares over time; for arenas, the headline score."""
        from ecogym.evaluation import plots

        headline = self.score_names[0]
        if self.times:
            quantity = "share of the species" if headline == "final_share" else "population"
            plots.draw_curves(path, self.title, quantity, self.times, self.curves)
        else:
            bars = {policy: scores[headline] for policy, scores in self.scores.items()}
            is_share = _is_among(headline, _SHARES)
            plots.draw_bars(path, self.title, _label(headline), bars, as_percent=is_share)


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
        """All that report.json holds: scores, their samples and the plotted curves."""
        comparisons = [comparison.as_dict() for comparison in self.comparisons]
        return {"format": FORMAT_VERSION, "seeds": self.seeds, "comparisons": comparisons}

    def save(self, folder: PathLike) -> None:
        """Write report.json, and plot-N.png for each comparison."""
        write_json(Path(folder) / "report.json", self.as_dict())
        for number, comparison in enumerate(self.comparisons, 1):
            comparison.plot(Path(folder) / f"plot-{number}.png")


def _is_among(score: str, names: re.Pattern[str]) -> bool:
    return names.fullmatch(score) is not None


def _label(score: str) -> str:
    return score.replace("_", " ") + (" (s)" if score in _SECONDS else "")


def _text(found: Estimate, as_percent: bool) -> str:
    if math.isnan(found.mean):
        return "n/a"
    values = [100 * value if as_percent else value for value in found]
    digits = 1 if as_percent else 0 if abs(values[0]) >= 100 else 1 if abs(values[0]) >= 10 else 2
    mean, low, high = (f"{value:z.{digits}f}" for value in values)
    # A bootstrap of equal values has no width, which is not to say that their mean is certain.
    interval = " [all equal]" if math.isclose(found.low, found.high) else f" [{low}, {high}]"
    return mean + "%" * as_percent + ("" if math.isnan(found.low) else interval)


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    return value if math.isfinite(value) else None
