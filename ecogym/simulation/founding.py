"""A single world's land, its first inhabitants, and those that are placed in it later."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ecogym.errors import BarrenError, EcogymError, choose
from ecogym.scenario.plants import PlantKind
from ecogym.scenario.scenario import Scenario
from ecogym.scenario.species import Species
from ecogym.world import editing
from ecogym.world.building import Group, Start
from ecogym.world.codes import NOBODY, Gene, Ground
from ecogym.world.records import Table
from ecogym.world.store import Store

_LIMITED_BY = {
    "energy": Gene.MAX_ENERGY,
    "hydration": Gene.MAX_HYDRATION,
    "urge": Gene.MAX_URGE,
    "age": Gene.AGE_LIMIT,
}


def make_land(worlds: Store, seed: int) -> None:
    """Seed a single world, and shape its land."""
    terrain, sites = worlds.scenario.terrain, worlds.tables.sites
    sites["seed"] = seed
    sites["landscape"]["seed"] = seed if terrain.seed is None else terrain.seed
    if terrain.heightmap:
        worlds.land(0)["height"] = terrain.heightmap.on_cells(terrain.rows, terrain.columns)
    start = Start.HEIGHTMAP if terrain.heightmap else Start.NOISE
    if worlds.build(worlds.everyone, Group.table(1, 0), start) != NOBODY:
        raise BarrenError(
            "This world has no land to stand on. Lower water_level or height_multiplier."
        )
    worlds.survey_land(worlds.everyone)


def place(
    worlds: Store,
    groups: Table,
    genes: Mapping[str, Table] | None = None,
    *,
    is_start: bool = False,
) -> None:
    """Add `groups` to a single world that has room for them. Their arrivals are its events.

    `genes`, from `checked_genes`, replace those that the animals drew.
    """
    sites, before = worlds.tables.sites, worlds.tables.sites.copy()
    sites["event_count"] = 0
    try:
        worlds.build(worlds.everyone, groups[None], Start.NOTHING)
    except MemoryError:  # a group's places are all drawn before any of it is added
        sites["event_count"] = before["event_count"]
        raise
    firsts = (before["next_animal_id"].copy(), before["next_plant_id"].copy())
    worlds.draw_for_newcomers(worlds.everyone, *firsts)
    if genes:
        _set_genes(worlds, np.arange(before["animal_count"][0], sites["animal_count"][0]), genes)
    worlds.call_on_arrival(worlds.everyone, firsts[0], is_start=is_start)


def checked_genes(worlds: Store, species: str, count: int, genes: Any) -> dict[str, Table]:
    if not isinstance(genes, Mapping):
        raise EcogymError(f'genes is a dict, such as {{"size": 1.5}}, not {genes!r}.')
    known = {keys[-1]: it for keys, it in worlds.genes().items() if keys[1] == species}
    checked = {}
    for given, value in genes.items():
        name, values = choose(f"gene of {species}", given, known), np.asarray(value)
        low, high = known[name].bounds
        if values.dtype.kind not in "iuf" or values.shape not in ((), (count,)):
            raise EcogymError(f"The gene {name} takes a number, or {count} of them, not {value!r}.")
        values = values.astype(np.float64)
        if not np.all(
            (np.float32(low) <= values.astype("f")) & (values.astype("f") <= np.float32(high))
        ):
            raise EcogymError(
                f"The gene {name} of {species} is bound from {low:g} to {high:g}, and cannot be "
                f"{value}. Change its low or high first."
            )
        checked[name] = values
    return checked


def _set_genes(worlds: Store, rows: Table, genes: Mapping[str, Table]) -> None:
    """Stores and age keep their shares of what the genes allow."""
    animals, drawn = worlds.animals, worlds.animals["genes"][rows]
    for name, values in genes.items():
        write = worlds.animal_columns[name].write
        assert write
        write(rows, np.broadcast_to(values, rows.shape))
    for field, gene in _LIMITED_BY.items():
        limits, old = animals["genes"][rows, gene], drawn[:, gene]
        animals[field][rows] *= np.divide(limits, old, out=np.ones(len(rows)), where=old > 0)
    editing.express(worlds, rows)
    worlds.latest_events(0)["amount"] = animals["energy"][rows]
    worlds.latest_events(0)["age"] = animals["age"][rows]


def founders(worlds: Store) -> Table:
    """The groups with which a scenario begins."""
    scenario = worlds.scenario
    kinds: list[Species | PlantKind] = [*scenario.species.values(), *scenario.plants.values()]
    groups = Group.table(len(kinds))
    groups["kind"] = [*range(len(scenario.species)), *range(len(scenario.plants))]
    groups["is_plant"][len(scenario.species) :] = True
    groups["count"] = [kind.count for kind in kinds]
    groups["clustering"] = [kind.clustering for kind in kinds]
    groups["ring"] = -1
    parts = [_by_spawn_map(worlds, groups, number, kind) for number, kind in enumerate(kinds)]
    return np.concatenate([groups[:0], *parts], dtype=Group.dtype)


def group_of(scenario: Scenario, kind: int, count: int, at: Any, *, is_plant: bool) -> Table:
    """Newcomers all over the land, or on the land nearest to the point `at`."""
    group, terrain = Group.table(1), scenario.terrain
    group["kind"], group["count"], group["is_plant"], group["ring"] = kind, count, is_plant, -1
    if at is not None:
        is_point = np.shape(at) == (2,) and np.asarray(at).dtype.kind in "iuf"
        if not (is_point and 0 <= at[0] <= terrain.width and 0 <= at[1] <= terrain.depth):
            raise EcogymError(
                f"at must be a point (x, y) from (0, 0) to ({terrain.width:g}, "
                f"{terrain.depth:g}), not {at!r}."
            )
        group["x"], group["y"], group["ring"] = at[0], at[1], 0
    return group


def _by_spawn_map(worlds: Store, groups: Table, number: int, kind: Species | PlantKind) -> Table:
    """A kind's own group, or if it has a spawn map, a group for each of its founders."""
    if not (kind.spawn_map and kind.count):
        return groups[number : number + 1]
    from ecogym.world.land.maps import draw_points, noise_map

    site = worlds.tables.sites[0]
    weights = noise_map(site, kind.spawn_map) * (worlds.land(0)["ground"] == Ground.LAND)
    if not weights.any():
        name = worlds.scenario.kinds[number]
        raise BarrenError(f"The spawn_map of {name} is 0 all over the land. Raise its low or high.")
    singles = groups[number : number + 1].repeat(kind.count)
    singles["count"], singles["ring"] = 1, 0
    singles["x"], singles["y"] = draw_points(site, weights, kind.count, number).T
    return singles


def hand_over(worlds: Store, kind: int, mix: Mapping[int, float]) -> None:
    """Share the animals of one species among the deciders of `mix`."""
    rows = worlds.living_rows(0)
    rows = rows[worlds.animals["species"][rows] == kind]
    deal(worlds, rows[np.argsort(worlds.animals["id"][rows])], lots(worlds, len(rows), mix))


def deal(worlds: Store, rows: Table | slice, deciders: Table) -> None:
    # Their unborn young must not bring back the decider that was replaced.
    worlds.animals["decider"][rows] = worlds.animals["sire"]["decider"][rows] = deciders


def lots(worlds: Store, count: int, mix: Mapping[int, float]) -> Table:
    """A decider for each of `count` animals, in shares as exact as their number allows."""
    drawn = np.full(count, next(iter(mix)), worlds.animals["decider"].dtype)
    if len(mix) > 1:
        site = worlds.tables.sites[0]
        shuffled = np.random.default_rng([int(site["seed"]), int(site["tick"])]).permutation(count)
        ends = np.rint(np.cumsum(list(mix.values())) * count).astype(int)
        for decider, own in zip(mix, np.split(shuffled, ends[:-1]), strict=True):
            drawn[own] = decider
    return drawn
