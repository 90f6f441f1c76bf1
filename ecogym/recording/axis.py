"""The axis of a plot, whatever draws it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ecogym.world.records import Table


@dataclass(frozen=True)
class Axis:
    """Maps values from `low` to `high` onto the picture from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    is_whole: bool = False

    @classmethod
    def over(cls, values: ArrayLike, start: float, end: float, margin: float = 0.0) -> Self:
        known = np.asarray(values, float)
        known = known[np.isfinite(known)]
        low, high = (known.min(), known.max()) if known.size else (0.0, 0.0)
        is_whole = bool((known % 1 == 0).all())
        room = margin * (high - low) if high - low > 1e-4 * abs(high) else abs(high) / 10 or 1
        return cls(low - room if low else 0.0, high + room, start, end, is_whole)

    def __call__(self, values: ArrayLike) -> Table:
        share = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return np.asarray(self.start + share * (self.end - self.start))

    def ticks(self, most: int = 5) -> Iterator[tuple[str, float]]:
        """Round values, at most so many steps apart in all. Each is a label with its place."""
        least = max((self.high - self.low) / most, float(self.is_whole))
        power = 10.0 ** math.floor(math.log10(least))
        step = next(it * power for it in (1, 2, 3, 5, 10) if it * power >= least * (1 - 1e-9))
        for steps in range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1):
            yield _label(steps * step), float(self(steps * step))


def _label(value: float) -> str:
    if abs(value) >= 1e6:
        return f"{value / 1e6:g}M"
    return f"{value / 1e3:g}k" if abs(value) >= 1e4 else f"{value:g}"
