"""The world's tables as dicts of arrays, with names in place of codes."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecogym.world.codes import GENE_NAMES, NOBODY, Attitude, Cause, Ground, Happening, State, names
from ecogym.world.mechanisms.society.state import Burrow, Corpse, lying_corpses, standing_burrows
from ecogym.world.records import Table
from ecogym.world.store import Store

Columns: TypeAlias = dict[str, NDArray[Any]]

_PLAIN_FIELDS = (
    *("x", "y", "energy", "hydration", "urge", "age", "pregnant", "distance_travelled"),
    *("born_at", "generation", "mother", "father", "children"),
)
_PLAIN_EVENT_FIELDS = (
    "subject",
    "other",
    "second",
    "amount",
    "waste",
    "x",
    "y",
    "age",
    "generation",
)


def named(codes: NDArray[Any], choices: Sequence[str], negative: str = "") -> NDArray[np.str_]:
    return np.array([*choices, negative]).take(codes)


def animal_columns(worlds: Store, decider_names: Sequence[str]) -> Columns:
    rows = worlds.living_rows(0)
    rows = rows[np.argsort(worlds.animals["id"][rows])]
    animals = worlds.animals.take(rows)
    found = {
        "id": animals["id"].copy(),
        "species": named(animals["species"], list(worlds.scenario.species)),
        "decider": named(animals["decider"], decider_names, negative="agent"),
        "state": named(animals["state"], names(State)),
        "attitude": named(_attitudes(animals), names(Attitude)),
        **{name: animals[name].copy() for name in _PLAIN_FIELDS},
        "heading": np.arctan2(animals["heading_y"], animals["heading_x"]),
        **dict(zip(GENE_NAMES, animals["genes"].T.copy(), strict=True)),
        "max_speed": animals["max_speed"].copy(),
    }
    if worlds.society:
        from ecogym.simulation.ecology_views import habit_columns

        found |= habit_columns(worlds, worlds.society, rows)
    return found


def _attitudes(animals: Table) -> NDArray[np.int64]:
    state = animals["state"]
    attacks = (state == State.FIGHTING) | ((state == State.GOING_TO_FOOD) & animals["hunting"])
    escapes = np.isin(state, (State.FLEEING, State.BOLTING, State.HIDING))
    is_scared = escapes & (animals["threat"]["row"] != NOBODY)
    return np.select([attacks, is_scared], [Attitude.AGGRESSIVE, Attitude.SCARED], Attitude.MILD)


def plant_columns(worlds: Store) -> Columns:
    rows = worlds.standing_rows(0)
    plants = worlds.tables.plants[0].take(rows)
    found = {
        "id": plants["id"].copy(),
        "kind": named(plants["kind"], list(worlds.scenario.plants)),
        "x": plants["x"].copy(),
        "y": plants["y"].copy(),
        "age": worlds.tables.sites["time"][0] - plants["appears_at"],
    }
    if worlds.scenario.woodland:
        from ecogym.simulation.ecology_views import stem_columns

        found |= stem_columns(worlds, rows)
    return found


def map_columns(worlds: Store) -> Columns:
    land = worlds.land(0)
    found = {"height": land["height"].copy(), "ground": named(land["ground"], names(Ground))}
    if worlds.scenario.woodland:
        from ecogym.simulation.ecology_views import woodland_maps

        found |= woodland_maps(worlds)
    return found


def burrow_columns(worlds: Store) -> Columns:
    society, time = worlds.society, worlds.tables.sites["time"][0]
    burrows = standing_burrows(society, time) if society else Burrow.table(0)
    return {"x": burrows["x"].copy(), "y": burrows["y"].copy()}


def corpse_columns(worlds: Store) -> Columns:
    corpses = lying_corpses(worlds.society) if worlds.society else Corpse.table(0)
    return {
        "species": named(corpses["species"], list(worlds.scenario.species)),
        **{name: corpses[name].copy() for name in ("x", "y", "meat")},
    }


def event_columns(worlds: Store) -> Columns:
    events = worlds.latest_events(0)
    return {
        "event": named(events["happening"], names(Happening)),
        "species": named(events["species"], list(worlds.scenario.species)),
        "cause": named(events["cause"], names(Cause)),
        **{name: events[name].copy() for name in _PLAIN_EVENT_FIELDS},
    }
