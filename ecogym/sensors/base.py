"""The public way to add to what an animal observes."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ecogym.errors import EcogymError, MechanismError, reason_of
from ecogym.world.records import Table

if TYPE_CHECKING:
    from ecogym.scenario.scenario import Scenario
    from ecogym.world.rows import Rows
    from ecogym.world.store import Store
    from ecogym.world.view import WorldView

_MEASURES = ("_ahead", "_left", "_distance", "_approach", "_condition")
_SIGNED = ("_ahead", "_left", "_approach", "_east", "_north", "_sine", "_cosine")


class Sensor:
    """A sense of your own. Subclass it, and list it in an env's `observation=[...]`.

    A subclass has `names` for its values, and a method `observe` that gives them.

    Example:
        >>> class Crowding(ecogym.Sensor):
        ...     names = ("crowding",)
        ...
        ...     def observe(self, world, animals):
        ...         return world.neighbours(animals, 15).sum()[:, None] / 10
        >>> env = ecogym.make("RabbitSteering-v0", observation=["classic", Crowding()])
        >>> observation, _ = env.reset(seed=0)
        >>> observation[env.layout.index("crowding")]
    """

    name: str = "Sensor"
    """Names it in errors and in policies' files. By default its class's name."""

    names: Sequence[str] = ()
    """The names of the values that it gives, in order."""

    _shows_threats = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" not in vars(cls):
            cls.name = cls.__name__

    def __repr__(self) -> str:
        return self.name

    def observe(self, world: WorldView, animals: Rows) -> ArrayLike:
        """Work out what some animals sense.

        Args:
            world: The worlds that they are in, for reading.
            animals: Those that observe. An agent that has just died is among them one last time.

        Returns:
            An array with a row for each animal and a column for each of `names`. Values beyond
            -1 and 1 are clipped.
        """
        raise EcogymError("It needs a method observe(self, world, animals).")

    def _write(self, worlds: Store, rows: Table, out: Table, at: int) -> None:
        """Fill its columns of `out`, from `at` on. `rows` count across all worlds."""
        from ecogym.world.view import WorldView

        numbers = worlds.everyone
        if worlds.count > 1:
            numbers = np.unique(rows // worlds.capacity.animals)
        view, shape = WorldView(worlds, numbers, self.name), (len(rows), len(self.names))
        try:
            values = np.asarray(self.observe(view, view._animals_in(rows.copy())))
            if values.shape != shape:
                hint = " Add [:, None]." if (*values.shape, 1) == shape else ""
                raise EcogymError(f"It must give the shape {shape}, not {values.shape}.{hint}")
            if values.dtype.kind not in "biuf":
                raise EcogymError(f"It must give numbers, not {values.dtype}.")
            if not np.isfinite(values).all():
                raise EcogymError("It gave NaN or infinity.")
        except Exception as error:
            raise MechanismError(f"Sensor {self.name!r} failed: {reason_of(error)}") from error
        out[:, at : at + shape[1]] = values.astype(np.float64, copy=False).clip(-1, 1)

    def _lower_bounds(self) -> list[float]:
        return [-1.0] * len(self.names)

    def _measures(self) -> list[bool]:
        """Which of its values a scenario's `sensor_noise` blurs."""
        return [name.endswith(_MEASURES) for name in self.names]

    def _require_fit(self, scenario: Scenario) -> None:
        """Refuse a scenario that lacks what it senses."""

    def _header(self) -> dict[str, Any]:
        """How a file holds it."""
        return {"type": "code", "name": self.name, "names": list(self.names)}


class CompiledSensor(Sensor):
    """The base of the built-in sensors, whose `_write` several threads may run at once."""

    def observe(self, world: WorldView, animals: Rows) -> Table:
        out = np.empty((len(animals), len(self.names)), np.float32)
        self._write(world._worlds, animals._rows, out, 0)
        return out

    def _lower_bounds(self) -> list[float]:
        return lower_bounds_by_name(self.names)

    def _header(self) -> dict[str, Any]:
        return {"type": "preset", "name": self.name}


class ConfiguredSensor(CompiledSensor):
    """One that users make. It keeps each argument under its name, and a file holds those."""

    def _header(self) -> dict[str, Any]:
        arguments = {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}
        listed = {name: list(it) for name, it in arguments.items() if isinstance(it, tuple)}
        return {"type": type(self).__name__.lower(), **arguments, **listed}


class AbsentSensor(Sensor):
    """Keeps the place of a sensor that was Python code, in something that was loaded without it."""

    def __init__(self, name: str, names: Sequence[str]) -> None:
        self.name, self.names = name, tuple(names)

    def observe(self, world: WorldView, animals: Rows) -> ArrayLike:
        raise EcogymError("It was Python code, which a file cannot hold. Give it in sensors=[...].")


def bearing(thing: str) -> tuple[str, str, str]:
    """The names of a direction and a distance."""
    return f"{thing}_ahead", f"{thing}_left", f"{thing}_distance"


def lower_bounds_by_name(names: Sequence[str]) -> list[float]:
    """Of built-in observations: -1 for directions and traits, and 0 for the rest."""

    def is_signed(name: str) -> bool:
        is_direction = name.endswith(_SIGNED)
        return (is_direction and not name.startswith("clear_")) or name.startswith("trait_")

    return [-1.0 if is_signed(name) else 0.0 for name in names]
