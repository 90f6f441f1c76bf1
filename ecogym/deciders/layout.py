"""What a policy observes and how it acts, value by value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecogym.errors import EcogymError, unknown

if TYPE_CHECKING:
    from ecogym.deciders.choices import Repertoire
    from ecogym.sensors.base import Sensor

Actions: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class Layout:
    """The meaning of each observed value and of each action. An env has one as `env.layout`.

    A discrete action is the index of one of `actions`. A continuous one has a value from -1 to 1
    for each of them. `Layout.of` makes one for an animal.

    Args:
        name: Such as "priority-classic".
        observations: The name of each observed value.
        actions: The name of each choice or control.
        discrete: Whether an action is one choice.
        sensors: Of an animal's layout, what gives the observations, in their order.

    Example:
        >>> layout = ecogym.Layout.of("priority", "classic")
        >>> layout.actions
        ('wander', 'food', 'water', 'mate', 'flee')
        >>> layout.index("hydration")
        1
        >>> layout.named(np.eye(2, 6))["energy"]
        array([1., 0.])
        >>> layout.checked_action(4), layout.checked_actions([0, 2.0], 2)
        (array([4]), array([0, 2]))
    """

    name: str
    observations: tuple[str, ...]
    actions: tuple[str, ...]
    discrete: bool
    sensors: tuple[Sensor, ...] = field(default=(), compare=False, repr=False)
    """Of an animal's layout, what gives the observations, in their order."""

    def __str__(self) -> str:
        kind = "choices" if self.discrete else "controls"
        return f"{self.name} ({len(self.observations)} observations, {len(self.actions)} {kind})"

    @cached_property
    def _repertoire(self) -> Repertoire:
        """Of an animal's layout, as is the next. Every decision needs them."""
        from ecogym.deciders.layouts import repertoire_of, sensors_of

        return repertoire_of(sensors_of(self))

    @cached_property
    def _measured(self) -> tuple[NDArray[Any], NDArray[Any]]:
        from ecogym.deciders.layouts import sensors_of
        from ecogym.sensors.noise import measured

        return measured(sensors_of(self))

    @staticmethod
    def of(action: str, observation: Any = "classic") -> Layout:
        """An animal's layout, such as a `Policy` of your own needs.

        Args:
            action: "priority" or "steering".
            observation: "classic", "rich" or "extended", a `Sensor`, or a list of those.

        Returns:
            The layout of an env with these arguments.
        """
        from ecogym.deciders.layouts import animal_layout

        return animal_layout(action, observation)

    def index(self, name: str) -> int:
        """Find an observed value.

        Args:
            name: One of `observations`.

        Returns:
            Its column.
        """
        if name not in self.observations:
            raise unknown("observation", name, self.observations)
        return self.observations.index(name)

    def named(self, observations: ArrayLike) -> dict[str, NDArray[Any]]:
        """Give observed values their names.

        Args:
            observations: One observation or a batch of them.

        Returns:
            A dict from each value's name to its column.
        """
        values = np.asarray(observations)
        if values.shape[-1:] != (len(self.observations),):
            raise EcogymError(f"Observations of shape {values.shape} do not fit {self}.")
        return dict(zip(self.observations, np.moveaxis(values, -1, 0), strict=True))

    def image(self, observations: Any) -> Any:
        """The values of its `Grid` sensor, in shape for a convolution.

        Args:
            observations: One or a batch of them, as a NumPy array or a torch tensor.

        Returns:
            The same kind of array, of shape (..., channels, rows, columns).

        Example:
            >>> layout = ecogym.Layout.of("steering", ["classic", ecogym.sensors.Grid(5)])
            >>> layout.image(np.zeros((32, len(layout.observations)))).shape
            (32, 8, 5, 5)
        """
        from ecogym.sensors import Grid

        grids = [it for it in self.sensors if isinstance(it, Grid)]
        if len(grids) != 1:
            raise EcogymError(f"An image needs one Grid sensor, and {self} has {len(grids)}.")
        if tuple(observations.shape[-1:]) != (len(self.observations),):
            raise EcogymError(f"Observations of shape {observations.shape} do not fit {self}.")
        first = self.observations.index(grids[0].names[0])
        values = observations[..., first : first + len(grids[0].names)]
        return values.reshape(*observations.shape[:-1], *grids[0].shape)

    def checked_action(self, action: Any) -> Actions:
        """As `checked_actions`, for one animal.

        Args:
            action: The index of a choice, or a row of controls.

        Returns:
            A batch of one.
        """
        if self.discrete and type(action) in (int, np.int64) and 0 <= action < len(self.actions):
            return np.array([action], np.int64)
        shape = () if self.discrete else (len(self.actions),)
        if (given := getattr(action, "shape", None)) is None:
            given = (len(action),) if isinstance(action, Sequence) else ()
        if given != shape:
            raise EcogymError(f"Expected an action of shape {shape}, got {tuple(given)}.")
        return self.checked_actions([action], 1)

    def checked_actions(self, actions: ArrayLike, count: int) -> Actions:
        """Refuse a batch of actions with a wrong shape, NaN or an unknown choice.

        Args:
            actions: For each animal, the index of a choice or a row of controls.
            count: How many animals.

        Returns:
            A copy as int64, or as float32 clipped to [-1, 1].
        """
        try:
            array = np.asarray(actions)
        except ValueError as error:
            raise EcogymError("The actions differ in shape.") from error
        is_usual = self.discrete and array.dtype == np.int64 and array.shape == (count,) and count
        if is_usual and array.view(np.uint64).max() < len(self.actions):  # negatives become huge
            return array.copy()
        shape = (count,) if self.discrete else (count, len(self.actions))
        if array.shape != shape and (count or array.size):
            raise EcogymError(f"Expected actions of shape {shape}, got {array.shape}.")
        if array.dtype.kind not in "iuf":
            raise EcogymError(f"Actions must be numbers, got {array.dtype}.")
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise EcogymError("Actions must be finite, got NaN or infinity.")
        if not self.discrete:
            return np.ascontiguousarray(array.clip(-1, 1).reshape(shape), np.float32)
        if count and not 0 <= array.min() <= array.max() < len(self.actions):
            wrong = array[(array < 0) | (array >= len(self.actions))][0]
            raise EcogymError(f"An action must be from 0 to {len(self.actions) - 1}, got {wrong}.")
        if array.dtype.kind == "f" and (array % 1).any():
            raise EcogymError("A discrete action must be a whole number.")
        return array.astype(np.int64)
