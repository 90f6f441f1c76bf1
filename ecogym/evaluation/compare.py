"""`ecogym.evaluate`: the same unseen worlds for every policy."""

from __future__ import annotations  # or help() spells out every alias

import functools
import itertools
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ecogym.deciders.layouts import PRIORITY
from ecogym.deciders.loading import PolicyLike, load_policy
from ecogym.deciders.policy import Policy
from ecogym.deciders.roster import require_mapping
from ecogym.errors import EcogymError, whole_number
from ecogym.evaluation.advice import advice_on
from ecogym.evaluation.comparison import Comparison
from ecogym.evaluation.conditions import (
    WHOLE_SUITE,
    Condition,
    id_among,
    in_ecosystem,
    in_env,
    invading_share,
    require_unset,
)
from ecogym.evaluation.groups import Policies, are_alike, groups_of, joined, listed
from ecogym.evaluation.homes import trained_as
from ecogym.evaluation.labels import custom_label, unseen_worlds, unused
from ecogym.evaluation.report import Report
from ecogym.evaluation.suite.entrants import line_up
from ecogym.evaluation.suite.held_out import USUAL_WORLDS, require_unchanged, tasks_among
from ecogym.evaluation.suite.plan import TaskPlan
from ecogym.evaluation.trials import Result, run_trial
from ecogym.runtime.jobs import job_pool
from ecogym.runtime.progress import progress as reporting
from ecogym.scenario.scenario import Scenario, ScenarioLike
from ecogym.seeds import evaluation_seed
from ecogym.tasks.suite.task import Task
from ecogym.world.mechanisms.base import Mechanism, declarations

MAX_WORLDS = 100_000


def evaluate(
    policies: Policies,
    against: Policies | None = None,
    on: ScenarioLike | Sequence[ScenarioLike] = "meadow",
    seeds: int | None = None,
    *,
    species: str | None = None,
    duration: float | str | None = None,
    invasion: bool | float = False,
    deciders: Mapping[str, PolicyLike | Sequence[PolicyLike]] | None = None,
    options: Mapping[str, Any] | None = None,
    mechanisms: Iterable[Mechanism] | None = None,
    first_seed: int = 0,
    workers: int = 1,
    ray: str | None = None,
    progress: bool = False,
) -> Report:
    """Compare policies with baselines on paired worlds that no training run uses.

    Args:
        policies: One, several, or a dict from a label to the policies of several training runs.
            Each is a policy, its name or its path, or a function. On tasks of the suite each may
            also be an entrant, which has policies for every task: "script", "random", "learned",
            "control", a folder of training runs, or a dict from each id to its policies.
        against: Likewise. The first is the baseline. By default the scripted policy that fits.
        on: A scenario, a single-agent id or a task of the suite, or several for a comparison on
            each. "suite" is all of its tasks. A task is always played by its script and by
            `random` too, whose means are 1 and 0 of its "normalised" score.
        seeds: How many worlds. By default 20 ecosystems, 1,000 arenas, or 256 of each task.
        species: Which the policies drive in a scenario. By default the one that they were
            trained as, or else its first.
        duration: Of each ecosystem, in seconds or as text such as "30min". By default 2 hours.
        invasion: The share of its species with which each policy starts, beside the baseline,
            which also meets itself. True is a half.
        deciders: Policies for other species. Several for one species give a comparison each.
        options: For an id, its arguments.
        mechanisms: Rules of your own, which hold in every world.
        first_seed: Where among the unseen worlds to start.
        workers: How many local processes share the work. The results do not depend on it.
        ray: The address of a Ray cluster to share it instead, or "local".
        progress: Whether to show it on stderr.

    Returns:
        A `Report`. Print it for the tables, read `scores[policy][score]` for a mean with its 95%
        interval, or `save` it as JSON, CSV and plots.

    Raises:
        EcogymError: If a policy does not fit, or an argument is not for that kind of place.

    Example:
        >>> report = ecogym.evaluate("rabbit-priority", "fsm", on="RabbitPriority-v0", seeds=20)
        >>> mean, low, high = report.scores["rabbit-priority"]["success"]
        >>> report = ecogym.evaluate("random", on="Forage-v0", seeds=2)
        >>> mean, low, high = report.scores["random"]["normalised"]
    """
    places = [on] if not isinstance(on, Sequence) or isinstance(on, str) else list(on)
    rules = [it.mechanism for it in declarations(mechanisms)]
    share, ids = invading_share(invasion), [id_among(it) for it in places]
    if tasks := tasks_among(ids):
        require_unchanged(
            WHOLE_SUITE if WHOLE_SUITE in ids else tasks[0].id,
            species=species,
            duration=duration,
            invasion=share,
            deciders=deciders or None,
            options=options or None,
            mechanisms=rules or None,
        )
    usual = functools.cache(lambda: _trained_as(policies))
    scenarios = {n: Scenario.load(it) for n, it in enumerate(places, 1) if ids[n - 1] is None}
    conditions: list[Condition | Task] = []
    for (number, place), others in itertools.product(
        enumerate(places, 1), _line_ups(deciders or {})
    ):
        if own_tasks := tasks_among([env_id := ids[number - 1]]):
            conditions += [it for it in own_tasks if it not in conditions]
        elif env_id is not None:
            given = {"species": species, "duration": duration, "invasion": share}
            require_unset("scenarios", f"{env_id} is an environment", **given)
            conditions.append(
                in_env(
                    env_id, {**(options or {}), **({"mechanisms": rules} if rules else {})}, others
                )
            )
        elif options:
            raise EcogymError("options are for environments, and not for scenarios.")
        else:
            where = custom_label(number, scenarios) if isinstance(place, Scenario) else str(place)
            conditions.append(
                in_ecosystem(
                    scenarios[number], where, species, duration, others, share, usual(), rules
                )
            )
    if not conditions:
        raise EcogymError("There is nothing to evaluate on.")
    if seeds is None:
        seeds = min(USUAL_WORLDS if isinstance(it, Task) else it.usual_worlds for it in conditions)
    count = whole_number("seeds", seeds, 1, MAX_WORLDS)
    worlds = [evaluation_seed(first_seed + number) for number in range(count)]

    entrants = functools.cache(lambda: line_up(policies, against, tasks))
    plans = [
        TaskPlan(it, entrants(), worlds)
        if isinstance(it, Task)
        else _Plan(it, policies, against, worlds)
        for it in conditions
    ]
    trials = [trial for plan in plans for trial in plan.trials]
    results: list[Result] = []
    with (
        job_pool(workers, ray) as spread,
        reporting("Evaluating", len(trials), show=progress) as report,
    ):
        for done, batch in enumerate(spread(run_trial, trials), 1):
            results += batch
            report(done)
    unclaimed = iter(results)
    comparisons: list[Comparison] = []
    for plan in plans:
        comparisons.append(plan.comparison(unclaimed, {it.title for it in comparisons}))
    return Report(comparisons, worlds)


class _Plan:
    """The trials of one comparison."""

    def __init__(
        self, condition: Condition, policies: Policies, against: Policies | None, worlds: list[int]
    ) -> None:
        self.condition, self.worlds = condition, len(worlds)
        baselines = groups_of(
            condition.usual_baseline if against is None else against, condition.layout
        )
        candidates = groups_of(policies, condition.layout)
        if not baselines:
            baselines = {label: candidates.pop(label) for label in list(candidates)[:1]}
        if not baselines:
            raise EcogymError("There is no policy to evaluate.")
        self.baseline = next(iter(baselines))
        self.groups = joined(candidates, baselines, are_alike)
        resident, size = baselines[self.baseline][0], condition.worlds_per_trial
        self.trials = [
            condition.trial(policy, tuple(worlds[start : start + size]), resident)
            for runs in self.groups.values()
            for policy in runs
            for start in range(0, len(worlds), size)
        ]

    def comparison(self, results: Iterator[Result], other_titles: Container[str]) -> Comparison:
        found = {
            label: [list(itertools.islice(results, self.worlds)) for _ in runs]
            for label, runs in self.groups.items()
        }
        worlds = unseen_worlds(self.worlds)
        title = f"{self.condition.title.replace('{baseline}', self.baseline)}, {worlds}"
        advice = tuple(advice_on(self.groups, found))
        title = unused(title, other_titles, " #")
        return Comparison(title, found, self.baseline, advice, self.condition.place)


def _trained_as(policies: Policies) -> str | None:
    """The one species that the policies' cards name."""
    runs = itertools.chain(*groups_of(policies, PRIORITY).values())
    named = set(map(trained_as, runs)) - {None}
    return named.pop() if len(named) == 1 else None


def _line_ups(deciders: Mapping[str, Any]) -> list[dict[str, Policy]]:
    """Every way of taking one of the policies given for each other species."""
    require_mapping(deciders)
    choices = [[load_policy(it) for it in listed(sources)] for sources in deciders.values()]
    return [dict(zip(deciders, line_up, strict=True)) for line_up in itertools.product(*choices)]
