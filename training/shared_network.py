"""An actor and a critic that share their layers, which halves the work of `ppo.py`'s network."""

import copy
from collections.abc import Mapping
from typing import Any

import torch
from ppo import Network
from torch import Tensor, nn

import ecogym

ALLOWED = 40.0  # added to the score of each allowed action. The exponential of more is slow


def layer(inputs: int, outputs: int, gain: float = 2**0.5) -> nn.Linear:
    made = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(made.weight, gain)
    nn.init.zeros_(made.bias)
    return made


class ByWords(nn.Module):
    """Scores that add up one for each action and one for each word of its name.

    So what is learned of "flee run" also tells on "flee walk" and on "left run".
    """

    def __init__(self, inputs: int, actions: tuple[str, ...], staying: float) -> None:
        super().__init__()
        words = sorted({word for action in actions for word in action.split()})
        has = torch.tensor([[word in action.split() for word in words] for action in actions])
        self.parts = torch.cat([torch.eye(len(actions)), has], 1)
        self.scores = layer(inputs, self.parts.shape[1], 0.01)
        self.scores.bias.data[len(actions) + words.index("stay")] = staying

    def added_up(self) -> tuple[Tensor, Tensor]:
        return self.parts @ self.scores.weight, self.parts @ self.scores.bias

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.linear(features, *self.added_up())


def plain(weight: Tensor, bias: Tensor) -> nn.Linear:
    made = nn.Linear(*weight.shape[::-1])
    made.load_state_dict({"weight": weight, "bias": bias})
    return made


class SharedNetwork(Network):
    """Two layers with ReLU. A GRU reads the first, and the second reads both."""

    def __init__(self, layout: ecogym.Layout, hidden: int, memory: int, staying: float) -> None:
        nn.Module.__init__(self)
        self.layout, self.memory_size = layout, memory
        self.first = layer(len(layout.observations), hidden, 1.0)
        self.mean, self.deviation = torch.zeros(self.first.in_features), torch.ones(())
        self.gru = nn.GRUCell(hidden, memory) if memory else None
        self.second = layer(hidden + memory, hidden)
        self.words = ByWords(hidden, layout.actions, staying)
        self.actor = nn.Sequential(self.words)
        self.critic = nn.Sequential(layer(hidden, 1, 1.0))

    def standardise(self, observations: Tensor) -> None:
        """From now on, take each value relative to its mean and deviation in `observations`."""
        self.mean, self.deviation = observations.mean(0), observations.std(0).clamp(min=0.15)

    def _for_raw_values(self) -> tuple[Tensor, Tensor]:
        weight = self.first.weight / self.deviation
        return weight, self.first.bias - weight @ self.mean

    def features(self, observations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        features = nn.functional.linear(observations, *self._for_raw_values()).relu_()
        if self.gru is not None:
            memory = self.gru(features, memory)
            features = torch.cat([features, memory], 1)
        return self.second(features).relu_(), memory

    def outputs(self, features: Tensor, masks: Tensor) -> Tensor:
        scores: Tensor = self.actor(features)
        return scores.add(masks.view(torch.uint8).float(), alpha=ALLOWED).log_softmax(1)

    def sample(self, outputs: Tensor) -> Tensor:
        """With one random number for each animal, and not one for each action."""
        ends = outputs.exp().cumsum(1)
        return torch.searchsorted(ends, (1 - torch.rand(len(ends), 1)) * ends[:, -1:])[:, 0]

    def released(self, name: str, card: Mapping[str, Any], greedy: bool = False) -> ecogym.Policy:
        first, last = plain(*self._for_raw_values()), plain(*self.words.added_up())
        dense = nn.Sequential(first, nn.ReLU(), self.second, nn.ReLU(), last)
        policy = ecogym.as_policy(
            copy.deepcopy(self if self.memory_size else dense),
            self.layout,
            name,
            masked=True,
            memory_size=self.memory_size,
            deterministic=greedy,
        )
        policy.card |= card
        return policy
