"""The ranges of `randomise="wild"`. Each is at least as wide as its like in the wild arena."""

import math
from typing import Any

from ecogym.scenario.scenario import Scenario
from ecogym.scenario.species import Species
from ecogym.tasks.arena import Arena
from ecogym.world.codes import GENE_NAMES, Gene

# Factors on the scenario's own values.
_SIDE = (0.65, 1.4)
_PLANTS = (0.15, 2.0)
_REGROWTH = (0.5, 2.0)
_PREY = (0.4, 1.6)
_HUNTERS = (0.0, 2.0)
_COSTS = ("resting_cost", "moving_cost", "resting_thirst", "moving_thirst")


def wild_ranges(scenario: Scenario) -> dict[str, Any]:
    arena, terrain = Arena.load("wild"), scenario.terrain
    plants: dict[str, Any] = {}
    for name, kind in scenario.plants.items():
        plants[name] = {"count": _counts(kind.count, _PLANTS)}
        if kind.regrowth_time:
            plants[name]["regrowth_time"] = _times(kind.regrowth_time, _REGROWTH)
    return {
        "terrain": {
            "width": _times(terrain.width, _SIDE),
            "depth": _times(terrain.depth, _SIDE),
            "height_multiplier": _around(terrain.height_multiplier, arena.hills),
            "water_level": _around(terrain.water_level, arena.water_level),
            "tree_density": _around(terrain.tree_density, arena.trees),
        },
        "plants": plants,
        "species": {
            name: _of_species(scenario, species, arena.traits)
            for name, species in scenario.species.items()
        },
    }


def _of_species(
    scenario: Scenario, species: Species, traits: tuple[float, float]
) -> dict[str, Any]:
    hunts = any(map(species.eats.get, scenario.species))
    genes = {}
    for name in GENE_NAMES[: Gene.NEUTRAL]:
        gene = getattr(species.genes, name)
        low, high = _times(gene.mean, traits)
        genes[name] = max(low, gene.bounds[0]), min(high, gene.bounds[1])
    return {
        "count": _counts(species.count, _HUNTERS if hunts else _PREY),
        "genes": genes,
        **{name: _times(getattr(species, name), traits) for name in _COSTS},
    }


def _times(value: float, factors: tuple[float, float]) -> tuple[float, float]:
    return value * factors[0], value * factors[1]


def _counts(count: int, factors: tuple[float, float]) -> tuple[int, int]:
    low, high = _times(count, factors)
    return math.floor(low), math.ceil(high)


def _around(value: float, ends: tuple[float, float]) -> tuple[float, float]:
    return min(value, ends[0]), max(value, ends[1])
