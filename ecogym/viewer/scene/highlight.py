"""What is drawn round the selected one: a ring, its senses, what it perceives, and its path."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import viser

from ecogym.rendering.palette import STATE_COLOURS
from ecogym.viewer.inspection import PERCEPTS
from ecogym.viewer.memory import remembered_places
from ecogym.viewer.scene.lines import Lines, Stroke, arc, line
from ecogym.viewer.scene.relief import Relief
from ecogym.viewer.senses import KIND_COLOURS, NOTHING, Glimpse, sight_radius
from ecogym.viewer.session import Session
from ecogym.world.codes import NOBODY
from ecogym.world.records import Table

LINES = {"view": "#fff099", "hearing": "#b9a8ff", "path": "#ff8a1f", "way ahead": "#1d1d28"}
LINES |= {"home": "#8a5a2b", "leader": "#00e0b0"}
OF_HABITS = ("home", "leader")
_OF_PERCEPTS = {name: colour for name, (colour, _) in STATE_COLOURS.items()}
_OF_PERCEPTS["threat"] = _OF_PERCEPTS["flee"]
_OF_PERCEPTS["errand"] = LINES["way ahead"]
_RING = "#ffffff"
_SQUARE = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1), (1, 1)]) / 2


class Highlight:
    def __init__(self, scene: viser.SceneApi, root: str) -> None:
        self._lines = Lines(scene, f"{root}/selection", 2.5)

    def draw(self, session: Session, relief: Relief, ball: tuple[Table, float] | None) -> None:
        """`ball` is the centre and the radius of the selected one, as it is drawn."""
        if ball is None:
            self._lines.draw([], relief)
            return
        # The pin shows even among the crowns of a wood.
        pin = ball[0] + np.array([[0, 0, 1.4], [0, 0, 5]]) * max(ball[1], 0.7)
        self._lines.draw(list(strokes(session, ball[0][:2], ball[1])), relief, pin)


def strokes(session: Session, here: Table, radius: float) -> Iterator[Stroke]:
    """Lines on the map, each with its colour."""
    yield _RING, arc(here, 1.5 * radius)
    found, selection = session.selected(), session.selection
    if found is None or selection is None or selection.is_plant:
        return
    own = {name: column[found[1]] for name, column in found[0].items()}
    worlds, own_row = session.show.worlds, session.show.row_of(selection.id)
    assert own_row is not None
    half = math.radians(min(own["view_angle"], 360)) / 2
    rim = arc(here, sight_radius(worlds, own_row), own["heading"] - half, own["heading"] + half)
    sides = (line(here, rim[0]), rim, line(rim[-1], here))
    yield LINES["view"], np.concatenate(sides) if half < math.pi else rim
    yield LINES["hearing"], arc(here, own["hearing_radius"])
    if math.isfinite(own.get("home_x", math.nan)):
        yield LINES["home"], line(here, (own["home_x"], own["home_y"]))
    if own.get("pack", NOBODY) not in (NOBODY, selection.id):
        for row in np.flatnonzero(found[0]["id"] == own["pack"]):
            yield LINES["leader"], line(here, (found[0]["x"][row], found[0]["y"][row]))
    for place in remembered_places(session.show, selection.id):
        yield _OF_PERCEPTS[place.need], arc(np.array([place.x, place.y]), 1 + 2 * place.worth)
    yield LINES["path"], np.vstack([session.tracks.path(selection.id)[:-1], here])
    animal = worlds.animals[own_row]
    for name in PERCEPTS:
        if (percept := animal[name])["row"] != NOBODY:
            yield _OF_PERCEPTS.get(name, _RING), line(here, (percept["x"], percept["y"]))
    if session.pilot and session.pilot.goal:
        yield LINES["way ahead"], line(here, session.pilot.goal[:2])
    elif animal["has_waypoint"]:
        yield LINES["way ahead"], line(here, (animal["waypoint_x"], animal["waypoint_y"]))
    yield from _rays_and_grids(session.glimpse, here, own["heading"])


def _rays_and_grids(seen: Glimpse, here: Table, heading: float) -> Iterator[Stroke]:
    ahead, left = (
        np.array([math.cos(it), math.sin(it)]) for it in (heading, heading + math.pi / 2)
    )
    for fan in seen.fans:
        for angle, length, kind in zip(*fan, strict=True):
            way = math.cos(angle) * ahead + math.sin(angle) * left
            yield KIND_COLOURS[kind], line(here, here + length * way)
    for kinds, pixel in seen.pictures:
        axes, middle = pixel * np.stack([ahead, left]), (len(kinds) - 1) / 2
        for start, end in pairwise(here + len(kinds) * _SQUARE @ axes):
            yield KIND_COLOURS[NOTHING], line(start, end)
        for place in np.argwhere(kinds != NOTHING):
            square = here + (middle - place + 0.88 * _SQUARE) @ axes
            yield KIND_COLOURS[kinds[tuple(place)]], square
