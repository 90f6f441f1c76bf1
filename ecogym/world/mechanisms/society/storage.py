"""Making the tables of animals' habits."""

import math

from ecogym.scenario.scenario import Scenario
from ecogym.world.mechanisms.society.burrows import BURROW_SPACING
from ecogym.world.mechanisms.society.state import (
    HABIT_GENE_NAMES,
    Burrow,
    Commons,
    Corpse,
    Crossover,
    HabitRules,
    Habits,
    Society,
)
from ecogym.world.rules import bits, fill_mechanisms, gene_ranges


def make_society(scenario: Scenario, animals: int) -> Society:
    everyone, terrain = scenario.species, scenario.terrain
    rules = HabitRules.table(len(everyone))
    for row, species in zip(rules, everyone.values(), strict=True):
        fill_mechanisms(row, species)
        if species.breeding:
            row.breeding.method = Crossover[species.breeding.crossover.upper().replace("-", "_")]
        diet = species.eats | species.scavenges
        yields = [diet.get(name, 0.0) if it.corpse else 0.0 for name, it in everyone.items()]
        row.usual_litter, row.corpse_tags = species.litter, bits(yields)
        row.corpse_yield[: len(yields)] = yields
    is_dug = any(species.burrows for species in everyone.values())
    squares = (
        math.ceil(cells * terrain.cell_size / BURROW_SPACING) if is_dug else 0
        for cells in (terrain.rows, terrain.columns)
    )
    return Society(
        rules,
        gene_ranges(scenario, list(everyone), HABIT_GENE_NAMES),
        Habits.table(animals),
        Burrow.table(*squares),
        Commons.table(1),
        Corpse.table(0),
    )
