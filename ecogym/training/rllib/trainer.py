"""`ecogym train` with RLlib."""

import logging
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from numbers import Real
from typing import Any, Literal

import ray
import torch
from pydantic import Field
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.utils.metrics import ENV_RUNNER_RESULTS, EPISODE_RETURN_MEAN
from ray.util import log_once

from ecogym.deciders.policy import Layout
from ecogym.envs.registry import make
from ecogym.errors import EcogymError, unknown
from ecogym.runtime.cluster import ray_running
from ecogym.runtime.progress import progress
from ecogym.runtime.tensorboard import TensorBoardLog
from ecogym.seeds import WORLDS_PER_RUN
from ecogym.settings import Settings
from ecogym.suite import SOLO_IDS, SUITE
from ecogym.tasks.curriculum import Curriculum
from ecogym.tasks.suite.task import task_of
from ecogym.training.folder import Run
from ecogym.training.inspection import layout_of
from ecogym.training.recipe import Recipe
from ecogym.training.rllib import checkpoints
from ecogym.training.rllib.checkpoints import Position
from ecogym.training.rllib.curriculum import curriculum_callback
from ecogym.training.rllib.envs import MultiAgentEcosystem, configure_rllib
from ecogym.training.rllib.export import from_module
from ecogym.training.rllib.modules import NormalisingPPOModule
from ecogym.training.rllib.runners import DECISIONS, LIVES, SUCCESS
from ecogym.training.threads import torch_threads_for

MOST_RUNNERS_UNASKED = 8  # more would cut a batch into fragments of a few steps
EMPTY_ITERATIONS = 3  # in a row with no steps, after which training stops with an error
_LOGGED = (ENV_RUNNER_RESULTS, "learners", "curriculum", "fault_tolerance", "timers")


class PPOSettings(Settings):
    """The table `[rllib.ppo]`. The names and the defaults are those of RLlib."""

    lr: float | None = Field(None, gt=0)
    gamma: float | None = Field(None, ge=0, le=1)
    lambda_: float | None = Field(None, ge=0, le=1)
    train_batch_size_per_learner: int | None = Field(None, ge=2)
    minibatch_size: int | None = Field(None, ge=2)
    num_epochs: int | None = Field(None, ge=1)
    clip_param: float | None = Field(None, gt=0)
    vf_clip_param: float | None = Field(None, gt=0)
    vf_loss_coeff: float | None = Field(None, ge=0)
    entropy_coeff: float | None = Field(None, ge=0)
    grad_clip: float | None = Field(None, gt=0)
    use_kl_loss: bool | None = None
    kl_coeff: float | None = Field(None, ge=0)
    kl_target: float | None = Field(None, gt=0)
    num_env_runners: int | None = Field(None, ge=0, le=1024)
    num_envs_per_env_runner: int | None = Field(None, ge=1, le=2**16)
    sample_timeout_s: float | None = Field(None, gt=0)
    fcnet_activation: Literal["tanh", "relu"] = "tanh"
    log_std_init: float = Field(0.0, ge=-10, le=2, description="of continuous actions")


def train_rllib(run: Run) -> None:
    recipe, curriculum = run.recipe, run.curriculum()
    settings = _settings(recipe)
    start = checkpoints.position_in(run.folder)
    if curriculum is not None:
        curriculum.stage = start.stage
    with _hushed(), ExitStack() as stack:
        config = _config(run, settings, curriculum)
        stack.enter_context(ray_running(run.ray or "local"))
        worlds = _spread(config, run, settings, start.worlds)
        stack.enter_context(torch_threads_for(recipe.hidden))
        algorithm = config.build_algo()
        stack.callback(algorithm.stop)
        _initialise(algorithm, run, settings, resuming=start.steps > 0)
        run.begin()
        _learn(algorithm, run, curriculum, start._replace(worlds=worlds))


def _settings(recipe: Recipe) -> PPOSettings:
    if recipe.algorithm != "ppo":
        raise EcogymError(
            f"The trainer rllib runs ppo, and not {recipe.algorithm}. Use --trainer sb3, or a "
            "config of your own with ecogym.training.configure_rllib."
        )
    for name in recipe.rllib.keys() - {"ppo"}:
        raise unknown("table", f"rllib.{name}", ["rllib.ppo"])
    if not recipe.hidden:
        raise EcogymError("RLlib needs at least one layer in `hidden`.")
    return PPOSettings.parse(recipe.rllib.get("ppo", {}), "[rllib.ppo]")


def _config(run: Run, settings: PPOSettings, curriculum: Curriculum | None) -> Any:
    recipe = run.recipe
    options = run.options(curriculum)
    if recipe.env in SUITE and recipe.env not in SOLO_IDS:
        options.setdefault("num_worlds", math.ceil(recipe.envs / task_of(recipe.env).seats))
    config = configure_rllib(PPOConfig(), recipe.env, **options)  # type: ignore[no-untyped-call]
    own = {"fcnet_activation", "log_std_init"}
    config.update_from_dict(settings.model_dump(exclude=own, exclude_none=True))
    config.debugging(seed=recipe.seed, log_sys_usage=False)
    config.rl_module(
        rl_module_spec=RLModuleSpec(NormalisingPPOModule if recipe.normalise else None),
        model_config={
            "fcnet_hiddens": recipe.hidden,
            "fcnet_activation": settings.fcnet_activation,
            "free_log_std": not _layout(config).discrete,
        },
    )
    if curriculum is not None:
        config.callbacks(curriculum_callback(curriculum))
    try:
        config.validate()
    except ValueError as error:
        reason = str(error).split("\nTo suppress")[0]
        raise EcogymError(f"RLlib refuses [rllib.ppo]: {reason}") from error
    return config


def _layout(config: Any) -> Layout:
    if config.is_multi_agent:
        return MultiAgentEcosystem(config.env_config).layout
    with make(config.env, **config.env_config) as env:
        return layout_of(env)


def _spread(config: Any, run: Run, settings: PPOSettings, worlds_used: int) -> int:
    """Set the runners and their envs in `config`. Returns the count of worlds then used."""
    cpus, runners = int(ray.cluster_resources().get("CPU", 0)), settings.num_env_runners
    if runners is None:
        runners = 0 if run.ray is None else min(max(cpus - 1, 1), cpus, MOST_RUNNERS_UNASKED)
    elif runners > cpus and run.ray in (None, "local"):  # another cluster may yet grow
        raise EcogymError(f"num_env_runners is {runners}, but Ray has only {cpus} CPUs.")
    each = settings.num_envs_per_env_runner
    if each is None:
        in_all = config.num_envs_per_env_runner if config.is_multi_agent else run.recipe.envs
        each = math.ceil(in_all / max(runners, 1))
    config.env_runners(num_env_runners=runners, num_envs_per_env_runner=each)
    worlds = (runners + 1) * each
    if worlds > WORLDS_PER_RUN:
        raise EcogymError(f"A run has at most {WORLDS_PER_RUN:,} envs, and not {worlds:,}.")
    config.first_world = worlds_used if worlds_used + worlds <= WORLDS_PER_RUN else 0
    return int(config.first_world + worlds)


def _learner(algorithm: Any) -> Any:
    """The algorithm's one learner, which runs in this process."""
    return next(iter(algorithm.learner_group.foreach_learner(lambda learner: learner))).get()


def _initialise(algorithm: Any, run: Run, settings: PPOSettings, *, resuming: bool) -> None:
    learner = _learner(algorithm)
    # RLlib would anneal by steps of the world, and not by decisions. `_learn` sets the rate.
    learner._optimizer_lr_schedules.clear()
    if resuming:
        checkpoints.restore(run.folder, learner)
    else:
        for module in learner.module.values():
            _first_weights(module, settings.log_std_init)
    algorithm.env_runner_group.sync_weights(
        from_worker_or_learner_group=algorithm.learner_group, inference_only=True
    )


def _first_weights(module: Any, log_std: float) -> None:
    """Initialise orthogonally, as SB3 does, so that both trainers start alike."""
    for part, gain in ((module.encoder, math.sqrt(2)), (module.pi, 0.01), (module.vf, 1.0)):
        for layer in part.modules():
            if isinstance(layer, torch.nn.Linear):
                torch.nn.init.orthogonal_(layer.weight, gain)
                torch.nn.init.zeros_(layer.bias)
    if hasattr(module.pi, "log_std"):
        module.pi.log_std.data.fill_(log_std)


def _learn(algorithm: Any, run: Run, curriculum: Curriculum | None, start: Position) -> None:
    recipe, config, learner = run.recipe, algorithm.config, _learner(algorithm)
    layout, steps, saved_at, empty = _layout(config), start.steps, start.steps, 0
    latest: dict[str, float] = {}  # a mean is missing from an iteration in which no life ended
    modules = {"": DEFAULT_MODULE_ID}
    if config.is_multi_agent:
        modules = {it: it for it in MultiAgentEcosystem(config.env_config).ecosystem.species}

    def save() -> None:
        position = Position(steps, start.worlds, curriculum.stage if curriculum else 0)
        policies = {name: from_module(learner.module[it], layout) for name, it in modules.items()}
        checkpoints.save(run.folder, learner, position)
        run.publish(policies, steps)

    log = TensorBoardLog(run.logs, steps + 1)
    with progress("Training", recipe.steps, show=run.progress) as report:
        while steps < recipe.steps:
            for module in modules.values():
                for group in learner.get_optimizer(module).param_groups:
                    group["lr"] = config.lr * (1 - recipe.anneal * steps / recipe.steps)
            result = algorithm.train()
            latest |= {DECISIONS: 0} | dict(_numbers(result.get(ENV_RUNNER_RESULTS, {})))
            decisions = latest[DECISIONS]
            steps, empty = steps + int(decisions), 0 if decisions else empty + 1
            if empty == EMPTY_ITERATIONS:
                save()
                raise EcogymError(
                    "The env runners give no steps. Every node needs ecogym and the files that "
                    "the recipe names, and a slow one needs a longer rllib.ppo.sample_timeout_s."
                )
            log.add(steps, dict(_numbers({key: result.get(key) for key in _LOGGED})))
            report(steps, _note(latest, modules))
            if steps - saved_at >= recipe.checkpoint_steps:
                saved_at = steps
                save()
    save()


def _numbers(results: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for key, value in results.items():
        if isinstance(value, Mapping):
            yield from _numbers(value, f"{prefix}{key}/")
        elif isinstance(value, Real) and math.isfinite(value):
            yield f"{prefix}{key}", float(value)


def _note(latest: Mapping[str, float], species: Iterable[str]) -> str:
    notes = [
        f"{name} return {latest[key]:.2f}".lstrip()
        for name in species
        if (key := f"{LIVES}/{name}/return_mean" if name else EPISODE_RETURN_MEAN) in latest
    ]
    return ", ".join(notes + ([f"success {latest[SUCCESS]:.0%}"] if SUCCESS in latest else []))


@contextmanager
def _hushed() -> Iterator[None]:
    """Hide RLlib's deprecation warnings about its own code, which no user can act on."""
    log_once("PPO_on_new_api_stack")  # marks the notice about the new API stack as given
    logger = logging.getLogger("ray._common.deprecation")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=DeprecationWarning)
            yield
    finally:
        logger.disabled = was_disabled
