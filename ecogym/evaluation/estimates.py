"""Means with 95% intervals. The units that are resampled are worlds and training runs."""

import functools
import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

RESAMPLES = 4000
_Z = float(stats.norm.ppf(0.975))
_MOST_KEPT_UNITS = 256  # a scoreboard needs the same weights hundreds of times; these take 8 MB
_TRIMMED = 0.25  # from each end, for the interquartile mean
_TIMES_AT_ONCE = 256  # of a curve, to bound the memory that its resamples take

Scores: TypeAlias = NDArray[np.float64]
"""(training runs, worlds). NaN where a score has no meaning, such as the life span of nobody."""


class Estimate(NamedTuple):
    """The interval is NaN if there was only one world."""

    mean: float
    low: float
    high: float


class Scale(NamedTuple):
    """The scores, in the same worlds, of the policies whose means count as 0 and as 1."""

    zero: Scores
    one: Scores

    def of(self, scores: Scores) -> Scores:
        """`scores` on this scale. They are all NaN unless `one` did better than `zero`."""
        zero = float(self.zero.mean())
        return (scores - zero) / float(_lead(self.one.mean(), zero))


def estimate(scores: Scores, *, binary: bool = False) -> Estimate:
    """The mean of `scores`, which are all 0 or 1 if they are `binary`."""
    found = _summary(_resampled_means(scores, 0))
    if not binary or math.isnan(found.low):
        return found
    # A bootstrap would claim certainty after 20 successes in 20; Wilson's interval does not. It
    # counts each world once, as training runs that meet the same worlds may all act alike.
    low, high = _wilson(found.mean, _worlds_in(scores))
    return Estimate(found.mean, low, high) if len(scores) == 1 else _widened(found, low, high)


def difference(scores: Scores, baseline: Scores, *, binary: bool = False) -> Estimate:
    """Paired: each resample takes the same worlds for both."""
    found = _summary(_resampled_means(scores, 0) - _resampled_means(baseline, 1))
    if not binary or math.isnan(found.low):
        return found
    unseen = _unseen_share(scores)
    seen = (1 - unseen) * found.mean
    return _widened(found, seen - unseen, seen + unseen)


def ratio(scores: Scores, baseline: Scores, *, binary: bool = False) -> Estimate:
    """Paired, like `difference`."""
    above, below = _resampled_means(scores, 0), _resampled_means(baseline, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = above / below
    found = _summary(np.where(np.isfinite(ratios), ratios, np.nan))
    if not binary or math.isnan(found.low):
        return found
    unseen = _unseen_share(scores)
    top, bottom = (float((1 - unseen) * means[0]) for means in (above, below))
    return _widened(found, top / (bottom + unseen), (top + unseen) / bottom)


def normalised(scores: Scores, scale: Scale, baseline: Scores | None = None) -> Estimate:
    """The mean on `scale`, or how far it is above that of a `baseline`.

    Each resample takes the same worlds for all, and so has a scale of its own.
    """
    if not scores.size:
        return Estimate(math.nan, math.nan, math.nan)
    start = _resampled_means(scale.zero if baseline is None else baseline, 1)
    means = (_resampled_means(scores, 0) - start) / _resampled_leads(scale)
    return _bounded(means[0], *_at_worst_and_best(means[1:]))


def interquartile_mean(tasks: Sequence[tuple[Scores, Scale]]) -> Estimate:
    """Over the normalised means of all runs of all tasks, which have equally many.

    The bootstrap is stratified as that of Agarwal et al. (2021): it draws each task's runs from
    among its own. It also draws the worlds, which leave even a single run's score uncertain.
    """
    columns = []
    for number, (scores, scale) in enumerate(tasks):
        runs = len(scores)
        means = _weights(scores.shape[1], seed=0) @ (scores - scale.zero.mean(axis=0)).T
        means /= scores.shape[1] * _resampled_leads(scale)[:, None]
        drawn = np.random.default_rng([1, number]).integers(runs, size=(RESAMPLES, runs))
        columns.append(np.take_along_axis(means, np.vstack([np.arange(runs), drawn]), axis=1))
    cells = np.hstack(columns)
    if np.isnan(cells[0]).any():
        return Estimate(math.nan, math.nan, math.nan)
    with np.errstate(invalid="ignore"):
        ends = np.array([stats.trim_mean(it, _TRIMMED, 1) for it in _at_worst_and_best(cells[1:])])
    return _bounded(float(stats.trim_mean(cells[0], _TRIMMED)), *ends)


def _resampled_leads(scale: Scale) -> NDArray[np.float64]:
    return _lead(_resampled_means(scale.one, 1), _resampled_means(scale.zero, 1))


def _lead(one: ArrayLike, zero: ArrayLike) -> NDArray[np.float64]:
    """NaN where `one` is ahead by no more than a rounding error."""
    lead = np.subtract(one, zero)
    return np.where(lead > 1e-12 * np.abs(zero), lead, np.nan)


def _at_worst_and_best(values: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    """A resample without a scale could have any value. To leave it out would narrow an interval."""
    return [np.where(np.isnan(values), end, values) for end in (-np.inf, np.inf)]


def _bounded(mean: float, worst: NDArray[np.float64], best: NDArray[np.float64]) -> Estimate:
    """With no interval unless it has both of its ends."""
    with np.errstate(invalid="ignore"):
        low, high = float(np.percentile(worst, 2.5)), float(np.percentile(best, 97.5))
    if not math.isfinite(mean + low + high):
        low = high = math.nan
    return Estimate(float(mean), low, high)


def curve(series: NDArray[np.float64]) -> dict[str, list[float]]:
    """The "mean", "low" and "high" at each time of `series[training run, world, time]`."""
    found = [
        _summary(means)
        for start in range(0, series.shape[2], _TIMES_AT_ONCE)
        for means in _resampled_curves(series[:, :, start : start + _TIMES_AT_ONCE], 0).T
    ]
    return {name: [getattr(it, name) for it in found] for name in Estimate._fields}


def _worlds_in(scores: Scores) -> int:
    return int(np.isfinite(scores).any(axis=0).sum())


def _wilson(share: float, trials: int) -> tuple[float, float]:
    """SciPy's takes only whole numbers of successes, which a mean over training runs is not."""

    def below(share: float) -> float:
        spread = _Z * math.sqrt(_Z**2 + 4 * trials * share * (1 - share))
        return (2 * trials * share + _Z**2 - spread) / (2 * (trials + _Z**2)) if share else 0.0

    return below(share), 1 - below(1 - share)


def _unseen_share(scores: Scores) -> float:
    """How common worlds of a kind may be, if the sample holds none: a bootstrap never draws one."""
    return _wilson(0, _worlds_in(scores))[1]


def _widened(found: Estimate, low: float, high: float) -> Estimate:
    return Estimate(found.mean, min(found.low, low), max(found.high, high))


def _resampled_means(scores: Scores, stream: int) -> NDArray[np.float64]:
    return _resampled_curves(scores[:, :, None], stream)[:, 0]


def _resampled_curves(series: NDArray[np.float64], stream: int) -> NDArray[np.float64]:
    """The plain mean, then the resamples'. Every `stream` draws the same worlds but other runs."""
    runs, worlds, _ = series.shape
    known, values = np.isfinite(series), np.nan_to_num(series)
    by_world, by_run = _weights(worlds, seed=0), _weights(runs, seed=1 + stream)
    totals, counts = (
        sum(by_run[:, run, None] * (by_world @ table[run]) for run in range(runs))
        for table in (values, known)
    )
    with np.errstate(invalid="ignore"):
        means = np.asarray(totals / counts)
    # One world says nothing of how worlds vary, however many runs meet it.
    means[1:, known.any(axis=0).sum(axis=0) < 2] = np.nan
    return means


def _weights(units: int, seed: int) -> NDArray[np.float64]:
    """How often each unit is drawn, in the plain sample and then in each resample."""
    return (_kept_weights if units <= _MOST_KEPT_UNITS else _drawn_weights)(units, seed)


def _drawn_weights(units: int, seed: int) -> NDArray[np.float64]:
    drawn = np.random.default_rng(seed).multinomial(units, np.full(units, 1 / units), RESAMPLES)
    return np.vstack([np.ones(units), drawn])


_kept_weights = functools.lru_cache(maxsize=8)(_drawn_weights)


def _summary(means: NDArray[np.float64]) -> Estimate:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # all NaN, which is then the answer
        low, high = np.nanpercentile(means[1:], [2.5, 97.5])
    return Estimate(float(means[0]), float(low), float(high))
