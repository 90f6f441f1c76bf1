"""From a trained model to a policy that runs without its trainer."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.layouts import PRIORITY
from ecogym.deciders.loading import load_policy
from ecogym.deciders.network import Activation, Layer, NetworkPolicy
from ecogym.deciders.policy import Layout, Policy
from ecogym.errors import EcogymError

_ACTIVATIONS: dict[str, Activation] = {"Tanh": "tanh", "ReLU": "relu", "Sigmoid": "sigmoid"}


def as_policy(model: Any, env: Any = None, name: str | None = None) -> Policy:
    """Make a policy of an SB3 model, an RLlib module, or a function of a batch of observations.

    `env` is the ecogym environment that it acts in, wrapped or not, which gives the layout. An SB3
    model's own serves if it has one. A function without one takes the classic priority layout.
    """
    libraries = {kind.__module__.split(".")[0] for kind in type(model).__mro__}
    if "stable_baselines3" in libraries:
        policy = _from_sb3(model, model.get_env() if env is None else env)
    elif "ray" in libraries:
        from ecogym.training.rllib_export import from_rllib

        policy = from_rllib(model, layout_of(env))
    elif callable(model) and "torch" not in libraries:
        policy = load_policy(model, PRIORITY if env is None else layout_of(env))
    else:
        raise EcogymError(
            "as_policy takes an SB3 model, an RLlib module or a function, "
            f"not {type(model).__name__}."
        )
    policy.name = name or policy.name
    return policy


def layout_of(env: Any) -> Layout:
    bare = getattr(env, "unwrapped", env)
    layout = getattr(bare, "layout", None)
    if layout is None and hasattr(bare, "has_attr") and bare.has_attr("layout"):  # SB3's VecEnv
        layout = bare.get_attr("layout")[0]
    if (
        layout is None and hasattr(bare, "get_attr") and not hasattr(bare, "has_attr")
    ):  # Gymnasium's
        layout = bare.get_attr("layout")[0]
    if not isinstance(layout, Layout):
        raise EcogymError("as_policy needs the ecogym environment that the model was trained on.")
    return layout


def dense_layers(modules: Iterable[Any]) -> list[Layer]:
    """The layers of torch modules that are applied one after another."""
    layers: list[Layer] = []
    for module in (
        leaf for each in modules for leaf in each.modules() if not list(leaf.children())
    ):
        kind = type(module).__name__
        if kind == "Linear":
            weights = module.weight.detach().cpu().numpy().T
            biases = 0 * weights[0] if module.bias is None else module.bias.detach().cpu().numpy()
            layers.append(Layer(weights, biases, "linear"))
        elif kind in _ACTIVATIONS and layers and layers[-1].activation == "linear":
            layers[-1] = layers[-1]._replace(activation=_ACTIVATIONS[kind])
        elif kind not in ("Flatten", "Identity", "Dropout", "Sequential"):
            raise EcogymError(
                f"A policy file holds dense layers with tanh, ReLU or sigmoid, and not {kind}. "
                "Wrap this model in a function instead."
            )
    return layers


def network_policy(
    name: str,
    layout: Layout,
    layers: list[Layer],
    *,
    masked: bool = False,
    normalisation: tuple[NDArray[Any], NDArray[Any], float] | None = None,
) -> NetworkPolicy:
    """`normalisation` is the mean, deviation and clip of the inputs, which the policy takes on."""
    shape = (layers[0].weights.shape[0], layers[-1].weights.shape[1])
    if shape != (len(layout.observations), len(layout.actions)):
        raise EcogymError(
            f"The model has {shape[0]} inputs and {shape[1]} outputs, but the environment has the "
            f"layout {layout}."
        )
    if normalisation is None:
        return NetworkPolicy(name, layout, layers, masked=masked)
    mean, deviation, clip = normalisation
    input_range = np.stack([mean - clip * deviation, mean + clip * deviation])
    first = layers[0]._replace(weights=layers[0].weights / deviation[:, None])
    return NetworkPolicy(
        name, layout, [first, *layers[1:]], masked=masked, input_range=input_range, centre=mean
    )


def _from_sb3(model: Any, env: Any) -> Policy:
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
