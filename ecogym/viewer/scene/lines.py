"""Coloured lines that follow the ground."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import viser

from ecogym.viewer.scene.batches import linear
from ecogym.viewer.scene.meshes import rgb
from ecogym.viewer.scene.relief import Relief
from ecogym.world.records import Table

Stroke: TypeAlias = tuple[str, Table]
"""A colour, and points on the map of shape (n, 2)."""

_LIFT = 0.25  # m


class Lines:
    """They take no light, and so show at night too."""

    def __init__(self, scene: viser.SceneApi, name: str, thickness: float) -> None:
        self._lines = scene.add_line_segments(
            name,
            np.zeros((1, 2, 3)),
            np.zeros((1, 2, 3), np.uint8),
            thickness=thickness,
            thickness_units="screen",
            visible=False,
        )

    def draw(self, strokes: Sequence[Stroke], relief: Relief, pin: Table | None = None) -> None:
        """`pin` is one more segment, in space and in white."""
        self._lines.visible = bool(strokes)
        if not strokes:
            return
        ends = np.concatenate([np.stack([it[:-1], it[1:]], axis=1) for _, it in strokes])
        x, y = ends[..., 0].clip(0, relief.width), ends[..., 1].clip(0, relief.depth)
        segments = np.stack([x, y, relief.height_at(x, y) + _LIFT], axis=-1)
        colours = np.repeat([rgb(it) for it, _ in strokes], [len(it) - 1 for _, it in strokes], 0)
        if pin is not None:
            segments, colours = np.vstack([segments, [pin]]), np.vstack([colours, rgb("#ffffff")])
        self._lines.points = segments
        self._lines.colors = linear(colours)[:, None].repeat(2, axis=1)


def arc(centre: Table, radius: float, start: float = 0.0, end: float = math.tau) -> Table:
    angles = np.linspace(start, end, 48)
    return np.asarray(centre + radius * np.stack([np.cos(angles), np.sin(angles)], axis=1))


def line(start: Table, end: Table | tuple[Any, Any]) -> Table:
    """In pieces, so that it can follow the ground."""
    return np.linspace(start, end, 20)
