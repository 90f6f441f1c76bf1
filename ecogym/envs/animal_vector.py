"""Many arenas stepped in one compiled call, as a Gymnasium vector environment."""

import secrets
from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ecogym.arenas.arena import COUNTS, FIELDS, ArenaLike
from ecogym.arenas.batch import Arenas
from ecogym.deciders.policy import Masks, Observations
from ecogym.envs import spaces
from ecogym.envs.display import Display
from ecogym.errors import EcogymError, choose, require_known_options, whole_number
from ecogym.seeds import MAX_SEED
from ecogym.world.codes import CAUSES

_CAUSE_NAMES = np.array([*CAUSES, ""], object)


class AnimalVectorEnv(VectorEnv[Observations, Any, NDArray[Any]]):
    """Arena k, after `reset(seed=s)`, is `AnimalEnv` after `reset(seed=s + k)`, bit for bit.

    Takes the arguments of `AnimalEnv`, and `threads`, `autoreset_mode` and `max_episode_steps`.
    """

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "render_modes": ["rgb_array"],
        "render_fps": 10,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int,
        species: str,
        action: str,
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        require_known_options(options, Arenas, AnimalVectorEnv)
        self.arenas = Arenas(num_envs, species, action, **options)
        self.num_envs, self.layout = self.arenas.count, self.arenas.layout
        self.single_observation_space = spaces.observation_space(self.layout)
        self.single_action_space = spaces.action_space(self.layout)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        if isinstance(autoreset_mode, str):
            modes = [mode.value for mode in AutoresetMode]
            spelt = autoreset_mode.replace("_", "").replace("-", "")
            autoreset_mode = AutoresetMode(choose("autoreset_mode", spelt, modes))
        self.autoreset_mode = autoreset_mode
        self.metadata = self.metadata | {"autoreset_mode": autoreset_mode}  # type: ignore[misc]
        if max_episode_steps is not None:
            max_episode_steps = whole_number("max_episode_steps", max_episode_steps, 1)
        self.max_episode_steps = max_episode_steps
        self.render_mode = render_mode and choose("render_mode", render_mode, ["rgb_array"])
        self._display = Display(self.render_mode, self.metadata["render_fps"])
        self._over: NDArray[np.bool_] | None = None  # which episodes have ended; None before reset

    def set_arena(self, arena: ArenaLike) -> None:
        """Draw later episodes from `arena`."""
        self.arenas.set_arena(arena)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observations, dict[str, Any]]:
        """`options={"reset_mask": mask}` resets some arenas only."""
        chosen = np.ones(self.num_envs, np.bool_)
        if options and "reset_mask" in options:
            chosen = np.array(options["reset_mask"])
            if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
                raise EcogymError(f"reset_mask must be {self.num_envs} booleans.")
            self._require_reset()
        seeds = self._seeds(seed)
        if self._over is None:
            self.arenas.seed(
                self.arenas.worlds.everyone, secrets.randbits(61) + np.arange(len(seeds))
            )
        if isinstance(seed, int):
            super().reset(seed=seed)
        self.arenas.seed(np.flatnonzero(chosen & (seeds >= 0)), seeds[chosen & (seeds >= 0)])
        info: dict[str, Any] = {}
        self._begin(chosen, info)
        self._over = ~chosen if self._over is None else self._over & ~chosen
        return self._observe(info), info

    def _seeds(self, seed: int | Sequence[int | None] | None) -> NDArray[np.int64]:
        """One for each arena, with -1 for none."""
        if seed is None:
            return np.full(self.num_envs, -1)
        if not isinstance(seed, Sequence | np.ndarray):
            return whole_number("seed", seed, 0, MAX_SEED) + np.arange(self.num_envs)
        if len(seed) != self.num_envs:
            raise EcogymError(f"Expected {self.num_envs} seeds, got {len(seed)}.")
        return np.array(
            [-1 if it is None else whole_number("seed", it, 0, MAX_SEED) for it in seed]
        )

    def step(
        self, actions: Any
    ) -> tuple[Observations, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        arenas, was_over = self.arenas, self._require_reset()
        checked = self.layout.checked_actions(actions, self.num_envs)
        if self.autoreset_mode == AutoresetMode.DISABLED and was_over.any():
            raise gymnasium.error.ResetNeeded(
                'Some episodes have ended. Call reset(options={"reset_mask": ...}) for them.'
            )
        stepping = ~was_over
        rewards, terms, terminated = arenas.step(np.flatnonzero(stepping), checked)
        truncated = np.zeros(self.num_envs, np.bool_)
        if self.max_episode_steps is not None:
            truncated = (
                (arenas.episodes["steps"] >= self.max_episode_steps) & stepping & ~terminated
            )
        self._over = over = terminated | truncated
        info: dict[str, Any] = {}
        _add(info, "reward_terms", dict(zip(arenas.reward.terms, terms.T, strict=True)), stepping)
        if over.any():
            _add(info, "is_success", arenas.episodes["mated"] & over, over)
            _add(info, "children", arenas.episodes["children"] * over, over)
            _add(info, "cause", _CAUSE_NAMES[np.where(over, arenas.outcomes["cause"], -1)], over)
            if self.autoreset_mode == AutoresetMode.SAME_STEP:
                self._restart(over, info)
        if was_over.any():
            self._begin(was_over, info)
        return self._observe(info), rewards, terminated, truncated, info

    def _restart(self, over: NDArray[np.bool_], info: dict[str, Any]) -> None:
        """Begin anew within the step, and move what belongs to the old episodes aside."""
        final_info = {key: info.pop(key) for key in list(info) if "reward_terms" not in key}
        _add(final_info, "reward_terms", _only(info["reward_terms"], over), over)
        final_observations, numbers = np.full(self.num_envs, None), np.flatnonzero(over)
        for number, observation in zip(numbers, self.arenas.observe(numbers)[0], strict=True):
            final_observations[number] = observation
        _add(info, "final_obs", final_observations, over)
        info["final_info"], info["_final_info"] = final_info, over.copy()
        self._begin(over, info)
        self._over = np.zeros(self.num_envs, np.bool_)

    def _begin(self, chosen: NDArray[np.bool_], info: dict[str, Any]) -> None:
        numbers = np.flatnonzero(chosen)
        self.arenas.reset(numbers)
        values = np.zeros((len(FIELDS), self.num_envs))
        values[:, numbers] = self.arenas.episodes["drawn"][numbers].T
        drawn = zip(FIELDS, values, strict=True)
        _add(info, "arena", {k: v.astype(np.int64) if k in COUNTS else v for k, v in drawn}, chosen)

    def _observe(self, info: dict[str, Any]) -> Observations:
        observations, masks = self.arenas.observe()
        if self.layout.discrete:
            _add(info, "action_mask", masks.view(np.int8), np.ones(self.num_envs, np.bool_))
        return observations

    def action_masks(self) -> Masks:
        self._require_reset()
        return self.arenas.observe()[1]

    def render(self) -> tuple[Any, ...] | None:
        self._require_reset()
        if self.render_mode is None:
            return None
        worlds = self.arenas.worlds
        return tuple(self._display.show(worlds, number, focus=0) for number in range(self.num_envs))

    def _require_reset(self) -> NDArray[np.bool_]:
        if self._over is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._over


def _add(info: dict[str, Any], key: str, values: Any, present: NDArray[np.bool_]) -> None:
    """Gymnasium's convention: beside each key, `_key` says for which envs it holds."""
    present = present.copy()
    if isinstance(values, dict):
        values |= {f"_{name}": present for name in values}
    info[key], info[f"_{key}"] = values, present


def _only(arrays: dict[str, NDArray[Any]], chosen: NDArray[np.bool_]) -> dict[str, NDArray[Any]]:
    return {name: array * chosen for name, array in arrays.items() if not name.startswith("_")}
