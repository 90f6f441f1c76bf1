"""Intrinsics, such as prefetches, that speed up compiled code and change no result."""

from collections.abc import Callable
from typing import Any, SupportsFloat

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from ecogym.jit.decorators import inlined

CACHE_LINE = 64  # bytes

SWEEP_AHEAD = 16  # rows


def wide(value: SupportsFloat) -> float:
    """A stored float32 as a float64. Mixing the two would compile each callee once for each mix."""
    return float(value)


def unsigned(index: int) -> int:
    """An index that is known not to be negative, which spares Numba's check for that."""
    return int(index)


def signed(value: int) -> int:
    """As an int64. Numba would otherwise compile a callee again for a constant, or an int32."""
    return int(value)


def _cast_to(function: Callable[..., Any], result: Any) -> None:
    type_callable(function)(lambda context: lambda value: result)
    lower_builtin(function, numba.types.Number)(
        lambda context, builder, signature, values: context.cast(
            builder, values[0], signature.args[0], result
        )
    )


def prefetch_line(table: Any, row: int, line: int) -> None:
    """Ask the processor to load one cache line of a row. It does nothing else, whatever the row."""


def prefetch(table: Any, row: int) -> None:
    """Likewise for a row's first line."""


def _lower_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> None:
    byte, word = ir.IntType(8), ir.IntType(32)
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row, *line = (
        context.cast(builder, value, kind, numba.intp)
        for value, kind in zip(values[1:], signature.args[1:], strict=True)
    )
    start = builder.bitcast(builder.gep(data, [row]), byte.as_pointer())
    if line:
        start = builder.gep(start, [builder.mul(line[0], line[0].type(CACHE_LINE))])
    kind = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [start, word(0), word(3), word(1)])


@inlined
def prefetch_lines(table: Any, row: int, lines: int) -> None:
    for line in range(lines):
        prefetch_line(table, row, line)


@inlined
def look_ahead(table: Any, row: int) -> None:
    """For a sweep that reads the first fields of long rows: processors do not foresee that."""
    prefetch(table, row + SWEEP_AHEAD)


_ARRAY, _INTEGER = numba.types.Array, numba.types.Integer
type_callable(prefetch)(lambda context: lambda table, row: numba.void)
lower_builtin(prefetch, _ARRAY, _INTEGER)(_lower_prefetch)
type_callable(prefetch_line)(lambda context: lambda table, row, line: numba.void)
lower_builtin(prefetch_line, _ARRAY, _INTEGER, _INTEGER)(_lower_prefetch)
_cast_to(wide, numba.float64)
_cast_to(signed, numba.int64)
_cast_to(unsigned, numba.uint64)
