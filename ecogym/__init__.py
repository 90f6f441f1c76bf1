"""Evolving ecosystems as Gymnasium and PettingZoo environments.

Importing this registers the ids and loads neither Numba nor torch: each name below brings in its
module when it is first used.
"""

from typing import TYPE_CHECKING

from ecogym.envs import registry as _registry
from ecogym.envs.registry import make, make_aec, make_parallel, make_vec
from ecogym.errors import EcogymError, PolicyError
from ecogym.lazy import lazily as _lazily

if TYPE_CHECKING:
    from ecogym.deciders.loading import load_policy
    from ecogym.deciders.policy import Policy
    from ecogym.evaluation.compare import evaluate
    from ecogym.scenario.scenario import Scenario
    from ecogym.simulation.simulation import Simulation
    from ecogym.tasks.arena import Arena
    from ecogym.tasks.curriculum import Curriculum
    from ecogym.tasks.herd import Herd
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
    "Arena": "tasks.arena",
    "Curriculum": "tasks.curriculum",
    "Herd": "tasks.herd",
    "Policy": "deciders.policy",
    "Scenario": "scenario.scenario",
    "Simulation": "simulation.simulation",
    "as_policy": "training.export",
    "evaluate": "evaluation.compare",
    "load_policy": "deciders.loading",
    "make_sb3": "training.making",
}

if not TYPE_CHECKING:
    __getattr__ = _lazily(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__


_registry.register()
