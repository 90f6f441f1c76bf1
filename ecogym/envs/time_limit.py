"""Gymnasium's time limit, whose count of steps stays right after a Ctrl-C."""

from typing import Any, SupportsFloat

import gymnasium

from ecogym.runtime.interrupts import uninterrupted


class TimeLimit(gymnasium.wrappers.TimeLimit[Any, Any]):
    """Truncates after `max_episode_steps`. It changes no observation, action or reward."""

    @property
    def layout(self) -> Any:
        """That of the env within."""
        return self.env.get_wrapper_attr("layout")

    @uninterrupted
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        return super().reset(seed=seed, options=options)

    @uninterrupted
    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        return super().step(action)
