"""A world from above, with a legend, as an RGB array. North is up."""

import functools
import math
from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw, ImageFont

from ecogym.rendering.ground import draw_ground
from ecogym.rendering.palette import (
    HABIT_COLOURS,
    MOST_CALL_RANGES,
    SCRUB,
    STATE_COLOURS,
    call_colour,
    is_scrub,
    kind_colours,
)
from ecogym.rendering.weather import Season, Weather
from ecogym.world.codes import NOBODY, Gene, State
from ecogym.world.store import Store

if TYPE_CHECKING:
    from ecogym.creatures.embodied.plan import Posed

FINE = 2  # drawn this many times larger and then reduced, for smooth edges
_LINE = 22 * FINE  # pixels in a line of the legend
_PAPER, _INK = "#20242a", "#f2f2f2"
_MOST_LABELS = 12  # with more animals than this, only colours tell their states
_PALE = 600  # the sum of red, green and blue above which a body gets a dark outline
_BURROW, _CORPSE = "#4a2f14", "#7a1010"
_NIGHT, _DARKEST = (4, 20, 84), 0.62  # and its opacity
_SHADES = 6  # from day to night; in between, a GIF need not store the land again
_RINGS = STATE_COLOURS | HABIT_COLOURS
_RING_OF = {state: colour for colour, states in _RINGS.values() for state in states}

Line: TypeAlias = list[tuple[str, str | None, bool]]
"""Of a legend: each entry's text, the colour of any mark, and whether that is filled."""


def draw_world(
    worlds: Store, number: int, *, size: int = 512, focus: int | None = None
) -> NDArray[np.uint8]:
    """The map is `size` pixels along its longer side. `focus` is a row whose senses are shown."""
    picture = Picture(worlds, number, size * FINE)
    focused = None if focus is None else worlds.tables.animals[number, focus]
    if focused is not None:
        picture.draw_senses(focused)
    plants, animals = worlds.standing_plants(number), worlds.living_animals(number)
    picture.draw_plants(plants, worlds.crowns(number))
    if society := worlds.society:
        picture.draw_remains(
            society.standing_burrows(number, picture.site["time"]), society.lying_corpses(number)
        )
    picture.draw_night()
    if worlds.calls:
        picture.draw_calls(worlds, number)
    rows = worlds.living_in(np.array([number]))
    bodies = {it.row: it for it in worlds.bodies.posed(rows)} if worlds.bodies else {}
    for row, animal in zip(rows.tolist(), animals, strict=True):
        picture.draw_animal(animal, labelled=len(animals) <= _MOST_LABELS, body=bodies.get(row))
    return picture.with_legend(picture.legend(animals, plants, focused))


@functools.cache
def _font(points: int) -> Any:
    return ImageFont.load_default(points * FINE)


class Picture:
    least_animal, least_plant = 1.9, 0.9  # radii in pixels, however large the world
    shows_seasons = True

    def __init__(self, worlds: Store, number: int, side: int) -> None:
        self.scenario, self.site, self.side = worlds.scenario, worlds.tables.sites[number], side
        cells, cell_size = worlds.land(number), float(self.site["cell_size"])
        self.scale = side / (max(cells.shape) * cell_size)  # pixels per metre
        self.depth = cells.shape[0] * cell_size
        height, width = (max(round(n * cell_size * self.scale), 1) for n in cells.shape)
        self.weather, is_dry = Weather.of(worlds, number), np.zeros(cells.shape, np.bool_)
        if worlds.climate:
            is_dry = worlds.climate.maps(worlds, number)["dry_bed"]
        season = self.weather.season if self.shows_seasons else Season()
        self.image = draw_ground(cells, is_dry, season, cell_size, (width, height))
        self.labels: list[Sequence[float]] = []  # their boxes
        self.pen = ImageDraw.Draw(self.image, "RGBA")
        scrub = {it: SCRUB for it in self.scenario.plants if is_scrub(self.scenario, it)}
        self.colours = list((kind_colours(self.scenario.kinds) | scrub).values())
        self.plant_radii = np.array(
            [it.height if name in scrub else 0.45 for name, it in self.scenario.plants.items()]
        )

    def at(self, x: float, y: float) -> tuple[float, float]:
        return float(x) * self.scale, (self.depth - float(y)) * self.scale

    def draw_senses(self, animal: Any) -> None:
        x, y = self.at(animal.x, animal.y)
        sight = float(animal.genes[Gene.VIEW_RADIUS] * (1 - self.site["darkness"])) * self.scale
        facing = -math.degrees(math.atan2(animal.heading_y, animal.heading_x))
        half = min(float(animal.genes[Gene.VIEW_ANGLE]), 360) / 2
        box = (x - sight, y - sight, x + sight, y + sight)
        self.pen.pieslice(box, facing - half, facing + half, "#fff7b040", "#fff7b0b0", FINE)
        hearing = float(animal.genes[Gene.HEARING_RADIUS]) * self.scale
        self.pen.circle((x, y), hearing, None, "#ffffff90", FINE)
        percepts = (animal.food, animal.water, animal.mate, animal.threat)
        for percept, (colour, _) in zip(percepts, STATE_COLOURS.values(), strict=True):
            if percept["row"] != NOBODY:
                self.pen.line([(x, y), self.at(percept["x"], percept["y"])], colour, FINE)

    def draw_plants(self, plants: Any, crowns: Any) -> None:
        """A woody plant is as wide as its crown, and the wider lies on top."""
        radii = np.where(crowns > 0, crowns, self.plant_radii[plants["kind"]].astype(crowns.dtype))
        radii = np.maximum(radii * self.scale, self.least_plant * FINE)
        order = np.argsort(radii, kind="stable")
        for (x, y, kind), radius in zip(
            plants[["x", "y", "kind"]][order].tolist(), radii[order].tolist(), strict=True
        ):
            colour = self.colours[len(self.scenario.species) + kind]
            edge = "#00000090" if radius > 2 * FINE else None
            self.pen.circle(self.at(x, y), radius, colour, edge, FINE)

    def draw_remains(self, burrows: Any, corpses: Any) -> None:
        radius = max(0.7 * self.scale, 1.2 * FINE)
        for x, y in burrows[["x", "y"]].tolist():
            self.pen.circle(self.at(x, y), radius, _BURROW)
        for corpse in corpses:
            x, y = self.at(corpse["x"], corpse["y"])
            for rise in (-radius, radius):
                self.pen.line([(x - radius, y - rise), (x + radius, y + rise)], _CORPSE, FINE)

    def draw_night(self) -> None:
        """Over the land and the plants. The animals come later, so that they can still be seen."""
        if darkness := round((1 - self.weather.daylight) * _SHADES) / _SHADES:
            self.pen.rectangle(
                (0, 0, *self.image.size), (*_NIGHT, round(255 * _DARKEST * darkness))
            )

    def draw_calls(self, worlds: Store, number: int) -> None:
        """Two rings round each caller and, while callers are few, one at the end of the range."""
        assert self.scenario.calls is not None
        animals = worlds.living_animals(number)
        symbols = worlds.animal_columns["call"].read(worlds.living_in(np.array([number])))
        callers, near = np.flatnonzero(symbols), max(2.4 * self.scale, 5.5 * FINE)
        for row in callers:
            centre, colour = self.at(animals[row].x, animals[row].y), call_colour(symbols[row])
            for radius in (near, 1.5 * near):
                self.pen.circle(centre, radius, None, colour, FINE)
            if len(callers) <= MOST_CALL_RANGES:
                self.pen.circle(
                    centre, self.scenario.calls.range * self.scale, None, f"{colour}c0", FINE
                )

    def draw_mark(self, animal: Any, radius: float, colour: str, ring: str | None) -> None:
        x, y = self.at(animal.x, animal.y)
        if ring:
            self.pen.circle((x, y), radius + max(0.35 * radius, 1.1 * FINE), ring)
        ahead_x, ahead_y = animal.heading_x * radius, -animal.heading_y * radius
        nose = (x + 1.9 * ahead_x, y + 1.9 * ahead_y)
        cheeks = [(x + side * ahead_y, y - side * ahead_x) for side in (-0.8, 0.8)]
        edge = "#ffffff" if sum(ImageColor.getrgb(colour)[:3]) < _PALE else _PAPER
        # An outline sets an animal apart from plants and trees, which have none or a dark one.
        self.pen.circle((x, y), radius + 0.5 * FINE, edge)
        self.pen.polygon([nose, *cheeks], colour, edge)
        self.pen.circle((x, y), radius, colour)

    def draw_body(self, body: "Posed", radius: float, colour: str) -> None:
        """The outline of each part from above, enlarged so that all fill a circle of `radius`."""
        from scipy.spatial import ConvexHull

        corners = body.corners()
        scale = max(self.scale, 2 * radius / body.figure.body.length)
        points = self.at(*body.poses[0, :2]) + (corners[..., :2] - body.poses[0, :2]) * (
            scale,
            -scale,
        )
        for part in body.poses[:, 2].argsort().tolist():
            outline = points[part, ConvexHull(points[part]).vertices].ravel().tolist()
            self.pen.polygon(outline, _PAPER if part else colour, None if part else "#ffffff")

    def draw_animal(
        self, animal: Any, *, labelled: bool, colour: str | None = None, body: "Posed | None" = None
    ) -> None:
        x, y = self.at(animal.x, animal.y)
        radius = max(0.8 * self.scale, self.least_animal * FINE)
        radius *= math.sqrt(animal.genes[Gene.SIZE])
        colour, ring = colour or self.colours[animal.species], _RING_OF.get(animal.state)
        if body:
            self.pen.circle((x, y), 2.2 * radius, None, ring or "#00000000", FINE)
            self.draw_body(body, 2.2 * radius, colour)
        else:
            self.draw_mark(animal, radius, colour, ring)
        if labelled:
            text = State(animal.state).name.lower().replace("_", " ")
            half = self.pen.textlength(text, _font(11)) / 2 + FINE
            below = y + 1.9 * radius + 7 * FINE
            place = (
                min(max(x, half), self.image.width - half),
                below if below < self.image.height - 8 * FINE else 2 * y - below,
            )
            box = self.pen.textbbox(place, text, _font(11), "mm")
            if any(_overlap(box, other) for other in self.labels):
                return
            self.labels.append(box)
            self.pen.text(place, text, _INK, _font(11), "mm", stroke_width=2, stroke_fill=_PAPER)

    def legend(self, animals: Any, plants: Any, focused: Any = None) -> list[Line]:
        """The time, the number of each kind, and what the rings mean."""
        counts = [
            *np.bincount(animals["species"], minlength=len(self.scenario.species)),
            *np.bincount(plants["kind"], minlength=len(self.scenario.plants)),
        ]
        status = str(timedelta(seconds=int(self.site["time"])))
        status += f"    {self.weather.in_words()}" if self.scenario.climate else ""
        if focused is not None:
            stores = (("energy", Gene.MAX_ENERGY), ("hydration", Gene.MAX_HYDRATION))
            for name, gene in (*stores, ("urge", Gene.MAX_URGE)):
                status += f"    {name} {focused[name] / focused.genes[gene]:.0%}"
            status += "    dead" if focused.state == State.DEAD else ""
        kinds = zip(self.scenario.kinds, counts, self.colours, strict=True)
        rings = _RINGS if self.scenario.has_society else STATE_COLOURS
        lines: list[Line] = [
            [(status, None, False)],
            [(f"{kind} {count}", colour, True) for kind, count, colour in kinds],
            [(name, colour, False) for name, (colour, _) in rings.items() if self.scenario.species],
        ]
        lines[-1] += [("call", call_colour(1), False)] if self.scenario.calls else []
        return lines

    def with_legend(self, lines: Sequence[Line]) -> NDArray[np.uint8]:
        top = self.image.height
        page = Image.new("RGB", (self.side, top + len(lines) * _LINE + 6 * FINE), _PAPER)
        page.paste(self.image)
        for line, entries in enumerate(lines):
            _write_line(ImageDraw.Draw(page), top + (line + 0.65) * _LINE, self.side, entries)
        return np.array(page.reduce(FINE))


def _overlap(box: Sequence[float], other: Sequence[float]) -> bool:
    return box[0] < other[2] and other[0] < box[2] and box[1] < other[3] and other[1] < box[3]


def _write_line(pen: ImageDraw.ImageDraw, y: float, width: int, entries: Line) -> None:
    gap, points = 14 * FINE, 13
    while points > 6 and width < sum(
        pen.textlength(e[0], _font(points)) + 2 * gap for e in entries
    ):
        points -= 1
    x = gap / 2
    for text, colour, filled in entries:
        if colour is not None:
            centre = (x + 5 * FINE, y)
            if filled:
                pen.circle(centre, 5 * FINE, colour, "#9aa0a8", FINE)
            else:
                pen.circle(centre, 5 * FINE, None, colour, 2 * FINE)
            x += gap
        pen.text((x, y), text, _INK, _font(points), "lm")
        x += pen.textlength(text, _font(points)) + gap
