"""`run.json`: what a run is, and which of the files beside it are complete."""

import math
import platform
from importlib import import_module
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from ecogym.errors import EcogymError, whole_number
from ecogym.scenario.scenario import Scenario
from ecogym.settings import parse_duration

FORMAT_VERSION = 2  # it added changes to plants and settings, so a run of version 1 is one of 2
DEFAULT_SNAPSHOTS = 21

_FileName = Annotated[
    str, Field(pattern=r"^([a-z-]+/)?[a-z0-9-]+(\.[a-z]+)+$")
]  # within the folder


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Change(_Entry):
    """Something done to the world from outside."""

    time: float
    action: Literal["spawn", "remove", "set_decider", "sow", "remove_plants", "change"]
    species: str  # or the kind of plant
    count: int
    deciders: dict[str, float] = {}
    at: tuple[float, float] | None = None
    settings: dict[str, Any] = Field(default={}, exclude_if=lambda it: not it)


class Origin(_Entry):
    """The snapshot that a fork began as."""

    path: str
    time: float
    digest: str
    changes: list[Change]  # those that the snapshot had behind it


class Snapshot(_Entry):
    time: float
    taken_at: str  # by the wall clock
    changes: int  # how many of the run's changes it has behind it


class Schedule(_Entry):
    """When snapshots are due. The interval need not be a whole number of ticks."""

    first_tick: int
    interval: float = Field(ge=1)  # ticks
    count: int | None  # if that is what the interval follows from
    until: float  # s; where the run was meant to end

    @classmethod
    def plan(
        cls, scenario: Scenario, start: float, until: float, count: object, every: object
    ) -> Self:
        if until < start:
            raise EcogymError(f"A recording that begins at {start:g} s cannot end at {until:g} s.")
        if every is None:
            number = whole_number("snapshots", DEFAULT_SNAPSHOTS if count is None else count, 2)
            first = scenario.ticks_in(start)
            ticks = scenario.ticks_in(until) - first or scenario.ticks_in(scenario.duration)
            interval = max(ticks / (number - 1), 1)
            return cls(first_tick=first, interval=interval, count=number, until=until)
        if count is not None:
            raise EcogymError("Give the number of snapshots or the time between them, not both.")
        if not (seconds := parse_duration(every)):
            raise EcogymError("The time between snapshots must be above 0.")
        return cls(first_tick=0, interval=max(seconds / scenario.tick, 1), count=None, until=until)

    def revised(
        self, scenario: Scenario, start: float, until: float, count: object, every: object
    ) -> Self:
        """The same snapshots, unless others are asked for or their count must cover more time."""
        if count is None and every is None:
            if self.count is None or until <= self.until:
                return self.model_copy(update={"until": until})
            count = self.count
        return self.plan(scenario, start, until, count, every)

    def next_after(self, tick: int) -> int:
        passed = math.floor(round((tick - self.first_tick) / self.interval, 6))
        return max(self.first_tick + math.ceil(round((passed + 1) * self.interval, 6)), tick + 1)


class Manifest(_Entry):
    format: int = FORMAT_VERSION
    seed: int
    versions: dict[str, str]
    origin: Origin | None
    schedule: Schedule
    has_events: bool
    time: float  # s; of the latest state
    parts: int = Field(default=0, ge=0)  # each is a file in every table that had new rows
    has_checkpoint: bool = False  # if not, the latest state is the last snapshot
    changes: list[Change] = []
    snapshots: list[Snapshot] = []
    files: dict[_FileName, int] = {}  # the CRC-32 of each, by its path in the folder


def versions() -> dict[str, str]:
    """Of what can change the course of a run."""
    modules = {name: import_module(name).__version__ for name in ("ecogym", "numpy", "numba")}
    return modules | {"python": platform.python_version()}
