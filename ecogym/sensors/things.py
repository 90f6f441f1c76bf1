"""Listing and describing the animals, plants and shores round an animal, for several sensors."""

from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ecogym.jit.decorators import compiled, inlined
from ecogym.jit.intrinsics import signed, unsigned, wide
from ecogym.jit.simd import LANES, how_many, lanes, share_bits
from ecogym.sensors.base import bearing
from ecogym.sensors.writing import clip, write_direction
from ecogym.world.animals.needs import energy_share
from ecogym.world.animals.senses import DEAF, Query, is_perceived, sight_of
from ecogym.world.codes import HALF_DISTANCE, NOBODY, Gene
from ecogym.world.land.ground import length
from ecogym.world.plants import ripeness
from ecogym.world.records import Float32, Int32, Record, Table
from ecogym.world.rules import bits
from ecogym.world.space.index import buckets_around, slots_in
from ecogym.world.state import Animal, Index, Site, World

if TYPE_CHECKING:
    from ecogym.world.store import Store

VALUES = ("seen", *(it[1:] for it in bearing("")), "moving_ahead", "moving_left", "condition")
"""What `describe` writes."""
WIDTH = len(VALUES)
EVERY_TAG = -1
_NO_STEMS = np.empty((0, 0), np.float32)


class Sort(IntEnum):
    ANIMAL = 0
    PLANT = 1
    SHORE = 2
    CORPSE = 3


class Thing(Record):
    x: Float32
    y: Float32
    height: Float32
    squared: Float32  # its distance
    row: Int32
    sort: Int32


class Context(NamedTuple):
    """What mechanisms say of the observers, and of woody plants. Each is empty without them."""

    keenness: Table  # the share of its sight that each observer has
    fruit: Table  # by world and row
    growth: Table
    fruiting: int  # a bit for each kind of plant that bears fruit


class Senses(NamedTuple):
    """Of one observer."""

    sight: float  # m
    hearing: float
    region: int  # in which things must lie
    row: int


def context_of(worlds: "Store", rows: Table) -> Context:
    keenness = worlds.society.keenness(rows) if worlds.society else _NO_STEMS.ravel()
    if not worlds.woodland:
        return Context(keenness, _NO_STEMS, _NO_STEMS, 0)
    stems = worlds.woodland.flora.stems
    fruiting = bits([bool(kind.fruit) for kind in worlds.scenario.plants.values()])
    return Context(keenness, stems["fruit"], stems["growth"], fruiting)


def room_for_things(worlds: "Store", *, of_shores: bool = False) -> Table:
    """For all that one animal can perceive. Memory that is never written costs nothing."""
    most = worlds.capacity.animals + worlds.capacity.plants
    if of_shores:
        most = int(worlds.tables.sites["shore_grid"]["count"].max())
    return np.empty(most + 1, Thing.dtype)


@inlined
def senses_of(
    site: Site, animal: Animal, row: int, context: Context, slot: int, region: int
) -> Senses:
    sight = sight_of(site, animal) * (context.keenness[slot] if len(context.keenness) else 1.0)
    return Senses(sight, wide(animal.genes[Gene.HEARING_RADIUS]), signed(region), signed(row))


@inlined
def _query(senses: Senses, sort: int, tags: int) -> Query:
    hearing = DEAF if sort == Sort.PLANT else senses.hearing
    own_row = senses.row if sort == Sort.ANIMAL else NOBODY
    return Query(tags, senses.sight, hearing, senses.region, own_row, sort == Sort.ANIMAL)


@inlined
def gather(
    world: World, animal: Animal, senses: Senses, sort: int, tags: int, found: Table, count: int
) -> int:
    """Add what is in earshot or in the view cone to the first `count` of `found`, and count them
    all. Whether one is really perceived is for `perceives` to say."""
    query, sort = _query(senses, sort, signed(tags)), signed(sort)
    if sort == Sort.ANIMAL:
        return _gather(world.animal_index, animal, query, sort, found, signed(count))
    if sort == Sort.PLANT:
        return _gather(world.plant_index, animal, query, sort, found, signed(count))
    return _gather(world.shore_index, animal, query, sort, found, signed(count))


@compiled
def _gather(index: Index, animal: Animal, query: Query, sort: int, found: Table, count: int) -> int:
    if not query.tags:
        return count
    radius = max(query.sight, query.hearing)
    cone, earshot = animal.view_cosine * abs(animal.view_cosine), query.hearing * abs(query.hearing)
    first_row, last_row, west, east = buckets_around(index.grid, animal.x, animal.y, radius)
    for bucket_row in range(first_row, last_row + 1):
        first, end = slots_in(index, bucket_row, west, east)
        for number in range(first // LANES, (end + LANES - 1) // LANES):
            block = index.blocks[unsigned(number)]
            across, up = lanes(block.x) - animal.x, lanes(block.y) - animal.y
            is_near = across * across + up * up <= radius * radius * 1.001
            if not how_many(is_near & share_bits(block.tags, query.tags)):
                continue
            for lane in range(max(first - number * LANES, 0), min(end - number * LANES, LANES)):
                x, y = block.x[lane] - animal.x, block.y[lane] - animal.y
                squared, ahead = x * x + y * y, x * animal.heading_x + y * animal.heading_y
                thing = found[unsigned(count)]
                thing.x, thing.y, thing.height = block.x[lane], block.y[lane], block.height[lane]
                thing.squared, thing.row, thing.sort = squared, block.row[lane], sort
                is_noticed = (squared <= earshot) | (ahead * abs(ahead) >= squared * cone)
                is_wanted = (block.tags[lane] & query.tags != 0) & (thing.row != query.own_row)
                count += is_noticed & is_wanted & (squared <= radius * radius)
    return count


@inlined
def perceives(world: World, animal: Animal, senses: Senses, thing: Thing) -> bool:
    target = (wide(thing.x), wide(thing.y), wide(thing.height))
    distance = length(target[0] - animal.x, target[1] - animal.y)
    query = _query(senses, thing.sort, signed(EVERY_TAG))
    return is_perceived(world, animal, query, target, thing.row, distance)


@inlined
def pick_nearest(
    world: World, animal: Animal, senses: Senses, found: Table, count: int, wanted: int
) -> int:
    """Move the nearest `wanted` that it perceives to the front of `found`, and count them."""
    kept, spare = 0, len(found) - 1
    while kept < min(wanted, count):
        nearest = kept
        for other in range(kept + 1, count):
            is_nearer = found[unsigned(other)].squared < found[unsigned(nearest)].squared
            nearest += is_nearer * (other - nearest)
        if perceives(world, animal, senses, found[nearest]):
            found[spare] = found[kept]
            found[kept] = found[nearest]
            found[nearest] = found[spare]
            kept += 1
        else:
            count -= 1
            found[nearest] = found[count]
    return kept


@inlined
def describe_nothing(out: Table, at: int) -> None:
    out[at] = out[at + 1] = out[at + 2] = out[at + 4] = out[at + 5] = out[at + 6] = 0.0
    out[at + 3] = 1.0


@inlined
def describe(
    out: Table, at: int, world: World, number: int, context: Context, animal: Animal, thing: Thing
) -> None:
    """Write the `VALUES` of one thing in the world `number`."""
    x, y = thing.x - animal.x, thing.y - animal.y
    distance, condition = length(x, y), 1.0
    write_direction(out, at + 1, animal, x, y)
    out[at], out[at + 3] = 1.0, distance / (distance + HALF_DISTANCE)
    out[at + 4] = out[at + 5] = 0.0
    if thing.sort == Sort.ANIMAL:
        other = world.animals[unsigned(thing.row)]
        scale = 1 / (2 * animal.max_speed * world.site.tick_length)
        east, north = other.step_x * scale, other.step_y * scale
        out[at + 4] = clip(east * animal.heading_x + north * animal.heading_y)
        out[at + 5] = clip(north * animal.heading_x - east * animal.heading_y)
        condition = energy_share(other)
    elif thing.sort == Sort.PLANT:
        plant = world.plants[unsigned(thing.row)]
        kind = world.plant_kinds[plant.kind]
        if not kind.is_woody:
            condition = ripeness(world.site, plant, kind)
        elif context.fruiting >> plant.kind & 1:
            condition = context.fruit[number, thing.row]
        else:
            condition = context.growth[number, thing.row]
    out[at + 6] = min(max(condition, 0.0), 1.0)
