"""Tables of named fields. A class declares a row once, for NumPy and for the type checker."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, TypeAlias, get_type_hints

import numpy as np
from numpy.typing import NDArray

from ecogym.jit.intrinsics import CACHE_LINE

Flag = Annotated[bool, np.bool_]
Int8 = Annotated[int, np.int8]
Int16 = Annotated[int, np.int16]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]
Float32 = Annotated[float, np.float32]
Float64 = Annotated[float, np.float64]

Table: TypeAlias = NDArray[Any]

LARGE_TABLE = 64 * 2**20  # bytes


class Record:
    """Never instantiated: rows live in arrays of `dtype`, and compiled code reads their fields."""

    dtype: ClassVar[np.dtype[Any]]
    _aligned: ClassVar[np.dtype[Any]]  # for nesting: `dtype` has forgotten its own alignment

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        fields = [
            (name, hint.__metadata__[0] if hasattr(hint, "__metadata__") else hint._aligned)
            for name, hint in hints.items()
            if name not in ("dtype", "_aligned")
        ]
        cls._aligned = np.dtype(fields, align=True)
        cls.dtype = np.dtype((np.record, cls._aligned))

    @classmethod
    def table(cls, *shape: int) -> Table:
        return np.zeros(shape, cls.dtype)


def side_by_side(worlds: int, *tables: tuple[Any, int], old: Sequence[Table] = ()) -> list[Table]:
    """Tables, each of a dtype with so many rows for each world. They are zeroed, or from `old`.

    Most share one block of memory: NumPy asks for huge pages only for large blocks, and small pages
    slow a sweep over many worlds. A large table has its own block, and is taken from the same place
    in `old` if its shape is the same, so that a growing world never holds its land twice.
    """
    large: dict[int, Table] = {}
    for place, (dtype, rows) in enumerate(tables):
        if np.dtype(dtype).itemsize * rows * worlds >= LARGE_TABLE:
            fits = old and old[place].shape == (worlds, rows)
            large[place] = old[place] if fits else _in_one_block(worlds, [(dtype, rows)])[0]
    small = iter(_in_one_block(worlds, [it for at, it in enumerate(tables) if at not in large]))
    return [large[place] if place in large else next(small) for place in range(len(tables))]


def _in_one_block(worlds: int, tables: list[tuple[Any, int]]) -> list[Table]:
    """Each begins on a cache line."""
    starts = [0]
    for dtype, rows in tables:
        lines = -(-np.dtype(dtype).itemsize * rows * worlds // CACHE_LINE)
        starts.append(starts[-1] + lines * CACHE_LINE)
    block = np.zeros(starts[-1] + CACHE_LINE, np.uint8)
    first = -block.ctypes.data % CACHE_LINE
    return [
        np.ndarray((worlds, rows), dtype, block, first + start)
        for (dtype, rows), start in zip(tables, starts, strict=False)
    ]


def columns(table: Table, prefix: str) -> dict[str, NDArray[Any]]:
    """Views of every field of `table`, nested ones too, under dotted names."""
    if table.dtype.names is None:
        return {prefix: table}
    found: dict[str, NDArray[Any]] = {}
    for name in table.dtype.names:
        found |= columns(table[name], f"{prefix}.{name}")
    return found


def fill(row: Any, settings: object, **others: object) -> None:
    """Set each field of `row` from `others`, or else from the attribute of the same name."""
    for name in row.dtype.names:
        if name in others:
            row[name] = others[name]
        elif hasattr(settings, name):
            row[name] = getattr(settings, name)
