"""Callbacks for the `learn` method of an SB3 model."""

from collections.abc import Callable

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from ecogym.runtime.progress import Reporter
from ecogym.tasks.curriculum import Curriculum


class CurriculumCallback(BaseCallback):
    """An SB3 callback that moves the model's arenas or ecosystems through a curriculum.

    Args:
        curriculum: An `ecogym.Curriculum`. It is told whether each finished episode was a success.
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
