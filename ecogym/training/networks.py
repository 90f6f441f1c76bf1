"""From torch modules to a policy file's dense layers, and the check that the two act alike."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.network import Activation, Layer, NetworkPolicy
from ecogym.deciders.policy import Layout, Masks, Observations
from ecogym.errors import EcogymError

PROBE_ROWS = 384
# Of the outputs' size. Rounding in float32 stays far below it, and a lost layer goes far above.
TOLERANCE = 1e-3
_SMALLEST_SIZE = 0.01
_ACTIVATIONS: dict[str, Activation] = {"Tanh": "tanh", "ReLU": "relu", "Sigmoid": "sigmoid"}


class Normalisation(NamedTuple):
    """Observations become `(raw - mean) / deviation`, limited to `clip` either side of 0."""

    mean: NDArray[Any]
    deviation: NDArray[Any]
    clip: float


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
            weights = leaf.weight.detach().cpu().numpy().T
            biases = 0 * weights[0] if leaf.bias is None else leaf.bias.detach().cpu().numpy()
            layers.append(Layer(weights, biases, "linear"))
        elif kind in _ACTIVATIONS and layers:
            layers = activated(layers, _ACTIVATIONS[kind])
        elif kind == "Hardtanh" and layers:  # SAC's limit on its mean under gSDE
            layers += _clipping(len(layers[-1].biases), leaf.min_val, leaf.max_val)
        elif kind not in ("Flatten", "Identity", "Dropout", "Sequential"):
            raise EcogymError(
                f"A policy file holds dense layers with tanh, ReLU or sigmoid, and not {kind}."
            )
    if not layers:
        raise EcogymError("A policy file holds dense layers, and this model has none.")
    return layers


def activated(layers: list[Layer], activation: Activation) -> list[Layer]:
    """`layers`, followed by `activation`."""
    *earlier, last = layers
    if last.activation == "linear":
        return [*earlier, last._replace(activation=activation)]
    return [*layers, _elementwise(len(last.biases), 1, 0, activation)]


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


def network_policy(
    name: str, layout: Layout, layers: list[Layer], *, masked: bool = False
) -> NetworkPolicy:
    shape = (layers[0].weights.shape[0], layers[-1].weights.shape[1])
    if shape != (len(layout.observations), len(layout.actions)):
        raise EcogymError(
            f"The model has {shape[0]} inputs and {shape[1]} outputs, but the environment has the "
            f"layout {layout}."
        )
    try:
        return NetworkPolicy(name, layout, layers, masked=masked)
    except ValueError as error:
        raise EcogymError(f"A policy file cannot hold this network: {error}.") from error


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
        input_range=np.stack([mean - clip * deviation, mean + clip * deviation]),
        centre=mean,
    )


def probe_batch(layout: Layout, low: Any, high: Any) -> tuple[Observations, Masks]:
    """Fixed inputs of several sizes from `low` to `high`, and masks that each allow a choice."""
    rng, shape = np.random.default_rng(0), (PROBE_ROWS // 3, len(layout.observations))
    rows = np.concatenate([rng.random(shape), rng.uniform(-1, 1, shape), rng.normal(0, 3, shape)])
    draws = rng.random((len(rows), len(layout.actions)))
    masks = (draws > 0.5) | (draws == draws.max(axis=1, keepdims=True))
    return rows.clip(low, high).astype(np.float32), masks


def require_same_outputs(
    policy: NetworkPolicy,
    probe: tuple[Observations, Masks],
    actions: NDArray[Any],
    scores: NDArray[Any] | None = None,
) -> None:
    """Refuse `policy` unless it gives the model's own `actions` and `scores` on the `probe`.

    Scores are logits or Q-values, and are compared up to a constant for each row. Where two choices
    tie within the tolerance, either is right.
    """
    observations, masks = probe
    outputs = policy.outputs(observations)
    if not policy.layout.discrete:
        is_same = _is_close(outputs.clip(-1, 1), actions.clip(-1, 1))
    else:
        outputs -= outputs.mean(axis=1, keepdims=True)
        allowed = np.where(masks, outputs, -np.inf) if policy.masked else outputs
        is_same = actions.shape == (len(outputs),) and _is_close(
            allowed[np.arange(len(outputs)), actions], allowed.max(axis=1)
        )
        if scores is not None:
            is_same &= _is_close(outputs, scores - scores.mean(axis=1, keepdims=True))
    if not is_same:
        raise EcogymError(
            "A policy file cannot hold this model: its own outputs differ from those of its layers "
            "applied in order. Wrap it in a function instead."
        )


def _is_close(found: NDArray[Any], expected: NDArray[Any]) -> bool:
    size = max(np.abs(expected).max(), _SMALLEST_SIZE)
    return found.shape == expected.shape and bool(
        np.abs(found - expected).max() <= TOLERANCE * size
    )
