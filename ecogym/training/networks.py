"""From torch modules to the dense layers of a policy file."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.network import Activation, Layer, NetworkPolicy
from ecogym.deciders.policy import Layout
from ecogym.errors import EcogymError

_ACTIVATIONS: dict[str, Activation] = {"Tanh": "tanh", "ReLU": "relu", "Sigmoid": "sigmoid"}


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
