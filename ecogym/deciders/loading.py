"""Policies by name, by path, or from what a file holds."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike, NDArray

from ecogym.deciders.graph import GraphPolicy
from ecogym.deciders.layouts import PRIORITY, GivenSensors
from ecogym.deciders.network import NetworkPolicy
from ecogym.deciders.policy import FILE_VERSION, FunctionPolicy, Layout, Observations, Policy
from ecogym.deciders.scripted import ExtendedMachine, Random, StateMachine, SteeringMachine
from ecogym.errors import EcogymError, choose
from ecogym.runtime.files import PathLike, damage_reported, read_arrays
from ecogym.sensors.base import Sensor
from ecogym.suite import ENTRANTS, SUITE_NAMES

if TYPE_CHECKING:
    from ecogym.deciders.brains import Brains

PolicyLike: TypeAlias = Policy | PathLike | Callable[[Observations], ArrayLike]


def _cases(name: str = "cases") -> Policy:
    from ecogym.deciders.cases import Cases

    return Cases(name)


def _brains() -> type[Brains]:
    from ecogym.deciders.brains import Brains

    return Brains


def _savanna(name: str, tactics: Mapping[str, Any] | None = None) -> Policy:
    from ecogym.deciders.savanna import SHIPPED, SavannaScript

    return SavannaScript(name, tactics or SHIPPED[name])


_OF_THE_SUITE = (*(f"{it}-script" for it in SUITE_NAMES.values()), "quarry")


def _suite(name: str, layout: Layout | None, knobs: Mapping[str, float] | None = None) -> Policy:
    from ecogym.deciders.suite.script import script_of

    return script_of(choose("script", name, _OF_THE_SUITE), knobs)


_SCRIPTED: dict[str, Callable[[Layout], Policy]] = {
    "random": Random,
    "fsm": lambda layout: StateMachine(),
    "fsm-steering": lambda layout: SteeringMachine(),
    "fsm-extended": lambda layout: ExtendedMachine(),
    "fsm-hungry": lambda layout: StateMachine("fsm-hungry", hungry_below=1, thirsty_below=0),
    "cases": lambda layout: _cases(),
    "brains": lambda layout: _brains()(),
    "savanna-rabbit-script": lambda layout: _savanna("savanna-rabbit-script"),
    "savanna-wolf-script": lambda layout: _savanna("savanna-wolf-script"),
    **{name: functools.partial(_suite, name) for name in _OF_THE_SUITE},
}


@functools.cache
def _shipped() -> dict[str, Path]:
    """Of the suite's training runs, that of seed 0 has a name, such as `forage-learned`."""
    paths = {path.stem: path for path in sorted(_folder().glob("*.safetensors"))}
    for entrant, folder in suite_folders().items():
        for path in sorted(folder.glob("*-0.safetensors")):
            paths[f"{path.stem.removesuffix('-0')}-{entrant}"] = path
    return paths


def _folder() -> Path:
    return Path(str(resources.files("ecogym.shipped_policies")))


def suite_folders() -> dict[str, Path]:
    """Where the suite's learners and controls are, as `TASK-SEED.safetensors`."""
    return {entrant: _folder() / "suite" / entrant for entrant in ENTRANTS}


def policy_names() -> list[str]:
    return [*_SCRIPTED, *_shipped()]


def is_loadable(name: str) -> bool:
    return name.strip().lower() in policy_names() or os.path.exists(name)  # noqa: PTH110


def load_policy(
    source: PolicyLike, layout: Layout = PRIORITY, *, sensors: Iterable[Sensor] | None = None
) -> Policy:
    """Find a policy.

    Args:
        source: A scripted or shipped policy's name, a saved one's path, or a TOML file with the
            arguments of `Brains`. A policy is given back as it is, and a function becomes one.
        layout: For those that have none of their own: `random`, and functions.
        sensors: Those of your own that a saved policy was trained with. A file holds only their
            names. Any that `layout` has are used too.

    Returns:
        The policy. Opening a file runs no code, and a saved policy reads no other file.

    Raises:
        EcogymError: If the name is unknown, the file is damaged or unsafe, or its network needs
            the `onnx` extra and that is missing.

    Example:
        >>> ecogym.load_policy("rabbit-priority")
        <Policy 'rabbit-priority' for priority-classic (6 observations, 5 choices)>
    """
    given = GivenSensors(sensors, layout.sensors)
    if isinstance(source, Policy):
        return source
    if isinstance(kind := source, type) and issubclass(kind, Policy):
        raise EcogymError(f"{kind.__name__} is a class. Make one: {kind.__name__}(...).")
    if callable(source):
        return FunctionPolicy(getattr(source, "__name__", type(source).__name__), layout, source)
    if not isinstance(source, str | os.PathLike):
        raise EcogymError(
            f"A policy is a name, a path, a function or a Policy, not {type(source).__name__}. "
            "ecogym.as_policy(model, env) makes one of a trained model."
        )
    path = Path(source)
    is_known = isinstance(source, str) and source.strip().lower() in policy_names()
    if is_known or not (path.suffix or os.path.exists(path) or len(path.parts) > 1):  # noqa: PTH110
        name = choose("policy", str(source), policy_names())
        if name in _SCRIPTED:
            return _SCRIPTED[name](layout)
        path = _shipped()[name]
    if path.is_dir():
        path /= "policy.safetensors"
    if path.suffix.lower() == ".toml":
        return _brains()._read(path)
    with damage_reported(path, "policy"):
        policy = restore_policy(*read_arrays(path, "policy", FILE_VERSION), given)
    given.require_all(policy.layout, path, "ecogym.load_policy")
    return policy


def restore_policy(
    header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]], sensors: GivenSensors
) -> Policy:
    """The policy whose `_stored` gave these."""
    policy: Policy
    match header["type"]:
        case "network":
            return NetworkPolicy.restore(header, arrays, sensors.layout(header["layout"]))
        case "brains":
            policy = _brains()._restore(header, arrays, sensors.layout(header["layout"]))
        case "onnx":
            return GraphPolicy.restore(header, arrays, sensors.layout(header["layout"]))
        case "random":
            policy = Random(sensors.layout(header["layout"]), header["name"])
        case "fsm":
            policy = StateMachine(header["name"], **header["settings"])
        case "fsm-steering":
            policy = SteeringMachine(header["name"])
        case "fsm-extended":
            policy = ExtendedMachine(header["name"])
        case "cases":
            policy = _cases(header["name"])
        case "savanna":
            policy = _savanna(header["name"], header["settings"])
        case "suite":
            policy = _suite(header["script"], None, header["settings"])
            policy.name = header["name"]
        case other:
            raise ValueError(f"unknown type of policy {other!r}")
    policy.card = header["card"]
    return policy
