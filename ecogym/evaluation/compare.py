"""`ecogym.evaluate`: the same unseen worlds for every policy."""

from __future__ import annotations  # or help() spells out every alias

import functools
import itertools
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from ecogym.deciders.layouts import PRIORITY
from ecogym.deciders.loading import PolicyLike, load_policy
from ecogym.deciders.policy import Layout, Policy
from ecogym.deciders.roster import require_mapping
from ecogym.errors import EcogymError, whole_number
from ecogym.evaluation.advice import advice_on
from ecogym.evaluation.conditions import Condition, id_among, in_ecosystem, in_env, require_unset
from ecogym.evaluation.homes import trained_as
from ecogym.evaluation.labels import custom_label, unused
from ecogym.evaluation.report import Comparison, Report
from ecogym.evaluation.trials import Result, run_trial
from ecogym.runtime.jobs import job_pool
from ecogym.runtime.progress import progress as reporting
from ecogym.scenario.scenario import Scenario, ScenarioLike
from ecogym.seeds import evaluation_seed
from ecogym.world.mechanisms.base import Mechanism, declarations

Policies: TypeAlias = (
    PolicyLike | Sequence[PolicyLike] | Mapping[str, PolicyLike | Sequence[PolicyLike]]
)
MAX_WORLDS = 100_000


def evaluate(
    policies: Policies,
    against: Policies | None = None,
    on: ScenarioLike | Sequence[ScenarioLike] = "meadow",
    seeds: int | None = None,
    *,
    species: str | None = None,
    duration: float | str | None = None,
    invasion: bool = False,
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
            Each is a policy, its name or its path, or a function.
        against: Likewise. The first is the baseline. By default the scripted policy that fits.
        on: A scenario or a single-agent id, or several for a comparison on each.
        seeds: How many worlds. By default 20 ecosystems or 1,000 arenas.
        species: Which the policies drive in a scenario. By default the one that they were
            trained as, or else its first.
        duration: Of each ecosystem, in seconds or as text such as "30min". By default 2 hours.
        invasion: Whether each policy shares its species with the baseline, which also meets itself.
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
    """
    places = [on] if not isinstance(on, Sequence) or isinstance(on, str) else list(on)
    rules = [it.mechanism for it in declarations(mechanisms)]
    usual = functools.cache(lambda: _trained_as(policies))
    scenarios = {n: Scenario.load(it) for n, it in enumerate(places, 1) if id_among(it) is None}
    conditions = []
    for (number, place), others in itertools.product(
        enumerate(places, 1), _line_ups(deciders or {})
    ):
        if (env_id := id_among(place)) is not None:
            given = {"species": species, "duration": duration, "invasion": invasion}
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
                    scenarios[number], where, species, duration, others, invasion, usual(), rules
                )
            )
    if not conditions:
        raise EcogymError("There is nothing to evaluate on.")
    count = min(it.usual_worlds for it in conditions) if seeds is None else seeds
    count = whole_number("seeds", count, 1, MAX_WORLDS)
    worlds = [evaluation_seed(first_seed + number) for number in range(count)]

    plans = [_Plan(condition, policies, against, worlds) for condition in conditions]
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
        baselines = _groups(
            condition.usual_baseline if against is None else against, condition.layout
        )
        candidates = _groups(policies, condition.layout)
        if not baselines:
            baselines = {label: candidates.pop(label) for label in list(candidates)[:1]}
        if not baselines:
            raise EcogymError("There is no policy to evaluate.")
        self.baseline = next(iter(baselines))
        self.groups = {}
        for label, runs in candidates.items():
            clashes = label in baselines and not _are_alike(runs, baselines[label])
            self.groups[f"{label} (candidate)" if clashes else label] = runs
        self.groups |= baselines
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
        worlds = f"{self.worlds:,} unseen world{'s' * (self.worlds > 1)}"
        title = f"{self.condition.title.replace('{baseline}', self.baseline)}, {worlds}"
        advice = tuple(advice_on(self.groups, found))
        title = unused(title, other_titles, " #")
        return Comparison(title, found, self.baseline, advice, self.condition.place)


def _are_alike(runs: list[Policy], others: list[Policy]) -> bool:
    return len(runs) == len(others) and all(map(Policy._is_like, runs, others))


def _listed(sources: Any) -> list[Any]:
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def _groups(policies: Policies, layout: Layout) -> dict[str, list[Policy]]:
    """The training runs under each label."""
    if isinstance(policies, Mapping):
        groups = {
            it: [load_policy(run, layout) for run in _listed(runs)] for it, runs in policies.items()
        }
        if not all(groups.values()):
            raise EcogymError("Each label needs at least one policy.")
        return groups
    groups = {}
    for policy in (load_policy(source, layout) for source in _listed(policies)):
        groups[unused(policy.name, groups)] = [policy]
    return groups


def _trained_as(policies: Policies) -> str | None:
    """The one species that the policies' cards name."""
    runs = itertools.chain(*_groups(policies, PRIORITY).values())
    named = set(map(trained_as, runs)) - {None}
    return named.pop() if len(named) == 1 else None


def _line_ups(deciders: Mapping[str, Any]) -> list[dict[str, Policy]]:
    """Every way of taking one of the policies given for each other species."""
    require_mapping(deciders)
    choices = [[load_policy(it) for it in _listed(sources)] for sources in deciders.values()]
    return [dict(zip(deciders, line_up, strict=True)) for line_up in itertools.product(*choices)]
