"""What a search must say about its genome for `evolve` to run it, and what it gets back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, Generic

from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from ecogym.evolution.breeding import Genome, Population, Scorer
from ecogym.runtime.jobs import Mapper


@dataclass(frozen=True)
class Outcome(Generic[Genome]):
    """Where a search stands after a whole number of generations.

    Attributes:
        population: The last generation.
        best: The fittest genome that any generation has held.
        best_fitness: Its score.
        history: For each generation its `best`, `mean` and `median`, and the search's `measures`.
        seconds: The real time spent so far, including that before a resume.
    """

    population: Population[Genome]
    best: Genome
    best_fitness: float
    history: Sequence[Mapping[str, float]]
    seconds: float


class Search(ABC, Generic[Genome]):
    """One kind of genome, with its operators and its fitness. Subclass it, and call `evolve`.

    A search keeps no state that affects its results, and takes all chance from the generator that
    it is handed. That is what lets a run resume exactly.

    Example:
        >>> from ecogym.evolution import Breeding, Search, evolve, next_generation
        >>> class ShortestVector(Search):
        ...     name = "vectors"
        ...
        ...     def settings(self):
        ...         return {}
        ...
        ...     def founders(self, rng):
        ...         return list(rng.normal(size=(30, 4)))
        ...
        ...     def score(self, genomes, generation, mapper):
        ...         return [-length for length in mapper(np.linalg.norm, genomes)]
        ...
        ...     def advance(self, parents, score, rng):
        ...         return next_generation(parents, Breeding(), self.mate, score, rng)
        ...
        ...     def mate(self, mother, father, rng):
        ...         return [(mother + father) / 2 + rng.normal(0, 0.05, 4)]
        ...
        ...     def pack(self, genomes):
        ...         return {"vectors": np.array(genomes)}
        ...
        ...     def unpack(self, arrays):
        ...         return list(arrays["vectors"])
        ...
        ...     def measures(self, population):
        ...         return {"spread": np.std(population.genomes)}
        ...
        ...     def finished(self, outcome):
        ...         return outcome.best_fitness > -0.1
        ...
        ...     def write_results(self, outcome, folder):
        ...         np.save(folder / "best.npy", outcome.best)
        >>> evolve(ShortestVector(), 50, out="vectors", progress=False).best_fitness > -0.1
        True
    """

    name: str
    """Labels the progress bar, and keeps one kind of search from resuming another's checkpoint."""
    generation_word = "generation"
    """What progress and messages call a generation."""
    job_word: str | None = None
    """What to call a job of the mapper, if generations are so slow that progress counts those."""
    adjustable: Sequence[str] = ()
    """Keys of `settings` that a resumed run may change, as they say only when to stop."""

    _implied: Mapping[str, Any] = MappingProxyType({})  # settings that an older checkpoint lacks

    @abstractmethod
    def settings(self) -> Mapping[str, Any]:
        """Say what decides the results. A resumed run must have the same.

        Returns:
            The settings, as JSON values.
        """

    @abstractmethod
    def founders(self, rng: Generator) -> Sequence[Genome]:
        """Make the first generation.

        Args:
            rng: The source of all chance.

        Returns:
            Its genomes.
        """

    @abstractmethod
    def score(self, genomes: Sequence[Genome], generation: int, mapper: Mapper) -> ArrayLike:
        """Work out the fitness of some genomes.

        Args:
            genomes: Those to score.
            generation: Counted from 0, for a search whose trials differ between generations.
            mapper: A `map` that spreads its jobs over the workers.

        Returns:
            A finite number for each genome. Higher is better.
        """

    @abstractmethod
    def advance(
        self, parents: Population[Genome], score: Scorer[Genome], rng: Generator
    ) -> Population[Genome]:
        """Make the next generation. A genetic algorithm calls `next_generation` here.

        Args:
            parents: The last generation.
            score: Gives the fitness of each of a list of genomes.
            rng: The source of all chance.

        Returns:
            The new generation, scored.
        """

    @abstractmethod
    def pack(self, genomes: Sequence[Genome]) -> Mapping[str, NDArray[Any]]:
        """Turn genomes into arrays, for a checkpoint. Nothing may be lost.

        Args:
            genomes: Those to store.

        Returns:
            Arrays of numbers, by name.
        """

    @abstractmethod
    def unpack(self, arrays: Mapping[str, NDArray[Any]]) -> Sequence[Genome]:
        """Turn a checkpoint's arrays back into genomes.

        Args:
            arrays: What `pack` gave.

        Returns:
            The genomes, in the same order.
        """

    def measures(self, population: Population[Genome]) -> Mapping[str, float]:
        """Add columns to the history.

        Args:
            population: A generation that has just been scored.

        Returns:
            Numbers by name, for that generation's row.
        """
        return {}

    def finished(self, outcome: Outcome[Genome]) -> bool:
        """Say whether to stop before the last generation.

        Args:
            outcome: Where the search stands.

        Returns:
            True to stop.
        """
        return False

    def write_results(self, outcome: Outcome[Genome], folder: Path) -> None:
        """Write the search's own files. It is called at the end, and after Ctrl-C.

        Args:
            outcome: Where the search stands.
            folder: The run's `out`.
        """
        return
