"""A whole ecosystem whose agents are asked in turn, as a PettingZoo AEC environment."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pettingzoo import AECEnv

from ecogym.envs.ecosystem import EcosystemEnv, parallel_env, task_env
from ecogym.envs.full import FullEnv
from ecogym.envs.parallel import Infos, Observation
from ecogym.envs.resets import NEEDS_RESET
from ecogym.envs.seated import SeatedEnv
from ecogym.errors import EcogymError
from ecogym.runtime.interrupts import uninterrupted
from ecogym.simulation.simulation import Simulation
from ecogym.tasks.ranges import RangesLike

# An env with seats has some of these, and one without has others.
_SHARED = (
    *("layout", "layouts", "herd", "worlds", "state_space"),
    *("possible_agents", "observation_spaces", "action_spaces"),
)


# PettingZoo's `parallel_to_aec_wrapper` cannot serve: wrappers such as `TerminateIllegalWrapper`
# end a game by writing to `unwrapped`, and there that is the parallel env, which has no turns.
class EcosystemAECEnv(AECEnv):  # type: ignore[misc]
    """`EcosystemEnv`, held as `env`, with its agents asked in turn. Takes the same arguments.

    The world moves once every living agent has answered. Those whose lives ended in that step
    are then asked first, and answer `None`.
    """

    agent_selection: str
    species_of = staticmethod(EcosystemEnv.species_of)
    _make_parallel: Callable[..., EcosystemEnv | SeatedEnv | FullEnv] = staticmethod(parallel_env)

    def __init__(self, **options: Any) -> None:
        self.env = env = self._make_parallel(**options)
        if isinstance(env, FullEnv):
            raise EcogymError('reuse_seats="same_step" is for make_parallel: here the dead leave.')
        for name in _SHARED:
            if hasattr(env, name):
                setattr(self, name, getattr(env, name))
        self.metadata = env.metadata | {"is_parallelizable": True}
        self.render_mode = env.render_mode
        self.agents: list[str] = []

    @property
    def simulation(self) -> Simulation:
        simulation: Simulation = self.env.simulation
        return simulation

    @property
    def np_random(self) -> np.random.Generator:
        return self.env.np_random

    def observation_space(self, agent: str) -> gymnasium.spaces.Box:
        return self.env.observation_space(agent)

    def action_space(self, agent: str) -> gymnasium.spaces.Space[Any]:
        return self.env.action_space(agent)

    @uninterrupted
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        observations, infos = self.env.reset(seed, options)
        nobody = dict.fromkeys(self.env.agents, False)
        observations = {it: observations[it] for it in nobody}  # without any empty seats
        infos = {it: infos[it] for it in nobody}
        self._begin_round(observations, dict.fromkeys(nobody, 0.0), nobody, nobody.copy(), infos)

    @uninterrupted
    def step(self, action: Any) -> None:
        if not self.agents:
            raise EcogymError(NEEDS_RESET)
        agent, living = self.agent_selection, self.env.agents
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        # A bad action is refused now, and not at the round's end.
        layout = self.layouts[self.species_of(agent)] if hasattr(self, "layouts") else self.layout
        self._actions[agent] = layout.checked_action(action)[0]
        if len(self._actions) == len(living):
            self._begin_round(*self.env.step(self._actions))
            return
        if len(self._actions) == 1:
            self._clear_rewards()
        self.agent_selection = living[len(self._actions)]

    def _begin_round(
        self,
        observations: dict[str, Observation],
        rewards: dict[str, float],
        terminations: dict[str, bool],
        truncations: dict[str, bool],
        infos: Infos,
    ) -> None:
        self._observations, self.infos = observations, infos
        self.rewards, self._cumulative_rewards = rewards, rewards.copy()
        self.terminations, self.truncations = terminations, truncations
        self._actions: dict[str, Any] = {}
        self.agents = self.env.agents + sorted(observations.keys() - set(self.env.agents))
        if self.agents:
            self.agent_selection = self.agents[0]
            self._deads_step_first()

    def set_randomise(self, randomise: RangesLike) -> None:
        """Draw later worlds from other ranges. See `ecogym.make_worlds`."""
        self.env.set_randomise(randomise)

    def observe(self, agent: str) -> Observation:
        if agent not in self._observations and agent in getattr(self, "possible_agents", ()):
            return np.zeros(self.observation_space(agent).shape, np.float32)  # an empty seat
        return self._observations[agent].copy()

    def state(self) -> NDArray[np.float32]:
        return self.env.state()

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()


class TaskAECEnv(EcosystemAECEnv):
    """An id of the suite, with its seats asked in turn."""

    _make_parallel = staticmethod(task_env)
