"""An `ecogym.Curriculum` as one of RLlib's callbacks."""

from __future__ import annotations

from typing import Any

from ray.rllib.callbacks.callbacks import RLlibCallback
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS

from ecogym.tasks.curriculum import Curriculum
from ecogym.training.rllib.runners import CURRICULUM, envs_of, log_success


def curriculum_callback(curriculum: Curriculum) -> type[RLlibCallback]:
    """Make an RLlib callback that moves all runners' arenas or ecosystems through a curriculum.

    Args:
        curriculum: An `ecogym.Curriculum`. It advances by at most one stage in an iteration.

    Returns:
        A class to give to `config.callbacks`.

    Example:
        >>> from ray.rllib.algorithms.ppo import PPOConfig
        >>> from ecogym.training import configure_rllib, curriculum_callback
        >>> config = configure_rllib(PPOConfig(), "RabbitPriority-v0")
        >>> config.callbacks(curriculum_callback(ecogym.Curriculum("classic", "wild")))
    """

    class CurriculumCallback(RLlibCallback):
        def on_algorithm_init(self, *, algorithm: Any, **_: Any) -> None:
            _set_arenas(algorithm, curriculum)

        def on_env_runners_recreated(self, *, algorithm: Any, **_: Any) -> None:
            _set_arenas(algorithm, curriculum)

        def on_episode_end(self, *, episode: Any, metrics_logger: Any = None, **_: Any) -> None:
            if not hasattr(episode, "agent_episodes"):  # an ecosystem's runner logs each life
                log_success(metrics_logger, episode)

        def on_train_result(self, *, algorithm: Any, result: dict[str, Any], **_: Any) -> None:
            counts = result.get(ENV_RUNNER_RESULTS, {}).get(CURRICULUM, {})
            if counts.get("episodes", 0) > 0:
                episodes = int(counts["episodes"])
                if curriculum.record(number < counts["successes"] for number in range(episodes)):
                    _set_arenas(algorithm, curriculum)
            result[CURRICULUM] = {"stage": curriculum.stage}

    return CurriculumCallback


def _set_arenas(algorithm: Any, curriculum: Curriculum) -> None:
    """Or the ecosystems' ranges. RLlib's checkpoints know this function by its name."""

    def set_stage(runner: Any) -> None:
        for env in envs_of(runner):
            if hasattr(env, "ecosystem"):
                env.ecosystem.set_randomise(curriculum.randomise)
            else:
                env.set_arena(curriculum.arena)

    algorithm.env_runner_group.foreach_env_runner(set_stage)
