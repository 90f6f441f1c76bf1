"""Grazing: a patch that is eaten bare regrows slowly, growth wears its soil, and dung feeds it."""

import math
from typing import TYPE_CHECKING

import numpy as np

from ecogym.jit.decorators import inlined, kernel
from ecogym.jit.intrinsics import wide
from ecogym.scenario.basics import PLOT_SIZE
from ecogym.world.codes import NOBODY, State
from ecogym.world.mechanisms.plugin import Plugin
from ecogym.world.plants import hold_back, is_standing, plot_of
from ecogym.world.records import Float64, Int32, Record, Table
from ecogym.world.state import Plant, Tables, World, select, settings_of

if TYPE_CHECKING:
    from ecogym.world.store import Store

POOREST, RICHEST = 0.1, 2.0  # fertility, which multiplies growth and begins at 1


class GrazingRules(Record):
    """See `ecogym.scenario.mechanisms.Grazing`."""

    bare_growth: Float64
    wear: Float64
    dung: Float64
    fallow_time: Float64


class Patch(Record):
    """Working memory, of the herbs in one plot that regrow."""

    plants: Int32
    standing: Int32
    growth: Float64  # as a multiple of the usual


class GrazingPlugin(Plugin):
    map_names = ("fertility",)

    def __init__(self, worlds: "Store") -> None:
        super().__init__()
        plots, sites = worlds.capacity.plots, worlds.tables.sites
        self._rules = worlds.add_settings("grazing", GrazingRules)
        self._wear = worlds.add_table("wear", np.float64, plots, lambda: _most_plots(sites))
        """1 − fertility, for each plot."""
        self._patches = Patch.table(plots)

    def maps(self, worlds: "Store", number: int) -> dict[str, Table]:
        """The `fertility` of each cell's patch."""
        size, (rows, columns) = worlds.tables.sites["cell_size"][number], worlds.land(number).shape
        up, across = (
            ((np.arange(it) + 0.5) * size / PLOT_SIZE).astype(int) for it in (rows, columns)
        )
        plots = up[:, None] * math.ceil(columns * size / PLOT_SIZE) + across
        return {"fertility": (1 - self._wear[number, plots]).astype(np.float32)}

    def on_reset(self, numbers: Table) -> None:
        self._wear[numbers] = 0

    def after_tick(self, worlds: "Store", numbers: Table) -> None:
        _graze(worlds.tables, numbers, self._rules, self._wear, self._patches)


def _most_plots(sites: Table) -> int:
    up, across = (np.ceil(sites[it] * sites["cell_size"] / PLOT_SIZE) for it in ("rows", "columns"))
    return int((up * across).max())


@kernel
def _graze(tables: Tables, numbers: Table, rules: Table, wear: Table, patches: Table) -> None:
    for number in numbers:
        world, own = select(tables, number), settings_of(rules, number)
        site = world.site
        if site.tick % site.plant_interval == 0:
            plots, seconds = plot_of(site, 1, 0.0, 0.0), site.plant_interval * site.tick_length
            _survey(world, own, wear[number], patches, plots)
            _grow(world, own, wear[number], patches, seconds * (1 - site.dormancy))
            _feed_soil(world, own, wear[number], plots, seconds)


@inlined
def _patch_of(world: World, plant: Plant) -> int:
    return plot_of(world.site, 0, wide(plant.x), wide(plant.y))


@inlined
def _survey(world: World, rules: GrazingRules, wear: Table, patches: Table, plots: int) -> None:
    for plot in range(plots):
        patches[plot].plants = patches[plot].standing = 0
    for row in range(world.site.plant_count):
        plant = world.plants[row]
        if plant.id != NOBODY and world.plant_kinds[plant.kind].regrows:
            patch = patches[_patch_of(world, plant)]
            patch.plants += 1
            patch.standing += is_standing(world.site, plant)
    for plot in range(plots):
        patch = patches[plot]
        # A regrowing plant is helped by the others, and so does not count against itself.
        left = min(patch.standing / (patch.plants - 1), 1.0) if patch.plants > 1 else 1.0
        patch.growth = (rules.bare_growth + (1 - rules.bare_growth) * left) * (1 - wear[plot])


@inlined
def _grow(world: World, rules: GrazingRules, wear: Table, patches: Table, seconds: float) -> None:
    for row in range(world.site.plant_count):
        plant = world.plants[row]
        kind = world.plant_kinds[plant.kind]
        if plant.id != NOBODY and kind.regrows and not is_standing(world.site, plant):
            plot = _patch_of(world, plant)
            grown = seconds * patches[plot].growth
            hold_back(world.site, plant, kind, seconds - grown)
            wear[plot] += rules.wear * min(grown / max(kind.regrowth_time, 1e-9), 1.0)


@inlined
def _feed_soil(world: World, rules: GrazingRules, wear: Table, plots: int, seconds: float) -> None:
    for row in range(world.site.animal_count):
        animal = world.animals[row]
        if animal.state != State.DEAD and not animal.anchored:
            wear[plot_of(world.site, 0, animal.x, animal.y)] -= rules.dung * animal.upkeep * seconds
    kept = math.exp(-seconds / rules.fallow_time)
    for plot in range(plots):
        wear[plot] = min(max(wear[plot] * kept, 1 - RICHEST), 1 - POOREST)
