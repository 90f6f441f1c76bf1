"""An `ecogym.Curriculum` as one of RLlib's callbacks."""

from typing import Any

from ray.rllib.callbacks.callbacks import RLlibCallback
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS

from ecogym.tasks.curriculum import Curriculum

_KEY = "curriculum"


def curriculum_callback(curriculum: Curriculum) -> type[RLlibCallback]:
    """Make an RLlib callback that moves all runners' arenas on to each stage of a curriculum.

    Args:
        curriculum: An `ecogym.Curriculum`. It advances by at most one stage in an iteration.

    Returns:
        A class to give to `config.callbacks`.
    """

    class CurriculumCallback(RLlibCallback):
        def on_algorithm_init(self, *, algorithm: Any, **_: Any) -> None:
            _set_arenas(algorithm, curriculum)

        def on_env_runners_recreated(self, *, algorithm: Any, **_: Any) -> None:
            _set_arenas(algorithm, curriculum)

        def on_episode_end(self, *, episode: Any, metrics_logger: Any = None, **_: Any) -> None:
            success = int(episode.get_infos(-1).get("is_success", False))
            metrics_logger.log_dict({"episodes": 1, "successes": success}, key=_KEY, reduce="sum")

        def on_train_result(self, *, algorithm: Any, result: dict[str, Any], **_: Any) -> None:
            counts = result.get(ENV_RUNNER_RESULTS, {}).get(_KEY, {})
            if counts.get("episodes", 0) > 0:
                episodes = int(counts["episodes"])
                if curriculum.record(number < counts["successes"] for number in range(episodes)):
                    _set_arenas(algorithm, curriculum)
            result[_KEY] = {"stage": curriculum.stage}

    return CurriculumCallback


def _set_arenas(algorithm: Any, curriculum: Curriculum) -> None:
    arena = curriculum.arena

    def set_arena(runner: Any) -> None:
        if runner.env is not None:  # beside remote runners, the local one has no env
            vector = runner.env.unwrapped
            for env in getattr(vector, "envs", [vector]):
                env.unwrapped.set_arena(arena)

    algorithm.env_runner_group.foreach_env_runner(set_arena)
