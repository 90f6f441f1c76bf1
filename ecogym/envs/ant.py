"""The virtual ant as a Gymnasium environment, single and vectorised."""

from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from ecogym.ant.batch import TALLIES, Ants
from ecogym.ant.pictures import picture
from ecogym.ant.settings import Habitat
from ecogym.ant.state import TERMS
from ecogym.deciders.policy import Masks
from ecogym.envs import spaces
from ecogym.envs.display import RENDER_MODES
from ecogym.envs.infos import Columns, flat_columns, rows_of, wants_flat
from ecogym.envs.options import HasJsonSpec, env_options
from ecogym.envs.registry import ANT_ID
from ecogym.envs.resets import NEEDS_RESET, single_seed
from ecogym.envs.vector import NativeVectorEnv
from ecogym.errors import EcogymError, choose, whole_number
from ecogym.rendering.window import Window
from ecogym.runtime.interrupts import uninterrupted
from ecogym.seeds import MAX_SEED
from ecogym.world.records import Table

Vector = NDArray[np.float32]


class AntEnv(HasJsonSpec, gymnasium.Env[Vector, Vector]):
    """`AntForage-v0`, after Csomai, *Virtual Life Simulation*.

    ## Actions
    `Box(-1, 1, (2,))`. `direction` below -1/3 turns the ant left, and above 1/3 right. Then, if
    `step` is above 0, it steps ahead.

    ## Observations
    The paper's seven inputs, as float32 values within [0, 1], named in `env.layout.observations`.

    ## Rewards
    The paper's eight, itemised in `info["reward_terms"]`.

    ## Start
    A new grid is drawn for each episode. The ant stands on any empty cell, with no needs.

    ## End
    Truncated after `steps`. Each step's info counts the `deliveries`, `meals`, `matings`,
    `collisions` and cells `explored` so far.

    ## Arguments
    The fields of `ecogym.ant.settings.Habitat`, and `infos`: "nested" or "flat".
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 10}  # type: ignore[misc]

    def __init__(
        self, render_mode: str | None = None, infos: str = "nested", **options: Any
    ) -> None:
        self._is_flat = wants_flat(infos)
        self.ants = Ants(1, Habitat.parse(env_options(options), ANT_ID))
        self.metadata = dict(self.metadata)  # type: ignore[misc]  # a vector env writes in it
        self.layout = self.ants.layout
        self.observation_space = spaces.observation_space(self.layout)
        self.action_space = spaces.action_space(self.layout)
        self.render_mode = render_mode and choose("render_mode", render_mode, RENDER_MODES)
        self._window: Window | None = None
        self._seeded, self._steps_left = False, 0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}  # a copy opens its own

    @uninterrupted
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        seed = single_seed(seed, options)
        super().reset(seed=seed)
        ants = self.ants
        if seed is not None or not self._seeded:
            ants.seed(ants.everyone, self.np_random.integers(MAX_SEED) if seed is None else seed)
        ants.reset(ants.everyone)
        self._seeded, self._steps_left = True, ants.habitat.steps
        if self.render_mode == "human":
            self.render()
        info = rows_of(_flat_infos(ants, np.zeros((1, len(TERMS)))))[0] if self._is_flat else {}
        return ants.observe()[0][0], info

    @uninterrupted
    def step(self, action: Any) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        if not self._steps_left:
            raise gymnasium.error.ResetNeeded(NEEDS_RESET)
        ants, actions = self.ants, self.layout.checked_action(action)
        observations, _, rewards, terms, _ = ants.step(ants.everyone, actions)
        self._steps_left -= 1
        if self._is_flat:
            [info] = rows_of(_flat_infos(ants, terms))
        else:
            info = {"reward_terms": dict(zip(TERMS, terms[0].tolist(), strict=True))}
            # Gymnasium's TimeLimit can make any step the last, and does not tell the env.
            info |= {tally: ants.episodes[tally].item() for tally in TALLIES}
        if self.render_mode == "human":
            self.render()
        return observations[0], rewards.item(), False, not self._steps_left, info

    def render(self) -> Any:
        if not self._seeded:
            raise EcogymError("Call reset() first.")
        if self.render_mode == "human":
            self._window = self._window or Window(self.metadata["render_fps"])
            self._window.show(picture(self.ants, 0))
        return picture(self.ants, 0) if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None


class AntVectorEnv(NativeVectorEnv):
    """Takes the arguments of `AntEnv`, and `autoreset_mode` and `max_episode_steps`."""

    def __init__(
        self,
        num_envs: int,
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        infos: str = "nested",
        **options: Any,
    ) -> None:
        habitat = habitat_of(env_options(options) | {"max_episode_steps": max_episode_steps})
        self.ants = Ants(num_envs, habitat)
        super().__init__(self.ants, TERMS, render_mode, autoreset_mode, habitat.steps, infos)

    def _beginnings(self, begun: Table) -> dict[str, Any]:
        return {}

    def _endings(self, over: Table) -> dict[str, Any]:
        return {tally: self._spread(over, self.ants.episodes[tally][over]) for tally in TALLIES}

    def _flat_infos(self, masks: Masks, terms: Table, terminated: Table) -> Columns:
        return _flat_infos(self.ants, terms)

    def _frame(self, number: int) -> Any:
        return picture(self.ants, number)


def _flat_infos(ants: Ants, terms: Table) -> Columns:
    return flat_columns(TERMS, terms, **{tally: ants.episodes[tally] for tally in TALLIES})


def habitat_of(options: Mapping[str, Any]) -> Habitat:
    """From the id's arguments, of which Gymnasium's own time limit can only shorten a life."""
    others = ("max_episode_steps", "render_mode", "infos")
    own = {key: it for key, it in options.items() if key not in others}
    habitat = Habitat.parse(own, ANT_ID)
    if (limit := options.get("max_episode_steps")) is None:
        return habitat
    return habitat.changed(steps=min(habitat.steps, whole_number("max_episode_steps", limit, 1)))
