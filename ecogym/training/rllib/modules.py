"""A PPO module that normalises its own observations.

RLlib's `MeanStdFilter` keeps moments for each agent by name, and so fails at the first birth.
Moments that are part of the module also go wherever its weights go: to the runners, into a
checkpoint and into a policy file.
"""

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

    Use it as `config.rl_module(rl_module_spec=RLModuleSpec(NormalisingPPOModule))`.
    """

    def setup(self) -> None:
        super().setup()  # type: ignore[no-untyped-call]
        space: Any = self.observation_space
        self.moments = Moments(space.shape[0])

    def _normalised(self, batch: Batch) -> Batch:
        return {Columns.OBS: self.moments(batch[Columns.OBS])}

    def _forward(self, batch: Batch, **options: Any) -> Batch:
        return super()._forward(self._normalised(batch), **options)

    def _forward_train(self, batch: Batch, **options: Any) -> Batch:
        self.moments.update(batch[Columns.OBS])
        return super()._forward_train(self._normalised(batch), **options)

    def compute_values(self, batch: Batch, embeddings: Any = None) -> Any:
        if embeddings is None:
            batch = self._normalised(batch)
        return super().compute_values(batch, embeddings)
