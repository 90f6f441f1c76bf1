"""The inputs on which an export is compared with its model, and how closely they must agree."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.policy import Layout, Masks, Observations

PROBE_ROWS = 384
# Of the outputs' size. Rounding in float32 stays far below it, and a lost layer goes far above.
TOLERANCE = 1e-3
_SMALLEST_SIZE = 0.01
_IMPOSSIBLE = -1e6  # a network may rule a choice out by any score below this, or by -inf


def probe_batch(
    steps: int, width: int, layout: Layout, low: Any, high: Any
) -> tuple[Observations, Masks]:
    """For each step, fixed rows of several sizes from `low` to `high`; and masks that each allow
    a choice."""
    rng, shape = np.random.default_rng(0), (steps, PROBE_ROWS // 3, width)
    parts = [rng.random(shape), rng.uniform(-1, 1, shape), rng.normal(0, 3, shape)]
    draws = rng.random((PROBE_ROWS, len(layout.actions)))
    masks = (draws > 0.5) | (draws == draws.max(axis=1, keepdims=True))
    return np.concatenate(parts, axis=1).clip(low, high).astype(np.float32), masks


def is_alike(found: NDArray[Any], expected: NDArray[Any]) -> bool:
    if found.shape != expected.shape:
        return False
    difference = np.maximum(found, _IMPOSSIBLE) - np.maximum(expected, _IMPOSSIBLE)
    return bool(np.abs(difference).max() <= _allowance(expected))


def is_choice_of(choices: NDArray[Any], scores: NDArray[Any], allowed: Masks) -> bool:
    """Whether each choice has the best allowed score. Of two that nearly tie, either is right."""
    if choices.shape != (len(scores),):
        return False
    scores = scores - scores.max(axis=1, keepdims=True)
    offered = np.where(allowed, np.maximum(scores, _IMPOSSIBLE), -np.inf)
    shortfall = offered.max(axis=1) - offered[np.arange(len(scores)), choices]
    return bool(shortfall.max() <= _allowance(scores))


def _allowance(values: NDArray[Any]) -> float:
    return TOLERANCE * float(np.abs(values[values > _IMPOSSIBLE]).max(initial=_SMALLEST_SIZE))
