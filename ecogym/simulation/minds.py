"""The brains of one world's animals, as columns, as policies, and when they change hands."""

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ecogym.deciders.decisions import OUTSIDE
from ecogym.deciders.heredity import recall, remembered
from ecogym.deciders.policy import Policy
from ecogym.errors import EcogymError
from ecogym.simulation.engine import Engine
from ecogym.world.codes import NOBODY
from ecogym.world.records import Table

if TYPE_CHECKING:
    from ecogym.deciders.brains import Brains


def brains_in(engine: Engine) -> Iterator[tuple[int, "Brains"]]:
    """Each with its number. Their module is imported only where there can be any."""
    for number, policy in enumerate(engine.roster.policies):
        if policy._inherits:
            from ecogym.deciders.brains import Brains

            if isinstance(policy, Brains):
                yield number, policy


def brain_columns(engine: Engine) -> dict[str, Table]:
    """Of the living, in order of id. A world that never had brains has none."""
    if not (found := list(brains_in(engine))):
        return {}
    worlds, rows = engine.worlds, engine.living()
    rows = rows[np.argsort(worlds.animals["id"][rows])]
    columns = {"lineage": np.full(len(rows), NOBODY), "brain_mutation": np.full(len(rows), np.nan)}
    for number, brains in found:
        own = worlds.animals["decider"][rows] == number
        _, slots, table = remembered(worlds, rows[own], number, brains)
        for name, values in brains._columns(table, slots).items():
            columns[name][own] = values
    return columns


def policy_of(engine: Engine, row: int) -> Policy:
    animal = engine.worlds.animals[row]
    if (number := int(animal["decider"])) == OUTSIDE:
        raise EcogymError(
            f"The animal {animal['id']} is an environment's agent, and has no policy."
        )
    if not (brains := dict(brains_in(engine)).get(number)):
        return engine.roster.policies[number]
    memory = recall(engine.worlds, np.array([row]), number, brains)
    card = {
        "description": f"An inherited brain, after {engine.time:g} s",
        "species": list(engine.worlds.scenario.species)[animal["species"]],
        "generation": int(animal["generation"]),
        "lineage": int(brains._columns(memory, np.arange(1))["lineage"][0]),
    }
    return brains._network(memory[0], f"{brains.name}-{animal['id']}", card)


def require_room(engine: Engine, staying: Table, mix: dict[int, float], count: int) -> None:
    """For so many animals under `mix`, besides the rows that stay as they are."""
    if any(brains_in(engine)):
        deciders, counts = np.unique(engine.worlds.animals["decider"][staying], return_counts=True)
        others = [({int(it): 1.0}, int(own)) for it, own in zip(deciders, counts, strict=True)]
        engine.roster.require_room([*others, (mix, count)])


def hand_over(engine: Engine, kind: int, mix: dict[int, float]) -> None:
    """As the engine does, but brains go with their animals wherever they fit."""
    worlds, policies, rows = engine.worlds, engine.roster.policies, engine.living(kind)
    require_room(engine, np.setdiff1d(engine.living(), rows), mix, len(rows))
    former = np.unique(worlds.animals["decider"][rows]).tolist()
    had = [it for it in former if it != OUTSIDE and policies[it]._kind_of_memory]
    for number in (it for it in mix if had and policies[it]._kind_of_memory):
        new = policies[number]
        if not (alike := [it for it in had if policies[it]._kind_of_memory == new._kind_of_memory]):
            warnings.warn(
                f"The Brains {new.name!r} have another layout or other layers than "
                f"{policies[had[0]].name!r}, so their animals begin again as founders.",
                stacklevel=4,
            )
        for source in alike:
            lives, slots, values = worlds.memories.of(source, new.memory_size)
            worlds.memories.add(number, lives, values[slots])
    engine.hand_over(kind, mix)
