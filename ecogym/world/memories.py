"""What the deciders remember for each of their animals."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecogym.jit.decorators import inlined, kernel
from ecogym.jit.intrinsics import unsigned
from ecogym.world.records import Table

Lives = NDArray[np.int64]
Memory = NDArray[np.float32]

_PREFIX = "memories."
_GOLDEN = 0x61C8864680B583EB  # the multiplier of Fibonacci hashing


class Memories:
    """Kept by life and not by row, so the newborn and a decider's new animals start blank."""

    def __init__(self) -> None:
        self._kept: dict[int, tuple[Lives, Memory]] = {}

    def recall(self, decider: int, lives: Lives, size: int) -> Memory:
        """A copy, with a row for each of `lives`."""
        memory = np.zeros((len(lives), size), np.float32)
        if decider in self._kept and self._kept[decider][1].shape[1] == size:
            known, values = self._kept[decider]
            places = np.zeros(2 << len(known).bit_length(), np.int32)
            _carry_over(known, values, places, lives, memory)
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
            is_typed = lives.dtype == np.int64 and values.dtype == np.float32
            if lives.shape != (len(values) or 1,) or values.ndim != 2 or not is_typed:
                raise ValueError("its deciders' memories are misshapen")


@kernel
def _carry_over(known: Lives, values: Memory, places: Table, lives: Lives, memory: Memory) -> None:
    """`places` is an empty hash table of each known life's place + 1. Its size is a power of 2."""
    for place in range(len(known)):
        places[_slot_of(known, places, known[place])] = place + 1
    for row in range(len(lives)):
        found = places[_slot_of(known, places, lives[row])] - 1
        if found >= 0:
            for column in range(unsigned(memory.shape[1])):
                memory[row, column] = values[unsigned(found), column]


@inlined
def _slot_of(known: Lives, places: Table, life: int) -> int:
    """The slot that holds it, or else the free one in which it belongs."""
    slot = (life * _GOLDEN >> 32) & (len(places) - 1)
    while places[slot] and known[places[slot] - 1] != life:
        slot = (slot + 1) & (len(places) - 1)
    return slot
