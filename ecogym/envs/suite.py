"""The options of the suite's ids, which are their tasks' unless the user gives others."""

from collections.abc import Callable, Mapping
from typing import Any

from ecogym.deciders.roster import by_species
from ecogym.envs.options import env_options
from ecogym.errors import EcogymError, require_known_options
from ecogym.scenario.scenario import Scenario
from ecogym.tasks.suite.task import task_of


def task_options(
    task_id: str, given: Mapping[str, Any], *takers: Callable[..., object]
) -> dict[str, Any]:
    """The arguments of `Worlds`, with any others that are `given` and that one of `takers` has.

    An option replaces the task's, but `deciders` does so species by species. Where the task names
    no decider for the agents' species, its animals without a seat follow the task's script.
    """
    task, options = task_of(task_id), env_options(given)
    if (control := options.pop("control", False)) not in (True, False):
        raise EcogymError(f"control must be True or False, not {control!r}.")
    require_known_options(options, *takers, taken=["control"])
    own: dict[str, Any] = task.options(control) | {"duration": None} | options
    if own["seats"] is None:
        own["seats"] = {task.species: task.seats}
    known = Scenario.load(own["scenario"]).species
    usual = {task.species: task.script} | task.deciders
    deciders = {name: it for name, it in usual.items() if name in known}
    return own | {"deciders": deciders | by_species(options.get("deciders"), known)}
