"""RLlib's env runners, with worlds of their own and with statistics that do not grow with births.

RLlib seeds runner r with `seed + r` and its env k with k more, so that runners, and runs with
neighbouring seeds, would train on the same worlds.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from ray.rllib.core.rl_module.multi_rl_module import MultiRLModule
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.rllib.utils import metrics as keys

from ecogym.envs.infos import cause_in, terms_in
from ecogym.runtime.tensorboard import DIED_OF, REWARD_TERMS
from ecogym.seeds import evaluation_seed, training_seed
from ecogym.training.rllib.connectors import added_connectors

DECISIONS = "decisions"
SUCCESS = "success_mean"
LIVES = "lives"
CURRICULUM = "curriculum"


def log_success(metrics: Any, life: Any) -> None:
    """Count a life that has ended, for a curriculum."""
    success = int(life.get_infos(-1).get("is_success", False))
    metrics.log_dict({"episodes": 1, "successes": success}, key=CURRICULUM, reduce="sum")


def first_seed(config: Any, runner: int) -> int:
    """The seed of a runner's first world. `config.first_world`, if set, skips that many worlds."""
    world = runner * config.num_envs_per_env_runner
    if config.in_evaluation:
        return evaluation_seed(world)
    return training_seed(config.seed, getattr(config, "first_world", 0) + world)


def envs_of(runner: Any) -> list[Any]:
    """Its envs, unwrapped, or the one that holds all its arenas."""
    if runner.env is None:  # as for the local runner, beside remote ones
        return []
    vector = runner.env.unwrapped
    return [it.unwrapped for it in getattr(vector, "envs", [vector])]


class _Runner:
    """What both runners share."""

    config: Any
    metrics: Any
    module: Any
    worker_index: int

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._terms_so_far: dict[Hashable, Counter[str]] = {}
        # A module that is exported alone cannot otherwise tell whether it had a MeanStdFilter.
        own: Any = self.module
        modules: Any = own.values() if isinstance(own, MultiRLModule) else [own]
        for module in modules:
            if module is not None:
                module.has_added_connectors = bool(added_connectors(self))

    def _try_env_reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        seed = None if seed is None else first_seed(self.config, self.worker_index or 0)
        return super()._try_env_reset(seed=seed, options=options)  # type: ignore[misc]

    def _itemise(self, key: Hashable, chunk: Any, causes: Sequence[str], *group: str) -> None:
        """Add up a chunk of the life named `key`. At its end, log its terms and how it died."""
        sums = self._terms_so_far.pop(key, Counter())
        first, *infos = chunk.get_infos()
        if steps := list(map(terms_in, infos)):
            sums.update({term: sum(it[term] for it in steps) for term in steps[0]})
        if not chunk.is_done:
            self._terms_so_far[key] = sums
            return
        log, window = self.metrics.log_value, self.config.metrics_num_episodes_for_smoothing
        for term, total in sums.items():
            log((*group, REWARD_TERMS, term), float(total), window=window)
        own = cause_in(infos[-1] if infos else first)
        for cause in causes:
            log((*group, DIED_OF, cause), float(cause == own), window=window)


class ArenaRunner(_Runner, SingleAgentEnvRunner):
    def sample(self, **arguments: Any) -> Any:
        episodes = super().sample(**arguments)
        self.metrics.log_value(DECISIONS, sum(map(len, episodes)), reduce="sum")
        window = self.config.metrics_num_episodes_for_smoothing
        env = envs_of(self)[0]
        animals = getattr(env, "arenas", getattr(env, "solos", None))  # no ant or creature dies
        for episode in episodes:
            self._itemise(episode.id_, episode, animals.worlds.causes if animals else ())
            if episode.is_done and "is_success" in (info := episode.get_infos(-1)):
                self.metrics.log_value(SUCCESS, float(info["is_success"]), window=window)
        return episodes


class EcosystemRunner(_Runner, MultiAgentEnvRunner):
    """Counts by species and by life.

    RLlib's own runner keeps counters for every agent there has ever been, and every step of a
    world until its episode ends.
    """

    def __init__(self, config: Any, **arguments: Any) -> None:
        super().__init__(config=config, **arguments)
        self._so_far: dict[tuple[str, Any], tuple[float, int]] = {}  # each life's return and steps

    def sample(self, **arguments: Any) -> Any:
        episodes = super().sample(**arguments)
        for module in self.config.policies:
            # Add 0 to each sum. Once a species is extinct its sums would be NaN, and RLlib raise.
            for key in (keys.NUM_AGENT_STEPS_SAMPLED, keys.NUM_MODULE_STEPS_SAMPLED):
                self.metrics.log_value((key, module), 0, reduce="sum")
            for name in ("births", "deaths"):
                self.metrics.log_value((LIVES, module, name), 0, reduce="sum")
        self._ongoing_episodes_for_metrics.clear()
        self._done_episodes_for_metrics.clear()
        causes = envs_of(self)[0].ecosystem._world().causes
        for episode in episodes:
            for life in episode.agent_episodes.values():
                # RLlib also marks as truncated those that die in an episode's last step.
                life.is_truncated = life.is_truncated and not life.is_terminated
                self._count(life, causes)
        self.metrics.log_value(DECISIONS, sum(it.agent_steps() for it in episodes), reduce="sum")
        return episodes

    def _count(self, life: Any, causes: Sequence[str]) -> None:
        key, log = (life.multi_agent_episode_id, life.agent_id), self.metrics.log_value
        self._itemise(key, life, causes, LIVES, life.module_id)
        earned, steps = self._so_far.pop(key, (0.0, 0))
        earned, steps = earned + life.get_return(), steps + len(life)
        born = life.t_started == 0 and life.get_infos(0).get("newborn", False)
        log((LIVES, life.module_id, "births"), int(born), reduce="sum")
        if not life.is_done:
            self._so_far[key] = earned, steps
            return
        window = self.config.metrics_num_episodes_for_smoothing
        log_success(self.metrics, life)
        log((LIVES, life.module_id, "deaths"), int(life.is_terminated), reduce="sum")
        log((LIVES, life.module_id, "return_mean"), earned, window=window)
        log((LIVES, life.module_id, "steps_mean"), steps, window=window)
        log(keys.EPISODE_RETURN_MEAN, earned, window=window)
        log(keys.EPISODE_LEN_MEAN, steps, window=window)

    def _increase_sampled_metrics(self, num_steps: int, next_obs: Any, episode: Any) -> int:
        super()._increase_sampled_metrics(num_steps, {}, episode)  # type: ignore[no-untyped-call]
        for module, count in Counter(map(episode.module_for, next_obs)).items():
            for key in (keys.NUM_AGENT_STEPS_SAMPLED, keys.NUM_MODULE_STEPS_SAMPLED):
                self.metrics.log_value((key, module), count, reduce="sum")
                self.metrics.log_value((f"{key}_lifetime", module), count, reduce="lifetime_sum")
        return num_steps
