"""A mechanism as a batch of worlds holds it: its tables, and its entries into the tick."""

from typing import TYPE_CHECKING

from ecogym.world.columns import Column
from ecogym.world.records import Table

if TYPE_CHECKING:
    from ecogym.world.store import Capacity, Store


class Plugin:
    """The base of the built-in mechanisms, and of the adapter of a user's `Mechanism`.

    A store makes its plugins anew whenever it grows or its scenario changes. So a plugin keeps
    state only in tables from `Store.add_table`, which the store grows, sorts, copies and saves.
    What it takes from the scenario's numbers goes through `Store.add_rules`. `numbers` are the
    worlds concerned.
    """

    map_names: tuple[str, ...] = ()
    """Of its `maps`, which a user's mechanism may then not take."""

    def __init__(self) -> None:
        self.animal_columns: dict[str, Column] = {}
        self.plant_columns: dict[str, Column] = {}
        self.pedigree_columns: list[str] = []
        """Those of `animal_columns` that a recording keeps of each newcomer."""

    def room_for_tick(self, worlds: "Store") -> "Capacity":
        """The capacity with which the next tick cannot run out of rows."""
        return worlds.capacity

    def maps(self, worlds: "Store", number: int) -> dict[str, Table]:
        """What it adds to the maps of one world."""
        return {}

    # The entries into the tick, in its order. See `ecogym.world.tick`.

    def before_tick(self, worlds: "Store", numbers: Table) -> None: ...

    def restrain(self, worlds: "Store", numbers: Table) -> None: ...

    def after_moving(self, worlds: "Store", numbers: Table) -> None: ...

    def after_settling(self, worlds: "Store", numbers: Table) -> None: ...

    def on_birth(self, worlds: "Store", numbers: Table) -> None: ...

    def after_tick(self, worlds: "Store", numbers: Table) -> None: ...

    def after_sensing(self, worlds: "Store", numbers: Table) -> None: ...

    # What happens between ticks.

    def on_reset(self, numbers: Table) -> None:
        """These worlds begin another episode."""

    def on_land(self, worlds: "Store", numbers: Table) -> None:
        """The land is new, has been loaded, or has other settings."""

    def on_arrival(
        self, worlds: "Store", numbers: Table, first_animals: Table, first_plants: Table
    ) -> None:
        """Animals and plants from these ids on, one for each of `numbers`, were just placed."""

    def on_genes(self, rows: Table) -> None:
        """The genes of these animals, or their species' constants, were changed from outside."""

    def on_rules(self, worlds: "Store") -> None:
        """The scenario of a single world has changed."""

    def on_water(self, worlds: "Store", numbers: Table) -> None:
        """The water of these worlds has risen or fallen."""

    def before_refresh(self, worlds: "Store", numbers: Table) -> None:
        """Something was changed from outside, and the animals are about to sense it."""

    def after_sort(self, worlds: "Store", number: int, new_rows: Table) -> None:
        """The animals of one world have moved to other rows, with their tables."""
