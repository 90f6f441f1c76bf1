"""What a body stands on, and how its world differs from the standard one."""

import math
from typing import NamedTuple

import numpy as np

from ecogym.anatomy.body import Body
from ecogym.anatomy.genome import Vector
from ecogym.creatures.land import Land, surface

GRAVITY = 9.81  # m/s²


class Slab(NamedTuple):
    """A low step that lies on the floor."""

    x: float
    y: float
    width: float
    height: float

    @property
    def box(self) -> tuple[Vector, Vector]:
        """Its centre and half sizes. It reaches well below the floor, so nothing gets under it."""
        return (self.x, self.y, self.height - 0.5), (self.width / 2, self.width / 2, 0.5)


class Conditions(NamedTuple):
    """How a world differs from the standard one. The first three are factors."""

    friction: float = 1.0
    mass: float = 1.0
    strength: float = 1.0
    slope: tuple[float, float] = (0.0, 0.0)  # the floor's rise per metre along x and along y
    slabs: tuple[Slab, ...] = ()
    land: Land | None = None
    is_tiled: bool = False  # each part has a floor of its own, which `Physics.lay_tiles` moves

    @property
    def up(self) -> Vector:
        """The direction against gravity. On a slope, the floor stays at z = 0 and this leans."""
        length = math.hypot(*self.slope, 1)
        return self.slope[0] / length, self.slope[1] / length, 1 / length

    def height_at(self, x: float, y: float) -> float:
        """Of the land, without slabs."""
        return surface(self.land.heights, x, y)[0] if self.land else 0.0

    def start(self, body: Body) -> Vector:
        """Where the root is when the body, in its rest pose, is just clear of the land."""
        along, across, (lowest, _) = body.bounds
        if self.land is None:
            return 0.0, 0.0, -lowest
        xs, ys = (np.linspace(*it, 2 + math.ceil(4 * (it[1] - it[0]))) for it in (along, across))
        return 0.0, 0.0, max(self.height_at(x, y) for x in xs for y in ys) - lowest


STANDARD = Conditions()
