"""What every env's `reset` takes, and how an env asks for one."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ecogym.errors import EcogymError, require_no_reset_options, whole_number
from ecogym.seeds import MAX_SEED
from ecogym.values import plain

NEEDS_RESET = "No episode is under way. Call reset() first, and again after a step that failed."
NEEDS_PARTIAL_RESET = 'Some episodes have ended. Call reset(options={"reset_mask": ...}) for them.'


def checked_seed(seed: object) -> int:
    """Minari draws seeds of 64 bits. Those that a world cannot hold stand for smaller ones."""
    number = whole_number("seed", seed, 0, 2**64 - 1)
    return number if number <= MAX_SEED else number % MAX_SEED


def single_seed(seed: object, options: Mapping[str, object] | None) -> int | None:
    """The seed of a single env's `reset`. Minari passes on an option that is meant for itself."""
    require_no_reset_options([it for it in options or () if it != "minari_autoseed"])
    return None if seed is None else checked_seed(seed)


def world_seeds(seed: object, count: int) -> NDArray[np.int64]:
    """A seed for each of `count` worlds, with -1 for none, from one seed or a sequence of them."""
    seeds = plain(seed)
    if seeds is None:
        return np.full(count, -1)
    if not isinstance(seeds, list | tuple):
        return checked_seed(seeds) + np.arange(count)
    if len(seeds) != count:
        raise EcogymError(f"Expected {count} seeds, got {len(seeds)}.")
    return np.array([-1 if it is None else checked_seed(it) for it in seeds])


def reset_mask(mask: object, count: int) -> NDArray[np.bool_]:
    """Which of `count` worlds to reset, as a new array."""
    chosen = np.array(mask if isinstance(mask, np.ndarray) else plain(mask))
    if chosen.shape != (count,) or chosen.dtype != np.bool_:
        raise EcogymError(f"reset_mask must be {count} booleans.")
    return chosen
