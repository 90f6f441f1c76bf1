"""The world's tables as dicts of arrays, with names in place of codes."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ecogym.world.batch import Worlds
from ecogym.world.codes import GENE_NAMES, Cause, Ground, Happening, State, names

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


def _named(codes: NDArray[Any], choices: Sequence[str], negative: str = "") -> NDArray[np.str_]:
    return np.array([*choices, negative]).take(codes)


def animal_columns(worlds: Worlds, decider_names: Sequence[str]) -> Columns:
    living = worlds.living_animals(0)
    animals = living.take(np.argsort(living["id"]))
    return {
        "id": animals["id"].copy(),
        "species": _named(animals["species"], list(worlds.scenario.species)),
        "decider": _named(animals["decider"], decider_names, negative="agent"),
        "state": _named(animals["state"], names(State)),
        **{name: animals[name].copy() for name in _PLAIN_FIELDS},
        "heading": np.arctan2(animals["heading_y"], animals["heading_x"]),
        **dict(zip(GENE_NAMES, animals["genes"].T.copy(), strict=True)),
        "max_speed": animals["max_speed"].copy(),
    }


def plant_columns(worlds: Worlds) -> Columns:
    plants = worlds.standing_plants(0)
    return {
        "id": plants["id"].copy(),
        "kind": _named(plants["kind"], list(worlds.scenario.plants)),
        "x": plants["x"].copy(),
        "y": plants["y"].copy(),
        "age": worlds.tables.sites["time"][0] - plants["appears_at"],
    }


def map_columns(worlds: Worlds) -> Columns:
    land = worlds.land(0)
    return {"height": land["height"].copy(), "ground": _named(land["ground"], names(Ground))}


def event_columns(worlds: Worlds) -> Columns:
    events = worlds.latest_events(0)
    return {
        "event": _named(events["happening"], names(Happening)),
        "species": _named(events["species"], list(worlds.scenario.species)),
        "cause": _named(events["cause"], names(Cause)),
        **{name: events[name].copy() for name in _PLAIN_EVENT_FIELDS},
    }
