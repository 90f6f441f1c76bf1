"""From one of RLlib's algorithms or modules to a policy that runs without it."""

import copy
from typing import Any

import gymnasium
import torch
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.dqn.torch.default_dqn_torch_rl_module import DefaultDQNTorchRLModule
from ray.rllib.algorithms.impala import IMPALA
from ray.rllib.algorithms.ppo.torch.default_ppo_torch_rl_module import DefaultPPOTorchRLModule
from ray.rllib.algorithms.sac.torch.default_sac_torch_rl_module import DefaultSACTorchRLModule
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModule

from ecogym.deciders.network import Layer, NetworkPolicy
from ecogym.deciders.policy import Layout
from ecogym.errors import EcogymError
from ecogym.training.inspection import (
    inspected,
    layout_of,
    observation_space_of,
    require_no_unknown_wrapper,
)
from ecogym.training.networks import (
    Normalisation,
    activated,
    dense_layers,
    network_policy,
    normalised,
    probe_batch,
    require_same_outputs,
)
from ecogym.training.rllib.connectors import filter_of
from ecogym.training.rllib.modules import CLIP, NormalisingPPOModule

_DEFAULT_FILTER_CLIP = 10.0


def from_rllib(model: Any, env: Any, name: str | None = None) -> NetworkPolicy:
    """`model` is an algorithm or a module. Of several modules, the one called `name` is taken.

    Connectors and wrappers are not part of a module, so only an algorithm shows them.
    """
    layout, inspections, normalisation = layout_of(env), [inspected(env)], None
    if isinstance(model, Algorithm):
        module, normalisation = _trained_module(model, name), filter_of(model)
        group: Any = model.env_runner_group
        inspections = group.foreach_env_runner(lambda runner: inspected(runner.env)) + inspections
    else:
        module = model[_chosen(model, name)] if isinstance(model, MultiRLModule) else model
    require_no_unknown_wrapper(*inspections, way_out="as_policy(algorithm.get_module(), env)")
    policy = from_module(module, layout)
    if not isinstance(model, Algorithm):
        _require_no_connector(module, observation_space_of(env))
    if normalisation is not None and policy.centre is not None:
        raise EcogymError("A policy file holds one normalisation, and this model has two.")
    policy = normalised(policy, normalisation)
    if rewards := [it.reward for it in inspections if it.reward]:
        policy.card["reward"] = rewards[0]
    return policy


def from_module(module: Any, layout: Layout) -> NetworkPolicy:
    """A policy that takes the observations that `module` itself takes."""
    name, layers = _network(module, layout)
    policy = network_policy(name, layout, layers)
    if isinstance(module, NormalisingPPOModule):
        mean, deviation = (
            it.cpu().numpy() for it in (module.moments.mean, module.moments.deviation)
        )
        policy = normalised(policy, Normalisation(mean, deviation, CLIP))
    _check(policy, module)
    return policy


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
        module = copy.deepcopy(module)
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


def _require_no_connector(module: Any, space: Any) -> None:
    """Refuse a module that may have been trained on other observations than those in `space`."""
    has_connectors = getattr(module, "has_added_connectors", None)  # known to ecogym's runners
    if has_connectors or module.observation_space != space:
        raise EcogymError(
            "This module was trained behind a connector or a wrapper, such as MeanStdFilter. "
            "Give as_policy the algorithm, so that it can keep the normalisation."
        )
    # A filter gives a module a new space, which for a creature equals the raw one.
    filtered = gymnasium.spaces.Box(-_DEFAULT_FILTER_CLIP, _DEFAULT_FILTER_CLIP, space.shape)
    if has_connectors is None and space == filtered and module.observation_space is not space:
        raise EcogymError(
            "This module does not show whether it was trained behind a MeanStdFilter. "
            "Give as_policy the algorithm, so that it can keep any normalisation."
        )


def _network(module: Any, layout: Layout) -> tuple[str, list[Layer]]:
    parts: Any = module  # untyped, as RLlib does not declare these attributes
    if isinstance(module, DefaultPPOTorchRLModule):
        encoder = getattr(parts.encoder, "actor_encoder", None) or parts.encoder.encoder
        name, stack = "ppo", [encoder, parts.pi]
    elif isinstance(module, DefaultDQNTorchRLModule) and parts.num_atoms == 1:
        name, stack = "dqn", [parts.encoder, parts.af]  # the value stream changes no choice
    elif isinstance(module, DefaultSACTorchRLModule):
        name, stack = "sac", [parts.pi_encoder, parts.pi]
    else:
        raise EcogymError(
            "as_policy knows RLlib's default modules for PPO, APPO, IMPALA, SAC and DQN with one "
            f"atom, and not this {type(module).__name__}. Wrap it in a function instead."
        )
    if parts.is_stateful():
        raise EcogymError("A policy file cannot hold a recurrent network.")
    *layers, last = dense_layers(stack)
    if hasattr(parts.action_space, "n") != layout.discrete:
        raise EcogymError(
            f"The model acts in {parts.action_space}, but the environment has the layout {layout}."
        )
    if layout.discrete:
        return name, [*layers, last]
    controls = parts.action_space.shape[0]  # the means come first, and any deviations after them
    layers.append(Layer(last.weights[:, :controls], last.biases[:controls], last.activation))
    return name, activated(layers, "tanh") if name == "sac" else layers


@torch.no_grad()
def _check(policy: NetworkPolicy, module: Any) -> None:
    space, discrete = module.observation_space, policy.layout.discrete
    probe = probe_batch(policy.layout, space.low, space.high)
    batch = {Columns.OBS: torch.as_tensor(probe[0], device=next(module.parameters()).device)}
    outputs = module.forward_inference(batch)
    scores = outputs.get(Columns.ACTION_DIST_INPUTS)
    if Columns.ACTIONS in outputs:
        actions = outputs[Columns.ACTIONS]
    elif policy.name == "sac" and not discrete:
        # SAC trains on squashed actions, though RLlib's own inference gives the bare mean.
        actions = scores[:, : len(policy.layout.actions)].tanh()
    else:
        distribution = module.get_inference_action_dist_cls().from_logits(scores)
        actions = distribution.to_deterministic().sample()
    if policy.name == "dqn":
        scores = module.compute_q_values(batch)["qf_preds"]
    known = scores.cpu().numpy() if discrete and scores is not None else None
    require_same_outputs(policy, probe, actions.cpu().numpy(), known)
