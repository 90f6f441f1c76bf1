"""Woody plants as a mechanism: its tables, columns and maps, and where it enters the tick."""

import math
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from ecogym.errors import EcogymError
from ecogym.scenario.plants import MAX_PLANTS
from ecogym.scenario.scenario import Scenario
from ecogym.world.codes import NOBODY
from ecogym.world.columns import Column, gene_columns, optional, readable
from ecogym.world.land.maps import noise_map
from ecogym.world.mechanisms.plugin import Plugin
from ecogym.world.mechanisms.woodland.season import pass_season
from ecogym.world.mechanisms.woodland.state import (
    SAMPLES,
    WOODY_GENE_NAMES,
    Canopy,
    Disc,
    Stem,
    WoodlandRules,
    WoodyGene,
    flora_of,
)
from ecogym.world.records import Table, fill
from ecogym.world.space.index import index_tables
from ecogym.world.state import Grid

if TYPE_CHECKING:
    from ecogym.world.store import Capacity, Store

_HEADROOM = 1.25
_NO_FOUNDERS = 2**62  # as the first id of those that were just placed
_FINEST_SHADE = 0.1  # m
_MOST_SHADE_PIXELS = 4096  # along a side


class WoodlandPlugin(Plugin):
    def __init__(self, worlds: "Store") -> None:
        super().__init__()
        scenario, cells, rows = worlds.scenario, worlds.capacity.cells, worlds.capacity.plants
        self.flora = flora_of(worlds, worlds.add_table("stems", Stem.dtype, rows, "plants"))
        self.stems = self.flora.stems.reshape(-1)
        self._plants = worlds.tables.plants.reshape(-1)
        rules = WoodlandRules.table(1)
        fill(rules, scenario.woodland)
        self.canopy = Canopy(
            worlds.add_rules("woodland", rules),
            worlds.add_table("soil", np.float32, cells, "cells", is_saved=False),
            Grid.table(1),
            *index_tables(rows),
            Disc.table(rows),
            np.zeros((rows, SAMPLES), np.uint8),
            np.zeros((rows, SAMPLES), np.uint16),
        )
        intervals = [kind.woody.seed_interval for kind in scenario.plants.values() if kind.woody]
        most_seeds = scenario.plant_step // min(intervals, default=math.inf) + 1
        self._most_new = worlds.add_rules("sprouts", np.array([most_seeds, scenario.most_sprouts]))
        self._name_columns(scenario)

    def _name_columns(self, scenario: Scenario) -> None:
        stems, seeds, plants = self.stems, self.stems["seed"], self._plants
        kinds = plants["kind"]
        is_woody_kind = self.flora.kinds["woody"]["is_on"][0]

        def is_woody(rows: Table) -> Table:
            woody: Table = is_woody_kind[kinds[rows]]
            return woody

        fruit = optional(stems["fruit"], is_woody)
        names = list(scenario.plants)
        self.is_woody = is_woody
        genes = gene_columns(scenario, names, kinds, WOODY_GENE_NAMES, seeds["genes"])
        measures = ("growth", "bites", "light", "soil", "upkeep")
        self.plant_columns = {
            **{name: optional(stems[name], is_woody) for name in measures},
            "fruit": Column(lambda rows: np.floor(fruit.read(rows))),
            "generation": optional(seeds["generation"], is_woody),
            "starving": optional(stems["is_starving"], is_woody, False),
            "parent": optional(seeds["parent"], is_woody, NOBODY),
            **genes,
        }
        self.lineage = {
            "id": readable(plants["id"]),
            "kind": readable(kinds),
            "parent": readable(seeds["parent"]),
            "born_at": readable(plants["appears_at"]),
            "generation": readable(seeds["generation"]),
            "x": readable(plants["x"]),
            "y": readable(plants["y"]),
            **genes,
        }
        """The columns that a recording keeps of each seedling."""

    def crowns(self, rows: Table) -> Table:
        radii = self.stems["growth"][rows] * self.stems["seed"]["genes"][rows, WoodyGene.LEAFINESS]
        return np.where(self.is_woody(rows), radii, 0)

    def maps(self, worlds: "Store", number: int) -> dict[str, Table]:
        """The `soil`, and the share of the `light` that no crown takes."""
        (rows, columns), cell_size = (
            worlds.land(number).shape,
            worlds.scenario_of(number).terrain.cell_size,
        )
        finest = math.ceil(cell_size / _FINEST_SHADE)
        fine = max(min(finest, _MOST_SHADE_PIXELS // max(rows, columns)), 1)
        plants, crowns = worlds.standing_plants(number), worlds.crowns(number)
        discs = np.stack([plants["x"], plants["y"], crowns], 1)[crowns > 0] * fine / cell_size
        lit = Image.new("L", (columns * fine, rows * fine), 255)
        pen = ImageDraw.Draw(lit)
        for x, y, radius in discs.tolist():
            pen.circle((x, y), max(radius - 0.5, 0), 0)  # the pen fills half a pixel more
        return {
            "soil": self.canopy.soil[number, : rows * columns].reshape(rows, columns).copy(),
            "light": np.asarray(lit.reduce(fine), np.float32) / 255,
        }

    def room_for_tick(self, worlds: "Store") -> "Capacity":
        sites, capacity = worlds.tables.sites, worlds.capacity
        if (plants := int(sites["plant_count"].max())) > MAX_PLANTS:
            raise EcogymError(
                f"The plants have grown to {plants:,}, above the limit of {MAX_PLANTS:,}. "
                "Make the world smaller, or the woodland's costs higher."
            )
        plants += int(sites["animal_count"].max())  # each may drop a seed in its dung
        if worlds.count > 1 or (sites["tick"][0] + 1) % worlds.scenario.plant_interval == 0:
            seeds_each, herbs = self._most_new.max(axis=0)
            plants += int(plants * seeds_each + herbs)
        if plants <= capacity.plants:
            return capacity
        return capacity._replace(plants=int(plants * _HEADROOM))

    def after_tick(self, worlds: "Store", numbers: Table) -> None:
        sites = worlds.tables.sites
        due = numbers[sites["tick"][numbers] % sites["plant_interval"][numbers] == 0]
        if len(due):
            self._pass(worlds, due, np.full(len(due), _NO_FOUNDERS), is_due=True)

    def on_land(self, worlds: "Store", numbers: Table) -> None:
        for number in numbers:
            woodland = worlds.scenario_of(number).woodland
            assert woodland
            soil = noise_map(worlds.tables.sites[number], woodland.soil_map)
            self.canopy.soil[number, : soil.size] = soil.ravel()

    def on_arrival(
        self, worlds: "Store", numbers: Table, first_animals: Table, first_plants: Table
    ) -> None:
        if (sown := worlds.tables.sites["next_plant_id"][numbers] > first_plants).any():
            self._pass(worlds, numbers[sown], first_plants[sown])

    def on_rules(self, worlds: "Store") -> None:
        rows, genes = worlds.rows_in("plants", worlds.everyone), self.stems["seed"]["genes"]
        rows = rows[self.is_woody(rows)]
        ranges = self.flora.ranges[0, self._plants["kind"][rows]]
        genes[rows] = genes[rows].clip(ranges["low"], ranges["high"])
        self._pass(worlds, worlds.everyone, np.array([_NO_FOUNDERS]))

    def _pass(
        self, worlds: "Store", numbers: Table, first_ids: Table, *, is_due: bool = False
    ) -> None:
        spots = worlds.scratch[0].spots
        pass_season(worlds.tables, spots, numbers, self.flora, self.canopy, first_ids, is_due)
