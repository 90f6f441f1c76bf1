"""The land as it is drawn: a grid of heights, with beds dug under the water."""

import numpy as np
from scipy import ndimage

from ecogym.simulation.views import Columns
from ecogym.world.records import Table

MOST_SQUARES = 300  # along each side
BANK = 0.5  # m; about how far the ground falls across a shore, where the land itself is flat
DEEPEST = 2.5  # m that a bed is dug
BED_SLOPE = 0.12


class Relief:
    """Grids have a value at each corner of a square, by row from the south and by column."""

    def __init__(
        self, maps: Columns, cell_size: float, lake_level: float, detail: float = 1.0
    ) -> None:
        heights, ground = maps["height"], maps["ground"]
        is_dry = maps.get("dry_bed", np.zeros(heights.shape, np.bool_))
        # A dry bed is drawn level with the water that is left, which would else stand above it.
        heights = np.where(is_dry, np.maximum(heights, lake_level), heights)
        rows, columns = heights.shape
        self.width, self.depth = columns * cell_size, rows * cell_size
        coarseness = max(max(rows, columns) / (MOST_SQUARES * detail**0.5), 1.0)
        self.x = np.linspace(0, self.width, max(round(columns / coarseness), 1) + 1)
        self.y = np.linspace(0, self.depth, max(round(rows / coarseness), 1) + 1)
        corners = np.meshgrid(self.y / cell_size - 0.5, self.x / cell_size - 0.5, indexing="ij")

        def at_corners(values: Table) -> Table:
            found = ndimage.map_coordinates(values, corners, np.float64, order=1, mode="nearest")
            return np.asarray(found)

        self.steepness = at_corners((ground == "steep").view(np.uint8))
        self.dryness = at_corners(is_dry.view(np.uint8))
        self.soil = at_corners(maps["soil"]) if "soil" in maps else None
        self.trees = (np.argwhere(ground == "tree")[:, ::-1] + 0.5) * cell_size
        wetness = ndimage.gaussian_filter(at_corners((ground == "water").view(np.uint8)), 0.7)
        self._dig(at_corners(heights), wetness, lake_level, cell_size * coarseness)

    def _dig(self, heights: Table, wetness: Table, lake_level: float, spacing: float) -> None:
        """The world's ponds have no depth, and may lie on a slope. These are level."""
        wet = wetness > 0.5
        self.heights, self.water_levels = heights, np.full_like(heights, lake_level)
        self.shore_distance = np.full_like(heights, np.inf)
        """m to the nearest water."""
        if not wet.any():
            return
        bodies, count = ndimage.label(wet)
        lowest = np.asarray(ndimage.minimum(heights, bodies, np.arange(1, count + 1)))
        distance, nearest = ndimage.distance_transform_edt(~wet, return_indices=True)
        levels = np.maximum(lowest, lake_level)[bodies[tuple(nearest)] - 1]
        offshore = np.maximum(ndimage.distance_transform_edt(wet) - 1, 0) * spacing
        bank = levels + BANK * (1 - 2 * wetness)
        bed = np.minimum(heights, bank - np.minimum(BED_SLOPE * offshore, DEEPEST))
        dry = np.where(
            distance < 3, np.maximum(heights, bank - 0.6 * BANK * (wetness < 0.1)), heights
        )
        self.heights, self.water_levels = np.where(wet, bed, dry), levels
        self.shore_distance = distance * spacing

    @property
    def size(self) -> float:
        return float(max(self.width, self.depth))

    def height_at(self, x: Table, y: Table) -> Table:
        """Of the ground, or of the water over it."""
        surface = np.where(self.shore_distance == 0, self.water_levels, self.heights)
        return self._sampled(surface, x, y)

    def ground_at(self, x: Table, y: Table) -> Table:
        return self._sampled(self.heights, x, y)

    def _sampled(self, grid: Table, x: Table, y: Table) -> Table:
        places = [np.asarray(y) / self.y[1], np.asarray(x) / self.x[1]]
        return np.asarray(ndimage.map_coordinates(grid, places, order=1, mode="nearest"))

    def standing(self, x: Table, y: Table, lift: Table | float = 0.0) -> Table:
        """Points on the ground, shape (n, 3)."""
        return np.stack([x, y, self.ground_at(x, y) + lift], axis=-1)

    def slopes(self, x: Table, y: Table, span: Table | float = 0.5) -> tuple[Table, Table]:
        """The rise per metre to the east and to the north, over `span` to either side."""
        east = self.ground_at(x + span, y) - self.ground_at(x - span, y)
        north = self.ground_at(x, y + span) - self.ground_at(x, y - span)
        return east / (2 * span), north / (2 * span)
