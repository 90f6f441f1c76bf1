"""The plain Python face of the compiled core: storage for a batch of worlds, and their ticks."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.errors import whole_number
from ecogym.jit.simd import LANES
from ecogym.runtime.threads import MAX_THREADS, in_parallel
from ecogym.scenario.scenario import Scenario
from ecogym.world import rules
from ecogym.world.building import build_worlds
from ecogym.world.codes import NOBODY, State
from ecogym.world.land.paths import QUEUE_LENGTH, WINDOW, Node
from ecogym.world.memories import Memories
from ecogym.world.records import Table, columns, side_by_side
from ecogym.world.space.index import index_sizes
from ecogym.world.space.sorting import sort_rows
from ecogym.world.state import Animal, Cell, Event, Plant, Queued, Scratch, Spot, Tables
from ecogym.world.tick import WHOLE_TICK, Phase, run_phases

if TYPE_CHECKING:
    from ecogym.world.mechanisms.society.state import Society

# Waking a thread costs about as much as this many animals' or small worlds' ticks.
ROWS_PER_THREAD = 2000
WORLDS_PER_THREAD = 512
_REFRESH = int(Phase.INDEX + Phase.SENSE)


class Capacity(NamedTuple):
    """How much each world has room for."""

    cells: int
    plots: int
    plants: int
    animals: int

    @classmethod
    def of(cls, scenario: Scenario) -> "Capacity":
        """Room for the scenario's land and plants, and for its founders."""
        cells = scenario.terrain.columns * scenario.terrain.rows
        founders = sum(species.count for species in scenario.species.values())
        return cls(cells, scenario.plots, scenario.most_plants, founders + 1)


class Store:
    """Worlds that share one scenario's rules. Their land and their inhabitants may differ."""

    society: "Society | None" = None
    """The tables of animals' habits, in an `Ecology` that has any."""

    def __init__(
        self, scenario: Scenario, count: int, capacity: Capacity, threads: int = 1
    ) -> None:
        self.scenario = scenario
        self.count = count
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        self.everyone = np.arange(count)
        self.memories = Memories()
        self._allocate(capacity, rules.sites(scenario, count))

    def _allocate(self, capacity: Capacity, sites: Table) -> None:
        # Zeroed memory costs nothing until it is written, so the bounds here can be generous.
        scenario, count = self.scenario, self.count
        litter = max((species.largest_litter for species in scenario.species.values()), default=0)

        self.capacity = capacity
        self.tables = Tables(
            rules.species_rules(scenario),
            rules.plant_rules(scenario),
            sites,
            *side_by_side(
                count,
                (Cell.dtype, capacity.cells),
                (Animal.dtype, capacity.animals),
                (Plant.dtype, capacity.plants),
                (np.int32, capacity.plots * len(scenario.plants)),
                (Event.dtype, capacity.animals * (2 + litter)),
                *index_sizes(capacity.animals),
                *index_sizes(capacity.plants),
                *index_sizes(capacity.cells),
            ),
        )
        self.animals = self.tables.animals.reshape(-1)
        """All animals on one axis. A row here is world * capacity.animals + its row there."""
        self.scratch = [
            Scratch(
                Spot.table(max(capacity)),
                Queued.table(max(capacity.animals, QUEUE_LENGTH)),
                Node.table(WINDOW * WINDOW),
            )
            for _ in range(self.threads)
        ]

    def reserve(self, capacity: Capacity) -> None:
        """Grow to at least `capacity`, keeping everything. If memory runs out, nothing changes."""
        enough = Capacity(*map(max, capacity, self.capacity))
        if enough != self.capacity:
            before = dict(vars(self))
            try:
                self._grow(enough)
            except BaseException:
                vars(self).update(before)
                raise

    def _grow(self, capacity: Capacity) -> None:
        held = self._in_use()
        self._allocate(capacity, self.tables.sites)
        for name, table in held.items():
            getattr(self.tables, name)[:, : table.shape[1]] = table

    def prepare_tick(self, rows: int) -> None:
        """Make room for whatever the next tick adds besides animals, so that it cannot fail."""

    def _in_use(self) -> dict[str, Table]:
        """The tables that change, each cut to the rows that some world uses."""
        sites = self.tables.sites
        used = {
            "cells": sites["columns"] * sites["rows"],
            "animals": sites["animal_count"],
            "plants": sites["plant_count"],
            "plot_counts": np.array(self.tables.plot_counts.shape[1]),
            "events": sites["event_count"],
        }
        for kind in ("animal", "plant", "shore"):
            grid = sites[f"{kind}_grid"]
            used[f"{kind}_starts"] = grid["columns"] * grid["rows"] + 1
            used[f"{kind}_blocks"] = grid["count"] // LANES + 1
        return {name: getattr(self.tables, name)[:, : rows.max()] for name, rows in used.items()}

    def land(self, number: int) -> Table:
        """A view of one world's cells, by row from the south and by column."""
        rows, columns = (self.tables.sites[name][number] for name in ("rows", "columns"))
        return self.tables.cells[number, : rows * columns].reshape(rows, columns)

    def living_rows(self, number: int) -> Table:
        animals = self.tables.animals[number, : self.tables.sites["animal_count"][number]]
        return np.flatnonzero(animals["state"] != State.DEAD)

    def living_animals(self, number: int) -> Table:
        """A copy of the rows of one world's living animals."""
        animals: Table = self.tables.animals[number]
        return animals.take(self.living_rows(number))

    def standing_rows(self, number: int) -> Table:
        """Of one world's plants, but for eaten ones that have yet to regrow."""
        site = self.tables.sites[number]
        plants = self.tables.plants[number, : site["plant_count"]]
        return np.flatnonzero((plants["id"] != NOBODY) & (plants["appears_at"] <= site["time"]))

    def standing_plants(self, number: int) -> Table:
        """A copy of `standing_rows`."""
        plants: Table = self.tables.plants[number]
        return plants.take(self.standing_rows(number))

    def crowns(self, number: int) -> Table:
        """The radius of each standing plant's crown, or 0 if it is not woody."""
        return np.zeros(len(self.standing_rows(number)), np.float32)

    def latest_events(self, number: int) -> Table:
        """A view of what happened in one world's last tick."""
        return self.tables.events[number, : self.tables.sites["event_count"][number]]

    def columns(self) -> dict[str, NDArray[Any]]:
        """Views of the whole state, field by field, which is how it is saved and hashed."""
        found = columns(self.tables.sites, "sites")
        for name, table in self._in_use().items():
            found |= columns(table, name)
        return found | self.memories.columns()

    def restore(self, stored: Mapping[str, NDArray[Any]]) -> None:
        """Take on the state that `columns` gave. There must be room for it."""
        for name, column in columns(self.tables.sites, "sites").items():
            column[...] = stored[name]
        self.memories.restore(stored)
        for name, column in self.columns().items():
            if stored[name].shape != column.shape:
                raise ValueError(f"{name} has the shape {stored[name].shape}, not {column.shape}")
            column[...] = stored[name]

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = (self.scenario, self.count, self.capacity, self.threads)
        return type(self), arguments, self.columns()

    def __setstate__(self, stored: Mapping[str, NDArray[Any]]) -> None:
        self.restore(stored)

    def build(
        self, numbers: Table, groups: Table, *, new_land: bool = True, thread: int = 0
    ) -> int:
        """Start the worlds `numbers` afresh, with `groups[number]` in each. Then `refresh` them.

        Stops at a world that has no land, and gives its number; or else gives NOBODY.
        """
        return build_worlds(self.tables, self.scratch[thread], numbers, groups, new_land, True)

    def add(self, numbers: Table, groups: Table, thread: int = 0) -> None:
        """Place `groups[number]` in worlds that are running. Then `refresh` them."""
        event_counts = self.tables.sites["event_count"].copy()
        try:
            build_worlds(self.tables, self.scratch[thread], numbers, groups, False, False)
        except MemoryError:  # a group's places are all drawn before any of it is added
            self.tables.sites["event_count"] = event_counts
            raise

    def refresh(self, numbers: Table, thread: int = 0) -> None:
        """Let animals perceive what was changed from outside."""
        run_phases(self.tables, self.scratch[thread], numbers, _REFRESH, 0, 1)

    def sort(self) -> Table:
        """Drop the rows of the dead from a single world. Gives the new row of each old one."""
        return sort_rows(self.tables.sites, self.animals, self.tables.animal_blocks[0])

    def parts_for(self, rows: int) -> int:
        """Among how many threads work on so many animals is worth sharing."""
        return max(min(self.threads, rows // ROWS_PER_THREAD), 1)

    def tick(self, rows: int) -> None:
        """Advance every world by one tick, sharing the work on its `rows` among the threads."""
        if self.parts_for(rows) == 1:
            run_phases(self.tables, self.scratch[0], self.everyone, WHOLE_TICK, 0, 1)
            return
        self._run(Phase.CLOCK)
        self._share_out(Phase.ACT, rows)
        self._run(Phase.SETTLE + Phase.INDEX)
        self._share_out(Phase.SENSE, rows)

    def _run(self, phases: int, part: int = 0, parts: int = 1) -> None:
        run_phases(self.tables, self.scratch[part], self.everyone, int(phases), part, parts)

    def _share_out(self, phase: Phase, rows: int) -> None:
        parts = self.parts_for(rows)
        in_parallel(lambda part: self._run(phase, part, parts), parts)
