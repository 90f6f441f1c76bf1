"""Dense layers in compiled code.

NumPy's matrix product rounds differently for each batch size and each number of threads, and in an
ecosystem a last digit soon changes everything. Here every row's sum is taken in the same order.
Values lie feature by feature, so that the inner loops run over rows, in vector instructions.
"""

import numpy as np

from ecogym.jit.decorators import inlined, kernel
from ecogym.world.records import Table

ACTIVATIONS = ("linear", "tanh", "relu", "sigmoid")
_TANH, _RELU, _SIGMOID = 1, 2, 3
_ROWS_AT_ONCE = 128  # keeps a layer's inputs in the processor's nearest cache
_ZERO, _HALF = np.float32(0), np.float32(0.5)

# The rational approximation of the Eigen library, good to a few units in float32's last place.
_SATURATED = np.float32(7.9053111)
_P0, _P1, _P2, _P3 = np.array(
    [4.89352455891786e-3, 6.37261928875436e-4, 1.48572235717979e-5, 5.12229709037114e-8], np.float32
)
_P4, _P5, _P6 = np.array(
    [-8.60467152213735e-11, 2.00018790482477e-13, -2.76076847742355e-16], np.float32
)
_Q0, _Q1, _Q2, _Q3 = np.array(
    [4.89352518554385e-3, 2.268434632439e-3, 1.18534705686654e-4, 1.19825839466702e-6], np.float32
)


def workspace(shapes: Table) -> Table:
    return np.empty((2, shapes[:, :2].max(), _ROWS_AT_ONCE), np.float32)


@kernel
def forward(shapes: Table, parameters: Table, batch: Table, work: Table, out: Table) -> None:
    """`shapes` has a row (inputs, outputs, activation) for each layer. `parameters` holds, for each
    of their neurons in turn, its bias and then its weights."""
    for first in range(0, len(batch), _ROWS_AT_ONCE):
        rows = min(len(batch) - first, _ROWS_AT_ONCE)
        values, results, at = work[0], work[1], 0
        for row in range(rows):
            for feature in range(batch.shape[1]):
                values[feature, row] = batch[first + row, feature]
        for layer in range(len(shapes)):
            inputs, outputs, activation = shapes[layer]
            for neuron in range(outputs):
                _weigh(parameters[at : at + inputs + 1], values, results[neuron], rows)
                _activate(activation, results[neuron], rows)
                at += inputs + 1
            values, results = results, values
        for row in range(rows):
            for feature in range(out.shape[1]):
                out[first + row, feature] = values[feature, row]


@kernel
def forward_each(
    shapes: Table,
    table: Table,
    slots: Table,
    first: int,
    batch: Table,
    values: Table,
    out: Table,
    states: Table,
) -> None:
    """Each row of `batch` through the network in its slot of `table`, from the column `first` on.

    If `states` has columns, the first layer is recurrent, and a slot begins with its last values.
    """
    inputs, width = batch.shape[1], states.shape[1]
    given, layers = inputs + width, shapes[1:] if width else shapes
    last = 0
    for layer in range(len(layers)):
        last += layers[layer, 0]
    for row in range(len(batch)):
        own = table[slots[row]]
        for feature in range(inputs):
            values[feature] = batch[row, feature]
        if width:
            for unit in range(width):
                values[inputs + unit] = own[unit]
            forward_row(shapes[:1], own[first:], values)
            for unit in range(width):
                states[row, unit] = values[inputs + unit] = _finite(values[given + unit])
        forward_row(layers, own[first + (given + 1) * width :], values)
        for feature in range(out.shape[1]):
            out[row, feature] = _finite(values[last + feature])


@inlined
def _finite(value: np.float32) -> np.float32:
    """A mutant whose sums overflow is a poor brain, and must not stop its world."""
    return value if np.isfinite(value) else _ZERO


@inlined
def forward_row(shapes: Table, parameters: Table, values: Table) -> None:
    """`forward` for one row, to the last bit, for kernels in which each row has its own network.

    `values` begins with the inputs. Each layer's results follow, so that it ends in the outputs.
    """
    first = at = 0
    for layer in range(len(shapes)):
        inputs, outputs, activation = shapes[layer]
        given, results = values[first:], values[first + inputs :]
        for neuron in range(outputs):
            results[neuron] = _weigh_row(parameters[at], parameters[at + 1 :], given, inputs)
            at += inputs + 1
        _activate(activation, results, outputs)
        first += inputs


@inlined
def _weigh_row(bias: float, weights: Table, values: Table, inputs: int) -> float:
    """Adds in the order of `_weigh`."""
    total, at = bias, 0
    while at < inputs - 3:
        pair = values[at] * weights[at] + values[at + 1] * weights[at + 1]
        total += pair + (values[at + 2] * weights[at + 2] + values[at + 3] * weights[at + 3])
        at += 4
    while at < inputs:
        total += values[at] * weights[at]
        at += 1
    return total


@inlined
def _weigh(neuron: Table, values: Table, sums: Table, rows: int) -> None:
    inputs, bias = len(neuron) - 1, neuron[0]
    for row in range(rows):
        sums[row] = bias
    for at in range(0, inputs - 3, 4):  # four at a time, for fewer trips to memory
        a, b, c, d = values[at], values[at + 1], values[at + 2], values[at + 3]
        by_a, by_b, by_c, by_d = neuron[at + 1], neuron[at + 2], neuron[at + 3], neuron[at + 4]
        for row in range(rows):
            sums[row] += (a[row] * by_a + b[row] * by_b) + (c[row] * by_c + d[row] * by_d)
    for at in range(inputs - inputs % 4, inputs):
        a, by_a = values[at], neuron[at + 1]
        for row in range(rows):
            sums[row] += a[row] * by_a


@inlined
def _activate(activation: int, sums: Table, rows: int) -> None:
    if activation == _TANH:
        for row in range(rows):
            sums[row] = _tanh(sums[row])
    elif activation == _RELU:
        for row in range(rows):
            sums[row] = max(sums[row], _ZERO)
    elif activation == _SIGMOID:
        for row in range(rows):
            sums[row] = _HALF + _HALF * _tanh(_HALF * sums[row])


@inlined
def _tanh(value: np.float32) -> np.float32:
    x = min(max(value, -_SATURATED), _SATURATED)
    y = x * x
    above = _P0 + y * (_P1 + y * (_P2 + y * (_P3 + y * (_P4 + y * (_P5 + y * _P6)))))
    return np.float32(x * above / (_Q0 + y * (_Q1 + y * (_Q2 + y * _Q3))))
