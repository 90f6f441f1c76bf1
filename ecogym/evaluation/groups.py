"""The policies of an evaluation, as training runs under labels."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from ecogym.deciders.loading import PolicyLike, load_policy
from ecogym.deciders.policy import Layout, Policy
from ecogym.errors import EcogymError
from ecogym.evaluation.labels import unused

Runs: TypeAlias = PolicyLike | Sequence[PolicyLike]
Policies: TypeAlias = Runs | Mapping[str, Runs | Mapping[str, Runs]]
Group = TypeVar("Group")


def listed(sources: Any) -> list[Any]:
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def groups_of(policies: Policies, layout: Layout) -> dict[str, list[Policy]]:
    """The training runs under each label."""
    if isinstance(policies, Mapping):
        groups = {
            it: [load_policy(run, layout) for run in listed(runs)] for it, runs in policies.items()
        }
        if not all(groups.values()):
            raise EcogymError("Each label needs at least one policy.")
        return groups
    groups = {}
    for policy in (load_policy(source, layout) for source in listed(policies)):
        groups[unused(policy.name, groups)] = [policy]
    return groups


def are_alike(runs: list[Policy], others: list[Policy]) -> bool:
    return len(runs) == len(others) and all(map(Policy._is_like, runs, others))


def joined(
    candidates: dict[str, Group], baselines: dict[str, Group], alike: Callable[[Group, Group], bool]
) -> dict[str, Group]:
    """A candidate gives way to a baseline of the same label, and is kept apart if they differ."""
    groups = {}
    for label, runs in candidates.items():
        clashes = label in baselines and not alike(runs, baselines[label])
        groups[unused(f"{label} (candidate)", baselines) if clashes else label] = runs
    return groups | baselines
