"""`ecogym train` with Stable-Baselines3."""

from contextlib import closing
from numbers import Real
from typing import Any

import stable_baselines3
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter, Logger
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from ecogym.errors import EcogymError, require_extra
from ecogym.runtime.progress import progress
from ecogym.runtime.tensorboard import TensorBoardLog
from ecogym.seeds import WORLDS_PER_RUN
from ecogym.tasks.curriculum import Curriculum
from ecogym.training.folder import Run
from ecogym.training.making import make_sb3
from ecogym.training.recipe import Recipe
from ecogym.training.sb3 import checkpoints
from ecogym.training.sb3.arguments import arguments_for
from ecogym.training.sb3.callbacks import (
    CurriculumCallback,
    EpisodeStatisticsCallback,
    Housekeeping,
    set_stage,
)
from ecogym.training.sb3.envs import HerdVecEnv
from ecogym.training.sb3.export import from_sb3
from ecogym.training.threads import torch_threads_for

_CONTRIBUTED = {"maskable-ppo": "MaskablePPO", "recurrent-ppo": "RecurrentPPO"}
_SIGNS_OF_A_BAD_ARGUMENT = (
    *(AssertionError, AttributeError, LookupError),
    *(RuntimeError, TypeError, ValueError),
)


def train_sb3(run: Run) -> None:
    recipe, curriculum = run.recipe, run.curriculum()
    options = run.options(curriculum)
    if isinstance(worlds := options.get("num_worlds"), int):
        options["num_worlds"] = min(worlds, recipe.envs)  # as each needs a seat
    with closing(make_sb3(recipe.env, recipe.envs, **options)) as native:
        native.full_infos = False
        envs = VecNormalize(native, norm_reward=False) if recipe.normalise else native
        model = _model(recipe, envs)
        from_sb3(model)  # refuses a network that cannot be exported, before it is trained
        if isinstance(native, HerdVecEnv) and native.source.takes_stand_in:
            native.share(model)
        restarts = checkpoints.restore(run.folder, model, curriculum)
        native.first_world = restarts * recipe.envs % (WORLDS_PER_RUN - recipe.envs)
        if curriculum is not None:
            set_stage(native, curriculum)
        run.begin()
        with torch_threads_for(recipe.hidden):
            _learn(model, run, curriculum, restarts)


def _learn(model: Any, run: Run, curriculum: Curriculum | None, restarts: int) -> None:
    def save() -> None:
        checkpoints.save(run.folder, model, curriculum, restarts)
        run.publish({"": from_sb3(model)}, model.num_timesteps)

    recipe, log = run.recipe, TensorBoardLog(run.logs, model.num_timesteps + 1)
    model.set_logger(Logger(None, [_LogWriter(log)]))
    with progress("Training", recipe.steps, show=run.progress) as report:
        callbacks: list[BaseCallback] = [
            Housekeeping(recipe.checkpoint_steps, save, report),
            EpisodeStatisticsCallback(),
        ]
        callbacks += [CurriculumCallback(curriculum)] if curriculum else []
        if (left := recipe.steps - model.num_timesteps) > 0:
            if left <= model.n_steps * recipe.envs:
                _hold_schedules(model, left / recipe.steps)
            model.learn(left, callbacks, reset_num_timesteps=False)
    save()


def _hold_schedules(model: Any, share_left: float) -> None:
    """SB3 reads a schedule after each rollout. In a run of one rollout, it would only read 0."""
    for name in ("lr_schedule", "clip_range", "clip_range_vf"):
        if schedule := getattr(model, name, None):
            setattr(model, name, ConstantSchedule(schedule(share_left)))


def _model(recipe: Recipe, env: VecEnv) -> Any:
    algorithm = _algorithm(recipe.algorithm)
    discrete = env.get_attr("layout")[0].discrete
    if recipe.algorithm in (("sac",) if discrete else ("dqn", "maskable-ppo")):
        kind = "discrete" if discrete else "continuous"
        raise EcogymError(f"{recipe.algorithm} cannot take the {kind} actions of {recipe.env}.")
    arguments = arguments_for(algorithm, recipe)
    try:
        network = "MlpLstmPolicy" if recipe.algorithm == "recurrent-ppo" else "MlpPolicy"
        return algorithm(network, env, seed=recipe.seed, **arguments)
    except _SIGNS_OF_A_BAD_ARGUMENT as error:
        raise EcogymError(f"SB3 refuses [sb3.{recipe.algorithm}]: {error}") from error


def _algorithm(name: str) -> Any:
    if name not in _CONTRIBUTED:
        return getattr(stable_baselines3, name.upper())
    require_extra("sb3", "sb3_contrib")
    import sb3_contrib

    return getattr(sb3_contrib, _CONTRIBUTED[name])


class _LogWriter(KVWriter):
    """Passes the numbers that SB3 logs on to a `TensorBoardLog`."""

    def __init__(self, log: TensorBoardLog) -> None:
        self._log = log

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0
    ) -> None:
        shown = {
            key: it for key, it in key_values.items() if "tensorboard" not in key_excluded[key]
        }
        self._log.add(step, {key: float(it) for key, it in shown.items() if isinstance(it, Real)})
