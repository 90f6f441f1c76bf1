"""Storage for worlds that each have rules of their own."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, cast

import numpy as np

from ecogym.errors import EcogymError
from ecogym.scenario.scenario import Scenario
from ecogym.settings import Settings
from ecogym.world.contents import in_use, whole
from ecogym.world.mechanisms.base import Mechanism
from ecogym.world.records import Table
from ecogym.world.store import Capacity, Store

_HEADROOM = 1.25


class UnlikeWorlds(Store):
    """Their scenarios differ from `scenario` in numbers only.

    Whatever builds or changes a single world serves them too: a world is made in a store of its
    own and `put` here, and can be taken out to be changed.
    """

    def __init__(
        self,
        scenario: Scenario,
        count: int,
        capacity: Capacity,
        threads: int = 1,
        mechanisms: Iterable[Mechanism] | None = None,
    ) -> None:
        super().__init__(scenario, count, capacity, threads, mechanisms)
        self.scenarios = [scenario] * count
        self.tables.sites["columns"] = self.tables.sites["rows"] = 0

    def add_rules(self, name: str, table: Table) -> Table:
        self.rules[name] = np.repeat(table[None], self.count, axis=0)
        return self.rules[name]

    def scenario_of(self, number: int) -> Scenario:
        return self.scenarios[number]

    def shared_scenario(self) -> Scenario:
        return cast(Scenario, _shared(self.scenarios, "world.scenario"))

    def reserve(self, capacity: Capacity, scenario: Scenario | None = None) -> None:
        held = self.rules
        super().reserve(capacity, scenario)
        if self.rules is not held:
            self._set_rules(held)

    def _set_rules(self, rules: Mapping[str, Table]) -> None:
        for name, table in rules.items():
            self.rules[name][:] = table
        self.is_noisy = bool(self.sensor_noise.any())

    def put(self, number: int, world: Store) -> None:
        """Replace one world by a copy of the single `world`."""
        litter = int(world.tables.species["litter"].max(initial=0))
        needed = zip(world.capacity._replace(litter=litter), self.capacity, strict=True)
        self.reserve(
            Capacity(*(had if it <= had else math.ceil(it * _HEADROOM) for it, had in needed))
        )
        self.scenarios[number] = world.scenario
        self.is_noisy |= world.is_noisy
        _copy(world, 0, self, number)

    def take(self, number: int) -> Store:
        """A copy of one world, but for what its deciders remember."""
        world = Store(self.scenarios[number], 1, self.capacity, mechanisms=self.mechanisms)
        _copy(self, number, world, 0)
        return world

    def __reduce__(self) -> tuple[Any, ...]:
        kind, arguments, columns = super().__reduce__()
        return kind, arguments, {"scenarios": self.scenarios, "rules": self.rules, **columns}

    def __setstate__(self, stored: Mapping[str, Any]) -> None:
        self.scenarios = stored["scenarios"]
        self._set_rules(stored["rules"])
        self.restore(stored)
        self.survey_land(np.flatnonzero(self.tables.sites["rows"]))


class _Shared:
    """Stands for a table of settings in all worlds, and gives only those in which they agree."""

    def __init__(self, tables: list[Settings], name: str) -> None:
        self._tables, self._name = tables, name

    def __getattr__(self, key: str) -> Any:
        return _shared([getattr(it, key) for it in self._tables], f"{self._name}.{key}")


def _shared(values: list[Any], name: str) -> Any:
    first = values[0]
    if all(it is first for it in values):
        return first
    if isinstance(first, Settings):
        return _Shared(values, name)
    if isinstance(first, dict):
        return {key: _shared([it[key] for it in values], f"{name}[{key!r}]") for key in first}
    if callable(first):
        return lambda *given, **named: _shared([it(*given, **named) for it in values], name)
    if any(it != first for it in values):
        raise EcogymError(f"{name} differs between the worlds. Use world.scenario_of(number).")
    return first


def _copy(source: Store, number: int, target: Store, place: int) -> None:
    target.tables.sites[place] = source.tables.sites[number]
    for name, table in source.rules.items():
        _as_bytes(target.rules[name][place])[:] = _as_bytes(table[number])
    for name, table in in_use(source):
        rows, used = whole(target, name)[place], table.shape[1]
        _as_bytes(rows[:used])[:] = _as_bytes(table[number])
        if name in target.added or name == "plot_counts":  # whose spare rows must be zero
            _as_bytes(rows[used:])[:] = 0


def _as_bytes(table: Table) -> Table:
    """NumPy copies records field by field, which is many times slower."""
    return table.reshape(-1).view(np.uint8)
