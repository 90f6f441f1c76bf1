"""`balance`: search, write the winner, and check it on fresh worlds."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ecogym.balancing.outputs import Outputs
from ecogym.balancing.report import Balanced, Check
from ecogym.balancing.search import BalanceSearch
from ecogym.balancing.settings import BalanceSettings
from ecogym.deciders.roster import Deciders
from ecogym.errors import EcogymError, whole_number
from ecogym.evolution import start
from ecogym.evolution.loop import evolve
from ecogym.evolution.search import Outcome
from ecogym.evolution.vectors import Vector
from ecogym.runtime.cluster import ray_running
from ecogym.runtime.files import PathLike, write_json
from ecogym.runtime.jobs import job_pool
from ecogym.runtime.progress import progress as reporting
from ecogym.scenario.scenario import Scenario, ScenarioLike
from ecogym.seeds import MAX_RUN_SEED, evaluation_seed
from ecogym.simulation.simulation import Simulation


def balance(
    scenario: ScenarioLike,
    out: PathLike | None = None,
    *,
    deciders: Mapping[str, Deciders] | None = None,
    seed: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    workers: int = 1,
    ray: str | None = None,
    progress: bool = False,
    **settings: Any,
) -> Balanced:
    """Search a scenario's genes and constants for a world in which nothing dies out.

    Ctrl-C writes the best so far to `out`, and then raises KeyboardInterrupt as usual.

    Args:
        scenario: A preset's name, a TOML file or a `Scenario`.
        out: A TOML file for the winner. The checkpoint, logs and plots go beside it, in a folder
            with the suffix `.search`.
        deciders: As for `Simulation`.
        seed: The same seed gives the same search. By default 0.
        resume: Go on from the checkpoint. It supplies the seed and the settings that are left out.
        overwrite: Replace `out` and its folder, unless another search is writing to them.
        workers: How many local processes run worlds. It changes only the speed.
        ray: The address of a Ray that runs them instead, or `"local"`.
        progress: Whether to show progress on stderr.
        **settings: What to search (`genes`, `reach`, `vary={"wolf.litter": (1, 4)}`), how to try a
            candidate (`duration`, `seeds`, `leader_seeds`, `check_seeds`) and how to breed
            (`population`, `epochs`). The manual's page on balancing has them all.

    Returns:
        The winning `scenario` with its `score` and `changes`, and how often it and the original
        lasted in fresh worlds (`after` and `before`).

    Example:
        >>> from ecogym.balancing import balance
        >>> small = {"duration": 30, "population": 2, "epochs": 1, "leader_seeds": 0}
        >>> found = balance("glade", vary={"wolf.litter": (1, 4)}, check_seeds=2, **small)
        >>> found.after.worlds
        2
    """
    if resume and out is None:
        raise EcogymError("To resume, give the search's scenario file as `out`.")
    whole_number("workers", workers, 1)
    if out is not None and _is_same_file(scenario, out):
        raise EcogymError(f"{out} is the scenario itself, which a resumed search would need.")
    outputs = None if out is None else Outputs(out, resume=resume, overwrite=overwrite)
    with ExitStack() as held:
        if outputs:
            held.enter_context(outputs.claimed())
        earlier = start.earlier(outputs.folder, BalanceSearch.name) if outputs and resume else None
        if earlier:
            known = BalanceSettings.model_fields
            settings = {key: it for key, it in earlier.settings.items() if key in known} | settings
            seed = earlier.seed if seed is None else seed
        options = BalanceSettings.parse(settings, "The balancer's settings")
        seed = whole_number("The seed", 0 if seed is None else seed, 0, MAX_RUN_SEED)
        search = BalanceSearch(Scenario.load(scenario), deciders, options, seed, outputs)
        _require_a_start(search)
        if ray is not None:
            held.enter_context(ray_running(ray))  # once, for the search and the check
        if outputs:
            outputs.prepare(is_new=earlier is None)
            if resume and not earlier:
                print(f"ecogym: {out} has no search to resume, so one begins.", file=sys.stderr)
            start.record(outputs.folder, search, seed, options.epochs)
        outcome = evolve(
            search,
            options.epochs,
            seed=seed,
            out=outputs.folder if outputs else None,
            resume=outputs is not None,
            workers=workers,
            ray=ray,
            progress=progress,
        )
        winner = search.winner(outcome)
        checks = _checks(search, winner, workers, ray, progress) if options.check_seeds else None
        balanced = _report(search, outcome, checks or (None, None))
        if outputs:
            write_json(outputs.summary, balanced.summary())
    return balanced


def _is_same_file(scenario: ScenarioLike, out: PathLike) -> bool:
    return isinstance(scenario, str | Path) and Path(scenario).resolve() == Path(out).resolve()


def _require_a_start(search: BalanceSearch) -> None:
    """Refuse at once what would otherwise fail in every run."""
    counts = Simulation(search.original, 0, search.trial.deciders).populations()
    varied = {locus.name for locus in search.encoding.loci}
    for kind in search.trial.kinds:
        if counts[kind] < search.options.min_population and f"{kind}.count" not in varied:
            raise EcogymError(f"min_population is above the {counts[kind]} {kind} at the start.")


def _checks(
    search: BalanceSearch, winner: Scenario, workers: int, ray: str | None, progress: bool
) -> tuple[Check, Check]:
    """The original and the winner, on the same worlds, none of which any search uses."""
    seeds = [evaluation_seed(number) for number in range(search.options.check_seeds)]
    worlds = [(scenario, seed) for scenario in (search.original, winner) for seed in seeds]
    trial, fates = search.trial._replace(min_population=1, stop_early=True), []
    with (
        job_pool(workers, ray) as spread,
        reporting("Checking on fresh worlds", len(worlds), show=progress) as report,
    ):
        for fate in spread(trial.run, worlds):
            fates.append(fate)
            report(len(fates))
    return Check.of(fates[: len(seeds)]), Check.of(fates[len(seeds) :])


def _report(
    search: BalanceSearch, outcome: Outcome[Vector], checks: Sequence[Check | None]
) -> Balanced:
    def total(column: str) -> int:
        return int(sum(row[column] for row in outcome.history))

    best = zip(search.encoding.loci, outcome.best.tolist(), strict=True)
    values = {locus.name: (locus.original, locus.setting(value)) for locus, value in best}
    return Balanced(
        scenario=search.winner(outcome),
        score=outcome.best_fitness,
        epochs=len(outcome.history),
        stopped_by=search.stop_reason(outcome) or "epochs",
        runs=total("runs"),
        runs_stopped_early=total("runs_stopped_early"),
        refused=total("refused"),
        run_seconds=outcome.seconds,
        before=checks[0],
        after=checks[1],
        changes={name: (old, new) for name, (old, new) in values.items() if old != new},
    )
