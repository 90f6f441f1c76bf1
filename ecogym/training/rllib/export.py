"""From one of RLlib's algorithms or modules to a policy that runs without it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModule
from ray.rllib.utils.numpy import SMALL_NUMBER

from ecogym.deciders.layouts import LAYOUTS
from ecogym.deciders.network import Layer
from ecogym.deciders.policy import Layout, Policy
from ecogym.errors import EcogymError
from ecogym.training.networks import dense_layers, network_policy
from ecogym.training.rllib.modules import CLIP, NormalisingPPOModule

Normalisation = tuple[NDArray[Any], NDArray[Any], float]

_UNCLIPPED = 1e30
# The connectors that RLlib puts in every pipeline. None changes an observation.
_PLUMBING = {
    *("AddObservationsFromEpisodesToBatch", "AddStatesFromEpisodesToBatch", "NumpyToTensor"),
    *("AddTimeDimToBatchAndZeroPad", "AgentToModuleMapping", "BatchIndividualItems"),
}


def from_rllib(model: Any, layout: Layout) -> Policy:
    """`model` is an algorithm, or one of RLlib's default modules for PPO, DQN or SAC.

    A `MeanStdFilter` is not part of a module, so that it takes the algorithm to keep it.
    """
    module, normalisation = model, None
    if isinstance(model, Algorithm):
        module, normalisation = _sole(model.env_runner.module), _filter_of(model)
    elif isinstance(model, MultiRLModule):
        module = _sole(model)
    name, layers = _network(module, layout)
    if normalisation is None and layout.name in LAYOUTS and module.observation_space.high.max() > 1:
        raise EcogymError(
            "This module was trained on observations that a connector had changed, such as "
            "MeanStdFilter. Give as_policy the algorithm, so that it can keep the normalisation."
        )
    if isinstance(module, NormalisingPPOModule):
        if normalisation is not None:
            raise EcogymError("A policy file holds one normalisation, and this model has two.")
        moments = module.moments
        normalisation = (moments.mean.cpu().numpy(), moments.deviation.cpu().numpy(), CLIP)
    return network_policy(name, layout, layers, normalisation=normalisation)


def _sole(modules: Any) -> Any:
    if not isinstance(modules, MultiRLModule):
        return modules
    first, *others = sorted(modules.keys())
    if others:
        raise EcogymError(
            f"This model has the modules {', '.join([first, *others])}. Give as_policy one of "
            f"them, such as algorithm.get_module({first!r})."
        )
    return modules[first]


def _network(module: Any, layout: Layout) -> tuple[str, list[Layer]]:
    kind = type(module).__name__
    if kind in ("DefaultPPOTorchRLModule", "NormalisingPPOModule"):
        encoder = getattr(module.encoder, "actor_encoder", None) or module.encoder.encoder
        name, parts = "ppo", [encoder, module.pi]
    elif kind == "DefaultDQNTorchRLModule" and module.num_atoms == 1:
        name, parts = "dqn", [module.encoder, module.af]  # the value stream changes no choice
    elif kind == "DefaultSACTorchRLModule":
        name, parts = "sac", [module.pi_encoder, module.pi]
    else:
        raise EcogymError(
            "as_policy knows RLlib's default modules for PPO, SAC and DQN with one atom, and not "
            f"this {kind}. Wrap it in a function instead."
        )
    if module.is_stateful():
        raise EcogymError("A policy file cannot hold a recurrent network.")
    *layers, (weights, biases, activation) = dense_layers(parts)
    if hasattr(module.action_space, "n") != layout.discrete:
        raise EcogymError(
            f"The model acts in {module.action_space}, but the environment has the layout {layout}."
        )
    if not layout.discrete:  # the means come first, and any deviations after them
        controls = module.action_space.shape[0]
        weights, biases = weights[:, :controls], biases[:controls]
        activation = "tanh" if name == "sac" else activation
    return name, [*layers, Layer(weights, biases, activation)]


def _filter_of(algorithm: Any) -> Normalisation | None:
    added = [
        connector
        for connector in algorithm.env_runner._env_to_module.connectors
        if type(connector).__name__ not in _PLUMBING
    ]
    names = [type(connector).__name__ for connector in added]
    if not added:
        return None
    if names != ["MeanStdFilter"] or algorithm.config.is_multi_agent:
        raise EcogymError(
            f"A policy file cannot hold what {' and '.join(names)} does to observations. "
            "It can hold one MeanStdFilter of a single agent."
        )
    scaler = added[0]
    scaler.get_state()  # which makes the filters, if nothing has been observed yet
    moments = scaler._filters[None].running_stats
    moments = moments.item() if isinstance(moments, np.ndarray) else moments
    mean = moments.mean * scaler.de_mean_to_zero
    deviation = moments.std + SMALL_NUMBER if scaler.de_std_to_one else np.ones_like(mean)
    return mean, deviation, scaler.clip_by_value or _UNCLIPPED
