"""The genetic algorithm of Martín Hernández (2022), on the loop that all searches share."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ecogym.balancing.chromosomes import Encoding
from ecogym.balancing.outputs import Outputs
from ecogym.balancing.plots import plot_values
from ecogym.balancing.race import Race
from ecogym.balancing.settings import MAX_SEEDS, BalanceSettings
from ecogym.balancing.survival import Trial
from ecogym.deciders.policy import Policy
from ecogym.deciders.roster import Deciders, Roster, by_species
from ecogym.errors import EcogymError
from ecogym.evolution.breeding import Population, Scorer, next_generation
from ecogym.evolution.reporting import plot_fitness
from ecogym.evolution.search import Outcome, Search
from ecogym.evolution.selection import Scores
from ecogym.evolution.vectors import Vector, crossed, mutated
from ecogym.runtime.jobs import Mapper
from ecogym.scenario.scenario import Scenario
from ecogym.seeds import training_seed

WORLDS_AN_EPOCH = 2 * MAX_SEEDS


class BalanceSearch(Search[Vector]):
    """`seed` chooses the worlds, and should be the one that the loop is given."""

    name = "ecosystems"
    generation_word = "epoch"
    job_word = "run"
    adjustable = ("epochs", "stop_at_best", "stop_at_mean", "check_seeds")

    def __init__(
        self,
        scenario: Scenario,
        deciders: Mapping[str, Deciders] | None,
        options: BalanceSettings,
        seed: int,
        outputs: Outputs | None = None,
    ) -> None:
        self.original = scenario.changed(duration=options.duration or scenario.duration)
        self.options, self.seed, self.outputs = options, seed, outputs
        self.encoding = Encoding(self.original, options)
        self.trial = Trial(
            self.encoding.kinds,
            _loaded(deciders, scenario),
            options.min_population,
            options.stop_early,
        )
        self._last_race: Race | None = None

    def settings(self) -> Mapping[str, Any]:
        deciders = {
            species: ", ".join(f"{share:g} {_fingerprint(it)}" for it, share in mix.items())
            for species, mix in self.trial.deciders.items()
        }
        scenario = self.original.model_dump(  # so that a later ecogym's new keys do not differ
            mode="json", exclude={"description", "duration"}, exclude_defaults=True
        )
        return self.options.model_dump(mode="json") | {
            "duration": self.original.duration,
            "scenario": scenario,
            "deciders": deciders,
            "values": [locus.name for locus in self.encoding.loci],
        }

    def founders(self, rng: Generator) -> list[Vector]:
        """The scenario as it is, which wins any tie, and the rest drawn evenly from the ranges."""
        low, high = self.encoding.low, self.encoding.high
        drawn = rng.uniform(low, high, (self.options.population - 1, len(low)))
        return [self.encoding.original, *drawn]

    def advance(
        self, parents: Population[Vector], score: Scorer[Vector], rng: Generator
    ) -> Population[Vector]:
        return next_generation(parents, self.options, self._mate, score, rng)

    def _mate(self, mother: Vector, father: Vector, rng: Generator) -> list[Vector]:
        if rng.random() < self.options.crossover_rate:
            mother, father = crossed(mother, father, self.options.crossover, rng)
        return [self._perhaps_mutated(child, rng) for child in (mother, father)]

    def _perhaps_mutated(self, child: Vector, rng: Generator) -> Vector:
        options, low, high = self.options, self.encoding.low, self.encoding.high
        if rng.random() >= options.mutation_rate:
            return child
        chance, intensity = options.value_mutation_rate, options.mutation_intensity
        return mutated(child, low, high, chance, intensity, rng)

    def score(self, genomes: Sequence[Vector], generation: int, mapper: Mapper) -> Scores:
        """Each epoch has worlds of its own, so that no search fits itself to a few."""
        options, first = self.options, generation * WORLDS_AN_EPOCH
        numbers = range(first, first + options.seeds + options.leader_seeds)
        seeds = [training_seed(self.seed, number) for number in numbers]
        candidates = [self._valid_scenario(genome) for genome in genomes]
        self._last_race = Race(candidates, self.trial, options.survival_weight, mapper)
        return self._last_race.run(seeds[: options.seeds], seeds[options.seeds :])

    def _valid_scenario(self, genome: Vector) -> Scenario | None:
        try:
            return self.encoding.scenario(genome)
        except EcogymError:
            return None

    def pack(self, genomes: Sequence[Vector]) -> Mapping[str, NDArray[Any]]:
        return {"chromosomes": np.array(genomes)}

    def unpack(self, arrays: Mapping[str, NDArray[Any]]) -> list[Vector]:
        return list(arrays["chromosomes"].reshape(-1, len(self.encoding.loci)))

    def measures(self, population: Population[Vector]) -> Mapping[str, float]:
        assert self._last_race is not None
        fates = [fate for own in self._last_race.fates for fate in own]
        row = {
            "runs": len(fates),
            "runs_stopped_early": sum(fate.simulated < 1 for fate in fates),
            "refused": self._last_race.candidates.count(None),
        }
        columns = np.array(population.genomes).T
        values: dict[str, float] = {}
        for locus, column in zip(self.encoding.loci, columns, strict=True):
            values |= {f"average/{locus.name}": column.mean(), f"spread/{locus.name}": column.std()}
        return {**row, **values}

    def stop_reason(self, outcome: Outcome[Vector]) -> str | None:
        if outcome.best_fitness >= self.options.stop_at_best:
            return "stop_at_best"
        return "stop_at_mean" if outcome.history[-1]["mean"] >= self.options.stop_at_mean else None

    def finished(self, outcome: Outcome[Vector]) -> bool:
        return self.stop_reason(outcome) is not None

    def winner(self, outcome: Outcome[Vector]) -> Scenario:
        try:
            best = self.encoding.scenario(outcome.best)
        except EcogymError as error:
            raise EcogymError(f"No candidate was a valid scenario. {error}") from None
        if not outcome.best_fitness:
            raise EcogymError("No candidate gave a world with anything alive. Check the ranges.")
        cast = "".join(
            f", with {species} under {' and '.join(policy.name for policy in mix)}"
            for species, mix in self.trial.deciders.items()
        )
        found = f"Found by ecogym balance{cast}. It scored {outcome.best_fitness:.1%}."
        return best.changed(description=found)

    def write_results(self, outcome: Outcome[Vector], folder: Path) -> None:
        if self.outputs:
            self.outputs.write_scenario(self.winner(outcome))
        plot_fitness(folder / "score.png", outcome.history, "score", self.generation_word)
        plot_values(folder / "genes.png", outcome, self.encoding)


def _loaded(
    deciders: Mapping[str, Deciders] | None, scenario: Scenario
) -> dict[str, dict[Policy, float]]:
    """Read once, so that a policy file that is still being trained cannot change the search."""
    roster = Roster()
    return {
        species: {roster.policies[index]: share for index, share in roster.enrol_mix(mix).items()}
        for species, mix in by_species(deciders, scenario.species).items()
    }


def _fingerprint(policy: Policy) -> str:
    """Python code is known by its name alone."""
    if (contents := policy._contents()) is None:
        return policy.name
    hasher = hashlib.sha256(json.dumps(contents[0], sort_keys=True).encode())
    for _, array in sorted(contents[1].items()):
        hasher.update(array.tobytes())
    return f"{policy.name} {hasher.hexdigest()[:8]}"
