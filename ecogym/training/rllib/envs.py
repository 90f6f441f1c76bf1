"""Any id under RLlib: `configure_rllib` points a config at it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

import gymnasium
from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.rllib.env.multi_agent_env import MultiAgentEnv

from ecogym.envs.ecosystem import EcosystemEnv
from ecogym.envs.options import env_options
from ecogym.envs.registry import GYMNASIUM, MULTI_AGENT, known_id, make_parallel, make_vec
from ecogym.envs.seated import LivesEnv, SeatedEnv
from ecogym.envs.suite import task_options
from ecogym.envs.worlds import Worlds
from ecogym.errors import EcogymError, choose, whole_number
from ecogym.scenario.scenario import Scenario
from ecogym.tasks.joints import able_species
from ecogym.training.rllib.runners import ArenaRunner, EcosystemRunner

Config = TypeVar("Config", bound=AlgorithmConfig)
ByAgent = dict[Any, Any]


def configure_rllib(config: Config, env_id: str, **options: Any) -> Config:
    """Set `config` up for the environment `env_id` with `options`, on local or remote runners.

    An ecosystem gets one module for each species of agents, named after it. Unless `species` says
    otherwise, these are all the species that have no decider in `deciders`. Of the suite,
    `PackHunt-v0`, `Alarm-v0` and `Commons-v0` are such ecosystems, and the others have one agent
    in each world, as under `ecogym.make_vec`.

    Args:
        config: The config of any of RLlib's algorithms. It is changed in place.
        env_id: Any id that `ecogym.make` or `ecogym.make_parallel` takes.
        **options: The environment's arguments, such as the suite's `control`. For an ecosystem,
            `num_worlds` is how many each runner has.

    Returns:
        `config`.

    Raises:
        EcogymError: If the id or an option is unknown, or a value is out of range.

    Example:
        >>> from ray.rllib.algorithms.ppo import PPOConfig
        >>> from ecogym.training import configure_rllib
        >>> config = configure_rllib(PPOConfig(), "EcosystemPriority-v0", reward="thrive")
        >>> sorted(config.policies)
        ['rabbit', 'wolf']
    """
    name = known_id(env_id)
    # The envs clip actions themselves, and RLlib's way needs every agent's name in advance.
    config.environment(normalize_actions=False, clip_actions=False)
    config.env_config = {}
    if name in GYMNASIUM:
        make_vec(name, **options).close()  # refuse bad options here, and not in a remote runner
        mode = "vector_entry_point" if GYMNASIUM[name].vector else "sync"
        config.environment(f"ecogym:{name}", env_config=options)
        config.env_runners(env_runner_cls=ArenaRunner, gym_env_vectorize_mode=mode)
        return config
    if (worlds := options.pop("num_worlds", None)) is not None:
        config.env_runners(num_envs_per_env_runner=whole_number("num_worlds", worlds, 1, 2**16))
    if name in MULTI_AGENT:
        options = _with_agents(env_options(MULTI_AGENT[name] | options))
    species = make_parallel(name, **options).species
    own = MULTI_AGENT.get(name, {"task_id": name})
    config.environment(MultiAgentEcosystem, env_config=own | options)
    config.env_runners(env_runner_cls=EcosystemRunner)
    config.multi_agent(
        policies=set(species), policy_mapping_fn=module_of, count_steps_by="agent_steps"
    )
    return config


def _with_agents(options: dict[str, Any]) -> dict[str, Any]:
    """An ecosystem's options, with its scenario loaded and its agents named."""
    scenario = Scenario.load(options.get("scenario", "meadow"))
    if options.get("species") is None and options.get("seats") is None:
        driven = {choose("species", it, scenario.species) for it in options.get("deciders") or {}}
        able = able_species(scenario, options["action"])
        options = options | {"species": [it for it in able if it not in driven]}
    return options | {"scenario": scenario}


def module_of(agent: Any, *_: Any, **__: Any) -> str:
    """The policy mapping: each animal goes to the module of its species."""
    return EcosystemEnv.species_of(agent)


def _ecosystem(
    action: str = "priority", task_id: str | None = None, **options: Any
) -> EcosystemEnv | LivesEnv:
    if task_id is not None:
        env = LivesEnv(action, **task_options(task_id, options, Worlds, SeatedEnv))
        env.task_id = task_id
        return env
    if (seats := options.pop("seats", None)) is None:
        return EcosystemEnv(action=action, **options)
    return LivesEnv("priority", action=action, seats=seats, **options)


class MultiAgentEcosystem(MultiAgentEnv):
    """`EcosystemEnv`, whose arguments are in `config`, as RLlib wants it.

    There is no limit to births and no name returns, so `possible_agents` and the dicts of spaces
    hold the species, and not the agents. `agents` are those in the latest observations.
    """

    def __init__(self, config: Mapping[str, Any] | None = None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.ecosystem = _ecosystem(**(config or {}))
        self.ecosystem.itemises_rewards = True
        if not hasattr(self.ecosystem, "layout"):
            raise EcogymError("Under RLlib, all species have the same action and observation.")
        self.layout, self.render_mode = self.ecosystem.layout, self.ecosystem.render_mode
        self.metadata = dict(self.ecosystem.metadata)
        species = self.ecosystem.species
        self.possible_agents = list(species)
        self.observation_spaces = {name: self.get_observation_space(name) for name in species}
        self.action_spaces = {name: self.get_action_space(name) for name in species}

    def get_observation_space(self, agent_id: Any) -> gymnasium.Space[Any]:
        return self.ecosystem.observation_space(agent_id)

    def get_action_space(self, agent_id: Any) -> gymnasium.Space[Any]:
        return self.ecosystem.action_space(agent_id)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        observations, infos = self.ecosystem.reset(seed, options)
        agents = self.ecosystem.agents  # without any empty seats
        self.agents = list(agents)
        self._mark(infos, set())
        return {it: observations[it] for it in agents}, {it: infos[it] for it in agents}

    def step(  # type: ignore[override]
        self, action_dict: ByAgent
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        observations, rewards, terminated, truncated, infos = self.ecosystem.step(action_dict)
        newborns = observations.keys() - action_dict.keys()
        self._mark(infos, newborns)
        # RLlib ends an episode once all the agents that it knows are dead, whoever has just been
        # born. Those newborns never become agents.
        extinct = all(terminated[agent] for agent in action_dict)
        if extinct:
            for agent in newborns:
                del observations[agent], rewards[agent], terminated[agent], infos[agent]
        # The time limit is given for all at once. Told of it agent by agent, RLlib marks the
        # survivors as terminated if anyone has died in the same fragment.
        out_of_time = {"__all__": any(truncated.values())}
        self.agents = list(observations)
        return observations, rewards, terminated | {"__all__": extinct}, out_of_time, infos

    def _mark(self, infos: ByAgent, newborns: set[str]) -> None:
        """With seats, the `newborns` are those that have just taken one."""
        for agent in infos if self.ecosystem.has_flat_infos else newborns:
            infos[agent]["newborn"] = agent in newborns

    def render(self) -> Any:
        return self.ecosystem.render()

    def close(self) -> None:
        self.ecosystem.close()
