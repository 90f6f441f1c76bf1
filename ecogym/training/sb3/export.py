"""From an SB3 model to a policy that runs without it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.policy import Policy
from ecogym.errors import EcogymError
from ecogym.training.inspection import layout_of
from ecogym.training.networks import dense_layers, network_policy


def from_sb3(model: Any, env: Any) -> Policy:
    net = model.policy
    if hasattr(net, "lstm_actor"):
        raise EcogymError("A policy file cannot hold a recurrent network.")
    if hasattr(net, "mlp_extractor"):
        parts = [net.pi_features_extractor, net.mlp_extractor.policy_net, net.action_net]
    elif hasattr(net, "q_net"):
        parts = [net.q_net.features_extractor, net.q_net.q_net]
    elif hasattr(getattr(net, "actor", None), "latent_pi"):
        parts = [net.actor.features_extractor, net.actor.latent_pi, net.actor.mu]
    elif hasattr(getattr(net, "actor", None), "mu"):
        parts = [net.actor.features_extractor, net.actor.mu]
    else:
        raise EcogymError(f"as_policy does not know SB3's {type(net).__name__}.")
    if type(parts[0]).__name__ != "FlattenExtractor":
        raise EcogymError("A policy file cannot hold a custom features extractor.")
    layers = dense_layers(parts)
    if net.squash_output:
        layers[-1] = layers[-1]._replace(activation="tanh")
    return network_policy(
        type(model).__name__.lower(),
        layout_of(env),
        layers,
        masked=type(net).__name__.startswith("Maskable"),
        normalisation=_sb3_normalisation(model, env),
    )


def _sb3_normalisation(model: Any, env: Any) -> tuple[NDArray[Any], NDArray[Any], float] | None:
    from stable_baselines3.common.vec_env import VecEnv, unwrap_vec_normalize

    for used in (env, model.get_env()):
        _refuse_lost_wrappers(used)
    scaler = unwrap_vec_normalize(env) if isinstance(env, VecEnv) else None
    scaler = scaler or model.get_vec_normalize_env()
    if scaler is None or not scaler.norm_obs:
        return None
    moments: Any = scaler.obs_rms
    return moments.mean, np.sqrt(moments.var + scaler.epsilon), scaler.clip_obs


def _refuse_lost_wrappers(env: Any) -> None:
    import gymnasium
    from stable_baselines3.common.env_util import is_wrapped
    from stable_baselines3.common.vec_env import VecEnv

    for kind in (gymnasium.ObservationWrapper, gymnasium.ActionWrapper):
        if any(env.env_is_wrapped(kind)) if isinstance(env, VecEnv) else is_wrapped(env, kind):
            raise EcogymError(
                f"An {kind.__name__} changes what the model sees or does, and a policy file cannot "
                "hold it. For normalisation, use SB3's VecNormalize."
            )
