"""Changes to a running world: which settings can change, and the schedule of a scenario."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from ecogym.errors import EcogymError
from ecogym.settings import Duration, Settings, fold_keys
from ecogym.values import differences, flattened

_OF_MECHANISMS = ("woodland", "effort", "stealth", "climate", "grazing", "calls")
TABLES = ("plants", "species", "terrain", *_OF_MECHANISMS)
_FOR_FOUNDERS = ("count", "clustering", "spawn_map")

_Changes = Annotated[
    dict[str, Any], BeforeValidator(fold_keys), Field(exclude_if=lambda table: not table)
]


class ScheduledChange(Settings):
    at: Duration = Field(description="s from the world's start")
    plants: _Changes = Field(default={}, description="by kind, the settings that change")
    species: _Changes = Field(default={}, description="likewise")
    terrain: _Changes = Field(default={}, description="only water_level can change")
    woodland: _Changes = Field(default={}, description="light, soil and costs")
    effort: _Changes = Field(default={}, description="any of its settings")
    stealth: _Changes = Field(default={}, description="likewise")
    climate: _Changes = Field(default={}, description="likewise")
    grazing: _Changes = Field(default={}, description="likewise")
    calls: _Changes = Field(default={}, description="likewise")

    @model_validator(mode="after")
    def _can_be_written(self) -> Self:
        if not self.tables:
            raise EcogymError(f"It changes nothing. Give it one of {', '.join(TABLES)}.")
        for name, new in flattened(self.tables).items():
            if new is None:
                raise EcogymError(f"{name}: a schedule is TOML, which cannot hold None.")
        return self

    @property
    def tables(self) -> dict[str, Any]:
        return self.model_dump(exclude={"at"})


def require_changeable(old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    """Refuse a difference between two scenarios' settings that a running world cannot take."""
    for keys, before, after in differences(old, new):
        name = ".".join(keys)
        if keys[0] not in TABLES or (keys[0] == "terrain" and keys[1] != "water_level"):
            raise EcogymError(
                f"{name} cannot change in a running world. What can: plants, species, "
                f"{', '.join(_OF_MECHANISMS)} and terrain.water_level."
            )
        if keys[0] in ("plants", "species") and keys[2] in _FOR_FOUNDERS:
            raise EcogymError(
                f"{name} only places the founders, so a change would do nothing. Use spawn and "
                "remove, or sow and remove_plants."
            )
        if keys[0] == "species" and keys[2] in ("body", "gait"):
            raise EcogymError(f"{'.'.join(keys[:3])} cannot change in a running world.")
        if any(isinstance(it, Mapping) and it for it in (before, after)):
            raise EcogymError(f"{name} cannot be switched on or off in a running world.")
