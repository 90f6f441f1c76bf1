"""Whether a state that came from a file is one that the rules could have made.

Compiled code checks no index. A checksum catches damage, but not a file that was edited and signed
again, so every number that is used as an index is checked here.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecogym.jit.simd import LANES
from ecogym.scenario.habits import MAX_LITTER
from ecogym.scenario.species import MAX_ANIMALS
from ecogym.world import rules
from ecogym.world.codes import NOBODY, Claim, Gait, Ground, Happening, Intent, State
from ecogym.world.records import Table
from ecogym.world.space.index import FEW_SPOTS
from ecogym.world.store import Store

_FIXED = (
    *("tick_length", "columns", "rows", "cell_size", "cells_per_metre", "plant_interval"),
    *("keeps_young", "has_stealth"),
)
_LARGEST = 2**60
_SHARES = (
    *("sites.darkness", "sites.dormancy", "animals.muffled", "animals.concealed", "fatigue"),
    *(f"weather.{it}" for it in ("day", "year", "daylight", "winter", "drought")),
)


def require(holds: Any, what: str) -> None:
    if not np.all(holds):
        raise ValueError(f"its {what} cannot be right")


def require_within(values: Any, low: Any, end: Any, what: str) -> None:
    require((low <= values) & (values < end), what)


def require_valid(worlds: Store, columns: Mapping[str, NDArray[Any]]) -> None:
    """Of a single world, and its `columns`."""
    for name, column in columns.items():
        if column.dtype.kind == "f":  # what is not perceived is infinitely far
            require(column >= 0 if name.endswith(".distance") else np.isfinite(column), name)
    site, usual = worlds.tables.sites[0], rules.sites(worlds.scenario, 1)[0]
    require([site[name] == usual[name] for name in _FIXED], "settings")
    for name in ("tick", "next_animal_id", "next_plant_id"):
        require_within(site[name], 0, _LARGEST, name)
    require(site["time"] == site["tick"] * site["tick_length"], "time")
    for table in ("animal", "plant", "event"):
        require(site[f"{table}_count"] == columns[f"{table}s.x"].shape[1], f"{table} count")
    require_within(worlds.land(0)["ground"], 0, len(Ground), "land")
    _check_animals(worlds)
    _check_mechanisms(worlds, columns)
    _check_plants(worlds)
    _check_plant_index(worlds)
    events = worlds.latest_events(0)
    require_within(events["happening"], 0, len(Happening), "events")
    require_within(events["cause"], NOBODY, len(worlds.causes), "events")
    require_within(events["species"], 0, len(worlds.scenario.species), "events")


def require_inside(worlds: Store, places: Any, what: str) -> None:
    """The far edge counts, as float32 can round a place onto it."""
    site = worlds.tables.sites[0]
    for axis, cells in (("x", "columns"), ("y", "rows")):
        edge = site[cells] * site["cell_size"] * (1 + 1e-6)
        require_within(places[axis], 0, edge, f"places of {what}")


def _check_mechanisms(worlds: Store, columns: Mapping[str, NDArray[Any]]) -> None:
    for name in _SHARES:
        require_within(columns.get(name, 0), 0, 1 + 1e-6, name)
    require(worlds.tables.sites["cold"] >= -1, "season")
    require(np.abs(columns.get("wear", 0)) <= 1, "soil")
    if "dry_beds" in columns:
        ground = worlds.land(0)["ground"].ravel()
        is_dry = columns["dry_beds"][0]
        require(np.isin(ground[is_dry], (Ground.LAND, Ground.CUT_OFF)), "dry beds")
        require((ground[~is_dry] == Ground.LAND).any(), "dry beds")
    if worlds.bodies:
        states = worlds.bodies.states[: worlds.tables.sites["animal_count"][0]]
        for name in ("genes", "sire"):
            require_within(states[name], 0, 101, "bodies' genes")
        require(np.abs(states["frame"]) < 1e9, "poses")
        turns = np.linalg.norm(states["frame"][states["scale"] != 0, 3:7], axis=1)
        require(abs(turns - 1) < 1e-3, "poses")
    if worlds.calls:
        voices = worlds.calls.voices[: worlds.tables.sites["animal_count"][0]]
        for own in (voices, voices["kin"], voices["stranger"]):
            require_inside(worlds, {"x": own["danger_x"], "y": own["danger_y"]}, "calls")
        for heard in (voices["kin"], voices["stranger"]):
            require_inside(worlds, heard, "calls")
            require_within(heard["slip"], -1, 1 + 1e-6, "calls")


def _check_animals(worlds: Store) -> None:
    site, species = worlds.tables.sites[0], worlds.tables.species[0]
    count = site["animal_count"]
    animals = worlds.animals[:count]
    codes: dict[str, Any] = {
        "state": State,
        "errand_state": State,
        "intent": Intent,
        "claim": Claim,
        "gait": Gait,
    }
    for name, choices in (codes | {"species": species}).items():
        require_within(animals[name], 0, len(choices), f"animals' {name}")
    require_inside(worlds, animals, "animals")
    living = animals[animals["state"] != State.DEAD]
    kinds = species[living["species"]]
    require(~living["anchored"] & (living["claim"] == Claim.NOTHING), "animals")
    # It is counted once a tick, and so may still hold the young of animals that have since died.
    most_unborn = 2 * MAX_LITTER * min(int(site["next_animal_id"]), MAX_ANIMALS)
    carried = kinds["litter"][living["pregnant"]].sum()
    require_within(site["unborn"], carried, most_unborn + 1, "unborn")
    require(
        (kinds["gene_low"] <= living["genes"]) & (living["genes"] <= kinds["gene_high"]), "genes"
    )
    require(living["max_speed"] > 0, "speeds")
    require(abs(np.hypot(living["heading_x"], living["heading_y"]) - 1) < 1e-3, "headings")
    for name in ("mate", "threat", "sire"):
        require_within(living[name]["row"], NOBODY, count, f"animals' {name}")
    for name in ("food", "water", "mate", "threat", "errand"):
        require_inside(worlds, living[name], name)
    foods = np.where(living["hunting"], count, site["plant_count"])
    if society := worlds.society:
        habits = society.habits[:count][animals["state"] != State.DEAD]
        corpses = society.lying_corpses(0)
        require(society.tables.commons["corpse_count"] == len(corpses), "corpses")
        foods[habits["sees_corpse"] & ~living["hunting"]] = len(corpses)
        _check_society(worlds, habits, corpses)
        require_inside(worlds, society.tables.burrows, "burrows")
    require_within(living["food"]["row"], NOBODY, foods, "animals' food")


def _check_society(worlds: Store, habits: Table, corpses: Table) -> None:
    require(np.isin(habits["leader"], worlds.living_rows(0)), "leaders")
    carried = habits["seed_kind"][habits["seed_count"] != 0]
    require_within(carried, 0, len(worlds.scenario.plants), "seeds")
    require_within(corpses["species"], 0, len(worlds.scenario.species), "corpses")
    require_inside(worlds, corpses, "corpses")
    require_inside(worlds, {"x": habits["home_x"], "y": habits["home_y"]}, "homes")
    for name in ("refuge", "guide"):
        require_inside(worlds, habits[name], name)


def _check_plants(worlds: Store) -> None:
    site = worlds.tables.sites[0]
    plants = worlds.tables.plants[0, : site["plant_count"]]
    require_within(plants["kind"], 0, len(worlds.scenario.plants), "plants' kinds")
    require_inside(worlds, plants, "plants")
    is_free = plants["id"] == NOBODY
    links = np.append(plants["next_free"][is_free], site["first_free_plant"])
    require(np.array_equal(np.sort(links), [NOBODY, *np.flatnonzero(is_free)]), "free plants")


def _check_plant_index(worlds: Store) -> None:
    """It is saved, unlike the other indexes, as it knows only the plants of the last update."""
    site, tables = worlds.tables.sites[0], worlds.tables
    grid, starts, blocks = site["plant_grid"], tables.plant_starts[0], tables.plant_blocks[0]
    what, count, rows = "index of plants", int(grid["count"]), site["plant_count"]
    require_within(count, 0, rows + 1, what)
    buckets = int(grid["columns"]) * int(grid["rows"])
    require((grid["columns"] > 0) & (0 < buckets < len(starts)), what)
    require(
        (np.diff(starts[: buckets + 1], prepend=0) >= 0).all() & (starts[buckets] == count), what
    )
    for axis, side in (("x", "columns"), ("y", "rows")):
        per_metre = grid[side] * site["cells_per_metre"] / site[side] * (count > FEW_SPOTS)
        require(np.isclose(grid[f"per_metre_{axis}"], per_metre, 1e-9, 0), what)
    used = blocks[: count // LANES + 1]
    require_inside(worlds, used, what)
    require(used["tags"].ravel()[count:] == 0, what)
    listed = used["row"].ravel()[:count]
    require_within(listed, 0, rows, what)
