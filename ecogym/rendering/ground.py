"""The land from above: tinted by height, shaded from the north-west, with water and trees."""

import functools
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from ecogym.rendering.weather import DRY_BED, Season
from ecogym.world.codes import Ground
from ecogym.world.records import Table
from ecogym.world.state import Cell

_LOW, _HIGH, _ROCK = (104, 156, 84), (176, 180, 120), (140, 132, 122)
_SHALLOW, _DEEP, _SAND = (112, 178, 214), (52, 110, 168), (206, 196, 150)
_CROWN, _CROWN_EDGE = "#2c5e34", "#1d4225"


def draw_ground(
    cells: Table, is_dry: Table, season: Season, cell_size: float, pixels: tuple[int, int]
) -> Image.Image:
    """`is_dry` marks the cells that a drought has laid bare."""
    stride = max(max(cells.shape) // max(pixels), 1)  # a huge world has more cells than pixels
    shown = cells[::-stride, ::stride]
    # Field by field, as a copy of whole cells has random padding, and would seldom be in the cache.
    heights, grounds = (shown[it].tobytes() for it in ("height", "ground"))
    beds = is_dry[::-stride, ::stride].tobytes()
    return _draw(heights, grounds, beds, season, shown.shape, cell_size * stride, pixels).copy()


@functools.lru_cache(maxsize=4)
def _draw(
    heights: bytes,
    grounds: bytes,
    beds: bytes,
    season: Season,
    shape: tuple[int, int],
    cell_size: float,
    pixels: tuple[int, int],
) -> Image.Image:
    height = np.frombuffer(heights, Cell.dtype["height"]).reshape(shape)
    ground = np.frombuffer(grounds, Cell.dtype["ground"]).reshape(shape)
    water = ground == Ground.WATER
    land = _blend(_LOW, _HIGH, (height - height.min()) / max(np.ptp(height), 1e-6))
    land = season.tint(land)
    land[np.frombuffer(beds, np.bool_).reshape(shape)] = DRY_BED
    land[ground == Ground.STEEP] = _ROCK
    land = _blend(land, _SAND, 0.6 * ndimage.binary_dilation(water))
    if min(shape) > 1:
        southward, eastward = np.gradient(height, cell_size)
        land *= 1 + 0.35 * np.tanh(1.5 * (southward + eastward))[..., None]
    depth = ndimage.distance_transform_edt(water) * cell_size
    lake = _blend(_SHALLOW, _DEEP, np.minimum(depth / 14, 1))
    shore = _enlarged(water * 255, pixels).point(lambda level: 255 * (level > 127))
    image = Image.composite(_enlarged(lake, pixels), _enlarged(land, pixels), shore)
    pen, scale = ImageDraw.Draw(image), pixels[0] / shape[1]
    for row, column in np.argwhere(ground == Ground.TREE):
        centre = ((column + 0.5) * scale, (row + 0.5) * scale)
        pen.circle(centre, 0.7 * scale, _CROWN, _CROWN_EDGE if scale > 8 else None, 2)
    return image


def _blend(start: Any, end: Any, share: Table) -> Table:
    return np.asarray(start + np.subtract(end, start) * share[..., None])


def _enlarged(values: Table, pixels: tuple[int, int]) -> Image.Image:
    image = Image.fromarray(values.clip(0, 255).astype(np.uint8))
    return image.resize(pixels, Image.Resampling.BILINEAR)
