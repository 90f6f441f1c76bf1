"""The whole page for a creature."""

import numpy as np

from ecogym.viewer.history import Curves
from ecogym.viewer.inspection import Fact
from ecogym.viewer.lives import CreatureShow
from ecogym.viewer.panels import markup
from ecogym.viewer.panels.actions import ActionQueue
from ecogym.viewer.panels.plots import Plot
from ecogym.viewer.panels.transport import Transport
from ecogym.viewer.player import Player
from ecogym.viewer.scene.creature_stage import CreatureStage


class CreatureScreen:
    def __init__(self, actions: ActionQueue, show: CreatureShow) -> None:
        self.show, self.player = show, Player(show)
        self.frame_seconds = show.step_seconds
        self.stage = CreatureStage(actions.server, show)
        self.transport = Transport(actions, self.player)
        lines = {"distance": "#3a86c8", "jump": "#e8703f"}
        self._plot = Plot(actions.gui, "Metres", lines, show.step_seconds)
        self._plotted: object = None
        self._facts = actions.gui.add_html("")

    def refresh(self) -> None:
        (life, reward), now = self.show.performance, self.show.position
        if self._plotted is not life:
            self._plotted, times = life, np.linspace(0, life.seconds, len(life.frames))
            self._plot.show(Curves(times, {"distance": life.distance, "jump": life.jump}))
        body = life.body
        self.transport.refresh(
            markup.note(f"{len(body.segments)} parts, {body.length:.2f} m long, {body.mass:.1f} kg")
        )
        progress = [
            Fact("distance", f"{life.distance[now]:.2f} m"),
            Fact("furthest", f"{life.distance[: now + 1].max():.2f} m"),
            Fact("best jump", f"{life.jump[: now + 1].max():.2f} m"),
        ]
        whole = [
            Fact("length", f"{life.seconds:.4g} s"),
            Fact("furthest", f"{life.distance.max():.2f} m"),
            Fact("best jump", f"{life.jump.max():.2f} m"),
        ]
        if reward is not None:
            whole.append(Fact("reward", f"{reward:+.1f}"))
        joints = [
            Fact(segment.name, f"{np.degrees(angle):.0f}°", (0.5, 0.5 + angle / np.pi))
            for segment, angle in zip(body.segments[1:], life.angles[now].tolist(), strict=True)
        ]
        named = {"So far": progress, "The whole life": whole, "Joints": joints}
        self._facts.content = markup.block("creature", markup.sections(named))
