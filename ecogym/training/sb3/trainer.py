"""`ecogym train` with Stable-Baselines3."""

import inspect
import math
from typing import Any

import stable_baselines3
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.utils import ConstantSchedule, LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from ecogym.errors import EcogymError, require_extra, unknown, whole_number
from ecogym.runtime.progress import progress
from ecogym.seeds import WORLDS_PER_RUN
from ecogym.training.export import as_policy
from ecogym.training.folder import Run
from ecogym.training.making import make_sb3
from ecogym.training.recipe import Recipe
from ecogym.training.sb3 import checkpoints
from ecogym.training.sb3.callbacks import CurriculumCallback, Housekeeping
from ecogym.training.sb3.envs import HerdVecEnv

_SET_BY_THE_RECIPE = {"self", "policy", "env", "seed", "tensorboard_log", "_init_setup_model"}
_LOWEST_COUNTS = {"gradient_steps": -1, "sde_sample_freq": -1, "learning_starts": 0, "verbose": 0}
_SHARES = ("gamma", "gae_lambda", "tau", "exploration_initial_eps", "exploration_final_eps")


def train_sb3(run: Run) -> None:
    recipe, curriculum = run.recipe, run.curriculum()
    options = recipe.options | ({"arena": curriculum.arena} if curriculum else {})
    native = make_sb3(recipe.env, recipe.envs, **options)
    model = _model(recipe, VecNormalize(native, norm_reward=False) if recipe.normalise else native)
    if isinstance(native, HerdVecEnv):
        native.share(model)
    restarts = checkpoints.restore(run.folder, model, curriculum)
    native.first_world = restarts * recipe.envs % (WORLDS_PER_RUN - recipe.envs)
    if curriculum is not None:
        native.env_method("set_arena", curriculum.arena)
    run.begin()

    def save() -> None:
        checkpoints.save(run.folder, model, curriculum, restarts)
        run.publish({"": as_policy(model)}, model.num_timesteps)

    model.set_logger(configure(str(run.logs), ["tensorboard"]))
    threads = torch.get_num_threads()
    torch.set_num_threads(1 if max(recipe.hidden, default=0) <= 128 else threads)  # as it is faster
    try:
        with progress("Training", recipe.steps, show=run.progress) as report:
            callbacks: list[BaseCallback] = [Housekeeping(recipe.checkpoint_steps, save, report)]
            callbacks += [CurriculumCallback(curriculum)] if curriculum else []
            if (left := recipe.steps - model.num_timesteps) > 0:
                if recipe.anneal and left <= model.n_steps * recipe.envs:
                    # SB3 reads the schedule after a rollout, and a lone one would teach nothing.
                    model.lr_schedule = ConstantSchedule(model.lr_schedule(left / recipe.steps))
                model.learn(left, callbacks, reset_num_timesteps=False)
        save()
    finally:
        torch.set_num_threads(threads)
        model.logger.close()
        native.close()


def _model(recipe: Recipe, env: VecEnv) -> Any:
    algorithm = _algorithm(recipe.algorithm)
    discrete = env.get_attr("layout")[0].discrete
    if recipe.algorithm in (("sac",) if discrete else ("dqn", "maskable-ppo")):
        kind = "discrete" if discrete else "continuous"
        raise EcogymError(f"{recipe.algorithm} cannot take the {kind} actions of {recipe.env}.")
    arguments = dict(recipe.sb3.get(recipe.algorithm, {}))
    parameters = inspect.signature(algorithm.__init__).parameters
    known = [name for name in parameters if name not in _SET_BY_THE_RECIPE]
    for name in arguments.keys() - set(known):
        raise unknown(f"argument of {algorithm.__name__}", name, known)
    for name, value in arguments.items():
        arguments[name] = _checked(f"sb3.{recipe.algorithm}.{name}", value, parameters[name])
    arguments["policy_kwargs"] = {"net_arch": recipe.hidden} | arguments.get("policy_kwargs", {})
    try:
        if recipe.anneal:
            rate = arguments.get("learning_rate", parameters["learning_rate"].default)
            arguments["learning_rate"] = LinearSchedule(rate, 0.0, 1.0)
        return algorithm("MlpPolicy", env, seed=recipe.seed, **{"device": "cpu"} | arguments)
    except (AssertionError, TypeError, ValueError) as error:
        raise EcogymError(f"SB3 refuses [sb3.{recipe.algorithm}]: {error}") from error


def _checked(key: str, value: Any, parameter: inspect.Parameter) -> Any:
    """SB3 takes any number, and trips over it or learns nonsense only once it runs."""
    name = parameter.name
    if type(parameter.default) is int and name != "max_grad_norm" and not isinstance(value, list):
        return whole_number(key, value, _LOWEST_COUNTS.get(name, 1))
    is_number = isinstance(value, int | float)
    if name in _SHARES and not (is_number and 0 <= value <= 1):
        raise EcogymError(f"{key} must be a number from 0 to 1, not {value!r}.")
    if is_number and not math.isfinite(value):
        raise EcogymError(f"{key} must be finite, not {value!r}.")
    if is_number and value < 0 and name != "target_entropy":
        raise EcogymError(f"{key} must be at least 0, not {value!r}.")
    return value


def _algorithm(name: str) -> Any:
    if name != "maskable-ppo":
        return getattr(stable_baselines3, name.upper())
    require_extra("sb3", "sb3_contrib")
    from sb3_contrib import MaskablePPO

    return MaskablePPO
