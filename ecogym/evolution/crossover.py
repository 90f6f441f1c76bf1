"""Which parent gives each gene. A search applies the answer to its own kind of genome."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Crossover = Literal["one-point", "two-point", "multi-point"]


def from_second_parent(length: int, method: Crossover, rng: Generator) -> NDArray[np.bool_]:
    """Draw the mask of a crossover.

    Cuts fall between genes, so a genome that is too short for its cuts gets fewer.

    Args:
        length: The number of genes.
        method: `one-point`, `two-point`, or `multi-point`, which draws each gene by itself.
        rng: The source of chance.

    Returns:
        For each gene, whether it comes from the second parent.

    Example:
        >>> from ecogym.evolution import from_second_parent
        >>> mother, father = np.zeros(8), np.ones(8)
        >>> np.where(from_second_parent(8, "two-point", np.random.default_rng(0)), father, mother)
    """
    if method == "multi-point":
        return rng.random(length) < 0.5
    gaps = np.arange(1, length)
    cuts = rng.choice(gaps, min(1 if method == "one-point" else 2, len(gaps)), replace=False)
    return np.asarray(np.sort(cuts).searchsorted(np.arange(length), "right") % 2 == 1)
