import numpy as np
import pytest
from scipy.special import expit

from ecogym.deciders.network import Layer, NetworkPolicy
from ecogym.deciders.policy import Layout

REFERENCE = {
    "linear": lambda x: x,
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": expit,
}


def network(widths, activation):
    chance = np.random.default_rng(0)
    layers = [
        Layer(
            chance.normal(0, inputs**-0.5, (inputs, outputs)),
            chance.normal(size=outputs),
            activation,
        )
        for inputs, outputs in zip(widths[:-1], widths[1:], strict=True)  # noqa: RUF007
    ]
    return NetworkPolicy(
        "test", Layout("test", ("x",) * widths[0], ("y",) * widths[-1], False), layers
    )


@pytest.mark.parametrize("activation", REFERENCE)
@pytest.mark.parametrize("widths", [(1, 1), (6, 32, 32, 5), (39, 7, 300, 2)])
def test_outputs_match_numpy_and_do_not_depend_on_the_batch(widths, activation):
    policy = network(widths, activation)
    batch = expected = np.random.default_rng(1).normal(size=(333, widths[0])).astype(np.float32)
    for weights, biases, _ in policy.layers:
        expected = REFERENCE[activation](expected.astype(np.float64) @ weights + biases)
    found = policy.outputs(batch)
    assert found == pytest.approx(expected, abs=5e-6)
    pieces = [policy.outputs(piece) for piece in np.split(batch, [0, 1, 4, 23, 200])]
    assert np.concatenate(pieces).tobytes() == found.tobytes()


def test_tanh_is_accurate_everywhere():
    layout, x = (
        Layout("test", ("x",), ("y",), False),
        np.linspace(-30, 30, 100_001, dtype=np.float32),
    )
    policy = NetworkPolicy("test", layout, [Layer(np.ones((1, 1)), np.zeros(1), "tanh")])
    assert np.abs(policy.outputs(x[:, None])[:, 0] - np.tanh(x.astype(np.float64))).max() < 5e-7
