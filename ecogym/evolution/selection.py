"""Who breeds: scaling turns fitness into weights, and selection turns weights into couples."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Scores: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]

Scaling = Literal["none", "linear", "sigma"]
Selection = Literal["none", "random", "size-tournament", "probability-tournament", "roulette"]

LEAST_SIGMA_WEIGHT = 0.1


def ranking(fitness: Scores) -> Indices:
    """Indices from the fittest to the least fit. Of equals, the earlier comes first."""
    return np.argsort(-fitness, kind="stable")


def scaled(fitness: Scores, method: Scaling) -> Scores:
    """Weights that are never negative, in the same order of merit as `fitness`."""
    if method == "linear":  # ranks from 1 up, equals sharing the mean of theirs
        ordered = np.sort(fitness)
        below, through = ordered.searchsorted(fitness), ordered.searchsorted(fitness, "right")
        return np.asarray((below + through + 1) / 2, np.float64)
    if method == "sigma":
        if fitness.min() == fitness.max():
            return np.ones(len(fitness))
        deviations: Scores = (fitness - fitness.mean()) / fitness.std()
        return np.maximum(1 + deviations / 2, LEAST_SIGMA_WEIGHT)
    return fitness - min(float(fitness.min()), 0.0)


def couples(weights: Scores, count: int, method: Selection, rng: Generator) -> Indices:
    """The two parents of each of `count` matings, shape (count, 2).

    Without selection everyone is paired with itself, in turn.
    """
    if method == "none":
        return np.column_stack([np.arange(count) % len(weights)] * 2)
    if method == "roulette":
        total = weights.sum()
        return rng.choice(len(weights), (count, 2), p=weights / total if total > 0 else None)
    if method == "random":
        return rng.integers(len(weights), size=(count, 2))
    chance = _fitter_always if method == "size-tournament" else winning_chance
    return rng.choice(_tournament_winners(weights, chance, rng), (count, 2))


def most_wins(fitness: Scores, count: int, opponents: int, rng: Generator) -> Indices:
    """The `count` survivors of a q-tournament, those with the most wins first.

    Each meets `opponents` others, drawn at random, and wins unless the other is fitter. Of those
    with equally many wins the fitter comes first, so the fittest always survives.
    """
    size = len(fitness)
    others = (np.arange(size)[:, None] + rng.integers(1, size, (size, opponents))) % size
    wins = (fitness[others] <= fitness[:, None]).sum(axis=1)
    return np.lexsort((-fitness, -wins))[:count]


def winning_chance(higher: Scores, lower: Scores) -> Scores:
    """How often the fitter of two wins a probability tournament (GALAPACOS, equation 3.3)."""
    total = higher + lower
    return 0.5 + 0.5 * (higher - lower) / np.where(total > 0, total, 1.0)


def _fitter_always(higher: Scores, lower: Scores) -> Scores:
    return np.ones(len(higher))


def _tournament_winners(
    weights: Scores, chance: Callable[[Scores, Scores], Scores], rng: Generator
) -> Indices:
    """Pair everyone off at random and keep one of each pair. An odd one out goes through."""
    order = rng.permutation(len(weights))
    bouts = len(order) // 2
    first, second = order[:bouts], order[bouts : 2 * bouts]
    first_is_fitter = weights[first] >= weights[second]
    fitter = np.where(first_is_fitter, first, second)
    weaker = np.where(first_is_fitter, second, first)
    fitter_wins = rng.random(bouts) < chance(weights[fitter], weights[weaker])
    return np.concatenate([np.where(fitter_wins, fitter, weaker), order[2 * bouts :]])
