"""Fixed seats in populations of changing size. Every adapter with seats stands on this."""

from collections.abc import Sequence

import numpy as np

from ecogym.deciders.decisions import intend, observe
from ecogym.deciders.policy import Actions, Layout, Masks, Observations
from ecogym.errors import EcogymError
from ecogym.jit.decorators import inlined, kernel
from ecogym.tasks.ecosystems import Ecosystems
from ecogym.tasks.outcomes import Scores, close_outcomes, open_outcomes
from ecogym.tasks.rewards import Reward
from ecogym.world.codes import NOBODY, State
from ecogym.world.records import Table
from ecogym.world.space.heap import pop, push
from ecogym.world.state import Animal
from ecogym.world.store import Store

MAX_SEATS = 2**26  # in all worlds together


class Seats:
    """So many seats in each world, for the animals of one or more species.

    A seat follows one life. A free one takes the youngest animal that has none, but at a world's
    start the seats are spread evenly over its founders. A *place* numbers a seat across worlds.
    """

    def __init__(
        self, worlds: Store, species: Sequence[str], count: int, layout: Layout, reward: Reward
    ) -> None:
        self.worlds, self.species, self.layout, self.reward = worlds, species, layout, reward
        self.kinds = [list(worlds.scenario.species).index(it) for it in species]
        self._bits = sum(1 << kind for kind in self.kinds)
        self.shape = worlds.count, count
        self.rows = np.full(self.shape, NOBODY, np.int64)
        """Of each seat's animal, within its world."""
        self.ids = np.full(self.shape, NOBODY, np.int64)
        self.has_mated = np.zeros(self.shape, np.bool_)
        """Since it took its seat."""

    def taken(self) -> Table:
        """The places that have an animal."""
        return np.flatnonzero(self.rows != NOBODY)

    def rows_at(self, places: Table) -> Table:
        """Counted across worlds, and so only until the store next grows."""
        rows: Table = places // self.shape[1] * self.worlds.capacity.animals
        rows += self.rows.reshape(-1)[places]
        return rows

    def waiting(self, seated: Table) -> Table:
        """How many living animals of its species have no seat, in each world."""
        counts, tables = np.zeros(self.shape[0], np.int64), self.worlds.tables
        _count_waiting(tables.sites, tables.animals, self._bits, seated, counts)
        return counts

    def fill(self, free: Table, seated: Table) -> Table:
        """Give animals to the seats that are `free`. Gives which ones found any."""
        tables, filled = self.worlds.tables, np.zeros(self.shape, np.bool_)
        queue, seats = self.worlds.scratch[0].queue, (self.rows, self.ids, filled)
        _fill(tables.sites, tables.animals, self._bits, seated, free, queue, seats)
        self.has_mated[filled] = False
        return filled

    def vacate(self, which: Table) -> None:
        self.rows[which] = self.ids[which] = NOBODY

    def observe(self, places: Table) -> tuple[Observations, Masks]:
        return observe(self.worlds, self.rows_at(places), self.layout)


class Seating:
    """Breeding worlds, and all of their seats."""

    def __init__(self, ecosystems: Ecosystems, groups: Sequence[Seats]) -> None:
        self.ecosystems, self.groups, self.worlds = ecosystems, groups, ecosystems.worlds
        self.is_whole = False
        """False before the first reset, and after a step that failed once the worlds had moved."""

    def require_whole(self) -> None:
        if not self.is_whole:
            raise EcogymError("Call reset() first, and again after a step that failed.")

    def seated(self) -> Table:
        """A flag for each world and each of its rows."""
        flags = np.zeros(self.worlds.tables.animals.shape, np.bool_)
        for seats in self.groups:
            _mark(seats.rows, flags)
        return flags

    def step(
        self, numbers: Table, places: Sequence[Table], actions: Sequence[Actions]
    ) -> list[Scores]:
        """Advance the worlds `numbers`, given the checked actions of each group's taken `places`.

        Gives each group's scores by place. The dead stay in their seats until they are vacated.
        """
        ecosystems, worlds = self.ecosystems, self.worlds
        ecosystems.make_room()
        ecosystems.decide(self.seated())
        self.is_whole, opened = False, []
        for seats, own, given in zip(self.groups, places, actions, strict=True):
            intend(worlds, rows := seats.rows_at(own), seats.layout, given)
            opened.append(open_outcomes(worlds, rows))
        ecosystems.advance(numbers)
        scores = [Scores.blank(it.rows.size, it.reward) for it in self.groups]
        for seats, own, outcomes, out in zip(self.groups, places, opened, scores, strict=True):
            close_outcomes(worlds, seats.rows_at(own), outcomes, seats.reward, out, own)
            seats.has_mated.reshape(-1)[own[outcomes["mated"]]] = True
        return scores

    def tidy(self, numbers: Table) -> None:
        """End a step of these worlds, once no seat holds a dead animal."""
        for number, new_rows in self.ecosystems.tidy(numbers).items():
            for seats in self.groups:
                rows = seats.rows[number]
                rows[rows != NOBODY] = new_rows[rows[rows != NOBODY]]
        self.is_whole = True


@kernel
def _mark(rows: Table, seated: Table) -> None:
    for number in range(len(rows)):
        for row in rows[number]:
            if row != NOBODY:
                seated[number, row] = True


@inlined
def _may_sit(animal: Animal, bits: int) -> bool:
    return animal.state != State.DEAD and (bits >> animal.species) & 1 == 1


@kernel
def _count_waiting(sites: Table, animals: Table, bits: int, seated: Table, counts: Table) -> None:
    for number in range(len(sites)):
        for row in range(sites[number].animal_count):
            if not seated[number, row] and _may_sit(animals[number, row], bits):
                counts[number] += 1


@kernel
def _fill(
    sites: Table,
    animals: Table,
    bits: int,
    seated: Table,
    free: Table,
    queue: Table,
    seats: tuple[Table, Table, Table],
) -> None:
    rows, ids, filled = seats
    for number in range(len(sites)):
        own, wanted, waiting = animals[number], 0, 0
        for seat in range(free.shape[1]):
            wanted += free[number, seat]
        is_start = sites[number].tick == 0
        for row in range(sites[number].animal_count if wanted else 0):
            if not seated[number, row] and _may_sit(own[row], bits):
                push(queue, waiting, float(own[row].id if is_start else -own[row].id), row)
                waiting += 1
        given = popped = row = 0
        for seat in range(free.shape[1]):
            if free[number, seat] and popped < waiting:
                rank = given * waiting // wanted if is_start and waiting > wanted else given
                while popped <= rank:
                    row = pop(queue, waiting - popped)
                    popped += 1
                rows[number, seat], ids[number, seat], filled[number, seat] = row, own[row].id, True
                given += 1
