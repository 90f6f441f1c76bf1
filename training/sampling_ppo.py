"""The PPO of `ppo.py` as the suite and the arms race use it.

Its actor and critic share their layers, which halves the work, and its policies sample their
actions when they are released, just as they did while they learned. It can be kickstarted
(Schmitt et al., 2018): at first it also learns to do what a teacher would do in its place.
"""

import argparse
import copy
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from ppo import Learner, Network
from torch import Tensor, nn

import ecogym
from ecogym.deciders.decisions import consult
from ecogym.seeds import training_seed

ALLOWED = 40.0  # added to the score of each allowed action. The exponential of more is slow
SETTINGS = {
    "hidden": 64,
    "gru": 0,
    "rollout": 64,
    "epochs": 1,
    "batch": 2048,
    "learning_rate": 3e-3,
    "gamma": 0.997,
    "gae_lambda": 0.95,
    "clip": 0.2,
    "entropy": 0.008,
    "staying": 1.0,  # the first score of "stay". Every other goal has three gaits to be tried by
    "taught_share": 0.2,  # of the training, over which the weight of a teacher's choices fades
    "teacher_weight": 3.0,
    "centred": True,
    "device": "cpu",
}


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
        self.actor = nn.Sequential(ByWords(hidden, layout.actions, staying))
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

    def released(self, name: str, card: Mapping[str, Any]) -> ecogym.Policy:
        first, last = plain(*self._for_raw_values()), plain(*self.actor[0].added_up())
        dense = nn.Sequential(first, nn.ReLU(), self.second, nn.ReLU(), last)
        policy = ecogym.as_policy(
            copy.deepcopy(self if self.memory_size else dense),
            self.layout,
            name,
            masked=True,
            memory_size=self.memory_size,
            deterministic=False,
        )
        policy.card |= card
        return policy


class Teacher:
    """What a policy would choose in each seat of a species. It keeps its own senses and memory."""

    def __init__(self, worlds: ecogym.Worlds, species: str, name: str) -> None:
        self.policy, self.seats = ecogym.load_policy(name), worlds._groups[species]
        self.memory = self.policy.blank_memory(self.seats.rows.size)
        known = worlds.layouts[species].actions
        # A pupil may have no voice, or see only one food.
        plainer = (
            it if it in known else re.sub(r"food_\d+", "food_0", it).split(" call_")[0]
            for it in self.policy.layout.actions
        )
        self.as_pupils = np.array([known.index(it) for it in plainer])

    def choices(self, step: ecogym.SeatStep) -> Tensor:
        places, chosen = np.flatnonzero(step.alive), np.zeros(step.alive.size, np.int64)
        self.memory[step.newborn.ravel()] = 0
        if len(places):
            memory = self.memory[places]
            own = consult(self.seats.worlds, self.seats.rows_at(places), self.policy, memory)
            self.memory[places], chosen[places] = memory, self.as_pupils[own]
        return torch.from_numpy(chosen)


class Pupil(Learner):
    teacher_weight = 0.0
    usual_reward: Tensor | None = None

    def advantages(self) -> Tensor:
        if self.options.centred:
            mean = torch.stack([it["rewards"] for it in self.ticks[1:]]).mean()
            self.usual_reward = mean if self.usual_reward is None else self.usual_reward.lerp(mean, 0.05)
            for tick in self.ticks[1:]:
                tick["rewards"] = tick["rewards"] - self.usual_reward
        return super().advantages()

    def loss(self, features: Tensor, flat: dict[str, Tensor], rows: Tensor) -> Tensor:
        loss = super().loss(features, flat, rows)
        if not self.teacher_weight:
            return loss
        masks, taught = flat["masks"].index_select(0, rows), flat["taught"][rows, None]
        log_chances = self.network.outputs(features, masks).gather(1, taught)
        return loss - self.teacher_weight * (log_chances * masks.gather(1, taught)).mean()


class Team:
    """A learner for each species that has seats in `worlds`. `teachers` are names, by species."""

    def __init__(
        self,
        worlds: ecogym.Worlds,
        settings: Mapping[str, Any],
        seed: int,
        teachers: Mapping[str, str],
    ) -> None:
        torch.set_num_threads(1)
        torch.manual_seed(seed)
        self.worlds, self.settings, self.rollout = worlds, dict(settings), settings["rollout"]
        self.networks = {
            name: SharedNetwork(layout, settings["hidden"], settings["gru"], settings["staying"])
            for name, layout in worlds.layouts.items()
        }
        self.learners = {
            name: Pupil(
                self.networks[name], worlds.num_worlds * seats, argparse.Namespace(**settings)
            )
            for name, seats in worlds.seats.items()
        }
        self._teachers = {name: Teacher(worlds, name, it) for name, it in teachers.items()}
        self._is_standardised = False
        self.decisions = dict.fromkeys(worlds.seats, 0)
        self._act(worlds.reset(seed=training_seed(seed)))

    def _act(self, step: dict[str, ecogym.SeatStep]) -> None:
        self._step = step
        self._actions = {name: it.act(step[name]) for name, it in self.learners.items()}
        for name, teacher in self._teachers.items():
            self.learners[name].ticks[-1]["taught"] = teacher.choices(step[name])

    def iterate(self, share_left: float) -> dict[str, float]:
        """One rollout and one update. Gives each species' reward per 1,000 decisions.

        The learning rate and the entropy's weight fall with the `share_left` of the training.
        """
        earned, before = dict.fromkeys(self.learners, 0.0), dict(self.decisions)
        for _ in range(self.rollout):
            for name, step in self._step.items():
                self.decisions[name] += int(step.alive.sum())
            self._act(self.worlds.step(self._actions))
            for name, step in self._step.items():
                earned[name] += float(step.rewards.sum())
        teaching_left = max(1 - (1 - share_left) / self.settings["taught_share"], 0)
        for name, learner in self.learners.items():
            if name in self._teachers:
                learner.teacher_weight = self.settings["teacher_weight"] * teaching_left**2
            if not self._is_standardised:
                seen = [it["observations"][it["alive"]] for it in learner.ticks]
                self.networks[name].standardise(torch.cat(seen))
                learner.ticks = learner.ticks[-1:]
                continue
            learner.options.entropy = self.settings["entropy"] * share_left**2
            learner.update(self.settings["learning_rate"] * share_left)
        self._is_standardised = True
        for name in [] if teaching_left else list(self._teachers):
            del self._teachers[name], self.learners[name].ticks[0]["taught"]
        return {it: 1000 * earned[it] / max(self.decisions[it] - before[it], 1) for it in earned}
