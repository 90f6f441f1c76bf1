"""What the deciders remember for each of their animals."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.jit.decorators import inlined, kernel
from ecogym.world.records import Table

Lives = NDArray[np.int64]
Memory = NDArray[np.float32]

_PREFIX = "memories."
_GOLDEN = 0x61C8864680B583EB  # the multiplier of Fibonacci hashing
_HEADROOM = 1.25


class Remembered(NamedTuple):
    """One decider's. A life keeps its row of `values`, so that a large memory is never moved."""

    lives: Lives
    slots: Table  # the row of each
    values: Memory

    def slots_of(self, lives: Lives) -> Table:
        """-1 for a life that is not here."""
        places = np.zeros(2 << len(self.lives).bit_length(), np.int32)
        _find(self.lives, self.slots, places, lives, found := np.empty_like(lives))
        return found

    def spare(self, count: int) -> tuple[Memory, Table]:
        """`values`, or a longer copy, and so many of its rows that no life has."""
        values, needed = self.values, len(self.lives) + count
        if needed > len(values):
            values = np.zeros((int(needed * _HEADROOM), values.shape[1]), np.float32)
            values[: len(self.values)] = self.values
        is_free = np.ones(len(values), np.bool_)
        is_free[self.slots] = False
        return values, np.flatnonzero(is_free)[:count]


class Memories:
    """Kept by life and not by row, so the newborn and a decider's new animals start afresh."""

    def __init__(self) -> None:
        self._kept: dict[int, Remembered] = {}

    def __contains__(self, decider: int) -> bool:
        return decider in self._kept

    def of(self, decider: int, size: int) -> Remembered:
        if decider in self._kept and self._kept[decider].values.shape[1] == size:
            return self._kept[decider]
        return Remembered(none := np.empty(0, np.int64), none, np.empty((0, size), np.float32))

    def width(self, decider: int) -> int:
        return int(self._kept[decider].values.shape[1])

    def add(self, decider: int, lives: Lives, memory: Memory) -> None:
        """Those that the decider does not have at its next decision are then forgotten."""
        if memory.size:
            old = self.of(decider, memory.shape[1])
            is_new = (slots := old.slots_of(lives)) < 0
            values, slots[is_new] = old.spare(int(is_new.sum()))
            values[slots] = memory
            lives, slots = np.append(old.lives, lives[is_new]), np.append(old.slots, slots[is_new])
            self._kept[decider] = Remembered(lives, slots, values)

    def replace(self, kept: Mapping[int, Remembered]) -> None:
        """Keep these, by decider, and forget everything else."""
        self._kept = {decider: it for decider, it in kept.items() if len(it.lives)}

    def columns(self) -> dict[str, NDArray[Any]]:
        found: dict[str, NDArray[Any]] = {}
        for decider, (lives, slots, values) in sorted(self._kept.items()):
            found |= {
                f"{_PREFIX}{decider}.lives": lives,
                f"{_PREFIX}{decider}.values": values[slots],
            }
        return found

    def restore(self, stored: Mapping[str, NDArray[Any]]) -> None:
        self._kept = {}
        for decider in {int(name.split(".")[1]) for name in stored if name.startswith(_PREFIX)}:
            lives, values = (stored[f"{_PREFIX}{decider}.{it}"] for it in ("lives", "values"))
            is_typed = lives.dtype == np.int64 and values.dtype == np.float32
            if lives.shape != (len(values) or 1,) or values.ndim != 2 or not is_typed:
                raise ValueError("its deciders' memories are misshapen")
            if not np.isfinite(values).all():
                raise ValueError("its deciders' memories are not finite")
            self._kept[decider] = Remembered(lives.copy(), np.arange(len(lives)), values.copy())


@kernel
def _find(known: Lives, slots: Table, places: Table, lives: Lives, found: Table) -> None:
    """`places` is an empty hash table of each known life's place + 1. Its size is a power of 2."""
    for place in range(len(known)):
        places[_bucket_of(known, places, known[place])] = place + 1
    for row in range(len(lives)):
        place = places[_bucket_of(known, places, lives[row])] - 1
        found[row] = slots[place] if place >= 0 else -1


@inlined
def _bucket_of(known: Lives, places: Table, life: int) -> int:
    """The bucket that holds it, or else the free one in which it belongs."""
    bucket = (life * _GOLDEN >> 32) & (len(places) - 1)
    while places[bucket] and known[places[bucket] - 1] != life:
        bucket = (bucket + 1) & (len(places) - 1)
    return bucket
