"""Evolving ecosystems as Gymnasium and PettingZoo environments.

Importing this registers the ids and loads neither Numba nor torch: each name below brings in its
module when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ecogym.envs import registry as _registry
from ecogym.envs.registry import make, make_aec, make_parallel, make_vec
from ecogym.errors import EcogymError, PolicyError

if TYPE_CHECKING:
    from ecogym.arenas.arena import Arena
    from ecogym.arenas.curriculum import Curriculum
    from ecogym.arenas.herd import Herd
    from ecogym.deciders.loading import load_policy
    from ecogym.deciders.policy import Policy
    from ecogym.evaluation.compare import evaluate
    from ecogym.scenario.scenario import Scenario
    from ecogym.simulation.simulation import Simulation
    from ecogym.training.export import as_policy
    from ecogym.training.making import make_sb3
    from ecogym.world.codes import CAUSES

__version__ = "0.1.0"
__all__ = [
    "CAUSES",
    "Arena",
    "Curriculum",
    "EcogymError",
    "Herd",
    "Policy",
    "PolicyError",
    "Scenario",
    "Simulation",
    "as_policy",
    "evaluate",
    "load_policy",
    "make",
    "make_aec",
    "make_parallel",
    "make_sb3",
    "make_vec",
]

_HOMES = {
    "CAUSES": "world.codes",
    "Arena": "arenas.arena",
    "Curriculum": "arenas.curriculum",
    "Herd": "arenas.herd",
    "Policy": "deciders.policy",
    "Scenario": "scenario.scenario",
    "Simulation": "simulation.simulation",
    "as_policy": "training.export",
    "evaluate": "evaluation.compare",
    "load_policy": "deciders.loading",
    "make_sb3": "training.making",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'ecogym' has no attribute {name!r}")
        return getattr(importlib.import_module(f"ecogym.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


_registry.register()
