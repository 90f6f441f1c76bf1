"""The PPO of `ppo.py` as the suite and the arms race use it.

It can be kickstarted (Schmitt et al., 2018): at first it also learns to choose what a teacher would
choose in its place. It acts for itself throughout.
"""

import argparse
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from ppo import Learner, Network
from pytorch_optimizer import SOAP
from shared_network import SharedNetwork
from torch import Tensor

import ecogym
from ecogym.deciders.decisions import consult
from ecogym.seeds import training_seed

SETTINGS = {
    "hidden": 64,
    "gru": 0,
    "rollout": 32,
    "epochs": 1,
    "batch": 2048,
    "optimiser": "adam",
    "learning_rate": 3e-3,
    "gamma": 0.997,
    "gae_lambda": 0.88,
    "clip": 0.2,
    "entropy": 0.02,
    "staying": 1.0,  # the first score of "stay". Every other goal has three gaits to be tried by
    "taught_share": 0.2,  # of the training, over which the weight of a teacher's choices fades
    "teacher_weight": 3.0,
    "centred": True,  # rewards are taken less their usual mean, which keeps values small
    "greedy": False,  # whether the released policy takes its likeliest action
    "device": "cpu",
}
WITH_SOAP = {"optimiser": "soap", "learning_rate": 6e-3, "taught_share": 0.1}
"""SOAP (Vyas et al., 2024) learns from fewer decisions than Adam, but did worse in Shift."""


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
    _usual: Tensor | None = None

    def optimiser_of(self, network: Network) -> torch.optim.Optimizer:
        if self.options.optimiser == "adam":
            return super().optimiser_of(network)
        own = {"betas": (0.9, 0.99), "weight_decay": 0.003, "eps": 1e-7}
        made: torch.optim.Optimizer = SOAP(network.parameters(), precondition_frequency=20, **own)
        return made

    def advantages(self) -> Tensor:
        if self.options.centred:
            mean = torch.stack([it["rewards"] for it in self.ticks[1:]]).mean()
            self._usual = mean if self._usual is None else self._usual.lerp(mean, 0.05)
            for tick in self.ticks[1:]:
                tick["rewards"] = tick["rewards"] - self._usual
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

    def iterate(self, share_left: float) -> None:
        """One rollout and one update.

        The learning rate and the entropy's weight fall with the `share_left` of the training.
        """
        for _ in range(self.rollout):
            for name, step in self._step.items():
                self.decisions[name] += int(step.alive.sum())
            self._act(self.worlds.step(self._actions))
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
