"""The controls that every show has: play, pause, step, speed, and a timeline if it has one."""

from typing import Any

import viser

from ecogym.viewer import markup
from ecogym.viewer.desk import Desk
from ecogym.viewer.player import SPEEDS, Player


class Transport:
    def __init__(self, desk: Desk, player: Player[Any]) -> None:
        self.player, gui = player, desk.gui
        gui.add_html(markup.style())
        self._status = gui.add_html("")
        self._toggle = desk.button("Play", self.toggle)
        desk.button("Step", self.step, icon=viser.Icon.PLAYER_SKIP_FORWARD, color="gray")
        usual = next(name for name, speed in SPEEDS.items() if speed == player.speed)
        speeds = gui.add_dropdown("Speed", list(SPEEDS), initial_value=usual)
        desk.bind(speeds, lambda name: setattr(player, "speed", SPEEDS[name]))
        self._timeline: Any = None
        if player.show.length > 1:
            self._timeline = gui.add_slider("Timeline", 0, player.show.length - 1, 1, 0)
            desk.bind(self._timeline, self._scrub)
        self._wanted: int | None = None
        self._shown = 0
        desk.hotkey("Play or pause", "P", self.toggle)
        desk.hotkey("Step", "N", self.step)

    def toggle(self) -> None:
        if self.player.playing:
            self.player.pause()
        else:
            self.player.play()

    def step(self) -> None:
        self.player.pause()
        self.player.step()

    def _scrub(self, position: float) -> None:
        self.player.pause()
        self._wanted = self._shown = int(position)

    def catch_up(self) -> None:
        """Go to where the timeline was last dragged. The places on the way are not loaded."""
        wanted, self._wanted = self._wanted, None
        if wanted is not None:
            self.player.seek(min(wanted, self.player.show.length - 1))

    def refresh(self, *summary: str) -> None:
        player, show = self.player, self.player.show
        self._toggle.label = "Pause" if player.playing else "Play"
        self._toggle.icon = viser.Icon.PLAYER_PAUSE if player.playing else viser.Icon.PLAYER_PLAY
        state = f"{markup.clock(show.time)}, {'playing' if player.playing else 'paused'}"
        self._status.content = markup.block(
            "status", markup.title(show.title), markup.note(state), *summary
        )
        if self._timeline is not None:
            self._timeline.max = show.length - 1
            if show.position != self._shown:
                self._timeline.value = self._shown = show.position
