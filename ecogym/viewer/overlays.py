"""Values laid over the land, tile by tile."""

from typing import NamedTuple, Self

import numpy as np
from PIL import Image
from scipy import ndimage

from ecogym.scenario.terrain import SQUARE_METRES_PER_HECTARE
from ecogym.world.records import Table

MOST_TILES = 90  # along the longer side
SMALLEST_TILE = 2.0  # m
BLUR = 1.3  # tiles


class Overlay(NamedTuple):
    values: Table  # by row from the south and by column
    unit: str

    @property
    def top(self) -> float:
        """The value at the bright end of the scale. The dark end is 0."""
        return float(self.values.max()) or 1.0


class Tiling(NamedTuple):
    width: float
    depth: float
    shape: tuple[int, int]

    @classmethod
    def of(cls, width: float, depth: float) -> Self:
        side = max(max(width, depth) / MOST_TILES, SMALLEST_TILE)
        return cls(width, depth, (max(round(depth / side), 1), max(round(width / side), 1)))

    def density(self, x: Table, y: Table) -> Table:
        """How many of the points lie on a hectare, around each tile."""
        extent = ((0, self.depth), (0, self.width))
        counts = np.histogram2d(y.clip(max=self.depth), x.clip(max=self.width), self.shape, extent)
        hectares = self.width * self.depth / counts[0].size / SQUARE_METRES_PER_HECTARE
        return np.asarray(ndimage.gaussian_filter(counts[0], BLUR) / hectares)

    def means(self, values: Table) -> Table:
        """Of a map that covers the land, on each tile."""
        image = Image.fromarray(np.nan_to_num(values).astype(np.float32))
        return np.asarray(image.resize(self.shape[::-1], Image.Resampling.BOX))
