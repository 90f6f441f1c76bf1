"""The picture that is stretched over the land. Shadows are painted in, to cost no frame time."""

import io
import math

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage

from ecogym.rendering.weather import DRY_BED, Season
from ecogym.viewer.scene.meshes import blend, ramp, rgb
from ecogym.viewer.scene.relief import Relief
from ecogym.world.records import Table

TO_SUN = np.array([-0.55, -0.42, 0.72])
PIXELS_PER_METRE = 6
MOST_PIXELS = 2048  # along a side
LEAST_RISE = 6.0  # m over which the colours run from the lowest to the highest
_BY_HEIGHT = ("#62a548", "#7cb54c", "#9bc257", "#bbc468", "#cbb985")
_BY_DEPTH = ("#cfe6c4", "#62bfbd", "#2f8fb0", "#1f6499", "#184a80")
_ROCK, _SAND, _FOAM, _WOODLAND, _SHADE = (
    "#8f887e",
    "#dfcc92",
    "#f4fbf6",
    "#589447",
    (0.62, 0.7, 0.78),
)
_FULL_DEPTH = 2.4  # m


def paint(relief: Relief, tree_height: float, season: Season) -> Image.Image:
    """With the north at the top."""
    scale = min(PIXELS_PER_METRE, MOST_PIXELS / relief.size)
    size = max(round(relief.width * scale), 2), max(round(relief.depth * scale), 2)
    picture = _enlarged(_land(relief, season), size)
    if np.isfinite(relief.shore_distance).any():
        picture = _with_water(picture, relief)
    shaded = Image.merge(
        "RGB",
        [it.point(lambda v, by=by: v * by) for it, by in zip(picture.split(), _SHADE, strict=True)],
    )
    picture = Image.composite(shaded, picture, _tree_shadows(relief, tree_height, size, scale))
    # trimesh keeps a JPEG as it is, and would take seconds to make a PNG of anything else.
    picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(
        file := io.BytesIO(), "JPEG", quality=92
    )
    return Image.open(file)


def _land(relief: Relief, season: Season) -> Table:
    heights, spacing, noise = relief.heights, relief.x[1], np.random.default_rng(0)

    def mottle(metres: float) -> Table:
        blurred = ndimage.gaussian_filter(noise.normal(size=heights.shape), metres / spacing)
        return np.asarray(blurred / (blurred.std() or 1))

    low = heights[relief.shore_distance > 0].min(initial=heights.max())
    span = max(heights.max() - low, LEAST_RISE)
    level = (heights - low) / span + 0.25 * (1 - (heights.max() - low) / span)
    colours = ramp(_BY_HEIGHT, level + 0.05 * mottle(7))
    extent = ((0, relief.depth), (0, relief.width))
    trees = np.histogram2d(relief.trees[:, 1], relief.trees[:, 0], heights.shape, extent)[0]
    woods = ndimage.gaussian_filter(trees, 6 / spacing) / spacing**2
    colours = blend(colours, rgb(_WOODLAND), np.minimum(45 * woods, 0.6))
    if relief.soil is not None:
        colours = blend(colours, rgb(_WOODLAND), 0.7 * relief.soil.clip(0, 1))
    beds = ndimage.gaussian_filter(relief.dryness, 0.6)
    colours = blend(season.tint(colours), np.array(DRY_BED), beds)
    colours = blend(colours, rgb(_ROCK), ndimage.gaussian_filter(relief.steepness, 0.6) ** 0.7)
    north, east = np.gradient(heights, relief.y[1], spacing)
    # The sun lights the slopes too, but gentle hills need more than their due to be seen.
    light = 1 - 0.16 * np.tanh(4 * (east * TO_SUN[0] + north * TO_SUN[1])) + 0.016 * mottle(1)
    return np.asarray(colours * light[..., None])


def _with_water(picture: Image.Image, relief: Relief) -> Image.Image:
    above = relief.heights - relief.water_levels
    inland = ndimage.gaussian_filter(relief.shore_distance, 1.0) - relief.x[1] / 2
    beach = 255 * np.clip(1.9 - inland / 2.2, 0, 1) * np.clip(2.2 - 2 * above, 0, 1)
    beach *= 1 - relief.dryness
    picture = Image.composite(
        Image.new("RGB", picture.size, _SAND), picture, _enlarged(beach, picture.size)
    )
    depth = np.where(relief.shore_distance < 3 * relief.x[1], -above, -1)
    fine = np.asarray(_enlarged(depth, picture.size, np.float32))
    bed = _enlarged(ramp(_BY_DEPTH, (depth.clip(0) / _FULL_DEPTH) ** 0.7), picture.size)
    picture = Image.composite(bed, picture, _mask(fine * 30 + 0.5))
    foam = _mask(0.85 - np.abs(fine - 0.03) * 14)
    return Image.composite(Image.new("RGB", picture.size, _FOAM), picture, foam)


def _tree_shadows(
    relief: Relief, height: float, size: tuple[int, int], scale: float
) -> Image.Image:
    mask = Image.new("L", size)
    pen, away = ImageDraw.Draw(mask), -TO_SUN[:2] / TO_SUN[2] * height * scale
    for foot in relief.trees * scale:
        pen.line([*foot, *(foot + 0.4 * away)], 200, math.ceil(0.08 * height * scale))
        for rise, radius in ((0.42, 0.26), (0.62, 0.25), (0.8, 0.14)):
            pen.circle((foot + rise * away).tolist(), radius * height * scale, 220)
    return mask.filter(ImageFilter.GaussianBlur(0.3 * scale))


def _mask(shares: Table) -> Image.Image:
    return Image.fromarray((255 * shares.clip(0, 1)).astype(np.uint8))


def _enlarged(grid: Table, size: tuple[int, int], dtype: type = np.uint8) -> Image.Image:
    """The outermost values of a grid lie on the picture's edges, not half a square inside them."""
    image = Image.fromarray((grid.clip(0, 255) if dtype is np.uint8 else grid).astype(dtype))
    box = (0.5, 0.5, image.width - 0.5, image.height - 0.5)
    return image.resize(size, Image.Resampling.BILINEAR, box)
