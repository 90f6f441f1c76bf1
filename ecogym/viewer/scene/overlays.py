"""Values laid over the land, tile by tile."""

import math
from typing import NamedTuple, Self

import numpy as np
from PIL import Image
from scipy import ndimage

from ecogym.scenario.basics import SQUARE_METRES_PER_HECTARE
from ecogym.world.records import Table
from ecogym.world.store import Store

MOST_TILES = 120  # along the longer side
BLUR = 1.8  # tiles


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
    def of(cls, worlds: Store) -> Self:
        cells, cell_size = worlds.land(0).shape, float(worlds.tables.sites["cell_size"][0])
        rows, columns = (math.ceil(it * min(MOST_TILES / max(cells), 1)) for it in cells)
        return cls(cells[1] * cell_size, cells[0] * cell_size, (rows, columns))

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
