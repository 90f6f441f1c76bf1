"""What both of the PettingZoo parallel environments share."""

import re
import warnings
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from ecogym.envs.display import RENDER_MODES, Display
from ecogym.errors import EcogymError, whole_number
from ecogym.runtime.interrupts import uninterrupted
from ecogym.seeds import MAX_SEED
from ecogym.world.store import Store

Observation = NDArray[np.float32]
Infos = dict[str, dict[str, Any]]
Transitions = tuple[
    dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos
]


class ParallelEcosystem(ParallelEnv):  # type: ignore[misc]
    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 10}

    def __init__(self, discrete: bool, render_mode: str | None) -> None:
        name = f"Ecosystem{'Priority' if discrete else 'Steering'}-v0"
        self.metadata = self.metadata | {"name": name}  # type: ignore[misc]
        self.agents: list[str] = []
        self._display = Display(render_mode, self.metadata["render_fps"])
        self.render_mode = self._display.mode
        self.np_random = np.random.default_rng()
        """For wrappers, and seeded by `reset`. The world has random numbers of its own."""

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
        begun = self._begin(seed)
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
        return begun

    def _begin(self, seed: int | None) -> tuple[dict[str, Observation], Infos]:
        raise NotImplementedError

    def _world(self) -> Store:
        raise NotImplementedError

    def _go_on(self, agents: list[str]) -> None:
        self.agents = agents
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        return self._display.show(self._world(), 0)

    def close(self) -> None:
        self._display.close()


def steps_in(max_cycles: int | None, options: dict[str, Any]) -> int | None:
    """The checked `max_cycles` of an env with these other `options`."""
    if max_cycles is None:
        return None
    if "duration" in options:
        raise EcogymError("Give duration or max_cycles, not both.")
    return whole_number("max_cycles", max_cycles, 1)
