"""Crossover and mutation of bounded real values, after Martín Hernández (2022), section 4.2.3."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ecogym.evolution.crossover import from_second_parent

Vector: TypeAlias = NDArray[np.float64]

VectorCrossover = Literal["discrete", "average", "weighted-average", "one-point"]


def crossed(
    first: Vector, second: Vector, method: VectorCrossover, rng: Generator
) -> tuple[Vector, Vector]:
    """Two children, each value of which lies between the parents'.

    What one child takes from the first parent, the other takes from the second.
    """
    share = _share_of_first(len(first), method, rng)
    lower, upper = np.minimum(first, second), np.maximum(first, second)
    return (  # clipped, as rounding may carry a blend just past both parents
        np.clip(share * first + (1 - share) * second, lower, upper),
        np.clip(share * second + (1 - share) * first, lower, upper),
    )


def _share_of_first(length: int, method: VectorCrossover, rng: Generator) -> Vector:
    if method == "average":
        return np.full(length, 0.5)
    if method == "weighted-average":
        return rng.random(length)
    cuts: Literal["multi-point", "one-point"] = "multi-point" if method == "discrete" else method
    return np.where(from_second_parent(length, cuts, rng), 0.0, 1.0)


def mutated(
    values: Vector, low: Vector, high: Vector, chance: float, intensity: float, rng: Generator
) -> Vector:
    """Each value, with `chance`, takes a Gaussian step of `intensity` times half its range."""
    steps = rng.normal(0.0, intensity * (high - low) / 2)
    return np.clip(np.where(rng.random(len(values)) < chance, values + steps, values), low, high)
