"""The kinds that rays and grids tell apart, and which of them an animal sees at a place."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from ecogym.errors import EcogymError, choose
from ecogym.jit.decorators import inlined
from ecogym.jit.intrinsics import signed, unsigned, wide
from ecogym.sensors.things import EVERY_TAG, Senses, Sort, Thing, gather
from ecogym.world.animals.senses import species_tag
from ecogym.world.codes import NOBODY, Ground, names
from ecogym.world.land.ground import can_see, cell_at, is_inside
from ecogym.world.records import Table
from ecogym.world.state import Animal, Cell, Site, World


class Kind(IntEnum):
    """What something is to the observer, so that a policy suits any scenario."""

    OBSTACLE = 0  # a tree, ground that is steep or cut off, or the edge of the world
    WATER = 1
    FOOD = 2  # a plant that it eats
    PLANT = 3  # any other, such as a bush
    KIN = 4
    PREY = 5
    THREAT = 6
    OTHER = 7  # any other animal


KINDS = tuple(names(Kind))


def checked_kinds(kinds: Sequence[str]) -> tuple[tuple[str, ...], Table]:
    """Their names, and for each `Kind` its place among them, or NOBODY."""
    if isinstance(kinds, str) or not (isinstance(kinds, Sequence) and kinds):
        raise EcogymError(f"kinds is a list of some of {', '.join(KINDS)}, not {kinds!r}.")
    chosen = tuple(choose("kind", it, KINDS) for it in kinds)
    if len(set(chosen)) < len(chosen):
        raise EcogymError(f"A kind is given twice among {list(kinds)}.")
    return chosen, np.array([chosen.index(it) if it in chosen else NOBODY for it in KINDS])


@inlined
def gather_the_living(
    world: World, animal: Animal, senses: Senses, places: Table, found: Table
) -> int:
    """It leaves out the plants, or all animals, if `places` shows none of their kind."""
    eaten, count = signed(world.species[animal.species].plant_tags), signed(0)
    tags = eaten if places[Kind.FOOD.value] != NOBODY else 0
    tags |= EVERY_TAG & ~eaten if places[Kind.PLANT.value] != NOBODY else 0
    if tags:
        count = gather(world, animal, senses, Sort.PLANT.value, tags, found, count)
    for kind in range(Kind.KIN.value, len(places)):
        if places[kind] != NOBODY:
            return gather(world, animal, senses, Sort.ANIMAL.value, EVERY_TAG, found, count)
    return count


@inlined
def kind_of(world: World, animal: Animal, thing: Thing) -> int:
    species = world.species[animal.species]
    if thing.sort == Sort.PLANT:
        is_eaten = species.plant_tags >> world.plants[unsigned(thing.row)].kind & 1
        return Kind.FOOD.value if is_eaten else Kind.PLANT.value
    other = world.animals[unsigned(thing.row)]
    if species.threat_tags & species_tag(other):
        return Kind.THREAT.value
    if species.prey_tags & species_tag(other):
        return Kind.PREY.value
    return Kind.KIN.value if other.species == animal.species else Kind.OTHER.value


@inlined
def is_clear_of_edges(site: Site, animal: Animal, reach: float) -> bool:
    reach += site.cell_size  # for rounding
    is_first_inside = is_inside(site, animal.x - reach, animal.y - reach)
    return is_first_inside and is_inside(site, animal.x + reach, animal.y + reach)


@inlined
def is_land(world: World, x: float, y: float) -> bool:
    """Of a point that is known to be inside. It spares most places `kind_of_ground`'s checks."""
    scale = world.site.cells_per_metre
    cell: Cell = world.cells[unsigned(int(y * scale) * world.site.columns + int(x * scale))]
    return cell.ground == Ground.LAND


@inlined
def kind_of_ground(world: World, x: float, y: float) -> int:
    """NOBODY for land."""
    if not is_inside(world.site, x, y):
        return Kind.OBSTACLE.value
    ground = cell_at(world.site, world.cells, x, y).ground
    if ground == Ground.LAND:
        return NOBODY
    return Kind.WATER.value if ground == Ground.WATER else Kind.OBSTACLE.value


@inlined
def sees_ground(world: World, animal: Animal, x: float, y: float) -> bool:
    """Whether nothing hides the top of a tree, the surface of water, or else the ground there."""
    site = world.site
    if site.is_open:
        return True
    x, y = max(x, 0.0), max(y, 0.0)  # beyond the edge, the edge counts
    cell, height = cell_at(site, world.cells, x, y), 0.0
    if cell.ground == Ground.TREE:
        height = site.tree_height
    elif cell.ground == Ground.WATER:
        surface = site.landscape.water_level * site.landscape.height_multiplier
        height = max(surface - wide(cell.height), 0.0)
    eye = (animal.x, animal.y, world.species[animal.species].eye_height)
    return can_see(site, world.cells, eye, (x, y, height))
