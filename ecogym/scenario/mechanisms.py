"""The settings of effort, stealth, climate, grazing and calls. Each is off without its table."""

from typing import Self

from pydantic import Field, model_validator

from ecogym.errors import EcogymError
from ecogym.settings import Duration, Settings


class Effort(Settings):
    """Its costs multiply each species' own, so that one table suits them all."""

    costly_speed: float = Field(
        default=3.0, ge=0.01, le=1e3, description="m/s at which a metre costs double"
    )
    costly_muscle: float = Field(
        default=10.0, ge=0.01, le=1e3, description="`acceleration` at which resting costs double"
    )
    usual_range: float = Field(
        default=20.0, ge=0.01, le=1e4, description="m at which a sense costs as without effort"
    )
    climbing_cost: float = Field(
        default=8.0, ge=0, le=1e3, description="m on the level that cost as much as 1 m of rise"
    )
    slope_drag: float = Field(
        default=1.0, ge=0, le=100, description="how much a slope slows an animal of size 1"
    )
    sprint_time: Duration = Field(default=6.0, ge=0.01, description="s of stamina at top speed")
    resting_time: Duration = Field(default=30.0, ge=0.01, description="s of standing to regain it")
    lasting_pace: float = Field(
        default=0.7, ge=0.01, le=0.99, description="share of top speed that never tires, at size 1"
    )
    weak_below: float = Field(
        default=0.8, ge=0.01, le=1, description="share of its energy below which it runs slower"
    )
    weakest: float = Field(
        default=0.6, ge=0.01, le=1, description="share of top speed that is left at starvation"
    )
    speeding_up: float = Field(default=6.0, ge=0.01, le=1e4, description="m/s² at size 1")
    turning: float = Field(default=12.0, ge=0.01, le=1e4, description="m/s² sideways at size 1")


class Stealth(Settings):
    quietest: float = Field(
        default=0.2,
        ge=0,
        le=1,
        description="share of a hearer's range left to hear the still",
    )
    stillness: float = Field(
        default=0.35, ge=0, le=1, description="share of a watcher's range left to see them"
    )
    cover: float = Field(default=0.4, ge=0, le=1, description="share of that which cover leaves")
    cover_range: float = Field(
        default=3.0, ge=0, le=100, description="m from a bush within which it gives cover"
    )


class Climate(Settings):
    day_length: Duration = Field(default=300.0, ge=1, description="s from noon to noon")
    night_sight: float = Field(default=0.5, ge=0, le=1, description="share of sight left at night")
    year_length: Duration = Field(default=3000.0, ge=1, description="s from spring to spring")
    winter_growth: float = Field(
        default=0.7, ge=0, le=1, description="share of herbs' growth left at midwinter"
    )
    winter_upkeep: float = Field(
        default=1.15, ge=0, le=100, description="factor on animals' upkeep at midwinter"
    )
    drought_chance: float = Field(default=0.7, ge=0, le=1, description="for each summer")
    drought_length: Duration = Field(default=1200.0, ge=1, description="s, round midsummer")
    shore_retreat: float = Field(
        default=8.0, ge=0, le=1e4, description="m by which water draws back at a drought's worst"
    )
    start: Duration = Field(default=0.0, description="s after a noon in mid-spring at time 0")

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.drought_chance and self.drought_length > self.year_length:
            raise EcogymError(
                f"drought_length, {self.drought_length:g} s, must not exceed year_length, "
                f"{self.year_length:g} s."
            )
        return self


class Grazing(Settings):
    """A patch is one of the squares, 20 m across, within which plants crowd each other."""

    bare_growth: float = Field(
        default=0.35, ge=0.01, le=1, description="share of regrowth left in a patch eaten bare"
    )
    wear: float = Field(
        default=0.01, ge=0, le=1, description="fertility that a patch loses to one regrown plant"
    )
    dung: float = Field(
        default=0.0002, ge=0, le=1, description="fertility gained for each unit of animals' upkeep"
    )
    fallow_time: Duration = Field(
        default=1800.0, ge=1, description="s in which idle soil gets 63% of the way back to 1"
    )


class Calling(Settings):
    range: float = Field(default=40.0, ge=0, le=1e4, description="m within which a call is heard")
    cost: float = Field(default=0.2, ge=0, le=1e6, description="energy per call per unit of size")
    mishearing: float = Field(
        default=0.3, ge=0, le=1, description="chance of a wrong symbol at the end of that range"
    )
    lasts: Duration = Field(default=4.0, ge=0.01, description="s for which a hearer attends to it")
