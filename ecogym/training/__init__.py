"""Training with Stable-Baselines3 and RLlib. Each name needs only its own trainer's extra."""

import sys

import lazy_loader

from ecogym.runtime.cluster import ray_running
from ecogym.training.moved import MovedModules

sys.meta_path.append(MovedModules())

# Without a `__dir__`, as `help` would import both trainers through it.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__ += ["ray_running"]
