"""The controls that every show has: play, pause, step, speed, and a timeline if it has one."""

from typing import Any

import viser

from ecogym.viewer.panels import markup
from ecogym.viewer.panels.actions import ActionQueue
from ecogym.viewer.panels.timeline import Timeline
from ecogym.viewer.player import SPEEDS, Player


class Transport:
    def __init__(self, actions: ActionQueue, player: Player[Any]) -> None:
        self.player, gui = player, actions.gui
        gui.add_html(markup.style())
        self._status = gui.add_html("")
        self._toggle = actions.button("Play", self.toggle)
        actions.button("Step", self.step, icon=viser.Icon.PLAYER_SKIP_FORWARD, color="gray")
        usual = next(name for name, speed in SPEEDS.items() if speed == player.speed)
        speeds = gui.add_dropdown("Speed", list(SPEEDS), initial_value=usual)
        actions.bind(speeds, lambda name: setattr(player, "speed", SPEEDS[name]))
        self._timeline = Timeline(actions, player) if player.show.length > 1 else None
        actions.hotkey("Play or pause", "P", self.toggle)
        actions.hotkey("Step", "N", self.step)

    def toggle(self) -> None:
        if self.player.playing:
            self.player.pause()
        else:
            self.player.play()

    def step(self) -> None:
        self.player.pause()
        self.player.step()

    def catch_up(self) -> None:
        """Follow the timeline, if it was dragged."""
        if self._timeline:
            self._timeline.catch_up()

    def refresh(self, *summary: str) -> None:
        player, show = self.player, self.player.show
        self._toggle.label = "Pause" if player.playing else "Play"
        self._toggle.icon = viser.Icon.PLAYER_PAUSE if player.playing else viser.Icon.PLAYER_PLAY
        state = f"{markup.clock(show.time)}, {'playing' if player.playing else 'paused'}"
        notes = map(markup.note, filter(None, (state, show.notice)))
        self._status.content = markup.block("status", markup.title(show.title), *notes, *summary)
        if self._timeline:
            self._timeline.refresh()
