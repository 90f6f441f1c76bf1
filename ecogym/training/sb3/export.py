"""From an SB3 model to a policy that runs without it."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.sac.policies import LOG_STD_MAX, LOG_STD_MIN
from torch import Tensor

from ecogym.deciders.network import Layer
from ecogym.deciders.policy import Masks, Observations
from ecogym.deciders.scoring import Sampling, ScoringPolicy
from ecogym.errors import EcogymError
from ecogym.training.actors import Actor, copied, policy_of, require_spaces
from ecogym.training.inspection import (
    inspected,
    layout_of,
    limits_of,
    require_no_lost_wrapper,
)
from ecogym.training.networks import NotDenseError, activated, beside, constant, dense_layers
from ecogym.training.sb3.normalisation import normalisation_of


def from_sb3(model: Any, env: Any = None, *, deterministic: bool = True) -> ScoringPolicy:
    """`model` is an algorithm or its `policy`. `env` is needed if it has none of its own."""
    net, own_env = network_and_env(model)
    env = own_env if env is None else env
    layout, own, given = layout_of(env), inspected(own_env), inspected(env)
    require_no_lost_wrapper(own, given, way_out="as_policy(model.policy, env)")
    frames = given.frames if own_env is None else own.frames
    require_spaces(net, layout, frames)
    if own_env is not None and layout_of(own_env) != layout:
        raise EcogymError(
            f"The model's env has the layout {layout_of(own_env)}, but this one has {layout}."
        )
    actor = _ModelActor(model, deterministic)
    actor.limits = limits_of(env, frames)
    policy = policy_of(actor, layout, frames, normalisation_of(model, env, *actor.limits))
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


class _ModelActor(Actor):
    def __init__(self, model: Any, deterministic: bool) -> None:
        super().__init__()
        original = network_and_env(model)[0]
        self._predict, self._original = model.predict, [original]  # in a list, it is no submodule
        self.net: Any = copied(original)
        net = self.net
        self.name, self.shape = type(model).__name__.lower(), net.observation_space.shape
        self.masked, self.is_discrete = takes_masks(net), hasattr(net.action_space, "n")
        self.has_distribution = hasattr(net, "get_distribution")  # PPO, A2C and their kin
        self.is_sac = hasattr(getattr(net, "actor", None), "latent_pi")  # or one of its kin
        if hasattr(net, "lstm_actor"):
            self.state_size = 2 * net.lstm_actor.num_layers * net.lstm_actor.hidden_size
            net._process_sequence = _one_step
        if not deterministic:
            self.sampling = self._sampling()

    def _sampling(self) -> Sampling:
        if not (self.has_distribution or self.is_sac):
            raise EcogymError(
                f"A {type(self.net).__name__} has no distribution of actions to sample from. "
                "Leave deterministic as True."
            )
        if (self.net.actor if self.is_sac else self.net).use_sde:
            raise EcogymError(
                "A policy file cannot hold the noise of use_sde, which lasts for many steps. "
                "Leave deterministic as True."
            )
        return Sampling(True, LOG_STD_MIN, LOG_STD_MAX) if self.is_sac else Sampling()

    def forward(self, observations: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        net = self.net
        if self.state_size:
            layers, _, width = net.lstm_hidden_state_shape
            hidden, cell = state.reshape(-1, 2, layers, width).permute(1, 2, 0, 3).contiguous()
            episode_starts = state[:, 0] * 0  # none: a new episode has a blank state
            distribution, after = net.get_distribution(observations, (hidden, cell), episode_starts)
            return self._read(distribution), torch.stack(after).permute(2, 0, 1, 3).flatten(1)
        if self.has_distribution:
            return self._read(net.get_distribution(observations)), state
        if self.sampling:
            return torch.cat(net.actor.get_action_dist_params(observations)[:2], 1), state
        if hasattr(net, "q_net"):
            return net.q_net(observations), state
        actions = net._predict(observations, deterministic=True)
        return torch.eye(net.action_space.n)[actions] if self.is_discrete else actions, state

    def _read(self, distribution: Any) -> Any:
        inner = distribution.distribution
        if self.is_discrete:
            return inner.logits
        if self.sampling:
            return torch.cat([inner.loc, inner.scale.log()], 1)
        return distribution.mode()

    def layers(self) -> list[Layer]:
        net = self.net
        if hasattr(getattr(net, "mlp_extractor", None), "policy_net"):
            parts = [net.pi_features_extractor, net.mlp_extractor.policy_net, net.action_net]
        elif hasattr(getattr(net, "q_net", None), "q_net"):
            parts = [net.q_net.features_extractor, net.q_net.q_net]
        elif self.is_sac:
            parts = [net.actor.features_extractor, net.actor.latent_pi, net.actor.mu]
        elif hasattr(getattr(net, "actor", None), "mu"):
            parts = [net.actor.features_extractor, net.actor.mu]
        else:
            raise NotDenseError
        layers = dense_layers(parts)
        if self.sampling and not self.is_discrete:
            *earlier, means = layers
            if self.is_sac:
                return [*earlier, beside(means, *dense_layers([net.actor.log_std]))]
            return [*earlier, beside(means, constant(means, net.log_std.detach().numpy()))]
        is_squashed_within = isinstance(parts[-1], torch.nn.Sequential) and isinstance(
            parts[-1][-1], torch.nn.Tanh
        )  # as in TD3
        return activated(layers, "tanh") if net.squash_output and not is_squashed_within else layers

    def own_actions(
        self, observations: Observations, masks: Masks, carried: Any
    ) -> tuple[NDArray[Any], Any]:
        masking, (net,) = {"action_masks": masks} if self.masked else {}, self._original
        was_training = net.training
        try:
            actions, carried = self._predict(observations, carried, deterministic=True, **masking)
        finally:
            net.set_training_mode(was_training)
        return np.asarray(actions), carried


def _one_step(features: Tensor, states: Any, episode_starts: Tensor, lstm: Any) -> Any:
    """In place of RecurrentPPO's own, whose `if` on `episode_starts` cannot be traced."""
    outputs, states = lstm(features[None], states)
    return outputs[0], states
