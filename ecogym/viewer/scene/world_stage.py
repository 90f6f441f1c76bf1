"""A world in the scene."""

import math
import time
from dataclasses import dataclass

import numpy as np
import viser

from ecogym.rendering.weather import Weather
from ecogym.viewer.scene.calls import call_rings
from ecogym.viewer.scene.flora import Flora
from ecogym.viewer.scene.herds import Herds
from ecogym.viewer.scene.highlight import Highlight
from ecogym.viewer.scene.landscape import Landscape
from ecogym.viewer.scene.lens import DETAILS, Lens
from ecogym.viewer.scene.lines import Lines
from ecogym.viewer.scene.overlays import Overlay
from ecogym.viewer.scene.picking import Ray, ground_under, pick
from ecogym.viewer.scene.relief import Relief
from ecogym.viewer.scene.stage import Stage
from ecogym.viewer.session import Selection, Session
from ecogym.world.records import Table

FIRST_SPAN = 200.0  # m
FOLLOWING_DISTANCE = 40.0  # m
FOLLOWING_BODIES = 8.0  # m, from which their limbs can be seen
SLOW_INTERVAL = 0.4  # s between pictures of the plants and the overlay, while playing
SEASON_INTERVAL = 3.0  # s between paintings of the land, likewise


@dataclass
class Look:
    """The user's choices of what is drawn."""

    overlay: str | None = None
    coat: str = "acceleration"
    leaves: str | None = None
    marks: bool = True
    plants: bool = True
    enlarge: bool = True
    nights: bool = True
    follow: bool = False
    detail: str = "usual"


class WorldStage(Stage):
    def __init__(self, server: viser.ViserServer, session: Session, detail: str) -> None:
        super().__init__(server)
        self.session, self.look = session, Look(detail=detail)
        self.overlay: Overlay | None = None
        self._herds = Herds(server.scene, self.root, session.show.worlds)
        self._flora = Flora(server.scene, self.root, session.show.scenario)
        self._highlight = Highlight(server.scene, self.root)
        self._calls = Lines(server.scene, f"{self.root}/calls", 1.5)
        self._drawn: dict[str, object] = {}
        self._slow_due = self._season_due = 0.0
        self._land: viser.FrameHandle | None = None
        self._lay_land()
        self.overview(FIRST_SPAN)
        self.look.follow = session.show.star is not None

    def _land_key(self) -> tuple[object, ...]:
        """The land is laid again when this changes."""
        show = self.session.show
        return show.episode, self.look.detail, show.scenario.terrain.water_level

    def _survey(self) -> Relief:
        show = self.session.show
        site = show.worlds.tables.sites[0]
        level = site["landscape"]["water_level"] * site["landscape"]["height_multiplier"]
        return Relief(
            show.maps(), float(site["cell_size"]), float(level), DETAILS[self.look.detail]
        )

    def _lay_land(self) -> None:
        worlds, scene, self.relief = self.session.show.worlds, self.server.scene, self._survey()
        if self._land is not None:
            self._land.remove()
        self._laid, self._drawn = self._land_key(), {}
        self._land = scene.add_frame(
            f"{self.root}/land-{'-'.join(map(str, self._laid))}", show_axes=False
        )
        tree_height, season = (
            float(worlds.tables.sites["tree_height"][0]),
            Weather.of(worlds).season,
        )
        self._landscape = Landscape(scene, self._land.name, self.relief, tree_height, season)

    def _follow_the_weather(self) -> None:
        session, look, weather = self.session, self.look, Weather.of(self.session.show.worlds)
        # In the dark, an overlay would not have the colours of its scale.
        self.light(weather.daylight if look.nights and look.overlay is None else 1.0)
        may_wait = session.playing and session.show.is_continuous
        if weather.season == self._landscape.season or (
            may_wait and time.monotonic() < self._season_due
        ):
            return
        self.relief, self._drawn = self._survey(), {}
        self._landscape.lay(self.relief, weather.season)
        self._season_due = time.monotonic() + SEASON_INTERVAL

    @property
    def left_out(self) -> dict[str, int]:
        """How many things of each sort the last picture had no room for, if any."""
        counts = {"animals": self._herds.left_out, "trees": self._landscape.left_out}
        return {things: it for things, it in (counts | self._flora.left_out).items() if it}

    @property
    def _reach(self) -> float:
        return 12 * max(self.relief.size, 100)

    def overview(self, span: float = math.inf) -> None:
        """Look at the whole land, or at `span` metres of its middle."""
        relief = self.relief
        self.look.follow = False
        self.let_go()
        self._move(np.zeros(3))
        focus = np.array([0.48 * relief.width, 0.46 * relief.depth, relief.heights.mean()])
        self.aim(focus + min(relief.size, span) * np.array([0.2, -1.3, 0.85]), focus, self._reach)

    def draw(self) -> None:
        session, look = self.session, self.look
        if self._land_key() != self._laid:
            size = self.relief.size
            self._lay_land()
            if self.relief.size != size and not look.follow:
                self.overview()
        self._follow_the_weather()
        lens = Lens.of(*self.camera(), look.enlarge, DETAILS[look.detail])
        if self._is_stale("trees", lens.x, lens.y, look.plants):
            self._landscape.draw_trees(lens, look.plants)
        if not session.playing or time.monotonic() > self._slow_due:
            self._slow_due = time.monotonic() + SLOW_INTERVAL
            self._draw_slow_things(lens)
        if self._is_stale("animals", session.version, session.blend, lens, *vars(look).values()):
            self._herds.draw(session, self.relief, lens, look.coat, look.marks)
            rings = call_rings(session, self._herds.targets.centres, lens)
            self._calls.draw(list(rings) if look.marks else [], self.relief)
            ball = self._selected_ball()
            self._highlight.draw(session, self.relief, ball)
            if not look.follow:
                self.let_go()
            elif ball is not None:
                ground = self.relief.standing(ball[0][:1], ball[0][1:2], 1.0)[0]
                distance = FOLLOWING_BODIES if session.show.worlds.bodies else FOLLOWING_DISTANCE
                self.follow(ground, distance, self._reach)

    def _draw_slow_things(self, lens: Lens) -> None:
        session, look = self.session, self.look
        if self._is_stale("plants", session.version, lens, look.plants, look.leaves):
            self._flora.draw(session.sight, self.relief, lens, look.plants, look.leaves)
        samples = session.history.version if session.history else 0
        if self._is_stale("overlay", session.version, samples, look.overlay):
            self.overlay = None if look.overlay is None else session.overlays()[look.overlay]()
            self._landscape.draw_overlay(self.overlay)

    def _is_stale(self, part: str, *inputs: object) -> bool:
        stale, self._drawn[part] = self._drawn.get(part) != inputs, inputs
        return stale

    def _selected_ball(self) -> tuple[Table, float] | None:
        if (selection := self.session.selection) is None:
            return None
        targets = self._flora.targets if selection.is_plant else self._herds.targets
        for row in np.flatnonzero(targets.ids == selection.id):
            return targets.centres[row], float(targets.radii[row])
        if (found := self.session.selected()) is None:
            return None
        x, y = (found[0][axis][found[1] :][:1] for axis in "xy")  # a plant too far off to be drawn
        return self.relief.standing(x, y)[0], 1.0

    def thing_under(self, ray: Ray) -> Selection | None:
        ray = ray._replace(origin=ray.origin - self.shift)
        if (id := pick(ray, self._herds.targets)) is not None:
            return Selection(id)
        id = pick(ray, self._flora.targets)
        return None if id is None else Selection(id, is_plant=True)

    def ground_under(self, ray: Ray) -> tuple[float, float] | None:
        return ground_under(ray._replace(origin=ray.origin - self.shift), self.relief)
