"""Evolving ecosystems as Gymnasium and PettingZoo environments.

- Environments: `make`, `make_vec`, `make_sb3`, `make_parallel`, `make_aec` and `make_worlds`.
- Policies: `load_policy` opens one, `as_policy` exports yours, and `evaluate` compares them.
- Worlds: a `Simulation` runs a `Scenario`, and takes a `Mechanism` or a `Sensor` of your own.
- To import by name: `ecogym.training`, `.viewer`, `.recording`, `.analysis`, `.evolution`,
  `.balancing` and `.creatures`.

Importing this registers the ids and loads neither Numba nor torch: each public name brings in its
module when it is first used.

Example:
    >>> env = ecogym.make("RabbitPriority-v0", reward="thrive")
    >>> observation, info = env.reset(seed=0)
    >>> sim = ecogym.Simulation("meadow", deciders={"rabbit": "rabbit-priority"})
    >>> sim.run("1min")
    >>> sim.populations()
"""

import lazy_loader as _lazy_loader

from ecogym.envs import registry as _registry

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)

_registry.register()
