"""The settings of an arena. Each is a value, or a range from which every episode draws one."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, ValidationError

from ecogym.errors import EcogymError, choose
from ecogym.settings import Settings, describe, fold_keys


def _within(least: float, most: float, *, whole: bool = False) -> BeforeValidator:
    def as_range(value: Any) -> tuple[float, float]:
        pair = tuple(value) if isinstance(value, list | tuple) else (value, value)
        if (
            len(pair) != 2
            or not all(isinstance(end, Real) and least <= float(end) <= most for end in pair)
            or (whole and any(end % 1 for end in pair))
            or pair[0] > pair[1]
        ):
            number = "whole number" if whole else "number"
            raise EcogymError(
                f"must be a {number} from {least:g} to {most:g}, or a range (low, high) of them, "
                f"not {value!r}."
            )
        return pair

    return BeforeValidator(as_range)


_Range: TypeAlias = tuple[float, float]
_Share = Annotated[_Range, _within(0, 1)]
_Store = Annotated[_Range, _within(0.01, 1)]
_Count = Annotated[tuple[int, int], _within(0, 1000, whole=True)]


class Arena(Settings):
    """Where one animal learns. The defaults are the final arena of Atterfors et al. (2021).

    Each field is given as a number, or as a range `(low, high)` from which every episode draws.

    Attributes:
        size: Metres along each side.
        hills: The height multiplier, in metres.
        water_level: As for a scenario's terrain.
        ponds: How many are dug in addition, each 9 m across.
        trees: Per hectare.
        food: How many plants, which regrow where they were eaten.
        prey: How many running animals, if the agent is a hunter.
        mates: How many of its own kind are ready to mate.
        competitors: How many of its own kind go about their lives.
        predators: How many, if anything hunts the agent.
        mates_move: The chance that they do. True is 1.
        predators_move: The chance that they do. True is 1.
        posts: The chance of fixed places for those that do not move.
        traits: A factor on each of the agent's genes, drawn gene by gene.
        energy: The agent's at the start, as a share.
        hydration: The agent's at the start, as a share.
        urge: The agent's at the start, as a share.

    Raises:
        EcogymError: If a field is unknown or out of range.

    Example:
        >>> arena = ecogym.Arena(size=(40, 90), predators=3, predators_move=True)
        >>> env = ecogym.make("RabbitPriority-v0", arena=arena)
        >>> env.reset(seed=0)[1]["arena"]["predators"]
        3
    """

    size: Annotated[_Range, _within(16, 1000)] = (64, 64)
    hills: Annotated[_Range, _within(0, 60)] = (0, 0)
    water_level: Annotated[_Range, _within(0, 0.5)] = (0, 0)
    ponds: _Count = (3, 3)
    trees: Annotated[_Range, _within(0, 500)] = (0, 0)
    food: _Count = (8, 8)
    prey: _Count = (12, 12)
    mates: _Count = (2, 2)
    competitors: _Count = (0, 0)
    predators: _Count = (2, 2)
    mates_move: _Share = (0, 0)
    predators_move: _Share = (0, 0)
    posts: _Share = (1, 1)
    traits: Annotated[_Range, _within(0.1, 10)] = (1, 1)
    energy: _Store = (0.5, 0.5)
    hydration: _Store = (0.5, 0.5)
    urge: _Share = (0, 0)

    def __init__(self, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise EcogymError(f"Arena: {describe(error)}") from None

    @classmethod
    def load(cls, source: ArenaLike, action: str = "priority") -> Arena:
        """Make an arena of anything that `arena=` takes.

        Args:
            source: "classic", "wild", an `Arena`, or a dict of fields, which may say which of
                those it `extends`.
            action: "priority" or "steering". The paper had a classic arena for each.

        Returns:
            The arena.

        Example:
            >>> ecogym.Arena.load({"extends": "wild", "food": 20}).food
            (20, 20)
        """
        if isinstance(source, Arena):
            return source
        if isinstance(source, Mapping):
            changes: Any = fold_keys(source)
            base = cls.load(changes.pop("extends", "classic"), action)
            return cls(**base.model_dump() | changes)
        if choose("arena", source, ("classic", "wild")) == "wild":
            return cls(**_WILD)
        return cls(**(_CLASSIC_STEERING if action == "steering" else {}))

    def ranges(self) -> NDArray[np.float64]:
        """All the fields as one array.

        Returns:
            A row `(low, high)` for each field, in their order.
        """
        return np.array([getattr(self, name) for name in FIELDS], np.float64)

    def towards(self, other: Arena, share: float) -> Self:
        """Blend this arena with another.

        Args:
            other: The arena at the far end.
            share: How far to go, from 0 to 1.

        Returns:
            The arena whose ranges lie so far between the two. Counts are rounded.

        Example:
            >>> ecogym.Arena(food=10).towards(ecogym.Arena(food=(20, 40)), 0.5).food
            (15, 25)
        """
        blend = self.ranges() + share * (other.ranges() - self.ranges())
        fields = {
            name: np.rint(ends) if name in COUNTS else ends.round(9)
            for name, ends in zip(FIELDS, blend, strict=True)
        }
        return type(self)(**fields)


ArenaLike: TypeAlias = Arena | str | Mapping[str, Any]

FIELDS = tuple(Arena.model_fields)
COUNTS = ("ponds", "food", "prey", "mates", "competitors", "predators")

_CLASSIC_STEERING = {"predators": 0, "mates": 1, "posts": False}

# From a famine to a glut, and from the flattest to the hilliest of the preset scenarios.
_WILD = {
    "size": (70, 150),
    "hills": (0, 35),
    "water_level": (0.2, 0.36),
    "ponds": (1, 2),
    "trees": (0, 100),
    "food": (8, 100),
    "prey": (10, 40),
    "mates": (1, 4),
    "competitors": (0, 20),
    "predators": (0, 3),
    "mates_move": 0.9,
    "predators_move": 0.9,
    "posts": False,
    "traits": (0.75, 1.3),
    "energy": (0.2, 1),
    "hydration": (0.3, 1),
    "urge": (0, 1),
}
