"""What a vector env's info says of the episodes that begin and end, with blanks for the others.

After a step the interpreter has left the cache, and a dozen calls of NumPy cost a tenth of it.
"""

import functools
from typing import Any

import numpy as np

from ecogym.jit.decorators import kernel
from ecogym.tasks.arena import COUNTS, FIELDS
from ecogym.tasks.arenas import Arenas
from ecogym.world.codes import NOBODY
from ecogym.world.records import Table

_KEYS = (*(name for name in FIELDS if name not in COUNTS), *COUNTS)
_ROWS = np.array([FIELDS.index(name) for name in _KEYS])


def beginnings(arenas: Arenas, begun: Table) -> dict[str, Any]:
    numbers = np.zeros((len(_KEYS) - len(COUNTS), arenas.count))
    counts = np.zeros((len(COUNTS), arenas.count), np.int32)
    _copy_settings(arenas.settings, _ROWS, begun, numbers, counts)
    return {"arena": dict(zip(_KEYS, (*numbers, *counts), strict=True))}


@kernel
def _copy_settings(
    settings: Table, rows: Table, begun: Table, numbers: Table, counts: Table
) -> None:
    for arena in begun:
        for key in range(len(numbers)):
            numbers[key, arena] = settings[rows[key], arena]
        for key in range(len(counts)):
            counts[key, arena] = settings[rows[len(numbers) + key], arena]


def endings(arenas: Arenas, over: Table) -> dict[str, Any]:
    mated, children = np.zeros(arenas.count, np.bool_), np.zeros(arenas.count, np.int64)
    text, names = _spelling(arenas.worlds.causes)
    letters = np.zeros((arenas.count, names.shape[1]), np.uint32)
    _copy_endings(arenas.episodes, arenas.outcomes, names, over, (mated, children, letters))
    return {"is_success": mated, "children": children, "cause": letters.view(text)[:, 0]}


@functools.cache
def _spelling(causes: tuple[str, ...]) -> tuple[np.dtype[Any], Table]:
    """The dtype of these names, and the code of each of their letters."""
    names = np.array(causes)
    return names.dtype, names.view(np.uint32).reshape(len(causes), -1)


@kernel
def _copy_endings(
    episodes: Table, outcomes: Table, names: Table, over: Table, out: tuple[Table, Table, Table]
) -> None:
    mated, children, letters = out
    for arena in over:
        mated[arena], children[arena] = episodes[arena].mated, episodes[arena].children
        for letter in range(names.shape[1] if outcomes[arena].cause != NOBODY else 0):
            letters[arena, letter] = names[outcomes[arena].cause, letter]
