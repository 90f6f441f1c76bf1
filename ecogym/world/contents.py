"""Which parts of a store's tables hold state, and so must be copied and saved."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from ecogym.jit.simd import LANES
from ecogym.world.records import Table, columns
from ecogym.world.state import ZERO_WHILE_OFF

if TYPE_CHECKING:
    from ecogym.world.store import Store


def whole(worlds: "Store", name: str) -> Table:
    return worlds.added[name].table if name in worlds.added else getattr(worlds.tables, name)


def in_use(worlds: "Store") -> Iterator[tuple[str, Table]]:
    """The tables that change, each cut to the rows that some world uses."""
    sites = worlds.tables.sites
    used = {
        "cells": sites["columns"] * sites["rows"],
        "animals": sites["animal_count"],
        "plants": sites["plant_count"],
        "plot_counts": np.array(worlds.tables.plot_counts.shape[1]),
        "events": sites["event_count"],
    }
    for kind in ("animal", "plant", "shore"):
        grid = sites[f"{kind}_grid"]
        used[f"{kind}_starts"] = grid["columns"] * grid["rows"] + 1
        used[f"{kind}_blocks"] = grid["count"] // LANES + 1
    for name, counts in used.items():
        yield name, getattr(worlds.tables, name)[:, : counts.max()]
    used["worlds"] = np.array(1)
    for name, (table, rows, _) in worlds.added.items():
        yield name, table[:, : used[rows].max() if isinstance(rows, str) else rows()]


def _saved_columns(worlds: "Store") -> Iterator[tuple[str, Table]]:
    """One column after another, as the length of each may depend on those before it."""
    yield from columns(worlds.tables.sites, "sites").items()
    for name, table in in_use(worlds):
        if name not in worlds.added or worlds.added[name].is_saved:
            yield from columns(table, name).items()


def named_state(worlds: "Store") -> dict[str, Table]:
    """Digests follow its order: the core, deciders' memories, and then the mechanisms."""
    saved = _saved_columns(worlds)
    state = {name: it for name, it in saved if name not in ZERO_WHILE_OFF or it.any()}
    core = {name: it for name, it in state.items() if name.split(".")[0] not in worlds.added}
    return core | worlds.memories.columns() | state


def restore_state(worlds: "Store", stored: Mapping[str, Table]) -> None:
    for name, column in _saved_columns(worlds):
        if name in stored:
            if stored[name].shape != column.shape:
                raise ValueError(f"{name} has the shape {stored[name].shape}, not {column.shape}")
            column[...] = stored[name]
    worlds.memories.restore(stored)
