"""From torch modules to a policy file's dense layers."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.frames import Frames
from ecogym.deciders.network import Activation, Layer, NetworkPolicy

_ACTIVATIONS: dict[str, Activation] = {"Tanh": "tanh", "ReLU": "relu", "Sigmoid": "sigmoid"}


class NotDenseError(Exception):
    """A network is more than dense layers with tanh, ReLU or sigmoid, and so needs a graph."""


class Normalisation(NamedTuple):
    """Observations become `(raw - mean) / deviation`, limited to `clip` either side of 0."""

    mean: NDArray[Any]
    deviation: NDArray[Any]
    clip: float

    def applied(self, raw: NDArray[Any]) -> NDArray[np.float32]:
        scaled = ((raw - self.mean) / self.deviation).clip(-self.clip, self.clip)
        return np.asarray(scaled, np.float32)

    def moved_after(self, frames: Frames) -> tuple[Frames, "Normalisation"]:
        """What stacks raw observations and then scales them, to the effect of scaling first."""
        if frames.padding is not None:
            frames = frames._replace(
                padding=tuple((self.mean + self.deviation * frames.padding).tolist())
            )
        mean, deviation = frames.repeated(self.mean), frames.repeated(self.deviation)
        return frames, Normalisation(mean, deviation, self.clip)


def dense_layers(modules: Iterable[Any]) -> list[Layer]:
    """The layers of torch modules, on the assumption that they run in the order of definition."""
    layers: list[Layer] = []
    leaves = (
        leaf
        for module in modules
        for _, leaf in module.named_modules(remove_duplicate=False)
        if not list(leaf.children())
    )
    for leaf in leaves:
        kind = type(leaf).__name__
        if kind == "Linear":
            weights = leaf.weight.detach().numpy().T
            biases = 0 * weights[0] if leaf.bias is None else leaf.bias.detach().numpy()
            layers.append(Layer(weights, biases, "linear"))
        elif kind in _ACTIVATIONS and layers:
            layers = activated(layers, _ACTIVATIONS[kind])
        elif kind == "Hardtanh" and layers:  # SAC's limit on its mean under gSDE
            layers += _clipping(len(layers[-1].biases), leaf.min_val, leaf.max_val)
        elif kind not in ("Flatten", "Identity", "Dropout", "Sequential"):
            raise NotDenseError
    if not layers:
        raise NotDenseError
    return layers


def activated(layers: list[Layer], activation: Activation) -> list[Layer]:
    """`layers`, followed by `activation`."""
    *earlier, last = layers
    if last.activation == "linear":
        return [*earlier, last._replace(activation=activation)]
    return [*layers, _elementwise(len(last.biases), 1, 0, activation)]


def beside(first: Layer, second: Layer) -> Layer:
    """One layer with the outputs of two that have the same inputs and activation."""
    weights, biases = (np.hstack(pair) for pair in zip(first[:2], second[:2], strict=True))
    return Layer(weights, biases, first.activation)


def constant(like: Layer, values: NDArray[Any]) -> Layer:
    """A layer with the inputs of another, which always gives `values`."""
    return Layer(np.zeros((len(like.weights), len(values)), np.float32), values, "linear")


def _clipping(width: int, low: float, high: float) -> list[Layer]:
    """clip(x, low, high) is high - relu(high - low - relu(x - low))."""
    return [
        _elementwise(width, 1, -low, "relu"),
        _elementwise(width, -1, high - low, "relu"),
        _elementwise(width, -1, high, "linear"),
    ]


def _elementwise(width: int, factor: float, bias: float, activation: Activation) -> Layer:
    weights = np.diag(np.full(width, factor, np.float32))
    return Layer(weights, np.full(width, bias, np.float32), activation)


def normalised(policy: NetworkPolicy, normalisation: Normalisation | None) -> NetworkPolicy:
    """A policy that takes raw observations, from one that takes normalised ones."""
    if normalisation is None:
        return policy
    (mean, deviation, clip), (first, *others) = normalisation, policy.layers
    return NetworkPolicy(
        policy.name,
        policy.layout,
        [first._replace(weights=first.weights / deviation[:, None]), *others],
        masked=policy.masked,
        frames=policy.frames,
        sampling=policy.sampling,
        input_range=np.stack([mean - clip * deviation, mean + clip * deviation]),
        centre=mean,
    )
