"""`train`, which hands a recipe to its trainer."""

from __future__ import annotations

import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ecogym.errors import EcogymError, require_extra, whole_number
from ecogym.runtime.files import PathLike, locked_folder
from ecogym.runtime.resuming import require_same_settings, require_unused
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
    """Train a policy by a recipe, as `ecogym train` does.

    Args:
        source: A `Recipe`, an environment's id, a shipped recipe's name or a TOML file.
        out: The folder for the policy, the checkpoint and the logs. It must be empty, and no other
            run may be using it.
        resume: Go on from the last checkpoint in `out`, by the recipe stored there. Only `steps`
            may then differ from it.
        workers: How many processes the trainer "evolution" uses.
        ray: "local" or a cluster's "HOST:PORT", for the trainers "rllib" and "evolution".
        progress: Whether to show it on stderr.
        **changes: Keys of the recipe, such as `steps=100_000` or `options={"reward": "thrive"}`.

    Returns:
        The path of the policy's file.

    Raises:
        EcogymError: If the recipe or the folder cannot be used. That is found before training.

    Example:
        >>> from ecogym.training import train
        >>> path = train("RabbitPriority-v0", "run", steps=256, envs=32)
        >>> ecogym.load_policy(path).card["recipe"]["algorithm"]
        'ppo'
    """
    recipe = (
        source.changed(**changes) if isinstance(source, Recipe) else Recipe.load(source, **changes)
    )
    workers = whole_number("workers", workers, 1)
    with locked_folder(out) as folder:
        if resume and (folder / RECIPE_FILE).exists():
            is_id = isinstance(source, str) and source.lower().endswith(recipe.env.lower())
            recipe = _resumed(folder, recipe, {"env", *changes} if is_id else Recipe.model_fields)
        else:
            require_unused(folder, "run", resume=resume)
        _name_unread_keys(source, changes, recipe)
        _hand_to_trainer(Run(recipe, folder, ray, progress, workers))
    return folder / POLICY_FILE


def _name_unread_keys(source: Recipe | PathLike, changes: dict[str, Any], recipe: Recipe) -> None:
    stated = changes if isinstance(source, Recipe) else merge(own_table(source), changes)
    if unread := unread_keys(stated, recipe):
        trainer = recipe.trainer + f"'s {recipe.algorithm}" * (recipe.trainer != "evolution")
        print(f"ecogym: training by {trainer} does not use {', '.join(unread)}.", file=sys.stderr)


def _hand_to_trainer(run: Run) -> None:
    """A trainer is imported only when it is used, as each needs another extra."""
    recipe = run.recipe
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
        if run.ray is not None:
            raise EcogymError(
                "--ray is for --trainer rllib or evolution. SB3 trains in one process."
            )
        require_extra("sb3", "stable_baselines3", "tensorboard")
        from ecogym.training.sb3.trainer import train_sb3

        train_sb3(run)


def _resumed(folder: Path, asked: Recipe, stated: Collection[str]) -> Recipe:
    """The folder's recipe, if `asked` agrees with it on the keys that the user has `stated`."""
    stored, fixed = Recipe.load(folder / RECIPE_FILE), set(stated) - {"steps", "description"}
    require_same_settings(folder, _in_use(stored, fixed), _in_use(asked, fixed))
    return stored.changed(steps=asked.steps) if "steps" in stated else stored


def _in_use(recipe: Recipe, keys: set[str]) -> dict[str, Any]:
    """Without the tables of other algorithms, which a later release may add to a shipped recipe."""
    table = recipe.model_dump(include=keys)
    for trainer in keys & {"sb3", "rllib"}:
        table[trainer] = {
            name: it for name, it in table[trainer].items() if name == recipe.algorithm
        }
    return table
