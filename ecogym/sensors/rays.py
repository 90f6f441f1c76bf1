"""A fan of rays across an animal's view."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ecogym.errors import whole_number
from ecogym.jit.decorators import inlined, kernel
from ecogym.jit.intrinsics import unsigned, wide
from ecogym.sensors.base import ConfiguredSensor
from ecogym.sensors.scenery import (
    KINDS,
    Kind,
    checked_kinds,
    gather_the_living,
    is_clear_of_edges,
    is_land,
    kind_of,
    kind_of_ground,
    sees_ground,
)
from ecogym.sensors.things import Context, Senses, context_of, perceives, room_for_things, senses_of
from ecogym.world.animals.senses import ANY_REGION, DEAF
from ecogym.world.codes import HALF_DISTANCE, NOBODY, Gene
from ecogym.world.records import Float64, Int64, Record, Table
from ecogym.world.state import Animal, Tables, World, select

if TYPE_CHECKING:
    from ecogym.world.store import Store

MOST_RAYS = 360


class Hit(Record):
    distance: Float64
    place: Int64  # of its kind among those that are shown, or NOBODY


class Rays(ConfiguredSensor):
    """How far away the nearest thing is in each of `count` directions, and of what kind.

    The rays share out the animal's view angle, from left to right, and reach as far as it sees.
    Hills and trees block them. An animal or a plant meets the ray whose share it stands in, so none
    slips between two. The ground is tried along the ray's middle, once for each cell's width.

    Ray 0 gives `ray_0_distance`, as d / (d + 10 m) or 1 for nothing, and a flag for each kind, such
    as `ray_0_threat`.

    Args:
        count: From 1 to 360.
        kinds: Those that it shows; it looks past the rest. By default all: "obstacle" (a tree,
            steep ground or the edge), "water", "food" (a plant that it eats), "plant" (any other),
            "kin", "prey", "threat" and "other" (animals).

    Example:
        >>> rays = ecogym.sensors.Rays(16, kinds=["obstacle", "threat"])
        >>> rays.names[:3]
        ('ray_0_distance', 'ray_0_obstacle', 'ray_0_threat')
        >>> env = ecogym.make("RabbitSteering-v0", observation=["classic", rays])
    """

    def __init__(self, count: int = 16, kinds: Sequence[str] = KINDS) -> None:
        self.count = whole_number("count", count, 1, MOST_RAYS)
        self.kinds, self._places = checked_kinds(kinds)
        self._shows_threats, self.name = "threat" in self.kinds, f"Rays({self.count})"
        values = ("distance", *self.kinds)
        self.names = tuple(f"ray_{number}_{it}" for number in range(self.count) for it in values)

    def _write(self, worlds: Store, rows: Table, out: Table, at: int) -> None:
        room = (room_for_things(worlds), Hit.table(self.count))
        own = (at, len(self.kinds) + 1)
        _observe(worlds.tables, rows, context_of(worlds, rows), self._places, room, out, own)


@kernel
def _observe(
    tables: Tables,
    rows: Table,
    context: Context,
    places: Table,
    room: tuple[Table, Table],
    out: Table,
    columns: tuple[int, int],
) -> None:
    hits, (first, width) = room[1], columns
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], tables.animals.shape[1])
        world, seen = select(tables, number), out[slot]
        animal = world.animals[row]
        sight = senses_of(world.site, animal, row, context, slot, ANY_REGION).sight
        angle = math.radians(min(wide(animal.genes[Gene.VIEW_ANGLE]), 360.0))
        _meet_the_ground(world, animal, sight, angle, places, hits)
        _meet_the_living(world, animal, Senses(sight, DEAF, ANY_REGION, row), angle, places, room)
        for column in range(unsigned(first), unsigned(first + width * len(hits))):
            seen[column] = 0.0
        for ray in range(len(hits)):
            hit, at = hits[ray], unsigned(first + ray * width)
            seen[unsigned(first + ray * width + 1 + hit.place)] = 1.0
            seen[at] = 1 - HALF_DISTANCE / (hit.distance + HALF_DISTANCE)


@inlined
def _meet_the_ground(
    world: World, animal: Animal, sight: float, angle: float, places: Table, hits: Table
) -> None:
    size, between = world.site.cell_size, angle / len(hits)
    cosine, sine = math.cos((angle - between) / 2), math.sin((angle - between) / 2)
    east = size * (animal.heading_x * cosine - animal.heading_y * sine)
    north = size * (animal.heading_y * cosine + animal.heading_x * sine)
    cosine, sine, steps = math.cos(between), math.sin(between), int(sight / size)
    steps *= places[Kind.OBSTACLE.value] != NOBODY or places[Kind.WATER.value] != NOBODY
    unchecked = steps * is_clear_of_edges(world.site, animal, sight)
    for ray in range(len(hits)):
        hit = hits[ray]
        hit.distance, hit.place = math.inf, NOBODY
        for step in range(_first_step(world, animal, east, north, unchecked), steps + 1):
            x, y = animal.x + step * east, animal.y + step * north
            kind = kind_of_ground(world, x, y)
            if kind != NOBODY and places[kind] != NOBODY:
                if sees_ground(world, animal, x, y):
                    hit.distance, hit.place = step * size, places[kind]
                break
        east, north = east * cosine + north * sine, north * cosine - east * sine


@inlined
def _first_step(world: World, animal: Animal, east: float, north: float, steps: int) -> int:
    """Along a ray, that may not be on land. The first `steps` are known to be inside."""
    step = 1.0
    while step <= steps and is_land(world, animal.x + step * east, animal.y + step * north):
        step += 1
    return int(step)


@inlined
def _meet_the_living(
    world: World,
    animal: Animal,
    senses: Senses,
    angle: float,
    places: Table,
    room: tuple[Table, Table],
) -> None:
    found, hits = room
    for number in range(gather_the_living(world, animal, senses, places, found)):
        thing = found[number]
        x, y, place = thing.x - animal.x, thing.y - animal.y, places[kind_of(world, animal, thing)]
        if place == NOBODY:
            continue
        ahead = x * animal.heading_x + y * animal.heading_y
        left = math.atan2(y * animal.heading_x - x * animal.heading_y, ahead)
        ray = (0.5 - left / max(angle, 1e-9)) * len(hits)
        hit, distance = hits[int(min(max(ray, 0.0), len(hits) - 1.0))], math.sqrt(thing.squared)
        if distance < hit.distance and perceives(world, animal, senses, thing):
            hit.distance, hit.place = distance, place
