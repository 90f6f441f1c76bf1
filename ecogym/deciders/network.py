"""Dense networks, run without the library that trained them and without any extra."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.dense import ACTIVATIONS, forward, workspace
from ecogym.deciders.policy import Layout, Memory, Observations
from ecogym.deciders.scoring import Outputs, ScoringPolicy

Activation = Literal["linear", "tanh", "relu", "sigmoid"]


class Layer(NamedTuple):
    weights: NDArray[np.float32]  # (inputs, outputs)
    biases: NDArray[np.float32]  # (outputs,)
    activation: Activation


class NetworkPolicy(ScoringPolicy):
    """Dense layers, one after another.

    Of a trainer's normalisation, the scale is folded into the first layer. `input_range`, shape
    (2, inputs), is where it clipped the raw observations, and `centre` what it subtracted: folding
    that into the biases would lose digits for inputs that hardly vary.

    A `recurrent` layer comes first. It and the next each see the inputs and its latest values.
    """

    def __init__(
        self,
        name: str,
        layout: Layout,
        layers: Sequence[Layer],
        *,
        recurrent: Layer | None = None,
        input_range: NDArray[Any] | None = None,
        centre: NDArray[Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(name, layout, state_size=len(recurrent[1]) if recurrent else 0, **options)
        self.layers = [_as_float32(it) for it in layers]
        self.recurrent = _as_float32(recurrent) if recurrent else None
        self.input_range = None if input_range is None else _float32(input_range)
        self.centre = None if centre is None else _float32(centre)
        self._check()
        every = [self.recurrent, *self.layers] if self.recurrent else self.layers
        self.shapes = np.array([(*w.shape, ACTIVATIONS.index(kind)) for w, _, kind in every])
        self.parameters = np.concatenate([np.vstack([b, w]).T.ravel() for w, b, _ in every])
        """These two are as `dense.forward` takes them."""

    def _check(self) -> None:
        width = self.input_size
        if self.input_range is not None and self.input_range.shape != (2, width):
            raise ValueError(f"the input range does not fit the layout {self.layout}")
        if self.centre is not None and self.centre.shape != (width,):
            raise ValueError(f"the centre does not fit the layout {self.layout}")
        if self.centre is not None and not np.isfinite(self.centre).all():
            raise ValueError("the centre is not finite")
        if self.input_range is not None and np.isnan(self.input_range).any():
            raise ValueError("the input range holds NaN")
        width += self.state_size
        if self.recurrent:
            _check_layer(self.recurrent, width)
        for layer in self.layers:
            _check_layer(layer, width)
            width = len(layer.biases)
        if not self.layers or width != self.output_size:
            raise ValueError(f"{width} outputs do not fit the layout {self.layout}")

    def prepared(self, inputs: Observations) -> Observations:
        """What the first layer takes."""
        if self.input_range is not None:
            inputs = inputs.clip(*self.input_range)
        if self.centre is not None:
            inputs = inputs - self.centre
        batch = np.require(inputs, np.float32, ["C", "W"])
        if batch.ndim != 2 or batch.shape[1] != self.input_size:
            raise ValueError(f"a batch of shape {batch.shape} does not fit {self.layout}")
        return batch

    def _run(self, inputs: Observations, state: Memory) -> Outputs:
        batch, shapes, parameters = self.prepared(inputs), self.shapes, self.parameters
        if self.recurrent:
            if state.shape != (len(batch), self.state_size):
                raise ValueError(f"a memory of shape {state.shape} does not fit this network")
            state[:] = _forward(shapes[:1], parameters, np.hstack([batch, state], dtype="f"))
            parameters = parameters[self.recurrent.weights.size + self.state_size :]
            batch, shapes = np.hstack([batch, state], dtype="f"), shapes[1:]
        return _forward(shapes, parameters, batch)

    def with_layers(
        self, layers: Sequence[Layer], recurrent: Layer | None, name: str, card: Mapping[str, Any]
    ) -> "NetworkPolicy":
        """A network that prepares its inputs and reads its outputs as this one does."""
        names = ("input_range", "centre", "masked", "frames", "sampling")
        shared = {it: getattr(self, it) for it in names}
        return NetworkPolicy(name, self.layout, layers, recurrent=recurrent, card=card, **shared)

    def with_parameters(
        self, parameters: NDArray[np.float32], name: str, card: Mapping[str, Any]
    ) -> "NetworkPolicy":
        """Likewise, with the same shapes."""
        layers, at = [], 0
        for weights, biases, activation in filter(None, [self.recurrent, *self.layers]):
            size = weights.size + biases.size
            neurons, at = parameters[at : at + size].reshape(len(biases), -1).T, at + size
            layers.append(Layer(neurons[1:], neurons[0], activation))
        recurrent = layers.pop(0) if self.recurrent else None
        return self.with_layers(layers, recurrent, name, card)

    def _contents(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        optional = {"input_range": self.input_range, "centre": self.centre}
        arrays = {name: array for name, array in optional.items() if array is not None}
        for number, layer in enumerate(self.layers):
            arrays |= {f"weights.{number}": layer.weights, f"biases.{number}": layer.biases}
        activations = [layer.activation for layer in self.layers]
        if self.recurrent:  # always with tanh
            arrays |= {
                "weights.recurrent": self.recurrent[0],
                "biases.recurrent": self.recurrent[1],
            }
        return {"type": "network", "activations": activations} | self._settings(), arrays

    @classmethod
    def restore(
        cls, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]], layout: Layout
    ) -> Self:
        layers = [
            Layer(arrays[f"weights.{number}"], arrays[f"biases.{number}"], activation)
            for number, activation in enumerate(header["activations"])
        ]
        recurrent = None
        if "weights.recurrent" in arrays:
            recurrent = Layer(arrays["weights.recurrent"], arrays["biases.recurrent"], "tanh")
        return cls(
            header["name"],
            layout,
            layers,
            recurrent=recurrent,
            input_range=arrays.get("input_range"),
            centre=arrays.get("centre"),
            **cls._options(header),
        )


def _check_layer(layer: Layer, inputs: int) -> None:
    weights, biases, activation = layer
    if biases.ndim != 1 or weights.shape != (inputs, len(biases)):
        raise ValueError(f"a layer of shape {weights.shape} follows {inputs} values")
    if not (np.isfinite(weights).all() and np.isfinite(biases).all()):
        raise ValueError("the weights are not finite")
    if activation not in ACTIVATIONS:
        raise ValueError(f"unknown activation {activation!r}")


def _forward(shapes: NDArray[Any], parameters: NDArray[Any], batch: Observations) -> Outputs:
    result = np.empty((len(batch), shapes[-1, 1]), np.float32)
    forward(shapes, parameters, batch, workspace(shapes), result)
    return result


def _as_float32(layer: Layer) -> Layer:
    return Layer(_float32(layer[0]), _float32(layer[1]), layer[2])


def _float32(array: NDArray[Any]) -> NDArray[np.float32]:
    return np.array(array, np.float32, order="C")
