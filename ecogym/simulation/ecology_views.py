"""The columns that habits and woody plants add to a simulation's tables.

A number that does not apply to a kind is NaN, and an id -1.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ecogym.scenario.scenario import Scenario
from ecogym.world.codes import NOBODY
from ecogym.world.ecology import Ecology
from ecogym.world.mechanisms.society.state import HABIT_GENE_NAMES, Society
from ecogym.world.mechanisms.woodland.state import WOODY_GENE_NAMES
from ecogym.world.records import Table
from ecogym.world.store import Store

_FINEST_SHADE = 0.1  # m
_MOST_SHADE_PIXELS = 4096  # along a side


def habit_columns(worlds: Store, society: Society, rows: Table) -> dict[str, NDArray[Any]]:
    habits, kinds = society.habits.take(rows), worlds.animals["species"][rows]
    rules, scenario = society.rules[kinds], worlds.scenario
    sex = np.where(habits["female"], "female", "male")
    return {
        "max_speed": habits["top_speed"].copy(),
        "sex": np.where(rules["breeding"]["sexes"], sex, ""),
        **{name: habits[name].copy() for name in ("grown", "rested", "asleep")},
        "pack": np.where(rules["packs"]["is_on"], worlds.animals["id"][habits["leader"]], NOBODY),
        **{it: np.where(habits["has_home"], habits[it], np.nan) for it in ("home_x", "home_y")},
        **gene_columns(scenario, list(scenario.species), kinds, HABIT_GENE_NAMES, habits["genes"]),
    }


def stem_columns(worlds: Store, rows: Table) -> dict[str, NDArray[Any]]:
    assert isinstance(worlds, Ecology)
    stems, kinds = worlds.flora.stems.take(rows), worlds.tables.plants["kind"][0, rows]
    is_woody, seeds = worlds.flora.kinds["woody"]["is_on"][kinds], stems["seed"]
    measured = {name: stems[name] for name in ("growth", "bites", "light", "soil", "upkeep")}
    measured |= {"fruit": np.floor(stems["fruit"]), "generation": seeds["generation"]}
    scenario = worlds.scenario
    return {
        **{name: np.where(is_woody, column, np.nan) for name, column in measured.items()},
        "starving": is_woody & stems["is_starving"],
        "parent": np.where(is_woody, seeds["parent"], NOBODY),
        **gene_columns(scenario, list(scenario.plants), kinds, WOODY_GENE_NAMES, seeds["genes"]),
    }


def gene_columns(
    scenario: Scenario, kinds: list[str], codes: Table, names: Sequence[str], values: Table
) -> dict[str, NDArray[Any]]:
    """A column for each of `names` that some kind has."""
    held = {(keys[1], keys[-1]) for keys in scenario.genes()}
    owners = {name: np.array([(kind, name) in held for kind in kinds], bool) for name in names}
    return {
        name: np.where(has[codes], values[:, gene], np.nan)
        for gene, (name, has) in enumerate(owners.items())
        if has.any()
    }


def woodland_maps(worlds: Store) -> dict[str, NDArray[Any]]:
    assert isinstance(worlds, Ecology)
    soil, cell_size = worlds.canopy.soil, worlds.scenario.terrain.cell_size
    fine = max(min(math.ceil(cell_size / _FINEST_SHADE), _MOST_SHADE_PIXELS // max(soil.shape)), 1)
    plants, crowns = worlds.standing_plants(0), worlds.crowns(0)
    discs = np.stack([plants["x"], plants["y"], crowns], 1)[crowns > 0] * fine / cell_size
    lit = Image.new("L", (soil.shape[1] * fine, soil.shape[0] * fine), 255)
    pen = ImageDraw.Draw(lit)
    for x, y, radius in discs.tolist():
        pen.circle((x, y), max(radius - 0.5, 0), 0)  # the pen fills half a pixel beyond the radius
    return {"soil": soil.copy(), "light": np.asarray(lit.reduce(fine), np.float32) / 255}
