"""A user's `Mechanism` as a plugin: its columns, the heredity of its genes, and its hooks."""

import zlib
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from ecogym.errors import EcogymError, MechanismError, reason_of
from ecogym.jit.decorators import kernel
from ecogym.world.animals.breeding import carries_for
from ecogym.world.chance import Purpose, branch, key_for, uniform
from ecogym.world.codes import NOBODY, Happening
from ecogym.world.columns import Column, of_animals, of_plants, writable
from ecogym.world.genes import GeneRange, founding_value, inherited_value
from ecogym.world.mechanisms.base import Declaration
from ecogym.world.mechanisms.plugin import Plugin
from ecogym.world.records import Table, fill
from ecogym.world.state import rules_of
from ecogym.world.view import WorldView

if TYPE_CHECKING:
    from ecogym.world.store import Store


class Adapter(Plugin):
    def __init__(self, worlds: "Store", declared: Declaration) -> None:
        super().__init__()
        self.mechanism, self._hooks = declared.mechanism, declared.hooks

        def table(name: str, dtype: DTypeLike) -> Table:
            return worlds.add_table(name, dtype, worlds.capacity.animals, "animals")

        self._columns = {
            name: table(f"columns.{name}", dtype).reshape(-1)
            for name, dtype in declared.columns.items()
        }
        self.animal_columns = {name: writable(values) for name, values in self._columns.items()}
        self._genes = {}
        for name, gene in declared.genes.items():
            own, sires = table(f"genes.{name}", np.float32), table(f"sires.{name}", np.float32)
            ranges = GeneRange.table(1)
            fill(ranges, gene, low=gene.bounds[0], high=gene.bounds[1])
            self._genes[name] = own, sires, ranges, zlib.crc32(name.encode())
            self.animal_columns[name] = _bounded(own.reshape(-1), *gene.bounds)
        self.pedigree_columns = list(self.animal_columns)
        self._add_other_tables(worlds, declared)

    def _add_other_tables(self, worlds: "Store", declared: Declaration) -> None:
        self._cleared: list[Table] = []  # at a reset

        def table(name: str, dtype: DTypeLike, rows: int, used: str) -> Table:
            self._cleared.append(worlds.add_table(name, dtype, rows, used))
            return self._cleared[-1].reshape(-1)

        plants, cells = worlds.capacity.plants, worlds.capacity.cells
        self.plant_columns = {
            name: _of_plants(
                table(f"plant_columns.{name}", dtype, plants, "plants"),
                table(f"plant_owners.{name}", np.int64, plants, "plants"),
                worlds.tables.plants.reshape(-1)["id"],
            )
            for name, dtype in declared.tables["plant_columns"].items()
        }
        self.cell_columns = {
            name: writable(table(f"maps.{name}", dtype, cells, "cells"))
            for name, dtype in declared.tables["maps"].items()
        }
        self.world_columns = {
            name: writable(table(f"world_columns.{name}", dtype, 1, "worlds"))
            for name, dtype in declared.tables["world_columns"].items()
        }

    def maps(self, worlds: "Store", number: int) -> dict[str, Table]:
        land = worlds.land(number)
        rows = number * worlds.capacity.cells + np.arange(land.size).reshape(land.shape)
        return {name: column.read(rows) for name, column in self.cell_columns.items()}

    def on_reset(self, numbers: Table) -> None:
        for table in self._cleared:
            table[numbers] = 0

    def call_on_start(self, worlds: "Store", numbers: Table) -> None:
        self._call("on_start", worlds, numbers, np.empty(0, np.int64))

    def on_arrival(
        self, worlds: "Store", numbers: Table, first_animals: Table, first_plants: Table
    ) -> None:
        rows = worlds.newcomers(numbers, first_animals)
        for values in self._columns.values():
            values[rows] = 0
        for name in self._genes:
            self.found_gene(worlds, name, rows)

    def call_on_arrival(self, worlds: "Store", numbers: Table, first_animals: Table) -> None:
        if "on_arrival" in self._hooks and len(rows := worlds.newcomers(numbers, first_animals)):
            self._call("on_arrival", worlds, np.unique(rows // worlds.capacity.animals), rows)

    def found_gene(self, worlds: "Store", name: str, rows: Table) -> None:
        """Draw a gene for these animals, as for founders."""
        _found(worlds.tables.sites, worlds.tables.animals, rows, *self._genes[name])

    def before_tick(self, worlds: "Store", numbers: Table) -> None:
        self._call("before_tick", worlds, numbers)

    def on_birth(self, worlds: "Store", numbers: Table) -> None:
        tables = worlds.tables
        for gene in self._genes.values():
            _inherit(tables.sites, tables.species, tables.events, tables.animals, numbers, *gene)
        if "on_birth" in self._hooks:
            newborn = WorldView(worlds, numbers, "", is_writable=True).newborn
            if len(newborn):
                self._call("on_birth", worlds, np.unique(newborn["world"]))

    def after_tick(self, worlds: "Store", numbers: Table) -> None:
        self._call("after_tick", worlds, numbers)

    def _call(
        self, hook: str, worlds: "Store", numbers: Table, arrived: Table | None = None
    ) -> None:
        """If the hook fails, nothing that it wrote takes effect."""
        if hook not in self._hooks:
            return
        name = self.mechanism.name
        view = WorldView(worlds, numbers, f"{name}.{hook}", is_writable=True, arrived=arrived)
        try:
            getattr(self.mechanism, hook)(view)
            view._check()
        except Exception as error:
            failure = MechanismError(f"Mechanism {name!r} failed in {hook}: {reason_of(error)}")
            failure.__cause__ = error
            worlds.failures.append(failure)
        else:
            view._apply()
        finally:
            view._close()


def _of_plants(values: Table, owners: Table, ids: Table) -> Column:
    """Compiled rules give a dead plant's row to a seedling. So a value is marked with its plant."""

    def read(rows: Table) -> Table:
        return np.where(owners[rows] == ids[rows], values[rows], values.dtype.type(0))

    def write(rows: Table, new: Table) -> None:
        values[rows], owners[rows] = new, ids[rows]

    return Column(read, write)


def _bounded(values: Table, low: float, high: float) -> Column:
    def write(rows: Table, new: Table) -> None:
        values[rows] = new.clip(low, high)

    return Column(values.__getitem__, write)


@kernel
def _found(
    sites: Table, animals: Table, rows: Table, own: Table, sires: Table, ranges: Table, salt: int
) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], animals.shape[1])
        key = branch(key_for(sites[number], animals[number, row].id, Purpose.MECHANISM), salt)
        own[number, row] = sires[number, row] = founding_value(ranges[0], key)


@kernel
def _inherit(
    sites: Table,
    species: Table,
    events: Table,
    animals: Table,
    numbers: Table,
    own: Table,
    sires: Table,
    ranges: Table,
    salt: int,
) -> None:
    """Leave a father's gene with the mother when they mate, and hand on one of the two at birth."""
    for number in numbers:
        site, genes, left = sites[number], own[number], sires[number]
        for slot in range(site.event_count):
            event = events[number, slot]
            first, second = event.subject_row, event.other_row
            if event.happening == Happening.MATING:
                for mother, father in ((first, second), (second, first)):
                    if carries_for(animals[number, mother], animals[number, father]):
                        left[mother] = genes[father]
            elif event.happening == Happening.BIRTH and first != NOBODY:
                key = branch(key_for(site, event.subject, Purpose.MECHANISM), salt)
                is_his = uniform(key, 0) < animals[number, second].sire.share
                chance = rules_of(species, number)[event.species].mutation_chance
                value = left[second] if is_his else genes[second]
                genes[first] = inherited_value(ranges[0], value, chance, key)


def refuse_clashing_columns(worlds: "Store") -> None:
    built_in = [it for it in worlds.plugins if it not in worlds.adapters]
    taken = {
        "animals": {"decider", *of_animals(worlds)},
        "plants": {*of_plants(worlds)},
        "cells": {"x", "y", "height", "ground", "soil", "light"},
        "worlds": set(),
    }
    taken["animals"].update(*(it.animal_columns for it in built_in))
    taken["plants"].update(*(it.plant_columns for it in built_in))
    taken["cells"].update(*(it.map_names for it in built_in))
    for own in worlds.adapters:
        added = (own.animal_columns, own.plant_columns, own.cell_columns, own.world_columns)
        for (what, known), columns_added in zip(taken.items(), added, strict=True):
            for name in sorted({"world", *known} & columns_added.keys()):
                raise EcogymError(
                    f"Mechanism {own.mechanism.name!r}: {what} already have a column "
                    f"{name!r}. Choose another name, or use that one without declaring it."
                )
            known.update(columns_added)
