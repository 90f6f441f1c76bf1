"""The named columns of animals, plants, cells and events, as users and their mechanisms see them.

Rows count across all worlds: world * capacity + the row within that world.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.errors import EcogymError
from ecogym.scenario.scenario import Scenario
from ecogym.world import editing
from ecogym.world.codes import GENE_NAMES, NOBODY, Attitude, Gene, Ground, Happening, State, names
from ecogym.world.records import Table

if TYPE_CHECKING:
    from ecogym.world.store import Store

FASTEST = 1000.0  # m/s

_STORES = {"energy": Gene.MAX_ENERGY, "hydration": Gene.MAX_HYDRATION, "urge": Gene.MAX_URGE}
_HISTORY = ("pregnant", "distance_travelled", "born_at", "generation", "mother", "father")
_OF_EVENTS = ("subject", "other", "second", "amount", "waste", "x", "y", "age", "generation")


class Column(NamedTuple):
    read: Callable[[Table], Table]  # from rows, a new array
    write: Callable[[Table, Table], None] | None = None  # rows, and their checked values
    check: Callable[[Table, Table], None] | None = None  # refuses values that rules cannot take
    settle: Callable[["Store", Table], None] | None = None  # what follows, once all are written


def named(codes: Table, choices: Sequence[str], negative: str = "") -> NDArray[np.str_]:
    return np.array([*choices, negative]).take(codes)


def readable(values: Table) -> Column:
    return Column(values.__getitem__)


def writable(values: Table) -> Column:
    return Column(values.__getitem__, values.__setitem__)


def coded(codes: Table, choices: Sequence[str]) -> Column:
    return Column(lambda rows: named(codes[rows], choices))


def optional(values: Table, applies: Callable[[Table], Table], blank: Any = np.nan) -> Column:
    """A column that is `blank` in the rows to which it does not apply."""
    return Column(lambda rows: np.where(applies(rows), values[rows], blank))


def gene_columns(
    scenario: Scenario, kinds: Sequence[str], codes: Table, genes: Sequence[str], values: Table
) -> dict[str, Column]:
    """A column for each of `genes` that one of `kinds` has. It is NaN for the other kinds."""
    held = {(keys[1], keys[-1]) for keys in scenario.genes()}

    def column(gene: int, has: Table) -> Column:
        return optional(values[:, gene], lambda rows: has[codes[rows]])

    owners = [np.array([(kind, gene) in held for kind in kinds], bool) for gene in genes]
    return {genes[gene]: column(gene, has) for gene, has in enumerate(owners) if has.any()}


def of_animals(worlds: "Store") -> dict[str, Column]:
    animals, sites, capacity = worlds.animals, worlds.tables.sites, worlds.capacity.animals

    def place(axis: str, cells: str) -> Column:
        def check(rows: Table, values: Table) -> None:
            edges = (sites[cells] * sites["cell_size"])[rows // capacity]
            if (outside := (values < 0) | (values > edges)).any():
                raise EcogymError(
                    f"{axis} = {values[outside][0]:g} is off the map, which reaches from 0 to "
                    f"{edges[outside][0]:g}."
                )

        return writable(animals[axis])._replace(check=check, settle=editing.find_footing)

    def store(name: str) -> Column:
        def write(rows: Table, values: Table) -> None:
            values = values.clip(0, animals["genes"][rows, _STORES[name]])
            if name == "energy":  # so that the statistics' accounts of energy still balance
                animals["energy_burnt"][rows] += animals["energy"][rows] - values
            animals[name][rows] = values

        return Column(animals[name].__getitem__, write)

    def turn(rows: Table, angles: Table) -> None:
        animals["heading_x"][rows], animals["heading_y"][rows] = np.cos(angles), np.sin(angles)

    def heading(rows: Table) -> Table:
        angles: Table = np.arctan2(animals["heading_y"][rows], animals["heading_x"][rows])
        return angles

    return {
        "id": readable(animals["id"]),
        "species": coded(animals["species"], list(worlds.scenario.species)),
        "state": coded(animals["state"], names(State)),
        "attitude": Column(lambda rows: named(_attitudes(animals, rows), names(Attitude))),
        "x": place("x", "columns"),
        "y": place("y", "rows"),
        **{name: store(name) for name in _STORES},
        "age": writable(animals["age"])._replace(check=_check_age),
        **{name: readable(animals[name]) for name in (*_HISTORY, "children")},
        "heading": Column(heading, turn),
        **{
            name: writable(animals["genes"][:, gene])._replace(settle=editing.express)
            for gene, name in enumerate(GENE_NAMES)
        },
        "max_speed": writable(animals["max_speed"])._replace(check=check_speed),
    }


def _check_age(rows: Table, values: Table) -> None:
    if not 0 <= values.min() <= values.max() <= 1e15:
        raise EcogymError("An age must be from 0 to 1e15 s.")


def check_speed(rows: Table, values: Table) -> None:
    if not 1 / FASTEST <= values.min() <= values.max() <= FASTEST:
        raise EcogymError(f"max_speed must be from {1 / FASTEST:g} to {FASTEST:g} m/s.")


def _attitudes(animals: Table, rows: Table) -> Table:
    state, is_hunting = animals["state"][rows], animals["hunting"][rows]
    attacks = (state == State.FIGHTING) | ((state == State.GOING_TO_FOOD) & is_hunting)
    escapes = np.isin(state, (State.FLEEING, State.BOLTING, State.HIDING))
    is_scared = escapes & (animals["threat"]["row"][rows] != NOBODY)
    return np.select([attacks, is_scared], [Attitude.AGGRESSIVE, Attitude.SCARED], Attitude.MILD)


def of_plants(worlds: "Store") -> dict[str, Column]:
    plants, times = worlds.tables.plants.reshape(-1), worlds.tables.sites["time"]
    capacity = max(worlds.capacity.plants, 1)
    return {
        "id": readable(plants["id"]),
        "kind": coded(plants["kind"], list(worlds.scenario.plants)),
        "x": readable(plants["x"]),
        "y": readable(plants["y"]),
        "age": Column(lambda rows: times[rows // capacity] - plants["appears_at"][rows]),
    }


def of_cells(worlds: "Store") -> dict[str, Column]:
    cells, sites, capacity = (
        worlds.tables.cells.reshape(-1),
        worlds.tables.sites,
        worlds.capacity.cells,
    )

    def centre(axis: int) -> Column:
        def read(rows: Table) -> Table:
            numbers, within = np.divmod(rows, capacity)
            steps = np.divmod(within, sites["columns"][numbers])[axis]
            metres: Table = (steps + 0.5) * sites["cell_size"][numbers]
            return metres

        return Column(read)

    def light(rows: Table) -> Table:
        assert worlds.woodland
        values, (numbers, within) = np.zeros(rows.shape, np.float32), np.divmod(rows, capacity)
        for number in np.unique(numbers):
            whole = worlds.woodland.maps(worlds, number)["light"].ravel()
            values[numbers == number] = whole[within[numbers == number]]
        return values

    found = {
        "x": centre(1),
        "y": centre(0),
        "height": readable(cells["height"]),
        "ground": coded(cells["ground"], names(Ground)),
    }
    if worlds.woodland:
        found |= {"soil": readable(worlds.woodland.canopy.soil.reshape(-1)), "light": Column(light)}
    for adapter in worlds.adapters:
        found |= adapter.cell_columns
    return found


def of_worlds(worlds: "Store") -> dict[str, Column]:
    return {name: it for adapter in worlds.adapters for name, it in adapter.world_columns.items()}


def of_events(worlds: "Store") -> dict[str, Column]:
    events = worlds.tables.events.reshape(-1)
    return {
        "event": coded(events["happening"], names(Happening)),
        "species": coded(events["species"], list(worlds.scenario.species)),
        "cause": coded(events["cause"], worlds.causes),
        **{name: readable(events[name]) for name in _OF_EVENTS},
    }
