"""`ecogym run`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ecogym.cli.options import Deciders, Json, pairs
from ecogym.errors import EcogymError

if TYPE_CHECKING:
    from ecogym.simulation.simulation import Simulation


def run(
    scenario: Annotated[str, typer.Argument(help="A preset's name or a TOML file.")],
    duration: Annotated[str, typer.Option(help="Simulated time in all: 2h, 90min, 45.")] = "2h",
    seed: Annotated[int | None, typer.Option(help="By default 0.")] = None,
    deciders: Deciders = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the run here.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from DIR's checkpoint.")] = False,
    threads: Annotated[int, typer.Option(help="For very large worlds.")] = 1,
    as_json: Json = False,
) -> None:
    """Run an ecosystem, and print what became of it. Deciders given for one species share it."""
    from ecogym.recording.folder import RunFolder
    from ecogym.settings import parse_duration
    from ecogym.simulation.simulation import Simulation

    seconds = parse_duration(duration)
    if resume and out is None:
        raise EcogymError("--resume needs the run's folder: give --out DIR.")
    mixes: dict[str, dict[str, float]] = {}
    for species, policy in pairs(deciders, "SPECIES=POLICY"):
        mixes.setdefault(species.lower(), {})[policy] = 1.0
    folder = None if out is None else RunFolder(out)
    if folder is not None and resume and folder.can_resume():
        simulation = folder.resume(threads)
        _require_same_run(simulation, scenario, seed, mixes)
    else:
        simulation = Simulation(scenario, seed or 0, mixes, threads=threads)
        if folder is not None:
            folder.begin(simulation)
    simulation.run(max(seconds - simulation.time, 0.0), observer=folder, progress=True)
    if folder is not None:
        folder.finish(simulation)
    statistics = simulation.statistics()
    print(json.dumps(statistics, indent=2) if as_json else _summary(statistics))


def _require_same_run(
    simulation: "Simulation", scenario: str, seed: int | None, mixes: dict[str, dict[str, float]]
) -> None:
    from ecogym.scenario.scenario import Scenario

    if Scenario.load(scenario) != simulation.scenario:
        raise EcogymError(f"That folder holds a run of another scenario than {scenario}.")
    if seed not in (None, simulation.seed):
        raise EcogymError(f"That folder holds a run with seed {simulation.seed}, not {seed}.")
    for species, mix in mixes.items():
        if not simulation._has_deciders(species, mix):
            raise EcogymError(f"That folder holds a run in which {species} has other deciders.")


def _summary(statistics: dict[str, Any]) -> str:
    from ecogym.world.codes import CAUSES

    rows = [[f"after {statistics['time'] / 60:g} min", "alive", "births", *CAUSES, "generations"]]
    for kind, alive in statistics["populations"].items():
        rows.append([kind, str(alive)])
        if of := statistics["species"].get(kind):
            newest = max((it["generation"] for it in of["generations"]), default=0)
            rows[-1] += map(str, [of["births"], *of["deaths"].values(), newest])
    width = max(len(row[0]) for row in rows)
    return "\n".join(row[0].ljust(width) + "".join(it.rjust(12) for it in row[1:]) for row in rows)
