"""Evolving ecosystems as Gymnasium and PettingZoo environments.

Importing this registers the ids and loads neither Numba nor torch: each public name brings in its
module when it is first used.
"""

import lazy_loader as _lazy_loader

from ecogym.envs import registry as _registry

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)

_registry.register()
