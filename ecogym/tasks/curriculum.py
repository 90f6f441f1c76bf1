"""A curriculum widens the ranges of arenas or ecosystems as the learner's success rises."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import Field

from ecogym.errors import EcogymError
from ecogym.scenario.scenario import Scenario
from ecogym.settings import Settings, fold
from ecogym.tasks.arena import Arena, ArenaLike
from ecogym.tasks.ranges import Blend


class Pace(Settings):
    stages: int = Field(
        default=5, ge=1, le=1000, description="steps from the first arena to the last"
    )
    success: float = Field(
        default=0.7, ge=0, le=1, description="share of episodes with a mating to go on"
    )
    episodes: int = Field(default=200, ge=1, description="over which that share is taken")


class Curriculum:
    """Moves from `start` towards `end` by one stage each time enough lives have a mating.

    Args:
        start: An arena, or for ecosystems what `randomise=` takes. "classic" and "wild" serve both.
        end: Likewise.
        **pace: `stages` (5), the share of `success` that ends one (0.7), and the `episodes` over
            which that is taken (200).

    Attributes:
        stage: How many stages have been passed.

    Example:
        >>> curriculum = ecogym.Curriculum("classic", "wild", stages=4, episodes=10)
        >>> envs = ecogym.make_vec("RabbitPriority-v0", 8, arena=curriculum.arena)
        >>> if curriculum.record([True] * 10):
        ...     envs.set_arena(curriculum.arena)
        >>> curriculum.stage
        1
    """

    def __init__(
        self, start: ArenaLike | None = "classic", end: ArenaLike | None = "wild", **pace: float
    ) -> None:
        self._given: list[Any] = [start, end]
        if not any(map(_is_for_ecosystems, self._given)):
            self.start, self.end = map(Arena.load, self._given)
        self.pace = Pace.parse(pace, "Curriculum")
        self.stage = 0
        self._episodes = self._successes = 0.0

    @property
    def arena(self) -> Arena:
        """The arena of this stage."""
        if not hasattr(self, "start"):
            raise EcogymError("This curriculum has ranges for ecosystems, and not for arenas.")
        return self.start.towards(self.end, self.stage / self.pace.stages)

    @property
    def randomise(self) -> Blend:
        """The ranges of this stage, for an ecosystem's `randomise=` or `set_randomise`."""
        return Blend(self._given[0], self._given[1], self.stage / self.pace.stages)

    def record(self, successes: Iterable[float]) -> bool:
        """Take in the results of some finished episodes.

        Args:
            successes: For each, whether it had a mating.

        Returns:
            Whether a new stage has begun.
        """
        for success in successes:
            self._episodes += 1
            self._successes += success
        if self._episodes < self.pace.episodes:
            return False
        passed = self._successes >= self.pace.success * self._episodes
        self._episodes = self._successes = 0.0
        if not passed or self.stage == self.pace.stages:
            return False
        self.stage += 1
        return True


def _is_for_ecosystems(source: object) -> bool:
    if not isinstance(source, Mapping):
        return source is None
    return any("." in str(key) or fold(key) in Scenario.model_fields for key in source)
