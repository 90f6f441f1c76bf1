"""Animals' habits as a mechanism: its tables and columns, and where it enters the tick."""

import math
from typing import TYPE_CHECKING

import numpy as np

from ecogym.scenario.basics import PLOT_SIZE
from ecogym.scenario.scenario import Scenario
from ecogym.world.codes import NOBODY, Ground
from ecogym.world.columns import Column, check_speed, gene_columns, optional, readable
from ecogym.world.editing import express
from ecogym.world.genes import Crossover
from ecogym.world.mechanisms.plugin import Plugin
from ecogym.world.mechanisms.society.burrows import BURROW_SPACING
from ecogym.world.mechanisms.society.contests import settle_contests
from ecogym.world.mechanisms.society.intents import interpret_intents
from ecogym.world.mechanisms.society.perception import perceive
from ecogym.world.mechanisms.society.state import (
    HABIT_GENE_NAMES,
    Burrow,
    Commons,
    Corpse,
    HabitRules,
    Habits,
    Society,
)
from ecogym.world.mechanisms.society.upkeep import tidy_up
from ecogym.world.mechanisms.woodland.state import Flora, Stem, flora_of
from ecogym.world.records import Table
from ecogym.world.rules import bits, fill_features, gene_ranges
from ecogym.world.space.index import index_tables

if TYPE_CHECKING:
    from ecogym.world.store import Capacity, Store

_HEADROOM = 1.25
_NO_FOUNDERS = np.empty(0, np.int64)


class SocietyPlugin(Plugin):
    def __init__(self, worlds: "Store") -> None:
        super().__init__()
        scenario, capacity, sites = worlds.scenario, worlds.capacity, worlds.tables.sites
        is_dug = any(species.burrows for species in scenario.species.values())
        squares = capacity.plots * math.ceil(PLOT_SIZE / BURROW_SPACING) ** 2 * is_dug
        commons = worlds.add_table("commons", Commons.dtype, 1, lambda: 1)
        self._corpse_counts = counts = commons["corpse_count"][:, 0]
        self.tables = Society(
            rules=worlds.add_rules("habits", _habit_rules(scenario)),
            ranges=worlds.add_rules(
                "habit_genes", gene_ranges(scenario, list(scenario.species), HABIT_GENE_NAMES)
            ),
            commons=commons,
            burrows=worlds.add_table("burrows", Burrow.dtype, squares, lambda: _squares(sites)),
            habits=worlds.add_table("habits", Habits.dtype, capacity.animals, "animals"),
            corpses=worlds.add_table("corpses", Corpse.dtype, capacity.others, counts.max),
        )
        self.habits = self.tables.habits.reshape(-1)
        """In the rows of `Store.animals`."""
        self._animals = worlds.animals
        self._corpse_index = index_tables(capacity.others)
        self._bare_flora = flora_of(worlds, Stem.table(worlds.count, 0))
        self._name_columns(scenario, capacity.animals)

    def _name_columns(self, scenario: Scenario, capacity: int) -> None:
        animals, habits, rules = self._animals, self.habits, self.tables.rules[0]
        species = animals["species"]

        def set_speed(rows: Table, speeds: Table) -> None:
            habits["top_speed"][rows] = speeds
            animals["max_speed"][rows] = speeds * habits["vigour"][rows]

        def sex(rows: Table) -> Table:
            sexes = np.where(habits["female"][rows], "female", "male")
            return np.where(rules["breeding"]["sexes"][species[rows]], sexes, "")

        def pack(rows: Table) -> Table:
            leaders = animals["id"][rows - rows % capacity + habits["leader"][rows]]
            return np.where(rules["packs"]["is_on"][species[rows]], leaders, NOBODY)

        kinds = list(scenario.species)
        genes = gene_columns(scenario, kinds, species, HABIT_GENE_NAMES, habits["genes"])
        for name, column in genes.items():
            write = habits["genes"][:, HABIT_GENE_NAMES.index(name)].__setitem__
            genes[name] = column._replace(write=write, settle=express)
        self.animal_columns = {
            "max_speed": Column(habits["top_speed"].__getitem__, set_speed, check_speed),
            "sex": Column(sex),
            **{name: readable(habits[name]) for name in ("grown", "rested", "asleep")},
            "pack": Column(pack),
            "home_x": optional(habits["home_x"], habits["has_home"].__getitem__),
            "home_y": optional(habits["home_y"], habits["has_home"].__getitem__),
            **genes,
        }
        self.pedigree_columns = ["sex", *genes]

    def standing_burrows(self, number: int, time: float) -> Table:
        burrows: Table = self.tables.burrows[number]
        return burrows.compress(burrows["falls_in_at"] > time)

    def lying_corpses(self, number: int) -> Table:
        """A view."""
        return self.tables.corpses[number, : self._corpse_counts[number]]

    def keenness(self, rows: Table) -> Table:
        """The share of their view radius that some animals have now."""
        share: Table = self.habits["vigour"][rows] * ~self.habits["asleep"][rows].astype(bool)
        return share

    def _flora(self, worlds: "Store") -> Flora:
        return worlds.woodland.flora if worlds.woodland else self._bare_flora

    def room_for_tick(self, worlds: "Store") -> "Capacity":
        corpses, capacity = int(self._corpse_counts.max()), worlds.capacity
        if corpses + capacity.animals <= capacity.others:
            return capacity
        return capacity._replace(others=int((corpses + capacity.animals) * _HEADROOM))

    def before_tick(self, worlds: "Store", numbers: Table) -> None:
        tables = worlds.tables
        interpret_intents(tables.sites, tables.species, tables.animals, numbers, self.tables)

    def after_moving(self, worlds: "Store", numbers: Table) -> None:
        settle_contests(worlds.tables, worlds.scratch[0], numbers, self.tables, self._flora(worlds))

    def after_tick(self, worlds: "Store", numbers: Table) -> None:
        self._tidy_up(worlds, numbers, _NO_FOUNDERS, ticked=True)

    def after_sensing(self, worlds: "Store", numbers: Table) -> None:
        perceive(worlds.tables, worlds.scratch[0].spots, numbers, self.tables, *self._corpse_index)

    def on_arrival(
        self, worlds: "Store", numbers: Table, first_animals: Table, first_plants: Table
    ) -> None:
        if len(new_worlds := numbers[first_animals == 0]):  # an arena's rows serve many episodes
            self._corpse_counts[new_worlds] = 0
            self.tables.burrows["falls_in_at"][new_worlds] = 0
        self._tidy_up(worlds, numbers, first_animals, ticked=False)

    def before_refresh(self, worlds: "Store", numbers: Table) -> None:
        self._tidy_up(worlds, numbers, _NO_FOUNDERS, ticked=False)

    def _tidy_up(self, worlds: "Store", numbers: Table, first_ids: Table, *, ticked: bool) -> None:
        spots, flora = worlds.scratch[0].spots, self._flora(worlds)
        tidy_up(worlds.tables, spots, numbers, self.tables, flora, first_ids, ticked)

    def on_genes(self, rows: Table) -> None:
        genes, ranges = self.habits["genes"], self.tables.ranges
        ranges = ranges[rows * len(ranges) // len(genes), self._animals["species"][rows]]
        genes[rows] = genes[rows].clip(ranges["low"], ranges["high"])
        self.habits["top_speed"][rows] = self._animals["max_speed"][rows]
        self.habits["adult_upkeep"][rows] = self._animals["upkeep"][rows]

    def on_water(self, worlds: "Store", numbers: Table) -> None:
        """Burrows, homes and corpses that are no longer on land are lost."""

        def is_lost(number: int, x: Table, y: Table) -> Table:
            lost: Table = worlds.ground_under(number, x, y) == Ground.WATER
            return lost

        for number in numbers:
            burrows, habits = self.tables.burrows[number], self.tables.habits[number]
            corpses = self.lying_corpses(number)
            burrows["falls_in_at"][is_lost(number, burrows["x"], burrows["y"])] = 0
            corpses["rots_at"][is_lost(number, corpses["x"], corpses["y"])] = 0
            habits["has_home"] &= ~is_lost(number, habits["home_x"], habits["home_y"])

    def after_sort(self, worlds: "Store", number: int, new_rows: Table) -> None:
        leaders = self.tables.habits["leader"][
            number, : worlds.tables.sites["animal_count"][number]
        ]
        leaders[:] = new_rows[leaders]


def _squares(sites: Table) -> int:
    """How many cover the largest of the worlds."""
    sides = [np.ceil(sites[it] * sites["cell_size"] / BURROW_SPACING) for it in ("rows", "columns")]
    return int((sides[0] * sides[1]).max())


def _habit_rules(scenario: Scenario) -> Table:
    everyone = scenario.species
    rules = HabitRules.table(len(everyone))
    for row, species in zip(rules, everyone.values(), strict=True):
        fill_features(row, species)
        if species.breeding:
            row.breeding.method = Crossover[species.breeding.crossover.upper().replace("-", "_")]
        diet = species.eats | species.scavenges
        yields = [diet.get(name, 0.0) if it.corpse else 0.0 for name, it in everyone.items()]
        row.usual_litter, row.corpse_tags = species.litter, bits(yields)
        row.corpse_yield[: len(yields)] = yields
    return rules
