"""The server, and the one loop that does the user's jobs, steps the show and draws it."""

import contextlib
import io
import os
import re
import socket
import threading
import time
from functools import partial
from typing import Self
from unittest import mock

import viser
import websockets.asyncio.server

from ecogym.errors import EcogymError, choose, whole_number
from ecogym.viewer.draft import Shelf
from ecogym.viewer.lives import CreatureShow
from ecogym.viewer.panels.actions import ActionQueue
from ecogym.viewer.panels.creature_screen import CreatureScreen
from ecogym.viewer.panels.world_screen import WorldScreen
from ecogym.viewer.scene.lens import DETAILS
from ecogym.viewer.shows import Replay, Show, WorldShow

HOST = "127.0.0.1"
USUAL_PORT = 8080  # viser goes on to the next that is free
REFRESH_SECONDS = 0.25  # between updates of the panels
IDLE_SECONDS = 0.1
LONGEST_TURN = 0.5  # s; time beyond this, such as for compiling, is not made up for
_OWN_PAGES = re.compile(r"http://(127\.0\.0\.1|localhost)(:\d+)?")


class _LocalServer(viser.ViserServer):
    def __init__(self, port: int) -> None:
        # viser takes a socket from any page, so any site that the user has open could drive it.
        serve = partial(websockets.asyncio.server.serve, origins=[_OWN_PAGES, None])
        with mock.patch.object(websockets.asyncio.server, "serve", serve):
            super().__init__(HOST, port, verbose=False)

    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a public tunnel for any page that asked, even without its button."""


class Viewer:
    """The show goes on only while a page is open."""

    def __init__(
        self, show: Show, port: int | None = None, playing: bool = True, detail: str = "usual"
    ) -> None:
        self._detail = choose("detail", detail, DETAILS)
        port = USUAL_PORT if port is None else _free(port)
        with contextlib.redirect_stdout(io.StringIO()):  # viser's banner
            self.server = _LocalServer(port)
        self.url = f"http://{HOST}:{self.server.get_port()}"
        self.actions, self._shelf = ActionQueue(self.server), Shelf()
        self._replay = show if isinstance(show, Replay) else None
        self._stopping = threading.Event()
        try:
            self._lay_out(show)
        except BaseException:
            self.close()
            raise
        if playing:
            self.screen.player.play()

    def _lay_out(self, show: Show) -> None:
        gui = self.server.gui
        gui.configure_theme(show_logo=False, show_share_button=False, brand_color=(52, 138, 74))
        gui.set_panel_label("ecogym")
        gui.main_panel.dock_right()
        gui.main_panel.set_width(330)
        self.screen: WorldScreen | CreatureScreen
        if isinstance(show, CreatureShow):
            self.screen = CreatureScreen(self.actions, show)
        else:
            assert isinstance(show, WorldShow)
            self.screen = WorldScreen(
                self.actions, show, self._begin, self._shelf, self._detail, self._replay
            )

    def _begin(self, show: Show) -> None:
        """Put another show, paused, in the place of this one."""
        self.actions.era += 1
        if isinstance(self.screen, WorldScreen):
            self._detail = self.screen.stage.look.detail
        self.screen.stage.close()
        self.server.scene.remove_click_callback()
        self.server.gui.reset()
        self._lay_out(show)

    def run(self) -> None:
        """Serve until `stop` is called."""
        last = next_frame = next_refresh = time.monotonic()
        while not self._stopping.is_set():
            is_watched = bool(self.server.get_clients())
            is_busy = is_watched and self.screen.player.playing
            patience = next_frame - time.monotonic() if is_busy else IDLE_SECONDS
            was_asked = self.actions.work(
                0 if is_busy and self.screen.player.is_behind else patience
            )
            screen, now = self.screen, time.monotonic()
            passed, last = min(now - last, LONGEST_TURN) * is_watched, now
            self.actions.attempt(screen.transport.catch_up)
            self.actions.attempt(partial(screen.player.advance, passed))
            if was_asked or now >= next_refresh:
                screen.refresh()
                self.server.flush()
                next_refresh = now + REFRESH_SECONDS
            if was_asked or now >= next_frame:
                with self.server.atomic():
                    screen.stage.draw()
                next_frame = now + screen.frame_seconds

    def stop(self) -> None:
        """May be called from any thread."""
        self._stopping.set()

    def close(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            self.server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _free(port: int) -> int:
    """A port that was asked for by its number must be that one. 0 is any."""
    port = whole_number("port", port, 0, 65535)
    with socket.socket() as trial:
        if os.name == "posix":  # as the server does, so that a viewer can be started again at once
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            trial.bind((HOST, port))
        except OSError as error:
            raise EcogymError(
                f"Cannot use port {port}: {error.strerror}. Choose another."
            ) from None
    return port
