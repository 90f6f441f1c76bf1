"""`ecogym balance`"""

import json
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ecogym.cli.options import (
    Deciders,
    Json,
    Ray,
    SettingsFile,
    Workers,
    mixes,
    pairs,
    read_settings,
    setting,
)
from ecogym.errors import EcogymError


def balance(
    scenario: Annotated[str, Argument(help="A preset's name or a TOML file.")],
    out: Annotated[
        Path,
        Option(metavar="FILE.toml", help="For the winner. Logs and plots go in FILE.search."),
    ],
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="KEY[=LOW:HIGH]",
            help="A constant to search too, such as wolf.litter=1:4. May be given several times.",
        ),
    ] = None,
    genes: Annotated[
        list[str] | None,
        setting("Only these: wolf, wolf.size, '*.size' or none.", "all", metavar="PATTERN"),
    ] = None,
    reach: Annotated[
        float | None, setting("The share of the way to its limits that a gene may move.", "1")
    ] = None,
    deciders: Deciders = None,
    duration: Annotated[str | None, setting("Of a run: 2h, 30d.", "the scenario's")] = None,
    seeds: Annotated[int | None, setting("Worlds for each candidate.", "3")] = None,
    leader_seeds: Annotated[int | None, setting("More worlds for the leader.", "16")] = None,
    check_seeds: Annotated[int | None, setting("Fresh worlds for the winner.", "20")] = None,
    min_population: Annotated[int | None, setting("Fewer count as extinct.", "1")] = None,
    stop_early: Annotated[bool | None, setting("End a trial at an extinction.", "on")] = None,
    population: Annotated[int | None, setting("Candidates in an epoch.", "20")] = None,
    crossover: Annotated[
        str | None,
        setting("discrete, average, weighted-average or one-point.", "weighted-average"),
    ] = None,
    crossover_rate: Annotated[float | None, setting("Of couples.", "0.8")] = None,
    mutation_rate: Annotated[float | None, setting("Of children.", "0.5")] = None,
    value_mutation_rate: Annotated[float | None, setting("Of a mutant's values.", "0.2")] = None,
    mutation_intensity: Annotated[
        float | None, setting("A mutation's deviation, over half the range.", "0.4")
    ] = None,
    elite: Annotated[float | None, setting("The share that is kept unchanged.", "0.1")] = None,
    epochs: Annotated[int | None, setting("Stop after so many in all.", "10")] = None,
    stop_at_best: Annotated[
        float | None, setting("Stop at this best score. Above 1 is never.", "1")
    ] = None,
    stop_at_mean: Annotated[float | None, setting("Stop at this mean score.", "1")] = None,
    settings: SettingsFile = None,
    seed: Annotated[int | None, setting("The same seed gives the same search.", "0")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the search for --out.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace what is at --out.")] = False,
    workers: Workers = 1,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Search for genes and constants under which no species dies out."""
    given = dict(locals())  # the options that are settings have the settings' own names

    from ecogym import balancing
    from ecogym.balancing.settings import BalanceSettings

    table = {}
    if settings:
        from_file = BalanceSettings.parse(read_settings(settings), settings)
        table = from_file.model_dump(exclude_unset=True)
    given |= {"vary": table.get("vary", {}) | _ranges(vary) or None, "genes": genes or None}
    table |= {key: given[key] for key in BalanceSettings.model_fields if given.get(key) is not None}
    chosen = pairs(deciders, "SPECIES=POLICY")
    balanced = balancing.balance(
        scenario,
        out,
        deciders=mixes(deciders),
        seed=seed,
        resume=resume,
        overwrite=overwrite,
        workers=workers,
        ray=ray,
        progress=True,
        **table,
    )
    command = ["ecogym", "run", str(out), *(f"--decider={kind}={it}" for kind, it in chosen)]
    ending = f"See the plots in {out.with_suffix('.search')}, and try: {shlex.join(command)}"
    print(json.dumps(balanced.summary(), indent=2) if as_json else f"{balanced}\n{ending}")


def _ranges(texts: list[str] | None) -> dict[str, str | None]:
    ranges: dict[str, str | None] = {}
    for key, equals, ends in (text.partition("=") for text in texts or []):
        if key in ranges:
            raise EcogymError(f"--vary names {key} twice.")
        ranges[key] = ends if equals else None
    return ranges
