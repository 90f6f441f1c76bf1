"""Frame stacking, with each animal's earlier observations kept in its memory."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.policy import Memory, Observations


class Frames(NamedTuple):
    """A network sees the last `size` observations, the oldest first."""

    size: int
    run: int
    """How many values each frame gives in its turn: all of them, or as many as the last axis of
    an image has, if the frames are joined along that."""
    padding: tuple[float, ...] | None
    """What stands for the observations before birth. None repeats the first one."""

    def require_fit(self, width: int) -> None:
        if not all(type(it) is int and it > 0 for it in (self.size, self.run)) or width % self.run:
            raise ValueError(f"its stack of frames does not fit {width} observations")
        if self.padding is not None and not (
            np.shape(self.padding) == (width,) and np.isfinite(self.padding).all()
        ):
            raise ValueError(f"the padding of its frames is not {width} finite values")

    def memory_size(self, width: int) -> int:
        """The earlier frames follow a flag, which tells a blank memory from frames of zeros."""
        return 1 + (self.size - 1) * width

    def stacked(self, observations: Observations, memory: Memory) -> Observations:
        """The network's inputs. `memory` moves on by one frame."""
        rows, width = observations.shape
        frames = np.empty((rows, self.size, width), np.float32)
        frames[:, :-1] = memory[:, 1:].reshape(rows, self.size - 1, width)
        is_new = memory[:, 0] == 0
        frames[is_new] = observations[is_new, None] if self.padding is None else self.padding
        frames[:, -1] = observations
        memory[:, 0], memory[:, 1:] = 1, frames[:, 1:].reshape(memory[:, 1:].shape)
        turns = frames.reshape(rows, self.size, width // self.run, self.run).swapaxes(1, 2)
        return turns.reshape(rows, self.size * width)

    def repeated(self, values: NDArray[Any]) -> NDArray[Any]:
        """From a value for each observation, such as its bound, one for each input."""
        return np.tile(values.reshape(-1, self.run), self.size).ravel()
