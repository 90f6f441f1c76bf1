"""Settings that people write in TOML: reading, merging and reporting mistakes."""

from __future__ import annotations

import contextlib
import math
import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Self, get_args, get_origin

import tomli_w
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic.fields import FieldInfo

from ecogym.errors import EcogymError, unknown
from ecogym.runtime.files import PathLike, read_text, write_text
from ecogym.values import plain

LONGEST_TIME = 1e12  # s; some 30,000 years
_SECONDS_IN = {
    **dict.fromkeys(["", "s", "sec", "secs", "second", "seconds"], 1),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600),
    **dict.fromkeys(["d", "day", "days"], 86400),
}
_OF_NUMBERS = ("greater_than", "less_than", "finite_number", "int_", "float_")  # Pydantic's errors
_ENDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
_DURATION = re.compile(r"\s*((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*([a-z]*)\s*")


def parse_duration(value: object) -> float:
    """Seconds, from a number or from text such as `2h`, `90 min` or `45`."""
    seconds, value = math.nan, plain(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        with contextlib.suppress(OverflowError):
            seconds = float(value)
    elif isinstance(value, str) and (match := _DURATION.fullmatch(value.lower())):
        seconds = float(match[1]) * _SECONDS_IN.get(match[2], math.nan)
    if not 0 <= seconds <= LONGEST_TIME:
        raise EcogymError(
            f"{value!r:.40} is not a duration from 0 to {LONGEST_TIME:g} s. "
            "Write seconds, or 90min, 2h or 3d."
        )
    return seconds


def fold(name: object) -> object:
    """A name without its letter case and stray spaces, in Unicode's composed form."""
    return unicodedata.normalize("NFC", name.strip().lower()) if isinstance(name, str) else name


def fold_keys(table: object) -> object:
    """A table with folded keys and plain values, refusing two keys that fold to the same."""
    if not isinstance(table, Mapping):
        return table
    folded: dict[object, object] = {}
    for key, value in plain(table).items():
        if (name := fold(key)) in folded:
            raise EcogymError(f"{key!r} is given twice.")
        folded[name] = value
    return folded


Duration = Annotated[float, BeforeValidator(parse_duration)]
Name = Annotated[str, BeforeValidator(fold)]


class Settings(BaseModel):
    """An immutable table of settings in which nothing unknown or non-finite passes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def __pydantic_on_complete__(cls) -> None:
        # Pydantic's signature spells out every validator, which would fill a screen of `help`.
        del cls.__signature__

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: object) -> object:
        table = fold_keys(table)
        if isinstance(table, dict):
            for key, value in table.items():
                if key not in cls.model_fields:
                    if home := cls._home_of(str(key)):
                        raise EcogymError(f"Unknown key {key!r}. It belongs under {home}.")
                    raise unknown("key", key, cls.model_fields)
                if isinstance(value, bool) and _is_number(cls.model_fields[key]):
                    raise EcogymError(f"{key} must be a number, not {str(value).lower()}.")
        return table

    @classmethod
    def _home_of(cls, key: str) -> str:
        """The inner tables that have `key`."""
        return " or ".join(
            name
            for name, field in cls.model_fields.items()
            if isinstance(field.default, Settings) and key in type(field.default).model_fields
        )

    @field_validator("*", mode="wrap")
    @classmethod
    def _in_range(cls, value: object, validate: Callable[[Any], Any], info: ValidationInfo) -> Any:
        try:
            return validate(value)
        except ValidationError as error:
            problem, field = error.errors()[0], cls.model_fields[str(info.field_name)]
            limited = _item_of(field.annotation) if problem["loc"] else field
            if limited is None or not problem["type"].startswith(_OF_NUMBERS):
                raise
            wrong = problem["input"] if problem["loc"] else value
            each = "each value " if problem["loc"] else ""
            raise EcogymError(f"{each}must be {_allowed(limited)}, not {wrong!r:.40}.") from None

    @classmethod
    def parse(cls, table: Mapping[str, Any], source: object) -> Self:
        """Make settings from a table, such as one that was read from TOML.

        Args:
            table: The settings by key.
            source: What errors call the table, such as the path of its file.

        Returns:
            The checked settings, with defaults for what is left out.

        Raises:
            EcogymError: A key is unknown or a value is out of range. It names what is allowed.

        Example:
            >>> ecogym.Scenario.parse({"duration": "10min"}, "my settings").duration
            600.0
        """
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            raise EcogymError(f"{source}: {describe(error)}") from None

    def changed(self, **changes: Any) -> Self:
        """Make a copy with some settings changed.

        Args:
            **changes: The new values. Nested tables need only name what differs.

        Returns:
            The checked copy.

        Example:
            >>> ecogym.Arena.load("wild").changed(predators=2).predators
            (2, 2)
        """
        return self.parse(merge(self.model_dump(), changes), type(self).__name__)

    def save(self, path: PathLike) -> None:
        """Write every setting as TOML.

        Args:
            path: The file to write or replace.

        Example:
            >>> ecogym.Arena.load("wild").save("arena.toml")
        """
        write_text(path, tomli_w.dumps(self.model_dump(mode="json", exclude_none=True)))


def _is_number(field: FieldInfo) -> bool:
    return field.annotation in (int, float, int | None, float | None)


def _item_of(annotation: Any) -> FieldInfo | None:
    """What a list or table of numbers says of its items."""
    if get_origin(annotation) is Annotated and get_args(annotation)[0] in (int, float):
        return FieldInfo.from_annotation(annotation)
    return next(filter(None, map(_item_of, get_args(annotation))), None)


def _allowed(field: FieldInfo) -> str:
    """Such as "a number from 0 to 1"."""
    ends = {
        end: f"{getattr(limit, end):,.15g}"
        for limit in field.metadata
        for end in _ENDS
        if hasattr(limit, end)
    }
    kind = "a whole number" if field.annotation in (int, int | None) else "a number"
    if ends.keys() == {"ge", "le"}:
        return f"{kind} from {ends['ge']} to {ends['le']}"
    limits = " and ".join(f"{words} {ends[end]}" for end, words in _ENDS.items() if end in ends)
    return f"{kind} that is {limits}" if limits else f"{kind} that is finite"


def describe(error: ValidationError) -> str:
    lines = []
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "value_error":
            message = str(problem["ctx"]["error"])
        elif problem["type"] == "missing":
            message = "this key is required."
        elif problem["type"] == "too_long":
            message = f"has {problem['ctx']['actual_length']} entries, and may have at most "
            message += f"{problem['ctx']['max_length']}."
        elif problem["type"] == "dict_type":
            message = f"must be a table, written {{ name = value }}, not {problem['input']!r}."
        elif problem["type"] in ("tuple_type", "list_type") and isinstance(problem["input"], dict):
            message = f"must be a list. In a file, head each of its tables [[{key}]], not [{key}]."
        else:
            message = f"{problem['msg'].replace('Input should', 'must')}, not {problem['input']!r}."
        lines.append(f"{key}: {message}" if key else message)
    return "\n".join(lines)


def read_toml(path: PathLike) -> dict[str, Any]:
    text = read_text(path)
    try:
        with contextlib.suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(text)
        return tomllib.loads(text.replace("\N{NO-BREAK SPACE}", " "))  # as pasted from a web page
    except (ValueError, RecursionError) as error:
        raise EcogymError(f"{path} is not valid TOML: {error}.") from None


def read_extending(
    path: Path,
    locate: Callable[[Any, Path], Path],
    anchor: Callable[[dict[str, Any], Path], dict[str, Any]] | None = None,
    extended_by: tuple[Path, ...] = (),
) -> dict[str, Any]:
    """A file's table, over that of the file it `extends`, which `locate(name, folder)` finds.

    `anchor(table, folder)` makes the paths in a file's own table relative to its folder.
    """
    if path.resolve() in extended_by:
        raise EcogymError(f"{path} extends itself.")
    if not (table := read_toml(path)):
        raise EcogymError(f"{path} holds no settings.")
    try:
        table = merge({}, table)
        table = anchor(table, path.parent) if anchor else table
        if "extends" not in table:
            return table
        base = locate(table.pop("extends"), path.parent)
        return merge(read_extending(base, locate, anchor, (*extended_by, path.resolve())), table)
    except EcogymError as error:
        raise EcogymError(f"{path}: {error}") from None


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, table by table."""
    merged: Any = fold_keys(base)
    folded: Any = fold_keys(changes)
    for key, value in folded.items():
        old = merged.get(key)
        if isinstance(old, Mapping) and isinstance(value, Mapping):
            merged[key] = merge(old, value)
        elif isinstance(old, Mapping) and "mean" in old:  # a gene's number leaves its bounds alone
            merged[key] = {**old, "mean": value}
        elif key == "arena" and isinstance(old, str) and isinstance(value, Mapping):
            merged[key] = merge({"extends": old}, value)
        else:
            merged[key] = value
    return dict(merged)
