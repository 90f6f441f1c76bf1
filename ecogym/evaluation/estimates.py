"""Means with 95% intervals. The units that are resampled are worlds and training runs."""

import math
import warnings
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import stats

RESAMPLES = 4000
_Z = float(stats.norm.ppf(0.975))
_TIMES_AT_ONCE = 256  # of a curve, to bound the memory that its resamples take

Scores: TypeAlias = NDArray[np.float64]
"""(training runs, worlds). NaN where a score has no meaning, such as the life span of nobody."""


class Estimate(NamedTuple):
    """The interval is NaN if there was only one world."""

    mean: float
    low: float
    high: float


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
    drawn = np.random.default_rng(seed).multinomial(units, np.full(units, 1 / units), RESAMPLES)
    return np.vstack([np.ones(units), drawn])


def _summary(means: NDArray[np.float64]) -> Estimate:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # all NaN, which is then the answer
        low, high = np.nanpercentile(means[1:], [2.5, 97.5])
    return Estimate(float(means[0]), float(low), float(high))
