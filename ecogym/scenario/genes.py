"""The settings of a gene, and of a feature that a scenario can switch on."""

from numbers import Real
from typing import Annotated, Any, Self, TypeAlias, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from ecogym.errors import EcogymError
from ecogym.settings import Settings, fold_keys, merge, parse_duration

LARGEST_GENE = 1e9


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
            bound = f"least its low, {low:g}" if self.mean < low else f"most its high, {high:g}"
            raise EcogymError(f"The mean {self.mean:g} must be at {bound}. Change that bound too.")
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


Gene = Annotated[GeneSettings, BeforeValidator(_number_is_mean)]
TimeGene = Annotated[GeneSettings, BeforeValidator(_mean_is_duration)]


class RangedGene(GeneSettings):
    """A gene as Martín Hernández (2022) has it: it varies by shares of its range."""

    deviation: float = Field(default=0.05, ge=0, le=1, description="share of the range")
    mutation: float = Field(default=0.05, ge=0, le=1, description="share of the range")


class AddedGene(RangedGene):
    """A gene of a user's mechanism, which may be negative."""

    mean: float = Field(ge=-LARGEST_GENE, le=LARGEST_GENE, description="among the founders")
    low: float | None = Field(default=None, ge=-LARGEST_GENE, description="lower bound")
    high: float | None = Field(default=None, le=LARGEST_GENE, description="upper bound")


def gene_field(
    mean: float, low: float, high: float, description: str, limits: tuple[float, float]
) -> Any:
    """The field of a `Feature`'s gene. Its bounds can be moved within `limits`."""
    default = RangedGene(mean=mean, low=low, high=high)
    return Field(default=default, description=description, json_schema_extra={"limits": [*limits]})


class Feature(Settings):
    """A table that switches something on by being there."""

    @model_validator(mode="before")
    @classmethod
    def _complete_genes(cls, table: object) -> object:
        table = fold_keys(table)
        if not isinstance(table, dict):
            return table
        usual = {
            name: field.default.model_dump()
            for name, field in cls.model_fields.items()
            if isinstance(field.default, RangedGene) and not isinstance(table.get(name), RangedGene)
        }
        return merge(usual, table)

    @model_validator(mode="after")
    def _genes_within_limits(self) -> Self:
        for name, field in type(self).model_fields.items():
            if isinstance(gene := getattr(self, name), RangedGene):
                extra: Any = field.json_schema_extra
                least, most = extra["limits"]
                if gene.bounds[0] < least or gene.bounds[1] > most:
                    raise EcogymError(f"The bounds of {name} must lie from {least:g} to {most:g}.")
        return self


def off(description: str, value: Any = None) -> Any:
    """The field of a setting that stays out of dumps, and so of digests, while it is off."""
    return Field(default=value, exclude_if=lambda it: it == value, description=description)


def _switch(value: object) -> object:
    return {} if value is True else None if value is False else value


_Kind = TypeVar("_Kind", bound=Settings)
Switch: TypeAlias = Annotated[_Kind | None, BeforeValidator(_switch)]
"""A table, or `true` for its defaults, or `false` to take away one that was inherited."""
