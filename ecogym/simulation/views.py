"""One world's tables as dicts of arrays, with names in place of codes."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from ecogym.world.columns import Column, named
from ecogym.world.mechanisms.society.state import Burrow, Corpse
from ecogym.world.records import Table
from ecogym.world.store import Store

Columns: TypeAlias = dict[str, Table]

_FIRST = np.zeros(1, np.int64)


def _read(columns: Mapping[str, Column], rows: Table) -> Columns:
    return {name: column.read(rows) for name, column in columns.items()}


def animal_columns(worlds: Store, decider_names: Sequence[str]) -> Columns:
    rows = worlds.living_rows(0)
    rows = rows[np.argsort(worlds.animals["id"][rows])]
    found = _read(worlds.animal_columns, rows)
    deciders = named(worlds.animals["decider"][rows], decider_names, negative="agent")
    return {"id": found["id"], "species": found["species"], "decider": deciders} | found


def plant_columns(worlds: Store) -> Columns:
    return _read(worlds.plant_columns, worlds.standing_in(_FIRST))


def event_columns(worlds: Store) -> Columns:
    return _read(worlds.event_columns, np.arange(worlds.tables.sites["event_count"][0]))


def burrow_columns(worlds: Store) -> Columns:
    society, time = worlds.society, worlds.tables.sites["time"][0]
    burrows = society.standing_burrows(0, time) if society else Burrow.table(0)
    return {"x": burrows["x"].copy(), "y": burrows["y"].copy()}


def corpse_columns(worlds: Store) -> Columns:
    corpses = worlds.society.lying_corpses(0) if worlds.society else Corpse.table(0)
    return {
        "species": named(corpses["species"], list(worlds.scenario.species)),
        **{name: corpses[name].copy() for name in ("x", "y", "meat")},
    }
