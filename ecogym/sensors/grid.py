"""A picture from above of what an animal perceives."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING

from ecogym.errors import EcogymError, whole_number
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
from ecogym.world.animals.senses import ANY_REGION, is_in_cone
from ecogym.world.codes import NOBODY
from ecogym.world.records import Table
from ecogym.world.state import Animal, Tables, World, select

if TYPE_CHECKING:
    from ecogym.world.store import Store

LARGEST_GRID = 128


class Grid(ConfiguredSensor):
    """An image with a channel for each kind. The animal is in its middle, and faces its top.

    A pixel is 1 where the animal sees or hears something of that kind, and 0 elsewhere. Animals and
    plants mark the pixel that they stand in, and the ground is that at a pixel's middle. An
    observation holds the image flat, under names such as `grid_food_2_5` for a row and a column.
    `Layout.image` gives it in shape, for a convolution.

    Args:
        size: Pixels along a side, from 1 to 128.
        pixel: A pixel's width, in metres.
        kinds: The channels, of those that `Rays` lists. By default all.

    Example:
        >>> grid = ecogym.sensors.Grid(11)
        >>> env = ecogym.make("RabbitSteering-v0", observation=["classic", grid])
        >>> env.layout.image(env.reset(seed=0)[0]).shape
        (8, 11, 11)
    """

    kinds: tuple[str, ...]
    """The name of each channel."""
    _places: Table
    shape: tuple[int, int, int]
    """Its channels, rows and columns."""

    def __init__(self, size: int = 11, pixel: float = 4.0, kinds: Sequence[str] = KINDS) -> None:
        self.size = whole_number("size", size, 1, LARGEST_GRID)
        if isinstance(pixel, bool) or not (isinstance(pixel, Real) and 0.01 <= pixel <= 1000):
            raise EcogymError(f"pixel must be a number from 0.01 to 1,000, not {pixel!r}.")
        self.pixel: float = float(pixel)
        self.kinds, self._places = checked_kinds(kinds)
        self._shows_threats = "threat" in self.kinds
        self.name = f"Grid({self.size}, {self.pixel:g})"
        self.shape, side = (len(self.kinds), self.size, self.size), range(self.size)
        self.names = tuple(f"grid_{it}_{y}_{x}" for it in self.kinds for y in side for x in side)

    def _write(self, worlds: Store, rows: Table, out: Table, at: int) -> None:
        context, found = context_of(worlds, rows), room_for_things(worlds)
        frame = (self.size, self.pixel, self._places)
        _observe(worlds.tables, rows, context, frame, found, out, at, at + len(self.names))

    def _measures(self) -> list[bool]:
        return [True] * len(self.names)


@kernel
def _observe(
    tables: Tables,
    rows: Table,
    context: Context,
    frame: tuple[int, float, Table],
    found: Table,
    out: Table,
    first: int,
    end: int,
) -> None:
    for slot in range(len(rows)):
        number, row = divmod(rows[slot], tables.animals.shape[1])
        world, image = select(tables, number), out[slot, first:end]
        animal = world.animals[row]
        senses = senses_of(world.site, animal, row, context, slot, ANY_REGION)
        for column in range(unsigned(len(image))):
            image[column] = 0.0
        _draw_the_ground(image, frame, world, animal, senses)
        _draw_the_living(image, frame, world, animal, senses, found)


@inlined
def _draw_the_ground(
    image: Table, frame: tuple[int, float, Table], world: World, animal: Animal, senses: Senses
) -> None:
    size, pixel, places = frame
    middle, reach = (size - 1) / 2, max(senses.sight, senses.hearing)
    least_ahead = senses.sight * min(wide(animal.view_cosine), 0.0) - pixel / 2  # of what it sees
    is_inside = is_clear_of_edges(world.site, animal, reach)
    for up in range(size):
        ahead = (middle - up) * pixel
        radius = reach if ahead >= least_ahead else senses.hearing
        if abs(ahead) > radius:
            continue
        beside = math.sqrt(radius * radius - ahead * ahead) / pixel + 1e-6  # pixels to each side
        for across in range(
            max(math.ceil(middle - beside), 0), min(int(middle + beside) + 1, size)
        ):
            left = (middle - across) * pixel
            east = ahead * animal.heading_x - left * animal.heading_y
            north = ahead * animal.heading_y + left * animal.heading_x
            if is_inside and is_land(world, animal.x + east, animal.y + north):
                continue
            kind = kind_of_ground(world, animal.x + east, animal.y + north)
            if kind == NOBODY or places[kind] == NOBODY:
                continue
            distance = math.sqrt(ahead * ahead + left * left)
            if (kind == Kind.WATER and distance <= senses.hearing) or (
                distance <= senses.sight
                and is_in_cone(animal, east, north, distance)
                and sees_ground(world, animal, animal.x + east, animal.y + north)
            ):
                image[(places[kind] * size + up) * size + across] = 1.0


@inlined
def _draw_the_living(
    image: Table,
    frame: tuple[int, float, Table],
    world: World,
    animal: Animal,
    senses: Senses,
    found: Table,
) -> None:
    size, pixel, places = frame
    for number in range(gather_the_living(world, animal, senses, places, found)):
        thing = found[number]
        x, y, place = thing.x - animal.x, thing.y - animal.y, places[kind_of(world, animal, thing)]
        up = size / 2 - (x * animal.heading_x + y * animal.heading_y) / pixel
        across = size / 2 - (y * animal.heading_x - x * animal.heading_y) / pixel
        is_shown = place != NOBODY and 0 <= up < size and 0 <= across < size
        if is_shown:
            at = unsigned((place * size + int(up)) * size + int(across))
            if not image[at] and perceives(world, animal, senses, thing):
                image[at] = 1.0
