"""A small world for a small film: large animals, the way that each has come, and where any died.

Only the legend tells the hour and the season. Were the land to show them, it would hide the animals
and the grass, and a GIF would have to store it again and again.
"""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from ecogym.rendering.frames import FINE, Picture
from ecogym.world.codes import Happening
from ecogym.world.records import Table
from ecogym.world.store import Store

TRAIL_TICKS = 10
CROSS_TICKS = 20  # for which a death stays marked
_STRANGER, _CROSS = "#3c3c44", "#e8001c"
_SHADE = "#00000028"  # over the land, so that white and pale green stand out


class _LargePicture(Picture):
    least_animal, least_plant = 3.6, 1.7
    shows_seasons = False


class Tracks:
    """Call `follow` after every tick of a store's only world, and `draw` for any frame."""

    def __init__(self, species: str) -> None:
        self._species = species  # of the agents
        self._trails: dict[int, deque[tuple[float, float]]] = {}
        self._deaths: deque[list[tuple[float, float]]] = deque(maxlen=CROSS_TICKS)
        self._strangers: set[int] = set()
        self._has_had: set[str | None] = set()  # the colours of the kinds that have been seen

    def follow(self, worlds: Store, agents: Table) -> None:
        """`agents` has the id in each seat. Others of their species are strangers."""
        animals, events = worlds.living_animals(0), worlds.latest_events(0)
        trails = {}
        for animal, x, y in animals[["id", "x", "y"]].tolist():
            trails[animal] = self._trails.get(animal) or deque(maxlen=TRAIL_TICKS + 1)
            trails[animal].append((x, y))
        self._trails = trails
        self._deaths.append(events[events["happening"] == Happening.DEATH][["x", "y"]].tolist())
        kin = animals["id"][
            animals["species"] == list(worlds.scenario.species).index(self._species)
        ]
        self._strangers = set(np.setdiff1d(kin, agents).tolist())

    def draw(self, worlds: Store, size: int) -> NDArray[np.uint8]:
        picture = _LargePicture(worlds, 0, size * FINE)
        picture.pen.rectangle((0, 0, *picture.image.size), _SHADE)
        plants, animals = worlds.standing_plants(0), worlds.living_animals(0)
        picture.draw_plants(plants, worlds.crowns(0))
        colours = [
            _STRANGER if it.id in self._strangers else picture.colours[it.species] for it in animals
        ]
        for animal, colour in zip(animals, colours, strict=True):
            trail = [picture.at(*it) for it in self._trails[animal.id]]
            picture.pen.line(trail, f"{colour}b0", round(1.5 * FINE), "curve")
        arm = 4 * FINE
        for x, y in (picture.at(*it) for deaths in self._deaths for it in deaths):
            for rise in (-arm, arm):
                picture.pen.line([(x - arm, y - rise), (x + arm, y + rise)], _CROSS, 2 * FINE)
        if worlds.calls:
            picture.draw_calls(worlds, 0)
        for animal, colour in zip(animals, colours, strict=True):
            picture.draw_animal(animal, labelled=False, colour=colour)
        time, kinds, rings = picture.legend(animals, plants)
        self._has_had |= {colour for text, colour, _ in kinds if not text.endswith(" 0")}
        kinds = [it for it in kinds if it[1] in self._has_had]
        kinds += [("stranger", _STRANGER, True)] if self._strangers else []
        return picture.with_legend([time, kinds, [it for it in rings if it[0] != "mate"]])
