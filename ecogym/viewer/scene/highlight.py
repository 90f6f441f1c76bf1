"""What is drawn round the selected one: a ring, its senses, what it perceives, and its path."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import viser

from ecogym.rendering.palette import STATE_COLOURS
from ecogym.viewer.inspection import PERCEPTS
from ecogym.viewer.memory import remembered_places
from ecogym.viewer.scene.batches import linear
from ecogym.viewer.scene.meshes import rgb
from ecogym.viewer.scene.relief import Relief
from ecogym.viewer.session import Session
from ecogym.viewer.shows import WorldShow
from ecogym.world.codes import NOBODY
from ecogym.world.records import Table

LINES = {"view": "#fff099", "hearing": "#b9a8ff", "path": "#ff8a1f", "way ahead": "#1d1d28"}
LINES |= {"home": "#8a5a2b", "leader": "#00e0b0"}
OF_HABITS = ("home", "leader")
_OF_PERCEPTS = {name: colour for name, (colour, _) in STATE_COLOURS.items()}
_OF_PERCEPTS["threat"] = _OF_PERCEPTS["flee"]
_OF_PERCEPTS["errand"] = LINES["way ahead"]
_RING, _LIFT = "#ffffff", 0.25


class Highlight:
    def __init__(self, scene: viser.SceneApi, root: str) -> None:
        self._lines = scene.add_line_segments(
            f"{root}/selection",
            np.zeros((1, 2, 3)),
            np.zeros((1, 2, 3), np.uint8),
            thickness=2.5,
            thickness_units="screen",
            visible=False,
        )

    def draw(self, session: Session, relief: Relief, ball: tuple[Table, float] | None) -> None:
        """`ball` is the centre and the radius of the selected one, as it is drawn."""
        self._lines.visible = ball is not None
        if ball is None:
            return
        segments, colours = [], []
        for colour, line in strokes(session, ball[0][:2], ball[1]):
            x, y = line[:, 0].clip(0, relief.width), line[:, 1].clip(0, relief.depth)
            points = np.stack([x, y, relief.height_at(x, y) + _LIFT], axis=1)
            segments.append(np.stack([points[:-1], points[1:]], axis=1))
            colours.append(np.broadcast_to(rgb(colour), segments[-1].shape))
        # A pin, which shows even among the crowns of a wood.
        segments.append(ball[0] + np.array([[[0, 0, 1.4], [0, 0, 5]]]) * max(ball[1], 0.7))
        colours.append(np.broadcast_to(rgb(_RING), segments[-1].shape))
        self._lines.points = np.concatenate(segments)
        self._lines.colors = linear(np.concatenate(colours))


def strokes(session: Session, here: Table, radius: float) -> Iterator[tuple[str, Table]]:
    """Lines on the map, each with its colour."""
    yield _RING, _arc(here, 1.5 * radius)
    found, selection = session.selected(), session.selection
    if found is None or selection is None or selection.is_plant:
        return
    own = {name: column[found[1]] for name, column in found[0].items()}
    half = math.radians(min(own["view_angle"], 360)) / 2
    rim = _arc(
        here,
        _sight(session.show, selection.id, own["view_radius"]),
        own["heading"] - half,
        own["heading"] + half,
    )
    sides = (_line(here, rim[0]), rim, _line(rim[-1], here))
    yield LINES["view"], np.concatenate(sides) if half < math.pi else rim
    yield LINES["hearing"], _arc(here, own["hearing_radius"])
    if math.isfinite(own.get("home_x", math.nan)):
        yield LINES["home"], _line(here, (own["home_x"], own["home_y"]))
    if own.get("pack", NOBODY) not in (NOBODY, selection.id):
        for row in np.flatnonzero(found[0]["id"] == own["pack"]):
            yield LINES["leader"], _line(here, (found[0]["x"][row], found[0]["y"][row]))
    for place in remembered_places(session.show, selection.id):
        yield _OF_PERCEPTS[place.need], _arc(np.array([place.x, place.y]), 1 + 2 * place.worth)
    yield LINES["path"], np.vstack([session.tracks.path(selection.id)[:-1], here])
    animal = session.show.worlds.animals[session.show.row_of(selection.id)]
    for name in PERCEPTS:
        if (percept := animal[name])["row"] != NOBODY:
            yield _OF_PERCEPTS.get(name, _RING), _line(here, (percept["x"], percept["y"]))
    if session.pilot and session.pilot.goal:
        yield LINES["way ahead"], _line(here, session.pilot.goal[:2])
    elif animal["has_waypoint"]:
        yield LINES["way ahead"], _line(here, (animal["waypoint_x"], animal["waypoint_y"]))


def _sight(show: WorldShow, id: int, radius: float) -> float:
    """The young and the tired see less far than their genes allow, and sleepers nothing."""
    if show.worlds.society is None:
        return radius
    habits = show.worlds.society.habits[show.row_of(id)]
    return 0.0 if habits["asleep"] else radius * float(habits["vigour"])


def _arc(centre: Table, radius: float, start: float = 0.0, end: float = math.tau) -> Table:
    angles = np.linspace(start, end, 48)
    return np.asarray(centre + radius * np.stack([np.cos(angles), np.sin(angles)], axis=1))


def _line(start: Table, end: Table | tuple[Any, Any]) -> Table:
    """In pieces, so that it can follow the ground."""
    return np.linspace(start, end, 20)
