"""A global state of fixed shape for a world whose population has none."""

import numpy as np
from numpy.typing import NDArray

from ecogym.scenario.scenario import Scenario
from ecogym.world.codes import Ground
from ecogym.world.store import Store

SQUARES = 32  # along each side
HALF_FULL = 3.0  # n of a kind in a square are seen as n / (n + this)


def overview_shape(scenario: Scenario) -> tuple[int, int, int]:
    """Layers (each species, each kind of plant, then water), rows from the south, and columns."""
    return len(scenario.kinds) + 1, SQUARES, SQUARES


def overview(worlds: Store) -> NDArray[np.float32]:
    tables, scenario = worlds.tables, worlds.scenario
    site = tables.sites[0]
    layers = np.zeros(overview_shape(scenario), np.float32)
    for first, things, kind in (
        (0, worlds.living_animals(0), "species"),
        (len(scenario.species), worlds.standing_plants(0), "kind"),
    ):
        row, column = (
            np.minimum(things[axis] * site["cells_per_metre"] / site[cells] * SQUARES, SQUARES - 1)
            for axis, cells in (("y", "rows"), ("x", "columns"))
        )
        np.add.at(layers, (first + things[kind], row.astype(int), column.astype(int)), 1)
    layers /= layers + HALF_FULL
    water = worlds.land(0)["ground"] == Ground.WATER
    samples = 4 * SQUARES
    rows, columns = (((np.arange(samples) + 0.5) * n / samples).astype(int) for n in water.shape)
    layers[-1] = water[np.ix_(rows, columns)].reshape(SQUARES, 4, SQUARES, 4).mean(axis=(1, 3))
    return layers
