"""Who takes part in tasks of the suite. An entrant has training runs for each task."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ecogym.deciders.loading import PolicyLike, load_policy, policy_names, suite_folders
from ecogym.deciders.policy import Policy
from ecogym.errors import EcogymError, choose, unknown
from ecogym.evaluation.groups import Policies, are_alike, joined, listed
from ecogym.evaluation.labels import unused
from ecogym.suite import SUITE
from ecogym.tasks.suite.task import Task

SCRIPT, RANDOM = "script", "random"
UNNAMED = "entrant"  # the label of a dict from ids to policies
_RUN_FILE = "policy.safetensors"  # in the folder of a training run

Entrant: TypeAlias = dict[str, list[Policy]]
"""By id."""


class LineUp(NamedTuple):
    """The entrants by their labels, and the labels of three of them."""

    entrants: dict[str, Entrant]
    baseline: str
    script: str
    random: str = RANDOM


def line_up(policies: Policies, against: Policies | None, tasks: Sequence[Task]) -> LineUp:
    """All that were asked for, loaded and checked, and the two anchors."""
    candidates = _entrants(policies, tasks)
    baselines = {} if against is None else _entrants(against, tasks)
    script = tasks[0].script if len(tasks) == 1 and SCRIPT not in candidates | baselines else SCRIPT
    anchors = {script: _entrant(SCRIPT, tasks), RANDOM: _entrant(RANDOM, tasks)}
    baselines = joined(baselines, anchors, _are_alike)
    return LineUp(joined(candidates, baselines, _are_alike), next(iter(baselines)), script)


def first_run(source: PolicyLike, task: Task) -> Policy:
    """A policy that fits the task, or an entrant's first for it."""
    return _entrant(source, [task])[task.id][0]


def _policy_for(task: Task, source: PolicyLike) -> Policy:
    """One policy, which must have the layout of the task or of its control."""
    policy = load_policy(task.script if _name_of(source) == SCRIPT else source, task.layout())
    own, control = task.layout(), task.layout(control=True)
    if policy.layout not in (own, control):
        is_file = isinstance(source, str | os.PathLike) and _name_of(source) is None
        where = f" in {source}" if is_file else ""
        also = f", and its control has {control}" if control != own else ""
        raise EcogymError(
            f"Policy {policy.name!r}{where} has the layout {policy.layout}, but {task.id} has "
            f"{own}{also}."
        )
    if (home := policy.card.get("task", task.id)) != task.id and _is_found(source, task):
        raise EcogymError(f"{source} is named as a run of {task.id}, but was trained on {home}.")
    return policy


def _is_found(source: object, task: Task) -> bool:
    """Whether it is a file that has the name by which a folder's runs of the task are found."""
    return isinstance(source, Path) and _is_of(task, _run_name(source))


def _run_name(path: Path) -> str:
    return path.parent.name if path.name == _RUN_FILE else path.stem


def _pooled(task: Task, sources: Sequence[PolicyLike]) -> list[Policy]:
    runs = [_policy_for(task, it) for it in sources]
    if odd := [n for n, it in enumerate(runs) if it.layout != runs[0].layout]:
        raise EcogymError(
            f"{sources[0]} and {sources[odd[0]]} would count as runs of one learner, but one has "
            f"the layout of {task.id} and the other that of its control. Keep them apart."
        )
    return runs


def _are_alike(one: Entrant, other: Entrant) -> bool:
    return all(are_alike(one[it], other[it]) for it in one)


def _entrants(given: Policies, tasks: Sequence[Task]) -> dict[str, Entrant]:
    if isinstance(given, Mapping):
        ids = [str(key).strip().casefold() in map(str.casefold, SUITE) for key in given]
        # On one task, an id may be just the label of a run beside others.
        if any(ids) and (all(ids) or len(tasks) > 1):
            return {UNNAMED: _entrant(given, tasks)}
        return {label: _entrant(sources, tasks) for label, sources in given.items()}
    entrants: dict[str, Entrant] = {}
    for source in listed(given):
        entrant = _entrant(source, tasks)
        if isinstance(source, Mapping):
            label = UNNAMED
        elif _is_for_all_tasks(source):
            label = _name_of(source) or os.fspath(source)
        else:
            label = entrant[tasks[0].id][0].name
        entrants[unused(label, entrants)] = entrant
    return entrants


def _entrant(sources: Any, tasks: Sequence[Task]) -> Entrant:
    """The runs of several sources are pooled."""
    parts = [_sources_by_id(it, tasks) for it in listed(sources)]
    if not parts:
        raise EcogymError("Each label needs at least one policy.")
    return {it.id: _pooled(it, [run for part in parts for run in part[it.id]]) for it in tasks}


def _name_of(source: object) -> str | None:
    """If it is the name of an entrant or a policy. As for `load_policy`, that hides a path."""
    name = source.strip().lower() if isinstance(source, str) else None
    return name if name in _names() else None


def _names() -> list[str]:
    return [SCRIPT, *suite_folders(), *policy_names()]


def _is_for_all_tasks(source: object) -> bool:
    return _name_of(source) in (SCRIPT, RANDOM) or _folder_of(source) is not None


def _folder_of(source: object) -> Path | None:
    """If it is a folder of many policies, and not that of one training run."""
    if name := _name_of(source):
        return suite_folders().get(name)
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(source)
    if not path.exists() and not path.suffix:
        if len(path.parts) > 1:
            raise EcogymError(f"There is no policy or folder at {path}.")
        raise unknown("policy, entrant or folder", str(source), _names())
    return path if path.is_dir() and not (path / _RUN_FILE).exists() else None


def _sources_by_id(source: Any, tasks: Sequence[Task]) -> dict[str, list[Any]]:
    if isinstance(source, Mapping):
        found = {choose("task", key, SUITE): listed(runs) for key, runs in source.items()}
        if lacking := [it.id for it in tasks if not found.get(it.id)]:
            raise EcogymError(f"The dict of policies has none for {', '.join(lacking)}.")
        return found
    if folder := _folder_of(source):
        return _runs_in(folder, tasks)
    if len(tasks) == len(SUITE) and not _is_for_all_tasks(source):
        name = source if isinstance(source, str | os.PathLike) else load_policy(source).name
        raise EcogymError(
            f"{name} is one policy, and the suite needs one for each task. Give a folder that "
            f"holds them, such as {tasks[0].name}.safetensors for {tasks[0].id}, or evaluate it "
            "on its own task."
        )
    return {it.id: [source] for it in tasks}


def _runs_in(folder: Path, tasks: Sequence[Task]) -> dict[str, list[Any]]:
    paths = sorted(folder.iterdir(), key=_by_number) if folder.is_dir() else []
    files = [it / _RUN_FILE if it.is_dir() else it for it in paths]
    files = [it for it in files if it.suffix.lower() == ".safetensors" and it.exists()]
    found = {it.id: [path for path in files if _is_found(path, it)] for it in tasks}
    if lacking := [it for it in tasks if not found[it.id]]:
        raise EcogymError(
            f"{folder} has no policy for {', '.join(it.id for it in lacking)}. It was searched for "
            f"NAME.safetensors, NAME-*.safetensors, NAME/{_RUN_FILE} and NAME-*/{_RUN_FILE}, where "
            f"NAME is the id or {', '.join(it.name for it in lacking)}."
        )
    return found


def _is_of(task: Task, name: str) -> bool:
    return f"{name.lower().replace('_', '-')}-".startswith((f"{task.name}-", f"{task.id.lower()}-"))


def _by_number(path: Path) -> tuple[str, str]:
    """So that run 10 comes after run 9."""
    return re.sub(r"[0-9]+", lambda it: it[0].zfill(20), path.stem.lower()), path.name
