"""Heat maps: how densely individuals stand, and pictures of that."""

import base64
import io

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from ecogym.scenario.terrain import Terrain
from ecogym.world.records import Table

SQUARES = 128  # along the longer side
_BLUR = 2.5  # squares
_HECTARE = 10_000  # m²
_LEVELS = 48
_WATER = (74, 125, 168)
_COLOURS = colormaps["inferno"](np.linspace(0.03, 1, _LEVELS), bytes=True)[:, :3]


def density(x: Table, y: Table, terrain: Terrain) -> NDArray[np.float32]:
    """Individuals per hectare, by row from the south and by column."""
    sides = np.array([terrain.rows, terrain.columns]) * terrain.cell_size
    shape = np.maximum(np.rint(SQUARES * sides / sides.max()), 1).astype(int)
    points = np.column_stack([y, x]).clip(0, sides)
    counts, _ = np.histogramdd(points, shape.tolist(), [(0, side) for side in sides])
    smooth: Table = ndimage.gaussian_filter(counts, _BLUR) * _HECTARE / np.prod(sides / shape)
    return smooth.astype(np.float32)


def coarse(values: Table) -> Table:
    """A map with at most as many squares as a heat map has."""
    share = min(SQUARES / max(values.shape), 1)
    rows, columns = (max(round(it * share), 1) for it in values.shape)
    return _resized(values, (columns, rows))


def picture(values: Table, brightest: float, is_water: Table, scale: int = 1) -> str:
    """A heat map with north up and the water marked, as a data URL."""
    size = (values.shape[1] * scale, values.shape[0] * scale)
    shares, wet = (_resized(it, size) for it in (values / brightest, is_water))
    levels = np.where(wet > 0.5, _LEVELS, np.rint(shares.clip(0, 1) * (_LEVELS - 1)))
    return _as_url(levels[::-1])


def colour_bar() -> str:
    return _as_url(np.arange(_LEVELS)[None])


def _resized(values: Table, size: tuple[int, int]) -> Table:
    image = Image.fromarray(values.astype(np.float32))
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR))


def _as_url(levels: Table) -> str:
    image, file = Image.fromarray(levels.astype(np.uint8)), io.BytesIO()
    image.putpalette([*_COLOURS.ravel().tolist(), *_WATER])
    image.save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
