"""Values from any library, such as NumPy or PyTorch, as Python's own; and nested tables."""

import contextlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

_OWN = frozenset({type(None), bool, int, float, str, bytes})
_LONGEST_RANGE = 2**20  # a longer one is left for its taker to refuse, and fills no memory
_DEEPEST = 16  # no setting is nested further


def plain(value: Any, depth: int = _DEEPEST) -> Any:
    """Convert numbers, booleans, sequences and mappings to Python's own types.

    Args:
        value: Anything. Other objects, such as functions and named tuples, are left as they are.
        depth: How many levels of nesting to convert.

    Returns:
        A bool, int, float, list, tuple or dict in place of each look-alike. Containers are new.
    """
    if type(value) in _OWN or not depth or callable(value) or hasattr(type(value), "_fields"):
        return value
    if isinstance(value, Mapping):
        return {plain(key, depth - 1): plain(it, depth - 1) for key, it in value.items()}
    if hasattr(type(value), "tolist") and type(listed := value.tolist()) is not type(value):
        return plain(listed, depth)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real | Decimal):
        return _number(value)
    if isinstance(value, range) and value[_LONGEST_RANGE:]:
        return value
    if isinstance(value, Sequence) and not isinstance(value, str):
        items = [plain(it, depth - 1) for it in value]
        return tuple(items) if isinstance(value, tuple) else items
    return value


def _number(value: Any) -> Any:
    """A float, or an int if it is whole and a float would lose digits."""
    with contextlib.suppress(OverflowError, ValueError):
        number = float(value)
        is_large = 2**sys.float_info.mant_dig <= abs(number) <= sys.float_info.max
        return int(value) if is_large and value == int(value) else number
    return value


def flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Every value of a nested table, under its keys joined by dots."""
    found: dict[str, Any] = {}
    for key, value in table.items():
        is_table = isinstance(value, Mapping)
        found |= flattened(value, f"{prefix}{key}.") if is_table else {f"{prefix}{key}": value}
    return found


def differences(
    old: Mapping[str, Any], new: Mapping[str, Any], keys: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
    """Where two nested tables differ: the keys, and both values. One that is missing is None."""
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, Mapping) and isinstance(after, Mapping):
            yield from differences(before, after, (*keys, key))
        elif before != after:
            yield (*keys, key), before, after
