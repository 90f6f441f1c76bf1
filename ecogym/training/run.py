"""A training run and its folder, whichever trainer does the work.

recipe.toml          every setting of the run
checkpoint*          what `--resume` goes on from
tensorboard/         the logs
policy.safetensors   the latest policy; with one for each species, also policy-SPECIES.safetensors
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError

from ecogym import __version__
from ecogym.deciders.policy import Policy
from ecogym.envs.registry import ARENA_IDS, SINGLE_AGENT
from ecogym.errors import EcogymError, require_extra, whole_number
from ecogym.runtime.files import PathLike, require_free_folder
from ecogym.settings import merge
from ecogym.tasks.arena import Arena
from ecogym.tasks.curriculum import Curriculum
from ecogym.training.recipe import Recipe, own_table, unread_keys

RECIPE_FILE = "recipe.toml"
POLICY_FILE = "policy.safetensors"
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
        return self.folder / "tensorboard"

    def curriculum(self) -> Curriculum | None:
        if self.recipe.curriculum is None:
            return None
        if self.recipe.env not in ARENA_IDS:
            raise EcogymError(f"A curriculum changes an arena, and {self.recipe.env} has none.")
        if "start" in self.recipe.curriculum:
            raise EcogymError("In a recipe, a curriculum starts from options.arena.")
        action = SINGLE_AGENT[self.recipe.env].options["action"]
        start = Arena.load(self.recipe.options.get("arena", "classic"), action)
        curriculum = Curriculum(start, **self.recipe.curriculum)
        if curriculum.start == curriculum.end:
            raise EcogymError(
                "The curriculum ends in the arena that it starts from. Change curriculum.end, or "
                'the start, as in options.arena = "classic".'
            )
        return curriculum

    def begin(self) -> None:
        """A trainer calls this once it has accepted the recipe, and before it writes anything."""
        try:
            self.recipe.save(self.folder / RECIPE_FILE)
        except (TypeError, PydanticSerializationError) as error:
            raise EcogymError(f"A recipe holds only what TOML can: {error}") from error

    def publish(self, policies: Mapping[str, Policy], steps: int) -> None:
        """Write the policies (by species, or under "") and their cards. The first is the main."""
        unused = _FOR_GRADIENTS if self.recipe.trainer == "evolution" else {"evolution"}
        for number, (species, policy) in enumerate(policies.items()):
            policy.name = self.recipe.name + (f"-{species}" if len(policies) > 1 else "")
            policy.card = {
                "ecogym": __version__,
                "steps": steps,
                "recipe": self.recipe.model_dump(mode="json", exclude_none=True, exclude=unused),
            }
            if species:
                policy.card["species"] = species
            if number == 0:
                policy.save(self.folder / POLICY_FILE)
            if len(policies) > 1:
                policy.save(self.folder / f"policy-{species}.safetensors")


def train(
    source: Recipe | PathLike,
    out: PathLike,
    *,
    resume: bool = False,
    workers: int = 1,
    ray: str | None = None,
    progress: bool = True,
    **changes: Any,
) -> Path:
    """Train by a recipe, with `changes` to it, and give the path of the policy.

    `resume` goes on from the last checkpoint in `out`, by the recipe stored there. Only `steps`
    may then differ from it.
    """
    recipe = (
        source.changed(**changes) if isinstance(source, Recipe) else Recipe.load(source, **changes)
    )
    stored = Path(out) / RECIPE_FILE
    if resume and stored.exists():
        is_id = isinstance(source, str) and source.lower().endswith(recipe.env.lower())
        recipe = _resumed(
            Recipe.load(stored),
            recipe,
            {"env", *changes} if is_id else set(Recipe.model_fields),
            stored,
        )
    else:
        require_free_folder(
            out, "It holds no run to resume." if resume else "Use --resume, or another folder."
        )
    stated = changes if isinstance(source, Recipe) else merge(own_table(source), changes)
    if unread := unread_keys(stated, recipe):
        trainer = recipe.trainer + f"'s {recipe.algorithm}" * (recipe.trainer != "evolution")
        print(f"ecogym: training by {trainer} does not use {', '.join(unread)}.", file=sys.stderr)
    run = Run(recipe, Path(out), ray, progress, whole_number("workers", workers, 1))
    if recipe.trainer == "evolution":
        from ecogym.training.evolution import train_evolution

        train_evolution(run)
    elif run.workers > 1:
        raise EcogymError("--workers is for --trainer evolution.")
    elif recipe.trainer == "rllib":
        require_extra("rllib", "ray", "torch", "tensorboard")
        from ecogym.training.rllib import train_rllib

        train_rllib(run)
    else:
        if ray is not None:
            raise EcogymError(
                "--ray is for --trainer rllib or evolution. SB3 trains in one process."
            )
        require_extra("sb3", "stable_baselines3", "tensorboard")
        from ecogym.training.sb3 import train_sb3

        train_sb3(run)
    return run.folder / POLICY_FILE


def _resumed(stored: Recipe, asked: Recipe, stated: set[str], path: Path) -> Recipe:
    """A bare id states only the `changes` beside it. A recipe states everything."""
    for key in sorted(stated - {"steps", "description"}):
        if getattr(asked, key) != getattr(stored, key):
            raise EcogymError(
                f"{path} has {key} = {getattr(stored, key)!r}, so that run cannot go on with "
                f"{getattr(asked, key)!r}."
            )
    return stored.changed(steps=asked.steps) if "steps" in stated else stored
