"""A curriculum widens an arena's ranges as the learner's success rises."""

from collections.abc import Iterable

from pydantic import Field

from ecogym.settings import Settings
from ecogym.tasks.arena import Arena, ArenaLike


class Pace(Settings):
    stages: int = Field(
        default=5, ge=1, le=1000, description="steps from the first arena to the last"
    )
    success: float = Field(
        default=0.7, ge=0, le=1, description="share of episodes with a mating to go on"
    )
    episodes: int = Field(default=200, ge=1, description="over which that share is taken")


class Curriculum:
    """Moves from `start` towards `end` by one stage each time enough episodes succeed."""

    def __init__(
        self, start: ArenaLike = "classic", end: ArenaLike = "wild", **pace: float
    ) -> None:
        self.start, self.end = Arena.load(start), Arena.load(end)
        self.pace = Pace.parse(pace, "Curriculum")
        self.stage = 0
        self._episodes = self._successes = 0.0

    @property
    def arena(self) -> Arena:
        return self.start.towards(self.end, self.stage / self.pace.stages)

    def record(self, successes: Iterable[float]) -> bool:
        """Take in whether each finished episode had a mating. True if `arena` has changed."""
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
