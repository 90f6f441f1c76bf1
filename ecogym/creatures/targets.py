"""Targets to reach one after another, and what a brain senses of them."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecogym.creatures.brain import Kind
from ecogym.creatures.motion import Floats, orientation, turned_back
from ecogym.errors import EcogymError
from ecogym.jit.decorators import compiled, kernel

REACH = 0.5  # m, from the middle of the root part
LEG = 3.0  # m, from one target of a search's course to the next
FARTHEST = 1e4  # m


@functools.lru_cache(maxsize=4)
def courses(count: int, seconds: float, seed: int = 0) -> list[Floats]:
    """Random walks from the origin, too long to finish.

    Each leg's directions are spread evenly over the courses, so that a creature which does not
    steer gains nothing.
    """
    rng, legs = np.random.default_rng(seed), math.ceil(3 * seconds) + 1
    turns = [rng.random() + rng.permutation(count) / count for _ in range(legs)]
    angles = math.tau * np.array(turns).T
    return [LEG * np.column_stack([np.cos(it), np.sin(it)]).cumsum(axis=0) for it in angles]


def checked_course(targets: ArrayLike) -> Floats:
    try:
        course = np.array(targets, np.float64, ndmin=2, order="C")
    except (TypeError, ValueError):
        course = np.empty(0)
    if course.shape[1:] != (2,) or not len(course) or not (np.abs(course) <= FARTHEST).all():
        raise EcogymError(
            "targets are pairs of metres forward and to the left, such as [(3, 0), (3, 3)], "
            f"within {FARTHEST:,.0f} m. {targets!r:.60} is not."
        )
    return course


@kernel
def look(
    course: Floats, frames: Floats, tick: int, reached: NDArray[np.int64], neurons: NDArray[Any]
) -> None:
    """Count the targets reached by frame `tick`, and show the next to the neurons that sense it."""
    count, frame = reached[tick - 1] if tick else 0, frames[tick]
    senses = (0.0, 0.0, 0.0, 0.0)  # as in `TARGET_SENSES`
    while count < len(course):
        x, y = course[count, 0] - frame[0], course[count, 1] - frame[1]
        away = math.hypot(x, y)
        if away > REACH:
            ahead, left, above = turned_back(orientation(frame), (x / away, y / away, 0.0))
            senses = (ahead, left, above, 1 / (1 + away))
            break
        count += 1
    reached[tick] = count
    show(neurons, senses)


@compiled
def show(neurons: NDArray[Any], senses: tuple[float, float, float, float]) -> None:
    for neuron in neurons:
        if neuron["kind"] == Kind.TARGET:
            neuron["value"] = neuron["scale"] * senses[neuron["column"]]
