"""The module paths of release 0.1.0, by which RLlib's checkpoints name ecogym's classes."""

import importlib
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "ecogym.training.rllib_curriculum": "ecogym.training.rllib.curriculum",
    "ecogym.training.rllib_envs": "ecogym.training.rllib.envs",
    "ecogym.training.rllib_modules": "ecogym.training.rllib.modules",
    "ecogym.training.rllib_runners": "ecogym.training.rllib.runners",
    "ecogym.training.sb3_envs": "ecogym.training.sb3.envs",
}


class MovedModules(MetaPathFinder, Loader):
    """An import hook that gives the module at the new path when the old one is imported."""

    def find_spec(self, fullname: str, *_: Any, **__: Any) -> ModuleSpec | None:
        return ModuleSpec(fullname, self) if fullname in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(MOVED[module.__name__])
