"""Policies under one condition: their estimates, table, JSON and plot."""

from __future__ import annotations  # or help() spells out every alias

import functools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ecogym.evaluation.estimates import Estimate, Scores, curve, difference, estimate, ratio
from ecogym.evaluation.formats import aligned, as_text, without_nan
from ecogym.evaluation.trials import Result
from ecogym.runtime.files import PathLike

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
            policy: {score: self._estimate(policy, score) for score in self.score_names}
            for policy in self.results
        }

    def _estimate(self, policy: str, score: str) -> Estimate:
        return estimate(self.samples(policy, score), binary=_is_among(score, _YES_OR_NO))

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
        return "\n".join([self.title, *aligned([*rows, *self._contrasts()]), *self.advice])

    def _contrasts(self) -> Iterator[list[str]]:
        """The table's rows that set each policy's headline score against the baseline's."""
        headline = self.score_names[0]
        for sign, compare in (("−", self.difference), ("÷", self.ratio)):
            if len(self.results) > 1 and (sign == "−" or not _is_among(headline, _SHARES)):
                cells = (
                    ""
                    if it == self.baseline
                    else as_text(compare(it, headline), _is_among(headline, _SHARES))
                    for it in self.results
                )
                yield [f"{headline.replace('_', ' ')} {sign} {self.baseline}", *cells]

    def _cell(self, policy: str, score: str) -> str:
        """A world that lasted counts its whole length, so its extinction is later than that."""
        scores = self.scores[policy]
        is_cut_short = score == "time_to_extinction" and scores["survived"].mean > 0
        return "≥ " * is_cut_short + as_text(scores[score], _is_among(score, _SHARES))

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
            "scores": without_nan(scores),
            "times": list(self.times),
            "curves": without_nan(self.curves),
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


def _is_among(score: str, names: re.Pattern[str]) -> bool:
    return names.fullmatch(score) is not None


def _label(score: str) -> str:
    return score.replace("_", " ") + (" (s)" if score in _SECONDS else "")
