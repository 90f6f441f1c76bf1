"""From one of RLlib's algorithms or modules to a policy that runs without it."""

from typing import Any

import gymnasium
import numpy as np
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.impala import IMPALA
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModule

from ecogym.deciders.frames import Frames
from ecogym.deciders.policy import Layout
from ecogym.deciders.scoring import ScoringPolicy
from ecogym.errors import EcogymError
from ecogym.training.actors import copied, policy_of, require_spaces
from ecogym.training.inspection import (
    inspected,
    layout_of,
    limits_of,
    observation_space_of,
    require_no_lost_wrapper,
)
from ecogym.training.rllib.actors import ModuleActor
from ecogym.training.rllib.connectors import changes_of

_DEFAULT_FILTER_CLIP = 10.0


def from_rllib(
    model: Any, env: Any, name: str | None = None, *, deterministic: bool = True
) -> ScoringPolicy:
    """`model` is an algorithm or a module. Of several modules, the one called `name` is taken.

    Connectors and wrappers are not part of a module, so only an algorithm shows them.
    """
    layout, inspections, normalisation, frames = layout_of(env), [inspected(env)], None, None
    if isinstance(model, Algorithm):
        module, (normalisation, frames) = _trained_module(model, name), changes_of(model)
        group: Any = model.env_runner_group
        inspections = group.foreach_env_runner(lambda runner: inspected(runner.env)) + inspections
    else:
        module = model[_chosen(model, name)] if isinstance(model, MultiRLModule) else model
    require_no_lost_wrapper(*inspections, way_out="as_policy(algorithm.get_module(), env)")
    stacks = [it.frames for it in inspections if it.frames]
    if frames and stacks:
        raise EcogymError("A policy file holds one stack of frames, and this model has two.")
    frames = stacks[0] if stacks else frames
    require_spaces(module, layout, frames)
    if not isinstance(model, Algorithm):
        _require_no_connector(module, env, frames)
    policy = policy_of(ModuleActor(module, deterministic), layout, frames, normalisation)
    if rewards := [it.reward for it in inspections if it.reward]:
        policy.card["reward"] = rewards[0]
    return policy


def from_module(module: Any, layout: Layout) -> ScoringPolicy:
    """A policy that takes the observations that `module` itself takes."""
    return policy_of(ModuleActor(module, deterministic=True), layout)


def _trained_module(algorithm: Any, name: str | None) -> Any:
    """A module with the learner's weights. Under IMPALA and APPO, a runner's are out of date."""
    learners = algorithm.learner_group
    module_id = _chosen(algorithm.config.policies, name)
    is_stopped = learners._is_shut_down
    if is_stopped and (
        algorithm.env_runner is None or (learners.is_remote and isinstance(algorithm, IMPALA))
    ):
        raise EcogymError("This algorithm's weights are gone. Export it before algorithm.stop().")
    module = algorithm.get_module(module_id)
    if not (is_stopped and learners.is_remote):
        module = copied(module)
        module.set_state(learners.get_weights([module_id])[module_id])
    return module


def _chosen(modules: Any, name: str | None) -> str:
    ids: list[str] = sorted(modules.keys() if hasattr(modules, "keys") else modules)
    if name is not None and name in ids:
        return name
    if len(ids) > 1:
        raise EcogymError(
            f"This model has the modules {', '.join(ids)}. Name one of them, as in "
            f"as_policy(algorithm, env, name={ids[0]!r})."
        )
    return ids[0]


def _require_no_connector(module: Any, env: Any, frames: Frames | None) -> None:
    """Refuse a module that may have been trained on other observations than `env`'s."""
    has_connectors = getattr(module, "has_added_connectors", None)  # known to ecogym's runners
    own, space = module.observation_space, observation_space_of(env)
    if has_connectors or not np.allclose(
        [own.low.ravel(), own.high.ravel()], limits_of(env, frames)
    ):
        raise EcogymError(
            "This module was trained behind a connector or a wrapper, such as MeanStdFilter. "
            "Give as_policy the algorithm, so that it can keep the normalisation."
        )
    # A filter gives a module a new space, which for a creature equals the raw one.
    filtered = gymnasium.spaces.Box(-_DEFAULT_FILTER_CLIP, _DEFAULT_FILTER_CLIP, space.shape)
    if has_connectors is None and space == filtered and own is not space:
        raise EcogymError(
            "This module does not show whether it was trained behind a MeanStdFilter. "
            "Give as_policy the algorithm, so that it can keep any normalisation."
        )
