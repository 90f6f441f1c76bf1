"""Some animals, plants, cells, worlds or events, as named columns for a user's code."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from ecogym.errors import EcogymError, unknown
from ecogym.world.columns import Column
from ecogym.world.records import Table

OVER = "Its hook has returned. Take it from `world` in each call."


class Call:
    """One call of a user's code. Its tables end with it, as animals then move between rows."""

    is_over = False


class Write(NamedTuple):
    label: str
    column: Column
    rows: Table
    values: Table


def require_agreement(writes: Sequence[Write]) -> None:
    """An animal can be in two tables, or twice among mothers. One write would undo the other."""
    for label in {it.label for it in writes}:
        rows = np.concatenate([it.rows for it in writes if it.label == label])
        values = np.concatenate([it.values for it in writes if it.label == label])
        _, firsts, groups = np.unique(rows, return_index=True, return_inverse=True)
        if (values != values[firsts][groups]).any():
            raise EcogymError(
                f"It gave one animal two values for the column {label}. Write a column through "
                'one table, and charge a mother for each of her young with mothers["litter"].'
            )


class Rows:
    """A table with a row for each animal, plant, cell, world or event.

    `rows["energy"]` is a NumPy array, and `len(rows)` its length. `rows.keys()` names the columns,
    of which `"world"` says in which world of a batch each row is. `rows[mask]` is a part of the
    table, for reading and for passing to the methods of `WorldView`.
    """

    def __init__(
        self,
        call: Call,
        what: str,
        columns: Mapping[str, Column],
        rows: Table,
        capacity: int,
        locked: str,
    ) -> None:
        self._call = call
        self._what, self._columns, self._rows, self._capacity = what, columns, rows, capacity
        self._locked = locked  # why it cannot be written, if it cannot
        self._fetched: dict[str, Table] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"<{len(self)} {self._what}: {', '.join(self)}>"

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def keys(self) -> list[str]:
        """The names of the columns."""
        return ["world", *self._columns]

    @overload
    def __getitem__(self, key: str) -> Table: ...

    @overload
    def __getitem__(self, key: Table | slice) -> "Rows": ...

    def __getitem__(self, key: Any) -> "Table | Rows":
        if not isinstance(key, str):
            return self._part(key)
        if (values := self._fetched.get(key)) is None:
            if self._call.is_over:
                raise EcogymError(f"That table can no longer be read. {OVER}")
            if key == "world":
                values = self._rows // max(self._capacity, 1)
            elif key in self._columns:
                values = self._columns[key].read(self._rows)
            else:
                raise EcogymError(
                    f"{unknown(f'column of {self._what}', key, self.keys())} "
                    "Any other must be declared by one of the world's mechanisms=[...]."
                )
            if not self._can_write(key):
                values.flags.writeable = False
            self._fetched[key] = values
        return values

    def _can_write(self, name: str) -> bool:
        return not self._locked and name != "world" and self._columns[name].write is not None

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        column = self[name]
        if not self._can_write(name):
            writable = ", ".join(filter(self._can_write, self)) or "only those that you declare"
            reason = self._locked or f"These columns can: {writable}."
            raise EcogymError(f"The column {name!r} cannot be written. {reason}")
        if values is column:  # as after +=
            return
        given = np.asarray(values)
        if given.shape not in ((), column.shape):
            raise EcogymError(
                f"The column {name!r} takes one value, or an array of shape {column.shape}, "
                f"not of shape {given.shape}."
            )
        if given.dtype.kind not in "biuf":
            raise EcogymError(f"The column {name!r} takes numbers, not {given.dtype}.")
        if column.dtype.kind != "f":
            with np.errstate(invalid="ignore"):
                lost = given[given.astype(column.dtype) != given]
            if len(lost):
                raise EcogymError(
                    f"The column {name!r} is {column.dtype}, and cannot hold {lost[0]}."
                )
        column[...] = given

    def _part(self, key: Any) -> "Rows":
        chosen = key if isinstance(key, slice) else self._positions(key)
        locked = (
            self._locked or f"Write {self._what}[column][mask], not {self._what}[mask][column]."
        )
        rows = self._rows[chosen].copy()
        part = Rows(self._call, self._what, self._columns, rows, self._capacity, locked)
        for name, values in self._fetched.items():
            part._fetched[name] = values[chosen].copy()
            part._fetched[name].flags.writeable = False
        return part

    def _positions(self, key: ArrayLike) -> Table:
        """From a flag for each row, or from the positions themselves."""
        given = np.asarray(key)
        if given.dtype == bool and given.shape == self._rows.shape:
            return given.nonzero()[0]
        if given.ndim == 1 and (given.dtype.kind in "iu" or not given.size):
            if given.size and not 0 <= given.min() <= given.max() < len(self):
                raise EcogymError(
                    f"Positions among the {self._what} are from 0 to {len(self) - 1}."
                )
            return given.astype(np.int64)
        raise EcogymError(
            f"Choose among the {self._what} with a bool array of shape {self._rows.shape}, "
            f"not with {given.dtype} of shape {given.shape}."
        )

    def _changes(self, numbers: Table) -> Iterator[Write]:
        """Each column that was written in the worlds `numbers`, with its changed rows' values."""
        for name, values in list(self._fetched.items()):
            if self._can_write(name):
                column = self._columns[name]
                was = column.read(self._rows)
                changed = (values != was).nonzero()[0]
                if was.dtype.kind == "f":  # NaN stands for a gene that the species lacks
                    changed = changed[~np.isnan(was[changed])]
                if self._what in ("cells", "worlds"):  # which also span the worlds at rest
                    changed = changed[np.isin(self["world"][changed], numbers)]
                if len(changed):
                    rows, values = self._rows[changed], values[changed]
                    _require_finite(name, values)
                    if column.check:
                        column.check(rows, values)
                    yield Write(f"{name!r} of {self._what}", column, rows, values)

    def _lock(self) -> None:
        self._locked = OVER
        for values in self._fetched.values():
            values.flags.writeable = False


def _require_finite(name: str, values: Table) -> None:
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise EcogymError(f"It wrote NaN or infinity to {name!r}.")
