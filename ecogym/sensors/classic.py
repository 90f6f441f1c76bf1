"""The observations of Atterfors et al. (2021), and the masks of the five choices."""

from typing import TYPE_CHECKING

import numpy as np

from ecogym.jit.decorators import inlined, kernel
from ecogym.jit.intrinsics import SWEEP_AHEAD, prefetch_lines, wide
from ecogym.sensors.base import CompiledSensor, bearing
from ecogym.sensors.writing import write_bearing, write_direction
from ecogym.world.animals.needs import (
    can_drink,
    can_eat,
    can_flee,
    can_mate,
    energy_share,
    hydration_share,
)
from ecogym.world.codes import Intent
from ecogym.world.records import Table
from ecogym.world.state import Animal, SpeciesRules

if TYPE_CHECKING:
    from ecogym.world.store import Store

_PRIORITY = ("energy", "hydration", "can_eat", "can_drink", "can_mate", "can_flee")
_STEERING = (
    *("energy", "hydration", "ready", "moving_ahead", "moving_left"),
    *bearing("food"),
    *bearing("water"),
    *bearing("mate"),
)
_LINES_OBSERVED = 4  # of the cache, in an animal's row


class Classic(CompiledSensor):
    name = "classic"

    def __init__(self, steers: bool) -> None:
        self.steers, self.names = steers, _STEERING if steers else _PRIORITY

    def _write(self, worlds: "Store", rows: Table, out: Table, at: int) -> None:
        values = np.empty((len(rows), len(self.names)), np.float32)
        masks = np.empty((len(rows), Intent.FLEE + 1), np.bool_)
        self.write_first(worlds, rows, values, masks)
        out[:, at : at + len(self.names)] = values

    def write_first(self, worlds: "Store", rows: Table, out: Table, masks: Table) -> None:
        """Fill the first columns of `out`, and of `masks`."""
        _observe(worlds.tables.species, worlds.animals, rows, self.steers, out, masks)


@kernel
def _observe(
    species: Table, animals: Table, rows: Table, steering: bool, out: Table, masks: Table
) -> None:
    for slot in range(len(rows)):
        prefetch_lines(animals, rows[min(slot + SWEEP_AHEAD, len(rows) - 1)], _LINES_OBSERVED)
        animal = animals[rows[slot]]
        number = 0 if len(species) == 1 else rows[slot] * len(species) // len(animals)
        write_classic(out[slot], masks[slot], animal, species[number, animal.species], steering)


@inlined
def write_classic(
    out: Table, mask: Table, animal: Animal, species: SpeciesRules, steering: bool
) -> None:
    _write_mask(mask, animal, species)
    if steering:
        _write_steering(out, animal)
    else:
        _write_priorities(out, animal, mask)


@inlined
def _write_mask(mask: Table, animal: Animal, species: SpeciesRules) -> None:
    mask[Intent.WANDER] = True
    mask[Intent.FOOD] = can_eat(animal, species)
    mask[Intent.WATER] = can_drink(animal, species)
    mask[Intent.MATE] = can_mate(animal)
    mask[Intent.FLEE] = can_flee(animal)


@inlined
def _write_priorities(out: Table, animal: Animal, mask: Table) -> None:
    out[0], out[1] = energy_share(animal), hydration_share(animal)
    out[2], out[3] = mask[Intent.FOOD], mask[Intent.WATER]
    out[4], out[5] = mask[Intent.MATE], mask[Intent.FLEE]


@inlined
def _write_steering(out: Table, animal: Animal) -> None:
    out[0], out[1], out[2] = energy_share(animal), hydration_share(animal), animal.ready
    at = write_direction(out, 3, animal, wide(animal.step_x), wide(animal.step_y))
    at = write_bearing(out, at, animal, animal.food)
    at = write_bearing(out, at, animal, animal.water)
    write_bearing(out, at, animal, animal.mate)
