"""The generation loop of every search, with its checkpoints, progress and Ctrl-C."""

from __future__ import annotations

import itertools
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ecogym.errors import EcogymError, whole_number
from ecogym.evolution import checkpoint, start
from ecogym.evolution.breeding import Genome, Population
from ecogym.evolution.reporting import write_history
from ecogym.evolution.search import Outcome, Search
from ecogym.evolution.selection import Scores
from ecogym.runtime import tensorboard
from ecogym.runtime.files import PathLike, locked_folder, names_in
from ecogym.runtime.jobs import Job, Mapper, Result, job_pool
from ecogym.runtime.progress import Reporter
from ecogym.runtime.progress import progress as reporting
from ecogym.seeds import MAX_RUN_SEED

_BEFORE_A_CHECKPOINT = {tensorboard.FOLDER_NAME, "recipe.toml", start.FILE_NAME}


def evolve(
    search: Search[Genome],
    generations: int,
    *,
    seed: int = 0,
    out: PathLike | None = None,
    resume: bool = False,
    workers: int = 1,
    ray: str | None = None,
    progress: bool = True,
) -> Outcome[Genome]:
    """Run an evolutionary search.

    Ctrl-C writes the results so far and then raises KeyboardInterrupt as usual.

    Args:
        search: The genome, its operators and its fitness.
        generations: How many to score, the founders included.
        seed: The same seed gives the same run.
        out: A folder in which each generation is checkpointed and logged. It is refused if
            another run is writing to it.
        resume: Go on from the checkpoint in `out`, as if the run had never stopped.
        workers: How many local processes score genomes. It changes only the speed.
        ray: The address of a Ray that scores them instead, or `"local"`.
        progress: Whether to show progress on stderr.

    Returns:
        The last `population`, the `best` genome ever with its `best_fitness`, and the `history`.

    Example:
        >>> from ecogym.creatures import CreatureSearch
        >>> from ecogym.evolution import evolve
        >>> search = CreatureSearch("worm", "distance", population=6, seconds=1)
        >>> outcome = evolve(search, generations=2, seed=0, progress=False)
        >>> len(outcome.history)
        2
    """
    generations = whole_number("generations", generations, 1)
    seed = whole_number("The seed", seed, 0, MAX_RUN_SEED)
    whole_number("workers", workers, 1)
    with _own_folder(out, resume) as folder:
        return _run(search, generations, seed, folder, workers, ray, progress)


def _run(
    search: Search[Genome],
    generations: int,
    seed: int,
    folder: Path | None,
    workers: int,
    ray: str | None,
    progress: bool,
) -> Outcome[Genome]:
    outcome = checkpoint.load(folder, search, seed) if folder else None
    done = len(outcome.history) if outcome else 0
    log = tensorboard.TensorBoardLog(folder / tensorboard.FOLDER_NAME, done + 1) if folder else None
    try:
        with (
            job_pool(workers, ray) as mapper,
            reporting(f"Evolving {search.name}", generations, show=progress) as report,
        ):
            while outcome is None or (done < generations and not search.finished(outcome)):
                outcome = _one_generation(
                    search, outcome, seed, _counting(mapper, search, outcome, report)
                )
                done += 1
                if folder and log:
                    row = outcome.history[-1]
                    log.add(done, {f"evolution/{name}": row[name] for name in row})
                    checkpoint.save(folder, search, seed, generations, outcome)
                report(
                    generations if search.finished(outcome) else done,
                    f"{search.generation_word} {done}, best {outcome.best_fitness:.4g}",
                )
    except KeyboardInterrupt:
        if folder and outcome:
            print(
                f"ecogym: stopped after {search.generation_word} {len(outcome.history)}. Writing "
                f"the best so far to {folder}; --resume goes on from there.",
                file=sys.stderr,
            )
            _write_results(search, outcome, folder)
        elif folder:
            print(
                f"ecogym: stopped before any {search.generation_word} had ended.", file=sys.stderr
            )
        raise
    if folder:
        _write_results(search, outcome, folder)
    return outcome


@contextmanager
def _own_folder(out: PathLike | None, resume: bool) -> Iterator[Path | None]:
    if out is None:
        if resume:
            raise EcogymError("To resume, give the folder of the run as `out`.")
        yield None
        return
    with locked_folder(out) as folder:
        held = {name for name in names_in(folder) if not name.startswith(".")}
        has_begun = checkpoint.FILE_NAME in held or (held and held <= _BEFORE_A_CHECKPOINT)
        if not (resume and has_begun):
            start.require_unused(folder, resume=resume)
        yield folder


def _counting(
    mapper: Mapper, search: Search[Genome], before: Outcome[Genome] | None, report: Reporter
) -> Mapper:
    """`mapper`, reporting each job of the next generation if the search has a word for them."""
    if search.job_word is None:
        return mapper
    done, numbers = len(before.history) if before else 0, itertools.count(1)
    stage = f"{search.generation_word} {done + 1}, {search.job_word}"
    best = f", best {before.best_fitness:.4g}" if before else ""

    def counted(work: Callable[[Job], Result], jobs: Iterable[Job], /) -> Iterator[Result]:
        for result in mapper(work, jobs):
            report(done, f"{stage} {next(numbers)}{best}")
            yield result

    return counted


def _one_generation(
    search: Search[Genome], before: Outcome[Genome] | None, seed: int, mapper: Mapper
) -> Outcome[Genome]:
    started = time.perf_counter()
    history = list(before.history) if before else []
    rng = np.random.default_rng([seed, len(history)])

    def score(genomes: Sequence[Genome]) -> Scores:
        fitness = np.array(search.score(genomes, len(history), mapper), np.float64)
        if fitness.shape != (len(genomes),) or not np.isfinite(fitness).all():
            raise EcogymError(f"The search for {search.name} needs one finite score per genome.")
        return fitness

    if before is None:
        founders = search.founders(rng)
        population = Population.of(founders, score(founders))
    else:
        population = search.advance(before.population, score, rng)
    fitness = population.fitness
    best, best_fitness = population.genomes[int(fitness.argmax())], float(fitness.max())
    row = {"best": best_fitness, "mean": float(fitness.mean()), "median": float(np.median(fitness))}
    history.append(row | {name: float(v) for name, v in search.measures(population).items()})
    if before and before.best_fitness >= best_fitness:
        best, best_fitness = before.best, before.best_fitness
    seconds = time.perf_counter() - started + (before.seconds if before else 0.0)
    return Outcome(population, best, best_fitness, history, seconds)


def _write_results(search: Search[Genome], outcome: Outcome[Genome], folder: Path) -> None:
    write_history(folder / "history.csv", outcome.history)
    search.write_results(outcome, folder)
