"""Estimates as text in a table, and as values for JSON."""

import math
from collections.abc import Sequence
from typing import Any

from ecogym.evaluation.estimates import Estimate


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def as_text(found: Estimate, as_percent: bool = False) -> str:
    if math.isnan(found.mean):
        return "n/a"
    values = [100 * value if as_percent else value for value in found]
    digits = 1 if as_percent else 0 if abs(values[0]) >= 100 else 1 if abs(values[0]) >= 10 else 2
    mean, low, high = (f"{value:z.{digits}f}" for value in values)
    # A bootstrap of equal values has no width, which is not to say that their mean is certain.
    interval = " [all equal]" if math.isclose(found.low, found.high) else f" [{low}, {high}]"
    return mean + "%" * as_percent + ("" if math.isnan(found.low) else interval)


def without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_nan(item) for item in value]
    return value if math.isfinite(value) else None
