"""What a user may choose about a search."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import BeforeValidator, Field

from ecogym.errors import EcogymError
from ecogym.evolution.breeding import Breeding
from ecogym.evolution.selection import Scaling, Selection
from ecogym.evolution.vectors import VectorCrossover
from ecogym.settings import Duration, Name, fold, fold_keys, parse_duration

MAX_EPOCHS = 1000
MAX_SEEDS = 500


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _ranges(value: object) -> object:
    names = _listed(value)
    if isinstance(names, list | tuple):
        names = dict.fromkeys(map(str, names))
    if not isinstance(names, Mapping):
        return names
    ranges = list(_dotted(names))
    if len(dict(ranges)) < len(ranges):
        raise EcogymError("One constant is given twice.")
    return fold_keys(dict(ranges))


def _dotted(table: Mapping[object, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """TOML reads `wolf.litter = [1, 4]`, without quotes, as a table within a table."""
    for key, value in table.items():
        if isinstance(value, Mapping) and value:
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _ends(value: object) -> object:
    ends = value.split(":") if isinstance(value, str) else value
    if ends is None:
        return None
    if isinstance(ends, Mapping) or not isinstance(ends, list | tuple) or len(ends) != 2:
        raise EcogymError(f"Write a range as LOW:HIGH or as a pair, not {value!r}.")
    low, high = map(_number, ends)
    if low >= high:
        raise EcogymError(f"A range goes from low to high, not from {low:g} to {high:g}.")
    return low, high


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return parse_duration(value)


Range = Annotated[tuple[float, float] | None, BeforeValidator(_ends)]


class BalanceSettings(Breeding):
    """Everything that decides a search, besides its scenario, deciders and seed."""

    genes: Annotated[tuple[Name, ...], BeforeValidator(_listed)] = ("*",)
    """Patterns such as `wolf`, `wolf.size` or `*.size`; or `none`."""
    vary: Annotated[dict[str, Range], BeforeValidator(_ranges)] = Field(default={})
    """Constants to search as well, by their keys, each with its range or None."""
    reach: float = Field(default=1.0, gt=0, le=1)
    """How far a gene's values may move from the scenario's, as a share of the way to each limit."""

    duration: Duration | None = Field(default=None, gt=0)
    """Of each run. By default the scenario's own."""
    seeds: int = Field(default=3, ge=1, le=MAX_SEEDS)
    """Worlds on which every candidate is tried."""
    leader_seeds: int = Field(default=16, ge=0, le=MAX_SEEDS)
    """Further worlds for whichever candidate leads an epoch without having lost a kind."""
    check_seeds: int = Field(default=20, ge=0, le=100_000)
    """Fresh worlds on which the winner and the original are compared."""
    survival_weight: float = Field(default=1.0, ge=0, le=1e6)
    """The objective's W: what being alive at the end is worth, against being alive throughout."""
    min_population: int = Field(default=1, ge=1)
    """While searching, a kind with fewer members counts as having died out."""
    stop_early: bool = True
    """Whether a run, and its candidate's trial, end as soon as a kind has died out."""

    population: int = Field(default=20, ge=2, le=10_000)
    selection: Annotated[Selection, BeforeValidator(fold)] = "roulette"
    scaling: Annotated[Scaling, BeforeValidator(fold)] = "linear"
    elite: float = Field(default=0.1, ge=0, lt=1)
    crossover: Annotated[VectorCrossover, BeforeValidator(fold)] = "weighted-average"
    crossover_rate: float = Field(default=0.8, ge=0, le=1)
    """The share of couples whose children are crossed, and not copies."""
    mutation_rate: float = Field(default=0.5, ge=0, le=1)
    """The share of children that are mutated."""
    value_mutation_rate: float = Field(default=0.2, ge=0, le=1)
    """The chance that each value of such a child changes."""
    mutation_intensity: float = Field(default=0.4, ge=0, le=10)
    """The deviation of that change, as a share of half the value's range."""

    epochs: int = Field(default=10, ge=1, le=MAX_EPOCHS)
    stop_at_best: float = Field(default=1.0, ge=0)
    """The best score at which the search ends. Above 1 is never."""
    stop_at_mean: float = Field(default=1.0, ge=0)
    """Likewise for an epoch's mean score."""
