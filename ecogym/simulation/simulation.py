"""The full simulator."""

import copy
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from ecogym.deciders.decisions import OUTSIDE, decide
from ecogym.deciders.loading import PolicyLike
from ecogym.deciders.roster import Deciders, Roster, by_species
from ecogym.errors import EcogymError, choose, whole_number
from ecogym.runtime.files import PathLike
from ecogym.runtime.interrupts import uninterrupted
from ecogym.runtime.progress import progress as reporting
from ecogym.scenario.scenario import Scenario, ScenarioLike
from ecogym.scenario.species import MAX_ANIMALS
from ecogym.seeds import MAX_SEED
from ecogym.settings import parse_duration
from ecogym.simulation import saves
from ecogym.simulation.founding import empty_world, populate
from ecogym.simulation.statistics import Statistics
from ecogym.simulation.views import (
    Columns,
    animal_columns,
    burrow_columns,
    corpse_columns,
    event_columns,
    map_columns,
    plant_columns,
)
from ecogym.world.building import Group, remove_animals
from ecogym.world.codes import State
from ecogym.world.records import Table
from ecogym.world.store import Capacity

SORT_INTERVAL = 64  # ticks
_HEADROOM = 1.5


class Simulation:
    """An evolving ecosystem.

    `deciders` maps a species to a policy, its name or its path, or to a dict of those with their
    shares. Other species follow `fsm`. The results do not depend on `threads`.
    """

    def __init__(
        self,
        scenario: ScenarioLike = "meadow",
        seed: int = 0,
        deciders: Mapping[str, Deciders] | None = None,
        *,
        threads: int = 1,
    ) -> None:
        rules = Scenario.load(scenario)
        seed = whole_number("seed", seed, 0, MAX_SEED)
        self._roster = Roster()
        chosen = by_species(deciders, rules.species)
        self._mixes = [self._roster.enrol_mix(chosen.get(it, "fsm")) for it in rules.species]
        self._worlds = empty_world(rules, Capacity.of(rules), threads)
        self._statistics = Statistics(self._worlds)
        populate(self._worlds, seed)
        for kind, mix in enumerate(self._mixes):
            self._deal(self._living(kind), mix)
        self._take_in_changes()
        self._statistics.take_census(0.0)

    def __repr__(self) -> str:
        return f"<Simulation at {self.time:g} s: {self.populations()}>"

    @property
    def scenario(self) -> Scenario:
        """The rules of this world. It cannot be assigned."""
        return self._worlds.scenario

    @scenario.setter
    def scenario(self, _: Scenario) -> None:
        raise EcogymError("A world keeps its scenario. For other rules, make a new Simulation.")

    @property
    def seed(self) -> int:
        """The seed of all this world's chances. It cannot be assigned."""
        return int(self._worlds.tables.sites["seed"][0])

    @seed.setter
    def seed(self, _: int) -> None:
        raise EcogymError("A world keeps its seed. For another, make a new Simulation.")

    @property
    def time(self) -> float:
        """Simulated seconds since the start."""
        return float(self._worlds.tables.sites["time"][0])

    @uninterrupted
    def step(self) -> None:
        """Let every animal decide once, and advance by one tick. Ctrl-C waits for its end."""
        if any(OUTSIDE in mix for mix in self._mixes):
            raise EcogymError("This world has an environment's agents in it. Step the environment.")
        self._advance()
        self._tidy()

    def run(
        self,
        seconds: float | str,
        *,
        observer: Callable[["Simulation"], object] | None = None,
        progress: bool = False,
    ) -> None:
        """Go on for `seconds` (or "2h", "90 min"), calling `observer` after every tick."""
        ticks = self.scenario.ticks_in(parse_duration(seconds))
        with reporting("Simulating", ticks, show=progress) as report:
            for done in range(1, ticks + 1):
                self.step()
                if observer is not None:
                    observer(self)
                if progress and (done % SORT_INTERVAL == 0 or done == ticks):
                    counts = zip(
                        self.scenario.species, self._statistics.animal_counts(), strict=True
                    )
                    report(done, ", ".join(f"{name} {count}" for name, count in counts))

    def populations(self) -> dict[str, int]:
        """How many of each kind are alive. An extinct kind stays, as 0."""
        counts = self._statistics.animal_counts() + self._statistics.plant_counts()
        return dict(zip(self.scenario.kinds, counts, strict=True))

    def animals(self) -> Columns:
        """The living animals in order of id, as a dict of arrays."""
        return animal_columns(self._worlds, self._roster.names)

    def plants(self) -> Columns:
        """The standing plants, as a dict of arrays.

        Their ids are a series of their own, so a plant and an animal can have the same id.
        """
        return plant_columns(self._worlds)

    def maps(self) -> Columns:
        """The land's `height` and `ground`, as arrays by row from the south and by column.

        A woodland also has its `soil`, and the share of the `light` that reaches the ground.
        """
        return map_columns(self._worlds)

    def burrows(self) -> Columns:
        """The burrows that have not fallen in, as a dict of arrays."""
        return burrow_columns(self._worlds)

    def corpses(self) -> Columns:
        """The corpses that still have meat, as a dict of arrays."""
        return corpse_columns(self._worlds)

    def events(self) -> Columns:
        """What happened in the last tick, `spawn` or `remove`, as a dict of arrays."""
        return event_columns(self._worlds)

    def statistics(self) -> dict[str, Any]:
        """Everything counted so far, as plain values that `json.dump` takes."""
        return {"seed": self.seed, "time": self.time, **self._statistics.summary()}

    @uninterrupted
    def spawn(
        self,
        species: str,
        count: int = 1,
        *,
        at: tuple[float, float] | None = None,
        decider: Deciders | None = None,
    ) -> Table:
        """Add grown animals all over the land, or on the land nearest to `at`. Gives their ids."""
        kind, first = self._species(species), self._rows_used()
        count = whole_number("count", count, 0, max(MAX_ANIMALS - len(self._living()), 0))
        groups = Group.table(1, 1)
        groups["kind"], groups["count"], groups["ring"] = kind, count, -1
        if at is not None:
            terrain = self.scenario.terrain
            if np.shape(at) != (2,) or not (
                0 <= at[0] <= terrain.width and 0 <= at[1] <= terrain.depth
            ):
                raise EcogymError(
                    f"at must be a point (x, y) from (0, 0) to ({terrain.width:g}, "
                    f"{terrain.depth:g}), not {at!r}."
                )
            groups["x"], groups["y"], groups["ring"] = *at, 0
        self._make_room(first + count)  # whatever can run out of memory comes before any change
        mix = self._mixes[kind] if decider is None else self._roster.enrol_mix(decider)
        lots, ids = self._draw_lots(count, mix), np.empty(count, self._worlds.animals["id"].dtype)
        self._worlds.add(self._worlds.everyone, groups)
        added = self._worlds.animals[first : first + count]
        added["decider"], added["sire"]["decider"], ids[:] = lots, lots, added["id"]
        self._take_in_changes()
        return ids

    @uninterrupted
    def remove(self, ids: int | Iterable[int]) -> None:
        """Take living animals out of the world. Their cause of death is `removal`.

        `ids` are those of `animals()`. Do not pass plants' ids: they are a series of their own,
        and would remove whichever animals have the same numbers.
        """
        given = np.array(list(ids) if isinstance(ids, Iterable) else [ids])
        if given.size and given.dtype.kind not in "iu":
            raise EcogymError(f"Ids are whole numbers, not {given.dtype}.")
        living = self._living()
        living_ids = self._worlds.animals["id"][living]
        if (missing := np.setdiff1d(given, living_ids)).size:
            raise EcogymError(f"No living animal has the id {missing[0]}. Nothing was removed.")
        remove_animals(self._worlds.tables, 0, living[np.isin(living_ids, given)])
        self._take_in_changes()

    @uninterrupted
    def set_decider(self, species: str, decider: Deciders) -> None:
        """Hand all animals of a species, and those spawned later, to a policy or a mix of them."""
        kind = self._species(species)
        if OUTSIDE in self._mixes[kind]:
            raise EcogymError(f"The animals of {species!r} are an environment's agents.")
        self._mixes[kind] = self._roster.enrol_mix(decider)
        self._deal(self._living(kind), self._mixes[kind])

    def render(self, size: int = 720) -> Table:
        """A picture of the world from above, as RGB, with the map `size` pixels across."""
        from ecogym.rendering.frames import draw_world

        return draw_world(self._worlds, 0, size=whole_number("size", size, 64, 8192))

    def digest(self) -> str:
        """A hash of the whole state. Equal digests mean equal futures, under equal deciders."""
        rules = self.scenario.model_dump(exclude={"description"})
        hasher = hashlib.sha256(json.dumps(rules).encode())
        for column in (self._worlds.columns() | self._statistics.columns()).values():
            hasher.update(column.tobytes())
        return hasher.hexdigest()

    def save(self, path: PathLike) -> None:
        """Write everything, the deciders too, to one file from which the run goes on exactly."""
        saves.write(path, saves.Parts(self._worlds, self._statistics, self._roster, self._mixes))

    @classmethod
    def load(
        cls, path: PathLike, policies: Mapping[str, PolicyLike] | None = None, *, threads: int = 1
    ) -> "Simulation":
        """Open a save. Deciders that were Python code must be given in `policies`, by name."""
        self = cls.__new__(cls)
        parts = saves.read(path, policies or {}, threads)
        self._worlds, self._statistics, self._roster, self._mixes = parts
        return self

    # The halves of a step, between which `ecogym.tasks.herd` reads the rows of the newly dead.

    def _advance(self) -> None:
        worlds, rows = self._worlds, self._rows_used()
        self._make_room(rows + int(worlds.tables.sites["unborn"][0]))
        worlds.prepare_tick(rows)
        decide(worlds, self._roster.policies, rows)
        worlds.tick(rows)
        self._statistics.take_in_events()

    def _tidy(self) -> Table | None:
        """Gives the new row of each old one, if rows moved."""
        tick = int(self._worlds.tables.sites["tick"][0])
        if tick % self.scenario.census_ticks == 0:
            self._statistics.take_census(self.time)
        return None if tick % SORT_INTERVAL else self._worlds.sort()

    def _hand_to_agents(self, kind: int) -> None:
        self._mixes[kind] = {OUTSIDE: 1.0}
        self._deal(self._living(kind), self._mixes[kind])

    def _has_deciders(self, species: str, deciders: Deciders) -> bool:
        return (
            copy.deepcopy(self._roster).enrol_mix(deciders) == self._mixes[self._species(species)]
        )

    def _species(self, name: str) -> int:
        names = list(self.scenario.species)
        return names.index(choose("species", name, names))

    def _rows_used(self) -> int:
        return int(self._worlds.tables.sites["animal_count"][0])

    def _living(self, kind: int | None = None) -> Table:
        """The rows of the living, of one species or of all."""
        animals = self._worlds.animals[: self._rows_used()]
        alive = animals["state"] != State.DEAD
        return np.flatnonzero(alive if kind is None else alive & (animals["species"] == kind))

    def _make_room(self, rows: int) -> None:
        capacity = self._worlds.capacity
        if rows > capacity.animals:
            if (living := sum(self._statistics.animal_counts())) > MAX_ANIMALS:
                raise EcogymError(
                    f"The animals have grown to {living:,}, above the limit of {MAX_ANIMALS:,}."
                )
            self._worlds.reserve(capacity._replace(animals=int(rows * _HEADROOM)))

    def _deal(self, rows: Table, mix: Mapping[int, float]) -> None:
        """Share the animals in `rows` among the deciders of `mix`."""
        animals = self._worlds.animals
        by_id, lots = rows[np.argsort(animals["id"][rows])], self._draw_lots(len(rows), mix)
        # Their unborn young must not bring back the decider that was replaced.
        animals["decider"][by_id] = animals["sire"]["decider"][by_id] = lots

    def _draw_lots(self, count: int, mix: Mapping[int, float]) -> Table:
        """A decider for each of `count` animals, in shares as exact as their number allows."""
        tick = int(self._worlds.tables.sites["tick"][0])
        shuffled = np.random.default_rng([self.seed, tick]).permutation(count)
        ends = np.rint(np.cumsum(list(mix.values())) * count).astype(int)
        lots = np.empty(count, self._worlds.animals["decider"].dtype)
        for decider, own in zip(mix, np.split(shuffled, ends[:-1]), strict=True):
            lots[own] = decider
        return lots

    def _take_in_changes(self) -> None:
        self._worlds.refresh(self._worlds.everyone)
        self._statistics.take_in_events()
        self._statistics.retake_census(self.time)
