"""An ecosystem with a fixed roster of seats, as a PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from ecogym.deciders.policy import Layout
from ecogym.envs.infos import Lives
from ecogym.envs.options import env_options
from ecogym.envs.parallel import Infos, Observation, ParallelEcosystem, Transitions, steps_in
from ecogym.envs.worlds import SeatStep, Worlds
from ecogym.errors import EcogymError, require_known_options
from ecogym.runtime.interrupts import uninterrupted
from ecogym.tasks.herd import DURATION
from ecogym.tasks.ranges import RangesLike
from ecogym.world.records import Table
from ecogym.world.store import Store

_DEFAULTS: dict[str, Any] = {"scenario": "meadow", "duration": DURATION, "until": "last_extinction"}


class SeatedEnv(ParallelEcosystem):
    """An id of the suite, or an ecosystem id with `seats=`: one world of `make_worlds`.

    `possible_agents` are the seats, named like `rabbit_0`. `reset` gives an observation and an
    info for each of them, and `step` ignores the actions of those that are not in `agents`.

    PettingZoo lets no agent return, so a seat has one life in an episode, and newborns take those
    that are still unused. With `reuse_seats=True` a seat takes another animal a step after its
    last transition, which PettingZoo's API test does not accept. The episode ends when no seat is
    alive, even if animals without one are. `reuse_seats="same_step"` gives a `FullEnv`.
    """

    def __init__(
        self,
        usual_action: str,
        render_mode: str | None = None,
        max_cycles: int | None = None,
        reuse_seats: bool = False,
        infos: str = "nested",
        **options: Any,
    ) -> None:
        options = env_options(options)
        if "species" in options:
            raise EcogymError("Give seats or species, not both: the seats say which are agents.")
        for name in options.keys() & {"num_worlds", "opponents"}:
            raise EcogymError(f"{name} is for ecogym.make_worlds. A PettingZoo env is one world.")
        require_known_options(options, Worlds, SeatedEnv)
        if not isinstance(reuse_seats, bool | np.bool_):
            raise EcogymError(
                f'reuse_seats must be True, False or "same_step", not {reuse_seats!r}.'
            )
        self.worlds = worlds = Worlds(usual_action, 1, **_DEFAULTS | options)
        worlds._ecosystems.max_steps = steps_in(max_cycles, options)
        worlds._reuses_seats = reuse_seats
        self.species, self.layouts = list(worlds.seats), worlds.layouts
        first, *others = self.layouts.values()
        if all(it == first for it in others):
            self.layout: Layout = first
        super().__init__(first, render_mode, infos)
        self._names = {
            name: [f"{name}_{seat}" for seat in range(count)]
            for name, count in worlds.seats.items()
        }
        self.possible_agents = [agent for names in self._names.values() for agent in names]
        self._species = {agent: name for name, names in self._names.items() for agent in names}
        self.observation_spaces = {
            agent: worlds.observation_spaces[name] for agent, name in self._species.items()
        }
        self.action_spaces = {
            agent: worlds.action_spaces[name] for agent, name in self._species.items()
        }
        self.state_space = worlds.state_space
        self._alive: dict[str, list[int]] = {}

    def observation_space(self, agent: str) -> gymnasium.spaces.Box:
        return self.worlds.observation_spaces[self._seated(agent)]

    def action_space(self, agent: str) -> gymnasium.spaces.Space[Any]:
        return self.worlds.action_spaces[self._seated(agent)]

    def _seated(self, agent: str) -> str:
        """Its species. Any agent serves if all have the same spaces."""
        if (species := self.species_of(agent)) in self.layouts:
            return species
        if not hasattr(self, "layout"):
            raise EcogymError(f"{agent!r} is not among the possible agents.")
        return self.species[0]

    def set_randomise(self, randomise: RangesLike) -> None:
        """Draw later worlds from other ranges. See `ecogym.make_worlds`."""
        self.worlds.set_randomise(randomise)

    def _begin(self, seed: int | None) -> tuple[dict[str, Observation], Infos]:
        observations, *_, infos = self._by_agent(self.worlds.reset(seed), everyone=True)
        return observations, infos

    @uninterrupted
    def step(self, actions: Mapping[str, Any]) -> Transitions:
        if not any(self._alive.values()):
            return self._end_step(actions)
        if not isinstance(actions, Mapping):
            raise EcogymError("Actions must be a dict from agent to action.")
        for agent in actions.keys() - self._species.keys() - set(self.agents):
            raise EcogymError(f"{agent!r} is not among the possible agents.")
        step = self.worlds.step({name: self._as_array(name, actions) for name in self.species})
        return self._by_agent(step, everyone=False)

    def _as_array(self, species: str, actions: Mapping[str, Any]) -> Table:
        names, seats = self._names[species], self._alive[species]
        try:
            given = [actions[names[seat]] for seat in seats]
        except KeyError as error:
            raise EcogymError(
                f"{error} has no action. Every agent in env.agents needs one."
            ) from None
        checked = self.layouts[species].checked_actions(given, len(given))
        array = np.zeros((1, len(names), *checked.shape[1:]), checked.dtype)
        array[0, seats] = checked
        return array

    def _name(self, species: str, seats: Table, ids: Table) -> list[str]:
        return [self._names[species][seat] for seat in seats.tolist()]

    def _by_agent(self, step: Mapping[str, SeatStep], *, everyone: bool) -> Transitions:
        columns: tuple[Any, ...] = ({}, {}, {}, {}, {})
        for species, own in step.items():
            seats = np.flatnonzero((own.ids[0] >= 0) | everyone)
            names = self._name(species, seats, own.ids[0, seats])
            lives = Lives(*(getattr(own, name)[0, seats] for name in Lives._fields))
            ended = own.terminated[0, seats] | own.truncated[0, seats]
            terms = self.worlds.reward_terms[species]
            infos = self._seat_infos(self.layouts[species], terms, lives, ended)
            flat = [it[0, seats].tolist() for it in (own.rewards, own.terminated, own.truncated)]
            values = (own.observations[0, seats], *flat, infos)
            for column, each in zip(columns, values, strict=True):
                column.update(zip(names, each, strict=True))
            self._alive[species] = np.flatnonzero(own.alive[0]).tolist()
        self._go_on([self._names[it][seat] for it, own in self._alive.items() for seat in own])
        return columns

    def _world(self) -> Store:
        self.worlds._require_begun()
        return self.worlds._worlds


class LivesEnv(SeatedEnv):
    """For RLlib. Seats are reused, and an agent is named after its animal, so none returns."""

    def __init__(self, usual_action: str, **options: Any) -> None:
        options["reuse_seats"] = True
        super().__init__(usual_action, **options)

    def _name(self, species: str, seats: Table, ids: Table) -> list[str]:
        for seat, number in zip(seats.tolist(), ids.tolist(), strict=True):
            self._names[species][seat] = f"{species}_{number}"
        return super()._name(species, seats, ids)
