"""A PPO module that normalises its own observations.

RLlib's `MeanStdFilter` keeps moments for each agent by name, and so fails at the first birth.
Moments that are part of the module also go wherever its weights go: to the runners, into a
checkpoint and into a policy file.
"""

from __future__ import annotations

from typing import Any

import torch
from ray.rllib.algorithms.ppo.torch.default_ppo_torch_rl_module import DefaultPPOTorchRLModule
from ray.rllib.core.columns import Columns

CLIP = 10.0  # deviations from the mean
LEAST_VARIANCE = 1e-4

Batch = dict[str, Any]


class Moments(torch.nn.Module):
    """The running mean and variance of rows of `width` values."""

    mean: torch.Tensor
    variance: torch.Tensor
    count: torch.Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("variance", torch.ones(width))
        self.register_buffer("count", torch.zeros(()))

    @property
    def deviation(self) -> torch.Tensor:
        return (self.variance + LEAST_VARIANCE).sqrt()

    def update(self, rows: torch.Tensor) -> None:
        self.count += len(rows)
        share, shift = len(rows) / self.count, rows.mean(0) - self.mean
        self.mean += share * shift
        self.variance += share * (rows.var(0, correction=0) - self.variance)
        self.variance += share * (1 - share) * shift**2

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        mean, deviation = self.mean, self.deviation
        return (rows.clamp(mean - CLIP * deviation, mean + CLIP * deviation) - mean) / deviation


class NormalisingPPOModule(DefaultPPOTorchRLModule):
    """RLlib's default PPO module, with observations scaled by their running mean and variance.

    The moments are part of its weights, so `ecogym.as_policy` takes them along. Unlike RLlib's
    `MeanStdFilter`, it also serves an ecosystem.

    Example:
        >>> from ray.rllib.algorithms.ppo import PPOConfig
        >>> from ray.rllib.core.rl_module.rl_module import RLModuleSpec
        >>> from ecogym.training import NormalisingPPOModule
        >>> config = PPOConfig().rl_module(rl_module_spec=RLModuleSpec(NormalisingPPOModule))
    """

    def setup(self) -> None:
        """Build the networks and the moments. RLlib calls this."""
        super().setup()  # type: ignore[no-untyped-call]
        space: Any = self.observation_space
        self.moments = Moments(space.shape[0])

    def _normalised(self, batch: Batch) -> Batch:
        return batch | {Columns.OBS: self.moments(batch[Columns.OBS])}

    def _forward(self, batch: Batch, **options: Any) -> Batch:
        return super()._forward(self._normalised(batch), **options)

    def _forward_train(self, batch: Batch, **options: Any) -> Batch:
        rows = batch[Columns.OBS]  # with an LSTM they are padded sequences
        self.moments.update(rows[batch[Columns.LOSS_MASK]] if self.is_stateful() else rows)
        return super()._forward_train(self._normalised(batch), **options)

    def compute_values(self, batch: Batch, embeddings: Any = None) -> Any:
        """Estimate the value of raw observations. RLlib calls this.

        Args:
            batch: With the observations under "obs".
            embeddings: The encoder's outputs for them, if they are known already.

        Returns:
            A tensor with a value for each observation.

        Example:
            >>> import torch
            >>> from ecogym.training import NormalisingPPOModule
            >>> env = ecogym.make("RabbitPriority-v0")
            >>> module = NormalisingPPOModule(
            ...     observation_space=env.observation_space,
            ...     action_space=env.action_space,
            ...     model_config={"fcnet_hiddens": [32]},
            ... )
            >>> module.compute_values({"obs": torch.zeros(3, 6)}).shape
            torch.Size([3])
        """
        if embeddings is None:
            batch = self._normalised(batch)
        return super().compute_values(batch, embeddings)
