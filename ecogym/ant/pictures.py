"""An ant's world from above, with its trail, its field of view and its needs."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ecogym.ant.batch import Ants
from ecogym.ant.settings import MAX_NEED
from ecogym.ant.state import FORWARD, NEVER, Ant, Cell
from ecogym.world.records import Table

PIXELS = 480  # along a side, as nearly as whole cells allow
_PANEL = 24  # pixels
_FINER = 2  # shapes are drawn this much larger and then shrunk, for smooth edges
_FADING_STEPS = 150

_SAND, _ROCK = np.array([238, 226, 198]), np.array([104, 98, 92])
_TRAIL, _LIT = np.array([196, 140, 72]), np.array([255, 252, 238])
_INK, _FOOD, _MATE, _NEST = "#221a14", "#2f9e44", "#d6409f", "#8a3b12"


def picture(ants: Ants, number: int) -> NDArray[np.uint8]:
    ant, cells = ants.grids.ants[number], ants.grids.cells[number]
    cell = max(PIXELS // len(cells), 2) * _FINER
    side = cell * len(cells)
    image = Image.new("RGB", (side, side + _PANEL * _FINER), _INK)
    image.paste(
        Image.fromarray(_ground(ants, number)).resize((side, side), Image.Resampling.NEAREST)
    )
    draw = ImageDraw.Draw(image)

    def dot(x: float, y: float, radius: float, colour: str) -> None:
        draw.circle(((x + 0.5) * cell, (y + 0.5) * cell), radius * cell, colour)

    shapes = {Cell.NEST: (0.95, _NEST), Cell.FOOD: (0.45, _FOOD), Cell.MATE: (0.45, _MATE)}
    for thing, (radius, colour) in shapes.items():
        for y, x in np.argwhere(cells == thing):
            dot(x, y, radius, colour)
    east, south = FORWARD[ant["heading"]]
    body = [(-0.6, 0.42, _INK), (0.0, 0.26, _INK), (0.45, 0.3, _INK)]
    for ahead, radius, colour in body + [(0.95, 0.38, _FOOD)] * bool(ant["carrying"]):
        dot(ant["x"] + ahead * east, ant["y"] + ahead * south, radius, colour)
    _draw_panel(draw, ant, side)
    return np.array(image.reduce(_FINER))


def _ground(ants: Ants, number: int) -> Table:
    """A colour for each cell."""
    ant, cells, visits = (table[number] for table in ants.grids)
    freshness = 0.3 + 0.7 * np.exp((visits - ant["steps"]) / _FADING_STEPS)
    colours = np.tile(_SAND.astype(float), (*cells.shape, 1))
    if not ant["carrying"]:
        sights, last = ants.laws.sights[ant["heading"]], len(cells) - 1
        x, y = ant["x"] + sights["east"], ant["y"] + sights["south"]
        colours[y.clip(0, last), x.clip(0, last)] = _LIT
    colours += np.where(visits == NEVER, 0, freshness)[..., None] * (_TRAIL - colours)
    colours[cells == Cell.OBSTACLE] = _ROCK
    return colours.astype(np.uint8)


def _draw_panel(draw: ImageDraw.ImageDraw, ant: Ant, side: int) -> None:
    middle, unit = side + _PANEL * _FINER / 2, side / 100

    def write(left: float, text: str) -> None:
        draw.text((left * unit, middle), text, "white", anchor="lm", font_size=2.5 * unit)

    for left, name, need, colour in (
        (1.5, "hunger", ant.hunger, _FOOD),
        (23, "libido", ant.libido, _MATE),
    ):
        write(left, name)
        for length, fill in ((10.0, "#5a524a"), (10 * need / MAX_NEED, colour)):
            start = (left + 9.5) * unit
            draw.rectangle((start, middle - unit, start + length * unit, middle + unit), fill)
    write(46, f"meals {ant.meals}   matings {ant.matings}   deliveries {ant.deliveries}")
    write(88, f"step {ant.steps}")
