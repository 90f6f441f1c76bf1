"""A global state of fixed shape for worlds whose populations have none."""

import numpy as np
from numpy.typing import NDArray

from ecogym.jit.decorators import inlined, kernel
from ecogym.jit.intrinsics import wide
from ecogym.scenario.scenario import Scenario
from ecogym.world.codes import Ground, State
from ecogym.world.plants import is_standing
from ecogym.world.records import Table
from ecogym.world.state import Site
from ecogym.world.store import Store

SQUARES = 32  # along each side
HALF_FULL = 3.0  # n of a kind in a square are seen as n / (n + this)
_SAMPLES = 4  # of the ground, along each side of a square


def overview_shape(scenario: Scenario) -> tuple[int, int, int]:
    """Layers (each species, each kind of plant, then water), rows from the south, and columns."""
    return len(scenario.kinds) + 1, SQUARES, SQUARES


def overview(worlds: Store) -> NDArray[np.float32]:
    """With a leading axis of worlds."""
    tables, scenario = worlds.tables, worlds.scenario
    layers = np.zeros((worlds.count, *overview_shape(scenario)), np.float32)
    _count(tables.sites, tables.animals, tables.plants, len(scenario.species), layers)
    layers /= layers + HALF_FULL
    _sample_water(tables.sites, tables.cells, layers)
    return layers


@kernel
def _count(sites: Table, animals: Table, plants: Table, species: int, layers: Table) -> None:
    for number in range(len(sites)):
        site = sites[number]
        for animal in animals[number, : site.animal_count]:
            if animal.state != State.DEAD:
                _add(layers[number, animal.species], site, animal.x, animal.y)
        for plant in plants[number, : site.plant_count]:
            if is_standing(site, plant):
                _add(layers[number, species + plant.kind], site, wide(plant.x), wide(plant.y))


@inlined
def _add(layer: Table, site: Site, x: float, y: float) -> None:
    row = min(int(y * site.cells_per_metre / site.rows * SQUARES), SQUARES - 1)
    layer[row, min(int(x * site.cells_per_metre / site.columns * SQUARES), SQUARES - 1)] += 1


@kernel
def _sample_water(sites: Table, cells: Table, layers: Table) -> None:
    samples = _SAMPLES * SQUARES
    for number in range(len(sites)):
        site, water = sites[number], layers[number, layers.shape[1] - 1]
        for north in range(samples):
            row = cells[number, (2 * north + 1) * site.rows // (2 * samples) * site.columns :]
            for east in range(samples):
                if row[(2 * east + 1) * site.columns // (2 * samples)].ground == Ground.WATER:
                    water[north // _SAMPLES, east // _SAMPLES] += 1 / _SAMPLES**2
