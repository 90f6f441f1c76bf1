"""The slider that scrubs through a recording or a creature's life, by simulated time."""

import math
from typing import Any

import numpy as np

from ecogym.recording.times import unit_for
from ecogym.viewer.panels.actions import ActionQueue
from ecogym.viewer.player import Player
from ecogym.world.records import Table

MOST_STEPS = 5000


class Timeline:
    def __init__(self, actions: ActionQueue, player: Player[Any]) -> None:
        self._player = player
        unit, self._seconds_in_unit = unit_for(player.show.times[-1])
        times = self._times
        span = times[-1] - times[0]
        steps = min(math.ceil(span / np.diff(times).min() - 1e-6), MOST_STEPS)
        step = float(f"{span / steps:.3g}")
        first, last = self._rounded(times[0]), self._rounded(times[-1])
        self._slider: Any = actions.gui.add_slider(f"Time, {unit}", first, last, step, first)
        actions.bind(self._slider, self._scrub)
        self._wanted: int | None = None
        self._shown = 0

    @property
    def _times(self) -> Table:
        return np.array([time / self._seconds_in_unit for time in self._player.show.times])

    @staticmethod
    def _rounded(time: float) -> float:
        return round(float(time), 3)

    def _scrub(self, time: float) -> None:
        self._player.pause()
        self._wanted = self._shown = int(np.abs(self._times - time).argmin())

    def catch_up(self) -> None:
        """Go to where the slider was last dragged, without loading the moments on the way."""
        wanted, self._wanted = self._wanted, None
        if wanted is not None:
            self._player.seek(min(wanted, self._player.show.length - 1))

    def refresh(self) -> None:
        times, position = self._times, self._player.show.position
        self._slider.max = self._rounded(times[-1])  # a creature's episodes differ in length
        if position != self._shown:
            self._slider.value = self._rounded(times[position])
            self._shown = position
