"""`ecogym evolve`: searches by evolution."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from ecogym.cli.options import Json, Ray, SettingsFile, Workers, read_settings, setting
from ecogym.errors import EcogymError, whole_number

if TYPE_CHECKING:
    from ecogym.evolution.search import Outcome, Search
    from ecogym.settings import Settings

evolve = typer.Typer(help="Search by evolution.", no_args_is_help=True)

Out = Annotated[Path, Option(help="The folder for the results.")]
Resume = Annotated[bool, Option("--resume", help="Go on with the run in --out.")]
Seed = Annotated[int | None, setting("The same seed gives the same run.", "0")]


def _layered(
    table: dict[str, Any], kind: "type[Settings]", file: Path | None, given: dict[str, Any]
) -> dict[str, Any]:
    """A resumed run's settings, under those of a file, under the options that were given."""
    from ecogym.settings import merge

    if file:
        table = merge(table, read_settings(file))
        kind.parse(table, file)
    return merge(table, {key: value for key, value in given.items() if value is not None})


def _run(
    search: "Search[Any]",
    generations: int,
    seed: int,
    out: Path,
    *,
    resume: bool,
    workers: int,
    ray: str | None,
) -> "Outcome[Any]":
    """Put down what is asked before any work, so that after a kill `--resume` alone finishes it."""
    from ecogym.evolution import loop, start
    from ecogym.runtime.files import locked_folder
    from ecogym.seeds import MAX_RUN_SEED

    whole_number("generations", generations, 1)
    whole_number("The seed", seed, 0, MAX_RUN_SEED)
    whole_number("workers", workers, 1)
    with locked_folder(out):
        if not (resume and start.earlier(out, search.name)):
            start.require_unused(out, resume=resume)
            if resume:
                notice = f"ecogym: {out} holds nothing to resume, so a new run begins."
                print(notice, file=sys.stderr)
        start.record(out, search, seed, generations)
        return loop.evolve(
            search, generations, seed=seed, out=out, resume=True, workers=workers, ray=ray
        )


@evolve.command()
def ant(
    out: Out,
    population: Annotated[int | None, setting("Ants in a generation.", "150")] = None,
    generations: Annotated[int | None, setting("Generations in all.", "1000")] = None,
    runs: Annotated[int | None, setting("Lives that a fitness is the mean of.", "3")] = None,
    steps: Annotated[int | None, setting("The length of a life.", "500")] = None,
    opponents: Annotated[int | None, setting("Of each ant in the tournament: q.", "15")] = None,
    settings: SettingsFile = None,
    seed: Seed = None,
    resume: Resume = False,
    workers: Workers = 1,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Evolve the virtual ant's network, and leave its policy, a plot and an animation."""
    from ecogym.ant.search import GENERATIONS, SUMMARY_FILE, AntSearch, AntSettings
    from ecogym.evolution.checkpoint import Start
    from ecogym.evolution.start import earlier
    from ecogym.runtime.files import read_text

    before = earlier(out, AntSearch.name) if resume else None
    start = before or Start(0, GENERATIONS, {})
    world = None if steps is None else {"steps": steps}
    given = {"population": population, "runs": runs, "opponents": opponents, "world": world}
    _run(
        AntSearch(**_layered(start.settings, AntSettings, settings, given)),
        start.generations if generations is None else generations,
        start.seed if seed is None else seed,
        out,
        resume=resume,
        workers=workers,
        ray=ray,
    )
    summary = read_text(out / SUMMARY_FILE).strip()
    print(summary if as_json else _BEST_ANT.format(out=out, **json.loads(summary)))


_BEST_ANT = """\
Champion after {generations} generations, on {worlds} new worlds: mean return {return:,.0f}
  {meals:.1f} meals, {matings:.1f} matings, {deliveries:.1f} deliveries, {collisions:.1f} collisions
See policy.safetensors, champion.gif and fitness.png in {out}"""


@evolve.command()
def creatures(
    out: Out,
    fitness: Annotated[
        str | None,
        setting(
            "distance, weighted-distance, total-distance, z-distance, ground-touching, height, "
            "jump, proximity, targets, or your own as file.py:function.",
            "distance",
        ),
    ] = None,
    body: Annotated[
        str | None, setting("Start from a preset, such as worm, or a DNA file.", "block")
    ] = None,
    freeze_body: Annotated[
        bool | None, setting("Evolve only the brain.", "off", "--freeze-body")
    ] = None,
    population: Annotated[int | None, setting("Creatures in a generation.", "300")] = None,
    generations: Annotated[int | None, setting("Generations in all.", "40")] = None,
    seconds: Annotated[str | None, setting("The length of a life.", "10")] = None,
    engine: Annotated[str | None, setting("pybullet or mujoco.", "pybullet")] = None,
    courses: Annotated[
        int | None, setting("Lives of each creature with targets to sense.", "0, or 4 for targets")
    ] = None,
    selection: Annotated[
        str | None,
        setting(
            "none, random, size-tournament, probability-tournament or roulette.", "size-tournament"
        ),
    ] = None,
    scaling: Annotated[str | None, setting("none, linear or sigma.", "none")] = None,
    crossover: Annotated[
        str | None, setting("one-point, two-point or multi-point.", "two-point")
    ] = None,
    elite: Annotated[float | None, setting("The share that is kept unchanged.", "0.05")] = None,
    elite_copying: Annotated[bool | None, setting("Let the elite breed too.", "on")] = None,
    staleness: Annotated[
        int | None, setting("The most generations that one stays in the elite.", "no limit")
    ] = None,
    settings: SettingsFile = None,
    seed: Seed = None,
    resume: Resume = False,
    workers: Workers = 1,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Evolve bodies and brains, and leave the champions' DNA, a plot and an animation."""
    from ecogym.anatomy.dna import parse_dna
    from ecogym.creatures.fitness import NAMES
    from ecogym.creatures.search import CreatureSearch, CreatureSettings
    from ecogym.evolution.checkpoint import Start
    from ecogym.evolution.start import earlier

    before = earlier(out, CreatureSearch.name) if resume else None
    start = before or Start(0, 40, {"fitness": "distance"})
    table = dict(start.settings)
    earlier_fitness, earlier_body = table.pop("fitness", None), table.pop("body", None)
    if fitness is None and earlier_fitness not in NAMES:
        # A checkpoint may come from anyone, so it never decides what code is run.
        raise EcogymError(f"This run has a fitness of your own. Add --fitness {earlier_fitness}")
    given = {
        "freeze_body": freeze_body,
        "population": population,
        "seconds": seconds,
        "engine": engine,
        "courses": courses,
        "selection": selection,
        "scaling": scaling,
        "crossover": crossover,
        "elite": elite,
        "elite_copying": elite_copying,
        "staleness": staleness,
    }
    search = CreatureSearch(
        body if body is not None else parse_dna(earlier_body) if earlier_body else "block",
        earlier_fitness if fitness is None else fitness,
        **_layered(table, CreatureSettings, settings, given),
    )
    outcome = _run(
        search,
        start.generations if generations is None else generations,
        start.seed if seed is None else seed,
        out,
        resume=resume,
        workers=workers,
        ray=ray,
    )
    summary = search.summary(outcome)
    fresh = summary.get("score_on_fresh_courses")
    checks = "" if fresh is None else f", and {fresh:.3f} on fresh courses"
    text = _CHAMPION.format(out=out, checks=checks, **summary)
    print(json.dumps(summary, indent=2) if as_json else text)


_CHAMPION = """\
Champion after {generations} generations: {parts} parts, {length_m:.2f} m long, {mass_kg:.1f} kg
  {fitness}: {score:.3f}, and {score_at_half_step:.3f} at half the time step{checks}
  covers {distance_m:.2f} m and jumps {jump_m:.2f} m
See champion.dna, champion.gif and fitness.png in {out}"""


@evolve.command()
def compare_methods(
    out: Out,
    population: Annotated[int, Option(help="Creatures in a generation.")] = 300,
    generations: Annotated[int, Option(help="Generations in each run.")] = 40,
    seconds: Annotated[str, Option(help="The length of a life.")] = "10",
    seeds: Annotated[int, Option(help="Runs of each pair of methods.")] = 3,
    engine: Annotated[str, Option(help="pybullet or mujoco.")] = "pybullet",
    resume: Resume = False,
    workers: Workers = 1,
    ray: Ray = None,
) -> None:
    """Evolve runners by three kinds of selection and three kinds of elite, and compare them."""
    from ecogym.creatures import comparison
    from ecogym.creatures.life import checked_seconds
    from ecogym.runtime.files import locked_folder

    size = comparison.Size(population, generations, checked_seconds(seconds), seeds)
    with locked_folder(out):
        table = comparison.compare_methods(
            out, size, engine=engine, resume=resume, workers=workers, ray=ray
        )
    print(table, end="")
