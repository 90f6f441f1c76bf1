"""Play, pause, step and speed."""

import math
import time
from typing import Generic, TypeVar

from ecogym.viewer.shows import Show

SPEEDS = {f"{speed:g}×": speed for speed in (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 64.0)}
SPEEDS["flat out"] = math.inf
LONGEST_BURST = 0.04  # s of stepping, after which the controls get their turn

AnyShow = TypeVar("AnyShow", bound=Show)


class Player(Generic[AnyShow]):
    def __init__(self, show: AnyShow) -> None:
        self.show = show
        self.speed = 1.0
        self.playing = False
        self.version = 0
        """Rises with every change to what there is to see."""
        self.blend = 1.0
        """How far the picture has come from the last step to the present one."""
        self.is_behind = False
        """Whether the last `advance` ran out of time."""

    def play(self) -> None:
        if self.show.has_ended:
            self.seek(0)
        self.playing = True

    def pause(self) -> None:
        self.playing, self.blend = False, 1.0

    def step(self) -> None:
        self.show.step()
        self.version += 1

    def seek(self, position: int) -> None:
        self.show.seek(position)
        self.version += 1

    def advance(self, seconds: float) -> None:
        """Let so much of the wall clock pass. Steps for which there is no time are not owed."""
        if not self.playing or seconds <= 0:
            return
        self.blend += seconds * self.speed / self.show.step_seconds
        deadline = time.perf_counter() + LONGEST_BURST
        try:
            while self.blend > 1 and not self.show.has_ended:
                self.step()
                self.blend -= 1
                if time.perf_counter() >= deadline:
                    break
        except Exception:
            self.pause()
            raise
        self.is_behind, self.blend = self.blend > 1, min(self.blend, 1.0)
        if self.show.has_ended:
            self.pause()
