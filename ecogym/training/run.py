"""`train`, which hands a recipe to its trainer."""

import sys
from pathlib import Path
from typing import Any

from ecogym.errors import EcogymError, require_extra, whole_number
from ecogym.runtime.files import PathLike, require_free_folder
from ecogym.settings import merge
from ecogym.training.folder import POLICY_FILE, RECIPE_FILE, Run
from ecogym.training.recipe import Recipe, own_table, unread_keys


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
        from ecogym.training.rllib.trainer import train_rllib

        train_rllib(run)
    else:
        if ray is not None:
            raise EcogymError(
                "--ray is for --trainer rllib or evolution. SB3 trains in one process."
            )
        require_extra("sb3", "stable_baselines3", "tensorboard")
        from ecogym.training.sb3.trainer import train_sb3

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
