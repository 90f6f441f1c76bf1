"""Where and as what a policy was trained, by its card and its layout."""

from typing import Any

from ecogym.ant.layout import ANT
from ecogym.deciders.layouts import drives_joints
from ecogym.deciders.policy import Policy
from ecogym.envs.registry import ANT_ID, ARENA_IDS, SINGLE_AGENT
from ecogym.suite import SUITE_NAMES


def trained_in(policy: Policy) -> tuple[str, dict[str, Any]] | None:
    """The single-agent id that it learned in, with its options, if that is known."""
    recipe = policy.card.get("recipe", {})
    if recipe.get("env") in SINGLE_AGENT:
        return recipe["env"], dict(recipe.get("options", {}))
    if drives_joints(policy.layout):
        return f"Creature{policy.layout.name.removeprefix('creature-').title()}-v0", {}
    return (ANT_ID, {}) if policy.layout == ANT else None


def task_id_of(policy: Policy) -> str | None:
    """The task of the suite that it was trained on, or whose script it is."""
    for task_id, name in SUITE_NAMES.items():
        if policy.card.get("task") == task_id or policy.name == f"{name}-script":
            return task_id
    return None


def trained_as(policy: Policy) -> str | None:
    """The one species that its card names."""
    match policy.card:
        case {"species": str(name)}:
            return name
        case {"recipe": {"options": {"species": str(name) | [str(name)]}}}:
            return name.strip().lower()
        case {"recipe": {"env": str(env_id)}} if env_id in ARENA_IDS:
            return str(SINGLE_AGENT[env_id].options["species"])
    return None
