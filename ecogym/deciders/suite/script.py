"""What the suite's scripts share: thresholds that a search can tune, and a reading of the senses.

A script decides for a whole batch with NumPy. Each knob is a number, or while it is being searched
an array with a value for each animal.
"""

import importlib
import sys
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecogym.deciders.choices import GAITS, TURN
from ecogym.deciders.layouts import ObservationLike, animal_layout
from ecogym.deciders.policy import Actions, Layout, Masks, Memory, Noise, Observations, Policy
from ecogym.errors import EcogymError, choose
from ecogym.sensors.things import VALUES
from ecogym.settings import fold_keys, read_toml
from ecogym.world.codes import HALF_DISTANCE
from ecogym.world.records import Table

CREEP, WALK, RUN = range(len(GAITS))


class Knob(NamedTuple):
    """Where a search starts, and its bounds."""

    start: float
    low: float
    high: float


class Things(NamedTuple):
    """The values of `Targets`, for one thing of each animal or with a leading axis of several."""

    seen: Table
    ahead: Table
    left: Table
    metres: Table  # a million for nothing
    moving_ahead: Table
    moving_left: Table
    condition: Table

    @property
    def angle(self) -> Table:
        """In radians, to the left of the animal's heading."""
        angle: Table = np.arctan2(self.left, self.ahead)
        return angle

    @property
    def leaving(self) -> Table:
        """Its speed away, as a share of twice the observer's top speed."""
        speed: Table = self.moving_ahead * self.ahead + self.moving_left * self.left
        return speed

    def chosen(self, ranks: Table) -> "Things":
        """One of several for each animal."""
        animals = np.arange(len(ranks))
        return Things(*(it[ranks, animals] for it in self))


def metres(seen_distance: Table) -> Table:
    found: Table = HALF_DISTANCE * seen_distance / np.maximum(1 - seen_distance, 1e-5)
    return found


def first_of(*rules: tuple[Any, Any], otherwise: Any) -> Table:
    """For each animal, the action of the first rule whose condition holds."""
    conditions, actions = zip(*rules, strict=True)
    chosen: Table = np.select(conditions, actions, otherwise)
    return chosen


def gait_at(level: Any) -> Table:
    """The nearest gait to a number from 0 for creeping to 2 for running."""
    gait: Table = np.rint(level).clip(CREEP, RUN).astype(np.int64)
    return gait


class Seen:
    """A batch of observations. `seen["stamina"]` has a value for each animal."""

    def __init__(self, layout: Layout, observations: Observations) -> None:
        self._layout, self._columns = layout, np.ascontiguousarray(observations.T)

    def __getitem__(self, name: str) -> Table:
        column: Table = self._columns[self._layout.index(name)]
        return column

    def bearing(self, name: str) -> tuple[Table, Table]:
        """The angle and the metres to something such as "target_water"."""
        angle = np.arctan2(self[f"{name}_left"], self[f"{name}_ahead"])
        return angle, metres(self[f"{name}_distance"])

    def block(self, first: str, count: int, width: int) -> Table:
        """(width, count, animals), of `count` things with `width` values each, from `first` on."""
        at = self._layout.index(first)
        return self._columns[at : at + count * width].reshape(count, width, -1).swapaxes(0, 1)

    def things(self, first: str, count: int) -> Things:
        seen, ahead, left, distance, *rest = self.block(f"{first}_seen", count, len(VALUES))
        return Things(seen > 0, ahead, left, metres(distance), *rest)

    @property
    def foods(self) -> Things:
        return self.things("target_food_0", self._layout._repertoire.targets)

    @property
    def food(self) -> Things:
        """The first of `foods`."""
        return Things(*(it[0] for it in self.things("target_food_0", 1)))

    @property
    def threat(self) -> Things:
        return Things(*(it[0] for it in self.things("target_threat", 1)))


class Script(Policy):
    """A task's script. A subclass has `senses` and `knobs`, and implements `choose`.

    Without `values`, the knobs are as the TOML file beside the subclass's module has them, and
    any that it lacks are at their start.
    """

    senses: ClassVar[ObservationLike]
    knobs: ClassVar[dict[str, Knob]]

    def __init__(self, name: str, values: Mapping[str, Any] | None = None) -> None:
        super().__init__(name, animal_layout("priority", self.senses))
        self._shipped_as, self.values = name, dict(self._tuned() if values is None else values)
        if self.values.keys() != self.knobs.keys():
            raise ValueError(f"the knobs of {self.name} are {', '.join(self.knobs)}")

    @classmethod
    def file(cls) -> Path | None:
        """None for a class that is in no file, as in a notebook."""
        source = getattr(sys.modules.get(cls.__module__), "__file__", None)
        return Path(source).with_suffix(".toml") if source else None

    @classmethod
    def _tuned(cls) -> dict[str, float]:
        values = {name: it.start for name, it in cls.knobs.items()}
        if (path := cls.file()) is None or not path.exists():
            return values
        table: Any = read_toml(path)
        try:
            table = fold_keys(table)
            for key, value in table.items():
                _, low, high = cls.knobs[name := choose("knob", key, cls.knobs)]
                if type(value) not in (int, float) or not low <= value <= high:
                    raise EcogymError(
                        f"{name} must be a number from {low:g} to {high:g}, not {value!r}."
                    )
                values[name] = value
        except EcogymError as error:
            raise EcogymError(f"{path}: {error}") from None
        return values

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        """An action for each animal. There is `noise` only if the script is `stochastic`."""
        raise NotImplementedError

    def decide(
        self, observations: Observations, masks: Masks | None, noise: Noise | None
    ) -> Actions:
        memory = self.blank_memory(len(observations))
        return self.decide_with_memory(observations, masks, noise, memory)

    def decide_with_memory(
        self, observations: Observations, masks: Masks | None, noise: Noise | None, memory: Memory
    ) -> Actions:
        knobs = SimpleNamespace(**self.values)
        return self.choose(Seen(self.layout, observations), knobs, noise, memory)

    def go(self, goal: str, gait: Table | int) -> Any:
        """The action for a goal such as "flee" or "left", at a gait."""
        return self.layout.actions.index(f"{goal} creep") + gait

    def go_to_food(self, rank: Table | int, gait: Table | int) -> Any:
        return self.go("food_0", gait) + len(GAITS) * rank

    def head(self, angle: Table, gait: Table | int) -> Any:
        """The step that turns nearest to `angle`, in radians to the left."""
        side = np.where(angle > 0, self.go("left", gait), self.go("right", gait))
        return np.where(np.abs(angle) <= TURN / 2, self.go("ahead", gait), side)

    @property
    def stay(self) -> int:
        return self.layout.actions.index("stay")

    def _contents(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]] | None:
        if not type(self).__module__.startswith(f"{__package__}."):  # a user's own is code
            return None
        return {"type": "suite", "script": self._shipped_as, "settings": self.values}, {}


def script_of(name: str, values: Mapping[str, float] | None = None) -> Script:
    """A task's, such as "pack-hunt-script", or one of the extras."""
    stem = name.removesuffix("-script")
    module = "extras" if stem == name else stem.replace("-", "_")
    kind = getattr(
        importlib.import_module(f"{__package__}.{module}"), stem.title().replace("-", "")
    )
    script: Script = kind(name, values)
    return script
