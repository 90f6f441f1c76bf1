"""Hints that make compiled code faster without changing what it does."""

from collections.abc import Callable
from typing import Any, SupportsFloat

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

_CACHE_LINE = 64  # bytes


def wide(value: SupportsFloat) -> float:
    """A stored float32 as a float64. Mixing the two would compile each callee once for each mix."""
    return float(value)


def unsigned(index: int) -> int:
    """An index that is known not to be negative, which spares Numba's check for that."""
    return int(index)


def _cast_to(function: Callable[..., Any], result: Any) -> None:
    type_callable(function)(lambda context: lambda value: result)
    lower_builtin(function, numba.types.Number)(
        lambda context, builder, signature, values: context.cast(
            builder, values[0], signature.args[0], result
        )
    )


def prefetch(table: Any, row: int) -> None:
    """Ask the processor to start loading a row. It has no other effect, whatever the row."""


def _lower_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> None:
    table, byte, word = signature.args[0], ir.IntType(8), ir.IntType(32)
    data = context.make_array(table)(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], numba.intp)
    start = builder.bitcast(builder.gep(data, [row]), byte.as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [start.type, word, word, word])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for offset in range(0, context.get_abi_sizeof(data.type.pointee), _CACHE_LINE):
        builder.call(hint, [builder.gep(start, [word(offset)]), word(0), word(3), word(1)])


type_callable(prefetch)(lambda context: lambda table, row: numba.void)
lower_builtin(prefetch, numba.types.Array, numba.types.Integer)(_lower_prefetch)
_cast_to(wide, numba.float64)
_cast_to(unsigned, numba.uint64)
