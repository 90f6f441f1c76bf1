"""A whole ecosystem with births and deaths, as a PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ecogym.envs.full import FullEnv
from ecogym.envs.infos import Lives, itemise, life_columns, rows_of
from ecogym.envs.options import env_options
from ecogym.envs.parallel import (
    Infos,
    Observation,
    ParallelEcosystem,
    Transitions,
    actions_of,
    steps_in,
)
from ecogym.envs.seated import SeatedEnv
from ecogym.envs.suite import task_options
from ecogym.envs.worlds import Worlds
from ecogym.errors import EcogymError, require_known_options
from ecogym.runtime.interrupts import uninterrupted
from ecogym.simulation.simulation import Simulation
from ecogym.tasks.herd import Batch, Herd
from ecogym.tasks.overview import overview_shape
from ecogym.tasks.ranges import RangesLike
from ecogym.world.store import Store


class EcosystemEnv(ParallelEcosystem):
    """`EcosystemPriority-v0`, `EcosystemSteering-v0` and `EcosystemCreatures-v0`.

    Agents are named like `rabbit_17`, and no name returns. There is no `possible_agents`, since
    there is no limit to births. `seats=` gives a `SeatedEnv`, which has them.

    ## Actions, observations and rewards
    As in `AnimalEnv`. Every agent in `agents` needs an action. Creatures act and observe as in
    `CreatureReach-v0`, towards a goal that the state machine chooses, which is zeros for a rest.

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
    - `randomise`: "wild", or ranges from which each episode draws; see `ecogym.make_worlds`.
    - `threads`: for large worlds.
    - `infos`: "nested", or "flat" for only numbers, under keys that never change.
    """

    def __init__(
        self,
        render_mode: str | None = None,
        max_cycles: int | None = None,
        infos: str = "nested",
        **options: Any,
    ) -> None:
        options = env_options(options)
        require_known_options(options, Herd, EcosystemEnv, taken=["seats"])
        self.herd = Herd(**options)
        self.herd.max_steps = steps_in(max_cycles, options) or self.herd.max_steps
        self.layout, self.species = self.herd.layout, self.herd.species
        super().__init__(self.layout, render_mode, infos)
        self.state_space = gymnasium.spaces.Box(0.0, 1.0, overview_shape(self.herd.scenario))
        self._prefixes = [f"{species}_" for species in self.herd.scenario.species]
        # `agents`, safe from what callers do to that list. Copying this dict is the fastest way to
        # make a step's five, and its values are False for the sake of the two that hold flags.
        self._acting: dict[str, Any] = {}
        self._has_mated = np.zeros(0, np.bool_)  # of each of those

    @property
    def simulation(self) -> Simulation:
        return self.herd.simulation

    def set_randomise(self, randomise: RangesLike) -> None:
        """Draw later worlds from other ranges. See `ecogym.make_worlds`."""
        self.herd.set_randomise(randomise)

    def _begin(self, seed: int | None) -> tuple[dict[str, Observation], Infos]:
        batch = self.herd.reset(seed)
        self._acting, self._has_mated = {}, np.zeros(len(batch.ids), np.bool_)
        names = self._take_in(batch)
        self._go_on(list(self._acting))
        observations = dict(zip(names, batch.observations, strict=True))
        return observations, dict(zip(names, self._infos(batch, self._has_mated), strict=True))

    @uninterrupted
    def step(self, actions: Mapping[str, Any]) -> Transitions:
        batch = self.herd.step(actions_of(self._acting, actions))
        names = self._take_in(batch)
        has_mated = np.zeros(len(names), np.bool_)
        has_mated[: len(self._has_mated)] = self._has_mated | self.herd._outcomes["mated"]
        blank, self._has_mated = self._acting, has_mated[batch.living]
        observations, rewards, terminated, truncated, infos = (blank.copy() for _ in range(5))
        observations.update(zip(names, batch.observations, strict=True))
        rewards.update(zip(names, batch.rewards.tolist(), strict=True))
        infos.update(zip(names, self._infos(batch, has_mated), strict=True))
        for slot in batch.terminated.nonzero()[0].tolist():
            terminated[names[slot]] = True
            del self._acting[names[slot]]
        for slot in batch.truncated.nonzero()[0].tolist():
            truncated[names[slot]] = True
            del self._acting[names[slot]]
        self._go_on(list(self._acting))
        return observations, rewards, terminated, truncated, infos

    def _take_in(self, batch: Batch) -> list[str]:
        """Name the batch's newcomers. Gives the name of every row."""
        known = len(self._acting)
        joined = zip(batch.species[known:].tolist(), batch.ids[known:].tolist(), strict=True)
        for kind, number in joined:
            self._acting[f"{self._prefixes[kind]}{number}"] = False
        return list(self._acting)

    def _infos(self, batch: Batch, has_mated: NDArray[np.bool_]) -> list[dict[str, Any]]:
        terms, causes = self.herd.reward.terms, self.herd.causes
        if self.has_flat_infos:
            lives = Lives(batch.ids, batch.masks, batch.terms, batch.causes, has_mated)
            return rows_of(life_columns(self.layout, terms, causes, lives))
        infos: list[dict[str, Any]] = (
            [{"action_mask": mask} for mask in batch.masks.view(np.int8)]
            if self.layout.discrete
            else [{} for _ in range(len(batch.ids))]
        )
        for slot in batch.terminated.nonzero()[0].tolist():
            infos[slot]["cause"] = causes[batch.causes[slot]]
        if self.itemises_rewards:
            itemise(infos, terms, batch.terms)
            for slot in np.flatnonzero(~batch.living).tolist():
                infos[slot]["is_success"] = bool(has_mated[slot])
        return infos

    def _world(self) -> Store:
        return self.simulation.engine.worlds


def parallel_env(
    usual_action: str = "priority", seats: Mapping[str, int] | None = None, **options: Any
) -> EcosystemEnv | SeatedEnv | FullEnv:
    """The entry point of the ecosystem ids, each of which has its `usual_action`."""
    if seats is not None and isinstance(options.get("reuse_seats"), str):
        return FullEnv(usual_action, seats, **options)
    if seats is not None:
        return SeatedEnv(usual_action, seats=seats, **options)
    if "reuse_seats" in options:
        raise EcogymError('reuse_seats needs seats, as in seats={"rabbit": 64}.')
    options.setdefault("action", usual_action)
    return EcosystemEnv(**options)


def task_env(task_id: str, **options: Any) -> EcosystemEnv | SeatedEnv | FullEnv:
    """The entry point of the suite's ids."""
    env = parallel_env(**task_options(task_id, options, Worlds, SeatedEnv))
    env.task_id = env.metadata["name"] = task_id
    return env
