"""The shapes of plants and of what else stands still. Each is about a metre tall."""

import math

import numpy as np

from ecogym.rendering.palette import BUSH_BELOW, HERB_BELOW, SCRUB, is_scrub, kind_colours
from ecogym.scenario.scenario import Scenario
from ecogym.viewer.scene.meshes import Mesh, ball, disc, gem, tube, union

BARK, STEM = "#6e4a2f", "#4f9a3a"


def trunk() -> Mesh:
    """With a radius of 1."""
    return tube((0, 0, -0.1, 1.5), (0, 0, 0.12, 1), (0, 0, 1, 0.65), sides=5, colour=BARK)


def crown() -> Mesh:
    """Round the origin, with a radius of 1."""
    return union(
        ball((0, 0, 0.2), 0.85),
        ball((0, 0, 0), 0.6).turned(20).moved(0.5, 0.2, -0.2),
        ball((0, 0, 0), 0.58).turned(50).moved(-0.35, -0.42, -0.22),
    )


def fruit(colour: str = "#e8332e") -> Mesh:
    """What hangs on a `crown`."""
    count = 12
    angles, rises = np.arange(count) * math.pi * (3 - 5**0.5), np.linspace(-0.25, 0.9, count)
    spreads = np.sqrt(1 - rises**2)
    places = zip(spreads * np.cos(angles), spreads * np.sin(angles), rises, strict=True)
    return union(*(gem((0.84 * x, 0.84 * y, 0.15 + 0.8 * z), 0.13, colour) for x, y, z in places))


def _bole(top: float) -> Mesh:
    return tube((0, 0, -0.05, 0.06), (0, 0, top, 0.035), sides=4, colour=BARK)


def broadleaf() -> Mesh:
    return union(_bole(0.55), crown().scaled(0.36).moved(0, 0, 0.66))


def conifer() -> Mesh:
    tiers = ((0.18, 0.62, 0.3), (0.42, 0.85, 0.24), (0.66, 1.12, 0.17))
    cones = (
        tube((0, 0, low, radius), (0, 0, high, 0)).turned(100 * low) for low, high, radius in tiers
    )
    return union(_bole(0.25), *cones)


def distant_tree() -> Mesh:
    return tube((0, 0, 0.1, 0), (0, 0, 0.4, 0.36), (0, 0, 1.05, 0), sides=4)


def mushroom(colour: str) -> Mesh:
    spots = (gem((0.36, 0, 0.83), (0.1, 0.1, 0.07), "#fff8ea").turned(it) for it in (0, 130, 245))
    return union(
        tube((0, 0, 0, 0.2), (0, 0, 0.6, 0.13), sides=4, colour="#f3e8d0"),
        tube((0, 0, 0.55, 0.65), (0, 0, 0.87, 0.4), (0, 0, 1, 0), colour=colour),
        *spots,
    )


def grass(colour: str) -> Mesh:
    shades = (colour, "#2e7d2a", "#3d9430")  # pale blades alone would be lost on the land
    blades = (
        tube((0.1, 0, 0, 0.16), (lean, 0, height, 0), sides=3, colour=shades[number % 3]).turned(
            72 * number
        )
        for number, (lean, height) in enumerate(
            ((0.2, 1.6), (0.7, 1.1), (0.45, 1.4), (0.8, 0.9), (0.5, 1.25))
        )
    )
    return union(*blades)


def flower(colour: str) -> Mesh:
    petals = (gem((0.3, 0, 1.2), (0.26, 0.17, 0.07), colour).turned(72 * it) for it in range(5))
    return union(
        tube((0, 0, 0, 0.06), (0, 0, 1.2, 0.04), sides=3, colour=STEM),
        gem((0.22, 0, 0.4), (0.28, 0.12, 0.05), STEM),
        gem((0, 0, 1.24), 0.13, "#ffd84a"),
        *petals,
    )


def carrot(colour: str) -> Mesh:
    root = tube((0, 0, 0, 0.22), (0, 0, 0.45, 0.32), (0, 0, 0.55, 0.15), sides=5, colour="#f5821f")
    return union(root, grass(STEM).scaled(0.65).moved(0, 0, 0.5))


def sapling(colour: str) -> Mesh:
    leaves = (((0, 0, 0.82), 0.27), ((0.2, 0.06, 0.55), 0.19), ((-0.14, -0.14, 0.48), 0.16))
    return union(_bole(0.7), *(gem(centre, radius, colour) for centre, radius in leaves))


def bush(colour: str) -> Mesh:
    leaves = crown()
    leaves = leaves._replace(colours=np.tile((58.0, 122.0, 62.0), (len(leaves.colours), 1)))
    return union(leaves, fruit(colour)).scaled((0.8, 0.8, 0.65)).moved(0, 0, 0.35)


def scrub() -> Mesh:
    """A low, wide thicket without fruit."""
    clumps = (
        (0.5, 0.1, 0.36, "#668c33"),
        (-0.3, 0.42, 0.4, "#47692a"),
        (-0.25, -0.45, 0.33, "#739638"),
    )
    return union(
        ball((0, 0, 0.3), (0.5, 0.5, 0.45), SCRUB),
        *(ball((x, y, 0.16), radius, colour) for x, y, radius, colour in clumps),
    )


def burrow() -> Mesh:
    return union(
        tube((0, 0, -0.1, 1.1), (0, 0, 0.25, 0.8), (0, 0, 0.36, 0.5), sides=7, colour="#96704a"),
        disc(0.4, 7, "#1c130d").moved(0, 0, 0.37),
        gem((0.95, 0.45, 0.05), 0.17, "#8d8a84"),
    )


def corpse() -> Mesh:
    bone = "#f1ead8"
    ribs = (
        tube(
            (x, -0.17, 0.03, 0.022), (x, -0.1, top, 0.022), (x, 0.1, top, 0.02), (x, 0.17, 0.1, 0),
            sides=3,
            colour=bone,
        )
        for x, top in ((-0.2, 0.2), (-0.07, 0.27), (0.06, 0.29), (0.19, 0.24))
    )  # fmt: skip
    return union(
        ball((0, 0, 0.03), (0.42, 0.22, 0.11), "#7a4a3c"),
        tube((-0.45, -0.17, 0.04, 0.02), (0.36, -0.15, 0.06, 0.03), sides=3, colour=bone),
        ball((0.46, -0.12, 0.08), (0.15, 0.09, 0.09), bone),
        *ribs,
    )


_KNOWN = {"mushroom": mushroom, "grass": grass, "sapling": sapling, "carrot": carrot}


def plant_of(scenario: Scenario, name: str) -> Mesh:
    """At its full height. A kind with a name of the user's own gets a shape that suits that."""
    height = scenario.plants[name].height
    usual = flower if height < HERB_BELOW else bush if height < BUSH_BELOW else sapling
    mesh = _KNOWN.get(name, usual)(kind_colours(scenario.kinds)[name])
    if name not in _KNOWN and is_scrub(scenario, name):
        mesh = scrub()
    return mesh.scaled(1.4 * max(height, 0.3))
