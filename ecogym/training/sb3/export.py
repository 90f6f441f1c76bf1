"""From an SB3 model to a policy that runs without it."""

from typing import Any

import torch
from stable_baselines3.common.policies import BasePolicy

from ecogym.deciders.network import Layer, NetworkPolicy
from ecogym.errors import EcogymError
from ecogym.training.inspection import (
    inspected,
    layout_of,
    observation_space_of,
    require_no_unknown_wrapper,
)
from ecogym.training.networks import (
    activated,
    dense_layers,
    network_policy,
    normalised,
    probe_batch,
    require_same_outputs,
)
from ecogym.training.sb3.normalisation import normalisation_of


def from_sb3(model: Any, env: Any = None) -> NetworkPolicy:
    """`model` is an algorithm or its `policy`. `env` is needed if it has none of its own."""
    net, own_env = network_and_env(model)
    env = own_env if env is None else env
    layers, layout = _layers(net), layout_of(env)
    own, given = inspected(own_env), inspected(env)
    require_no_unknown_wrapper(own, given, way_out="as_policy(model.policy, env)")
    policy = network_policy(type(model).__name__.lower(), layout, layers, masked=takes_masks(net))
    if own_env is not None and layout_of(own_env) != layout:
        raise EcogymError(
            f"The model's env has the layout {layout_of(own_env)}, but this one has {layout}."
        )
    space = observation_space_of(env)
    normalisation = normalisation_of(model, env, space)
    limits = (-normalisation.clip, normalisation.clip) if normalisation else (space.low, space.high)
    _check(policy, model, net, probe_batch(layout, *limits))
    policy = normalised(policy, normalisation)
    if reward := own.reward or given.reward:
        policy.card["reward"] = reward
    return policy


def network_and_env(model: Any) -> tuple[Any, Any]:
    """The torch policy of an algorithm and its env. A bare policy has no env."""
    if isinstance(model, BasePolicy):
        return model, None
    if not hasattr(model, "policy"):
        raise EcogymError(f"Expected an SB3 model or its policy, not {type(model).__name__}.")
    return model.policy, model.get_env()


def takes_masks(net: Any) -> bool:
    """Whether it is a `MaskableActorCriticPolicy`, told without importing sb3-contrib."""
    return hasattr(getattr(net, "action_dist", None), "apply_masking")


def _layers(net: Any) -> list[Layer]:
    if hasattr(net, "lstm_actor"):
        raise EcogymError("A policy file cannot hold a recurrent network.")
    if hasattr(getattr(net, "mlp_extractor", None), "policy_net"):
        parts = [net.pi_features_extractor, net.mlp_extractor.policy_net, net.action_net]
    elif hasattr(getattr(net, "q_net", None), "q_net"):
        parts = [net.q_net.features_extractor, net.q_net.q_net]
    elif hasattr(getattr(net, "actor", None), "latent_pi"):
        parts = [net.actor.features_extractor, net.actor.latent_pi, net.actor.mu]
    elif hasattr(getattr(net, "actor", None), "mu"):
        parts = [net.actor.features_extractor, net.actor.mu]
    else:
        raise EcogymError(f"as_policy does not know the parts of this {type(net).__name__}.")
    if type(parts[0]).__name__ != "FlattenExtractor":
        raise EcogymError("A policy file cannot hold a custom features extractor.")
    layers = dense_layers(parts)
    is_squashed_within = isinstance(parts[-1], torch.nn.Sequential) and isinstance(
        parts[-1][-1], torch.nn.Tanh
    )  # as in TD3
    return activated(layers, "tanh") if net.squash_output and not is_squashed_within else layers


@torch.no_grad()
def _check(policy: NetworkPolicy, model: Any, net: Any, probe: tuple[Any, Any]) -> None:
    observations, masks = probe
    was_training, scores = net.training, None
    try:
        masking = {"action_masks": masks} if policy.masked else {}
        actions = model.predict(observations, deterministic=True, **masking)[0]
        batch = net.obs_to_tensor(observations)[0]
        if hasattr(net, "q_net"):
            scores = net.q_net(batch).cpu().numpy()
        elif policy.layout.discrete and actions.ndim == 1:
            scores = net.get_distribution(batch).distribution.logits.cpu().numpy()
    finally:
        net.set_training_mode(was_training)
    require_same_outputs(policy, probe, actions, scores)
