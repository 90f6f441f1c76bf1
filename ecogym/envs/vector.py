"""What the native vector environments share: seeding, the three autoreset modes, and infos."""

import functools
import secrets
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ecogym.deciders.policy import Actions, Layout, Masks, Observations
from ecogym.envs import spaces
from ecogym.envs.infos import Columns, wants_flat
from ecogym.envs.options import HasJsonSpec, autoreset_mode_of
from ecogym.envs.resets import NEEDS_PARTIAL_RESET, NEEDS_RESET, reset_mask, world_seeds
from ecogym.errors import PolicyError, choose, require_no_reset_options, whole_number
from ecogym.jit.decorators import kernel
from ecogym.runtime.interrupts import uninterrupted
from ecogym.values import plain
from ecogym.world.records import Table

_NO_WORLDS = np.empty(0, np.int64)


class Batch(Protocol):
    """Worlds with one agent in each, named by their numbers. See `ecogym.tasks.arenas.Arenas`."""

    count: int
    layout: Layout

    @property
    def episodes(self) -> Table:
        """With the field "steps"."""

    def seed(self, numbers: Table, seeds: Any) -> None: ...

    def reset(self, numbers: Table) -> None: ...

    def observe(self, numbers: Table | None = None) -> tuple[Observations, Masks]: ...

    def step(
        self, numbers: Table, actions: Actions, beginning: Table
    ) -> tuple[Observations, Masks, Table, Table, Table]: ...


class NativeVectorEnv(HasJsonSpec, VectorEnv[Observations, Any, NDArray[Any]], ABC):
    """World k, after `reset(seed=s)`, is the single env after `reset(seed=s + k)`, bit for bit."""

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "render_modes": ["rgb_array"],
        "render_fps": 10,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        batch: Batch,
        terms: Sequence[str],
        render_mode: str | None,
        autoreset_mode: str | AutoresetMode,
        max_episode_steps: int | None,
        infos: str,
    ) -> None:
        self._batch, self._terms, self._is_flat = batch, terms, wants_flat(infos)
        self.num_envs, self.layout = batch.count, batch.layout
        self.single_observation_space = spaces.observation_space(self.layout)
        self.single_action_space = spaces.action_space(self.layout)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.autoreset_mode = autoreset_mode = autoreset_mode_of(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": autoreset_mode}  # type: ignore[misc]
        if max_episode_steps is not None:
            max_episode_steps = whole_number("max_episode_steps", max_episode_steps, 1)
        self.max_episode_steps = max_episode_steps
        self.render_mode = render_mode and choose("render_mode", render_mode, ["rgb_array"])
        self._over: Table | None = None  # whose episodes have ended; None if all need a reset
        self._seeded = False
        self._all = np.ones(self.num_envs, np.bool_)

    @abstractmethod
    def _beginnings(self, begun: Table) -> dict[str, Any]:
        """The info of the episodes that have `begun`, with blanks for the other worlds."""

    @abstractmethod
    def _endings(self, over: Table) -> dict[str, Any]:
        """The info of the episodes that are `over`, with blanks for the other worlds."""

    @abstractmethod
    def _flat_infos(self, masks: Masks, terms: Table, terminated: Table) -> Columns:
        """The flat info of every world, after a step or a reset that gave these."""

    @abstractmethod
    def _frame(self, number: int) -> Any: ...

    def _are_out_of_time(self) -> Table | None:
        """If the worlds have time limits of their own, which have reached them."""
        return None

    @uninterrupted
    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observations, dict[str, Any]]:
        """`options={"reset_mask": mask}` resets some worlds only."""
        require_no_reset_options([it for it in options or () if it != "reset_mask"])
        chosen, over = np.ones(self.num_envs, np.bool_), _NO_WORLDS
        if options and "reset_mask" in options:
            chosen, over = reset_mask(options["reset_mask"], self.num_envs), self._require_reset()
        seed = plain(seed)
        seeds = world_seeds(seed, self.num_envs)
        if not self._seeded:
            everyone = np.arange(self.num_envs)
            self._batch.seed(everyone, secrets.randbits(61) + everyone)
        if isinstance(seed, int | float):
            super().reset(seed=int(seed))
        self._batch.seed(np.flatnonzero(chosen & (seeds >= 0)), seeds[chosen & (seeds >= 0)])
        self._seeded, self._over = True, None
        self._batch.reset(begun := np.flatnonzero(chosen))
        self._over = over[~chosen[over]]
        info: dict[str, Any] = {}
        observations, masks = self._batch.observe()
        if self._is_flat:
            terms = np.zeros((self.num_envs, len(self._terms)))
            _add(info, self._flat_infos(masks, terms, ~self._all), chosen.copy())
            return observations, info
        _add(info, self._beginnings(begun), chosen.copy())
        return observations, self._with_masks(info, masks)

    @uninterrupted
    def step(
        self, actions: Any
    ) -> tuple[Observations, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        batch, was_over = self._batch, self._require_reset()
        checked = self.layout.checked_actions(actions, self.num_envs)
        if len(was_over) and self.autoreset_mode == AutoresetMode.DISABLED:
            raise gymnasium.error.ResetNeeded(NEEDS_PARTIAL_RESET)
        waiting = self._marking(was_over)
        stepping, steps_before = ~waiting, batch.episodes["steps"].copy()
        self._over = None  # and so it stays if the step fails once the worlds have moved
        try:
            observations, masks, rewards, terms, terminated = batch.step(
                stepping.nonzero()[0], checked, was_over
            )
        except PolicyError:  # the other animals decide before anything moves
            if np.array_equal(batch.episodes["steps"], steps_before):
                self._over = was_over
            raise
        truncated, ending = np.empty(self.num_envs, np.bool_), np.empty(self.num_envs, np.bool_)
        most_steps = min(self.max_episode_steps or 0, sys.maxsize)
        _mark_endings(batch.episodes, most_steps, terminated, truncated, ending)
        if (are_late := self._are_out_of_time()) is not None:
            truncated |= are_late & ~terminated
            ending |= are_late
        over = ending.nonzero()[0]
        info: dict[str, Any] = {}
        beginning, begun = was_over, waiting
        if len(over) and self.autoreset_mode == AutoresetMode.SAME_STEP:
            self._set_aside(over, observations, self._last(over, masks, terms, terminated), info)
            batch.reset(over)
            observations[over], masks[over] = batch.observe(over)
            beginning, begun, over = over, ending, _NO_WORLDS
        self._over = over
        if self._is_flat:  # of the new episode, where one has begun
            flat = self._flat_infos(masks, np.where(begun[:, None], 0, terms), terminated & ~begun)
            _add(info, flat, self._all.copy())
            return observations, rewards, terminated, truncated, info
        _add(info, {"reward_terms": dict(zip(self._terms, terms.T, strict=True))}, stepping)
        if len(over):
            _add(info, self._endings(over), ending)
        if len(beginning):
            _add(info, self._beginnings(beginning), begun)
        return observations, rewards, terminated, truncated, self._with_masks(info, masks)

    def _last(self, over: Table, masks: Masks, terms: Table, terminated: Table) -> dict[str, Any]:
        """The last info of the episodes that are `over`, with blanks for the other worlds."""
        if self._is_flat:
            flat = self._flat_infos(masks, terms, terminated)
            return {key: self._spread(over, values[over]) for key, values in flat.items()}
        ending, last = self._marking(over), self._endings(over)
        last["reward_terms"] = dict(zip(self._terms, terms.T * ending, strict=True))
        if self.layout.discrete:
            last["action_mask"] = (masks & ending[:, None]).view(np.int8)
        return last

    def _set_aside(
        self, over: Table, observations: Observations, last: dict[str, Any], info: dict[str, Any]
    ) -> None:
        """Keep what belongs to episodes that end, since their successors begin within the step."""
        final_info: dict[str, Any] = {}
        _add(final_info, last, self._marking(over))
        final_observations = np.full(self.num_envs, None)
        for number in over:
            final_observations[number] = observations[number].copy()
        _add(info, {"final_obs": final_observations}, self._marking(over))
        info["final_info"], info["_final_info"] = final_info, self._marking(over)

    def _with_masks(self, info: dict[str, Any], masks: Masks) -> dict[str, Any]:
        if self.layout.discrete:
            _add(info, {"action_mask": masks.view(np.int8)}, self._all.copy())
        return info

    def _spread(self, numbers: Table, values: Table) -> Table:
        """The values of some worlds, with zeros for the others."""
        full = np.zeros((self.num_envs, *values.shape[1:]), values.dtype)
        full[numbers] = values
        return full

    def _marking(self, numbers: Table) -> NDArray[np.bool_]:
        marked = np.zeros(self.num_envs, np.bool_)
        marked[numbers] = True
        return marked

    def render(self) -> tuple[Any, ...] | None:
        self._require_reset()
        if self.render_mode is None:
            return None
        return tuple(map(self._frame, range(self.num_envs)))

    def _require_reset(self) -> Table:
        if self._over is None:
            raise gymnasium.error.ResetNeeded(NEEDS_RESET)
        return self._over


@kernel
def _mark_endings(
    episodes: Table, most_steps: int, terminated: Table, truncated: Table, ending: Table
) -> None:
    """An episode that has just begun has no steps. With `most_steps` 0 there is no limit."""
    for number in range(len(ending)):
        out_of_time = most_steps > 0 and episodes[number].steps >= most_steps
        truncated[number] = out_of_time & (not terminated[number])
        ending[number] = out_of_time | terminated[number]


def _add(info: dict[str, Any], entries: dict[str, Any], present: NDArray[np.bool_]) -> None:
    """Gymnasium's convention: beside each key, `_key` says for which envs it holds."""
    for key, values in entries.items():
        if isinstance(values, dict):
            values |= dict.fromkeys(_marker_keys(tuple(values)), present)
        info[key], info[f"_{key}"] = values, present


@functools.cache
def _marker_keys(keys: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"_{key}" for key in keys)
