"""Self-adaptive evolutionary programming, for weights that are scored by lives in random worlds.

It follows Csomai, *Virtual Life Simulation*, section 3.4.
"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from ecogym.evolution.breeding import Population, Scorer
from ecogym.evolution.search import Outcome, Search
from ecogym.evolution.selection import Indices, Scores, most_wins, ranking
from ecogym.runtime.jobs import Mapper
from ecogym.seeds import MAX_RUN_SEED, WORLDS_PER_RUN, training_seed
from ecogym.settings import Settings

FINALISTS = 30
GENOMES_A_JOB = 50
GREATEST_DEVIATION = 1e6  # keeps weights finite where they no longer affect fitness

Weights: TypeAlias = NDArray[np.float32]
Individual: TypeAlias = NDArray[np.float32]
"""(2, length): the weights, and for each the deviation with which it mutates."""
Lives: TypeAlias = Callable[[Indices, Weights], tuple[Scores, int]]
"""From worlds' seeds and rows of weights to returns, (rows, worlds), and the steps taken."""


class Programming(Settings):
    """The defaults of the first three are the paper's."""

    population: int = Field(default=150, ge=1, le=10_000)
    runs: int = Field(default=3, ge=1, le=1000)
    """Lives that a fitness is the mean of."""
    opponents: int = Field(default=15, ge=1, le=1000)
    """The q of the tournament."""
    least_deviation: float = Field(default=0.0, ge=0, le=100)
    """A floor for the deviations, which otherwise can shrink until the search stands still."""
    final_runs: int = Field(default=200, ge=1, le=10_000)
    """Lives of each finalist, by which the champion is chosen."""


def offspring(parents: Individual, least_deviation: float, rng: Generator) -> Individual:
    """One child of each of `parents`, shape (count, 2, length). Deviations mutate first."""
    count, _, length = parents.shape
    common = rng.standard_normal((count, 1)) / math.sqrt(2 * length)
    own = rng.standard_normal((count, length)) / math.sqrt(2 * math.sqrt(length))
    deviations = (parents[:, 1] * np.exp(common + own)).clip(least_deviation, GREATEST_DEVIATION)
    weights = parents[:, 0] + deviations * rng.standard_normal((count, length))
    return np.stack([weights, deviations], axis=1).astype(np.float32)


class ProgrammingSearch(Search[Individual]):
    """Each generation, parents and children all live in the same new worlds.

    So nobody survives on the luck of an earlier generation, or on an easier world than a rival's.
    """

    def __init__(self, length: int, lives: Lives, options: Programming) -> None:
        self.length, self.lives, self.options = length, lives, options
        self._worlds, self._steps = np.empty(0, np.int64), 0  # of the generation under way

    def settings(self) -> Mapping[str, Any]:
        return self.options.model_dump(mode="json")

    def founders(self, rng: Generator) -> list[Individual]:
        self._worlds = _training_worlds(self.options.runs, rng)
        drawn = rng.standard_normal((self.options.population, 2, self.length), np.float32)
        drawn[:, 1] = abs(drawn[:, 1])
        return list(drawn)

    def advance(
        self, parents: Population[Individual], score: Scorer[Individual], rng: Generator
    ) -> Population[Individual]:
        options = self.options
        self._worlds = _training_worlds(options.runs, rng)
        children = offspring(np.array(parents.genomes), options.least_deviation, rng)
        everyone = [*parents.genomes, *children]
        fitness = score(everyone)
        kept = most_wins(fitness, options.population, options.opponents, rng)
        return Population.of([everyone[index].copy() for index in kept], fitness[kept])

    def score(self, genomes: Sequence[Individual], generation: int, mapper: Mapper) -> Scores:
        weights = np.array([genome[0] for genome in genomes])
        jobs = np.array_split(weights, math.ceil(len(weights) / GENOMES_A_JOB))
        returns, steps = zip(
            *mapper(functools.partial(self.lives, self._worlds), jobs), strict=True
        )
        self._steps = sum(steps)
        return np.asarray(np.concatenate(returns).mean(axis=1))

    def measures(self, population: Population[Individual]) -> Mapping[str, float]:
        deviation = float(np.median([genome[1] for genome in population.genomes]))
        return {"deviation": deviation, "steps": self._steps}

    def pack(self, genomes: Sequence[Individual]) -> Mapping[str, NDArray[Any]]:
        return {"individuals": np.array(genomes)}

    def unpack(self, arrays: Mapping[str, NDArray[Any]]) -> list[Individual]:
        individuals = arrays["individuals"]
        if individuals.shape[1:] != (2, self.length) or individuals.dtype != np.float32:
            raise ValueError("its genomes do not fit the network")
        return list(individuals)

    def champion(self, outcome: Outcome[Individual]) -> Weights:
        """The winner of a final between the record holder and the last generation's fittest.

        The highest fitness of a whole search mostly marks the luckiest few worlds.
        """
        last = outcome.population
        finalists = [outcome.best, *(last.genomes[i] for i in ranking(last.fitness)[:FINALISTS])]
        rng = np.random.default_rng(outcome.best[0].view(np.uint32))  # one for each run
        worlds = _training_worlds(self.options.final_runs, rng)
        means = [self.lives(worlds, genome[:1])[0].mean() for genome in finalists]
        return np.array(finalists[np.argmax(means)][0])


def steps_taken(outcome: Outcome[Individual]) -> int:
    return round(sum(row["steps"] for row in outcome.history))


def _training_worlds(count: int, rng: Generator) -> Indices:
    """Seeds from all those that are set aside for training, of which no evaluation uses any."""
    first, last = training_seed(0), training_seed(MAX_RUN_SEED, WORLDS_PER_RUN - 1)
    return rng.integers(first, last, count, endpoint=True)
