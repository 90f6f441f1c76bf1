"""Callbacks for the `learn` method of an SB3 model."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from ecogym.envs.infos import cause_in, terms_in
from ecogym.errors import EcogymError
from ecogym.runtime.progress import Reporter
from ecogym.runtime.tensorboard import DIED_OF, REWARD_TERMS
from ecogym.tasks.curriculum import Curriculum
from ecogym.world.codes import CAUSES


class CurriculumCallback(BaseCallback):
    """An SB3 callback that moves the model's arenas or ecosystems through a curriculum.

    Args:
        curriculum: An `ecogym.Curriculum`. It is told whether each finished episode was a success.

    Example:
        >>> from stable_baselines3 import PPO
        >>> from ecogym.training import CurriculumCallback
        >>> model = PPO("MlpPolicy", ecogym.make_sb3("RabbitPriority-v0", 16), n_steps=16)
        >>> model.learn(100_000, callback=CurriculumCallback(ecogym.Curriculum("classic", "wild")))
    """

    def __init__(self, curriculum: Curriculum) -> None:
        super().__init__()
        self.curriculum = curriculum

    def _on_training_start(self) -> None:
        set_stage(self.training_env, self.curriculum)

    def _on_step(self) -> bool:
        infos, ended = self.locals["infos"], np.flatnonzero(self.locals["dones"])
        if self.curriculum.record(infos[env].get("is_success", False) for env in ended):
            self._on_training_start()
        self.logger.record("curriculum/stage", self.curriculum.stage)
        return True


def set_stage(envs: VecEnv, curriculum: Curriculum) -> None:
    if envs.has_attr("set_randomise"):
        envs.env_method("set_randomise", curriculum.randomise)
    else:
        envs.env_method("set_arena", curriculum.arena)


class EpisodeStatisticsCallback(BaseCallback):
    """An SB3 callback that logs what the return is made of, and what the animals die of.

    `reward_terms/TERM` is a term's sum over an episode, and `died_of/CAUSE` is the share of
    episodes that ended so. Both are means over the latest episodes, as many as the model's
    `stats_window_size`, so the terms add up to `rollout/ep_rew_mean`. In an ecosystem an episode
    is one life. The ant and the creatures have terms, and no `cause`.

    It takes an env from `make_sb3` or from `make`. `ecogym train` always uses it.

    Example:
        >>> from stable_baselines3 import PPO
        >>> from ecogym.training import EpisodeStatisticsCallback
        >>> envs = ecogym.make_sb3("RabbitPriority-v0", 16, reward="thrive")
        >>> model = PPO("MlpPolicy", envs, n_steps=16, tensorboard_log="runs")
        >>> model.learn(100_000, callback=EpisodeStatisticsCallback())
    """

    def __init__(self) -> None:
        super().__init__()
        self._terms: list[str] = []
        self._known_causes = dict.fromkeys(CAUSES)

    def _on_training_start(self) -> None:
        if self.locals["reset_num_timesteps"]:  # and so SB3 has reset the envs
            self._terms = []

    def _on_step(self) -> bool:
        terms, causes = self._latest_step()
        if not terms:
            raise EcogymError("EpisodeStatisticsCallback finds no reward terms in the envs' infos.")
        if not self._terms:
            self._begin(list(terms))
        for row, term in zip(self._so_far, self._terms, strict=True):
            row += terms[term]
        if len(ended := np.flatnonzero(self.locals["dones"])):
            self._end(ended.tolist(), causes)
        return True

    def _latest_step(self) -> tuple[Mapping[str, Any], Mapping[int, str]]:
        """Each term's value in every env, and the causes of death by env."""
        envs: Any = self.training_env.unwrapped
        if hasattr(envs, "last_terms"):  # from `make_sb3`, which need not make an info for each
            return envs.last_terms, envs.last_causes
        infos = self.locals["infos"]
        each, causes = list(map(terms_in, infos)), map(cause_in, infos)
        terms = {term: [it[term] for it in each] for term in each[0]}
        return terms, {env: cause for env, cause in enumerate(causes) if cause is not None}

    def _begin(self, terms: list[str]) -> None:
        self._terms, self._window = terms, self.model._stats_window_size
        self._so_far = np.zeros((len(terms), self.training_env.num_envs))
        self._sums = np.zeros((len(terms), 0))  # a column for each of the latest episodes
        self._causes: deque[str] = deque(maxlen=self._window)

    def _end(self, ended: list[int], causes: Mapping[int, str]) -> None:
        infos = self.locals["infos"]
        # One that is longer than this callback has run began before it, and its sums are partial.
        whole = [it for it in ended if infos[it].get("episode", {}).get("l", 0) <= self.n_calls]
        self._sums = np.hstack([self._sums, self._so_far[:, whole]])[:, -self._window :]
        self._so_far[:, ended] = 0
        self._causes.extend(causes[env] for env in whole if env in causes)
        if whole:
            for term, mean in zip(self._terms, self._sums.mean(axis=1).tolist(), strict=True):
                self.logger.record(f"{REWARD_TERMS}/{term}", mean)
        if counts := Counter(self._causes):
            self._known_causes |= dict.fromkeys(filter(None, counts))  # with those of mechanisms
            for cause in self._known_causes:
                self.logger.record(f"{DIED_OF}/{cause}", counts[cause] / len(self._causes))


class Housekeeping(BaseCallback):
    """Reports progress and saves checkpoints, between rollouts."""

    def __init__(self, interval: int, save: Callable[[], None], report: Reporter) -> None:
        super().__init__()
        self._interval, self._save, self._report = interval, save, report
        self._saved_at = 0

    def _on_training_start(self) -> None:
        self._saved_at = self.model.num_timesteps

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps - self._saved_at >= self._interval:
            self._saved_at = self.model.num_timesteps
            self._save()

    def _on_rollout_end(self) -> None:
        note = ""
        if episodes := self.model.ep_info_buffer:
            note = f"return {sum(episode['r'] for episode in episodes) / len(episodes):.2f}"
        if successes := self.model.ep_success_buffer:
            note += f", success {sum(map(float, successes)) / len(successes):.0%}"
        self._report(self.model.num_timesteps, note)
