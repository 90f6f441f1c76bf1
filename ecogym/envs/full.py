"""An ecosystem whose seats are never empty, as a PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from ecogym.envs.infos import Lives
from ecogym.envs.options import env_options
from ecogym.envs.parallel import (
    Infos,
    Observation,
    ParallelEcosystem,
    Transitions,
    actions_of,
    steps_in,
)
from ecogym.errors import EcogymError, choose, require_known_options
from ecogym.runtime.interrupts import uninterrupted
from ecogym.tasks.full_seats import FullSeats
from ecogym.tasks.overview import overview_shape
from ecogym.tasks.ranges import RangesLike
from ecogym.world.store import Store


class _Seats(FullSeats):
    count_name = "seats"


class FullEnv(ParallelEcosystem):
    """The ecosystem ids with `reuse_seats="same_step"`, for tools that let no agent leave.

    A seat whose animal dies is terminated and stays in `agents`, with the observation and the mask
    of its next animal. The rest of its info is the dead one's. The episode ends when the time is
    up or too few animals are left, and then every seat has its animal's last observation.
    """

    def __init__(
        self,
        usual_action: str,
        seats: Mapping[str, int],
        reuse_seats: str = "same_step",
        action: str | None = None,
        render_mode: str | None = None,
        max_cycles: int | None = None,
        infos: str = "nested",
        **options: Any,
    ) -> None:
        choose("reuse_seats", reuse_seats, ["same_step"])
        options = env_options(options)
        if not isinstance(seats, Mapping) or len(seats) != 1:
            raise EcogymError(
                'With reuse_seats="same_step", one species has seats, as in seats={"rabbit": 64}.'
            )
        for name in options.keys() & {"species", "num_worlds", "seats_per_world"}:
            raise EcogymError(f"With seats, a PettingZoo env takes no {name}.")
        require_known_options(options, FullSeats, FullEnv)
        [(species, count)] = seats.items()
        self.source = source = _Seats(count, action or usual_action, species=species, **options)
        source.ecosystems.max_steps = steps_in(max_cycles, options)
        self.layout, self.species = source.layout, list(source.seats.species)
        super().__init__(self.layout, render_mode, infos)
        self.possible_agents = [f"{self.species[0]}_{seat}" for seat in range(source.count)]
        self.observation_spaces = dict.fromkeys(self.possible_agents, self._observation_space)
        self.action_spaces = dict.fromkeys(self.possible_agents, self._action_space)
        self.state_space = gymnasium.spaces.Box(
            0.0, 1.0, overview_shape(source.ecosystems.scenario)
        )

    def set_randomise(self, randomise: RangesLike) -> None:
        """Draw later worlds from other ranges. See `ecogym.make_worlds`."""
        self.source.set_randomise(randomise)

    def _begin(self, seed: int | None) -> tuple[dict[str, Observation], Infos]:
        source = self.source
        observations, terms = source.reset(seed), source.reward.terms
        lives = Lives.beginning(source.seats.ids[0], source.action_masks(), len(terms))
        infos = self._seat_infos(self.layout, terms, lives, np.zeros(source.count, np.bool_))
        self._go_on(list(self.possible_agents))
        return self._by_agent(observations), self._by_agent(infos)

    @uninterrupted
    def step(self, actions: Mapping[str, Any]) -> Transitions:
        if not self.agents:
            return self._end_step(actions)
        source = self.source
        step = source.step(actions_of(self.action_spaces, actions))
        is_over = (ended := step.terminated | step.truncated).all()
        masks = step.final_masks if is_over else source.action_masks()
        lives = Lives(step.ids, masks, step.terms, step.causes, step.has_mated)
        self._go_on([] if is_over else list(self.possible_agents))
        return (
            self._by_agent(step.final_observations if is_over else step.observations),
            self._by_agent(step.rewards.tolist()),
            self._by_agent(step.terminated.tolist()),
            self._by_agent(step.truncated.tolist()),
            self._by_agent(self._seat_infos(self.layout, source.reward.terms, lives, ended)),
        )

    def _by_agent(self, rows: Any) -> dict[str, Any]:
        return dict(zip(self.possible_agents, rows, strict=True))

    def _world(self) -> Store:
        self.source.action_masks()  # which asks for a reset if there has been none
        return self.source.worlds
