"""From a user's own torch module to a policy."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ecogym.deciders.frames import Frames
from ecogym.deciders.graph import ROWS
from ecogym.deciders.layouts import lower_bounds
from ecogym.deciders.network import Layer
from ecogym.deciders.policy import Layout
from ecogym.deciders.scoring import Sampling, ScoringPolicy, sizes_for
from ecogym.errors import EcogymError
from ecogym.training.actors import Actor, copied, misfit, policy_of
from ecogym.training.inspection import inspected, layout_of, require_no_lost_wrapper, shape_of
from ecogym.training.networks import NotDenseError, dense_layers

# By the words of a module's error.
_HINTS = {
    "required positional": "A module with memory needs memory_size=.",
    "dtype": "It is exported in float32, so it must not convert to another precision itself.",
}


def from_torch(
    module: torch.nn.Module, env: Any, *, masked: bool, memory_size: int, deterministic: bool
) -> ScoringPolicy:
    layout, inspection = layout_of(env), inspected(env)
    require_no_lost_wrapper(inspection, way_out="as_policy")
    actor, frames = _ModuleActor(module), inspection.frames
    actor.masked, actor.state_size = masked, memory_size
    actor.sampling = None if deterministic else Sampling()
    low = np.array(lower_bounds(layout))
    actor.limits = (frames.repeated(low) if frames else low, 1)
    actor.shape = shape_of(env) or sizes_for(layout, frames, None)[:1]
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        _require_fit(actor, layout, frames)
    policy = policy_of(actor, layout, frames)
    if inspection.reward:
        policy.card["reward"] = inspection.reward
    return policy


class _ModuleActor(Actor):
    name = "torch"

    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        self.module = copied(module)

    def forward(self, observations: Tensor, state: Tensor) -> Any:
        if self.state_size:
            return self.module(observations, state)
        return self.module(observations), state

    def layers(self) -> list[Layer]:
        return dense_layers([self.module])


def _require_fit(actor: Actor, layout: Layout, frames: Frames | None) -> None:
    """A module declares no shapes, so it is tried on a batch."""
    given = [(ROWS, *actor.shape), (ROWS, actor.state_size)]
    needed = [(ROWS, sizes_for(layout, frames, actor.sampling)[1]), given[1]]
    count = 2 if actor.state_size else 1
    call = "forward(observations, memory)" if actor.state_size else "forward(observations)"
    try:
        result = actor(*map(torch.zeros, given))
    except Exception as error:
        with suppress(NotDenseError):
            first, last = (layers := actor.layers())[0], layers[-1]
            if not actor.state_size and len(first.weights) != math.prod(actor.shape):
                raise misfit(len(first.weights), len(last.biases), layout, frames) from error
        hints = "".join(f". {hint}" for sign, hint in _HINTS.items() if sign in str(error))
        raise EcogymError(
            f"For the layout {layout}, the module's {call} gets {_shapes(given[:count])}, and "
            f"fails: {error}{hints}"
        ) from error
    found = _described(result if actor.state_size else result[0])
    if found != _shapes(needed[:count]):
        hint = (
            " To sample controls, it gives their means and then the logarithms of their deviations."
        )
        raise EcogymError(
            f"The module's {call} gives {found}, but the layout {layout} needs "
            f"{_shapes(needed[:count])}." + hint * bool(actor.sampling and not layout.discrete)
        )


def _shapes(shapes: list[tuple[int, ...]]) -> str:
    return " and ".join(f"a tensor of shape {it}" for it in shapes)


def _described(result: object) -> str:
    if isinstance(result, Tensor):
        return _shapes([tuple(result.shape)])
    if isinstance(result, tuple | list) and len(result) > 1:
        return " and ".join(map(_described, result))
    return f"a {type(result).__name__}"
