"""Dropping the rows of the dead, and storing neighbours near each other.

In a large world an animal's neighbours, its cells and its plants are then mostly in the
processor's cache already, which makes a tick several times faster.
"""

import numpy as np

from ecogym.jit.decorators import allocating_kernel, compiled
from ecogym.world.codes import NOBODY
from ecogym.world.records import Table
from ecogym.world.space.index import locate
from ecogym.world.state import Animal, Site


@allocating_kernel
def sort_rows(sites: Table, animals: Table, blocks: Table) -> Table:
    """Put one world's living animals in the order of their index, which must be up to date.

    Gives the new row of each old one. Events keep their ids, but their rows mean nothing after it.
    """
    site: Site = sites[0]
    living = site.animal_grid.count
    new_rows = np.full(site.animal_count, NOBODY, np.int32)
    ordered = np.empty(living, animals.dtype)
    for slot in range(living):
        number, lane = locate(slot)
        rows = blocks[number].row
        new_rows[rows[lane]], ordered[slot] = slot, animals[rows[lane]]
        rows[lane] = slot
    for row in range(living):
        _follow(ordered[row], new_rows)
        animals[row] = ordered[row]
    site.animal_count = living
    return new_rows


@compiled
def _follow(animal: Animal, new_rows: Table) -> None:
    for percept in (animal.mate, animal.threat):
        if percept.row != NOBODY:
            percept.row = new_rows[percept.row]
    if animal.hunting and animal.food.row != NOBODY:
        animal.food.row = new_rows[animal.food.row]
    if animal.sire.row != NOBODY:
        animal.sire.row = new_rows[animal.sire.row]
