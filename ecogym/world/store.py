"""Storage for a batch of worlds: the core's tables and those of its mechanisms."""

import importlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ecogym.errors import EcogymError, whole_number
from ecogym.jit.decorators import kernel
from ecogym.runtime.threads import MAX_THREADS
from ecogym.scenario.genes import GeneSettings
from ecogym.scenario.scenario import Scenario
from ecogym.world import columns as named_columns
from ecogym.world import rules
from ecogym.world.animals.senses import look_table
from ecogym.world.building import Start, build_worlds
from ecogym.world.codes import BLOW_UP, CAUSES, NOBODY, Ground, State, names
from ecogym.world.columns import Column, named
from ecogym.world.contents import in_use, named_state, restore_state, whole
from ecogym.world.land.paths import QUEUE_LENGTH, WINDOW, Node
from ecogym.world.mechanisms.base import Mechanism, declarations
from ecogym.world.mechanisms.plugin import Plugin
from ecogym.world.memories import Memories
from ecogym.world.records import Record, Table, fill, side_by_side
from ecogym.world.space.index import index_sizes
from ecogym.world.space.sorting import sort_rows
from ecogym.world.state import (
    Animal,
    Cell,
    Event,
    Plant,
    Queued,
    Scratch,
    Spot,
    Tables,
)

if TYPE_CHECKING:
    from ecogym.creatures.embodied.plugin import BodiesPlugin
    from ecogym.world.mechanisms.adapter import Adapter
    from ecogym.world.mechanisms.calls import CallsPlugin
    from ecogym.world.mechanisms.climate import ClimatePlugin
    from ecogym.world.mechanisms.effort import EffortPlugin
    from ecogym.world.mechanisms.society.plugin import SocietyPlugin
    from ecogym.world.mechanisms.woodland.plugin import WoodlandPlugin

# Waking a thread costs about as much as this many animals' or small worlds' ticks.
ROWS_PER_THREAD = 2000
WORLDS_PER_THREAD = 512
MOST_CAUSES = 127  # that an event's `cause` can number


class Capacity(NamedTuple):
    """How much each world has room for."""

    cells: int
    plots: int
    plants: int
    animals: int
    others: int = 0  # things that a mechanism keeps, such as corpses
    litter: int = 0  # young at one birth, if that can be more than the scenario says

    @classmethod
    def of(cls, scenario: Scenario) -> "Capacity":
        """Room for the scenario's land and plants, and for its founders."""
        cells = scenario.terrain.columns * scenario.terrain.rows
        founders = sum(species.count for species in scenario.species.values())
        return cls(cells, scenario.plots, scenario.most_plants, founders + 1)


class Added(NamedTuple):
    """A mechanism's table."""

    table: Table  # with a leading axis of worlds
    used: str | Callable[[], int]  # a row for each of "animals", "plants", "cells" or "worlds"
    is_saved: bool


def causes_of(scenario: Scenario, added: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """The names of a world's causes of death, with those that users' mechanisms have `added`."""
    own = [*CAUSES, *[BLOW_UP] * scenario.has_bodies]
    return tuple(dict.fromkeys([*own, *(name for names in added for name in names)]))


class Store:
    """Worlds that share one scenario's rules. Their land and their inhabitants may differ."""

    def __init__(
        self,
        scenario: Scenario,
        count: int,
        capacity: Capacity,
        threads: int = 1,
        mechanisms: Iterable[Mechanism] | None = None,
    ) -> None:
        self.count = count
        self.threads = whole_number("threads", threads, 1, MAX_THREADS)
        self.everyone = np.arange(count)
        self.memories = Memories()
        self.declared = declarations(mechanisms)
        self.causes = causes_of(scenario, (it.causes for it in self.declared))
        """The name of each cause of death, by its code."""
        if len(self.causes) > MOST_CAUSES:
            raise EcogymError(f"A world can have at most {MOST_CAUSES} causes of death.")
        self.failures: list[EcogymError] = []
        """Of users' hooks and gaits. They wait for `raise_failure`, so that every tick is whole."""
        self._allocate(scenario, capacity, rules.sites(scenario, count))
        if self.declared:
            from ecogym.world.mechanisms.adapter import refuse_clashing_columns

            refuse_clashing_columns(self)

    def _allocate(
        self, scenario: Scenario, capacity: Capacity, sites: Table, old: Sequence[Table] = ()
    ) -> None:
        # Zeroed memory costs nothing until it is written, so the bounds here can be generous.
        litter = max([capacity.litter, *(it.largest_litter for it in scenario.species.values())])
        self.scenario, self.capacity = scenario, capacity
        self.rules: dict[str, Table] = {}
        self.tables = Tables(
            self.add_rules("species", rules.species_rules(scenario)),
            self.add_rules("plants", rules.plant_rules(scenario)),
            sites,
            *side_by_side(
                self.count,
                (Cell.dtype, capacity.cells),
                (Animal.dtype, capacity.animals),
                (Plant.dtype, capacity.plants),
                (np.int32, capacity.plots * len(scenario.plants)),
                (Event.dtype, capacity.animals * (2 + litter)),
                *index_sizes(capacity.animals),
                *index_sizes(capacity.plants),
                *index_sizes(capacity.cells),
                old=old,
            ),
        )
        self.sensor_noise = self.add_rules("noise", np.array([scenario.sensor_noise]))[:, 0]
        self.is_noisy = scenario.sensor_noise > 0
        self.animals = self.tables.animals.reshape(-1)
        """All animals on one axis. A row here is world * capacity.animals + its row there."""
        self.scratch = [
            Scratch(
                Spot.table(max(capacity)),
                Queued.table(max(capacity.animals, QUEUE_LENGTH)),
                Node.table(WINDOW * WINDOW),
                look_table(),
            )
            for _ in range(self.threads)
        ]
        for cached in ("animal_columns", "plant_columns", "event_columns"):
            vars(self).pop(cached, None)
        self._plug_in()

    def _plug_in(self) -> None:
        """A mechanism that is off is not even imported. Digests follow the order of the tables."""
        self.added: dict[str, Added] = {}
        scenario, built_in = self.scenario, []

        def plug(is_on: object, module: str, name: str, home: str = "world.mechanisms") -> Any:
            if not is_on:
                return None
            kind = getattr(importlib.import_module(f"ecogym.{home}.{module}"), name)
            built_in.append(kind(self))
            return built_in[-1]

        self.society: SocietyPlugin | None
        self.woodland: WoodlandPlugin | None
        self.society = plug(scenario.has_society, "society.plugin", "SocietyPlugin")
        self.woodland = plug(scenario.woodland, "woodland.plugin", "WoodlandPlugin")
        self.climate: ClimatePlugin | None = plug(scenario.climate, "climate", "ClimatePlugin")
        plug(scenario.grazing, "grazing", "GrazingPlugin")
        self.bodies: BodiesPlugin | None  # before effort, whose hunters lunge at real positions
        self.bodies = plug(scenario.has_bodies, "plugin", "BodiesPlugin", "creatures.embodied")
        self.effort: EffortPlugin | None = plug(scenario.effort, "effort", "EffortPlugin")
        plug(scenario.restocking, "restocking", "RestockingPlugin")
        plug(scenario.stealth, "stealth", "StealthPlugin")
        self.calls: CallsPlugin | None = plug(scenario.calls, "calls", "CallsPlugin")
        self.adapters: list[Adapter] = []
        if self.declared:
            from ecogym.world.mechanisms import adapter

            self.adapters = [adapter.Adapter(self, it) for it in self.declared]
        # Users' rules come first, so that the society buries whom they kill.
        self.plugins: list[Plugin] = [*self.adapters, *built_in]

    def add_table(
        self,
        name: str,
        dtype: DTypeLike,
        rows: int,
        used: str | Callable[[], int],
        *,
        is_saved: bool = True,
    ) -> Table:
        """A zeroed table for a plugin, with so many rows for each world."""
        self.added[name] = Added(np.zeros((self.count, rows), dtype), used, is_saved)
        return self.added[name].table

    def add_rules(self, name: str, table: Table) -> Table:
        """A table that follows from the scenario, with the leading axis that `rules_of` reads."""
        self.rules[name] = table[None]
        return self.rules[name]

    def add_settings(self, name: str, record: type[Record]) -> Table:
        """As `add_rules`, of one row that holds the scenario's table of this name."""
        fill(row := record.table(1), getattr(self.scenario, name))
        return self.add_rules(name, row)

    def scenario_of(self, number: int) -> Scenario:
        return self.scenario

    def shared_scenario(self) -> Scenario:
        """The settings that hold in every world."""
        return self.scenario

    @property
    def mechanisms(self) -> list[Mechanism]:
        """The user's own."""
        return [it.mechanism for it in self.declared]

    @property
    def plugins_as_shown(self) -> list[Plugin]:
        """In the order of their columns in a table: the built-in ones first."""
        return sorted(self.plugins, key=self.adapters.__contains__)

    @property
    def declared_names(self) -> list[str]:
        """The columns and genes of the user's mechanisms."""
        return [name for it in self.declared for name in (*it.columns, *it.genes)]

    def genes(self) -> dict[tuple[str, ...], GeneSettings]:
        """As `Scenario.genes`, with those of bodies, and of the user's mechanisms."""
        return (
            self.scenario.genes()
            | (self.bodies.genes(self) if self.bodies else {})
            | {
                ("species", species, "genes", name): gene
                for species in self.scenario.species
                for declared in self.declared
                for name, gene in declared.genes.items()
            }
        )

    def raise_failure(self) -> None:
        """Raise the first error of a user's hook since the last call, if there was one."""
        if self.failures:
            first, self.failures = self.failures[0], []
            raise first

    # Growing

    def reserve(self, capacity: Capacity, scenario: Scenario | None = None) -> None:
        """Grow to at least `capacity`, and take on the rules of `scenario`, keeping everything.

        If memory runs out, nothing changes.
        """
        enough = Capacity(*map(max, capacity, self.capacity))
        if enough == self.capacity and scenario is None:
            return
        before, held = dict(vars(self)), dict(in_use(self))
        # New rules get new tables throughout, so that a change that fails can go back to the old.
        old = () if scenario else self.tables[Tables._fields.index("cells") :]
        try:
            self._allocate(scenario or self.scenario, enough, self.tables.sites, old)
            for name, table in held.items():
                whole(self, name)[:, : table.shape[1]] = table
        except BaseException:
            self.__dict__ = before
            raise

    def prepare_tick(self) -> None:
        """Make room for whatever mechanisms add in the next tick, so that it cannot fail."""
        for number in range(len(self.plugins)):  # growing replaces the plugins
            if (needed := self.plugins[number].room_for_tick(self)) is not self.capacity:
                self.reserve(needed)

    def parts_for(self, rows: int) -> int:
        """Among how many threads work on so many animals is worth sharing."""
        return max(min(self.threads, rows // ROWS_PER_THREAD), 1)

    # Reading

    @cached_property
    def animal_columns(self) -> dict[str, Column]:
        found = named_columns.of_animals(self)
        for plugin in self.plugins_as_shown:
            found |= plugin.animal_columns
        return found

    @cached_property
    def plant_columns(self) -> dict[str, Column]:
        found = named_columns.of_plants(self)
        for plugin in self.plugins:
            found |= plugin.plant_columns
        return found

    @cached_property
    def event_columns(self) -> dict[str, Column]:
        return named_columns.of_events(self)

    def land(self, number: int) -> Table:
        """A view of one world's cells, by row from the south and by column."""
        rows, columns = (self.tables.sites[name][number] for name in ("rows", "columns"))
        return self.tables.cells[number, : rows * columns].reshape(rows, columns)

    def maps(self, number: int) -> dict[str, Table]:
        land = self.land(number)
        found = {"height": land["height"].copy(), "ground": named(land["ground"], names(Ground))}
        for plugin in self.plugins:
            found |= plugin.maps(self, number)
        return found

    def cells_under(self, numbers: Table | int, x: Table, y: Table) -> Table:
        """For each place in the worlds `numbers`, its index among that world's cells."""
        sites = self.tables.sites
        scale, columns, rows = (sites[it][numbers] for it in ("cells_per_metre", "columns", "rows"))
        row, column = (y * scale).astype(int).clip(0, rows - 1), (x * scale).astype(int)
        cells: Table = row * columns + column.clip(0, columns - 1)
        return cells

    def ground_under(self, numbers: Table | int, x: Table, y: Table) -> Table:
        ground: Table = self.tables.cells["ground"][numbers, self.cells_under(numbers, x, y)]
        return ground

    def living_in(self, numbers: Table) -> Table:
        """The rows of the living of some worlds, counted across all worlds."""
        rows = np.empty(len(numbers) * self.capacity.animals, np.int64)
        return rows[: _list_living(self.tables.sites, self.tables.animals, numbers, rows)]

    def newcomers(self, numbers: Table, first_ids: Table) -> Table:
        """As `living_in`, of those from an id on in each world."""
        rows, firsts = self.living_in(numbers), np.zeros(self.count, np.int64)
        firsts[numbers] = first_ids
        new: Table = rows[self.animals["id"][rows] >= firsts[rows // self.capacity.animals]]
        return new

    def living_rows(self, number: int) -> Table:
        """Within one world."""
        return self.living_in(self.everyone[number : number + 1]) - number * self.capacity.animals

    def living_animals(self, number: int) -> Table:
        """A copy of the rows of one world's living animals."""
        animals: Table = self.tables.animals[number]
        return animals.take(self.living_rows(number))

    def rows_in(self, table: str, numbers: Table) -> Table:
        """The used rows of some worlds' "plants", "events" or "cells", across all worlds."""
        sites = self.tables.sites
        used = (
            sites["rows"] * sites["columns"] if table == "cells" else sites[f"{table[:-1]}_count"]
        )
        counts = used[numbers]
        firsts = numbers * getattr(self.tables, table).shape[1] - (counts.cumsum() - counts)
        rows: Table = np.arange(counts.sum()) + firsts.repeat(counts)
        return rows

    def standing_in(self, numbers: Table) -> Table:
        """Likewise of the plants, but for eaten ones that have yet to regrow."""
        rows, plants = self.rows_in("plants", numbers), self.tables.plants.reshape(-1)
        now = self.tables.sites["time"][rows // max(self.capacity.plants, 1)]
        standing: Table = rows[(plants["id"][rows] != NOBODY) & (plants["appears_at"][rows] <= now)]
        return standing

    def standing_plants(self, number: int) -> Table:
        """A copy of the rows of one world's standing plants."""
        return self.tables.plants.reshape(-1).take(self.standing_in(np.array([number])))

    def crowns(self, number: int) -> Table:
        """The radius of each standing plant's crown, or 0 if it is not woody."""
        rows = self.standing_in(np.array([number]))
        return self.woodland.crowns(rows) if self.woodland else np.zeros(len(rows), np.float32)

    def latest_events(self, number: int) -> Table:
        """A view of what happened in one world's last tick."""
        return self.tables.events[number, : self.tables.sites["event_count"][number]]

    # Copying and saving

    def columns(self) -> dict[str, Table]:
        """Views of the whole state, field by field, which is how it is saved and hashed."""
        return named_state(self)

    def restore(self, stored: Mapping[str, Table]) -> None:
        """Take on the state that `columns` gave, in a new store that has room for it.

        A column that is not in `stored` stays zero.
        """
        restore_state(self, stored)

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = (self.scenario, self.count, self.capacity, self.threads, self.mechanisms)
        return type(self), arguments, self.columns()

    def __setstate__(self, stored: Mapping[str, Table]) -> None:
        self.restore(stored)
        self.survey_land(self.everyone)

    # Placing and sorting

    def build(self, numbers: Table, groups: Table, start: Start, thread: int = 0) -> int:
        """Place `groups[number]` in each world. Then `draw_for_newcomers`, and refresh.

        Stops at a world that has no land, and gives its number; or else gives NOBODY.
        """
        return build_worlds(self.tables, self.scratch[thread], numbers, groups, int(start))

    def survey_land(self, numbers: Table) -> None:
        """Let mechanisms work out what follows from the land of these worlds."""
        for plugin in self.plugins:
            plugin.on_land(self, numbers)

    def draw_for_newcomers(self, numbers: Table, first_animals: Table, first_plants: Table) -> None:
        """Fill mechanisms' rows for the animals and plants from these ids on, in each world."""
        for plugin in self.plugins:
            plugin.on_arrival(self, numbers, first_animals, first_plants)

    def call_on_arrival(self, numbers: Table, first_animals: Table, *, is_start: bool) -> None:
        """Then let users' hooks set up those animals, and before them a world that is new."""
        for adapter in self.adapters if is_start else ():
            adapter.call_on_start(self, numbers)
        for adapter in self.adapters:
            adapter.call_on_arrival(self, numbers, first_animals)

    def sort(self, number: int = 0) -> Table:
        """Drop the rows of the dead from one world. Gives the new row of each old one."""
        tables = self.tables
        new_rows = sort_rows(
            tables.sites[number:], tables.animals[number], tables.animal_blocks[number]
        )
        if self.plugins:
            living = np.flatnonzero(new_rows != NOBODY)
            old_rows = np.empty_like(living)
            old_rows[new_rows[living]] = living
            for table in (it.table[number] for it in self.added.values() if it.used == "animals"):
                table[: len(living)] = table.take(old_rows)
                table[len(living) : len(new_rows)] = 0  # the next to be born start from zero
            for plugin in self.plugins:
                plugin.after_sort(self, number, new_rows)
        return new_rows


@kernel
def _list_living(sites: Table, animals: Table, numbers: Table, rows: Table) -> int:
    count = 0
    for number in numbers:
        for row in range(sites[number].animal_count):
            rows[count] = number * animals.shape[1] + row
            count += animals[number, row].state != State.DEAD
    return count
