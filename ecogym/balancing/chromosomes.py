"""Which of a scenario's values are searched, and the scenario that a chromosome stands for."""

import fnmatch
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ecogym.balancing.settings import BalanceSettings
from ecogym.errors import EcogymError, choose, unknown
from ecogym.evolution.vectors import Vector
from ecogym.scenario.genes import GeneSettings, RangedGene
from ecogym.scenario.scenario import Scenario
from ecogym.settings import Settings

LEAST_MUTATION = 0.001  # so that the search freezes no gene
DIGITS = 4  # significant ones, for a file that people can read
_NOT_CONSTANTS = ("format", "duration")

Keys: TypeAlias = tuple[str, ...]


class Locus(NamedTuple):
    """One value of a chromosome."""

    name: str
    keys: Keys  # in the scenario
    original: float
    low: float
    high: float
    whole: bool = False

    def setting(self, value: float) -> float:
        """`value` as it is run and written."""
        if self.whole:
            return min(max(round(value), math.ceil(self.low)), math.floor(self.high))
        if value == self.original:
            return self.original
        return min(max(float(f"{value:.{DIGITS}g}"), self.low), self.high)


class Encoding:
    """A chromosome holds each gene's mean, deviation and mutation, and then the constants."""

    def __init__(self, scenario: Scenario, settings: BalanceSettings) -> None:
        constants = [_constant(scenario, name, ends) for name, ends in settings.vary.items()]
        if len({locus.keys for locus in constants}) < len(constants):
            raise EcogymError("vary names one constant twice.")
        counted = {locus.keys[1] for locus in constants if locus.keys[2:] == ("count",)}
        self.kinds = [
            name
            for name, kind in (*scenario.species.items(), *scenario.plants.items())
            if getattr(kind, "count", 0) or name in counted
        ]
        """Those that a world starts with, and that must last."""
        if not self.kinds:
            raise EcogymError("This scenario starts with no animal and no plant.")
        genes = {keys: gene for keys, gene in scenario.genes().items() if keys[1] in self.kinds}
        loci = [
            locus
            for keys in _chosen(list(genes), settings.genes)
            for locus in _loci_of(keys, genes[keys], settings.reach)
        ]
        self.loci = list({locus.keys: locus for locus in loci + constants}.values())
        if not self.loci:
            raise EcogymError("There is no gene to search. Name some constants with --vary.")
        self.low = np.array([locus.low for locus in self.loci], np.float64)
        self.high = np.array([locus.high for locus in self.loci], np.float64)
        self.original = np.clip([locus.original for locus in self.loci], self.low, self.high)
        self._base = _with_bounds_pinned(scenario, {locus.keys[:-1] for locus in self.loci})

    def scenario(self, chromosome: Vector) -> Scenario:
        """Raises EcogymError if the values do not go together."""
        values = zip(self.loci, chromosome.tolist(), strict=True)
        return self._base.changed(**_nested({it.keys: it.setting(value) for it, value in values}))


def _gene_name(keys: Keys) -> str:
    """`wolf.size` or `bush.height`, whichever of the kind's tables holds the gene."""
    return f"{keys[1]}.{keys[-1]}"


def _name(keys: Keys, table: object) -> str:
    """`wolf.size.mean` for a gene's value, `wolf.litter` for a kind's, and else the whole key."""
    if isinstance(table, GeneSettings):
        return f"{_gene_name(keys[:-1])}.{keys[-1]}"
    return ".".join(keys[1:] if keys[0] in ("species", "plants") else keys)


def _chosen(genes: Sequence[Keys], patterns: Sequence[str]) -> list[Keys]:
    names = {keys: _gene_name(keys) for keys in genes}
    chosen: set[Keys] = set()
    for pattern in patterns:
        whole = pattern if "." in pattern else f"{pattern}.*"
        matches = {keys for keys, name in names.items() if fnmatch.fnmatchcase(name, whole)}
        if not matches and pattern not in ("*", "none"):
            raise unknown("gene", pattern, [*(keys[1] for keys in genes), *names.values()])
        chosen |= matches
    return [keys for keys in genes if keys in chosen]


def _loci_of(keys: Keys, gene: GeneSettings, reach: float) -> Iterator[Locus]:
    if gene.bounds[0] == gene.bounds[1]:
        return
    limits = {
        "mean": gene.bounds,
        "deviation": (0.0, max(_widest_deviation(gene), gene.deviation)),
        "mutation": (min(LEAST_MUTATION, gene.mutation), 1.0),
    }
    for key, ends in limits.items():
        value = getattr(gene, key)
        low, high = (end + (1 - reach) * (value - end) for end in ends)
        yield Locus(_name((*keys, key), gene), (*keys, key), value, low, high)


def _widest_deviation(gene: GeneSettings) -> float:
    """The paper's limit, half the gene's range, as a share of what this gene varies by."""
    if isinstance(gene, RangedGene):
        return 0.5
    half_range = (gene.bounds[1] - gene.bounds[0]) / 2
    return half_range / max(gene.mean, half_range)


def _constant(scenario: Scenario, name: str, ends: tuple[float, float] | None) -> Locus:
    keys, table = _find(scenario, name)
    value = dict(table)[keys[-1]]
    if isinstance(table, GeneSettings) and keys[-1] in ("low", "high"):
        value = table.bounds[keys[-1] == "high"]
    if value is None:
        raise EcogymError(f"{name} has no value in this scenario. Give it one there first.")
    if type(value) not in (int, float) or keys[0] in _NOT_CONSTANTS:
        raise EcogymError(f"{name} is not a number that can be searched.")
    least, most = _limits(table, keys[-1])
    if ends is None:
        if value <= 0:
            raise EcogymError(f"{name} is {value:g}, so it needs a range: {name}=LOW:HIGH.")
        ends = max(value / 2, least), min(value * 2, most)
    low, high = ends
    if low < least or high > most:
        raise EcogymError(f"The range of {name} must lie from {least:g} to {most:g}.")
    if isinstance(value, int):
        if math.ceil(low) > math.floor(high):
            raise EcogymError(f"{name} is a whole number, and none lies from {low:g} to {high:g}.")
        return Locus(_name(keys, table), keys, value, low, high, whole=True)
    return Locus(_name(keys, table), keys, value, low, high)


def _find(scenario: Scenario, name: str) -> tuple[Keys, Any]:
    """The keys that a dotted name spells, and the table that holds the last of them."""
    words = [word.strip().lower() for word in name.split(".")]
    genes = {_gene_name(keys): keys for keys in scenario.genes()}
    words[:2] = genes.get(".".join(words[:2]), words[:2])
    first = choose("key or kind", words[0], [*dict(scenario), *scenario.kinds])
    if first not in dict(scenario):
        words.insert(0, "species" if first in scenario.species else "plants")
    keys: list[str] = []
    table: Any = None
    value: Any = scenario
    for word in words:
        if not isinstance(value, Settings | dict):
            raise EcogymError(f"{'.'.join(keys)} is no table, so there is no {name}.")
        keys.append(choose(f"key of {'.'.join(keys)}", word, dict(value)))
        table, value = value, dict(value)[keys[-1]]
    return ((*keys, "mean"), value) if isinstance(value, GeneSettings) else (tuple(keys), table)


def _limits(table: object, key: str) -> tuple[float, float]:
    """What a setting allows whatever the others are."""
    if isinstance(table, GeneSettings) and key == "mean":
        return table.bounds
    rules = type(table).model_fields[key].metadata if isinstance(table, Settings) else []
    lows = [getattr(rule, it) for rule in rules for it in ("ge", "gt") if hasattr(rule, it)]
    highs = [getattr(rule, it) for rule in rules for it in ("le", "lt") if hasattr(rule, it)]
    return max(lows, default=-math.inf), min(highs, default=math.inf)


def _with_bounds_pinned(scenario: Scenario, searched: set[Keys]) -> Scenario:
    """Bounds that are left out follow the mean, and would move with it."""
    pins = {
        keys: {"low": gene.bounds[0], "high": gene.bounds[1]}
        for keys, gene in scenario.genes().items()
        if keys in searched
    }
    return scenario.changed(**_nested(pins))


def _nested(values: dict[Keys, Any]) -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for (*outer, last), value in values.items():
        table = tables
        for key in outer:
            table = table.setdefault(key, {})
        table[last] = value
    return tables
