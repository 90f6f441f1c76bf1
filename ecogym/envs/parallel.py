"""What both of the PettingZoo parallel environments share."""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from ecogym.deciders.layout import Layout
from ecogym.deciders.layouts import drives_joints
from ecogym.envs import spaces
from ecogym.envs.display import RENDER_MODES, Display
from ecogym.envs.infos import Lives, itemise, life_columns, rows_of, wants_flat
from ecogym.envs.resets import NEEDS_RESET, checked_seed
from ecogym.errors import EcogymError, whole_number
from ecogym.runtime.interrupts import uninterrupted
from ecogym.scenario.basics import DECISIONS_PER_SECOND
from ecogym.tasks.overview import overview
from ecogym.world.store import Store

Observation = NDArray[np.float32]
Infos = dict[str, dict[str, Any]]
Transitions = tuple[
    dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos
]


class ParallelEcosystem(ParallelEnv):  # type: ignore[misc]
    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 10}

    def __init__(self, layout: Layout, render_mode: str | None, infos: str) -> None:
        self._observation_space = spaces.observation_space(layout)
        self._action_space = spaces.action_space(layout)
        self.has_flat_infos = wants_flat(infos)
        self.itemises_rewards = False
        """Whether nested infos have `reward_terms`, and the last one `is_success`, for RLlib."""
        kind = "Priority" if layout.discrete else "Steering"
        own: dict[str, Any] = {"name": f"Ecosystem{kind}-v0"}
        if drives_joints(layout):
            own = {"name": "EcosystemCreatures-v0", "render_fps": DECISIONS_PER_SECOND}
        self.metadata = self.metadata | own  # type: ignore[misc]
        self.task_id: str | None = None
        """If it is one of the suite's."""
        self.agents: list[str] = []
        self._has_ended = False
        self._display = Display(render_mode, self.metadata["render_fps"])
        self.render_mode = self._display.mode
        self.np_random = np.random.default_rng()
        """For wrappers, and seeded by `reset`. The world has random numbers of its own."""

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
        seed = None if seed is None else checked_seed(seed)
        begun = self._begin(seed)
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        return begun

    def _begin(self, seed: int | None) -> tuple[dict[str, Observation], Infos]:
        raise NotImplementedError

    def _world(self) -> Store:
        raise NotImplementedError

    def _go_on(self, agents: list[str]) -> None:
        self.agents, self._has_ended = agents, not agents
        if self.render_mode == "human":
            self.render()

    def _seat_infos(
        self, layout: Layout, terms: Sequence[str], lives: Lives, ended: NDArray[np.bool_]
    ) -> list[dict[str, Any]]:
        """Of some seats, whose rewards have these `terms`."""
        causes = self._world().causes
        if self.has_flat_infos:
            return rows_of(life_columns(layout, terms, causes, lives))
        infos: list[dict[str, Any]] = [{"id": it} for it in lives.ids.tolist()]
        if layout.discrete:
            for info, mask in zip(infos, lives.masks.view(np.int8), strict=True):
                info["action_mask"] = mask
        for slot in np.flatnonzero(ended):
            if lives.causes[slot] >= 0:
                infos[slot]["cause"] = causes[lives.causes[slot]]
            infos[slot]["is_success"] = bool(lives.has_mated[slot])
        if self.itemises_rewards:
            itemise(infos, terms, lives.terms)
        return infos

    def _end_step(self, actions: Mapping[str, Any]) -> Transitions:
        """A step after the end. SuperSuit's `black_death_v3` learns of the end only from one that
        has no actions and gives nothing, as PettingZoo's own envs do."""
        if not self._has_ended or actions:
            raise EcogymError(NEEDS_RESET)
        if not self.has_flat_infos:
            raise EcogymError(
                f'{NEEDS_RESET} SuperSuit\'s black_death_v3 needs seats= and infos="flat".'
            )
        self._has_ended = False  # so that a loop that never resets does not go on for ever
        return {}, {}, {}, {}, {}

    def state(self) -> NDArray[np.float32]:
        """A coarse map: how crowded each square is with each kind, and its share of water."""
        state: NDArray[np.float32] = overview(self._world())[0]
        return state

    def render(self) -> Any:
        return self._display.show(self._world(), 0)

    def close(self) -> None:
        self._display.close()


def actions_of(agents: Mapping[str, Any], actions: Mapping[str, Any]) -> list[Any]:
    """In the order of the keys of `agents`, each of which must have one."""
    if not isinstance(actions, Mapping):
        raise EcogymError("Actions must be a dict from agent to action.")
    if list(actions) == list(agents):
        return list(actions.values())
    for agent in actions.keys() - agents.keys():
        raise EcogymError(f"{agent!r} is not among the living agents.")
    for agent in agents:
        if agent not in actions:
            raise EcogymError(f"{agent!r} has no action. Every agent in env.agents needs one.")
    return [actions[agent] for agent in agents]


def steps_in(max_cycles: int | None, options: dict[str, Any]) -> int | None:
    """The checked `max_cycles` of an env with these other `options`."""
    if max_cycles is None:
        return None
    if options.get("duration") is not None:
        raise EcogymError("Give duration or max_cycles, not both.")
    return whole_number("max_cycles", max_cycles, 1)
