"""What a world keeps of each body, and the columns under which users see that."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ecogym.creatures.embodied.gaits import Gait
from ecogym.creatures.motion import ROOT_SPEEDS, Floats, frame_width
from ecogym.world.columns import Column, optional, readable
from ecogym.world.records import Table

FALLEN_BELOW = 0.25  # the cosine of the root's tilt


def state_type(gaits: Mapping[int, Gait]) -> np.dtype[Any]:
    """A row has room for the largest of the species' bodies."""
    largest = max((it.plan.body for it in gaits.values()), key=lambda it: len(it.joints))
    genes, joints = max(it.plan.gene_count for it in gaits.values()), len(largest.joints)
    fields: list[Any] = [
        ("genes", "f4", (genes,)),
        ("sire", "f4", (genes,)),  # those of the father of its unborn young
        ("scale", "f8"),  # at which it was last placed on the land; 0 if that is due
        ("mass", "f8"),
        ("frame", "f8", (frame_width(largest),)),
        ("speeds", "f8", (ROOT_SPEEDS + joints,)),
        ("goal", "f8", (2,)),  # m east and north of it
        ("memory", "f8", (max(1, *(it.memory_size for it in gaits.values())),)),  # of its gait
        ("clock", "i8"),  # the decisions that its brain has made
        ("actions", "f4", (joints,)),
        ("is_driven", "?"),  # by an agent's `actions`, in this tick
        ("is_still", "?"),  # it has come to rest, and needs no physics until it has a goal
        ("lying_for", "f8"),  # s
        ("falls", "i4"),
        ("work", "f8"),  # J in its life
        ("progress", "f8"),  # m/s towards its goal in the last tick
    ]
    return np.dtype(fields, align=True)


def facing(frames: Floats) -> Floats:
    """Where the root's front points, in radians anticlockwise from the east."""
    x, y, z, w = frames[:, 3:7].T
    angles: Floats = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return angles


def has_fallen(frames: Floats) -> Table:
    fallen: Table = 1 - 2 * (frames[:, 3] ** 2 + frames[:, 4] ** 2) < FALLEN_BELOW
    return fallen


def columns_of(states: Table, species: Table, is_embodied: Table) -> dict[str, Column]:
    def applies(rows: Table) -> Table:
        found: Table = is_embodied[species[rows]]
        return found

    return {
        "mass": optional(states["mass"], applies),
        "z": optional(states["frame"][:, 2], applies),
        "facing": Column(
            lambda rows: np.where(applies(rows), facing(states["frame"][rows]), np.nan)
        ),
        "fallen": Column(lambda rows: states["lying_for"][rows] > 0),
        **{name: readable(states[name]) for name in ("falls", "work", "progress")},
    }


def gene_columns(
    states: Table, species: Table, rules: Table, gaits: Mapping[int, Gait]
) -> dict[str, Column]:
    """A gene is NaN for a species whose body lacks it. To write one grows the body anew."""

    def column(name: str) -> Column:
        places = np.full(rules.shape[1], -1)
        for kind, gait in gaits.items():
            places[kind] = gait.plan.names.index(name) if name in gait.plan.names else -1

        def read(rows: Table) -> Table:
            own = places[species[rows]]
            return np.where(own >= 0, states["genes"][rows, own], np.nan)

        def write(rows: Table, values: Table) -> None:
            bounds = rules[rows * len(rules) // len(states), species[rows]]
            values = values.clip(bounds["low"], bounds["high"])
            states["genes"][rows, places[species[rows]]], states["scale"][rows] = values, 0

        return Column(read, write)

    return {name: column(name) for gait in gaits.values() for name in gait.plan.names}
