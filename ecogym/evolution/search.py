"""What a search must say about its genome for `evolve` to run it, and what it gets back."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from ecogym.evolution.breeding import Genome, Population, Scorer
from ecogym.runtime.jobs import Mapper


@dataclass(frozen=True)
class Outcome(Generic[Genome]):
    """Where a search stands after a whole number of generations."""

    population: Population[Genome]
    best: Genome  # the fittest that any generation has held
    best_fitness: float
    history: Sequence[Mapping[str, float]]  # by generation: best, mean, median and `measures`
    seconds: float  # spent so far, over all sittings


class Search(ABC, Generic[Genome]):
    """One kind of genome, with its operators and its fitness.

    A search keeps no state that affects its results, and takes all chance from the generator that
    it is handed. That is what lets a run resume exactly.
    """

    name: str
    """Labels the progress bar, and keeps one kind of search from resuming another's checkpoint."""
    generation_word = "generation"
    """What progress and messages call a generation."""
    job_word: str | None = None
    """What to call a job of the mapper, if generations are so slow that progress counts those."""
    adjustable: Sequence[str] = ()
    """Keys of `settings` that a resumed run may change, as they say only when to stop."""

    @abstractmethod
    def settings(self) -> Mapping[str, Any]:
        """All that decides the results, as JSON values. A resumed run must have the same."""

    @abstractmethod
    def founders(self, rng: Generator) -> Sequence[Genome]:
        """The first generation."""

    @abstractmethod
    def score(self, genomes: Sequence[Genome], generation: int, mapper: Mapper) -> ArrayLike:
        """The fitness of each genome, higher being better. `mapper` spreads jobs over workers."""

    @abstractmethod
    def advance(
        self, parents: Population[Genome], score: Scorer[Genome], rng: Generator
    ) -> Population[Genome]:
        """The next generation. A genetic algorithm calls `breeding.next_generation` here."""

    @abstractmethod
    def pack(self, genomes: Sequence[Genome]) -> Mapping[str, NDArray[Any]]:
        """Genomes as arrays, for a checkpoint. Nothing may be lost."""

    @abstractmethod
    def unpack(self, arrays: Mapping[str, NDArray[Any]]) -> Sequence[Genome]:
        """The reverse of `pack`."""

    def measures(self, population: Population[Genome]) -> Mapping[str, float]:
        """Further numbers to keep in each generation's row of the history."""
        return {}

    def finished(self, outcome: Outcome[Genome]) -> bool:
        """Whether to stop before the last generation."""
        return False

    def write_results(self, outcome: Outcome[Genome], folder: Path) -> None:
        """Leave what the user came for. Called at the end, and after Ctrl-C."""
        return
