"""One generation of a genetic algorithm, for any genome: elite, selection, offspring."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, Self, TypeAlias, TypeVar

import numpy as np
from numpy.random import Generator
from pydantic import BeforeValidator, Field

from ecogym.evolution.selection import Indices, Scaling, Scores, Selection, couples, ranking, scaled
from ecogym.settings import Settings, fold

Genome = TypeVar("Genome")
Scorer: TypeAlias = Callable[[Sequence[Genome]], Scores]


@dataclass(frozen=True)
class Population(Generic[Genome]):
    """Genomes that have been scored. Higher fitness is better."""

    genomes: Sequence[Genome]
    fitness: Scores
    staleness: Indices  # generations in a row that each has been kept as one of the elite

    @classmethod
    def of(cls, genomes: Sequence[Genome], fitness: Scores) -> Self:
        return cls(genomes, fitness, np.zeros(len(genomes), np.int64))


class Breeding(Settings):
    """How one generation leads to the next."""

    scaling: Annotated[Scaling, BeforeValidator(fold)] = "none"
    selection: Annotated[Selection, BeforeValidator(fold)] = "size-tournament"
    elite: float = Field(default=0.05, ge=0, lt=1)
    """The share of the population that passes on unchanged: at least one, unless this is 0."""
    elite_copying: bool = True
    """Whether copies of the elite also breed, in place of the least fit. If not, they sit out."""
    staleness: int = Field(default=0, ge=0)
    """Generations that a genome may stay in the elite before it must breed. 0 is no limit."""


def next_generation(
    parents: Population[Genome],
    breeding: Breeding,
    mate: Callable[[Genome, Genome, Generator], Sequence[Genome]],
    score: Scorer[Genome],
    rng: Generator,
) -> Population[Genome]:
    """The elite, with the fitness that they had, followed by scored offspring.

    `mate` crosses and mutates: it gives one child of two parents, or more.
    """
    elite = _elite(parents, breeding)
    others = np.setdiff1d(np.arange(len(parents.genomes)), elite)
    pool = others
    if breeding.elite_copying:
        pool = np.sort(ranking(parents.fitness)[: len(others)])
    weights = scaled(parents.fitness[pool], breeding.scaling)
    children: list[Genome] = []
    for mother, father in pool[couples(weights, len(others), breeding.selection, rng)]:
        if len(children) < len(others):
            children.extend(mate(parents.genomes[mother], parents.genomes[father], rng))
    del children[len(others) :]
    return Population(
        [parents.genomes[index] for index in elite] + children,
        np.concatenate([parents.fitness[elite], score(children)]),
        np.concatenate([parents.staleness[elite] + 1, np.zeros(len(children), np.int64)]),
    )


def _elite(parents: Population[Genome], breeding: Breeding) -> Indices:
    size = len(parents.genomes)
    count = min(math.ceil(round(breeding.elite * size, 9)), size - 1)
    order = ranking(parents.fitness)
    if breeding.staleness:
        order = order[parents.staleness[order] < breeding.staleness]
    return order[:count]
