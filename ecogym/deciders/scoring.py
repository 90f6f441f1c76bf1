"""What all trained networks share: from their outputs to actions, and frame stacking."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.frames import Frames
from ecogym.deciders.policy import Actions, Layout, Masks, Memory, Noise, Observations, Policy
from ecogym.errors import EcogymError

Outputs = NDArray[np.float32]

MOST_MEMORY = 2**20  # values for one animal
LEAST_NOISE = 2.0**-54  # noise can be 0, which no logarithm or quantile takes


class Sampling(NamedTuple):
    """A choice is drawn by the softmax of the scores, and a control from a normal distribution.

    For controls, a network gives all the means and then the logarithms of their deviations.
    """

    squashed: bool = False  # by tanh, after the draw
    lowest: float = -40.0  # the limits of those logarithms
    highest: float = 40.0


class ScoringPolicy(Policy):
    """Takes the best-scoring choice, or the outputs themselves as controls, unless it samples.

    `masked` says that the network was trained to choose among allowed actions only. Any other
    network ignores masks, as it did in training: it may have learned to wander by asking for
    something that it cannot have.

    An animal's memory holds the network's own `state_size` values, and then the earlier frames.
    """

    def __init__(
        self,
        name: str,
        layout: Layout,
        *,
        state_size: int = 0,
        masked: bool = False,
        frames: Frames | None = None,
        sampling: Sampling | None = None,
        card: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(name, layout, card)
        self.state_size, self.masked = state_size, masked
        self.frames, self.sampling, self.stochastic = frames, sampling, sampling is not None
        self.input_size, self.output_size = sizes_for(layout, frames, sampling)
        self.memory_size = state_size
        if frames:
            frames.require_fit(len(layout.observations))
            self.memory_size += frames.memory_size(len(layout.observations))
        if type(state_size) is not int or not 0 <= state_size <= self.memory_size <= MOST_MEMORY:
            raise ValueError(f"its memory must have at most {MOST_MEMORY:,} values")
        if sampling and not -np.inf < sampling.lowest <= sampling.highest < np.inf:
            raise ValueError("the limits of its deviations are not in order")

    def _run(self, inputs: Observations, state: Memory) -> Outputs:
        """All of the network's outputs, for frames that are stacked already. Updates `state`."""
        raise NotImplementedError

    def outputs(self, observations: Observations, memory: Memory | None = None) -> Outputs:
        """Run the network, without choosing an action.

        Args:
            observations: A row for each animal.
            memory: Theirs, which is updated in place. By default a blank one.

        Returns:
            For each row, a score for each choice, or the unclipped controls.

        Example:
            >>> ecogym.Brains("steering-classic").outputs(np.zeros((3, 14))).shape
            (3, 2)
        """
        batch = np.asarray(observations)
        if batch.ndim != 2 or batch.shape[1] != len(self.layout.observations):
            raise ValueError(f"a batch of shape {batch.shape} does not fit {self.layout}")
        memory = self.blank_memory(len(batch)) if memory is None else memory
        return self._step(batch, memory)[:, : len(self.layout.actions)]

    def _step(self, observations: Observations, memory: Memory) -> Outputs:
        if self.frames:
            observations = self.frames.stacked(observations, memory[:, self.state_size :])
        return self._run(observations, memory[:, : self.state_size])

    def decide(
        self, observations: Observations, masks: Masks | None, noise: Noise | None
    ) -> Actions:
        memory = self.blank_memory(len(observations))
        return self.decide_with_memory(observations, masks, noise, memory)

    def decide_with_memory(
        self, observations: Observations, masks: Masks | None, noise: Noise | None, memory: Memory
    ) -> Actions:
        return self._actions(self._step(observations, memory), masks, noise)

    def _actions(self, outputs: NDArray[Any], masks: Masks | None, noise: Noise | None) -> Actions:
        if self.layout.discrete and np.isnan(outputs).any():  # or argmax would quietly pick it
            raise EcogymError("Its scores must be finite, got NaN.")
        if self.sampling and noise is not None:
            outputs = self._drawn(outputs, np.maximum(noise, LEAST_NOISE), self.sampling)
        if not self.layout.discrete:
            return outputs[:, : len(self.layout.actions)]
        if self.masked and masks is not None:
            outputs[~masks] = -np.inf
        return np.asarray(outputs.argmax(axis=1))

    def _drawn(self, outputs: Outputs, noise: Noise, sampling: Sampling) -> NDArray[Any]:
        if self.layout.discrete:  # the Gumbel-max trick: the best of these follows the softmax
            return np.asarray(outputs - np.log(-np.log(noise)))
        from scipy.special import ndtri  # slow to import

        means, logarithms = np.hsplit(outputs.astype(np.float64), 2)
        drawn = means + np.exp(logarithms.clip(sampling.lowest, sampling.highest)) * ndtri(noise)
        return np.asarray(np.tanh(drawn) if sampling.squashed else drawn)

    def _settings(self) -> dict[str, Any]:
        """What is off is left out, so that a plain network has the file and fingerprint it had."""
        optional = {"frames": self.frames, "sampling": self.sampling}
        return {"masked": self.masked} | {name: it._asdict() for name, it in optional.items() if it}

    @staticmethod
    def _options(header: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords of `__init__`, from a file's header."""
        frames = Frames(**header["frames"]) if "frames" in header else None
        sampling = Sampling(**header["sampling"]) if "sampling" in header else None
        common = {"masked": header["masked"], "card": header["card"]}
        return common | {"frames": frames, "sampling": sampling}


def sizes_for(layout: Layout, frames: Frames | None, sampling: Sampling | None) -> tuple[int, int]:
    """How many inputs and outputs a network must have."""
    return (
        len(layout.observations) * (frames.size if frames else 1),
        len(layout.actions) * (2 if sampling and not layout.discrete else 1),
    )
