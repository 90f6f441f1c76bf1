"""A scenario's settings, turned into the tables that compiled code reads."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from ecogym.scenario.basics import max_speed
from ecogym.scenario.scenario import Scenario
from ecogym.scenario.species import Genes
from ecogym.world.codes import GENE_NAMES
from ecogym.world.genes import GeneRange
from ecogym.world.records import Table, fill
from ecogym.world.state import PlantRules, Site, SpeciesRules

SMALLEST_REGION = 2000.0  # m²; nobody is placed on a smaller island or in a smaller hollow


def species_rules(scenario: Scenario) -> Table:
    table = SpeciesRules.table(len(scenario.species))
    top_speeds = [_top_speed(species.genes) for species in scenario.species.values()]
    for row, (name, species) in zip(table, scenario.species.items(), strict=True):
        genes = [getattr(species.genes, gene) for gene in GENE_NAMES]
        plant_yield = [species.eats.get(plant, 0.0) for plant in scenario.plants]
        prey_yield = [species.eats.get(prey, 0.0) for prey in scenario.species]
        fill(
            row,
            species,
            litter=species.largest_litter,
            moving_cost=0.0 if species.body else species.moving_cost,  # a body pays for its work
            plant_tags=bits(plant_yield),
            prey_tags=bits(prey_yield),
            threat_tags=bits([other.eats.get(name, 0.0) for other in scenario.species.values()]),
            prey_speed=max(itertools.compress(top_speeds, prey_yield), default=0.0),
            gene_mean=[gene.mean for gene in genes],
            gene_deviation=[gene.deviation for gene in genes],
            gene_mutation=[gene.mutation for gene in genes],
            gene_low=[gene.bounds[0] for gene in genes],
            gene_high=[gene.bounds[1] for gene in genes],
        )
        row["plant_yield"][: len(plant_yield)] = plant_yield
        row["prey_yield"][: len(prey_yield)] = prey_yield
    if effort := scenario.effort:
        table["agility"] = 0  # the chase decides a catch, and no dice
        table["muscle_cost"] = table["resting_cost"] / effort.costly_muscle**3
        for cost in ("sight_cost", "hearing_cost"):
            table[f"squared_{cost}"] = table[cost] / effort.usual_range
            table[cost] = 0
    return table


def _top_speed(genes: Genes) -> float:
    """A bound on equation 3.1: its gain at the largest size, less its loss at the smallest."""
    size = genes.size.bounds[1]
    return (
        max_speed(genes.acceleration.bounds[1], size)
        + math.pow(size, 1.34)
        - math.pow(genes.size.bounds[0], 1.34)
    )


def bits(shares: list[float]) -> int:
    return sum(1 << number for number, share in enumerate(shares) if share > 0)


def plant_rules(scenario: Scenario) -> Table:
    table = PlantRules.table(len(scenario.plants))
    for row, kind in zip(table, scenario.plants.values(), strict=True):
        regrows = kind.regrowth_time is not None
        fill(row, kind, regrows=regrows, regrowth_time=kind.regrowth_time or 0.0)
        row["is_woody"] = kind.woody is not None
    return table


def sites(scenario: Scenario, count: int) -> Table:
    """`count` equal sites, which still need their seeds."""
    table, terrain = Site.table(count), scenario.terrain
    fill(
        table,
        terrain,
        seed=0,
        tick_length=scenario.tick,
        cells_per_metre=1 / terrain.cell_size,
        plant_interval=scenario.plant_interval,
        keeps_young=True,
        has_stealth=scenario.stealth is not None,
    )
    fill(table["landscape"], terrain, seed=0, smallest_region=SMALLEST_REGION)
    return table


def gene_ranges(scenario: Scenario, kinds: Sequence[str], genes: Sequence[str]) -> Table:
    """A `GeneRange` for each of `kinds` and each of `genes`."""
    table = GeneRange.table(len(kinds), len(genes))
    for (_, kind, *_, name), gene in scenario.genes().items():
        if kind in kinds and name in genes:
            row = table[kinds.index(kind), genes.index(name)]
            fill(row, gene, low=gene.bounds[0], high=gene.bounds[1])
    return table


def fill_features(row: Any, kind: object) -> None:
    """Fill each nested record of `row` from the table of its name, and mark it as on."""
    for name in row.dtype.names:
        if row.dtype[name].names and (settings := getattr(kind, name)):
            fill(row[name], settings, is_on=True)
