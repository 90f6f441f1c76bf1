"""One generation of a genetic algorithm, for any genome: elite, selection, offspring."""

from __future__ import annotations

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
    """Genomes that have been scored.

    Attributes:
        genomes: The genomes, of any type.
        fitness: A score for each. Higher is better.
        staleness: The generations in a row that each has been kept as one of the elite.

    Example:
        >>> from ecogym.evolution import Population
        >>> Population.of(["ab", "abc"], np.array([2.0, 3.0])).staleness
        array([0, 0])
    """

    genomes: Sequence[Genome]
    fitness: Scores
    staleness: Indices

    @classmethod
    def of(cls, genomes: Sequence[Genome], fitness: Scores) -> Self:
        """Make a population of newcomers, of which none has been in the elite.

        Args:
            genomes: The genomes.
            fitness: A score for each.

        Returns:
            The population.
        """
        return cls(genomes, fitness, np.zeros(len(genomes), np.int64))


class Breeding(Settings):
    """How one generation leads to the next.

    Attributes:
        scaling (str): What fitness becomes before selection. `none`, the default, keeps it.
            `linear` takes its rank, and `sigma` its distance from the mean in deviations.
        selection (str): How parents are chosen: `none`, `random`, `size-tournament` (the default),
            `probability-tournament` or `roulette`.
        elite (float): The share that passes on unchanged, rounded up. By default 0.05.
        elite_copying (bool): Whether copies of the elite also breed, in place of the least fit, as
            they do by default. If not, they sit out.
        staleness (int): The generations that a genome may stay in the elite before it must breed.
            The default, 0, is no limit.

    Example:
        >>> from ecogym.evolution import Breeding
        >>> Breeding(selection="roulette", scaling="sigma").elite
        0.05
    """

    scaling: Annotated[Scaling, BeforeValidator(fold)] = "none"
    selection: Annotated[Selection, BeforeValidator(fold)] = "size-tournament"
    elite: float = Field(default=0.05, ge=0, lt=1)
    elite_copying: bool = True
    staleness: int = Field(default=0, ge=0)


def next_generation(
    parents: Population[Genome],
    breeding: Breeding,
    mate: Callable[[Genome, Genome, Generator], Sequence[Genome]],
    score: Scorer[Genome],
    rng: Generator,
) -> Population[Genome]:
    """Breed and score one generation.

    Args:
        parents: The last generation.
        breeding: How to keep the elite and choose parents.
        mate: `mate(mother, father, rng)` crosses and mutates, and gives one child or more.
        score: Gives the fitness of each of a list of genomes.
        rng: The source of all chance.

    Returns:
        A population of the same size: the elite, with the fitness that they had, and then the
        scored offspring.

    Example:
        >>> from ecogym.evolution import Breeding, Population, next_generation
        >>> def mate(mother, father, rng):
        ...     return [(mother + father) / 2 + rng.normal(0, 0.1)]
        >>> def score(numbers):
        ...     return -abs(np.array(numbers) - 3)
        >>> population, rng = Population.of(range(10), score(range(10))), np.random.default_rng(0)
        >>> len(next_generation(population, Breeding(), mate, score, rng).genomes)
        10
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
