"""The results of an evaluation: estimates, tables, JSON and plots."""

from __future__ import annotations  # or help() spells out every alias

import csv
import functools
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ecogym.errors import choose
from ecogym.evaluation.estimates import Estimate, Scores, curve, difference, estimate, ratio
from ecogym.evaluation.trials import Result
from ecogym.runtime.files import PathLike, write_json, write_text

FORMAT_VERSION = 1
PLOT_FORMATS = ("png", "svg", "pdf")
_YES_OR_NO = re.compile(r"(is_)?success|(.*_)?survived|died_of_.*|holds_majority", re.DOTALL)
_SHARES = re.compile(rf"{_YES_OR_NO.pattern}|deaths_by_.*|final_share", re.DOTALL)
_SECONDS = ("life_span", "episode_length", "time_to_extinction")


@dataclass(frozen=True)
class Comparison:
    """Policies under one condition: one of a `Report`'s `comparisons`.

    Attributes:
        title: The place, the opponents and the number of worlds. No other in its report has it.
        results: `results[policy][training run][world]`, each with its `scores` and `series`.
        baseline: The label of the policy with which the others are compared.
        advice: A sentence for each policy that failed for a known reason.
        on: The id or the scenario.

    Example:
        >>> report = ecogym.evaluate("random", against="fsm", on="RabbitPriority-v0", seeds=20)
        >>> [comparison] = report.comparisons
        >>> comparison.samples("random", "success").shape
        (1, 20)
        >>> mean, low, high = comparison.difference("random", "success")
        >>> mean, low, high = comparison.ratio("random", "episode_length")
        >>> comparison.plot("success.svg")
    """

    title: str
    results: dict[str, list[list[Result]]]
    baseline: str
    advice: tuple[str, ...] = ()
    on: str = ""

    def samples(self, policy: str, score: str) -> Scores:
        """What one policy scored in each world.

        Args:
            policy: Its label.
            score: One of `score_names`.

        Returns:
            An array of (training runs, worlds), with NaN where the score has no meaning.
        """
        return np.array(
            [[world.scores.get(score, math.nan) for world in run] for run in self.results[policy]]
        )

    @property
    def score_names(self) -> list[str]:
        """What was measured in each world. The first is the headline."""
        return list(self.results[self.baseline][0][0].scores)

    @functools.cached_property
    def scores(self) -> dict[str, dict[str, Estimate]]:
        """`scores[policy][score]`, as (mean, low, high)."""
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
        return {
            name: {policy: curve(self._series(policy, name)) for policy in self.results}
            for name in self._quantities()
        }

    def _quantities(self) -> list[str]:
        everywhere = (world for runs in self.results.values() for run in runs for world in run)
        return list({name: 0 for world in everywhere for name in world.series if name != "time"})

    def _series(self, policy: str, quantity: str) -> Scores:
        """(training runs, worlds, times)"""
        absent, runs = [0.0] * len(self.times), self.results[policy]
        return np.array([[it.series.get(quantity, absent) for it in run] for run in runs], float)

    def difference(self, policy: str, score: str) -> Estimate:
        """How far `policy` is above the baseline, on the same worlds.

        Args:
            policy: Its label.
            score: One of `score_names`.

        Returns:
            The mean and its 95% interval, as (mean, low, high).
        """
        pair = self.samples(policy, score), self.samples(self.baseline, score)
        return difference(*pair, binary=_is_among(score, _YES_OR_NO))

    def ratio(self, policy: str, score: str) -> Estimate:
        """How many times the baseline's score `policy` has, on the same worlds.

        Args:
            policy: Its label.
            score: One of `score_names`.

        Returns:
            The mean and its 95% interval, as (mean, low, high).
        """
        pair = self.samples(policy, score), self.samples(self.baseline, score)
        return ratio(*pair, binary=_is_among(score, _YES_OR_NO))

    def table(self) -> str:
        """The scores, for reading.

        Returns:
            The title, and a line for each score with a column for each policy.
        """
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
        """Its part of report.json.

        Returns:
            The scores, their samples and the plotted curves, as values that `json.dump` takes.
        """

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
        """Draw the populations or shares over time, or for an id the headline score.

        Args:
            path: Its suffix picks the format, such as `.png`, `.svg` or `.pdf`. In the last two,
                text stays text.
        """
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

    def __str__(self) -> str:
        note = "Means, with 95% intervals over worlds and training runs."
        return "\n\n".join([*(comparison.table() for comparison in self.comparisons), note])

    def as_dict(self) -> dict[str, Any]:
        """All that report.json holds.

        Returns:
            The scores, their samples and the plotted curves, as values that `json.dump` takes.
        """
        comparisons = [comparison.as_dict() for comparison in self.comparisons]
        return {"format": FORMAT_VERSION, "seeds": self.seeds, "comparisons": comparisons}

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

        Args:
            folder: It is made if need be.
            plot_format: "png", "svg" or "pdf".
        """
        suffix = choose("plot format", plot_format, PLOT_FORMATS)
        write_json(Path(folder) / "report.json", self.as_dict())
        write_text(Path(folder) / "scores.csv", as_csv(self.score_rows()))
        if curves := self.curve_rows():
            write_text(Path(folder) / "curves.csv", as_csv(curves))
        for number, comparison in enumerate(self.comparisons, 1):
            comparison.plot(Path(folder) / f"plot-{number}.{suffix}")


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """With a header. An undefined `value` is left empty, which every reader takes as missing."""
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows({**row, "value": _without_nan(row["value"])} for row in rows)
    return text.getvalue()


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
