"""What a click points at. A click is a ray from the eye."""

from typing import NamedTuple

import numpy as np

from ecogym.viewer.scene.relief import Relief
from ecogym.world.records import Table

SLACK = 0.012  # rad by which a click may miss
_SAMPLES = 4000


class Ray(NamedTuple):
    origin: Table
    direction: Table  # a unit vector


class Targets(NamedTuple):
    """Things as they are drawn, each as a ball."""

    ids: Table
    centres: Table
    radii: Table


NO_TARGETS = Targets(np.empty(0, np.int64), np.empty((0, 3)), np.empty(0))


def joined(parts: list[Targets]) -> Targets:
    return Targets(*map(np.concatenate, zip(NO_TARGETS, *parts, strict=True)))


def pick(ray: Ray, targets: Targets) -> int | None:
    """The id of the nearest that is hit, or else of the one that is most narrowly missed."""
    offsets = targets.centres - ray.origin
    along = offsets @ ray.direction
    aside = np.linalg.norm(offsets - along[:, None] * ray.direction, axis=1)
    miss = np.where(along > 0, (aside - targets.radii).clip(0) / along.clip(1e-9), np.inf)
    if not len(miss) or miss.min() > SLACK:
        return None
    return int(targets.ids[np.lexsort((along, miss))[0]])


def ground_under(ray: Ray, relief: Relief) -> tuple[float, float] | None:
    """Where the ray first meets the land or its water."""
    middle = np.array([relief.width / 2, relief.depth / 2, relief.heights.mean()])
    centre, reach = (middle - ray.origin) @ ray.direction, relief.size + np.ptp(relief.heights)
    along = np.linspace(max(centre - reach, 0), max(centre + reach, 0), _SAMPLES)
    x, y, z = (ray.origin + along[:, None] * ray.direction).T
    inside = (x >= 0) & (x <= relief.width) & (y >= 0) & (y <= relief.depth)
    below = np.flatnonzero(inside & (z <= relief.height_at(x, y)))
    return (float(x[below[0]]), float(y[below[0]])) if len(below) else None
