"""Stealth: the slow are quiet, and the still and those among bushes are hard to see.

It sets each animal's `muffled` and `concealed`, which every sense of others then heeds.
"""

from typing import TYPE_CHECKING

import numpy as np

from ecogym.jit.decorators import kernel
from ecogym.world.codes import State
from ecogym.world.columns import Column
from ecogym.world.land.ground import length
from ecogym.world.mechanisms.plugin import Plugin
from ecogym.world.records import Float64, Record, Table
from ecogym.world.rules import bits
from ecogym.world.space.index import count_within
from ecogym.world.state import Tables, rules_of, select, settings_of

if TYPE_CHECKING:
    from ecogym.world.store import Store


class StealthRules(Record):
    """See `ecogym.scenario.mechanisms.Stealth`."""

    quietest: Float64
    stillness: Float64
    cover: Float64
    cover_range: Float64


class StealthPlugin(Plugin):
    def __init__(self, worlds: "Store") -> None:
        super().__init__()
        scenario, animals = worlds.scenario, worlds.animals
        self._rules = worlds.add_settings("stealth", StealthRules)
        bushes = [  # of each species, a bit for each kind of plant that can hide it
            bits([bool(it.woody) or it.height > own.eye_height for it in scenario.plants.values()])
            for own in scenario.species.values()
        ]
        self._bushes = worlds.add_rules("bushes", np.array(bushes, np.int64))
        self.animal_columns = {
            "loudness": Column(lambda rows: 1 - animals["muffled"][rows]),
            "visibility": Column(lambda rows: 1 - animals["concealed"][rows]),
        }

    def after_tick(self, worlds: "Store", numbers: Table) -> None:
        _hide(worlds.tables, numbers, self._rules, self._bushes)

    before_refresh = after_tick


@kernel
def _hide(tables: Tables, numbers: Table, all_rules: Table, all_bushes: Table) -> None:
    for number in numbers:
        world = select(tables, number)
        bushes = rules_of(all_bushes, number)
        site, rules = world.site, settings_of(all_rules, number)
        for row in range(site.animal_count):
            animal = world.animals[row]
            if animal.state == State.DEAD:
                continue
            pace = length(animal.step_x, animal.step_y) / (site.tick_length * animal.max_speed)
            walk = min(pace / world.species[animal.species].pace, 1.0)
            seen, tags = rules.stillness + (1 - rules.stillness) * walk, bushes[animal.species]
            if tags and count_within(
                world.plant_index, animal.x, animal.y, rules.cover_range, tags
            ):
                seen *= rules.cover
            animal.muffled = (1 - rules.quietest) * (1 - min(pace, 1.0))
            animal.concealed = 1 - seen
