"""Clusters linked across snapshots into a tree of species, after Martín Hernández (2022)."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecogym.analysis.clusters import Labels, Points, deviation_along, find_clusters, labels_in
from ecogym.errors import EcogymError, whole_number

_EDGE = 3.0  # deviations from a cluster's centre


@dataclass(frozen=True)
class Branch:
    """One species.

    Attributes:
        name: Roots are named 1.0, 2.0 and so on, and the children of 1.0 are 1.1 and 1.2.
        parent: The species from which it split off, if any.
        merged_into: The species that took it in, if any.
        members: For each snapshot in which it was found, the rows of its individuals.
    """

    name: str
    parent: str | None
    merged_into: str | None
    members: dict[int, NDArray[np.intp]] = field(repr=False)


@dataclass(eq=False)
class _Line:
    parent: _Line | None
    centre: Points
    members: dict[int, NDArray[np.intp]] = field(default_factory=dict)
    pace: float = 0.0  # how far its centre last moved
    merged_into: _Line | None = None

    def distance(self, centre: Points) -> float:
        return math.dist(self.centre, centre)


def find_species(
    genes: Sequence[ArrayLike], bounds: ArrayLike, *, longest_gap: int = 2, farthest: float = 0.2
) -> list[Branch]:
    """Cluster individuals by their genes, and link the clusters through time into a tree.

    Args:
        genes: For each snapshot, an array of individuals by genes.
        bounds: Each gene's lowest and highest value.
        longest_gap: The snapshots in a row in which a species may go unseen and keep its name.
        farthest: A cluster starts a new tree if no known species is so near, as a share of the
            greatest distance that the bounds allow.

    Returns:
        The species, each followed by its descendants.

    Example:
        >>> from ecogym.analysis import find_species
        >>> before = np.random.default_rng(0).normal(0.5, 0.01, (100, 2))
        >>> after = np.concatenate([before, before + 0.15])
        >>> [(it.name, it.parent) for it in find_species([before, after], [(0, 1), (0, 1)])]
        [('1.0', None), ('1.1', '1.0')]
    """
    gap = whole_number("longest_gap", longest_gap, 0)
    if not 0 < farthest <= 1:
        raise EcogymError(f"farthest must be above 0 and at most 1, not {farthest!r}.")
    lines: list[_Line] = []
    for snapshot, table in enumerate(genes):
        points = _scaled(table, bounds)
        if points.size:
            recent = [line for line in lines if snapshot - max(line.members) <= gap + 1]
            limit = farthest * math.sqrt(points.shape[1])
            lines += _link(recent, snapshot, points, find_clusters(points), limit)
    return _named(_without_flickers(lines, last=len(genes) - 1))


def _scaled(table: ArrayLike, bounds: ArrayLike) -> Points:
    """Each gene as a share of its range. One that cannot vary is left out."""
    values, limits = np.asarray(table, float), np.asarray(bounds, float)
    if not values.size:
        return values
    if values.ndim != 2 or limits.shape != (values.shape[1], 2):
        raise EcogymError(
            "Give a row of genes for each individual, and a lowest and a highest value for each "
            f"gene. The shapes {values.shape} and {limits.shape} do not fit."
        )
    if not (np.isfinite(values).all() and np.isfinite(limits).all()):
        raise EcogymError("Genes and their bounds must be finite.")
    low, high = limits.T
    varies = high > low
    return np.asarray((values - low)[:, varies] / (high - low)[varies])


def _link(
    recent: list[_Line], snapshot: int, points: Points, labels: Labels, limit: float
) -> list[_Line]:
    """Give each cluster to its nearest species, and return the species that this founds.

    Of several clusters with the same nearest species, the nearest carries it on.
    """
    clusters = [np.flatnonzero(labels == label) for label in labels_in(labels)]
    claims = [(rows, *_nearest(recent, points[rows].mean(axis=0), limit)) for rows in clusters]
    present: list[_Line] = []
    for rows, nearest, distance in sorted(claims, key=lambda claim: claim[2]):
        centre = points[rows].mean(axis=0)
        if nearest is None or nearest in present:
            line = _Line(nearest, centre)
        else:
            line = nearest
            line.centre, line.pace, line.merged_into = centre, distance, None
        line.members[snapshot] = rows
        present.append(line)
    for line in recent:
        if line not in present and line.merged_into is None:
            heir, distance = _nearest(present, line.centre, limit)
            if heir and distance <= _reach(line, heir, points[heir.members[snapshot]]):
                line.merged_into = heir
    return [line for line in present if line not in recent]


def _nearest(lines: list[_Line], centre: Points, limit: float) -> tuple[_Line | None, float]:
    nearest = min(lines, key=lambda line: line.distance(centre), default=None)
    if nearest is None or nearest.distance(centre) > limit:
        return None, math.inf
    return nearest, nearest.distance(centre)


def _reach(lost: _Line, heir: _Line, members: Points) -> float:
    """How far from its heir a lost species may have been, to have merged and not died out."""
    towards = lost.centre - heir.centre
    return _EDGE * deviation_along(members, towards) + 2 * (lost.pace + heir.pace)


def _without_flickers(lines: list[_Line], last: int) -> list[_Line]:
    """Give an offshoot that was seen only once, and led to nothing, back to its parent."""
    kept = list(lines)
    for line in reversed(lines):
        snapshot, *later = line.members
        has_heirs = any(line in (other.parent, other.merged_into) for other in kept)
        if line.parent and not (later or has_heirs or snapshot == last):
            rows = line.parent.members
            rows[snapshot] = np.union1d(rows[snapshot], line.members[snapshot])
            kept.remove(line)
    return kept


def _named(lines: list[_Line]) -> list[Branch]:
    paths: dict[_Line | None, tuple[int, ...]] = {None: ()}
    children: Counter[_Line | None] = Counter()
    for line in lines:
        children[line.parent] += 1
        paths[line] = (*paths[line.parent], children[line.parent])

    def name(line: _Line) -> str:
        return ".".join(map(str, paths[line])) + ("" if line.parent else ".0")

    return [
        Branch(
            name(line),
            name(line.parent) if line.parent else None,
            name(line.merged_into) if line.merged_into else None,
            line.members,
        )
        for line in sorted(lines, key=paths.__getitem__)
    ]
