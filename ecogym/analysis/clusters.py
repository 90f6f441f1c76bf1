"""The clusters in one snapshot. A point is an individual's genes, each as a share of its range."""

from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecogym.errors import require_extra

Points: TypeAlias = NDArray[np.float64]
Labels: TypeAlias = NDArray[Any]

STRAY = -1  # the label of an individual that is in no cluster
FEWEST_MEMBERS = 10
SMALLEST_SHARE = 0.03  # of the population
LEAST_DISTANCE = 0.1  # between centres; families that are nearer than this are one cluster
LEAST_SEPARATION = 4.0  # deviations between centres; the halves of a flat spread have 3.5
WIDEST = 0.22  # deviation of a gene, on average; genes drawn evenly from their range have 0.29
_REACH = 2.0  # how far a cluster takes in strays, in its own radii


def find_clusters(points: Points) -> Labels:
    """Each point's cluster, numbered from the largest, or STRAY."""
    fewest = max(FEWEST_MEMBERS, round(SMALLEST_SHARE * len(points)))
    if len(points) < fewest:
        return np.full(len(points), STRAY)
    labels = _take_in_strays(points, _dense_cores(points, fewest))
    labels = _take_in_strays(points, _join_neighbours(points, labels))
    found = [labels == label for label in labels_in(labels)]
    kept = [it for it in found if it.sum() >= fewest and points[it].var(0).mean() <= WIDEST**2]
    numbered = np.full(len(points), STRAY)
    for number, members in enumerate(sorted(kept, key=lambda it: -it.sum())):
        numbered[members] = number
    return numbered


def labels_in(labels: Labels) -> list[int]:
    return [int(label) for label in np.unique(labels) if label != STRAY]


def deviation_along(points: Points, direction: Points) -> float:
    return float((points @ direction).std() / max(float(np.linalg.norm(direction)), 1e-12))


def _dense_cores(points: Points, fewest: int) -> Labels:
    require_extra("analysis", "sklearn")
    from sklearn.cluster import HDBSCAN

    # Clones would make for infinite densities.
    apart = points + np.random.default_rng(0).normal(0, 1e-4, points.shape)
    labels: Labels = HDBSCAN(min_cluster_size=fewest, min_samples=5, copy=True).fit_predict(apart)
    if labels_in(labels):
        return labels
    # HDBSCAN finds clusters only by telling two apart. The core of a lone one is its inner half.
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    return np.where(distances <= np.median(distances), 0, STRAY)


def _take_in_strays(points: Points, labels: Labels) -> Labels:
    """HDBSCAN leaves out the fringe of a cluster, which is often most of it."""
    known = labels_in(labels)
    distances = np.array(
        [np.linalg.norm(points - points[labels == it].mean(axis=0), axis=1) for it in known]
    )
    radii = np.sqrt(
        [np.mean(own[labels == it] ** 2) for it, own in zip(known, distances, strict=True)]
    )
    distances[distances > _REACH * radii[:, None] + LEAST_DISTANCE / 2] = np.inf
    is_taken = (labels == STRAY) & np.isfinite(distances).any(axis=0)
    return np.where(is_taken, np.take(known, distances.argmin(axis=0)), labels)


def _join_neighbours(points: Points, labels: Labels) -> Labels:
    while pairs := list(combinations(labels_in(labels), 2)):
        least, kept, joined = min(
            (_distinctness(points[labels == one], points[labels == other]), one, other)
            for one, other in pairs
        )
        if least >= 1:
            break
        labels = np.where(labels == joined, kept, labels)
    return labels


def _distinctness(one: Points, other: Points) -> float:
    """At least 1 for two clusters that are both far enough and cleanly enough apart."""
    line = one.mean(axis=0) - other.mean(axis=0)
    deviation = np.hypot(deviation_along(one, line), deviation_along(other, line)) / np.sqrt(2)
    return float(np.linalg.norm(line) / max(LEAST_DISTANCE, LEAST_SEPARATION * deviation))
