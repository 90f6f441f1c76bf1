"""What an animal's policy remembers."""

from typing import NamedTuple

import numpy as np

from ecogym.deciders.cases import Cases, Mind
from ecogym.viewer.shows import WorldShow
from ecogym.world.records import Table


class Place(NamedTuple):
    need: str
    x: float
    y: float
    worth: float


def memory_of(show: WorldShow, id: int) -> Table:
    """A copy, which is empty if its policy keeps none."""
    if (row := show.row_of(id)) is None:
        return np.empty(0, np.float32)
    return np.asarray(show.memory(row)[0])


def remembered_places(show: WorldShow, id: int) -> list[Place]:
    """Those of an animal under `cases`, on the map."""
    if (row := show.row_of(id)) is None:
        return []
    animal = show.worlds.animals[row]
    if not isinstance(show.policy(int(animal["decider"])), Cases):
        return []
    mind = memory_of(show, id).view(Mind.dtype)[0]
    # It has yet to count its last step.
    east, north = (animal[it] - animal[f"step_{it}"] - mind[it] for it in "xy")
    return [
        Place(need, float(x + east), float(y + north), float(worth))
        for number, need in enumerate(("food", "water"))
        for x, y, worth in zip(
            *(mind[it][number] for it in ("case_x", "case_y", "worth")), strict=True
        )
        if worth > 0
    ]
