"""One form for the models of every trainer, and the policy that is made of it."""

import copy
import math
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ecogym.deciders.frames import Frames
from ecogym.deciders.graph import ROWS, GraphPolicy
from ecogym.deciders.network import Layer, NetworkPolicy
from ecogym.deciders.policy import Layout, Masks, Observations
from ecogym.deciders.scoring import Sampling, ScoringPolicy, sizes_for
from ecogym.errors import EcogymError
from ecogym.training.networks import Normalisation, NotDenseError, normalised
from ecogym.training.probes import is_alike, is_choice_of, probe_batch
from ecogym.training.tracing import traced

PROBE_STEPS = 6  # of a network with memory

_Module = TypeVar("_Module", bound=torch.nn.Module)


class Actor(torch.nn.Module):
    """The part of a model that acts. It runs a copy of the model, which export may change."""

    name: str
    shape: tuple[int, ...]  # of one observation, as the model takes it
    limits: tuple[Any, Any]  # of the values in it, flattened
    state_size = 0
    masked = False
    sampling: Sampling | None = None
    normalisation: Normalisation | None = None  # that the model applies before its `layers`

    def forward(self, observations: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs that a `ScoringPolicy` needs, and the next state. A first one is zeros."""
        raise NotImplementedError

    def layers(self) -> list[Layer]:
        """A guess at the dense layers that do the same, or a `NotDenseError`."""
        raise NotImplementedError

    def own_actions(
        self, observations: Observations, masks: Masks, carried: Any
    ) -> tuple[NDArray[Any] | None, Any]:
        """The likeliest actions by the trainer's own code, if there is any, and what that carries
        to the next step. `carried` begins as None."""
        return None, None


def copied(module: _Module) -> _Module:
    """On the CPU, in float32, and set to evaluate."""
    with _Detaching():
        clone = copy.deepcopy(module).cpu().float().eval()
    # Those calls miss a tensor that is a plain attribute, and neither a parameter nor a buffer.
    # Beside float32 weights, one in float64 is so on purpose.
    was_float32 = all(it.dtype == torch.float32 for it in module.parameters())
    for part in clone.modules():
        for name, it in vars(part).items():
            if isinstance(it, Tensor):
                keeps_type = was_float32 or not it.is_floating_point()
                vars(part)[name] = it.to("cpu", it.dtype if keeps_type else torch.float32)
    return clone


class _Detaching(torch.overrides.TorchFunctionMode):
    """torch refuses to copy a result that has a gradient, and SB3's policies keep their last."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **kwargs or {})


def require_spaces(model: Any, layout: Layout, frames: Frames | None) -> None:
    """Refuse a trainer's model whose spaces are not those of `layout`."""
    observed, acted = model.observation_space, model.action_space
    if observed.shape is None or acted.shape is None:
        raise EcogymError(
            f"The model maps {observed} to {acted}, {_but_the_layout(layout, frames)}"
        )
    sizes = (math.prod(observed.shape), getattr(acted, "n", None) or math.prod(acted.shape))
    if sizes != sizes_for(layout, frames, None):
        raise misfit(*sizes, layout, frames)
    if hasattr(acted, "n") != layout.discrete:
        raise EcogymError(f"The model acts in {acted}, {_but_the_layout(layout, frames)}")


def misfit(inputs: int, outputs: int, layout: Layout, frames: Frames | None) -> EcogymError:
    stacks, rest = divmod(inputs, len(layout.observations))
    hint = " If it was trained on stacked frames, give the env with that wrapper."
    return EcogymError(
        f"The model has {inputs} inputs and {outputs} outputs, {_but_the_layout(layout, frames)}"
        + hint * (stacks > 1 and not rest and not frames)
    )


def _but_the_layout(layout: Layout, frames: Frames | None) -> str:
    stacked = f", in stacks of {frames.size}" if frames else ""
    return f"but the environment has the layout {layout}{stacked}."


def policy_of(
    actor: Actor,
    layout: Layout,
    frames: Frames | None = None,
    normalisation: Normalisation | None = None,
) -> ScoringPolicy:
    """Dense layers if they act as the model does, and otherwise a graph that does.

    `normalisation` is applied to the observations either before they are stacked or after.
    """
    if frames and normalisation and len(normalisation.mean) == len(layout.observations):
        frames, normalisation = normalisation.moved_after(frames)
    options: dict[str, Any] = {"masked": actor.masked, "frames": frames, "sampling": actor.sampling}
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        trial = _Trial(actor, layout, normalisation)
        # Dense layers hold one normalisation.
        if not (actor.state_size or (actor.normalisation and normalisation)):
            with suppress(NotDenseError):
                dense = normalised(_dense(actor, layout, options), actor.normalisation)
                if trial.is_passed_by(dense, trial.seen):
                    return normalised(dense, normalisation)
        trial.require_separate_rows()
        examples = (torch.from_numpy(trial.raw[0][:ROWS]), torch.zeros(ROWS, actor.state_size))
        graph = traced(_Whole(actor, normalisation).eval(), examples[: 1 + bool(actor.state_size)])
    try:
        policy = GraphPolicy(actor.name, layout, graph, state_size=actor.state_size, **options)
    except ValueError as error:
        raise EcogymError(f"A policy file cannot hold this network: {error}.") from error
    if not trial.is_passed_by(policy, trial.raw):
        raise EcogymError(
            "A policy file cannot hold this model: its own outputs differ from those of its "
            "exported network. Wrap it in a function instead."
        )
    return policy


def _dense(actor: Actor, layout: Layout, options: dict[str, Any]) -> NetworkPolicy:
    try:
        return NetworkPolicy(actor.name, layout, actor.layers(), **options)
    except ValueError as error:
        raise NotDenseError from error


class _Whole(torch.nn.Module):
    """What a graph holds: all that lies between flat, raw observations and the outputs."""

    def __init__(self, actor: Actor, normalisation: Normalisation | None) -> None:
        super().__init__()
        self.actor, self.clip = actor, normalisation and float(normalisation.clip)
        for name, values in zip(("mean", "deviation"), normalisation or (), strict=False):
            self.register_buffer(name, torch.tensor(values, dtype=torch.float64))

    def forward(self, rows: Tensor, state: Tensor | None = None) -> Tensor | tuple[Tensor, Tensor]:
        if self.clip is not None:  # in float64 as the trainers do it, for values that hardly vary
            scaled = (rows.double() - self.get_buffer("mean")) / self.get_buffer("deviation")
            rows = scaled.float().clamp(-self.clip, self.clip)
        # Copies, as a module may change its arguments in place or give one of them back.
        observations = rows.reshape(-1, *self.actor.shape).clone()
        outputs, after = self.actor(observations, rows[:, :0] if state is None else state.clone())
        return outputs.float() if state is None else (outputs.float(), after.float())


class _Trial:
    """What a model does on a probe, step by step, so that a policy can be held to the same."""

    def __init__(self, actor: Actor, layout: Layout, normalisation: Normalisation | None) -> None:
        self.actor, self.layout = actor, layout
        limits = (-normalisation.clip, normalisation.clip) if normalisation else actor.limits
        steps = PROBE_STEPS if actor.state_size else 1
        self.raw, self.masks = probe_batch(steps, math.prod(actor.shape), layout, *limits)
        self.seen = self.raw
        if normalisation:
            self.raw = (self.seen * normalisation.deviation + normalisation.mean).astype(np.float32)
            self.seen = normalisation.applied(self.raw)
        self.outputs, self.actions, carried = self._outputs(self.seen), [], None
        if np.isnan(self.outputs).any():
            raise EcogymError("A policy file cannot hold this network: its outputs hold NaN.")
        for seen in self.seen:
            shaped = seen.reshape(-1, *actor.shape).copy()
            actions, carried = actor.own_actions(shaped, self.masks, carried)
            self.actions.append(actions)

    def _outputs(self, steps: Observations) -> NDArray[Any]:
        state, found = torch.zeros(steps.shape[1], self.actor.state_size), []
        for seen in steps:
            outputs, state = self.actor(torch.tensor(seen).reshape(-1, *self.actor.shape), state)
            found.append(outputs.float().numpy().copy())
        return np.stack(found)

    def require_separate_rows(self) -> None:
        """In a world, an animal's companions in a batch come and go."""
        some = slice(ROWS, 0, -1)
        if not is_alike(self._outputs(self.seen[:, some].copy()), self.outputs[:, some]):
            raise EcogymError(
                "A policy file cannot hold this network: what it gives for one animal depends on "
                "the batch's other rows, on chance or on earlier calls. An RNN or attention layer "
                "needs an axis of its own for the sequence, and memory must be an argument."
            )

    def is_passed_by(self, policy: ScoringPolicy, steps: Observations) -> bool:
        state = np.zeros((steps.shape[1], policy.state_size), np.float32)
        for inputs, expected, actions in zip(steps, self.outputs, self.actions, strict=True):
            found = policy._run(inputs, state)
            if not is_alike(self._effective(found), self._effective(expected)):
                return False
            if actions is not None and not self._gives(found, actions):
                return False
        return True

    def _effective(self, outputs: NDArray[Any]) -> NDArray[Any]:
        """Scores count up to a constant for each row, and the rest within its limits."""
        if self.layout.discrete:
            return np.asarray(outputs - outputs.max(axis=1, keepdims=True))
        if not (sampling := self.actor.sampling):
            return outputs.clip(-1, 1)
        means, logarithms = np.hsplit(outputs, 2)
        return np.hstack([means, logarithms.clip(sampling.lowest, sampling.highest)])

    def _gives(self, outputs: NDArray[Any], actions: NDArray[Any]) -> bool:
        if self.layout.discrete:
            return is_choice_of(actions, outputs, self.masks | (not self.actor.masked))
        means, sampling = outputs[:, : len(self.layout.actions)], self.actor.sampling
        controls = np.tanh(means) if sampling and sampling.squashed else means
        return is_alike(controls.clip(-1, 1), actions.clip(-1, 1))
