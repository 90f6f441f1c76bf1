"""`ecogym evaluate`"""

import json
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from ecogym.cli.options import (
    Deciders,
    EnvOptions,
    Json,
    Ray,
    Workers,
    env_options,
    pairs,
    policies_by_species,
)
from ecogym.errors import EcogymError, choose
from ecogym.runtime.files import claim_folder, locked_folder


def evaluate(
    policies: Annotated[
        list[str],
        typer.Argument(
            metavar="POLICY...",
            help="Names or paths. LABEL=A,B,C pools training runs. For tasks of the suite, also "
            "script, learned, control, or a folder with policies for each task.",
        ),
    ],
    on: Annotated[
        list[str],
        typer.Option(
            metavar="ID|SCENARIO", help="May be given several times. 'suite' is all of its tasks."
        ),
    ] = ["meadow"],  # noqa: B006
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="POLICY", help="Baselines; by default fsm, or a task's script."),
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(help="Worlds: 20 ecosystems, 1,000 arenas, or 256 of each task.")
    ] = None,
    first_seed: Annotated[int, typer.Option(help="Where among the unseen worlds to start.")] = 0,
    species: Annotated[str | None, typer.Option(help="To drive; by default their own.")] = None,
    duration: Annotated[str | None, typer.Option(help="Of each ecosystem; by default 2h.")] = None,
    invasion: Annotated[
        bool, typer.Option("--invasion", help="Share the species with the baseline, and breed.")
    ] = False,
    invasion_share: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Invade from this share, such as 0.1, and not a half."),
    ] = None,
    deciders: Deciders = None,
    options: EnvOptions = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For JSON, CSV and plots.")
    ] = None,
    plot_format: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="Of DIR's plots: png, svg or pdf.")
    ] = None,
    workers: Workers = 1,
    ray: Ray = None,
    as_json: Json = False,
    as_table: Annotated[
        bool, typer.Option("--csv", help="Print a row for each score in each world.")
    ] = False,
) -> None:
    """Compare policies on the same unseen worlds."""
    from ecogym.evaluation.compare import evaluate
    from ecogym.evaluation.report import PLOT_FORMATS, as_csv

    if as_json and as_table:
        raise EcogymError("Give --json or --csv, not both. --out DIR writes both.")
    if plot_format is not None and out is None:
        raise EcogymError("--plot-format is for the plots in a folder: give --out DIR.")
    suffix = choose("plot format", plot_format or "png", PLOT_FORMATS)
    candidates, baselines = _labelled(policies), _labelled(against) if against else None
    opponents = policies_by_species(deciders)
    with nullcontext() if out is None else locked_folder(out):
        if out is not None:
            claim_folder(out, "Choose another folder.")
        report = evaluate(
            candidates,
            baselines,
            on,
            seeds,
            species=species,
            duration=duration,
            invasion=invasion if invasion_share is None else invasion_share,
            deciders=opponents,
            options=env_options(options),
            first_seed=first_seed,
            workers=workers,
            ray=ray,
            progress=True,
        )
        if as_table:
            print(as_csv(report.score_rows()), end="")
        else:
            print(json.dumps(report.as_dict(), indent=2) if as_json else report)
        if out is not None:
            report.save(out, suffix)


def _labelled(sources: list[str]) -> dict[str, Any]:
    """Each policy under the words that the user gave for it."""
    groups: dict[str, Any] = {}
    source_of: dict[str, str] = {}
    for source in sources:
        if "=" in source and not Path(source).exists():
            [(label, runs)] = pairs([source], "LABEL=POLICY,POLICY")
            groups[label] = [run.strip() for run in runs.split(",")]
        else:
            label = source.removesuffix(".safetensors").removesuffix("/policy")
            groups[label] = source
        if source_of.setdefault(label, source) != source:
            raise EcogymError(
                f"{source_of[label]} and {source} would both be labelled {label!r}. Label each, "
                "as in a=POLICY b=POLICY, or pool them, as in a=POLICY,POLICY."
            )
    return groups
