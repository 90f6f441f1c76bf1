"""`randomise=`: ranges for a scenario's numbers, from which each world draws its own."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from ecogym.errors import BarrenError, EcogymError, choose
from ecogym.scenario.genes import GeneSettings
from ecogym.scenario.scenario import Scenario
from ecogym.settings import Settings, fold, fold_keys
from ecogym.simulation import founding
from ecogym.tasks.wild import wild_ranges
from ecogym.world.store import Capacity, Store

Keys: TypeAlias = tuple[str, ...]
Made = TypeVar("Made")

MOST_DRAWS = 100  # in a row that give no world
# Legal ends make a legal range, but some settings limit each other. So many random corners miss a
# bad pair of ends with a chance of 1e-8, and a bad three with one of 2e-4.
_CORNERS = 64
_LESS_IS_HARSHER = ("width", "depth", "scale", "max_slope")  # of the terrain's settings
_STREAM = 2**40  # keeps these draws apart from others that follow from a world's seed
# A check takes a tenth of a second, and a trainer may make a hundred envs that are all alike.
_LATELY_CHECKED: "deque[tuple[Scenario, dict[Keys, Range]]]" = deque(maxlen=16)


class Range(NamedTuple):
    low: float
    high: float
    is_whole: bool


class Blend(NamedTuple):
    """The ranges that lie `share` of the way from `start` to `end`."""

    start: "RangesLike"
    end: "RangesLike"
    share: float


RangesLike: TypeAlias = str | Mapping[str, Any] | Blend | None


def with_end(source: RangesLike) -> list[RangesLike]:
    """What to check, ending with `source`: a curriculum's last stage is refused at its first."""
    return [source.end, source] if isinstance(source, Blend) else [source]


class Ranges:
    """Checked when they are made, so that a draw is legal without the cost of validating it."""

    def __init__(self, source: RangesLike, scenario: Scenario) -> None:
        self.scenario = scenario
        try:
            self.by_keys = dict(sorted(_read(source, scenario).items()))
            if (checked := (scenario, dict(self.by_keys))) not in _LATELY_CHECKED:
                self._require_legal()
                _LATELY_CHECKED.append(checked)
        except EcogymError as error:
            raise EcogymError(f"randomise: {error}") from None

    def mean(self, keys: Keys) -> float:
        """Of a setting, over many worlds."""
        if found := self.by_keys.get(keys):
            return (found.low + found.high) / 2
        return float(setting_at(self.scenario, keys))

    def make(self, seed: int, build: Callable[[Scenario], Made]) -> Made:
        """Build the world of `seed`. A draw for which that raises `BarrenError` is made again."""
        if not self.by_keys:
            return build(self.scenario)
        draws = np.random.default_rng([seed, _STREAM])
        for _ in range(MOST_DRAWS):
            chances = draws.random(len(self.by_keys)).tolist()
            values = dict(zip(self.by_keys, map(_at, self.by_keys.values(), chances), strict=True))
            try:
                return build(_with(self.scenario, _nested(values)))
            except BarrenError as error:
                reason = error
        raise EcogymError(f"randomise: {MOST_DRAWS} draws in a row gave no world. {reason}")

    def _require_legal(self) -> None:
        if self.scenario.has_bodies and ("tick",) in self.by_keys:
            raise EcogymError("With bodies, tick is a multiple of 1/30 s, and cannot be drawn.")
        count = len(self.by_keys)
        if 2**count <= _CORNERS:
            corners = list(itertools.product((0, 1), repeat=count)) if count else []
        else:
            drawn = np.random.default_rng(0).integers(2, size=(_CORNERS, count)).tolist()
            corners = [(0,) * count, (1,) * count, *drawn]
        for corner in corners:
            values = {
                keys: it[end] for (keys, it), end in zip(self.by_keys.items(), corner, strict=True)
            }
            if self._fault(values):
                self._refuse(values, self._fault)
        harshest: dict[Keys, float] = {
            keys: it.low if keys[1] in _LESS_IS_HARSHER else it.high
            for keys, it in self.by_keys.items()
            if keys[0] == "terrain"
        }
        if harshest and self._flood(harshest):
            self._refuse(harshest, self._flood)

    def _fault(self, values: Mapping[Keys, float]) -> str:
        try:
            changed = self.scenario.changed(**_nested(values))
        except EcogymError as error:
            return str(error).removeprefix("Scenario: ")
        if changed.has_society != self.scenario.has_society:
            return "Browsing cannot be on in some worlds and off in others."
        return ""

    def _flood(self, values: Mapping[Keys, float]) -> str:
        """What is wrong if none of three seeds leaves any land."""
        bare = Scenario(terrain=_with(self.scenario, _nested(values)).terrain)
        for seed in range(3):
            try:
                founding.make_land(Store(bare, 1, Capacity.of(bare)), seed)
            except BarrenError:
                continue
            return ""
        return "It has no land to stand on."

    def _refuse(
        self, values: Mapping[Keys, float], fault: Callable[[Mapping[Keys, float]], str]
    ) -> None:
        """Name only the settings without which the fault would be another."""
        reason = fault(values)
        for keys in list(values):
            others = {own: value for own, value in values.items() if own != keys}
            if others and (found := fault(others)) and found in reason:
                values, reason = others, found
        named = " and ".join(f"{'.'.join(keys)} = {value:g}" for keys, value in values.items())
        raise EcogymError(f"{named} gives an illegal world. {reason}")


def setting_at(settings: Any, keys: Keys) -> Any:
    for key in keys:
        settings = settings[key] if isinstance(settings, dict) else getattr(settings, key)
    return settings


def _at(within: Range, chance: float) -> float:
    low, high, is_whole = within
    if is_whole:
        return min(int(low) + math.floor(chance * (high - low + 1)), int(high))
    return min(low + chance * (high - low), high)


def _nested(values: Mapping[Keys, Any]) -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for (*path, name), value in values.items():
        table = tables
        for key in path:
            table = table.setdefault(key, {})
        table[name] = value
    return tables


def _with(settings: Any, tables: Mapping[str, Any]) -> Any:
    """A changed copy, not validated."""
    old = settings if isinstance(settings, dict) else vars(settings)
    new = {key: _with(old[key], it) if isinstance(it, dict) else it for key, it in tables.items()}
    return settings | new if isinstance(settings, dict) else settings.model_copy(update=new)


def _read(source: RangesLike, scenario: Scenario) -> dict[Keys, Range]:
    if isinstance(source, Blend):
        return _blended(source, scenario)
    if source is None:
        return {}
    if isinstance(source, str):
        is_wild = choose("preset", source, ("classic", "wild")) == "wild"
        return _read(wild_ranges(scenario), scenario) if is_wild else {}
    if not isinstance(source, Mapping):
        raise EcogymError(
            f'Give "wild", or a dict such as {{"species.wolf.count": (2, 10)}}, not {source!r}.'
        )
    tables: Any = fold_keys(source)
    inherited, own = _read(tables.pop("extends", None), scenario), {}
    for keys, value, is_whole in _numbers_in(tables, scenario, ()):
        if keys in own:
            raise EcogymError(f"{'.'.join(keys)} is given twice.")
        own[keys] = _as_range(scenario, keys, value, is_whole)
    return inherited | own


def _numbers_in(
    tables: Mapping[str, Any], settings: Any, above: Keys
) -> Iterator[tuple[Keys, Any, bool]]:
    """Each setting that `tables` name, what they give it, and whether it is a whole number."""
    known = settings if isinstance(settings, dict) else vars(settings)
    for given, value in tables.items():
        first, rest = given, ""
        if isinstance(given, str) and fold(given) not in known:  # a kind's name may hold a dot
            first, _, rest = given.partition(".")
        key = choose(f"setting under {'.'.join(above)}" if above else "setting", first, known)
        keys, inner = (*above, key), known[key]
        value = {rest: value} if rest else value
        if isinstance(inner, GeneSettings) and not isinstance(value, Mapping):
            value = {"mean": value}
        if isinstance(value, Mapping) and isinstance(inner, Settings | dict):
            yield from _numbers_in(value, inner, keys)
            continue
        kind = float if isinstance(settings, dict) else type(settings).model_fields[key].annotation
        if isinstance(inner, Settings | dict):
            raise EcogymError(f"{'.'.join(keys)} is a table. Name a number in it.")
        if inner is None and isinstance(value, Mapping):
            raise EcogymError(f"{'.'.join(keys)} is off. Switch it on in the scenario.")
        if not _is_number(kind) or keys == ("format",):
            raise EcogymError(f"{'.'.join(keys)} is no number. Change it in the scenario.")
        yield keys, value, kind in (int, int | None)


def _is_number(kind: Any) -> bool:
    parts = [getattr(it, "__origin__", it) for it in getattr(kind, "__args__", (kind,))]
    return set(parts) - {type(None)} in ({int}, {float})


def _as_range(scenario: Scenario, keys: Keys, value: Any, is_whole: bool) -> Range:
    ends = list(value) if isinstance(value, list | tuple) else [value, value]
    for slot, end in enumerate(ends):
        if isinstance(end, str):  # only the setting itself knows whether "5m" is a time
            ends[slot] = setting_at(scenario.changed(**_nested({keys: end})), keys)
    if (
        len(ends) != 2
        or not all(isinstance(it, Real) and not isinstance(it, bool) for it in ends)
        or not -math.inf < ends[0] <= ends[1] < math.inf
        or (is_whole and any(it % 1 for it in ends))
    ):
        number = "whole number" if is_whole else "number"
        raise EcogymError(
            f"{'.'.join(keys)} must be a {number}, or a range (low, high) of them, not {value!r}."
        )
    low, high = map(int if is_whole else float, ends)
    return Range(low, high, is_whole)


def _blended(blend: Blend, scenario: Scenario) -> dict[Keys, Range]:
    """Where only one side has a range, the other stands at the scenario's own value.

    If the scenario has none, the range holds at every stage but that of the other side.
    """
    start, end = _read(blend.start, scenario), _read(blend.end, scenario)
    blended = {}
    for keys, found in (start | end).items():
        own = setting_at(scenario, keys)
        if (
            own is None
            and keys not in (end if blend.share == 1 else start)
            and blend.share in (0, 1)
        ):
            continue
        fixed = found if own is None else Range(own, own, found.is_whole)
        pairs = zip(start.get(keys, fixed)[:2], end.get(keys, fixed)[:2], strict=True)
        ends = [min(max(a + blend.share * (b - a), min(a, b)), max(a, b)) for a, b in pairs]
        low, high = map(round, ends) if found.is_whole else ends
        blended[keys] = Range(low, high, found.is_whole)
    return blended
