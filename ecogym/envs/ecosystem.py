"""A whole ecosystem with births and deaths, as a PettingZoo parallel environment."""

import re
import warnings
from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from ecogym.envs import spaces
from ecogym.envs.display import RENDER_MODES, Display
from ecogym.envs.options import env_options
from ecogym.errors import EcogymError, require_known_options, whole_number
from ecogym.runtime.interrupts import uninterrupted
from ecogym.seeds import MAX_SEED
from ecogym.simulation.simulation import Simulation
from ecogym.tasks.herd import Batch, Herd
from ecogym.tasks.overview import overview, overview_shape

Observation = NDArray[np.float32]
Infos = dict[str, dict[str, Any]]


class EcosystemEnv(ParallelEnv):  # type: ignore[misc]
    """`EcosystemPriority-v0` and `EcosystemSteering-v0`.

    Agents are named like `rabbit_17`, and no name returns. There is no `possible_agents`, since
    there is no limit to births.

    ## Actions, observations and rewards
    As in `AnimalEnv`. Every agent in `agents` needs an action.

    ## Start
    The world of `Simulation(scenario, seed)`. A newborn joins with an observation and no reward.

    ## End
    An agent is terminated by its death, with the `cause` in its info. Those that are alive after
    `duration` are truncated.

    ## Arguments
    - `scenario`: a preset, a TOML file or a `Scenario`.
    - `species`: which are agents; by default the scenario's first.
    - `deciders`: policies for the other species.
    - `observation`: "classic", "rich" or "extended", or a list of such presets and of sensors.
    - `mechanisms`: rules of your own; see `ecogym.Mechanism`.
    - `reward`: "classic", "thrive", "offspring", a dict of weights, or a function of outcomes.
      Start with "thrive": rabbits that learn priorities under the paper's "classic" die out.
    - `duration`: seconds, or text such as "30min". `max_cycles` gives it in steps instead.
    - `threads`: for large worlds.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 10}

    def __init__(
        self, render_mode: str | None = None, max_cycles: int | None = None, **options: Any
    ) -> None:
        options = env_options(options)
        require_known_options(options, Herd, EcosystemEnv)
        if max_cycles is not None and "duration" in options:
            raise EcogymError("Give duration or max_cycles, not both.")
        self.herd = Herd(**options)
        if max_cycles is not None:
            self.herd.max_steps = whole_number("max_cycles", max_cycles, 1)
        self.layout = self.herd.layout
        name = f"Ecosystem{'Priority' if self.layout.discrete else 'Steering'}-v0"
        self.metadata = self.metadata | {"name": name}  # type: ignore[misc]
        self.agents: list[str] = []
        self.state_space = gymnasium.spaces.Box(0.0, 1.0, overview_shape(self.herd.scenario))
        self._display = Display(render_mode, self.metadata["render_fps"])
        self.render_mode = self._display.mode
        self.np_random = np.random.default_rng()
        """For wrappers, and seeded by `reset`. The world has random numbers of its own."""
        self._observation_space = spaces.observation_space(self.layout)
        self._action_space = spaces.action_space(self.layout)
        self._prefixes = [f"{species}_" for species in self.herd.scenario.species]
        # `agents`, safe from what callers do to that list. Copying this dict is the fastest way to
        # make a step's five, and its values are False for the sake of the two that hold flags.
        self._acting: dict[str, Any] = {}

    @property
    def simulation(self) -> Simulation:
        return self.herd.simulation

    def observation_space(self, agent: str) -> gymnasium.spaces.Box:
        return self._observation_space

    def action_space(self, agent: str) -> gymnasium.spaces.Space[Any]:
        return self._action_space

    @staticmethod
    def species_of(agent: str) -> str:
        return re.sub(r"_\d+$", "", agent)

    @uninterrupted
    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        if options:  # no error, as PettingZoo's own tests pass some
            warnings.warn(f"reset ignores the options {list(options)}.", stacklevel=2)
        seed = None if seed is None else whole_number("seed", seed, 0, MAX_SEED)
        batch = self.herd.reset(seed)
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        self._acting = {}
        names = self._take_in(batch)
        self._go_on()
        observations = dict(zip(names, batch.observations, strict=True))
        return observations, dict(zip(names, self._infos(batch), strict=True))

    @uninterrupted
    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        batch = self.herd.step(self._in_order(actions))
        names = self._take_in(batch)
        blank = self._acting
        observations, rewards, terminated, truncated, infos = (blank.copy() for _ in range(5))
        observations.update(zip(names, batch.observations, strict=True))
        rewards.update(zip(names, batch.rewards.tolist(), strict=True))
        infos.update(zip(names, self._infos(batch), strict=True))
        for slot in batch.terminated.nonzero()[0].tolist():
            terminated[names[slot]] = True
            infos[names[slot]]["cause"] = self.herd.causes[batch.causes[slot]]
            del self._acting[names[slot]]
        for slot in batch.truncated.nonzero()[0].tolist():
            truncated[names[slot]] = True
            del self._acting[names[slot]]
        self._go_on()
        return observations, rewards, terminated, truncated, infos

    def _in_order(self, actions: Mapping[str, Any]) -> list[Any]:
        if not isinstance(actions, Mapping):
            raise EcogymError("Actions must be a dict from agent to action.")
        if list(actions) == list(self._acting):
            return list(actions.values())
        for agent in actions.keys() - self._acting.keys():
            raise EcogymError(f"{agent!r} is not among the living agents.")
        for agent in self._acting:
            if agent not in actions:
                raise EcogymError(f"{agent!r} has no action. Every agent in env.agents needs one.")
        return [actions[agent] for agent in self._acting]

    def _take_in(self, batch: Batch) -> list[str]:
        """Name the batch's newcomers. Gives the name of every row."""
        known = len(self._acting)
        joined = zip(batch.species[known:].tolist(), batch.ids[known:].tolist(), strict=True)
        for kind, number in joined:
            self._acting[f"{self._prefixes[kind]}{number}"] = False
        return list(self._acting)

    def _go_on(self) -> None:
        self.agents = list(self._acting)
        if self.render_mode == "human":
            self.render()

    def _infos(self, batch: Batch) -> list[dict[str, Any]]:
        if self.layout.discrete:
            return [{"action_mask": mask} for mask in batch.masks.view(np.int8)]
        return [{} for _ in range(len(batch.ids))]

    def state(self) -> NDArray[np.float32]:
        """A coarse map: how crowded each square is with each kind, and its share of water."""
        return overview(self.simulation.engine.worlds)

    def render(self) -> Any:
        return self._display.show(self.simulation.engine.worlds, 0)

    def close(self) -> None:
        self._display.close()
