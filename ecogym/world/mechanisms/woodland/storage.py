"""Making the tables of woody plants."""

import numpy as np

from ecogym.scenario.scenario import Scenario
from ecogym.world.mechanisms.woodland.state import (
    SAMPLES,
    WOODY_GENE_NAMES,
    Canopy,
    Disc,
    Flora,
    KindRules,
    Stem,
    WoodlandRules,
)
from ecogym.world.records import Table, fill
from ecogym.world.rules import fill_mechanisms, gene_ranges
from ecogym.world.space.index import index_tables
from ecogym.world.state import Grid


def make_flora(scenario: Scenario, rows: int) -> Flora:
    kinds = KindRules.table(len(scenario.plants))
    for row, kind in zip(kinds, scenario.plants.values(), strict=True):
        fill_mechanisms(row, kind)
    ranges = gene_ranges(scenario, list(scenario.plants), WOODY_GENE_NAMES)
    return Flora(kinds, ranges, Stem.table(rows))


def make_canopy(scenario: Scenario, rows: int, soil: Table) -> Canopy:
    woodland = WoodlandRules.table(1)
    fill(woodland, scenario.woodland)
    return Canopy(
        woodland,
        soil,
        Grid.table(1),
        *index_tables(rows),
        Disc.table(rows),
        np.zeros((rows, SAMPLES), np.uint8),
        np.zeros((rows, SAMPLES), np.uint16),
    )
