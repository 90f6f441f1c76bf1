"""Which parent gives each gene. A search applies the answer to its own kind of genome."""

from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Crossover = Literal["one-point", "two-point", "multi-point"]


def from_second_parent(length: int, method: Crossover, rng: Generator) -> NDArray[np.bool_]:
    """For each of `length` genes, whether it comes from the second parent.

    Cuts fall between genes, so a genome that is too short for its cuts gets fewer.
    """
    if method == "multi-point":
        return rng.random(length) < 0.5
    gaps = np.arange(1, length)
    cuts = rng.choice(gaps, min(1 if method == "one-point" else 2, len(gaps)), replace=False)
    return np.asarray(np.sort(cuts).searchsorted(np.arange(length), "right") % 2 == 1)
