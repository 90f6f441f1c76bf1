"""What makes a creature fit: the measures of GALAPACOS (3.5.3 and 4.2.2), over the whole life.

Ground covered counts only beyond the body's own length, so that falling over earns nothing.
"""

import functools
import importlib
import math
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ecogym.creatures.motion import Floats, Life
from ecogym.creatures.targets import REACH
from ecogym.errors import EcogymError
from ecogym.values import plain

Fitness: TypeAlias = Callable[[Life], float]


def _beyond_a_fall(life: Life, metres: Floats) -> float:
    return max(float(metres.max()) - life.body.length, 0.0)


def distance(life: Life) -> float:
    """The furthest that the centre of mass got from its start."""
    return _beyond_a_fall(life, life.distance)


def weighted_distance(life: Life) -> float:
    """`distance` times the number of parts."""
    return distance(life) * len(life.body.segments)


def total_distance(life: Life) -> float:
    """The sum over the parts of the furthest that each got from its own start."""
    moved = np.linalg.norm(life.poses[:, :, :2] - life.poses[0, :, :2], axis=2)
    return sum(_beyond_a_fall(life, part) for part in moved.T)


def z_distance(life: Life) -> float:
    """The furthest that it got forwards, which is along z in DNA."""
    return _beyond_a_fall(life, life.centre[:, 0])


def ground_touching(life: Life) -> float:
    """`distance`, times the share of the life in which nothing touched the ground."""
    return distance(life) * float(1 - life.touching.any(axis=1).mean())


def height(life: Life) -> float:
    """The highest that the centre of mass rose above where it had rested."""
    return float(life.centre[:, 2].max())


def jump(life: Life) -> float:
    """The greatest height of the whole body above the ground."""
    return float(life.jump.max())


def targets(life: Life) -> float:
    """The targets that it reached, and the share of the way to the next, which may be negative."""
    if life.targets is None or life.reached is None:
        raise EcogymError("This life had no targets. Give the search some `courses`.")
    count, target = int(life.reached[-1]), life.targets[-1]
    away = math.dist(target, life.frames[-1, :2])
    earlier = life.targets[life.reached < count]
    leg = math.dist(target, earlier[-1] if len(earlier) else (0, 0))
    if min(away, leg) <= REACH:  # the course is finished
        return count
    return count + (leg - away) / (leg - REACH)


@dataclass(frozen=True)
class Proximity:
    """Minus the mean distance from a point: (forward, left), or (forward, left, up)."""

    target: tuple[float, ...]

    def __call__(self, life: Life) -> float:
        away = np.linalg.norm(life.centre[:, : len(self.target)] - self.target, axis=1)
        return -float(away.mean() if distance(life) else away[0])


MEASURES: dict[str, Fitness] = {
    "distance": distance,
    "weighted-distance": weighted_distance,
    "total-distance": total_distance,
    "z-distance": z_distance,
    "ground-touching": ground_touching,
    "height": height,
    "jump": jump,
    "targets": targets,
}
NAMES = (*MEASURES, "proximity")


@dataclass(frozen=True)
class Imported:
    """A user's function, named as `module:function` or `file.py:function`."""

    name: str

    def __call__(self, life: Life) -> float:
        return find_function(self.name)(life)


@functools.cache
def find_function(name: str) -> Fitness:
    source, _, attribute = name.rpartition(":")
    try:
        from_file = Path(source).suffix == ".py"
        found = runpy.run_path(source) if from_file else vars(importlib.import_module(source))
    except Exception as error:
        raise EcogymError(f"Cannot load the fitness {name}: {error!r}.") from error
    function: Fitness | None = found.get(attribute)
    if not callable(function):
        raise EcogymError(f"{source} has no function called {attribute!r}.")
    return function


def name_of(fitness: Fitness) -> str:
    if isinstance(fitness, Imported):
        return fitness.name
    return str(getattr(fitness, "__qualname__", type(fitness).__qualname__))


def judged(fitness: Fitness, life: Life) -> float:
    """`fitness(life)`, with any failure turned into an error that names the function."""
    try:
        score = plain(fitness(life))
    except Exception as error:
        raise EcogymError(f"The fitness {name_of(fitness)} failed: {error!r}.") from error
    if not isinstance(score, Real) or not math.isfinite(score):
        raise EcogymError(f"The fitness {name_of(fitness)} gave {score!r}, not a finite number.")
    return float(score)
