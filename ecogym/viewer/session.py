"""Watching a world: what is in sight, what is selected, and the changes that the user makes."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np

from ecogym.deciders.loading import PolicyLike
from ecogym.errors import EcogymError, choose, whole_number
from ecogym.simulation.simulation import Simulation
from ecogym.simulation.views import Columns, event_columns
from ecogym.viewer.history import History, by_kind
from ecogym.viewer.pilot import Pilot
from ecogym.viewer.player import Player
from ecogym.viewer.scene.overlays import Overlay, Tiling
from ecogym.viewer.senses import Glimpse, glimpse
from ecogym.viewer.shows import Live, Replay, Sight, WorldShow
from ecogym.viewer.tracks import Tracks
from ecogym.world.codes import NOBODY
from ecogym.world.records import Table

PER_HECTARE = "per hectare"
_UNITS = {"height": "m", "light": "of full sun", "soil": "of the richest"}
_UNITS["fertility"] = "× fresh soil"


class Selection(NamedTuple):
    id: int
    is_plant: bool = False


class Session(Player[WorldShow]):
    """Only `spawn`, `cull`, `remove_selected`, `set_decider` and the pilot change the world."""

    def __init__(self, show: WorldShow) -> None:
        super().__init__(show)
        self.tracks = Tracks()
        self.selection: Selection | None = None
        self.fate = ""
        """How the selected animal died, if that was seen."""
        self.changes: list[tuple[float, str]] = []
        self.pilot = Pilot(show) if isinstance(show, Live) else None
        self.history: History | None = None
        self._unsampled: list[int] = []
        self._sight: tuple[int, Sight] | None = None
        self.stand_ins: set[str] = set()
        """The names of the sensors to show for an animal whose policy lacks them."""
        self._glimpse: tuple[int, Glimpse] | None = None
        self._episode: int | None = None
        self._maps = [name for name, values in show.maps().items() if values.dtype.kind == "f"]
        if isinstance(show, Live):
            self.history = History(show.worlds, show.simulation.statistics(), self._tiling)
        elif isinstance(show, Replay):
            self.history = History(show.worlds, show.recording.statistics(), self._tiling)
            self.history.sample(show.simulation)
            self._unsampled = [it for it in range(show.length) if it != show.position]
            inherited = show.recording.origin["changes"] if show.recording.origin else []
            times = {change["time"] for change in (*inherited, *show.recording.changes)}
            self.history.change_times = sorted(times)
        self._take_in_step()

    def step(self) -> None:
        super().step()
        self._take_in_step()

    def advance(self, seconds: float) -> None:
        super().advance(seconds)
        if self._unsampled and self.history and isinstance(self.show, Replay):
            # One snapshot at a time, so that a long recording opens at once.
            self.history.sample(self.show.recording.snapshot(self._unsampled.pop(0)))

    def _take_in_step(self) -> None:
        show = self.show
        if show.episode != self._episode:
            self._episode = show.episode
            self.tracks.clear()
            self.select(None if show.star is None else Selection(show.star))
        if show.is_continuous:
            self.tracks.take_in(show.worlds)
            self._note_fate()
        if self.history and isinstance(show, Live):
            self.history.follow(show.simulation)
        if self.pilot:
            self.pilot.steer()

    def _note_fate(self) -> None:
        chosen = self.selection
        if chosen and not (chosen.is_plant or self.fate) and self.show.row_of(chosen.id) is None:
            events = event_columns(self.show.worlds)
            for cause in events["cause"][
                (events["subject"] == chosen.id) & (events["cause"] != "")
            ]:
                self.fate = f"died of {cause}"

    # Looking

    @property
    def sight(self) -> Sight:
        if self._sight is None or self._sight[0] != self.version:
            self._sight = self.version, self.show.sight()
        return self._sight[1]

    @property
    def glimpse(self) -> Glimpse:
        """What the rays and grids of the selected animal show."""
        if self._glimpse is None or self._glimpse[0] != self.version:
            chosen, seen = self.selection, Glimpse([], [], [])
            row = None if chosen is None or chosen.is_plant else self.show.row_of(chosen.id)
            if row is not None and not self.show.worlds.animals["anchored"][row]:
                seen = glimpse(self.show, row, self.stand_ins)
            self._glimpse = self.version, seen
        return self._glimpse[1]

    def show_stand_in(self, name: str, is_shown: bool) -> None:
        self.stand_ins = self.stand_ins | {name} if is_shown else self.stand_ins - {name}
        self.version += 1

    def select(self, selection: Selection | None) -> None:
        if self.pilot and selection != self.selection:
            self.pilot.release()
        self.selection, self.fate = selection, ""
        self.version += 1

    def select_animal(self, id: int) -> None:
        if self.show.row_of(id) is None:
            raise EcogymError(f"No living animal has the id {id}.")
        self.select(Selection(id))

    def select_parent(self, which: str) -> None:
        """The `mother` or `father` of the selected animal, or the `parent` of a plant."""
        if (found := self.selected()) is None or which not in found[0]:
            return
        columns, row = found
        if (id := int(columns[which][row])) == NOBODY:
            raise EcogymError(f"It was placed in the world, and has no {which}.")
        if id not in columns["id"]:
            raise EcogymError(f"Its {which}, {id}, is dead.")
        self.select(Selection(id, columns is self.sight.plants))

    def select_next(self, kind: str) -> None:
        """The member of a kind with the next higher id, or else its first."""
        columns, own = self._members(kind)
        ids, is_plant = np.sort(columns["id"][own]), columns is self.sight.plants
        if not len(ids):
            raise EcogymError(f"No {kind} is alive.")
        after = ids[ids > self.selection.id] if self.selection else ids
        self.select(Selection(int(after[0] if len(after) else ids[0]), is_plant))

    def selected(self) -> tuple[Columns, int] | None:
        """The table that the selected one is in and its row there, if it is alive."""
        if self.selection is None:
            return None
        columns = self.sight.plants if self.selection.is_plant else self.sight.animals
        rows = np.flatnonzero(columns["id"] == self.selection.id)
        return (columns, int(rows[0])) if len(rows) else None

    def deciders(self) -> dict[str, str]:
        """For each species, how many of its animals each decider has."""
        animals, found = self.sight.animals, {}
        for species in self.show.scenario.species:
            counts = Counter(animals["decider"][animals["species"] == species].tolist())
            found[species] = ", ".join(f"{name} × {it:,}" for name, it in sorted(counts.items()))
        return found

    def overlays(self) -> dict[str, Callable[[], Overlay]]:
        """What can be laid over the land, by name."""
        found: dict[str, Callable[[], Overlay]] = {it: partial(self._map, it) for it in self._maps}
        for kind in self.show.scenario.kinds:
            found[f"{kind}, now"] = partial(self._heat_now, kind)
            if self.history:
                found[f"{kind}, overall"] = partial(self._heat_overall, self.history, kind)
        return found

    @property
    def _tiling(self) -> Tiling:
        return Tiling.of(self.show.worlds)

    def _map(self, name: str) -> Overlay:
        return Overlay(self._tiling.means(self.show.maps()[name]), _UNITS.get(name, ""))

    def _heat_now(self, kind: str) -> Overlay:
        columns, own = self._members(kind)
        return Overlay(self._tiling.density(columns["x"][own], columns["y"][own]), PER_HECTARE)

    def _heat_overall(self, history: History, kind: str) -> Overlay:
        return Overlay(history.heat(kind), PER_HECTARE)

    def _members(self, kind: str) -> tuple[Columns, Table]:
        members = dict(by_kind(self.show.scenario, self.sight.animals, self.sight.plants))
        return members[choose("kind", kind, members)]

    # Changing

    @property
    def _simulation(self) -> Simulation:
        if not isinstance(self.show, Live):
            raise EcogymError("Only a running simulation can be changed.")
        return self.show.simulation

    @contextmanager
    def _changing(self) -> Iterator[Simulation]:
        simulation = self._simulation
        assert self.history is not None
        with self.history.changing(simulation):
            yield simulation

    def spawn(self, species: str, count: int, at: tuple[float, float] | None = None) -> None:
        with self._changing() as simulation:
            added = simulation.spawn(species, count, at=at)
        self._note(f"added {len(added)} × {species}")

    def cull(self, species: str, count: int) -> None:
        """Remove so many of a species, drawn by lot, or as many as there are."""
        simulation, animals = self._simulation, self.sight.animals
        species = choose("species", species, simulation.scenario.species)
        lot = np.random.default_rng([simulation.seed, len(self.changes)])
        ids = lot.permutation(animals["id"][animals["species"] == species])
        ids = ids[: whole_number("count", count, 0)]
        with self._changing():
            simulation.remove(ids)
        self._note(f"removed {len(ids)} × {species}")

    def remove_selected(self) -> None:
        id = self._selected_animal()
        with self._changing() as simulation:
            simulation.remove(id)
        self._note(f"removed animal {id}")

    def set_decider(self, species: str, decider: PolicyLike) -> None:
        with self._changing() as simulation:
            if self.pilot:
                self.pilot.release()
            simulation.set_decider(species, decider)
        self._note(f"handed {species} to {getattr(decider, 'name', decider)}")

    def take_control(self) -> None:
        id = self._selected_animal()
        if self.pilot is None:
            raise EcogymError("Only a running simulation can be changed.")
        self.pilot.take(id)
        self._note(f"took control of animal {id}")

    def _selected_animal(self) -> int:
        if self.selection is None or self.selection.is_plant or self.selected() is None:
            raise EcogymError("Select a living animal first.")
        return self.selection.id

    def _note(self, change: str) -> None:
        self.changes.append((self.show.time, change))
        self._note_fate()
        if self.pilot:
            self.pilot.steer()
        self.version += 1
