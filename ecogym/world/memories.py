"""What the deciders remember for each of their animals."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Lives = NDArray[np.int64]
Memory = NDArray[np.float32]

_PREFIX = "memories."


class Memories:
    """Kept by life and not by row, so the newborn and a decider's new animals start blank."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[Lives, Memory]] = {}

    def recall(self, decider: int, lives: Lives, size: int) -> Memory:
        """A copy, with a row for each of `lives`."""
        if decider not in self._kept or self._kept[decider][1].shape[1] != size:
            return np.zeros((len(lives), size), np.float32)
        known, values = self._kept[decider]
        if np.array_equal(known, lives):
            return values.copy()
        order = known.argsort()
        places = order.take(known.searchsorted(lives, sorter=order), mode="clip")
        memory = values.take(places, axis=0)
        memory[known[places] != lives] = 0
        return memory

    def replace(self, kept: dict[int, tuple[Lives, Memory]]) -> None:
        """Keep these, by decider, and forget everything else."""
        self._kept = kept

    def columns(self) -> dict[str, NDArray[Any]]:
        kept: dict[int, Any] = self._kept
        return {
            f"{_PREFIX}{decider}.{name}": array
            for decider in sorted(kept)
            for name, array in zip(("lives", "values"), kept[decider], strict=True)
        }

    def restore(self, stored: Mapping[str, NDArray[Any]]) -> None:
        deciders = {int(name.split(".")[1]) for name in stored if name.startswith(_PREFIX)}
        self._kept = {
            it: (stored[f"{_PREFIX}{it}.lives"].copy(), stored[f"{_PREFIX}{it}.values"].copy())
            for it in deciders
        }
        for lives, values in self._kept.values():
            if lives.shape != (len(values) or 1,) or values.ndim != 2 or values.dtype != np.float32:
                raise ValueError("its deciders' memories are misshapen")
