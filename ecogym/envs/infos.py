"""`infos="flat"`: only numbers, under the same keys at reset and at every step.

Each function here gives columns, with a row for each agent. The rows are NumPy's scalars and not
Python's, as TorchRL asks each value for its dtype. Flags are 0 or 1, as Gymnasium's vector envs
store NumPy's booleans as objects. Keys are joined by "_", as HDF5 would take a "/" for a group.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.layout import Layout
from ecogym.errors import choose

Columns = dict[str, NDArray[Any]]

_TERM, _CAUSE = "reward_", "died_of_"


class Lives(NamedTuple):
    """What a step or a reset told of some animals of a breeding world, with a row for each."""

    ids: NDArray[np.int64]
    masks: NDArray[np.bool_]
    terms: NDArray[Any]
    causes: NDArray[np.int8]
    has_mated: NDArray[np.bool_]

    @classmethod
    def beginning(cls, ids: NDArray[np.int64], masks: NDArray[np.bool_], terms: int) -> "Lives":
        """Of animals that have yet to act, under a reward of so many `terms`."""
        count = len(ids)
        alive, has_mated = np.full(count, -1, np.int8), np.zeros(count, np.bool_)
        return cls(ids, masks, np.zeros((count, terms)), alive, has_mated)


def wants_flat(infos: object) -> bool:
    """From the value of the option `infos`."""
    return choose("infos", infos, ("nested", "flat")) == "flat"


def flat_columns(names: Sequence[str], terms: NDArray[Any], **others: NDArray[Any]) -> Columns:
    """The terms of the reward, which have these `names`, and any `others`, copied in 64 bits."""
    columns = {_TERM + name: it for name, it in zip(names, terms.T, strict=True)} | others
    return {key: it.astype(np.result_type(it, np.int64)) for key, it in columns.items()}


def animal_columns(
    layout: Layout, masks: NDArray[np.bool_], names: Sequence[str], causes: NDArray[Any]
) -> Columns:
    """The masks, and a flag for each cause of death. `causes` index `names`, or are -1.

    An index would not serve: TorchRL and Gymnasium fill in zeros for agents that have no info.
    """
    flags = (np.arange(len(names))[:, None] == causes).astype(np.int64)
    columns: Columns = {_CAUSE + name: it for name, it in zip(names, flags, strict=True)}
    return columns | ({"action_mask": masks.astype(np.int8)} if layout.discrete else {})


def life_columns(
    layout: Layout, terms: Sequence[str], causes: Sequence[str], lives: Lives
) -> Columns:
    """Of animals in a breeding world. `terms` and `causes` are the names of those in `lives`."""
    columns = flat_columns(terms, lives.terms, id=lives.ids, is_success=lives.has_mated)
    return columns | animal_columns(layout, lives.masks, causes, lives.causes)


def rows_of(columns: Columns) -> list[dict[str, Any]]:
    """An info for each agent."""
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def itemise(infos: Sequence[dict[str, Any]], names: Sequence[str], terms: NDArray[Any]) -> None:
    """Give each nested info its row of `terms`."""
    for info, own in zip(infos, terms.tolist(), strict=True):
        info["reward_terms"] = dict(zip(names, own, strict=True))


def terms_in(info: Mapping[str, Any]) -> dict[str, Any]:
    """The terms of the reward, from a nested or a flat info of a single or a vector env."""
    if isinstance(terms := info.get("reward_terms"), dict):
        return {name: it for name, it in terms.items() if name[0] != "_" or name[1:] not in terms}
    return {key.removeprefix(_TERM): it for key, it in info.items() if key.startswith(_TERM)}


def cause_in(info: Mapping[str, Any]) -> str | None:
    """The cause of death in one agent's nested or flat info: "" if it lives, None if untold."""
    flags = {key.removeprefix(_CAUSE): it for key, it in info.items() if key.startswith(_CAUSE)}
    return next((name for name, it in flags.items() if it), "") if flags else info.get("cause")
