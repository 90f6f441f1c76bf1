"""Giving a running world other rules, or another water level."""

import numpy as np

from ecogym.errors import BarrenError
from ecogym.scenario.scenario import Scenario
from ecogym.simulation.founding import make_land
from ecogym.world import editing
from ecogym.world.codes import Ground
from ecogym.world.records import Table
from ecogym.world.store import Capacity, Store

_HEADROOM = 1.25


def room_for_plants(worlds: Store, scenario: Scenario, more: int = 0) -> Capacity:
    """For those that there are, `more` of them, and all that may yet come up."""
    plants = int(worlds.tables.sites["plant_count"][0]) + more
    if plants + scenario.most_sprouts <= worlds.capacity.plants:
        return worlds.capacity
    return worlds.capacity._replace(plants=int(plants * _HEADROOM) + scenario.most_sprouts)


def take_on(worlds: Store, scenario: Scenario) -> None:
    """Change a single world to what `Scenario.altered` gave. If that fails, nothing changes."""
    before, sites = dict(vars(worlds)), worlds.tables.sites.copy()
    try:
        _take_on(worlds, scenario)
    except BaseException:  # `reserve` has made new tables, and left the old ones as they were
        worlds.__dict__ = before
        worlds.tables.sites[:] = sites
        raise


def _take_on(worlds: Store, scenario: Scenario) -> None:
    old = worlds.scenario
    water_level = scenario.terrain.water_level
    cells = flooded(worlds, water_level) if water_level != old.terrain.water_level else None
    worlds.reserve(room_for_plants(worlds, scenario), scenario)
    rules, living = worlds.tables.species[0], worlds.living_rows(0)
    kinds, site = worlds.animals["species"][living], worlds.tables.sites[0]
    carried = rules["litter"][kinds[worlds.animals["pregnant"][living]]].sum()
    site["unborn"] = max(site["unborn"], carried)
    for kind, (name, species) in enumerate(scenario.species.items()):
        if species != old.species[name] or scenario.effort != old.effort:
            _reshape(worlds, living[kinds == kind])
    if cells is not None:
        site["landscape"]["water_level"], worlds.tables.cells[0] = water_level, cells
        editing.follow_the_water(worlds, worlds.everyone)
    if cells is not None or (scenario.plants, scenario.woodland) != (old.plants, old.woodland):
        editing.reindex_plants(worlds.tables, worlds.scratch[0].spots)
        worlds.survey_land(worlds.everyone)
        for plugin in worlds.plugins:
            plugin.on_rules(worlds)


def _reshape(worlds: Store, rows: Table) -> None:
    """Apply new costs and bounds. A speed that a mechanism wrote holds unless a gene moves."""
    speed = worlds.animal_columns["max_speed"]
    speeds, genes = speed.read(rows), worlds.animals["genes"][rows]
    editing.express(worlds, rows)
    same = (genes == worlds.animals["genes"][rows]).all(axis=1)
    assert speed.write
    speed.write(rows[same], speeds[same])


def require_land_to_come(worlds: Store) -> None:
    """Refuse at the start a scheduled flood that would leave no land."""
    levels = [
        it.terrain["water_level"] for it in worlds.scenario.changes if "water_level" in it.terrain
    ]
    if levels:
        flooded(worlds, max(map(float, levels)))


def flooded(worlds: Store, water_level: float) -> Table:
    """A copy of the cells, with the water at another level. Drowned trees do not come back."""
    scenario = worlds.scenario
    cells: Table = worlds.tables.cells[0].copy()
    if multiplier := scenario.terrain.height_multiplier:
        is_wet = cells["height"] < np.float32(water_level * multiplier)
    else:  # flat land has its water where the hills would have been low
        terrain = scenario.terrain.model_copy(update={"height_multiplier": 1.0, "max_slope": 1e9})
        bare = Scenario(terrain=terrain.model_copy(update={"tree_density": 0.0}))
        hills = Store(bare, 1, Capacity.of(bare))
        make_land(hills, int(worlds.tables.sites["seed"][0]))
        is_wet = hills.tables.cells["height"][0] < np.float32(water_level)
    editing.flood(worlds.tables.sites, cells, is_wet)
    if not (cells["ground"] == Ground.LAND).any():
        raise BarrenError(f"A water_level of {water_level:g} would leave no land to stand on.")
    return cells
