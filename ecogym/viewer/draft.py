"""A world that is being set up."""

import contextlib
import copy
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ecogym.deciders.layouts import is_for_animals, require_animal_layout
from ecogym.deciders.loading import load_policy, policy_names
from ecogym.deciders.policy import Policy
from ecogym.errors import EcogymError, MissingExtraError
from ecogym.scenario.mechanisms import Calling, Climate, Effort, Grazing, Stealth
from ecogym.scenario.scenario import Scenario
from ecogym.settings import Settings
from ecogym.simulation.simulation import Simulation
from ecogym.viewer.pilot import POLICY_NAMES as PILOTS
from ecogym.world.mechanisms.base import Mechanism

FILE_NAME = "scenario.toml"
RULES: dict[str, type[Settings]] = {
    "effort": Effort,
    "stealth": Stealth,
    "climate": Climate,
    "grazing": Grazing,
    "calls": Calling,
}
"""The tables of a scenario that any world can have or go without."""


class Shelf:
    """The policies that an animal can be handed to, by name."""

    def __init__(self) -> None:
        shipped = {}
        for name in policy_names():
            with contextlib.suppress(MissingExtraError):  # a recurrent one needs the onnx extra
                shipped[name] = load_policy(name)
        self.policies = {name: it for name, it in shipped.items() if is_for_animals(it.layout)}

    def add(self, policy: Policy) -> str:
        """Gives the name under which it is kept."""
        require_animal_layout(policy)
        name, copies = policy.name, 1
        while (kept := self.policies.get(name, policy)) is not policy and not kept._is_like(policy):
            copies += 1
            name = f"{policy.name}#{copies}"
        self.policies.setdefault(name, policy)
        return name

    def add_file(self, name: str, content: bytes) -> str:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "policy.safetensors")
            path.write_bytes(content)
            try:
                return self.add(load_policy(path))
            except EcogymError as error:
                raise EcogymError(str(error).replace(str(path), name)) from None

    def mixes_of(self, simulation: Simulation) -> dict[str, dict[str, float]]:
        """Each species' deciders with their shares. They all join the shelf."""
        policies = simulation.engine.roster.policies
        return {
            species: {
                self.add(policies[number]): share
                for number, share in mix.items()
                if policies[number].name not in PILOTS
            }
            for species, mix in zip(
                simulation.scenario.species, simulation.engine.mixes, strict=True
            )
        }


class Draft:
    """Nothing is checked until the scenario is asked for, so edits may come in any order."""

    def __init__(
        self,
        base: Scenario,
        seed: int = 0,
        mixes: Mapping[str, dict[str, float]] | None = None,
        mechanisms: Sequence[Mechanism] = (),
    ) -> None:
        self.base, self.seed, self.mechanisms = base, seed, mechanisms
        self.terrain: dict[str, Any] = base.terrain.model_dump()
        self.woodland: dict[str, Any] = base.woodland.model_dump() if base.woodland else {}
        self.is_on = {name: getattr(base, name) is not None for name in RULES}
        self.rules = {
            name: (getattr(base, name) or it()).model_dump() for name, it in RULES.items()
        }
        self.sensor_noise = base.sensor_noise
        self.counts = {name: it.count for name, it in (base.species | base.plants).items()}
        self.mixes = {name: (mixes or {}).get(name, {"fsm": 1.0}) for name in base.species}

    def scenario(self) -> Scenario:
        return self.base.changed(
            terrain=self.terrain,
            species={name: {"count": self.counts[name]} for name in self.base.species},
            plants={name: {"count": self.counts[name]} for name in self.base.plants},
            **({"woodland": self.woodland} if self.woodland else {}),
            **{name: table if self.is_on[name] else None for name, table in self.rules.items()},
            sensor_noise=self.sensor_noise,
        )

    def build(self, shelf: Shelf) -> Simulation:
        deciders = {
            species: {shelf.policies[name]: share for name, share in mix.items()}
            for species, mix in self.mixes.items()
        }
        simulation = Simulation(self.scenario(), self.seed, deciders, mechanisms=self.mechanisms)
        copy.deepcopy(simulation).step()  # compiles the first step, and tries the deciders
        return simulation

    def text(self, shelf: Shelf) -> str:
        """The scenario's file, if the world can be built.

        The seed and the deciders are no part of a scenario, so they go into a comment.
        """
        if self.base.terrain.heightmap:
            raise EcogymError("A heightmap needs a file of its own. Use Scenario.save in Python.")
        seed = self.build(shelf).seed
        command = ["ecogym", "run", FILE_NAME, "--seed", str(seed)]
        for species, mix in self.mixes.items():
            for name in mix if list(mix) != ["fsm"] else ():
                command += [
                    "--decider",
                    f"{species}={name if name in policy_names() else f'PATH/TO/{name}'}",
                ]
        comment = "".join(it if it.isprintable() else "?" for it in shlex.join(command))
        with tempfile.TemporaryDirectory() as folder:
            self.scenario().save(path := Path(folder, FILE_NAME))
            return f"# {comment}\n{path.read_text('utf-8')}"
