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
    """

    def __init__(
        self,
        name: str,
        layout: Layout,
        layers: Sequence[Layer],
        *,
        input_range: NDArray[Any] | None = None,
        centre: NDArray[Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(name, layout, **options)
        self.layers = [Layer(_float32(w), _float32(b), activation) for w, b, activation in layers]
        self.input_range = None if input_range is None else _float32(input_range)
        self.centre = None if centre is None else _float32(centre)
        self._check()
        self._shapes = np.array([(*w.shape, ACTIVATIONS.index(kind)) for w, _, kind in self.layers])
        self._parameters = np.concatenate([np.vstack([b, w]).T.ravel() for w, b, _ in self.layers])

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
        for weights, biases, activation in self.layers:
            if biases.ndim != 1 or weights.shape != (width, len(biases)):
                raise ValueError(f"a layer of shape {weights.shape} follows {width} values")
            if not (np.isfinite(weights).all() and np.isfinite(biases).all()):
                raise ValueError("the weights are not finite")
            if activation not in ACTIVATIONS:
                raise ValueError(f"unknown activation {activation!r}")
            width = len(biases)
        if not self.layers or width != self.output_size:
            raise ValueError(f"{width} outputs do not fit the layout {self.layout}")

    def run(self, inputs: Observations, state: Memory) -> Outputs:
        values = inputs
        if self.input_range is not None:
            values = values.clip(*self.input_range)
        if self.centre is not None:
            values = values - self.centre
        batch = np.require(values, np.float32, ["C", "W"])
        if batch.ndim != 2 or batch.shape[1] != self.input_size:
            raise ValueError(f"a batch of shape {batch.shape} does not fit {self.layout}")
        result = np.empty((len(batch), self.output_size), np.float32)
        forward(self._shapes, self._parameters, batch, workspace(self._shapes), result)
        return result

    def _contents(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        optional = {"input_range": self.input_range, "centre": self.centre}
        arrays = {name: array for name, array in optional.items() if array is not None}
        for number, layer in enumerate(self.layers):
            arrays |= {f"weights.{number}": layer.weights, f"biases.{number}": layer.biases}
        activations = [layer.activation for layer in self.layers]
        return {"type": "network", "activations": activations} | self._settings(), arrays

    @classmethod
    def restore(
        cls, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]], layout: Layout
    ) -> Self:
        layers = [
            Layer(arrays[f"weights.{number}"], arrays[f"biases.{number}"], activation)
            for number, activation in enumerate(header["activations"])
        ]
        return cls(
            header["name"],
            layout,
            layers,
            input_range=arrays.get("input_range"),
            centre=arrays.get("centre"),
            **cls._options(header),
        )


def _float32(array: NDArray[Any]) -> NDArray[np.float32]:
    return np.array(array, np.float32, order="C")
