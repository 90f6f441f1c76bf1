"""Plants ripen, are eaten, regrow, spread from their parents and spring from the shores."""

import math

import numpy as np

from ecogym.jit.decorators import compiled, inlined, seldom_called
from ecogym.jit.intrinsics import signed, wide
from ecogym.scenario.basics import PLOT_SIZE
from ecogym.world.chance import Purpose, branch, key_for, point_in_disk, uniform
from ecogym.world.codes import NOBODY
from ecogym.world.land.ground import can_stand
from ecogym.world.records import Table
from ecogym.world.space.index import build_index, locate, set_spot, strike_out
from ecogym.world.state import Plant, PlantRules, Site, World

# In one update, a plant or a stretch of shore stops seeding after so many seeds in a row have found
# no room. The ground is then full, and a very long tick would otherwise never end.
MOST_FAILED_SEEDS = 1000


@inlined
def is_standing(site: Site, plant: Plant) -> bool:
    return plant.id != NOBODY and plant.appears_at <= site.time


@compiled
def ripeness(site: Site, plant: Plant, kind: PlantRules) -> float:
    """From 0, when it appears, to 1."""
    age = site.time - plant.appears_at
    return 1.0 if age >= kind.ripening_time else age / kind.ripening_time


@inlined
def hold_back(site: Site, plant: Plant, kind: PlantRules, seconds: float) -> None:
    """Undo so much of a herb's regrowth or ripening. One that stands stays standing."""
    if plant.appears_at > site.time:
        plant.appears_at += seconds
    elif site.time - plant.appears_at < kind.ripening_time:
        plant.appears_at = min(plant.appears_at + seconds, site.time)


@compiled
def harvest(world: World, row: int) -> float:
    """Take a standing plant. Gives the energy that it held."""
    site, plant = world.site, world.plants[row]
    kind: PlantRules = world.plant_kinds[plant.kind]
    share = kind.unripe_share + (1 - kind.unripe_share) * ripeness(site, plant, kind)
    strike_out(world.plant_index, plant.x, plant.y, row)
    if kind.regrows:
        plant.appears_at = site.time + max(kind.regrowth_time, site.tick_length)
    else:
        remove_plant(world, row)
    return kind.nutrition * share


@inlined
def remove_plant(world: World, row: int) -> None:
    site, plant = world.site, world.plants[row]
    world.plot_counts[plot_under(site, plant)] -= 1
    plant.id, plant.next_free = NOBODY, site.first_free_plant
    site.first_free_plant = row


@compiled
def add_plant(world: World, kind: int, x: float, y: float, appears_at: float) -> int:
    """Gives its row."""
    site = world.site
    row = site.first_free_plant
    if row == NOBODY:
        row = site.plant_count
        site.plant_count += 1
    else:
        site.first_free_plant = world.plants[row].next_free
    plant = world.plants[row]
    plant.id, plant.kind, plant.appears_at = site.next_plant_id, kind, appears_at
    plant.x, plant.y, plant.next_free = x, y, NOBODY
    site.next_plant_id += 1
    world.plot_counts[plot_under(site, plant)] += 1
    return row


@compiled
def spread_plants(world: World) -> None:
    site = world.site
    elapsed = site.plant_interval * site.tick_length * (1 - site.dormancy)
    for row in range(site.plant_count):
        plant = world.plants[row]
        kind = world.plant_kinds[plant.kind]
        if kind.spread_rate > 0 and is_standing(site, plant) and ripeness(site, plant, kind) >= 1:
            key = key_for(site, plant.id, Purpose.SPREADING)
            x, y, failures = wide(plant.x), wide(plant.y), 0
            for seed in range(int(kind.spread_rate * elapsed + uniform(key, 0))):
                took = _sow(world, signed(plant.kind), x, y, branch(key, seed + 1))
                failures = 0 if took else failures + 1
                if failures == MOST_FAILED_SEEDS:
                    break


@compiled
def spring_from_shores(world: World) -> None:
    site = world.site
    shores = site.shore_grid.count
    shore_seconds = shores * site.cell_size * site.plant_interval * site.tick_length
    shore_seconds *= 1 - site.dormancy
    for kind in range(len(world.plant_kinds)):
        if world.plant_kinds[kind].spring_rate == 0:
            continue
        key = key_for(site, kind, Purpose.SPRINGING)
        seeds, failures = min(world.plant_kinds[kind].spring_rate * shore_seconds, 1e18), 0
        for seed in range(int(seeds + uniform(key, 0))):
            seed_key = branch(key, seed + 1)
            number, lane = locate(int(uniform(seed_key, 2) * shores))
            block = world.shore_index.blocks[number]
            took = _sow(world, kind, wide(block.x[lane]), wide(block.y[lane]), seed_key)
            failures = 0 if took else failures + 1
            if failures == MOST_FAILED_SEEDS * shores:
                break


@seldom_called
def _sow(world: World, kind: int, from_x: float, from_y: float, key: int) -> bool:
    """Drop a seed near a point. It takes if it falls on land in a plot that has room."""
    site, rules = world.site, world.plant_kinds[kind]
    off_x, off_y = point_in_disk(key, rules.seed_range)
    x, y = (
        wide(np.float32(from_x + off_x)),
        wide(np.float32(from_y + off_y)),
    )  # as a plant stores them
    takes = (
        can_stand(site, world.cells, x, y)
        and world.plot_counts[plot_of(site, kind, x, y)] < rules.plot_limit
    )
    if takes:
        add_plant(world, kind, x, y, site.time)
    return bool(takes)


@seldom_called
def index_plants(world: World, spots: Table) -> None:
    site, count = world.site, 0
    for row in range(site.plant_count):
        plant = world.plants[row]
        if is_standing(site, plant):
            height = world.plant_kinds[plant.kind].height
            set_spot(spots[count], plant.x, plant.y, height, row, 1 << plant.kind)
            count += 1
    build_index(world.plant_index, site, spots, count)


@inlined
def plot_under(site: Site, plant: Plant) -> int:
    return plot_of(site, signed(plant.kind), wide(plant.x), wide(plant.y))


@compiled
def plot_of(site: Site, kind: int, x: float, y: float) -> int:
    across = math.ceil(site.columns * site.cell_size / PLOT_SIZE)
    up = math.ceil(site.rows * site.cell_size / PLOT_SIZE)
    return (kind * up + int(y / PLOT_SIZE)) * across + int(x / PLOT_SIZE)
