"""Gymnasium's vector environments over single envs, held to the promises of the native ones."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from ecogym.envs.options import HasJsonSpec, autoreset_mode_of
from ecogym.envs.resets import NEEDS_PARTIAL_RESET, NEEDS_RESET, reset_mask, world_seeds
from ecogym.runtime.interrupts import uninterrupted

Env = gymnasium.Env[Any, Any]


def make_looped(
    spec: EnvSpec, num_envs: int, mode: str, options: Mapping[str, Any]
) -> gymnasium.vector.VectorEnv[Any, Any, Any]:
    """As `gymnasium.make_vec` in the `mode` "sync" or "async", and taking `autoreset_mode`."""
    single = dict(options)
    wrappers, vector = single.pop("wrappers", None) or (), single.pop("vector_kwargs", None) or {}
    if "autoreset_mode" in single:
        vector = vector | {"autoreset_mode": single.pop("autoreset_mode")}
    if "autoreset_mode" in vector:
        vector = vector | {"autoreset_mode": autoreset_mode_of(vector["autoreset_mode"])}
    makers = [functools.partial(_wrapped, spec, single, wrappers)] * num_envs
    envs = (SyncVectorEnv if mode == "sync" else AsyncVectorEnv)(makers, **vector)
    given = {"num_envs": num_envs, "vector_kwargs": vector, "wrappers": wrappers}
    recorded = single | {"vectorization_mode": mode} | {key: it for key, it in given.items() if it}
    envs.spec = dataclasses.replace(spec, kwargs=spec.kwargs | recorded)
    return envs


def _wrapped(
    spec: EnvSpec, options: dict[str, Any], wrappers: Sequence[Callable[[Env], Env]]
) -> Env:
    env = gymnasium.make(spec, **options)
    for wrapper in wrappers:
        env = wrapper(env)
    return env


def _listed_seeds(seed: object, count: int) -> list[int | None]:
    return [None if it < 0 else it for it in world_seeds(seed, count).tolist()]


class SyncVectorEnv(HasJsonSpec, gymnasium.vector.SyncVectorEnv):
    """Steps its envs in turn: all of them, or none."""

    _over: NDArray[np.bool_] | None = None  # whose episodes have ended; None if all need a reset

    @uninterrupted
    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        seeds, over = _listed_seeds(seed, self.num_envs), np.zeros(self.num_envs, np.bool_)
        options = dict(options) if options else None  # Gymnasium takes the mask out of it
        if options and "reset_mask" in options:
            chosen = options["reset_mask"] = reset_mask(options["reset_mask"], self.num_envs)
            over = self._require_reset() & ~chosen
        result: tuple[Any, dict[str, Any]] = super().reset(seed=seeds, options=options)
        self._over = over
        return result

    @uninterrupted
    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        if self._require_reset().any() and self.autoreset_mode == AutoresetMode.DISABLED:
            raise gymnasium.error.ResetNeeded(NEEDS_PARTIAL_RESET)
        first = self.envs[0]
        while type(first) is gymnasium.wrappers.TimeLimit:
            first = first.env
        if first is first.unwrapped:  # any other wrapper may take actions of its own kind
            actions = first.get_wrapper_attr("layout").checked_actions(actions, self.num_envs)
        self._over = None  # and so it stays if one env raises after others have moved
        result: tuple[Any, Any, Any, Any, dict[str, Any]] = super().step(actions)
        _, _, terminated, truncated, _ = result
        self._over = terminated | truncated
        return result

    def _require_reset(self) -> NDArray[np.bool_]:
        if self._over is None:
            raise gymnasium.error.ResetNeeded(NEEDS_RESET)
        return self._over


class AsyncVectorEnv(HasJsonSpec, gymnasium.vector.AsyncVectorEnv):
    """Steps each env in a process of its own."""

    def reset_async(self, seed: Any = None, options: dict[str, Any] | None = None) -> None:
        super().reset_async(_listed_seeds(seed, self.num_envs), dict(options) if options else None)
