"""How the world is being looked at, which decides how much of it is drawn in detail."""

import math
from typing import NamedTuple, Self

import numpy as np

from ecogym.world.records import Table

TRUE_SIZE_WITHIN = 45.0  # m from the eye
MOST_ENLARGEMENT = 12.0
DETAILS = {"low": 0.08, "usual": 1.0, "high": 4.0}


class Lens(NamedTuple):
    """In coarse steps, so that a slight move of the camera redraws nothing."""

    x: float
    y: float
    enlargement: float = 1.0
    bearing: float = 0.0  # from the focus to the eye
    detail: float = 1.0  # a factor on every limit of how many things are drawn

    @classmethod
    def of(cls, eye: Table, focus: Table, enlarge: bool, detail: float) -> Self:
        offset = eye - focus
        distance = max(float(np.linalg.norm(offset)), TRUE_SIZE_WITHIN)
        wanted = min((distance / TRUE_SIZE_WITHIN) ** 0.52, MOST_ENLARGEMENT) if enlarge else 1.0
        x, y = (20 * np.round(focus[:2] / 20)).tolist()
        bearing = round(2 * math.atan2(offset[1], offset[0])) / 2
        return cls(x, y, 1.1 ** round(math.log(wanted, 1.1)), bearing, detail)

    def nearest(self, x: Table, y: Table, count: int) -> Table:
        """Whether each point is among the `count` nearest to the focus."""
        count = round(count * self.detail)
        chosen = np.full(len(x), len(x) <= count)
        if len(x) > count:
            chosen[np.argpartition(np.hypot(x - self.x, y - self.y), count)[:count]] = True
        return chosen

    def excess(self, total: int, count: int) -> int:
        """How many of `total` points `nearest` leaves out."""
        return max(total - round(count * self.detail), 0)


def scatter(ids: Table, purpose: int) -> Table:
    """A number from 0 to 1 for each id, always the same, that gives things some variety."""
    return np.asarray(np.sin(ids * 12.9898 + purpose * 78.233) * 43758.5453 % 1)
