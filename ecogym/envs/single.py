"""What the Gymnasium environments of one animal share: seeding, the order of calls, and infos."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.policy import Masks, Observations
from ecogym.envs import spaces
from ecogym.envs.display import RENDER_MODES, Display
from ecogym.envs.infos import Columns, rows_of, wants_flat
from ecogym.envs.options import HasJsonSpec
from ecogym.envs.resets import NEEDS_RESET, single_seed
from ecogym.errors import EcogymError, MechanismError, PolicyError
from ecogym.runtime.interrupts import uninterrupted
from ecogym.seeds import MAX_SEED
from ecogym.world.records import Table

if TYPE_CHECKING:
    from ecogym.tasks.arenas import Arenas
    from ecogym.tasks.solos import Solos


class SingleEnv(HasJsonSpec, gymnasium.Env[NDArray[np.float32], Any], ABC):
    """Over a batch of one world."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "render_fps": 10}  # type: ignore[misc]

    def __init__(self, batch: "Arenas | Solos", render_mode: str | None, infos: str) -> None:
        self._batch, self._is_flat = batch, wants_flat(infos)
        self.layout = batch.layout
        self.observation_space = spaces.observation_space(self.layout)
        self.action_space = spaces.action_space(self.layout)
        self.metadata = dict(self.metadata)  # type: ignore[misc]  # a vector env writes in it
        self._display = Display(render_mode, self.metadata["render_fps"])
        self.render_mode = self._display.mode
        self._seeded = self._running = False
        self._steps = 0

    @abstractmethod
    def _first_info(self) -> dict[str, Any]:
        """The nested info of a reset, but for the mask."""

    @abstractmethod
    def _tallies(self, terminated: bool) -> dict[str, Any]:
        """What a step's nested info says of the episode so far. Gymnasium's `TimeLimit` can make
        any step the last, and does not tell the env."""

    @abstractmethod
    def _flat_infos(self, masks: Masks, terms: Table, terminated: Table) -> Columns:
        """After a step or a reset that gave these."""

    def _is_out_of_time(self) -> bool:
        return False

    @uninterrupted
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        seed = single_seed(seed, options)
        super().reset(seed=seed)
        batch = self._batch
        if seed is not None or not self._seeded:
            chosen = self.np_random.integers(MAX_SEED) if seed is None else seed
            batch.seed(batch.worlds.everyone, chosen)
        self._seeded, self._running = True, False
        batch.reset(batch.worlds.everyone)
        self._running, self._steps = True, 0
        observations, masks = batch.observe()
        if self._is_flat:
            terms, ended = np.zeros((1, len(batch.reward.terms))), np.zeros(1, np.bool_)
            [flat] = rows_of(self._flat_infos(masks, terms, ended))
            return self._hand_over(observations), flat
        return self._hand_over(observations), self._with_mask(self._first_info(), masks)

    @uninterrupted
    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gymnasium.error.ResetNeeded(NEEDS_RESET)
        batch, actions = self._batch, self.layout.checked_action(action)
        self._running = False  # and so it stays if the step fails once the world has moved
        try:
            observations, masks, rewards, terms, ended = batch.step(batch.worlds.everyone, actions)
        except (PolicyError, MechanismError):  # the other animals decide before anything moves
            self._running = batch.episodes["steps"].item() == self._steps
            raise
        terminated = ended.item()
        truncated = not terminated and self._is_out_of_time()
        self._running, self._steps = not (terminated or truncated), self._steps + 1
        if self._is_flat:
            [info] = rows_of(self._flat_infos(masks, terms, ended))
        else:
            named = dict(zip(batch.reward.terms, terms[0].tolist(), strict=True))
            info = self._with_mask({"reward_terms": named, **self._tallies(terminated)}, masks)
        return self._hand_over(observations), rewards.item(), terminated, truncated, info

    def _with_mask(self, info: dict[str, Any], masks: Masks) -> dict[str, Any]:
        if self.layout.discrete:
            info["action_mask"] = masks.view(np.int8)[0]
        return info

    def _hand_over(self, observations: Observations) -> Any:
        if self.render_mode == "human":
            self.render()
        return observations[0]

    def action_masks(self) -> Masks:
        """Which choices have their requirement met, as MaskablePPO asks for it."""
        self._require_reset()
        return np.asarray(self._batch.observe()[1][0])

    def render(self) -> Any:
        self._require_reset()
        return self._display.show(self._batch.worlds, 0, focus=int(self._batch.agents[0]))

    def _require_reset(self) -> None:
        if not self._seeded:
            raise EcogymError("Call reset() first.")

    def close(self) -> None:
        self._display.close()
