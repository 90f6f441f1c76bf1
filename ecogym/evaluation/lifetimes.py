"""Life span and lifetime offspring, with the animals that are still alive counted as censored."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray


def lifetime_means(
    ages: NDArray[Any], children: NDArray[Any], died: NDArray[np.bool_]
) -> tuple[float, float]:
    """The mean life span and the mean number of children of whole lives.

    Each death weighs as much as the Kaplan-Meier curve drops at it (Bang and Tsiatis, 2000). What
    is left of the curve goes to the oldest animal, so both are means up to the greatest age seen.
    """
    if not len(ages):
        return math.nan, math.nan
    order = np.lexsort((~died, ages))  # at equal ages, the censored outlive the dead
    at_risk = np.arange(len(ages), 0, -1)
    surviving = np.cumprod(1 - died[order] / at_risk)
    weights = -np.diff(surviving, prepend=1.0)
    last = ages[order] == ages[order[-1]]
    last &= ~died[order] if surviving[-1] > 0 else last
    weights[last] += surviving[-1] / last.sum()
    return float(weights @ ages[order]), float(weights @ children[order])
