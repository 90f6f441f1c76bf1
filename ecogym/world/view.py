"""What a user's mechanism or sensor is given: the worlds, through names and NumPy arrays."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ecogym.errors import EcogymError, choose, whole_number
from ecogym.jit.decorators import kernel
from ecogym.scenario.scenario import Scenario
from ecogym.world import editing
from ecogym.world.chance import Purpose, branch, key_for, uniform
from ecogym.world.codes import HALF_DISTANCE, NOBODY, Happening
from ecogym.world.columns import Column, of_cells, of_worlds
from ecogym.world.records import Table
from ecogym.world.rows import OVER, Call, Rows, Write, require_agreement
from ecogym.world.space.pairs import Pairs, find_pairs

if TYPE_CHECKING:
    from ecogym.world.store import Store

Places: TypeAlias = Rows | Mapping[str, ArrayLike]
"""A table, or a dict of `"world"`, `"x"` and `"y"`."""


class WorldView:
    """The `world` of a `Mechanism`'s hooks and of `Sensor.observe`. It lasts for that one call.

    It spans every world that is stepping: one in a `Simulation`, and many in a vector env. Tables
    such as `animals` have a column `"world"`, which indexes arrays such as `time`. Writes, kills
    and removals are checked and take effect when the hook returns. A sensor can only read.

    ecogym makes these views, and your code only receives them.

    Args:
        worlds: The state of all the worlds.
        numbers: The worlds that are stepping.
        user: The name of the hook or sensor, which keeps its random numbers apart from others'.
        is_writable: True for a mechanism, and false for a sensor.
        arrived: The rows of the animals that were just placed.

    Example:
        >>> class Plague(ecogym.Mechanism):
        ...     causes = ("plague",)
        ...
        ...     def after_tick(self, world):
        ...         animals = world.animals
        ...         contacts = world.neighbours(animals, 5).sum()
        ...         risk = 0.01 * contacts * world.scenario.tick
        ...         world.kill(world.random(animals) < risk, cause="plague")
        >>> sim = ecogym.Simulation("glade", mechanisms=[Plague()])
        >>> sim.run("1min")
        >>> sim.statistics()["species"]["rabbit"]["deaths"]["plague"] > 0
        True
    """

    def __init__(
        self,
        worlds: Store,
        numbers: Table,
        user: str,
        *,
        is_writable: bool = False,
        arrived: Table | None = None,
    ) -> None:
        self._worlds, self._numbers, self._user, self._arrived = worlds, numbers, user, arrived
        self._locked = "" if is_writable else "A sensor can only read."
        self._call = Call()
        self._tables: dict[str, Rows] = {}
        self._draws: dict[str, int] = Counter()
        self._deaths: list[tuple[Table, int]] = []
        self._uprooted: list[tuple[Table, bool]] = []
        self._writes: list[Write] = []

    # Tables

    @property
    def animals(self) -> Rows:
        """The living, in no particular order, with the columns of `Simulation.animals`."""
        if "animals" not in self._tables:
            self._tables["animals"] = self._animals_in(self._worlds.living_in(self._numbers))
        return self._tables["animals"]

    @property
    def arrived(self) -> Rows:
        """In `on_arrival`, the animals that were just placed. Elsewhere it is empty."""
        if "arrived" not in self._tables:
            rows = np.empty(0, np.int64) if self._arrived is None else self._arrived
            self._tables["arrived"] = self._animals_in(rows)
        return self._tables["arrived"]

    @property
    def newborn(self) -> Rows:
        """The animals that this tick has brought forth. In an arena the young leave at once."""
        return self._of_births("newborn", "subject_row")

    @property
    def mothers(self) -> Rows:
        """The mother of each of `newborn`, in the same order, with the size of her `"litter"`.

        A mother of several is listed for each of them, and a write to her rows counts once.
        """
        return self._of_births("mothers", "other_row")

    def _of_births(self, name: str, field: str) -> Rows:
        worlds = self._worlds
        if self._locked and name not in self._tables:
            raise EcogymError(f"world.{name} is for a mechanism's hooks.")
        if name not in self._tables:
            events, width = worlds.tables.events.reshape(-1), worlds.tables.events.shape[1]
            rows = worlds.rows_in("events", self._numbers)
            rows = rows[events["happening"][rows] == Happening.BIRTH.value]
            rows = rows[events["subject_row"][rows] != NOBODY]
            animals = rows // width * worlds.capacity.animals + events[field][rows]
            self._tables[name] = table = self._animals_in(animals)
            if name == "mothers":
                litter = Column(lambda rows: np.bincount(animals)[rows])
                table._columns = {"litter": litter, **table._columns}
        return self._tables[name]

    def _animals_in(self, rows: Table) -> Rows:
        columns, capacity = self._worlds.animal_columns, self._worlds.capacity.animals
        return Rows(self._call, "animals", columns, rows, capacity, self._locked)

    @property
    def plants(self) -> Rows:
        """The standing plants, with the columns of `Simulation.plants`."""
        if "plants" not in self._tables:
            worlds = self._worlds
            rows = worlds.standing_in(self._numbers)
            self._add("plants", worlds.plant_columns, rows, worlds.capacity.plants)
        return self._tables["plants"]

    @property
    def cells(self) -> Rows:
        """The cells of every world's land, with the `x` and `y` of their centres, and each map.

        Those of a world lie together, row by row from the south-west. In a batch, what is written
        to a world that is not stepping is dropped.
        """
        if "cells" not in self._tables:
            worlds = self._worlds
            rows = worlds.rows_in("cells", worlds.everyone)
            self._add("cells", of_cells(worlds), rows, worlds.capacity.cells)
        return self._tables["cells"]

    @property
    def worlds(self) -> Rows:
        """A row for every world, in the order of their numbers, with mechanisms' `world_columns`.

        In a batch, what is written to a world that is not stepping is dropped.
        """
        if "worlds" not in self._tables:
            self._add("worlds", of_worlds(self._worlds), self._worlds.everyone, 1)
        return self._tables["worlds"]

    def _add(self, what: str, columns: Mapping[str, Column], rows: Table, capacity: int) -> None:
        self._tables[what] = Rows(self._call, what, columns, rows, capacity, self._locked)

    @property
    def events(self) -> Rows:
        """What has happened in this tick so far, with the columns of `Simulation.events`.

        `"subject_row"` and `"other_row"` are positions in `animals`, or -1 for the dead.
        """
        if "events" not in self._tables:
            worlds = self._worlds
            rows, width = worlds.rows_in("events", self._numbers), worlds.tables.events.shape[1]
            columns = worlds.event_columns | {
                f"{role}_row": self._position_of(role) for role in ("subject", "other")
            }
            self._tables["events"] = Rows(
                self._call, "events", columns, rows, width, "Events can only be read."
            )
        return self._tables["events"]

    def _position_of(self, role: str) -> Column:
        worlds = self._worlds

        def read(rows: Table) -> Table:
            lives = self.animals["id"] * worlds.count + self.animals["world"]
            wanted = worlds.event_columns[role].read(rows) * worlds.count
            wanted += rows // worlds.tables.events.shape[1]
            if not len(lives):
                return np.full(len(rows), NOBODY)
            order = lives.argsort()
            positions = order.take(lives.searchsorted(wanted, sorter=order), mode="clip")
            return np.where(lives[positions] == wanted, positions, NOBODY)

        return Column(read)

    # The clock and the land

    @property
    def scenario(self) -> Scenario:
        """The rules of these worlds. `scenario.tick` is the length of a tick in seconds.

        To read a setting in which they differ is an error. See `scenario_of`.
        """
        return self._worlds.shared_scenario()

    def scenario_of(self, world: int) -> Scenario:
        """The rules of one world, with what `randomise` drew and the changes made since.

        Args:
            world: The world's number.

        Returns:
            Its scenario.

        Example:
            >>> class Census(ecogym.Mechanism):
            ...     def on_start(self, world):
            ...         print(world.scenario_of(0).species["wolf"].count)
            >>> sim = ecogym.Simulation("glade", mechanisms=[Census()])
            6
        """
        return self._worlds.scenario_of(whole_number("world", world, 0, self._worlds.count - 1))

    @property
    def time(self) -> Table:
        """The seconds since its start, for each world."""
        return self._worlds.tables.sites["time"].copy()

    @property
    def width(self) -> Table:
        """The metres from west to east, for each world."""
        return self._length("columns")

    @property
    def depth(self) -> Table:
        """The metres from south to north, for each world."""
        return self._length("rows")

    def _length(self, cells: str) -> Table:
        metres: Table = self._worlds.tables.sites[cells] * self._worlds.tables.sites["cell_size"]
        return metres

    def maps(self, world: int = 0) -> Mapping[str, Table]:
        """The maps of one world, for reading. They are written through `cells`.

        Args:
            world: The world's number.

        Returns:
            Each map by name, as in `Simulation.maps`.

        Example:
            >>> class Survey(ecogym.Mechanism):
            ...     def on_start(self, world):
            ...         print(world.maps(0)["height"].shape)
            >>> sim = ecogym.Simulation("glade", mechanisms=[Survey()])
            (95, 95)
        """
        found = self._worlds.maps(range(self._worlds.count)[world])
        for values in found.values():
            values.flags.writeable = False
        return MappingProxyType(found)

    def map_at(self, name: str, places: Places) -> Table:
        """Read a map under some places. Off the map, its edge counts.

        Args:
            name: A built-in map, such as `"height"`, or one that a mechanism declares.
            places: A table, or a dict of `"world"`, `"x"` and `"y"`.

        Returns:
            A value for each place.

        Example:
            >>> class Altitude(ecogym.Sensor):
            ...     names = ("altitude",)
            ...
            ...     def observe(self, world, animals):
            ...         return world.map_at("height", animals)[:, None] / 12
            >>> ecogym.make("RabbitSteering-v0", observation=["classic", Altitude()]).reset(seed=0)
        """
        worlds, (numbers, x, y) = self._worlds, self._places(places)
        maps = {name: it for name, it in of_cells(worlds).items() if name not in ("x", "y")}
        rows = numbers * worlds.capacity.cells + worlds.cells_under(numbers, x, y)
        return maps[name if name in maps else choose("map", name, maps)].read(rows)

    def cell_of(self, places: Places) -> Table:
        """Find the cell under each of some places.

        Args:
            places: A table, or a dict of `"world"`, `"x"` and `"y"`.

        Returns:
            For each place, a position in `cells`.

        Example:
            >>> class Tracks(ecogym.Mechanism):
            ...     maps = {"trodden": bool}
            ...
            ...     def after_tick(self, world):
            ...         world.cells["trodden"][world.cell_of(world.animals)] = True
            >>> ecogym.Simulation("glade", mechanisms=[Tracks()]).run(5)
        """
        sites, (numbers, x, y) = self._worlds.tables.sites, self._places(places)
        counts = sites["rows"].astype(np.int64) * sites["columns"]
        cells: Table = (counts.cumsum() - counts)[numbers] + self._worlds.cells_under(numbers, x, y)
        return cells

    def bearing(self, animals: Rows, x: ArrayLike, y: ArrayLike) -> Table:
        """Work out how each animal would observe a point, as the built-in sensors do.

        Args:
            animals: The observers.
            x: The metres east of one point, or of a point for each animal. NaN is for nothing.
            y: Likewise the metres north.

        Returns:
            A row for each animal, with three columns: ahead and left, which are a unit vector in
            the animal's own frame, and the distance d as d / (d + 10 m). Nothing is 0, 0 and 1.

        Example:
            >>> class Beacon(ecogym.Sensor):
            ...     names = ("beacon_ahead", "beacon_left", "beacon_distance")
            ...
            ...     def observe(self, world, animals):
            ...         return world.bearing(animals, 20, 20)
            >>> ecogym.make("RabbitSteering-v0", observation=["classic", Beacon()]).reset(seed=0)
        """
        gap = np.subtract(x, animals["x"]) + 1j * np.subtract(y, animals["y"])
        distance = abs(gap)
        facing = np.exp(1j * (np.angle(gap) - animals["heading"])) * (distance > 0)
        seen = np.column_stack([facing.real, facing.imag, distance / (distance + HALF_DISTANCE)])
        return np.where(np.isnan(distance)[:, None], [0, 0, 1], seen)

    def _places(self, places: Places) -> tuple[Table, ...]:
        if isinstance(places, Rows):
            self._require_own(places)
        elif not (isinstance(places, Mapping) and {"world", "x", "y"} <= places.keys()):
            raise EcogymError(
                'Places are a table, such as world.animals, or a dict of "world", "x" and "y".'
            )
        numbers, x, y = np.broadcast_arrays(*(places[it] for it in ("world", "x", "y")))
        count = self._worlds.count
        if numbers.dtype.kind not in "iu" or ((numbers < 0) | (numbers >= count)).any():
            raise EcogymError(f"The number of a world is a whole number from 0 to {count - 1}.")
        if not (np.isfinite(x).all() and np.isfinite(y).all()):
            raise EcogymError("A place cannot be NaN or infinite.")
        return numbers.astype(np.int64, copy=False), x, y

    # Chance and neighbours

    def random(self, rows: Rows | None = None, stream: str = "") -> Table:
        """Draw uniform numbers that repeat with the world's seed.

        Each follows from the world's seed, the tick, the row's id, and how many draws this hook
        has made before.

        Args:
            rows: A table of animals, plants or cells. By default the worlds.
            stream: A name for a draw that is made only sometimes, so that it does not shift the
                later ones.

        Returns:
            A number in [0, 1) for each row.
        """
        sites = self._worlds.tables.sites
        rows = self.worlds if rows is None else rows
        if not isinstance(rows, Rows) or rows._what == "events":
            raise EcogymError("world.random takes a table of animals, plants or cells, or nothing.")
        self._require_own(rows)
        what, numbers = rows._what, rows["world"]
        ids = rows["id"] if what in ("animals", "plants") else rows._rows % rows._capacity
        self._draws[stream] += 1
        salt = zlib.crc32(f"{self._user}.{what}.{stream}".encode())
        drawn = np.empty(len(ids))
        _draw(sites, numbers.copy(), ids.copy(), salt, self._draws[stream], drawn)
        return drawn

    def neighbours(self, rows: Places, radius: ArrayLike, others: Places | None = None) -> Pairs:
        """Find the pairs of things in one world that are near each other.

        Hills and trees hide nothing here, and nothing is its own neighbour.

        Args:
            rows: A table, or a dict of `"world"`, `"x"` and `"y"`.
            radius: The metres to look: one number, or one for each of `rows`.
            others: What to look for, given as `rows` are. By default all the living animals.

        Returns:
            `own`, `other` and `distance`, with an entry for each pair. Its `sum()` counts the
            neighbours of each row, and `sum(others["energy"])` adds up a column over them.
        """
        others = self.animals if others is None else others
        own, rest = (
            np.array([*map(np.ravel, places), np.full(places[0].size, mark)], np.float64)
            for places, mark in ((self._places(rows), -1), (self._places(others), -2))
        )
        if isinstance(rows, Rows) and isinstance(others, Rows) and rows._what == others._what:
            own[3], rest[3] = rows._rows, others._rows
        radii, count = np.asarray(radius, np.float64), own.shape[1]
        if radii.shape not in ((), (count,)) or not (radii >= 0).all():
            raise EcogymError("radius must be a number of at least 0, or one for each row.")
        return find_pairs(own, rest, np.full(count, radii))

    # Deaths and removals

    def kill(self, which: Rows | ArrayLike, cause: str) -> None:
        """End some animals' lives, when the hook returns.

        Args:
            which: A flag for each of `animals`, or a table of them.
            cause: One of a mechanism's `causes`, or of `ecogym.CAUSES`.
        """
        if self._arrived is not None:
            raise EcogymError(
                "No animal can die in on_start or on_arrival. Kill it in before_tick."
            )
        causes = self._worlds.causes
        code = causes.index(cause if cause in causes else choose("cause", cause, causes))
        if len(rows := self._chosen(which, "animals")):
            self._deaths.append((rows, code))

    def remove_plants(self, which: Rows | ArrayLike, *, regrow: bool = False) -> None:
        """Take plants away, when the hook returns.

        Args:
            which: A flag for each of `plants`, or a table of them.
            regrow: Whether those of a kind that regrows come back, as if they had been eaten.

        Example:
            >>> class Blight(ecogym.Mechanism):
            ...     def after_tick(self, world):
            ...         world.remove_plants(world.random(world.plants) < 0.01, regrow=True)
            >>> ecogym.Simulation("glade", mechanisms=[Blight()]).run(5)
        """
        if len(rows := self._chosen(which, "plants")):
            self._uprooted.append((rows, bool(regrow)))

    def _chosen(self, which: Rows | ArrayLike, what: str) -> Table:
        if self._locked:
            raise EcogymError(self._locked)
        if not isinstance(which, Rows):
            table: Rows = getattr(self, what)
            if (flags := np.asarray(which)).dtype != bool and flags.size:
                raise EcogymError(
                    f"Choose {what} by a bool array or by a table, not by {flags.dtype}. "
                    f"For positions, pass world.{what}[positions]."
                )
            rows: Table = table._rows[table._positions(flags)]
            return rows
        if which._what != what:
            raise EcogymError(f"Expected a table of {what}, not of {which._what}.")
        self._require_own(which)
        return which._rows

    def _require_own(self, *tables: Rows) -> None:
        if any(table._call is not self._call for table in tables):
            raise EcogymError(f"That table is from another call. {OVER}")

    # What the caller of a hook does afterwards

    def _check(self) -> None:
        self._writes = [
            it for table in self._tables.values() for it in table._changes(self._numbers)
        ]

        if self._tables.keys() & {"arrived", "newborn", "mothers"}:
            require_agreement(self._writes)

    def _apply(self) -> None:
        worlds = self._worlds
        # Genes come first: what follows from them must not undo a write of its own.
        for is_gene in (True, False):
            writes = [it for it in self._writes if (it.column.settle is editing.express) == is_gene]
            for _, column, rows, values in writes:
                assert column.write
                column.write(rows, values)
            for _, column, rows, _ in writes:
                if column.settle:
                    column.settle(worlds, rows)
        for rows, cause in self._deaths:
            editing.kill(worlds.tables, rows, cause)
        for rows, regrow in self._uprooted:
            editing.uproot(worlds.tables, rows, regrow)

    def _close(self) -> None:
        self._locked, self._call.is_over = OVER, True
        for table in self._tables.values():
            table._lock()


@kernel
def _draw(sites: Table, numbers: Table, ids: Table, salt: int, draw: int, out: Table) -> None:
    for slot in range(len(out)):
        key = key_for(sites[numbers[slot]], ids[slot], Purpose.MECHANISM)
        out[slot] = uniform(branch(key, salt), draw)
