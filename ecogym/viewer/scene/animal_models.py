"""The animals' shapes. Each is about a metre long and stands on z = 0."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ecogym.rendering.palette import kind_colours
from ecogym.scenario.scenario import Scenario
from ecogym.viewer.scene.meshes import Mesh, Point, ball, blend, gem, rgb, tube, union
from ecogym.world.records import Table

SMALL_BELOW = 1.5  # the size below which a grazer of the user's own is drawn as a mouse
_DARK, _WHITE, _PINK, _HORN = "#17141a", "#fffaf0", "#f2a3a8", "#ead9b5"


class Figure(NamedTuple):
    """Whatever has no colour of its own takes that of the animal's coat."""

    body: Mesh
    leg: Mesh  # hanging from the origin
    hips: list[Point]  # in the order in which a trot takes them: every other one swings alike
    hop: float = 0.0  # how high it bounds
    headgear: Mesh | None = None  # which females and the young lack

    @property
    def height(self) -> float:
        return float(union(self.body, self.headgear or self.body).triangles[..., 2].max())


def _eyes(x: float, y: float, z: float, radius: float = 0.022, colour: str = _DARK) -> Mesh:
    return gem((x, y, z), radius, colour).paired()


def _legs(
    front: float, back: float, apart: float, top: float, girth: float
) -> tuple[Mesh, list[Point]]:
    leg = tube(
        (0, 0, 0.05, 1.1 * girth, 1.6 * girth),
        (-0.015, 0, -0.55 * top, 0.75 * girth),
        (0.01, 0, -top, 0.8 * girth, girth),
        sides=4,
    )
    return leg, [(front, apart, top), (front, -apart, top), (back, -apart, top), (back, apart, top)]


def rabbit() -> Figure:
    body = union(
        tube(
            (-0.4, 0, 0.26, 0.1),
            (-0.27, 0, 0.3, 0.23, 0.26),
            (-0.02, 0, 0.31, 0.21, 0.23),
            (0.2, 0, 0.38, 0.13, 0.15),
        ),
        tube((0.13, 0, 0.54, 0.08), (0.26, 0, 0.54, 0.15, 0.16), (0.47, 0, 0.46, 0.055)),
        tube(
            (0.22, 0.06, 0.62, 0.025),
            (0.14, 0.12, 0.88, 0.045, 0.075),
            (0.07, 0.16, 1.07, 0.012),
            sides=4,
        ).paired(),
        gem((0.16, 0.15, 0.86), (0.035, 0.02, 0.13), _PINK).paired(),
        ball((-0.16, 0.17, 0.19), (0.19, 0.1, 0.18)).paired(),
        tube((-0.22, 0.19, 0.04, 0.05), (0.08, 0.2, 0.035, 0.055, 0.04), sides=4).paired(),
        ball((-0.47, 0, 0.33), 0.11, _WHITE),
        gem((0.48, 0, 0.475), 0.032, _PINK),
        _eyes(0.35, 0.1, 0.57, 0.032),
    )
    leg, hips = _legs(0.17, 0, 0.08, 0.28, 0.045)
    return Figure(body, leg, hips[:2], hop=0.3)


def _hound(tail_tip: str, bib: str) -> Figure:
    body = union(
        tube(
            (-0.42, 0, 0.5, 0.07),
            (-0.3, 0, 0.49, 0.12, 0.13),
            (-0.1, 0, 0.5, 0.105, 0.11),
            (0.16, 0, 0.49, 0.15, 0.19),
            (0.32, 0, 0.58, 0.14, 0.16),
            (0.42, 0, 0.65, 0.08),
        ),
        tube((0.34, 0, 0.68, 0.08), (0.44, 0, 0.68, 0.13, 0.115), (0.56, 0, 0.65, 0.06)),
        tube((0.53, 0, 0.64, 0.058), (0.7, 0, 0.615, 0.033), sides=4, colour=bib),
        gem((0.705, 0, 0.63), 0.028, _DARK),
        tube((0.42, 0.07, 0.74, 0.05), (0.41, 0.1, 0.9, 0), sides=4).paired(),
        gem((0.36, 0, 0.49), (0.11, 0.11, 0.17), bib),
        tube((-0.38, 0, 0.54, 0.03), (-0.56, 0, 0.47, 0.075), (-0.68, 0, 0.38, 0.06), sides=5),
        tube((-0.68, 0, 0.38, 0.06), (-0.79, 0, 0.3, 0), sides=5, colour=tail_tip),
        _eyes(0.525, 0.068, 0.705, colour="#ffc933"),
    )
    return Figure(body, *_legs(0.2, -0.3, 0.08, 0.42, 0.048))


def wolf() -> Figure:
    return _hound("#26262e", "#d9dbe0")


def fox() -> Figure:
    return _hound(_WHITE, _WHITE)


def _hoofed(headgear: Mesh, girth: float) -> Figure:
    body = union(
        tube(
            (-0.38, 0, 0.58, 0.07),
            (-0.27, 0, 0.57, girth, 1.15 * girth),
            (0.12, 0, 0.56, girth, 1.25 * girth),
            (0.28, 0, 0.6, 0.08, 0.1),
        ),
        tube((0.19, 0, 0.6, 0.085), (0.32, 0, 0.78, 0.058), (0.36, 0, 0.9, 0.05), sides=5),
        tube((0.29, 0, 0.93, 0.04), (0.38, 0, 0.93, 0.075), (0.56, 0, 0.86, 0.03)),
        gem((0.565, 0, 0.865), 0.027, _DARK),
        gem((0.31, 0.125, 0.98), (0.02, 0.085, 0.04)).paired(),
        gem((0.33, 0, 0.69), (0.05, 0.05, 0.13), _WHITE),
        gem((-0.4, 0, 0.63), (0.055, 0.065, 0.1), _WHITE),
        _eyes(0.43, 0.055, 0.94, 0.018),
    )
    return Figure(body, *_legs(0.17, -0.27, 0.07, 0.5, 0.034), headgear=headgear.paired())


def deer() -> Figure:
    def tine(start: Point, end: Point) -> Mesh:
        return tube((*start, 0.018), (*end, 0.006), sides=3, colour=_HORN)

    fork, upper = (0.3, 0.12, 1.13), (0.25, 0.19, 1.25)
    antler = union(
        tube((0.35, 0.035, 0.97, 0.02), (*fork, 0.02), (*upper, 0.016), sides=3, colour=_HORN),
        tine(fork, (0.44, 0.13, 1.24)),
        tine(upper, (0.34, 0.17, 1.39)),
        tine(upper, (0.14, 0.22, 1.36)),
    )
    return _hoofed(antler, 0.125)


def goat() -> Figure:
    rings = ((0.37, 0.04, 0.97, 0.035), (0.3, 0.07, 1.13, 0.03), (0.15, 0.11, 1.15, 0.02))
    return _hoofed(tube(*rings, (0.08, 0.14, 1.03, 0), sides=4, colour=_HORN), 0.16)


def bear() -> Figure:
    body = union(
        tube(
            (-0.47, 0, 0.44, 0.1),
            (-0.33, 0, 0.45, 0.22, 0.23),
            (-0.05, 0, 0.44, 0.24, 0.24),
            (0.16, 0, 0.49, 0.23, 0.26),
            (0.36, 0, 0.5, 0.14, 0.15),
            sides=7,
        ),
        ball((0.45, 0, 0.53), (0.18, 0.17, 0.16)),
        tube((0.54, 0, 0.5, 0.085), (0.69, 0, 0.475, 0.05), sides=5, colour="#caa274"),
        gem((0.695, 0, 0.495), 0.033, _DARK),
        ball((0.4, 0.115, 0.68), (0.03, 0.055, 0.055)).paired(),
        gem((-0.5, 0, 0.5), 0.06),
        _eyes(0.575, 0.07, 0.585),
    )
    return Figure(body, *_legs(0.2, -0.3, 0.13, 0.34, 0.1))


def boar() -> Figure:
    body = union(
        tube(
            (-0.42, 0, 0.36, 0.08),
            (-0.28, 0, 0.37, 0.17, 0.18),
            (0.12, 0, 0.41, 0.19, 0.24),
            (0.36, 0, 0.37, 0.13, 0.15),
            (0.58, 0, 0.27, 0.055),
        ),
        tube((0.57, 0, 0.275, 0.058), (0.61, 0, 0.26, 0.06), colour=_PINK),
        tube((0.49, 0.07, 0.27, 0.022), (0.55, 0.13, 0.42, 0), sides=3, colour=_WHITE).paired(),
        tube((0.3, 0.09, 0.48, 0.05), (0.29, 0.16, 0.64, 0), sides=4).paired(),
        gem((0.03, 0, 0.6), (0.33, 0.04, 0.11), "#2b2422"),
        tube((-0.41, 0, 0.42, 0.018), (-0.52, 0, 0.28, 0.012), sides=3),
        _eyes(0.43, 0.095, 0.4),
    )
    return Figure(body, *_legs(0.17, -0.27, 0.1, 0.25, 0.05))


def cat() -> Figure:
    body = union(
        tube(
            (-0.42, 0, 0.42, 0.06),
            (-0.3, 0, 0.42, 0.115, 0.125),
            (-0.05, 0, 0.4, 0.1),
            (0.2, 0, 0.42, 0.125, 0.145),
            (0.38, 0, 0.5, 0.075),
        ),
        ball((0.45, 0, 0.55), (0.135, 0.135, 0.12)),
        ball((0.56, 0, 0.515), (0.055, 0.065, 0.05), _WHITE),
        gem((0.61, 0, 0.535), 0.02, _DARK),
        tube((0.43, 0.075, 0.62, 0.05), (0.43, 0.11, 0.76, 0), sides=4).paired(),
        tube(
            (-0.4, 0, 0.45, 0.03),
            (-0.6, 0, 0.4, 0.03),
            (-0.73, 0, 0.52, 0.03),
            (-0.72, 0, 0.7, 0.025),
            sides=4,
        ),
        _eyes(0.55, 0.058, 0.585, colour="#c8f04a"),
    )
    return Figure(body, *_legs(0.22, -0.3, 0.075, 0.35, 0.048))


def mouse() -> Figure:
    body = union(
        tube(
            (-0.36, 0, 0.24, 0.08),
            (-0.22, 0, 0.28, 0.2),
            (0.08, 0, 0.27, 0.16),
            (0.26, 0, 0.3, 0.13),
            (0.5, 0, 0.24, 0.02),
        ),
        ball((0.19, 0.14, 0.47), (0.035, 0.11, 0.11)).paired(),
        gem((0.22, 0.14, 0.47), (0.025, 0.07, 0.07), _PINK).paired(),
        gem((0.51, 0, 0.24), 0.035, _PINK),
        tube(
            (-0.35, 0, 0.22, 0.028),
            (-0.6, 0.04, 0.14, 0.022),
            (-0.85, -0.05, 0.24, 0.008),
            sides=3,
            colour=_PINK,
        ),
        _eyes(0.35, 0.08, 0.33, 0.028),
    )
    return Figure(body, *_legs(0.14, -0.2, 0.1, 0.15, 0.04), hop=0.06)


def distant(height: float) -> Mesh:
    """Any animal from far away."""
    return gem((0, 0, 0.4 * height), (0.62, 0.28, 0.4 * height))


# Each with its coat at the low and at the high end of a gene.
_KNOWN: dict[str, tuple[Callable[[], Figure], str, str]] = {
    "rabbit": (rabbit, "#c9a57c", "#ffffff"),
    "wolf": (wolf, "#24263a", "#767f99"),
    "fox": (fox, "#b8380f", "#ff9838"),
    "deer": (deer, "#9c4f1c", "#eaa957"),
    "bear": (bear, "#47281a", "#96603a"),
}


def figure_of(scenario: Scenario, name: str) -> Figure:
    """A species with a name of the user's own gets a shape that suits its diet and its size."""
    if name in _KNOWN:
        return _KNOWN[name][0]()
    species = scenario.species[name]
    foods = {food for food, share in species.eats.items() if share}
    if foods & scenario.species.keys():
        return boar() if foods & scenario.plants.keys() else cat()
    return mouse() if species.genes.size.mean < SMALL_BELOW else goat()


def coats_of(scenario: Scenario, name: str) -> tuple[Table, Table]:
    """The darkest coat of a species and the palest."""
    if name in _KNOWN:
        return rgb(_KNOWN[name][1]), rgb(_KNOWN[name][2])
    usual = rgb(kind_colours(scenario.kinds)[name])
    return 0.55 * usual, blend(usual, np.full(3, 255.0), 0.35)
