"""`ecogym evolve`: searches by evolution."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ecogym.cli.options import Json, Ray, Workers
from ecogym.errors import EcogymError

evolve = typer.Typer(help="Search by evolution.", no_args_is_help=True)

Out = Annotated[Path, Option(help="The folder for the results.")]
Resume = Annotated[bool, Option("--resume", help="Go on with the run in --out.")]


def _option(help: str, default: str, *names: str) -> Any:
    """An option that, if it is left out, comes from --settings, the resumed run or `default`."""
    return Option(*names, help=help, show_default=default)


@evolve.command()
def creatures(
    out: Out,
    fitness: Annotated[
        str | None,
        _option(
            "distance, weighted-distance, total-distance, z-distance, ground-touching, height, "
            "jump, proximity, or your own as file.py:function.",
            "distance",
        ),
    ] = None,
    body: Annotated[
        str | None, _option("Start from a preset, such as worm, or a DNA file.", "block")
    ] = None,
    freeze_body: Annotated[
        bool | None, _option("Evolve only the brain.", "off", "--freeze-body")
    ] = None,
    population: Annotated[int | None, _option("Creatures in a generation.", "300")] = None,
    generations: Annotated[int | None, _option("Generations in all.", "40")] = None,
    seconds: Annotated[str | None, _option("The length of a life.", "10")] = None,
    selection: Annotated[
        str | None,
        _option(
            "none, random, size-tournament, probability-tournament or roulette.", "size-tournament"
        ),
    ] = None,
    scaling: Annotated[str | None, _option("none, linear or sigma.", "none")] = None,
    crossover: Annotated[
        str | None, _option("one-point, two-point or multi-point.", "two-point")
    ] = None,
    elite: Annotated[float | None, _option("The share that is kept unchanged.", "0.05")] = None,
    elite_copying: Annotated[bool | None, _option("Let the elite breed too.", "on")] = None,
    staleness: Annotated[
        int | None, _option("The most generations that one stays in the elite.", "no limit")
    ] = None,
    settings: Annotated[Path | None, Option(help="A TOML file of further settings.")] = None,
    seed: Annotated[int | None, _option("The same seed gives the same run.", "0")] = None,
    resume: Resume = False,
    workers: Workers = 1,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Evolve bodies and brains, and leave the champions' DNA, a plot and an animation."""
    from ecogym.creatures.dna import parse_dna
    from ecogym.creatures.fitness import NAMES
    from ecogym.creatures.search import CreatureSearch, CreatureSettings
    from ecogym.evolution import checkpoint, loop
    from ecogym.settings import merge, read_toml

    earlier = checkpoint.started_with(out, CreatureSearch.name) if resume else None
    start = earlier or checkpoint.Start(0, 40, {"fitness": "distance"})
    table = dict(start.settings)
    earlier_fitness, earlier_body = table.pop("fitness", None), table.pop("body", None)
    if fitness is None and earlier_fitness not in NAMES:
        # A checkpoint may come from anyone, so it never decides what code is run.
        raise EcogymError(f"This run has a fitness of your own. Add --fitness {earlier_fitness}")
    if settings:
        table = merge(table, read_toml(settings))
        CreatureSettings.parse(table, settings)
    given = {
        "freeze_body": freeze_body,
        "population": population,
        "seconds": seconds,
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
        **merge(table, {key: value for key, value in given.items() if value is not None}),
    )
    outcome = loop.evolve(
        search,
        start.generations if generations is None else generations,
        seed=start.seed if seed is None else seed,
        out=out,
        resume=resume,
        workers=workers,
        ray=ray,
    )
    summary = search.summary(outcome)
    print(json.dumps(summary, indent=2) if as_json else _CHAMPION.format(out=out, **summary))


_CHAMPION = """\
Champion after {generations} generations: {parts} parts, {length_m:.2f} m long, {mass_kg:.1f} kg
  {fitness}: {score:.3f}, and {score_at_half_step:.3f} at half the time step
  covers {distance_m:.2f} m and jumps {jump_m:.2f} m
See champion.dna, champion.gif and fitness.png in {out}"""


@evolve.command()
def compare_methods(
    out: Out,
    population: Annotated[int, Option(help="Creatures in a generation.")] = 300,
    generations: Annotated[int, Option(help="Generations in each run.")] = 40,
    seconds: Annotated[str, Option(help="The length of a life.")] = "10",
    seeds: Annotated[int, Option(help="Runs of each pair of methods.")] = 3,
    resume: Resume = False,
    workers: Workers = 1,
    ray: Ray = None,
) -> None:
    """Evolve runners by three kinds of selection and three kinds of elite, and compare them."""
    from ecogym.creatures import comparison
    from ecogym.creatures.life import checked_seconds

    size = comparison.Size(population, generations, checked_seconds(seconds), seeds)
    print(comparison.compare_methods(out, size, resume=resume, workers=workers, ray=ray), end="")
