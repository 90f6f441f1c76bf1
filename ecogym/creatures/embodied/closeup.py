"""A picture of a world from near one animal, in which bodies have their real shapes and poses."""

import math
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw
from scipy import ndimage

from ecogym.creatures.land import RADIUS, surface
from ecogym.creatures.motion import Floats
from ecogym.creatures.pictures import boxes_of
from ecogym.creatures.rays import FOG_DEPTH, FOG_START, Box, Floor, eye_for, photograph
from ecogym.rendering.animation import Frame
from ecogym.rendering.palette import kind_colours
from ecogym.world.codes import Gene, Ground, State
from ecogym.world.records import Table
from ecogym.world.store import Store

DISTANCE = 5.0  # m from the eye to the animal
_SIGHT = min((FOG_START + FOG_DEPTH) * DISTANCE, RADIUS - 1)
_PAINT_PER_METRE = 8
_GRASS, _ROCK, _WATER = (150, 190, 115), (160, 152, 140), (95, 165, 215)
_TRUNK, _LEAVES = (110, 80, 50), (60, 120, 65)
_UNTURNED = (0.0, 0.0, 0.0, 1.0)
# Of an animal of size 1 that has no body of its own: each box's centre and edges.
_BEAST = [
    ((0.0, 0.0, 0.42), (0.7, 0.24, 0.24)),
    ((0.43, 0.0, 0.56), (0.22, 0.2, 0.2)),
    ((0.59, 0.0, 0.52), (0.12, 0.09, 0.09)),
    ((-0.5, 0.0, 0.47), (0.32, 0.1, 0.1)),
    *(((x, y, 0.15), (0.07, 0.07, 0.3)) for x in (-0.27, 0.27) for y in (-0.08, 0.08)),
]


class CloseUp:
    """Follows one animal of a single world, and stays where it died."""

    def __init__(self, worlds: Store, row: int, width: int) -> None:
        self.worlds, self.id, self.size = (
            worlds,
            int(worlds.animals["id"][row]),
            (width, 2 * width // 3),
        )
        self._place, self._name = np.zeros(2), ""

    def frame(self, share: float = 1.0) -> Frame:
        """When this share of the last tick had passed."""
        worlds, rows = self.worlds, self.worlds.living_rows(0)
        animals, doing = worlds.animals.take(rows), "dead"
        places = np.column_stack([animals[it] - (1 - share) * animals[f"step_{it}"] for it in "xy"])
        for slot in np.flatnonzero(animals["id"] == self.id):
            self._place, doing = places[slot], State(animals["state"][slot]).name.lower()
            self._name = list(worlds.scenario.species)[animals["species"][slot]]
        self._origin = self._place.round()
        self._floor = self._lay_floor()
        is_near = np.hypot(*(places - self._place).T) < _SIGHT
        things = [*self._animals(rows[is_near], places[is_near], share), *self._plants()]
        focus = np.array(self._on_land(self._place[0], self._place[1], 0.5))
        things += self._trees(eye_for(focus, DISTANCE))
        image = Image.fromarray(photograph(things, self._floor, focus, DISTANCE, self.size))
        site = worlds.tables.sites[0]
        time = timedelta(seconds=int(site["time"] - (1 - share) * site["tick_length"]))
        note = f"{time}   {self._name} {self.id}: {doing.replace('_', ' ')}"
        ImageDraw.Draw(image).text((6, 4), note, (30, 30, 30), font_size=12)
        return np.array(image)

    def _sampled(self, values: Table, metres: Floats) -> Floats:
        """A map's values on a square grid round the origin."""
        x, y = (self._origin[:, None] + metres) * self.worlds.tables.sites["cells_per_metre"][0]
        grid = np.meshgrid(y - 0.5, x - 0.5, indexing="ij")
        return np.asarray(ndimage.map_coordinates(values, grid, float, order=1, mode="nearest"))

    def _lay_floor(self) -> Floor:
        cells, shape = self.worlds.land(0), self.worlds.tables.sites["landscape"][0]
        heights = self._sampled(cells["height"], np.arange(-RADIUS, RADIUS + 1.0))
        heights = np.maximum(heights, shape["water_level"] * shape["height_multiplier"])
        metres = np.arange(-RADIUS, RADIUS, 1 / _PAINT_PER_METRE) + 0.5 / _PAINT_PER_METRE
        squares = np.add.outer(*np.floor(self._origin[:, None] + metres)[::-1]) % 2
        paint = (1 - 0.1 * squares[..., None]) * _GRASS
        for ground, colour in ((Ground.STEEP, _ROCK), (Ground.WATER, _WATER)):
            paint[self._sampled((cells["ground"] == ground).view(np.uint8), metres) > 0.5] = colour
        return Floor(heights, paint)

    def _on_land(self, x: float, y: float, lift: float) -> tuple[float, float, float]:
        east, north = x - self._origin[0], y - self._origin[1]
        return east, north, surface(self._floor.heights, east, north)[0] + lift

    def _colour(self, kind: int) -> Any:
        return ImageColor.getrgb(list(kind_colours(self.worlds.scenario.kinds).values())[kind])

    def _animals(self, rows: Table, places: Floats, share: float) -> Iterator[Box]:
        posed = self.worlds.bodies.posed(rows, share) if self.worlds.bodies else []
        for _, figure, poses in posed:
            poses[:, :2] -= self._origin
            yield from boxes_of(figure.body, poses)
        is_plain = ~np.isin(rows, [it.row for it in posed])
        for row, (x, y) in zip(rows[is_plain], places[is_plain], strict=True):
            animal = self.worlds.animals[row]
            scale, east, north = animal.genes[Gene.SIZE] ** 0.5, animal.heading_x, animal.heading_y
            half = math.atan2(north, east) / 2
            for centre, edges in _BEAST:
                ahead, left, up = np.multiply(centre, scale)
                place = x + ahead * east - left * north, y + ahead * north + left * east
                pose = (*self._on_land(*place, up), 0.0, 0.0, math.sin(half), math.cos(half))
                yield pose, [scale * it for it in edges], self._colour(animal.species)

    def _plants(self) -> Iterator[Box]:
        scenario, plants = self.worlds.scenario, self.worlds.standing_plants(0)
        heights = [it.height for it in scenario.plants.values()]
        is_near = np.hypot(plants["x"] - self._place[0], plants["y"] - self._place[1]) < _SIGHT
        for x, y, kind in plants[["x", "y", "kind"]][is_near].tolist():
            height, colour = max(heights[kind], 0.1), self._colour(len(scenario.species) + kind)
            yield (*self._on_land(x, y, height / 2), *_UNTURNED), (0.25, 0.25, height), colour

    def _trees(self, eye: Floats) -> Iterator[Box]:
        """But for those that would hide the animal."""
        site, is_tree = self.worlds.tables.sites[0], self.worlds.land(0)["ground"] == Ground.TREE
        height = float(site["tree_height"])
        for x, y in (np.argwhere(is_tree)[:, ::-1] + 0.5) * site["cell_size"]:
            is_clear = math.dist(self._on_land(x, y, 0)[:2], eye[:2]) > 0.8 * DISTANCE
            if is_clear and math.dist((x, y), self._place) < _SIGHT:
                yield (
                    (*self._on_land(x, y, 0.2 * height), *_UNTURNED),
                    (0.4, 0.4, 0.6 * height),
                    _TRUNK,
                )
                yield (
                    (*self._on_land(x, y, 0.75 * height), *_UNTURNED),
                    (2.4, 2.4, height / 2),
                    _LEAVES,
                )
