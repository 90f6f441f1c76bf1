"""Which things lie within some distance of which others."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ecogym.jit.decorators import kernel
from ecogym.world.records import Table


class Pairs(NamedTuple):
    """The result of `WorldView.neighbours`: three arrays with an entry for each pair.

    Attributes:
        own: A position in the first table, in rising order.
        other: A position in the second.
        distance: The metres between the two.
        rows: The length of the first table.
    """

    own: Table
    other: Table
    distance: Table
    rows: int

    def sum(self, values: ArrayLike = 1) -> Table:
        """Add up some values over each row's neighbours.

        Args:
            values: An entry for each row of the second table. By default neighbours are counted.

        Returns:
            A sum for each row of the first table.
        """
        given = np.asarray(values, np.float64)
        weights = given[self.other] if given.ndim else np.full(len(self.own), given)
        return np.bincount(self.own, weights, self.rows).astype(np.float64, copy=False)

    def nearest(self, values: ArrayLike) -> Table:
        """Pick a value from each row's nearest neighbour.

        Args:
            values: An entry for each row of the second table.

        Returns:
            A value for each row of the first table, or NaN for one with no neighbour.
        """
        order = np.lexsort((self.distance, self.own))
        own, firsts = np.unique(self.own[order], return_index=True)
        found = np.full(self.rows, np.nan)
        found[own] = np.asarray(values)[self.other[order[firsts]]]
        return found


def find_pairs(own: Table, others: Table, radii: Table) -> Pairs:
    """Each of `own` and `others` is (4, n): world, x, y, and a number that marks the same thing."""
    order = np.lexsort((others[1], others[0]))
    ordered, room = np.ascontiguousarray(others[:, order]), 4 * own.shape[1]
    while True:
        found, distances = np.empty((2, room), np.int64), np.empty(room)
        if (count := _sweep(own, ordered, radii, found, distances)) <= room:
            return Pairs(found[0, :count], order[found[1, :count]], distances[:count], own.shape[1])
        room = count


@kernel
def _sweep(own: Table, others: Table, radii: Table, found: Table, distances: Table) -> int:
    """`others` are in order of world and then of x. Gives how many pairs there are."""
    count = 0
    for slot in range(own.shape[1]):
        world, x, y, radius = own[0, slot], own[1, slot], own[2, slot], radii[slot]
        low, high = 0, others.shape[1]
        while low < high:
            middle = (low + high) // 2
            its_world, its_x = others[0, middle], others[1, middle]
            is_before = its_world < world or (its_world == world and its_x < x - radius)
            low, high = (middle + 1, high) if is_before else (low, middle)
        for other in range(low, others.shape[1]):
            if others[0, other] != world or others[1, other] > x + radius:
                break
            squared = (others[1, other] - x) ** 2 + (others[2, other] - y) ** 2
            if squared <= radius * radius and others[3, other] != own[3, slot]:
                if count < len(distances):
                    found[0, count], found[1, count], distances[count] = slot, other, squared**0.5
                count += 1
    return count
