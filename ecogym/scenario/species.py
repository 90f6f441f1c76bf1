"""The settings of a species of animal, and of its genes."""

import math
from numbers import Real
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from ecogym.errors import EcogymError
from ecogym.settings import Duration, Settings, fold_keys, parse_duration

MAX_ANIMALS = 5_000_000
LARGEST_GENE = 1e9


def max_speed(acceleration: float, size: float) -> float:
    """Equation 3.1 of Atterfors et al. (2021), in m/s: middling bodies are the fastest."""
    bulk = math.pow(size, 1.34)
    return acceleration * math.pow(size, 0.4) * (1 - math.exp(-1.5 * bulk)) - bulk


class GeneSettings(Settings):
    """A gene may be written as a plain number, its mean. The rest then follows from that."""

    mean: float = Field(ge=0, le=LARGEST_GENE, description="among the founders")
    deviation: float = Field(
        default=0.05, ge=0, le=1, description="among the founders, share of the mean"
    )
    mutation: float = Field(
        default=0.05, ge=0, le=1, description="deviation of a mutation, as a share"
    )
    low: float | None = Field(
        default=None, ge=0, description="lower bound; by default half the mean"
    )
    high: float | None = Field(
        default=None, ge=0, le=LARGEST_GENE, description="upper bound; by default twice the mean"
    )

    @model_validator(mode="after")
    def _mean_within_bounds(self) -> Self:
        low, high = self.bounds
        if not low <= self.mean <= high:
            raise EcogymError(f"The mean {self.mean:g} must lie from {low:g} to {high:g}.")
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        return (
            self.mean / 2 if self.low is None else self.low,
            self.mean * 2 if self.high is None else self.high,
        )


def _number_is_mean(value: object) -> object:
    return {"mean": value} if isinstance(value, Real | str) else value


def _mean_is_duration(value: object) -> object:
    table = fold_keys(_number_is_mean(value))
    if isinstance(table, dict):
        for key in table.keys() & {"mean", "low", "high"}:
            table[key] = None if table[key] is None else parse_duration(table[key])
    return table


_Gene = Annotated[GeneSettings, BeforeValidator(_number_is_mean)]
_TimeGene = Annotated[GeneSettings, BeforeValidator(_mean_is_duration)]


class Genes(Settings):
    """Appendix B's traits. The tenth, `max_speed`, follows from `acceleration` and `size`."""

    model_config = Settings.model_config | {"validate_default": True}

    max_energy: _Gene = Field(default=GeneSettings(mean=100), description="energy when full")
    max_hydration: _Gene = Field(default=GeneSettings(mean=100), description="hydration when full")
    max_urge: _TimeGene = Field(
        default=GeneSettings(mean=60), description="s of thriving before mating"
    )
    age_limit: _TimeGene = Field(default=GeneSettings(mean=600), description="s")
    acceleration: _Gene = Field(
        default=GeneSettings(mean=6), description="the factor of equation 3.1"
    )
    size: _Gene = Field(default=GeneSettings(mean=1), description="a rabbit is 1")
    view_angle: _Gene = Field(
        default=GeneSettings(mean=180), description="degrees; 360 sees all round"
    )
    view_radius: _Gene = Field(default=GeneSettings(mean=20), description="m")
    hearing_radius: _Gene = Field(default=GeneSettings(mean=10), description="m")
    neutral: _Gene = Field(
        default=GeneSettings(mean=1), description="has no effect, and so shows drift"
    )

    @model_validator(mode="after")
    def _viable(self) -> Self:
        for name in ("max_energy", "max_hydration", "max_urge", "age_limit", "size"):
            if getattr(self, name).bounds[0] < 1e-3:
                raise EcogymError(f"{name} and its lower bound must be at least 0.001.")
        slowest = self.acceleration.bounds[0]
        for size in self.size.bounds:
            if max_speed(slowest, size) <= 0:
                raise EcogymError(
                    f"An animal of size {size:g} and acceleration {slowest:g} could not move "
                    "(equation 3.1). Raise acceleration's lower bound, or narrow those of size."
                )
        return self


_Diet = Annotated[dict[str, Annotated[float, Field(ge=0, le=100)]], BeforeValidator(fold_keys)]


class Species(Settings):
    count: int = Field(default=0, ge=0, le=MAX_ANIMALS, description="animals at the start")
    clustering: float = Field(default=0.0, ge=0, le=1, description="0 is even, 1 is all in patches")
    eats: _Diet = Field(
        default={}, description="plants and prey, each with the share of its energy gained"
    )
    genes: Genes = Genes()

    resting_cost: float = Field(
        default=0.2, ge=0, le=1e3, description="energy per s per unit of size"
    )
    moving_cost: float = Field(
        default=0.08, ge=0, le=1e3, description="energy per m per unit of size"
    )
    sight_cost: float = Field(
        default=0.004, ge=0, le=1e3, description="energy per s per m, seen all round"
    )
    hearing_cost: float = Field(
        default=0.003, ge=0, le=1e3, description="energy per s per m of hearing"
    )
    resting_thirst: float = Field(
        default=0.2, ge=0, le=1e3, description="hydration per s per unit of size"
    )
    moving_thirst: float = Field(
        default=0.05, ge=0, le=1e3, description="hydration per m per unit of size"
    )
    full_at: float = Field(
        default=0.9, gt=0, le=1, description="no eating or drinking above this share"
    )
    thrives_at: float = Field(
        default=0.5, ge=0, le=1, description="urge grows while both needs are above"
    )

    eye_height: float = Field(default=0.5, ge=0, le=100, description="m, for seeing and being seen")
    reach: float = Field(
        default=1.0, gt=0, le=100, description="m within which it eats, drinks and mates"
    )
    pace: float = Field(
        default=0.5, gt=0, le=1, description="share of top speed, unless chasing or fleeing"
    )
    call_range: float = Field(
        default=2.0, ge=1, le=100, description="a mate is heard so many times as far"
    )

    meat: float = Field(
        default=60.0, ge=0, le=1e6, description="energy for a predator, per unit of size"
    )
    agility: float = Field(
        default=2.0, ge=0, le=100, description="how well it dodges a strike on the run"
    )
    eating_time: Duration = Field(default=2.0, description="s spent on a meal")
    drinking_time: Duration = Field(default=2.0, description="s")
    mating_time: Duration = Field(default=3.0, description="s")
    recovery_time: Duration = Field(default=5.0, description="s of standing after a missed strike")

    gestation: Duration = Field(default=30.0, description="s")
    litter: int = Field(default=2, ge=1, le=20, description="young at a birth")
    birth_energy: float = Field(
        default=0.25, gt=0, le=1, description="share of its store that a newborn gets"
    )
    mutation_chance: float = Field(
        default=0.2, ge=0, le=1, description="for each gene at each birth"
    )
