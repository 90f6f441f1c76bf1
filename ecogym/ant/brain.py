"""The paper's kind of network, for any layout, with its weights in one vector."""

import itertools
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from ecogym.deciders.dense import ACTIVATIONS
from ecogym.deciders.network import Activation, Layer, NetworkPolicy
from ecogym.deciders.policy import Layout
from ecogym.evolution.programming import Weights
from ecogym.world.records import Table

Widths = list[Annotated[int, Field(ge=1, le=4096)]]


class Perceptron:
    """Sigmoid layers. The vector holds, for each neuron in turn, its bias and then its weights.

    A control runs from -1 to 1, so an output neuron gives 2 sigmoid(x) - 1, which is tanh(x / 2).
    Choices are only ranked, and so need no squashing at all.
    """

    def __init__(self, layout: Layout, hidden: Sequence[int]) -> None:
        self.layout = layout
        widths = [len(layout.observations), *hidden, len(layout.actions)]
        self._activations: list[Activation] = ["sigmoid"] * len(hidden)
        self._activations.append("linear" if layout.discrete else "tanh")
        codes = map(ACTIVATIONS.index, self._activations)
        self.shapes = np.column_stack([list(itertools.pairwise(widths)), list(codes)])
        self._sizes = (self.shapes[:, 0] + 1) * self.shapes[:, 1]
        self.length = int(self._sizes.sum())

    def parameters(self, weights: Weights) -> Table:
        """Vectors of weights, as `ecogym.deciders.dense` takes them beside `shapes`."""
        parameters = np.array(weights, np.float32, order="C")
        if parameters.shape[-1] != self.length:
            raise ValueError(
                f"{parameters.shape[-1]} weights do not fit a network of {self.length}"
            )
        parameters[..., -self._sizes[-1] :] /= 2
        return parameters

    def workspace(self) -> Table:
        """The `values` of `forward_row`."""
        return np.empty(self.shapes[0, 0] + self.shapes[:, 1].sum(), np.float32)

    def policy(self, name: str, weights: Weights) -> NetworkPolicy:
        parts = np.split(self.parameters(weights), self._sizes.cumsum()[:-1])
        neurons = [part.reshape(n, -1) for part, n in zip(parts, self.shapes[:, 1], strict=True)]
        layers = [
            Layer(layer[:, 1:].T, layer[:, 0], activation)
            for layer, activation in zip(neurons, self._activations, strict=True)
        ]
        return NetworkPolicy(name, self.layout, layers, masked=self.layout.discrete)
