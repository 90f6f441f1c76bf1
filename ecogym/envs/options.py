"""The options that an environment is made with, and the spec that records them."""

import dataclasses
import os
from collections.abc import Mapping
from enum import Enum
from typing import Any

from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from ecogym.errors import EcogymError, choose
from ecogym.values import plain


class FrameskipError(EcogymError, TypeError):
    """TorchRL offers `frameskip` to every env, and goes on without it only after a `TypeError`
    in Python's own words."""


def env_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """An env's options as plain values, with a scenario from a spec's JSON made whole again.

    An `engine` becomes a setting of the scenario.
    """
    from ecogym.scenario.scenario import Scenario

    if "frameskip" in options:
        raise FrameskipError(
            "This environment got an unexpected keyword argument 'frameskip'. "
            "Use a wrapper to repeat actions."
        )
    taken: dict[str, Any] = plain(options)
    if isinstance(taken.get("scenario"), dict):
        taken["scenario"] = Scenario.parse(taken["scenario"], "scenario")
    if "scenario" in taken and (engine := taken.pop("engine", None)) is not None:
        taken["scenario"] = Scenario.load(taken["scenario"]).changed(engine=engine)
    return taken


def autoreset_mode_of(mode: object) -> AutoresetMode:
    """From a member of the enum, or a spelling such as "SameStep" or "same_step"."""
    if isinstance(mode, AutoresetMode):
        return mode
    spelt = mode.replace("_", "").replace("-", "") if isinstance(mode, str) else mode
    return AutoresetMode(choose("autoreset_mode", spelt, [it.value for it in AutoresetMode]))


class JsonSpec(EnvSpec):
    """An `EnvSpec` whose JSON also holds arenas, scenarios, genomes and paths."""

    def to_json(self) -> str:
        return EnvSpec.to_json(dataclasses.replace(self, kwargs=_as_json(self.kwargs)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EnvSpec) and vars(self) == vars(other)


def _as_json(value: Any) -> Any:
    from ecogym.anatomy.dna import dna_text
    from ecogym.anatomy.genome import Genome
    from ecogym.sensors.base import ConfiguredSensor
    from ecogym.settings import Settings

    if isinstance(value, Settings):
        return value.model_dump(mode="json")
    if isinstance(value, ConfiguredSensor):
        return value._header()
    if isinstance(value, list):
        return [_as_json(it) for it in value]
    if isinstance(value, Genome):
        return dna_text(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, dict):
        return {_as_json(key): _as_json(it) for key, it in value.items()}
    return value


class HasJsonSpec:
    """A base for envs, which turns the spec that Gymnasium gives them into a `JsonSpec`."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if isinstance(spec, EnvSpec):
            given = {it.name: getattr(spec, it.name) for it in dataclasses.fields(spec) if it.init}
            spec = JsonSpec(**given | {"kwargs": plain(spec.kwargs)})
        self._spec = spec
