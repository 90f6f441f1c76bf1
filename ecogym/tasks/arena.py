"""The settings of an arena. Each is a value, or a range from which every episode draws one."""

from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, ValidationError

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
    """Where one animal learns. The defaults are the final arena of Atterfors et al. (2021)."""

    size: Annotated[_Range, _within(16, 1000)] = Field(
        default=(64, 64), description="m along each side"
    )
    hills: Annotated[_Range, _within(0, 60)] = Field(
        default=(0, 0), description="height multiplier, m"
    )
    water_level: Annotated[_Range, _within(0, 0.5)] = Field(
        default=(0, 0), description="as for terrain"
    )
    ponds: _Count = Field(default=(3, 3), description="dug in addition, each 9 m across")
    trees: Annotated[_Range, _within(0, 500)] = Field(default=(0, 0), description="per hectare")
    food: _Count = Field(default=(8, 8), description="plants, which regrow where they were eaten")
    prey: _Count = Field(default=(12, 12), description="running animals, if the agent is a hunter")
    mates: _Count = Field(default=(2, 2), description="of its own kind, ready to mate")
    competitors: _Count = Field(
        default=(0, 0), description="of its own kind, going about their lives"
    )
    predators: _Count = Field(default=(2, 2), description="if anything hunts the agent")
    mates_move: _Share = Field(default=(0, 0), description="the chance that they do; True is 1")
    predators_move: _Share = Field(default=(0, 0), description="the chance that they do; True is 1")
    posts: _Share = Field(
        default=(1, 1), description="the chance of fixed places for those that do not move"
    )
    traits: Annotated[_Range, _within(0.1, 10)] = Field(
        default=(1, 1), description="factor on each of the agent's genes, drawn gene by gene"
    )
    energy: _Store = Field(default=(0.5, 0.5), description="the agent's at the start, as a share")
    hydration: _Store = Field(
        default=(0.5, 0.5), description="the agent's at the start, as a share"
    )
    urge: _Share = Field(default=(0, 0), description="the agent's at the start, as a share")

    def __init__(self, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise EcogymError(f"Arena: {describe(error)}") from None

    @classmethod
    def load(cls, source: "ArenaLike", action: str = "priority") -> "Arena":
        """`"classic"`, `"wild"`, or a dict of fields, which may say what it `extends`.

        The paper had a classic arena for each kind of `action`.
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
        """A row (low, high) for each field."""
        return np.array([getattr(self, name) for name in FIELDS], np.float64)

    def towards(self, other: "Arena", share: float) -> Self:
        """The arena whose ranges lie `share` of the way from these to `other`'s."""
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
