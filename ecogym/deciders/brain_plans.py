"""The settings of `Brains`, and the shape of network that follows from them."""

import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import Field

from ecogym.deciders.layouts import ObservationLike, animal_layout, require_animal_layout
from ecogym.deciders.loading import PolicyLike, load_policy, policy_names
from ecogym.deciders.network import Activation, Layer, NetworkPolicy
from ecogym.deciders.policy import Layout, Memory, Policy
from ecogym.errors import EcogymError, require_known_options
from ecogym.settings import Settings, fold, fold_keys, read_toml

MOST_WEIGHTS = 100_000  # of one brain
MOST_VALUES = 2**29  # of all the brains of one decider: 2 GiB
USUAL_LAYOUT, USUAL_HIDDEN = "steering-rich", (8,)

LayoutLike: TypeAlias = Layout | str | Mapping[str, Any]
"""A mapping has the `action` and `observation` of `Layout.of`."""
Starts: TypeAlias = PolicyLike | Sequence[PolicyLike] | None


class Heredity(Settings):
    mutation: float = Field(ge=0, le=10)
    meta_mutation: float = Field(ge=0, le=1)
    crossover: bool
    inherit: bool
    spread: float = Field(ge=0, le=10)
    upkeep: float = Field(ge=0, le=1)


class _Shape(Settings):
    hidden: tuple[Annotated[int, Field(ge=1)], ...] = Field(max_length=8)
    recurrent: int = Field(ge=0, le=64)


class _Senses(Settings):
    action: str = "steering"
    observation: Any = "rich"


def plan_of(
    layout: LayoutLike | None,
    hidden: Sequence[int] | int | None,
    recurrent: int | None,
    start: Starts,
) -> tuple[NetworkPolicy, Memory]:
    """A network of every brain's shape, and the weights of each start."""
    own_layout = None if layout is None else _layout(layout)
    hidden = [hidden] if isinstance(hidden, int) else hidden
    given = {"hidden": USUAL_HIDDEN if hidden is None else hidden, "recurrent": recurrent or 0}
    shape = _Shape.parse(given, "Brains")
    if start is None:
        plan = _blank(own_layout or _layout(USUAL_LAYOUT), shape)
        return plan, np.empty((0, len(plan.parameters)), np.float32)
    is_several = isinstance(start, Sequence) and not isinstance(start, str)
    sources: Any = start if is_several else [start]
    if not (starts := [_dense(it) for it in sources]):
        raise EcogymError("Brains: start is empty. Give a policy, or leave it out.")
    first = starts[0]
    first._require_layout(own_layout or first.layout, "these Brains")
    widths = [len(it.biases) for it in first.layers[:-1]]
    if hidden is not None and list(shape.hidden) != widths:
        raise EcogymError(
            f"Brains: the start {first.name!r} has the hidden layers {widths}, not "
            f"{list(shape.hidden)}. Leave hidden out."
        )
    if first.recurrent and recurrent not in (None, first.state_size):
        raise EcogymError(
            f"Brains: the start {first.name!r} has a recurrent layer of {first.state_size}, not "
            f"{recurrent}. Leave recurrent out."
        )
    _require_size(first.layout, [*widths, first.output_size], first.state_size or shape.recurrent)
    for other in starts[1:]:
        if without_weights(other)._fingerprint() != without_weights(first)._fingerprint():
            raise EcogymError(
                f"Brains: the starts {first.name!r} and {other.name!r} differ in more than their "
                "weights."
            )
    if shape.recurrent and not first.recurrent:
        starts = [_with_silent_memory(it, shape.recurrent) for it in starts]
    return without_weights(starts[0]), np.array([it.parameters for it in starts])


def _layout(given: LayoutLike) -> Layout:
    observation: ObservationLike
    if isinstance(given, Layout):
        require_animal_layout(Policy("brains", given))
        return given
    if isinstance(given, Mapping):
        senses = _Senses.parse(given, "Brains: layout")
        action, observation = senses.action, senses.observation
    elif isinstance(given, str) and "-" in given:
        action, observation = given.split("-", 1)
    else:
        raise EcogymError(
            'Brains: layout is an action and an observation, as in "steering-classic" or '
            f'"priority-rich", or a Layout, not {given!r}.'
        )
    return animal_layout(action, observation)


def _require_size(layout: Layout, widths: Sequence[int], recurrent: int) -> None:
    inputs = len(layout.observations) + recurrent
    pairs = [(inputs, recurrent), *itertools.pairwise([inputs, *widths])]
    if (weights := sum((before + 1) * width for before, width in pairs)) > MOST_WEIGHTS:
        raise EcogymError(
            f"Brains: each would have {weights:,} weights, and may have at most {MOST_WEIGHTS:,}."
        )


def _zeros(inputs: int, outputs: int, activation: Activation = "tanh") -> Layer:
    return Layer(np.zeros((inputs, outputs), np.float32), np.zeros(outputs, np.float32), activation)


def _blank(layout: Layout, shape: _Shape) -> NetworkPolicy:
    widths = [*shape.hidden, len(layout.actions)]
    _require_size(layout, widths, shape.recurrent)
    inputs = len(layout.observations) + shape.recurrent
    layers = [_zeros(*it) for it in itertools.pairwise([inputs, *widths])]
    if layout.discrete:
        layers[-1] = layers[-1]._replace(activation="linear")
    recurrent = _zeros(inputs, shape.recurrent) if shape.recurrent else None
    return NetworkPolicy("plan", layout, layers, recurrent=recurrent, masked=layout.discrete)


def _dense(source: PolicyLike) -> NetworkPolicy:
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".toml":
        raise EcogymError(f"Brains: start is a trained policy, and {source} holds settings.")
    policy = load_policy(source)
    if not isinstance(policy, NetworkPolicy) or policy.frames:
        raise EcogymError(
            f"Brains: the start {policy.name!r} is not a dense network on single observations, "
            "such as 'rabbit-steering' or one from Simulation.policy_of."
        )
    require_animal_layout(policy)
    return policy


def without_weights(network: NetworkPolicy) -> NetworkPolicy:
    return network.with_parameters(np.zeros_like(network.parameters), "plan", {})


def _with_silent_memory(network: NetworkPolicy, width: int) -> NetworkPolicy:
    """It acts as before, until mutations give its recurrent layer a say."""
    first, *later = network.layers
    first = first._replace(weights=np.pad(first.weights, ((0, width), (0, 0))))
    return network.with_layers([first, *later], _zeros(len(first.weights), width), "plan", {})


def read_arguments(path: Path, taker: Callable[..., object]) -> dict[str, Any]:
    """The name is the file's, and the path of a start is relative to its folder."""

    def anchored(source: object) -> object:
        is_path = isinstance(source, str) and fold(source) not in policy_names()
        return path.parent / Path(str(source).strip()).expanduser() if is_path else source

    if not (table := read_toml(path)):
        raise EcogymError(f"{path} holds no settings.")
    if table.keys() & {"extends", "species", "plants", "terrain"}:
        raise EcogymError(f"{path} is a scenario, and not a policy or the settings of Brains.")
    try:
        arguments: Any = fold_keys(table)
        require_known_options(arguments, taker)
    except EcogymError as error:
        raise EcogymError(f"{path}, as settings of Brains: {error}") from None
    start = arguments.get("start")
    arguments["start"] = [*map(anchored, start)] if isinstance(start, list) else anchored(start)
    return {"name": path.stem, **arguments}
