"""The settings of bushes and trees, which compete for light and soil (Martín Hernández, 2022)."""

from typing import Self

from pydantic import Field, model_validator

from ecogym.errors import EcogymError
from ecogym.scenario.genes import Feature, RangedGene, gene_field
from ecogym.scenario.maps import NoiseMap
from ecogym.settings import Duration, Settings


class Woodland(Settings):
    """What all woody plants live on. Its energy is a steady flow, and is never stored."""

    light: float = Field(default=1.5, ge=0, le=1e6, description="energy per m² of unshaded crown")
    soil: float = Field(default=2.0, ge=0, le=1e6, description="energy per m² of the richest soil")
    trunk_cost: float = Field(default=25.0, gt=0, le=1e6, description="energy per m³ of trunk")
    leaf_cost: float = Field(default=2.5, gt=0, le=1e6, description="energy per m³ of crown")
    crown_depth: float = Field(
        default=0.5, gt=0, le=10, description="height of a crown, as a share of its width"
    )
    least_light: float = Field(
        default=0.6, ge=0, le=1, description="share of the crown's cost that light must pay"
    )
    least_soil: float = Field(
        default=0.9, ge=0, le=1, description="share of the trunk's cost that soil must pay"
    )
    root_reach: float = Field(
        default=10.0, gt=0, le=100, description="radius of the roots, in radii of the trunk"
    )
    share_by_need: bool = Field(
        default=False,
        exclude_if=lambda it: not it,
        description="trees give only what they can spare, to neighbours that lack it",
    )
    soil_map: NoiseMap = NoiseMap()


class Woody(Feature):
    life_span: Duration = Field(default=172_800.0, gt=0, description="s")
    childhood: Duration = Field(default=43_200.0, gt=0, description="s of growing, without seeds")
    grace: Duration = Field(default=14_400.0, description="s that it lives with its needs unmet")
    seed_interval: Duration = Field(default=14_400.0, gt=0, description="s between seeds")
    mutation_chance: float = Field(default=0.1, ge=0, le=1, description="for each gene of a seed")
    least_slenderness: float = Field(default=5.0, gt=0, description="height over thickness")
    most_slenderness: float = Field(default=40.0, gt=0, description="likewise")
    least_crown: float = Field(
        default=1.5, gt=0, description="leafiness over √(height · thickness)"
    )
    most_crown: float = Field(default=3.0, gt=0, description="likewise")
    mouthfuls: int = Field(default=3, ge=0, le=1000, description="of leaves within animals' reach")
    browsable_share: float = Field(default=0.3, ge=0, le=1, description="of its leaves, in those")
    leaf_time: Duration = Field(default=120.0, gt=0, description="s to regrow a mouthful")
    height: RangedGene = gene_field(1.0, 0.6, 1.6, "m of trunk", (1e-3, 200))
    thickness: RangedGene = gene_field(0.07, 0.05, 0.1, "m, the trunk's radius", (1e-3, 10))
    leafiness: RangedGene = gene_field(0.55, 0.45, 0.75, "m, the crown's radius", (1e-3, 100))

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        for name in ("slenderness", "crown"):
            if getattr(self, f"least_{name}") > getattr(self, f"most_{name}"):
                raise EcogymError(f"least_{name} must not exceed most_{name}.")
        return self


class Fruit(Feature):
    growth_time: Duration = Field(default=14_400.0, gt=0, description="s to grow a full crop")
    cost: float = Field(
        default=0.001, ge=0, le=1e6, description="to the bush, for each unit of a fruit's energy"
    )
    fruit_frequency: RangedGene = gene_field(4, 1, 10, "fruits in a full crop", (1, 1000))
    fruit_size: RangedGene = gene_field(0.05, 0.03, 0.08, "m across", (1e-3, 1))
    fruit_nutrition: RangedGene = gene_field(
        30, 15, 60, "energy in a fruit 0.05 m across", (0, 1e6)
    )


class Roots(Feature):
    sharing: RangedGene = gene_field(0.3, 0, 1, "share of its income that neighbours get", (0, 1))


class Seeds(Feature):
    seed_weight: RangedGene = gene_field(20, 5, 50, "g; one of 20 g flies `seed_range`", (0.1, 1e5))
