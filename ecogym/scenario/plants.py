"""The settings of a kind of plant."""

from pydantic import Field

from ecogym.settings import Duration, Settings

MAX_PLANTS = 20_000_000
PLOT_SIZE = 20.0  # m; the side of the squares within which plants crowd each other


class PlantKind(Settings):
    count: int = Field(default=0, ge=0, le=MAX_PLANTS, description="plants at the start")
    clustering: float = Field(default=0.0, ge=0, le=1, description="0 is even, 1 is all in patches")
    nutrition: float = Field(default=30.0, gt=0, le=1e6, description="energy in a ripe plant")
    unripe_share: float = Field(
        default=0.5, ge=0, le=1, description="of that, in one that just appeared"
    )
    ripening_time: Duration = Field(default=60.0, description="s from appearing to ripe")
    regrowth_time: Duration | None = Field(
        default=None,
        description="s until an eaten plant is back on its spot; without it, it is gone",
    )
    spread_rate: float = Field(
        default=0.0, ge=0, le=1, description="seedlings per second per ripe plant"
    )
    spring_rate: float = Field(
        default=0.0, ge=0, le=1, description="seedlings per second per m of shore"
    )
    seed_range: float = Field(
        default=10.0, ge=0, le=1000, description="m from the parent or the shore"
    )
    plot_limit: int = Field(
        default=4, ge=1, le=1000, description="no seedling joins so many in 20 × 20 m"
    )
    height: float = Field(default=0.4, ge=0, le=100, description="m, for being seen")
