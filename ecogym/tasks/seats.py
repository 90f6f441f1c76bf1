"""Fixed seats in populations of changing size. Every adapter with seats stands on this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ecogym.deciders.decisions import blank_observations, intend, observe_into
from ecogym.deciders.layouts import sensors_of
from ecogym.deciders.policy import Actions, Layout, Masks, Observations
from ecogym.errors import EcogymError
from ecogym.jit.decorators import inlined, kernel
from ecogym.runtime.threads import in_parallel, share
from ecogym.sensors.base import CompiledSensor
from ecogym.tasks.ecosystems import Ecosystems
from ecogym.tasks.outcomes import Scores, add_custom_scores, close_outcomes, open_outcomes
from ecogym.tasks.rewards import Outcome, Reward
from ecogym.world.codes import NOBODY, Intent, State
from ecogym.world.phases import WHOLE_TICK, run_phases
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

    def observe(self, places: Table, turn: "Turn", rows: Table | None = None) -> None:
        """Write what the animals in some seats observe into `turn`."""
        if len(places):
            rows = self.rows_at(places) if rows is None else rows
            seen, allowed = blank_observations(len(rows), self.layout)
            observe_into(self.worlds, rows, self.layout, seen, allowed)
            _spread(seen, places, turn.observations)
            _spread(allowed, places, turn.masks)

    def blank_turn(self) -> "Turn":
        observations = np.zeros((self.rows.size, len(self.layout.observations)), np.float32)
        masks = np.zeros((self.rows.size, blank_observations(0, self.layout)[1].shape[1]), np.bool_)
        masks[:, Intent.WANDER] = True
        return Turn(observations, masks, Scores.blank(self.rows.size, self.reward))


class Turn(NamedTuple):
    """What a step gave some seats, by place."""

    observations: Observations
    masks: Masks
    scores: Scores


class Seating:
    """Breeding worlds, and all of their seats."""

    def __init__(self, ecosystems: Ecosystems, groups: Sequence[Seats]) -> None:
        self.ecosystems, self.groups, self.worlds = ecosystems, groups, ecosystems.worlds
        self.is_whole = False
        """False before the first reset, and after a step that failed once the worlds had moved."""
        sensors = [it for seats in groups for it in sensors_of(seats.layout)]
        self._is_compiled = all(isinstance(it, CompiledSensor) for it in sensors) and not (
            self.worlds.plugins or ecosystems.scenario.changes
        )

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
    ) -> list[Turn]:
        """Advance the worlds `numbers`, given the checked actions of each group's taken `places`.

        The dead stay in their seats until they are vacated.
        """
        ecosystems = self.ecosystems
        ecosystems.make_room()
        ecosystems.decide(self.seated())
        self.is_whole = False
        acting = [_Acting(*it) for it in zip(self.groups, places, actions, strict=True)]
        if self._is_compiled and len(numbers) > 1:
            self._step_in_shares(numbers, acting)
        else:
            for group in acting:
                group.open(slice(None))
            ecosystems.advance(numbers)
            for group in acting:
                group.close(slice(None))
        for group in acting:
            group.finish()
        return [it.turn for it in acting]

    def _step_in_shares(self, numbers: Table, acting: Sequence["_Acting"]) -> None:
        """Each thread takes its worlds all the way from actions to observations."""
        worlds, animals = self.worlds, int(self.worlds.tables.sites["animal_grid"]["count"].sum())
        parts = min(worlds.parts_for(animals), len(numbers))

        def work(part: int) -> None:
            own = numbers[share(len(numbers), part, parts)]
            slots = [it.slots_in(own[0], own[-1] + 1) for it in acting]
            for group, some in zip(acting, slots, strict=True):
                group.open(some)
            run_phases(worlds.tables, worlds.scratch[part], own, WHOLE_TICK, 0, 1)
            for group, some in zip(acting, slots, strict=True):
                group.close(some)

        in_parallel(work, parts)

    def tidy(self, numbers: Table) -> None:
        """End a step of these worlds, once no seat holds a dead animal."""
        for number, new_rows in self.ecosystems.tidy(numbers).items():
            for seats in self.groups:
                rows = seats.rows[number]
                rows[rows != NOBODY] = new_rows[rows[rows != NOBODY]]
        self.is_whole = True


class _Acting:
    """The taken seats of one group during a step. `slots` are some of them, of whole worlds."""

    def __init__(self, seats: Seats, places: Table, actions: Actions) -> None:
        self._seats, self._places, self._actions = seats, places, actions
        self._rows, self._capacity = seats.rows_at(places), seats.worlds.capacity.animals
        self._outcomes, self.turn = Outcome.table(len(places)), seats.blank_turn()

    def slots_in(self, first_world: int, end_world: int) -> slice:
        count = self._seats.shape[1]
        return slice(*self._places.searchsorted((first_world * count, end_world * count)))

    def open(self, slots: slice) -> None:
        seats, rows = self._seats, self._rows[slots]
        intend(seats.worlds, rows, seats.layout, self._actions[slots])
        open_outcomes(seats.worlds, rows, self._outcomes[slots])

    def close(self, slots: slice) -> None:
        seats, places, turn = self._seats, self._places[slots], self.turn
        if seats.worlds.capacity.animals != self._capacity:  # by a scheduled change
            self._rows = seats.rows_at(self._places)
        rows, outcomes = self._rows[slots], self._outcomes[slots]
        close_outcomes(seats.worlds, rows, outcomes, seats.reward, turn.scores, places)
        seats.observe(places, turn, rows)

    def finish(self) -> None:
        seats, places, outcomes = self._seats, self._places, self._outcomes
        add_custom_scores(
            seats.worlds, self._rows, outcomes, seats.reward, self.turn.scores, places
        )
        seats.has_mated.reshape(-1)[places[outcomes["mated"]]] = True


@kernel
def _spread(values: Table, places: Table, out: Table) -> None:
    for slot in range(len(places)):
        source, target = values[slot], out[places[slot]]
        for column in range(len(source)):
            target[column] = source[column]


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
