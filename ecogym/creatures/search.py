"""The evolution of creatures, on the generation loop that all searches share."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field

from ecogym.anatomy.body import develop
from ecogym.anatomy.dna import BodyLike, dna_text, load_genome, parse_dna, save_genome
from ecogym.anatomy.genome import Genome
from ecogym.creatures import fitness as measures
from ecogym.creatures.fitness import Fitness
from ecogym.creatures.life import checked_rate, checked_seconds, motionless_life, run_life
from ecogym.creatures.motion import Floats, Life
from ecogym.creatures.mutation import BodyLimits
from ecogym.creatures.physics import STEPS_PER_SECOND, BlowUpError, Engine, installed_engine
from ecogym.creatures.pictures import save_animation
from ecogym.creatures.targets import courses
from ecogym.creatures.variation import cross, founder, mutate
from ecogym.errors import EcogymError, choose
from ecogym.evolution.breeding import Breeding, Population, Scorer, next_generation
from ecogym.evolution.crossover import Crossover
from ecogym.evolution.reporting import plot_fitness
from ecogym.evolution.search import Outcome, Search
from ecogym.evolution.selection import Scores, ranking
from ecogym.runtime.files import write_json
from ecogym.runtime.jobs import Mapper
from ecogym.settings import fold

CHAMPIONS = 5
LIVES_A_JOB = 5
RETRIED_AT_ONCE = 2
USUAL_COURSES = 4
FRESH_COURSES = 12  # on which a champion is checked
FOUNDING_MUTATIONS = 3  # times the usual number, as founders have no gait to lose
_BETWEEN_GENOMES = "\n\n"


class CreatureSettings(Breeding):
    """Everything that decides a run, besides its seed, its first body and its fitness."""

    population: int = Field(default=300, ge=2, le=100_000)
    seconds: Annotated[float, BeforeValidator(checked_seconds)] = 10.0
    """The length of a life."""
    crossover: Annotated[Crossover, BeforeValidator(fold)] = "two-point"
    crossover_rate: float = Field(default=0.3, ge=0, le=1)
    """The share of children that have two parents."""
    mutations: float = Field(default=2.0, ge=0, le=100)
    """The mean number of mutations in a child."""
    freeze_body: bool = False
    target: tuple[Annotated[float, Field(ge=-1e4, le=1e4)], ...] = Field(
        default=(5.0, 0.0), min_length=2, max_length=3
    )
    """For `proximity`: metres forward, to the left and, if given, up."""
    retrial_rates: tuple[Annotated[int, BeforeValidator(checked_rate)], ...] = (90, 180)
    """A generation's best lives again at these physics rates, and keeps its worst score."""
    limits: BodyLimits = BodyLimits()
    engine: Annotated[Engine, BeforeValidator(fold)] = "pybullet"
    courses: int = Field(default=0, ge=0, le=100)
    """A creature lives once on each of this many courses of targets, and keeps its mean score."""


class CreatureSearch(Search[Genome]):
    """The evolution of a body and its brain, for `ecogym.evolution.evolve` to run.

    Args:
        body: The first ancestor: a preset's name, a DNA file or a `Genome`.
        fitness: A measure's name, such as `distance` or `jump`; a function of a `Life`; or such a
            function's address, as `module:function` or `file.py:function`.
        **settings: `population`, `seconds`, `crossover`, `crossover_rate`, `mutations`,
            `freeze_body`, `target`, `retrial_rates`, `limits`, `engine`, `courses`, and those of
            `Breeding`. The manual's page on creatures explains them.

    Example:
        >>> from ecogym.creatures import CreatureSearch
        >>> from ecogym.evolution import evolve
        >>> search = CreatureSearch("block", "jump", population=6, seconds=1)
        >>> outcome = evolve(search, generations=2, progress=False)
        >>> search.summary(outcome)["generations"]
        2
    """

    name = "creatures"
    _implied = MappingProxyType({"engine": "pybullet", "courses": 0})

    def __init__(
        self, body: BodyLike = "block", fitness: str | Fitness = "distance", **settings: Any
    ) -> None:
        self.options = CreatureSettings.parse(settings, "The creature settings")
        self.fitness_name, self.fitness = _resolve(fitness, self.options)
        if self.fitness is measures.targets and not self.options.courses:
            self.options = self.options.changed(courses=USUAL_COURSES)
        installed_engine(self.options.engine)
        self.seed_body = load_genome(body)
        self.limits = None if self.options.freeze_body else self.options.limits
        parts = len(develop(self.seed_body).segments)
        if self.limits and parts > self.limits.max_parts:
            raise EcogymError(
                f"The first body has {parts} parts and limits.max_parts is "
                f"{self.limits.max_parts}. Raise that limit, or freeze the body."
            )
        if self.limits is None and parts == 1:
            raise EcogymError("A frozen body needs a joint for its brain to move. Choose a body.")
        self._known: dict[tuple[Genome, int], float] = {}

    def settings(self) -> Mapping[str, Any]:
        start = {"body": dna_text(self.seed_body), "fitness": self.fitness_name}
        return start | self.options.model_dump(mode="json")

    def founders(self, rng: Generator) -> list[Genome]:
        counts = rng.poisson(FOUNDING_MUTATIONS * self.options.mutations, self.options.population)
        if len(self.seed_body.parts) > 1:  # a given body may already have a gait
            counts = rng.integers(counts + 1) * (np.arange(len(counts)) > 0)
        has_targets = self.options.courses > 0
        return [founder(self.seed_body, count, self.limits, rng, has_targets) for count in counts]

    def advance(
        self, parents: Population[Genome], score: Scorer[Genome], rng: Generator
    ) -> Population[Genome]:
        return next_generation(parents, self.options, self._mate, score, rng)

    def _mate(self, mother: Genome, father: Genome, rng: Generator) -> list[Genome]:
        if rng.random() < self.options.crossover_rate:
            mother = cross(mother, father, self.options.crossover, self.limits, rng)
        count = rng.poisson(self.options.mutations)
        return [mutate(mother, count, self.limits, rng, self.options.courses > 0)]

    def score(self, genomes: Sequence[Genome], generation: int, mapper: Mapper) -> Scores:
        """Score everyone, then retry whoever leads until the leader is one who has been retried.

        A creature that lives off the solver's errors, or off one lucky bounce, does badly with
        another time step, and so cannot become champion.

        Args:
            genomes: Those to score.
            generation: Not used, as all generations live on the same ground.
            mapper: A `map` that spreads its jobs over the workers.

        Returns:
            Each genome's fitness.
        """
        present = set(genomes)
        self._known = {key: value for key, value in self._known.items() if key[0] in present}
        scores = self._lives([(genome, STEPS_PER_SECOND) for genome in genomes], mapper)
        waiting = np.full(len(genomes), bool(self.options.retrial_rates))
        while waiting[scores.argmax()]:
            leaders = [index for index in ranking(scores) if waiting[index]][:RETRIED_AT_ONCE]
            trials = [(genomes[i], rate) for i in leaders for rate in self.options.retrial_rates]
            worst = self._lives(trials, mapper).reshape(len(leaders), -1).min(axis=1)
            scores[leaders], waiting[leaders] = np.minimum(scores[leaders], worst), False
        return scores

    def _lives(self, trials: list[tuple[Genome, int]], mapper: Mapper) -> Scores:
        """Lives repeat exactly, so a genome that is unchanged need not live again."""
        new = [trial for trial in dict.fromkeys(trials) if trial not in self._known]
        size = min(LIVES_A_JOB, math.ceil(len(new) / 32)) or 1
        jobs = [new[start : start + size] for start in range(0, len(new), size)]
        work = functools.partial(score_lives, self.fitness, self.options)
        for job, scores in zip(jobs, mapper(work, jobs), strict=True):
            self._known.update(zip(job, scores, strict=True))
        return np.array([self._known[trial] for trial in trials])

    def pack(self, genomes: Sequence[Genome]) -> Mapping[str, NDArray[Any]]:
        text = _BETWEEN_GENOMES.join(map(dna_text, genomes))
        return {"dna": np.frombuffer(text.encode(), np.uint8)}

    def unpack(self, arrays: Mapping[str, NDArray[Any]]) -> list[Genome]:
        texts = arrays["dna"].tobytes().decode().split(_BETWEEN_GENOMES)
        return [parse_dna(text, "A genome in the checkpoint") for text in texts]

    def measures(self, population: Population[Genome]) -> Mapping[str, float]:
        genomes = population.genomes
        return {
            "distinct_parts": sum(len(genome.parts) for genome in genomes) / len(genomes),
            "neurons": sum(len(genome.neurons) for genome in genomes) / len(genomes),
        }

    def summary(self, outcome: Outcome[Genome]) -> dict[str, Any]:
        """Measure the champion.

        Args:
            outcome: What `evolve` gave.

        Returns:
            The contents of `summary.json`: its score, distance, jump, size and mass, and as a check
            its score at half the time step. With `courses`, also its score on fresh ones.
        """
        options, best = self.options, outcome.best
        life, rates = self._shown_life(best), (STEPS_PER_SECOND, 2 * STEPS_PER_SECOND)
        usual, finer = score_lives(self.fitness, options, [(best, rate) for rate in rates])
        checks = {"score_at_half_step": finer}
        if options.courses:
            fresh = courses(FRESH_COURSES, options.seconds, seed=1)
            checks["score_on_fresh_courses"] = _score(self.fitness, options, best, rates[0], fresh)
        return {
            "format": 1,
            "fitness": self.fitness_name,
            "engine": options.engine,
            "generations": len(outcome.history),
            "score": usual,
            **checks,
            "distance_m": float(life.distance.max()),
            "length_m": life.body.length,
            "jump_m": float(life.jump.max()),
            "parts": len(life.body.segments),
            "mass_kg": life.body.mass,
            "run_seconds": outcome.seconds,
        }

    def write_results(self, outcome: Outcome[Genome], folder: Path) -> None:
        last = [outcome.population.genomes[i] for i in ranking(outcome.population.fitness)]
        save_genome(outcome.best, folder / "champion.dna")
        for place, genome in enumerate(list(dict.fromkeys([outcome.best, *last]))[1:CHAMPIONS], 2):
            save_genome(genome, folder / f"champion-{place}.dna")
        write_json(folder / "summary.json", self.summary(outcome))
        plot_fitness(folder / "fitness.png", outcome.history, f"fitness: {self.fitness_name}")
        save_animation(self._shown_life(outcome.best), folder / "champion.gif")

    def _shown_life(self, genome: Genome) -> Life:
        return _life(genome, self.options, STEPS_PER_SECOND, courses_of(self.options)[0])


def courses_of(options: CreatureSettings) -> Sequence[Floats | None]:
    """One for each life of a creature."""
    return courses(options.courses, options.seconds) or [None]


def score_lives(
    fitness: Fitness, options: CreatureSettings, trials: list[tuple[Genome, int]]
) -> list[float]:
    """One job for a worker: the fitness of each genome at its physics rate."""
    return [_score(fitness, options, *trial, courses_of(options)) for trial in trials]


def _score(
    fitness: Fitness,
    options: CreatureSettings,
    genome: Genome,
    rate: int,
    all_courses: Sequence[Floats | None],
) -> float:
    lives = (_life(genome, options, rate, course) for course in all_courses)
    return sum(measures.judged(fitness, life) for life in lives) / len(all_courses)


def _life(genome: Genome, options: CreatureSettings, rate: int, course: Floats | None) -> Life:
    """A creature that blows up is scored as if it had never moved."""
    try:
        return run_life(genome, options.seconds, rate, options.engine, course)
    except BlowUpError:
        return motionless_life(genome, options.seconds, course)


def _resolve(fitness: str | Fitness, options: CreatureSettings) -> tuple[str, Fitness]:
    if callable(fitness):
        return measures.name_of(fitness), fitness
    if isinstance(fitness, str) and ":" in fitness:
        measures.find_function(fitness)
        return fitness, measures.Imported(fitness)
    name = choose("fitness", fitness, measures.NAMES)
    return name, measures.MEASURES.get(name, measures.Proximity(options.target))
