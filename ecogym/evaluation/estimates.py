"""Means with 95% intervals. The units that are resampled are worlds and training runs."""

import warnings
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import stats

RESAMPLES = 4000

Scores: TypeAlias = NDArray[np.float64]
"""(training runs, worlds). NaN where a score has no meaning, such as the life span of nobody."""


class Estimate(NamedTuple):
    """The interval is NaN if there was only one world."""

    mean: float
    low: float
    high: float


def estimate(scores: Scores, *, binary: bool = False) -> Estimate:
    if binary and len(scores) == 1 and scores.size > 1:
        # A bootstrap would claim certainty after 20 successes in 20; Wilson's interval does not.
        test = stats.binomtest(int(scores.sum()), scores.size)
        low, high = test.proportion_ci(method="wilson")
        return Estimate(float(scores.mean()), float(low), float(high))
    return _summary(_resampled_means(scores, 0))


def difference(scores: Scores, baseline: Scores) -> Estimate:
    """Paired: each resample takes the same worlds for both."""
    return _summary(_resampled_means(scores, 0) - _resampled_means(baseline, 1))


def ratio(scores: Scores, baseline: Scores) -> Estimate:
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = _resampled_means(scores, 0) / _resampled_means(baseline, 1)
    return _summary(np.where(np.isfinite(ratios), ratios, np.nan))


def _resampled_means(scores: Scores, stream: int) -> NDArray[np.float64]:
    """The plain mean, then the resamples'. Every `stream` draws the same worlds but other runs."""
    runs, worlds = scores.shape
    known, values = np.isfinite(scores), np.nan_to_num(scores)
    by_world, by_run = _weights(worlds, seed=0), _weights(runs, seed=1 + stream)
    with np.errstate(invalid="ignore"):
        means = ((by_run @ values) * by_world).sum(1) / ((by_run @ known) * by_world).sum(1)
    return np.asarray(means[:1] if scores.size == 1 else means)


def _weights(units: int, seed: int) -> NDArray[np.float64]:
    """How often each unit is drawn, in the plain sample and then in each resample."""
    drawn = np.random.default_rng(seed).multinomial(units, np.full(units, 1 / units), RESAMPLES)
    return np.vstack([np.ones(units), drawn])


def _summary(means: NDArray[np.float64]) -> Estimate:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # all NaN, which is then the answer
        low, high = np.nanpercentile(means[1:], [2.5, 97.5]) if len(means) > 1 else (np.nan, np.nan)
    return Estimate(float(means[0]), float(low), float(high))
