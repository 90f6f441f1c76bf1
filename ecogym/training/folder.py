"""A training run and its folder, whichever trainer does the work.

recipe.toml          every setting of the run
checkpoint*          what `--resume` goes on from
tensorboard/         the logs
policy.safetensors   the latest policy; with one for each species, also policy-SPECIES.safetensors
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError

from ecogym import __version__
from ecogym.deciders.policy import Policy
from ecogym.envs.options import env_options
from ecogym.envs.registry import ARENA_IDS, MULTI_AGENT, SINGLE_AGENT
from ecogym.errors import EcogymError
from ecogym.runtime import tensorboard
from ecogym.scenario.scenario import Scenario
from ecogym.settings import fold
from ecogym.suite import SUITE
from ecogym.tasks.arena import Arena
from ecogym.tasks.curriculum import Curriculum
from ecogym.tasks.ranges import Ranges
from ecogym.tasks.suite.task import task_of
from ecogym.training.recipe import Recipe

RECIPE_FILE = "recipe.toml"
POLICY_FILE = "policy.safetensors"
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f"*/:<>?\\|]')  # on one system or another
_FOR_GRADIENTS = {"algorithm", "envs", "normalise", "anneal", "checkpoint_steps", "sb3", "rllib"}


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    folder: Path
    ray: str | None = None
    progress: bool = True
    workers: int = 1

    @property
    def logs(self) -> Path:
        return self.folder / tensorboard.FOLDER_NAME

    def curriculum(self) -> Curriculum | None:
        if self.recipe.curriculum is None:
            return None
        if self.recipe.env in SUITE:
            raise EcogymError(f"A curriculum advances by matings, and {self.recipe.env} has none.")
        if self.recipe.env not in (*ARENA_IDS, *MULTI_AGENT):
            raise EcogymError(f"A curriculum changes an arena, and {self.recipe.env} has none.")
        if "start" in self.recipe.curriculum:
            raise EcogymError(f"In a recipe, a curriculum starts from options.{self._widened}.")
        if self.recipe.env in MULTI_AGENT:
            return self._curriculum_of_ranges(self.recipe.curriculum)
        action = SINGLE_AGENT[self.recipe.env].options["action"]
        start = Arena.load(self.recipe.options.get("arena", "classic"), action)
        curriculum = Curriculum(start, **self.recipe.curriculum)
        if curriculum.start == curriculum.end:
            raise EcogymError(
                "The curriculum ends in the arena that it starts from. Change curriculum.end, or "
                'the start, as in options.arena = "classic".'
            )
        return curriculum

    def _curriculum_of_ranges(self, settings: Mapping[str, Any]) -> Curriculum:
        options = env_options(MULTI_AGENT[self.recipe.env] | self.recipe.options)
        curriculum = Curriculum(options.get("randomise", "classic"), **settings)
        scenario = Scenario.load(options.get("scenario", "meadow"))
        first, last = (Ranges(it, scenario).by_keys for it in curriculum.randomise[:2])
        if first == last:
            raise EcogymError(
                "The curriculum ends in the ranges that it starts from. Change curriculum.end, or "
                "the start, which is options.randomise."
            )
        return curriculum

    @property
    def _widened(self) -> str:
        return "randomise" if self.recipe.env in MULTI_AGENT else "arena"

    def options(self, curriculum: Curriculum | None) -> dict[str, Any]:
        """The environment's arguments, at the stage of `curriculum`."""
        stage = {self._widened: getattr(curriculum, self._widened)} if curriculum else {}
        return self.recipe.options | stage

    def begin(self) -> None:
        """Save the recipe. A trainer calls this after its checks, and before it writes anything."""
        try:
            self.recipe.save(self.folder / RECIPE_FILE)
        except (TypeError, PydanticSerializationError) as error:
            raise EcogymError(f"A recipe holds only what TOML can: {error}") from error

    def publish(self, policies: Mapping[str, Policy], steps: int) -> None:
        """Write the policies with their cards. The keys are species, or "" for a single agent.

        The first policy is also written to `POLICY_FILE`.
        """
        unused = _FOR_GRADIENTS if self.recipe.trainer == "evolution" else {"evolution"}
        for number, (species, policy) in enumerate(policies.items()):
            policy.name = self.recipe.name + (f"-{species}" if len(policies) > 1 else "")
            policy.card = {
                "ecogym": __version__,
                "steps": steps,
                "recipe": self.recipe.model_dump(mode="json", exclude_none=True, exclude=unused),
            }
            if self.recipe.env in (*ARENA_IDS, *MULTI_AGENT):
                policy.card["reward"] = fold(self.recipe.options.get("reward", "classic"))
            if self.recipe.env in SUITE:
                policy.card |= self._task_card()
            if species:
                policy.card["species"] = species
            if number == 0:
                policy.save(self.folder / POLICY_FILE)
            if len(policies) > 1:
                stem = _NOT_IN_FILE_NAMES.sub(lambda found: f"%{ord(found[0]):02X}", species)
                policy.save(self.folder / f"policy-{stem}.safetensors")

    def _task_card(self) -> dict[str, Any]:
        task, options = task_of(self.recipe.env), self.recipe.options
        reward = options.get("reward", task.options(options.get("control", False))["reward"])
        return {"task": task.id, "species": task.species, "reward": fold(reward)}
