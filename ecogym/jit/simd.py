"""Arithmetic on eight numbers at once, for compiled code.

`lanes(array)` loads eight values. The usual operators then work on all of them in one machine
instruction and without branches; a plain number beside them counts for every lane. LLVM does not
find this by itself for the short loops of a spatial query, and it makes those several times faster.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 8
LANE_NUMBERS = np.arange(LANES, dtype=np.int32)
NO_LANE = 2**31 - 1


def lanes(values: Any) -> Any:
    """The first eight of an array."""
    raise NotImplementedError("only compiled code can call this")


def share_bits(values: Any, bits: int) -> Any:
    """Which of the first eight int64s of an array have any of `bits`."""
    raise NotImplementedError("only compiled code can call this")


def ranks(values: Any) -> Any:
    """Of float32 values that are not negative. A rank is a value's bits, which sort as it does,
    with the lane's number in place of the last three."""
    raise NotImplementedError("only compiled code can call this")


def alike(value: int) -> Any:
    """The same int32 in every lane."""
    raise NotImplementedError("only compiled code can call this")


def where(conditions: Any, values: Any, others: Any) -> Any:
    """As NumPy's."""
    raise NotImplementedError("only compiled code can call this")


def lower(values: Any, others: Any) -> Any:
    """The lower of two int32s, in each lane."""
    raise NotImplementedError("only compiled code can call this")


def how_many(conditions: Any) -> int:
    """Of the lanes are true."""
    raise NotImplementedError("only compiled code can call this")


def least(values: Any) -> int:
    """Of int32 values."""
    raise NotImplementedError("only compiled code can call this")


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        lane = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(lane, LANES))


def _spread(builder: Any, value: Any, count: int = LANES) -> Any:
    blank = ir.Constant(ir.VectorType(value.type, count), ir.Undefined)
    first = builder.insert_element(blank, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), count)([0] * count))


def _define(symbol: Callable[..., Any], on_floats: Any, on_integers: Any, compares: bool) -> None:
    def result(left: Any, right: Any) -> Any:
        if isinstance(left, _Lanes) and (right == left or isinstance(right, types.Number)):
            return _Lanes(types.boolean) if compares else left
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (kind, other), (left, right) = signature.args, values
        if other != kind:
            right = _spread(builder, context.cast(builder, right, other, kind.dtype))
        build = on_floats if isinstance(kind.dtype, types.Float) else on_integers
        return build(builder, left, right)

    type_callable(symbol)(lambda context: result)
    lower_builtin(symbol, _Lanes, types.Any)(emit)


def _define_comparison(symbol: Callable[..., Any], sign: str) -> None:
    _define(
        symbol,
        lambda builder, left, right: builder.fcmp_ordered(sign, left, right),
        lambda builder, left, right: builder.icmp_signed(sign, left, right),
        compares=True,
    )


_define(operator.add, ir.IRBuilder.fadd, ir.IRBuilder.add, compares=False)
_define(operator.sub, ir.IRBuilder.fsub, ir.IRBuilder.sub, compares=False)
_define(operator.mul, ir.IRBuilder.fmul, ir.IRBuilder.mul, compares=False)
_define(operator.and_, None, ir.IRBuilder.and_, compares=False)
_define(operator.iand, None, ir.IRBuilder.and_, compares=False)
_define(operator.or_, None, ir.IRBuilder.or_, compares=False)
_define_comparison(operator.lt, "<")
_define_comparison(operator.gt, ">")
_define_comparison(operator.le, "<=")
_define_comparison(operator.ge, ">=")
_define_comparison(operator.ne, "!=")


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [it.type for it in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    vector = context.get_value_type(signature.return_type)
    return builder.load(builder.bitcast(array.data, vector.as_pointer()), align=4)


def _share_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """In two halves, since 512-bit instructions slow the clock of some processors."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    half = ir.VectorType(ir.IntType(64), LANES // 2)
    start, bits = (
        builder.bitcast(array.data, half.as_pointer()),
        _spread(builder, values[1], half.count),
    )
    halves = [builder.load(builder.gep(start, [ir.IntType(32)(it)]), align=8) for it in (0, 1)]
    low, high = (builder.icmp_signed("!=", builder.and_(it, bits), half(None)) for it in halves)
    return builder.shuffle_vector(low, high, ir.VectorType(ir.IntType(32), LANES)([*range(LANES)]))


def _magnitude(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _call(builder, f"llvm.fabs.v{LANES}f32", values[0].type, values[0])


def _ranks(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    words = ir.VectorType(ir.IntType(32), LANES)
    bits = builder.and_(builder.bitcast(values[0], words), words([-LANES] * LANES))
    return builder.or_(bits, words(list(range(LANES))))


def _alike(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _spread(builder, context.cast(builder, values[0], signature.args[0], types.int32))


def _lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _call(builder, f"llvm.smin.v{LANES}i32", values[0].type, *values)


def _how_many(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.ctpop(
        builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))
    )


def _least(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    found = _call(builder, f"llvm.vector.reduce.smin.v{LANES}i32", ir.IntType(32), values[0])
    return builder.sext(found, ir.IntType(64))


_FLOATS, _WORDS = _Lanes(types.float32), _Lanes(types.int32)
type_callable(lanes)(lambda context: lambda values: _Lanes(values.dtype))
lower_builtin(lanes, types.Array)(_load)
type_callable(abs)(lambda context: lambda values: values if values == _FLOATS else None)
lower_builtin(abs, _Lanes)(_magnitude)
type_callable(share_bits)(lambda context: lambda values, bits: _Lanes(types.boolean))
lower_builtin(share_bits, types.Array, types.int64)(_share_bits)
type_callable(ranks)(lambda context: lambda values: _WORDS)
lower_builtin(ranks, _Lanes)(_ranks)
type_callable(alike)(lambda context: lambda value: _WORDS)
lower_builtin(alike, types.Integer)(_alike)
type_callable(where)(lambda context: lambda conditions, values, others: values)
lower_builtin(where, _Lanes, _Lanes, _Lanes)(
    lambda context, builder, signature, values: builder.select(*values)
)
type_callable(lower)(lambda context: lambda values, others: _WORDS)
lower_builtin(lower, _Lanes, _Lanes)(_lower)
type_callable(least)(lambda context: lambda values: types.int64)
lower_builtin(least, _Lanes)(_least)
type_callable(how_many)(lambda context: lambda conditions: types.int64)
lower_builtin(how_many, _Lanes)(_how_many)
