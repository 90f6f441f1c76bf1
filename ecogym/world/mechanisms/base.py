"""The public way to add a rule to the world, and the checks on what such a rule declares."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ecogym.errors import EcogymError, unknown
from ecogym.scenario.genes import AddedGene

if TYPE_CHECKING:
    from ecogym.world.view import WorldView

HOOKS = ("on_start", "on_arrival", "before_tick", "on_birth", "after_tick")
TABLES = ("columns", "plant_columns", "maps", "world_columns")


class Mechanism:
    """A rule of your own. Subclass it, and pass `mechanisms=[...]` to a simulation or an env.

    A subclass declares what it adds to each animal (`columns`, `genes`), plant (`plant_columns`),
    cell (`maps`) or world (`world_columns`), and overrides some of the hooks. Each hook takes an
    `ecogym.WorldView` of all the worlds that are stepping, and returns nothing. What it writes
    takes effect when it returns. Keep state in what you declare: attributes are neither saved nor
    kept apart by world.

    Example:
        >>> class Frailty(ecogym.Mechanism):
        ...     columns = {"wear": np.float32}
        ...     genes = {"repair": {"mean": 0.5, "low": 0, "high": 1}}
        ...     causes = ("frailty",)
        ...
        ...     def after_tick(self, world):
        ...         animals = world.animals
        ...         animals["wear"] += world.random(animals) * (1 - animals["repair"])
        ...         world.kill(animals["wear"] > 100, cause="frailty")
        >>> sim = ecogym.Simulation("glade", mechanisms=[Frailty()])
        >>> sim.run(10)
        >>> sim.animals()["wear"].mean()
    """

    name: str = "Mechanism"
    """Names it in errors and saves, and keys its random numbers. By default its class's name."""

    columns: Mapping[str, DTypeLike] = {}
    """A number or flag that each animal has, by name and dtype. It is zero at first."""

    plant_columns: Mapping[str, DTypeLike] = {}
    """A number or flag that each plant has, in `world.plants`."""

    maps: Mapping[str, DTypeLike] = {}
    """A number or flag that each cell of the land has, in `world.cells`."""

    world_columns: Mapping[str, DTypeLike] = {}
    """A number or flag that each world has, in `world.worlds`."""

    genes: Mapping[str, float | Mapping[str, float]] = {}
    """Values that are inherited and mutated: a `mean`, and any of `low`, `high`, `deviation` and
    `mutation`. The last two are shares of the range from `low` to `high`."""

    causes: Sequence[str] = ()
    """The causes of death that it adds."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" not in vars(cls):
            cls.name = cls.__name__

    def __repr__(self) -> str:
        return self.name

    def on_start(self, world: WorldView) -> None:
        """Set up a new world or episode, once its land, plants and founders are in place.

        Args:
            world: The worlds that are starting.

        Example:
            >>> class Fuel(ecogym.Mechanism):
            ...     maps = {"fuel": np.float32}
            ...
            ...     def on_start(self, world):
            ...         world.cells["fuel"] = world.cells["ground"] == "land"
            >>> ecogym.Simulation("glade", mechanisms=[Fuel()]).maps()["fuel"].mean()
        """

    def on_arrival(self, world: WorldView) -> None:
        """Set up founders, spawned animals, and an arena's replacements.

        Args:
            world: The worlds, with those animals in `world.arrived`.

        Example:
            >>> class Carriers(ecogym.Mechanism):
            ...     columns = {"sick": bool}
            ...
            ...     def on_arrival(self, world):
            ...         world.arrived["sick"] = world.random(world.arrived) < 0.1
            >>> ecogym.Simulation("glade", mechanisms=[Carriers()]).animals()["sick"].sum()
        """

    def before_tick(self, world: WorldView) -> None:
        """Act once the animals have decided, and before they move.

        Args:
            world: The worlds that are stepping.

        Example:
            >>> class Heat(ecogym.Mechanism):
            ...     def before_tick(self, world):
            ...         world.animals["hydration"] -= 0.1 * world.scenario.tick
            >>> ecogym.Simulation("glade", mechanisms=[Heat()]).run(5)
        """

    def on_birth(self, world: WorldView) -> None:
        """Set up the young. It is never called in an arena, whose young leave at once.

        Args:
            world: The worlds with a birth in this tick. `world.newborn` and `world.mothers` are
                in the same order.

        Example:
            >>> class Birthplace(ecogym.Mechanism):
            ...     columns = {"birth_height": np.float32}
            ...
            ...     def on_birth(self, world):
            ...         world.newborn["birth_height"] = world.map_at("height", world.mothers)
            >>> ecogym.Simulation("glade", mechanisms=[Birthplace()]).run("2min")
        """

    def after_tick(self, world: WorldView) -> None:
        """Act once the animals have moved, fed and bred, and before they sense.

        Args:
            world: The worlds that are stepping, with the tick's `world.events`.
        """


class Declaration(NamedTuple):
    """What a mechanism declares, checked."""

    mechanism: Mechanism
    hooks: frozenset[str]  # that it overrides
    tables: dict[str, dict[str, np.dtype[Any]]]  # for each of TABLES
    genes: dict[str, AddedGene]
    causes: tuple[str, ...]

    @property
    def columns(self) -> dict[str, np.dtype[Any]]:
        return self.tables["columns"]

    def header(self) -> dict[str, Any]:
        """How a file holds it."""
        return {
            "name": self.mechanism.name,
            **{
                table: {name: dtype.name for name, dtype in columns.items()}
                for table, columns in self.tables.items()
            },
            "genes": {name: gene.model_dump() for name, gene in self.genes.items()},
            "causes": list(self.causes),
        }

    def require_all_of(self, saved: AbsentMechanism, source: object) -> None:
        """It may declare more than it did when it was saved, but nothing may be lost."""
        kept = self.header()
        lost = [
            *(
                f"{table[:-1].replace('_', ' ')} {it} ({kind})"
                for table in TABLES
                for it, kind in getattr(saved, table).items() - kept[table].items()
            ),
            *(f"gene {it}" for it in saved.genes if it not in self.genes),
            *(f"cause {it}" for it in saved.causes if it not in self.causes),
        ]
        if lost:
            raise EcogymError(
                f"In {source} the mechanism {saved.name!r} has the {min(lost)}, which the one "
                "that was given does not declare."
            )


class AbsentMechanism(Mechanism):
    """Keeps the columns of a mechanism that was not given again, so that they can be looked at."""

    def __init__(self, header: Mapping[str, Any]) -> None:
        self.name, self.causes = header["name"], header["causes"]
        for declared in (*TABLES, "genes"):
            setattr(self, declared, dict(header[declared]))

    def error(self, remedy: str) -> EcogymError:
        return EcogymError(
            f"The mechanism {self.name!r} was Python code, which a file cannot hold. {remedy}"
        )


def listed(things: Any, kind: type, argument: str) -> list[Any]:
    """A user's list of mechanisms or sensors. A lone one counts as a list of one."""
    is_list = isinstance(things, Iterable) and not isinstance(things, str | Mapping)
    found = [] if things is None else list(things) if is_list else [things]
    for thing in found:
        if isinstance(thing, type) and issubclass(thing, kind):
            raise EcogymError(f"{argument} takes instances: write {thing.__name__}().")
        if not isinstance(thing, kind):
            raise EcogymError(f"{argument} must list ecogym.{kind.__name__}s, not {thing!r}.")
    return found


def declarations(mechanisms: Iterable[Mechanism] | None) -> list[Declaration]:
    found: dict[str, Declaration] = {}
    for mechanism in listed(mechanisms, Mechanism, "mechanisms"):
        if not (isinstance(mechanism.name, str) and mechanism.name):
            raise EcogymError(f"The name of a {type(mechanism).__name__} must be some text.")
        if mechanism.name in found:
            raise EcogymError(
                f"Two mechanisms are named {mechanism.name!r}. Give one another `name`."
            )
        try:
            found[mechanism.name] = _declaration(mechanism)
        except EcogymError as error:
            raise EcogymError(f"Mechanism {mechanism.name!r}: {error}") from None
    return list(found.values())


def _declaration(mechanism: Mechanism) -> Declaration:
    tables = {table: getattr(mechanism, table) for table in TABLES}
    columns, genes, causes = mechanism.columns, mechanism.genes, mechanism.causes
    if not all(isinstance(it, Mapping) for it in (*tables.values(), genes)):
        raise EcogymError(
            'columns, maps and genes are dicts, as in columns = {"wear": np.float32}.'
        )
    if isinstance(causes, str) or not isinstance(causes, Sequence):
        raise EcogymError(f'causes is a tuple of names, as in ("frailty",), not {causes!r}.')
    for name in chain(*tables.values(), genes):
        if not (isinstance(name, str) and name.isidentifier()):
            raise EcogymError(f"{name!r} is no name for a column. Use letters, digits and _.")
    for name in columns.keys() & genes.keys():
        raise EcogymError(f"{name!r} is both a column and a gene.")
    for cause in causes:
        if not (isinstance(cause, str) and cause.strip() and cause.isprintable()):
            raise EcogymError(f"{cause!r} is no name for a cause of death.")
    for plural in (*TABLES, "genes"):
        singular = getattr(mechanism, plural[:-1], None)
        if isinstance(singular, Mapping) and not getattr(mechanism, plural):
            raise EcogymError(f"Write {plural}, not {plural[:-1]}.")
    return Declaration(
        mechanism,
        _hooks_of(mechanism),
        {
            table: {name: _dtype_of(name, it) for name, it in declared.items()}
            for table, declared in tables.items()
        },
        {
            name: AddedGene.parse(it if isinstance(it, Mapping) else {"mean": it}, f"gene {name}")
            for name, it in genes.items()
        },
        tuple(causes),
    )


def _hooks_of(mechanism: Mechanism) -> frozenset[str]:
    """A method that is named like a hook, where there is no hook to call it, is a slip."""
    hooks = frozenset(
        hook
        for hook in HOOKS
        if getattr(getattr(mechanism, hook), "__func__", None) is not getattr(Mechanism, hook)
    )
    for name in () if hooks else sorted({*dir(mechanism)} - {*HOOKS}):
        is_like_a_hook = re.match("(on|before|after)_|(tick|step|update)$", name)
        if is_like_a_hook and callable(getattr(mechanism, name)):
            raise unknown("hook", name, HOOKS)
    return hooks


def _dtype_of(column: str, declared: Any) -> np.dtype[Any]:
    try:
        dtype: np.dtype[Any] = np.dtype(declared)
    except (TypeError, ValueError):
        dtype = np.dtype(object)
    if declared is None or not ((dtype.kind in "biu" and dtype.isnative) or dtype in ("f4", "f8")):
        raise EcogymError(
            f"The column {column} must be a bool, an integer type, np.float32 or np.float64, "
            f"not {declared!r}."
        )
    return dtype
