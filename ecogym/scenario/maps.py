"""The settings of a soil map or a spawn map."""

from pydantic import Field

from ecogym.errors import EcogymError
from ecogym.settings import Settings


class NoiseMap(Settings):
    """Perlin noise through the sigmoid of Martín Hernández (2022), clamped to [0, 1]."""

    pattern: int = Field(
        default=0, ge=0, le=2**31, description="maps of one pattern and scale have the same noise"
    )
    scale: float = Field(default=30.0, ge=1, le=1e6, description="m between patches")
    threshold: float = Field(default=0.5, ge=0, le=1, description="noise at the sigmoid's middle")
    dispersion: float = Field(
        default=12.0, ge=-500, le=500, description="the sigmoid's steepness; negative inverts it"
    )
    low: float = Field(default=0.0, ge=-10, le=10, description="value far below the threshold")
    high: float = Field(default=1.0, ge=-10, le=10, description="value far above it")


def require_one_placement(clustering: float, spawn_map: NoiseMap | None) -> None:
    if clustering and spawn_map:
        raise EcogymError("A spawn_map takes the place of clustering, so set clustering = 0.")
