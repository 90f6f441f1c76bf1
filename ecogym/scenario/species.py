"""The settings of a species of animal, and of its genes."""

from numbers import Real
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from ecogym.errors import EcogymError
from ecogym.scenario.basics import max_speed
from ecogym.scenario.bodies import BodySetting, GaitSetting, Physique
from ecogym.scenario.genes import Feature, Gene, GeneSettings, Switch, TimeGene, off
from ecogym.scenario.habits import (
    MAX_LITTER,
    Breeding,
    Burrows,
    Childhood,
    Corpse,
    Defence,
    Dung,
    Herds,
    Packs,
    Sleep,
)
from ecogym.scenario.maps import NoiseMap, require_one_placement
from ecogym.settings import Duration, Settings, fold_keys

MAX_ANIMALS = 5_000_000  # of all species together
_MOST_YIELD = 100


class Genes(Settings):
    """Appendix B's traits. The tenth, `max_speed`, follows from `acceleration` and `size`."""

    model_config = Settings.model_config | {"validate_default": True}

    max_energy: Gene = Field(default=GeneSettings(mean=100), description="energy when full")
    max_hydration: Gene = Field(default=GeneSettings(mean=100), description="hydration when full")
    max_urge: TimeGene = Field(
        default=GeneSettings(mean=60), description="s of thriving before mating"
    )
    age_limit: TimeGene = Field(default=GeneSettings(mean=600), description="s")
    acceleration: Gene = Field(
        default=GeneSettings(mean=6), description="the factor of equation 3.1"
    )
    size: Gene = Field(default=GeneSettings(mean=1), description="a rabbit is 1")
    view_angle: Gene = Field(
        default=GeneSettings(mean=180), description="degrees; 360 sees all round"
    )
    view_radius: Gene = Field(default=GeneSettings(mean=20), description="m")
    hearing_radius: Gene = Field(default=GeneSettings(mean=10), description="m")
    neutral: Gene = Field(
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


def _shares(table: object) -> object:
    table = fold_keys(table)
    for food, share in table.items() if isinstance(table, dict) else ():
        if isinstance(share, bool) or (
            isinstance(share, Real) and (share < 0 or not share <= _MOST_YIELD)
        ):
            raise EcogymError(f"{food} must be a number from 0 to {_MOST_YIELD}, not {share!r}.")
    return table


_Diet = Annotated[
    dict[str, Annotated[float, Field(ge=0, le=_MOST_YIELD)]], BeforeValidator(_shares)
]


class Species(Settings):
    count: int = Field(default=0, ge=0, le=MAX_ANIMALS, description="animals at the start")
    clustering: float = Field(default=0.0, ge=0, le=1, description="0 is even, 1 is all in patches")
    spawn_map: Switch[NoiseMap] = None
    eats: _Diet = Field(
        default={}, description="plants and prey, each with the share of its energy gained"
    )
    scavenges: _Diet = Field(
        default={}, description="likewise for corpses, where that differs from `eats`"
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
    litter: int = Field(default=2, ge=1, le=MAX_LITTER, description="young at a birth")
    birth_energy: float = Field(
        default=0.25, gt=0, le=1, description="share of its store that a newborn gets"
    )
    mutation_chance: float = Field(
        default=0.2, ge=0, le=1, description="for each gene at each birth"
    )

    breeding: Switch[Breeding] = None
    childhood: Switch[Childhood] = None
    sleep: Switch[Sleep] = None
    corpse: Switch[Corpse] = None
    dung: Switch[Dung] = None
    defence: Switch[Defence] = None
    burrows: Switch[Burrows] = None
    packs: Switch[Packs] = None
    herds: Switch[Herds] = None

    body: BodySetting = off("a preset or a DNA file, whose physics then moves each animal")
    gait: GaitSetting = off('what moves its joints: "brain", or a trained policy')
    physique: Switch[Physique] = off("the costs and the genes of that body")

    @model_validator(mode="before")
    @classmethod
    def _with_physique(cls, table: object) -> object:
        """A body brings its physique, and `body = false` takes away all that was inherited."""
        if not isinstance(table := fold_keys(table), dict):
            return table
        if table.get("body", "") in (False, None):
            return table | {"gait": None, "physique": None}
        if table.get("body") is not None:
            return table | {"physique": table.get("physique") or {}}
        for key in ("gait", "physique"):
            if table.get(key):
                raise EcogymError(f'{key} needs a body, such as body = "quadruped".')
        return table

    @model_validator(mode="after")
    def _with_dna_size(self) -> Self:
        """It is noted once, so that a later change of `size` changes the bodies."""
        if self.physique and self.physique.dna_size is None:
            usual = {"dna_size": self.genes.size.mean}
            vars(self)["physique"] = self.physique.model_copy(update=usual)
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_one_placement(self.clustering, self.spawn_map)
        if self.herds and (self.burrows or self.packs):
            raise EcogymError("A species with herds can have neither burrows nor packs.")
        if self.herds and not (self.breeding and self.breeding.sexes):
            raise EcogymError("Herds are defended by their males, so set breeding.sexes = true.")
        if (it := self.breeding) and not it.smallest_litter <= self.litter <= it.largest_litter:
            raise EcogymError(
                f"litter must lie from breeding.smallest_litter ({it.smallest_litter}) to "
                f"breeding.largest_litter ({it.largest_litter}), not {self.litter}."
            )
        return self

    @property
    def has_habits(self) -> bool:
        return any(isinstance(value, Feature) for value in dict(self).values())

    @property
    def largest_litter(self) -> int:
        varies = self.breeding and self.breeding.litter_deviation
        return self.breeding.largest_litter if self.breeding and varies else self.litter
