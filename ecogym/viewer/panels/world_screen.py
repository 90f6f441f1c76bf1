"""The whole page for a world: its scene, its tabs, and what a click does."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from ecogym.rendering.palette import kind_colours
from ecogym.rendering.weather import Weather
from ecogym.viewer.draft import Shelf
from ecogym.viewer.episodes import ArenaShow
from ecogym.viewer.history import by_kind
from ecogym.viewer.inspection import Fact
from ecogym.viewer.panels import markup
from ecogym.viewer.panels.actions import ActionQueue
from ecogym.viewer.panels.change_tab import ChangeTab
from ecogym.viewer.panels.inspector import Inspector
from ecogym.viewer.panels.look_tab import LookTab
from ecogym.viewer.panels.plots import HistoryPlots
from ecogym.viewer.panels.setup_tab import SetupTab
from ecogym.viewer.panels.transport import Transport
from ecogym.viewer.scene.picking import Ray
from ecogym.viewer.scene.world_stage import WorldStage
from ecogym.viewer.session import Session
from ecogym.viewer.shows import Live, Replay, Show, SimulationShow, WorldShow

FRAMES_PER_SECOND = (5, 30)  # the fewest and the most
ANIMALS_PER_SECOND = 60_000  # that a page is asked to move


class _Part(Protocol):
    def refresh(self) -> None: ...


class WorldScreen:
    def __init__(
        self,
        actions: ActionQueue,
        show: WorldShow,
        begin: Callable[[Show], None],
        shelf: Shelf,
        detail: str,
        replay: Replay | None,
    ) -> None:
        """`begin` replaces the show. `replay` is the recording that the viewer was opened on."""
        self.player = self.session = Session(show)
        self.stage = WorldStage(actions.server, self.session, detail)
        self.transport = Transport(actions, self.session)
        if isinstance(show, Replay):
            actions.button("Run on from here", lambda: begin(show.fork()), color="gray")
        elif replay is not None:
            hint = "This world and your changes to it are dropped."
            actions.button("Back to the recording", lambda: begin(replay), color="gray", hint=hint)
        self._changes: ChangeTab | None = None
        self._parts: list[_Part] = [Inspector(actions, self.stage)]
        self._add_tabs(actions, begin, shelf)
        actions.server.scene.on_click()(actions.callback(self._click))
        actions.server.scene.on_click(modifier="shift")(actions.callback(self._shift_click))

    def _add_tabs(self, actions: ActionQueue, begin: Callable[[Show], None], shelf: Shelf) -> None:
        session, show, tabs = self.session, self.session.show, actions.gui.add_tab_group()
        if isinstance(show, SimulationShow):
            # This adds the world's own deciders to those that the Change tab offers.
            shelf.mixes_of(show.simulation)
        if session.history:
            with tabs.add_tab("Plots"):
                self._parts.append(HistoryPlots(actions, session.history))
        if isinstance(show, ArenaShow):
            with tabs.add_tab("Rewards"):
                self._parts.append(_Rewards(actions, show))
        with tabs.add_tab("Look"):
            self._parts.append(LookTab(actions, self.stage))
        if isinstance(show, Live) and show.scenario.species:
            with tabs.add_tab("Change"):
                self._changes = ChangeTab(actions, session, shelf)
                self._parts.append(self._changes)
        if isinstance(show, SimulationShow):
            with tabs.add_tab("Set up"):
                self._parts.append(SetupTab(actions, shelf, show, begin))

    def _click(self, event: Any) -> None:
        pilot = self.session.pilot
        if pilot is None or pilot.id is None:
            self.session.select(self.stage.thing_under(_ray(event)))
        elif place := self.stage.ground_under(_ray(event)):
            pilot.send_to(*place)
            self.session.version += 1

    def _shift_click(self, event: Any) -> None:
        if self._changes and (place := self.stage.ground_under(_ray(event))):
            self._changes.add_at(place)

    @property
    def frame_seconds(self) -> float:
        rate = ANIMALS_PER_SECOND / max(len(self.session.sight.animals["id"]), 1)
        return 1 / float(np.clip(rate, *FRAMES_PER_SECOND))

    def refresh(self) -> None:
        scenario, sight = self.session.show.scenario, self.session.sight
        colours = kind_colours(scenario.kinds, in_plots=True)
        members = by_kind(scenario, sight.animals, sight.plants)
        counts = ((f"{kind} {own.sum():,}", colours[kind]) for kind, (_, own) in members)
        summary = [markup.keys(counts)]
        if scenario.climate:
            summary.insert(0, markup.note(Weather.of(self.session.show.worlds).in_words()))
        if left_out := self.stage.left_out:
            listed = " and ".join(f"{count:,} {things}" for things, count in left_out.items())
            advice = "Raise Detail under Look." if self.stage.look.detail != "high" else ""
            summary.append(markup.note(f"Not drawn: the farthest {listed}. {advice}".strip()))
        self.transport.refresh(*summary)
        for part in self._parts:
            part.refresh()


class _Rewards:
    def __init__(self, actions: ActionQueue, show: ArenaShow) -> None:
        self.show, self._html = show, actions.gui.add_html("")

    def refresh(self) -> None:
        terms = [Fact(name, f"{value:+z.3f}") for name, value in self.show.terms.items()]
        terms.append(Fact("in all", f"{self.show.terms.total():+.3f}", stressed=True))
        ended = [
            Fact(f"{it.episode}: {it.ending} after {it.seconds:g} s", f"{it.reward:+.3f}")
            for it in reversed(self.show.results)
        ]
        named = {f"Episode {self.show.episode}": terms, "Episodes that have ended": ended}
        self._html.content = markup.block("rewards", markup.sections(named))


def _ray(event: Any) -> Ray:
    direction = np.array(event.ray_direction)
    return Ray(np.array(event.ray_origin), direction / np.linalg.norm(direction))
