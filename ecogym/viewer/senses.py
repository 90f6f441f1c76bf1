"""What an animal's rays and grids show."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from ecogym.deciders.decisions import observe
from ecogym.deciders.policy import Layout
from ecogym.errors import MechanismError
from ecogym.sensors import Grid, Rays, Sensor
from ecogym.viewer.shows import WorldShow
from ecogym.world.codes import HALF_DISTANCE, Gene
from ecogym.world.records import Table
from ecogym.world.store import Store

NOTHING = "nothing"
KIND_COLOURS = {
    NOTHING: "#c9ced6",
    "obstacle": "#8a6f52",
    "water": "#2ec4ff",
    "plant": "#1fa35c",
    "food": "#ffd60a",
    "other": "#b07cff",
    "kin": "#ff9ee6",
    "prey": "#ff8a1f",
    "threat": "#ff1744",
}
"""Where several share a pixel, the last of them shows."""
STAND_INS: dict[str, Sensor] = {"Rays": Rays(16), "Grid": Grid(11)}
"""What can be switched on for an animal whose policy has no such sensor."""


class Fan(NamedTuple):
    """Of `Rays`, from left to right."""

    angles: Table  # rad to the left of the heading
    lengths: Table  # m to what each meets, or to the end of sight
    kinds: list[str]


class Picture(NamedTuple):
    """Of a `Grid`. The animal is in the middle, and faces row 0."""

    kinds: Table  # the name of what each pixel shows
    pixel: float  # m


class Glimpse(NamedTuple):
    fans: list[Fan]
    pictures: list[Picture]
    lacking: list[str]
    """The `STAND_INS` for which its policy has no sensor of its own."""


def sight_radius(worlds: Store, row: int) -> float:
    """Night, youth and tiredness shorten what its genes allow, and a sleeper sees nothing."""
    keenness = worlds.society.keenness(np.array([row]))[0] if worlds.society else 1.0
    clearness = 1 - worlds.tables.sites["darkness"][0]
    return float(worlds.animals["genes"][row, Gene.VIEW_RADIUS] * clearness * keenness)


def glimpse(show: WorldShow, row: int, wanted: Collection[str]) -> Glimpse:
    """Through its policy's own sensors, and through the `wanted` stand-ins for those it lacks."""
    worlds, own = show.worlds, show.policy(int(show.worlds.animals["decider"][row])).layout
    lacking = [
        name
        for name, stand_in in STAND_INS.items()
        if not any(isinstance(it, type(stand_in)) for it in own.sensors)
    ]
    layouts = [own] * (len(lacking) < len(STAND_INS))
    layouts += [Layout.of("steering", STAND_INS[it]) for it in lacking if it in wanted]
    readings = [it for layout in layouts for it in _readings(worlds, row, layout)]
    return Glimpse(
        [_fan(worlds, row, it, values) for it, values in readings if isinstance(it, Rays)],
        [_picture(it, values) for it, values in readings if isinstance(it, Grid)],
        lacking,
    )


def _readings(worlds: Store, row: int, layout: Layout) -> Iterator[tuple[Sensor, Table]]:
    try:
        values = observe(worlds, np.array([row]), layout)[0][0]
    except MechanismError:  # the animal's card reports it
        return
    ends = np.cumsum([len(it.names) for it in layout.sensors])
    yield from zip(layout.sensors, np.split(values, ends[:-1]), strict=True)


def _fan(worlds: Store, row: int, rays: Rays, values: Table) -> Fan:
    by_ray = values.reshape(rays.count, -1).astype(np.float64)
    shares, flags = by_ray[:, 0], by_ray[:, 1:]
    view = math.radians(min(worlds.animals["genes"][row, Gene.VIEW_ANGLE], 360))
    distances = HALF_DISTANCE * shares / np.maximum(1 - shares, 1e-9)
    return Fan(
        view * (0.5 - (np.arange(rays.count) + 0.5) / rays.count),
        np.minimum(distances, sight_radius(worlds, row)),
        [rays.kinds[it.argmax()] if it.any() else NOTHING for it in flags],
    )


def _picture(grid: Grid, values: Table) -> Picture:
    channels = dict(zip(grid.kinds, values.reshape(grid.shape), strict=True))
    kinds = np.full(grid.shape[1:], NOTHING, object)
    for kind in KIND_COLOURS:
        if kind in channels:
            kinds[channels[kind] > 0] = kind
    return Picture(kinds, grid.pixel)
