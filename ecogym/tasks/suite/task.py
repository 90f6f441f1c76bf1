"""A task of the suite: its world, its agents' senses and reward, its score and its control."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ecogym.deciders.layouts import animal_layout
from ecogym.deciders.policy import Layout
from ecogym.scenario.scenario import Scenario
from ecogym.settings import Settings, merge, read_extending
from ecogym.suite import SUITE_NAMES

_FOLDER = Path(__file__).parent


class Score(Settings):
    name: str
    kind: Literal["rate", "survival"] = Field(
        description="`weights` for an agent's minute, or the share of the first agents that last"
    )
    weights: dict[str, float] = Field(default={"died": 1}, description="of fields of `Outcome`")


class Control(Settings):
    """What takes the task's skill away from a learner. The world stays as it is."""

    description: str
    observation: list[Any] | None = None
    shares: bool = Field(default=True, description="or else each agent keeps its own reward")
    randomises: bool = Field(default=True, description="or else it has the scenario's own numbers")


class Task(Settings):
    id: str
    skill: str
    species: str = Field(description="of the agents")
    seats: int = Field(description="agents in a world")
    observation: list[Any]
    reward: dict[str, float]
    has_memory: bool = Field(default=False, description="its script and learner; not its control")
    deciders: dict[str, str] = Field(default={}, description="of the animals that are no agents")
    score: Score
    control: Control
    scenario: Scenario
    randomise: dict[str, Any] = Field(description="the ranges of training")
    held_out: dict[str, dict[str, Any]] = Field(
        default={"unseen": {}}, description="changes to those, which scored worlds take in turn"
    )

    @property
    def name(self) -> str:
        return SUITE_NAMES[self.id]

    @property
    def script(self) -> str:
        return f"{self.name}-script"

    def options(self, control: bool = False) -> dict[str, Any]:
        """The arguments of `Worlds` for training a learner, or its control."""
        changes = self.control if control else Control(description="")
        return {
            "scenario": self.scenario,
            "seats": {self.species: self.seats},
            "observation": changes.observation or self.observation,
            "reward": {
                name: it for name, it in self.reward.items() if changes.shares or name != "shared"
            },
            "randomise": self.randomise if changes.randomises else None,
            "deciders": self.deciders,
        }

    def layout(self, control: bool = False) -> Layout:
        return animal_layout("priority", self.options(control)["observation"])

    def ranges_in(self, setting: str) -> dict[str, Any]:
        """Those of the worlds of one of `held_out`."""
        return self.randomise | self.held_out[setting]


@functools.cache
def task_of(env_id: str) -> Task:
    """`env_id` is one of `SUITE`."""
    path = _FOLDER / f"{SUITE_NAMES[env_id]}.toml"
    table = read_extending(path, lambda name, folder: folder / f"{name}.toml")
    rules = merge(Scenario.load("savanna").model_dump(), table["scenario"])
    return Task.parse(table | {"id": env_id, "scenario": rules}, path)
