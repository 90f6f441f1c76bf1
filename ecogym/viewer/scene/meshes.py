"""Low-poly shapes out of a few primitives. x is forward, y is to the left and z is up."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from PIL import ImageColor

from ecogym.world.records import Table

Point: TypeAlias = tuple[float, float, float]
Ring: TypeAlias = tuple[float, ...]
"""x, y, z and a radius; or the half width and then the half height in place of the radius."""


class Mesh(NamedTuple):
    triangles: Table  # (n, 3 corners, 3), anticlockwise from outside
    colours: Table  # (n, 3), sRGB from 0 to 255; NaN where each copy has its own

    def moved(self, x: float, y: float, z: float) -> "Mesh":
        return self._replace(triangles=self.triangles + np.array([x, y, z]))

    def scaled(self, factor: float | Point) -> "Mesh":
        return self._replace(triangles=self.triangles * np.asarray(factor))

    def turned(self, degrees: float) -> "Mesh":
        """About z."""
        cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        turn = np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])
        return self._replace(triangles=self.triangles @ turn)

    def paired(self) -> "Mesh":
        """With its mirror image on the other side."""
        return union(self, self._replace(triangles=self.triangles[:, ::-1] * (1, -1, 1)))


def rgb(colour: str) -> Table:
    return np.array(ImageColor.getrgb(colour)[:3], np.float64)


def blend(start: Table, end: Table, share: Table | float) -> Table:
    return np.asarray(start + (end - start) * np.asarray(share)[..., None])


def ramp(colours: Sequence[str], shares: Table) -> Table:
    """Colours along a scale whose stops lie evenly from 0 to 1."""
    stops, places = np.array([rgb(it) for it in colours]), np.linspace(0, 1, len(colours))
    return np.stack([np.interp(shares, places, channel) for channel in stops.T], axis=-1)


def union(*parts: Mesh) -> Mesh:
    return Mesh(*map(np.concatenate, zip(*parts, strict=True)))


def faces(triangles: Table, colour: str | None = None) -> Mesh:
    triangles = np.asarray(triangles, np.float64)
    sides = triangles[:, 1:] - triangles[:, :1]
    triangles = triangles[np.cross(sides[:, 0], sides[:, 1]).any(axis=1)]
    paint = np.full(3, np.nan) if colour is None else rgb(colour)
    return Mesh(triangles, np.tile(paint, (len(triangles), 1)))


def tube(*rings: Ring, sides: int = 6, colour: str | None = None) -> Mesh:
    """A closed skin over rings that are strung along a path."""
    centres = np.array([ring[:3] for ring in rings], np.float64)
    widths, heights = (np.array([[ring[at]] for ring in rings]) for at in (3, -1))
    along = _unit(np.gradient(centres, axis=0))
    across = np.array([1.0, 0, 0] if np.abs(along[:, 1]).max() > 0.95 else [0, 1.0, 0])
    side = _unit(across - along * (along @ across)[:, None])
    angles = (np.arange(sides) + 0.5 * (sides % 2 == 0))[:, None, None] * math.tau / sides
    rims = (
        centres + widths * side * -np.sin(angles) + heights * np.cross(along, side) * np.cos(angles)
    )
    ends = [np.broadcast_to(centres[at], (sides, 1, 3)) for at in (0, -1)]
    here = np.concatenate([ends[0], rims, ends[1]], axis=1)
    beside = np.roll(here, -1, axis=0)
    first = np.stack([here[:, :-1], beside[:, :-1], beside[:, 1:]], axis=2)
    second = np.stack([here[:, :-1], beside[:, 1:], here[:, 1:]], axis=2)
    return faces(np.concatenate([first, second]).reshape(-1, 3, 3), colour)


def gem(centre: Point, radii: float | Point, colour: str | None = None) -> Mesh:
    """Eight faces."""
    solid = tube((0, 0, -1, 0), (0, 0, 0, 1), (0, 0, 1, 0), sides=4, colour=colour)
    return solid.turned(45).scaled(radii).moved(*centre)


def ball(centre: Point, radii: float | Point, colour: str | None = None) -> Mesh:
    """Twenty faces."""
    angles = np.arange(10) * math.tau / 10
    belt = np.stack([2 * np.cos(angles), 2 * np.sin(angles), np.resize([1, -1], 10)], 1) / 5**0.5
    top, bottom = np.array([0, 0, 1.0]), np.array([0, 0, -1.0])
    triangles = []
    for first in range(0, 10, 2):
        a, b, c, d = belt.take(range(first, first + 4), axis=0, mode="wrap")
        triangles += [(top, a, c), (a, b, c), (b, d, c), (bottom, d, b)]
    return faces(np.array(triangles), colour).scaled(radii).moved(*centre)


def disc(radius: float = 1.0, sides: int = 10, colour: str | None = None) -> Mesh:
    """Facing up."""
    angles = np.arange(sides) * math.tau / sides
    rim = radius * np.stack([np.cos(angles), np.sin(angles), np.zeros(sides)], axis=1)
    return faces(np.array([(rim[0], rim[n], rim[n + 1]) for n in range(1, sides - 1)]), colour)


def cube() -> Mesh:
    """With edges of 1."""
    return tube((-0.5, 0, 0, 0.5**0.5), (0.5, 0, 0, 0.5**0.5), sides=4)


def _unit(vectors: Table) -> Table:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
