"""`ecogym run`"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ecogym.cli.options import Deciders, Json, mixes, pairs
from ecogym.errors import EcogymError


def run(
    scenario: Annotated[
        str, typer.Argument(help="A preset's name, a TOML file, or a recorded run to fork.")
    ],
    duration: Annotated[
        str | None,
        typer.Option(help="Simulated time in all: 2h, 90min, 45. By default the scenario's."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="By default 0.")] = None,
    deciders: Deciders = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Record the run here.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in DIR.")] = False,
    snapshots: Annotated[
        int | None, typer.Option(help="How many to record, from start to end. By default 21.")
    ] = None,
    every: Annotated[
        str | None, typer.Option(metavar="TIME", help="Or the time between snapshots.")
    ] = None,
    no_events: Annotated[
        bool, typer.Option("--no-events", help="Record no events and no pedigree.")
    ] = False,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="Fork from the last snapshot up to then.")
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="SPECIES", help="Take it out at the start.")
    ] = None,
    spawn: Annotated[
        list[str] | None,
        typer.Option(metavar="SPECIES=COUNT[:POLICY]", help="Add animals at the start."),
    ] = None,
    threads: Annotated[int, typer.Option(help="For very large worlds.")] = 1,
    engine: Annotated[
        str | None, typer.Option(help="For bodies, pybullet or mujoco. By default the scenario's.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run an ecosystem, and print what became of it. Deciders given for one species share it."""
    from ecogym.recording.launch import Launch
    from ecogym.settings import parse_duration

    launch = Launch(
        source=scenario,
        seed=seed,
        at=at,
        until=None if duration is None else parse_duration(duration),
        deciders=mixes(deciders),
        removed=remove or [],
        spawned=_spawned(spawn),
        out=out,
        resume=resume,
        snapshots=snapshots,
        every=every,
        events=not no_events,
        threads=threads,
        engine=engine,
    )
    statistics = launch.run().statistics()
    print(json.dumps(statistics, indent=2) if as_json else _summary(statistics))


def _spawned(texts: list[str] | None) -> list[tuple[str, int, str | None]]:
    found, form = [], "SPECIES=COUNT or SPECIES=COUNT:POLICY"
    for species, text in pairs(texts, form):
        count, _, policy = map(str.strip, text.partition(":"))
        count = count.removesuffix(".0")
        if not count.isdecimal():
            raise EcogymError(f"Write {form}, not {f'{species}={text}'!r}.")
        found.append((species, int(count), policy or None))
    return found


def _summary(statistics: dict[str, Any]) -> str:
    from ecogym.recording.times import in_words

    rows = [[f"after {in_words(statistics['time'])}", "alive"]]
    if statistics["species"]:
        rows[0] += ["births", *next(iter(statistics["species"].values()))["deaths"], "generations"]
    for kind, alive in statistics["populations"].items():
        rows.append([kind, str(alive)])
        if of := statistics["species"].get(kind):
            newest = max((it["generation"] for it in of["generations"]), default=0)
            rows[-1] += map(str, [of["births"], *of["deaths"].values(), newest])
    width = max(len(row[0]) for row in rows)
    return "\n".join(row[0].ljust(width) + "".join(it.rjust(12) for it in row[1:]) for row in rows)
