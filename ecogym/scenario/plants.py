"""The settings of a kind of plant."""

from typing import Self

from pydantic import Field, model_validator

from ecogym.errors import EcogymError
from ecogym.scenario.genes import Switch
from ecogym.scenario.maps import NoiseMap, require_one_placement
from ecogym.scenario.woody import Fruit, Roots, Seeds, Woody
from ecogym.settings import Duration, Settings

MAX_PLANTS = 20_000_000
_OF_HERBS = (
    *("unripe_share", "ripening_time", "regrowth_time"),
    *("spread_rate", "spring_rate", "plot_limit", "height"),
)


class PlantKind(Settings):
    count: int = Field(default=0, ge=0, le=MAX_PLANTS, description="plants at the start")
    clustering: float = Field(default=0.0, ge=0, le=1, description="0 is even, 1 is all in patches")
    spawn_map: Switch[NoiseMap] = None
    nutrition: float = Field(
        default=30.0, gt=0, le=1e6, description="energy in a ripe plant, or in a mouthful of leaves"
    )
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

    woody: Switch[Woody] = None
    fruit: Switch[Fruit] = None
    roots: Switch[Roots] = None
    seeds: Switch[Seeds] = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_one_placement(self.clustering, self.spawn_map)
        if not self.woody and (self.fruit or self.roots or self.seeds):
            raise EcogymError("Only a plant with a woody table can have fruit, roots or seeds.")
        for name in _OF_HERBS:
            if self.woody and getattr(self, name) != type(self).model_fields[name].default:
                raise EcogymError(f"{name} has no effect on a woody plant. See its woody table.")
        return self
