"""One large world at work: its deciders, its statistics, and those who listen to it.

`Simulation` is its public face. Herds, recorders, evaluation and the viewer use it directly.
"""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ecogym.deciders.decisions import OUTSIDE, decide
from ecogym.deciders.roster import Deciders, Roster
from ecogym.errors import EcogymError, choose, whole_number
from ecogym.scenario.species import MAX_ANIMALS
from ecogym.simulation import founding
from ecogym.simulation.changing import take_on
from ecogym.simulation.statistics import Statistics
from ecogym.world.mechanisms.base import AbsentMechanism
from ecogym.world.records import Table
from ecogym.world.store import Store
from ecogym.world.tick import refresh, tick

SORT_INTERVAL = 64  # ticks
HEADROOM = 1.5


class Listener(NamedTuple):
    """Follows a world closely, as a recorder does. It must not change the world."""

    before_tick: Callable[[], None]
    take_events: Callable[[], None]  # no row has been sorted yet, so newcomers are the last
    take_change: Callable[[dict[str, Any]], None]  # with the fields of a recording's `Change`


class Engine:
    def __init__(
        self, worlds: Store, statistics: Statistics, roster: Roster, mixes: list[dict[int, float]]
    ) -> None:
        self.worlds, self.statistics, self.roster = worlds, statistics, roster
        self.mixes = mixes
        """For each species, the share of its newcomers that each decider gets."""
        self.listeners: list[Listener] = []
        self.callbacks: list[Callable[[], object]] = []
        self.unfinished = 0
        """How many ticks and changes were begun and not ended, as after a second Ctrl-C."""
        self._announcements = 0
        self._answering: list[Callable[[], object]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        """Nobody listens to a copy."""
        return Engine, (self.worlds, self.statistics, self.roster, self.mixes)

    @property
    def time(self) -> float:
        return float(self.worlds.tables.sites["time"][0])

    @property
    def rows_used(self) -> int:
        return int(self.worlds.tables.sites["animal_count"][0])

    def species_number(self, name: str) -> int:
        names = list(self.worlds.scenario.species)
        return names.index(choose("species", name, names))

    def living(self, kind: int | None = None) -> Table:
        """The rows of the living, of one species or of all."""
        rows = self.worlds.living_in(self.worlds.everyone)
        return rows if kind is None else rows[self.worlds.animals["species"][rows] == kind]

    def row_of(self, id: int) -> int:
        """Of a living animal, whose id a user gave."""
        rows, own = self.living(), whole_number("id", id, 0)
        if not len(rows := rows[self.worlds.animals["id"][rows] == own]):
            raise EcogymError(f"No living animal has the id {own}.")
        return int(rows[0])

    def make_room(self, rows: int) -> None:
        capacity = self.worlds.capacity
        if rows > capacity.animals:
            if (living := sum(self.statistics.animal_counts())) > MAX_ANIMALS:
                raise EcogymError(
                    f"The animals have grown to {living:,}, above the limit of {MAX_ANIMALS:,}."
                )
            self.worlds.reserve(capacity._replace(animals=int(rows * HEADROOM)))

    # A step is `advance`, `tidy` and `announce`. After the first, the newly dead still have rows.

    def advance(self) -> None:
        worlds, rows = self.worlds, self.rows_used
        for declared in worlds.declared:
            if isinstance(declared.mechanism, AbsentMechanism):
                raise declared.mechanism.error("Give it again in mechanisms=[...].")
        for listener in self.listeners:
            listener.before_tick()
        self.make_room(rows + int(worlds.tables.sites["unborn"][0]))
        worlds.prepare_tick()
        decide(worlds, self.roster.policies, rows)
        self.unfinished += 1
        tick(worlds, worlds.everyone, rows)
        self._take_in_events()
        if worlds.scenario.changes:
            self.make_scheduled_changes()

    def tidy(self) -> Table | None:
        """Gives the new row of each old one, if rows moved."""
        ticks = int(self.worlds.tables.sites["tick"][0])
        if ticks % self.worlds.scenario.census_ticks == 0:
            self.statistics.take_census(self.time)
        new_rows = None if ticks % SORT_INTERVAL else self.worlds.sort()
        self.unfinished -= 1
        return new_rows

    def announce(self) -> None:
        """Call the user's listeners. Then raise the error of a mechanism that has failed."""
        failures, self.worlds.failures = self.worlds.failures, []
        self._announcements += 1
        this_one = self._announcements
        for callback in tuple(self.callbacks):
            if self._announcements != this_one:
                break  # a listener has changed the world, and the rest have been told of that
            if callback not in self._answering:
                self._answering.append(callback)
                try:
                    callback()
                finally:
                    self._answering.pop()
        if failures:
            raise failures[0]

    def announce_without_events(self) -> None:
        """The latest events are old news, which a listener must not count again."""
        counts, announcements = self.worlds.tables.sites["event_count"], self._announcements
        count, counts[0] = counts[0], 0
        try:
            self.announce()
        finally:
            if self._announcements == announcements + 1:
                counts[0] = count

    def _take_in_events(self) -> None:
        self.statistics.take_in_events()
        for listener in self.listeners:
            listener.take_events()

    # Changes from outside

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Around a change that leaves its own events, and is refused whole or made whole."""
        self.unfinished += 1
        try:
            yield
        except (EcogymError, MemoryError):
            self.unfinished -= 1
            raise
        refresh(self.worlds, self.worlds.everyone)
        self._take_in_events()
        self.statistics.retake_census(self.time)
        self.unfinished -= 1
        self.announce()

    def note(self, action: str, kind: str = "", count: int = 0, **details: Any) -> None:
        change = {"time": self.time, "action": action, "species": kind, "count": count, **details}
        for listener in self.listeners:
            listener.take_change(change)

    def make_scheduled_changes(self) -> None:
        """They are a part of the tick that reaches their time, and leave its events alone."""
        scenario = self.worlds.scenario
        if due := scenario.due(self.time):
            take_on(self.worlds, scenario.at(self.time))
            refresh(self.worlds, self.worlds.everyone)
            for change in due:
                self.note("change", settings=change.model_dump(mode="json", exclude={"at"}))

    # Deciders

    def enrol(self, deciders: Deciders) -> dict[int, float]:
        return self.roster.enrol_for(deciders, self.worlds.scenario)

    def hand_over(self, kind: int, mix: dict[int, float]) -> None:
        """Share a species' animals, and those spawned later, among the deciders of `mix`."""
        founding.hand_over(self.worlds, kind, mix)
        self.mixes[kind] = mix

    def hand_to_agents(self, species: str) -> None:
        self.hand_over(self.species_number(species), {OUTSIDE: 1.0})

    def has_deciders(self, species: str, deciders: Deciders) -> bool:
        mix = copy.deepcopy(self.roster).enrol_mix(deciders)
        return mix == self.mixes[self.species_number(species)]
