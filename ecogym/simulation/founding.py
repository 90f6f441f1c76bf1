"""A scenario's world, and its first inhabitants."""

import numpy as np

from ecogym.errors import EcogymError
from ecogym.scenario.plants import PlantKind
from ecogym.scenario.scenario import Scenario
from ecogym.scenario.species import Species
from ecogym.world.building import Group
from ecogym.world.codes import NOBODY, Ground
from ecogym.world.records import Table
from ecogym.world.store import Capacity, Store


def empty_world(scenario: Scenario, capacity: Capacity, threads: int) -> Store:
    if not (scenario.has_society or scenario.woodland):
        return Store(scenario, 1, capacity, threads)
    from ecogym.world.ecology import Ecology

    return Ecology(scenario, 1, capacity, threads)


def populate(worlds: Store, seed: int) -> None:
    """Make the land, and place the founders on it."""
    scenario, sites = worlds.scenario, worlds.tables.sites
    sites["seed"] = seed
    sites["landscape"]["seed"] = seed if scenario.terrain.seed is None else scenario.terrain.seed
    kinds: list[Species | PlantKind] = [*scenario.species.values(), *scenario.plants.values()]
    groups = Group.table(len(kinds))
    groups["kind"] = [*range(len(scenario.species)), *range(len(scenario.plants))]
    groups["is_plant"][len(scenario.species) :] = True
    groups["count"] = [kind.count for kind in kinds]
    groups["clustering"] = [kind.clustering for kind in kinds]
    groups["ring"] = -1
    needs_land_first = any(kind.spawn_map for kind in kinds)
    if worlds.build(worlds.everyone, groups[None, : 0 if needs_land_first else None]) != NOBODY:
        raise EcogymError(
            "This world has no land to stand on. Lower water_level or height_multiplier."
        )
    if needs_land_first:
        parts = [_by_spawn_map(worlds, groups, number, kind) for number, kind in enumerate(kinds)]
        worlds.add(worlds.everyone, np.concatenate(parts, dtype=Group.dtype)[None])


def _by_spawn_map(worlds: Store, groups: Table, number: int, kind: Species | PlantKind) -> Table:
    """A kind's own group, or if it has a spawn map, a group for each of its founders."""
    if not (kind.spawn_map and kind.count):
        return groups[number : number + 1]
    from ecogym.world.land.maps import draw_points, noise_map

    site = worlds.tables.sites[0]
    weights = noise_map(site, kind.spawn_map) * (worlds.land(0)["ground"] == Ground.LAND)
    if not weights.any():
        name = worlds.scenario.kinds[number]
        raise EcogymError(f"The spawn_map of {name} is 0 all over the land. Raise its low or high.")
    founders = groups[number : number + 1].repeat(kind.count)
    founders["count"], founders["ring"] = 1, 0
    founders["x"], founders["y"] = draw_points(site, weights, kind.count, number).T
    return founders
