"""Hints that make compiled code faster without changing what it does."""

from collections.abc import Callable
from functools import partial
from typing import Any, SupportsFloat

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from ecogym.world.records import CACHE_LINE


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


def prefetch(table: Any, row: int) -> None:
    """Ask the processor to start loading a row. It has no other effect, whatever the row."""


def prefetch_start(table: Any, row: int) -> None:
    """Likewise for the first fields of a long row."""


def _lower_prefetch(most: int, context: Any, builder: Any, signature: Any, values: Any) -> None:
    table, byte, word = signature.args[0], ir.IntType(8), ir.IntType(32)
    data = context.make_array(table)(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], numba.intp)
    start = builder.bitcast(builder.gep(data, [row]), byte.as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for offset in range(0, min(context.get_abi_sizeof(data.type.pointee), most), CACHE_LINE):
        builder.call(hint, [builder.gep(start, [word(offset)]), word(0), word(3), word(1)])


for _hint, _bytes in ((prefetch, 8 * CACHE_LINE), (prefetch_start, CACHE_LINE)):
    type_callable(_hint)(lambda context: lambda table, row: numba.void)
    lower_builtin(_hint, numba.types.Array, numba.types.Integer)(partial(_lower_prefetch, _bytes))
_cast_to(wide, numba.float64)
_cast_to(signed, numba.int64)
_cast_to(unsigned, numba.uint64)
