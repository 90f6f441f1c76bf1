"""The settings of the land."""

import math
from typing import Self

from pydantic import Field, model_validator

from ecogym.errors import EcogymError
from ecogym.scenario.basics import SQUARE_METRES_PER_HECTARE
from ecogym.scenario.heightmap import HeightmapSetting
from ecogym.settings import Settings

MAX_CELLS = 300_000_000


class Terrain(Settings):
    width: float = Field(default=600.0, ge=4, le=50_000, description="m, from west to east")
    depth: float = Field(default=600.0, ge=4, le=50_000, description="m, from south to north")
    cell_size: float = Field(default=2.0, ge=0.25, le=50, description="m; a tree fills one cell")
    heightmap: HeightmapSetting = Field(
        default=None,
        exclude_if=lambda it: it is None,
        description="a picture, a .npy file or an array, in place of noise",
    )
    scale: float = Field(default=70.0, ge=1, le=1e6, description="m across the largest hills")
    octaves: int = Field(default=3, ge=1, le=10, description="layers of Perlin noise")
    persistence: float = Field(
        default=0.45, ge=0, le=1, description="height of a layer against the last"
    )
    lacunarity: float = Field(
        default=2.0, ge=1, le=8, description="fineness of a layer against the last"
    )
    seed: int | None = Field(
        default=None,
        ge=0,
        le=2**62,
        description="fixes the land; otherwise it follows the world's seed",
    )
    height_multiplier: float = Field(
        default=10.85, ge=0, le=5000, description="m, lowest to highest"
    )
    water_level: float = Field(
        default=0.32, ge=0, le=1, description="share of that height under water"
    )
    lake_radius: float = Field(default=0.0, ge=0, le=25_000, description="m, of a central lake")
    rim: float = Field(
        default=0.0, ge=0, le=100, description="rise of the edges, in height multipliers"
    )
    max_slope: float = Field(
        default=0.9, gt=0, le=100, description="rise over run that can be walked"
    )
    tree_density: float = Field(
        default=40.0, ge=0, le=1000, description="trees per hectare of land"
    )
    tree_height: float = Field(default=6.0, ge=0, le=200, description="m")
    tree_clustering: float = Field(
        default=0.7, ge=0, le=1, description="0 is even, 1 is all in groves"
    )

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.columns * self.rows > MAX_CELLS:
            raise EcogymError(
                f"{self.columns * self.rows:,} cells are more than the limit of {MAX_CELLS:,}. "
                "Make the world smaller or cell_size larger."
            )
        if self.tree_density * self.cell_size**2 > SQUARE_METRES_PER_HECTARE / 2:
            raise EcogymError("Trees would fill over half the land. Lower tree_density.")
        if self.lake_radius and not self.water_level:
            raise EcogymError("A lake needs a water_level above 0.")
        return self

    @property
    def columns(self) -> int:
        return math.ceil(self.width / self.cell_size)

    @property
    def rows(self) -> int:
        return math.ceil(self.depth / self.cell_size)
