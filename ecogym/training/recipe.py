"""A recipe says what to train on, with which algorithm and for how long."""

from __future__ import annotations

import re
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from ecogym.envs.registry import env_ids, known_id
from ecogym.errors import EcogymError, choose
from ecogym.evolution.programming import Programming
from ecogym.runtime.files import PathLike
from ecogym.seeds import MAX_RUN_SEED
from ecogym.settings import Settings, fold, fold_keys, merge, read_extending, read_toml
from ecogym.suite import SUITE
from ecogym.tasks.suite.task import task_of

FORMAT_VERSION = 1
Algorithm = Literal["ppo", "maskable-ppo", "recurrent-ppo", "dqn", "sac"]
_Table = Annotated[dict[str, Any], BeforeValidator(fold_keys)]
_USUAL_OPTIONS = (
    "arena",
    "reward",
    "observation",
    "until",
    "scenario",
    "species",
    "body",
    "randomise",
    "num_worlds",
    "control",
)


class Recipe(Settings):
    """What to train on, with which algorithm and for how long. A TOML file has the same keys.

    Attributes:
        format: The version of the file's format.
        name: The policy's name.
        description: Free text, for the policy's card.
        env: The id to train on.
        trainer: "sb3", "rllib" or "evolution".
        algorithm: "ppo", "maskable-ppo", "recurrent-ppo", "dqn" or "sac". If it is not stated,
            `load` takes "recurrent-ppo" for `Drought-v0` under SB3, but not for its control.
        steps: How many decisions to learn from, over all agents.
        seed: Of the weights and the worlds. Neighbouring seeds share no world.
        envs: How many arenas, or seats in all ecosystems, at once.
        hidden: The widths of the dense layers.
        normalise: Whether to scale observations by their running moments.
        anneal: Whether the learning rate falls to 0 by the last step.
        checkpoint_steps: The steps between checkpoints.
        options: The environment's arguments.
        curriculum: The arguments of an `ecogym.Curriculum`.
        sb3: By algorithm, its arguments in SB3.
        rllib: By algorithm, its settings in RLlib.
        evolution: The settings of that trainer.

    Example:
        >>> from ecogym.training import Recipe
        >>> recipe = Recipe.load("WolfPriority-v0", algorithm="recurrent-ppo")
        >>> recipe.changed(steps=5_000_000).save("wolf.toml")
        >>> Recipe.load("wolf.toml").steps
        5000000
    """

    format: int = Field(default=FORMAT_VERSION, ge=1, le=FORMAT_VERSION, description="of this file")
    name: str = Field(default="trained", min_length=1, description="of the policy")
    description: str = Field(default="", description="free text, for the policy's card")
    env: Annotated[str, AfterValidator(known_id)] = Field(description="the id to train on")
    trainer: Annotated[Literal["evolution", "sb3", "rllib"], BeforeValidator(fold)] = "sb3"
    algorithm: Annotated[Algorithm, BeforeValidator(fold)] = "ppo"
    steps: int = Field(
        default=1_000_000, ge=1, description="decisions to learn from, over all agents"
    )
    seed: int = Field(default=0, ge=0, le=MAX_RUN_SEED)
    envs: int = Field(
        default=256, ge=1, le=2**16, description="arenas, or seats in all ecosystems, at once"
    )
    hidden: list[Annotated[int, Field(ge=1, le=4096)]] = Field(
        default=[32, 32], description="layer widths"
    )
    normalise: bool = Field(
        default=False, description="scale observations by their running moments"
    )
    anneal: bool = Field(
        default=False, description="let the learning rate fall to 0 by the last step"
    )
    checkpoint_steps: int = Field(default=250_000, ge=1, description="steps between checkpoints")
    options: _Table = Field(default={}, description="the environment's arguments")
    curriculum: _Table | None = Field(
        default=None, description="the arguments of an ecogym.Curriculum"
    )
    sb3: dict[str, _Table] = Field(default={}, description="by algorithm, its arguments in SB3")
    rllib: dict[str, _Table] = Field(default={}, description="by algorithm, its settings in RLlib")
    evolution: Programming | None = Field(default=None, description="that trainer's settings")

    @field_validator("sb3", "rllib", mode="before")
    @classmethod
    def _by_algorithm(cls, tables: object) -> object:
        tables = fold_keys(tables)
        if isinstance(tables, dict):
            for name in tables:
                choose("algorithm", name, get_args(Algorithm))
        return _unquoted(tables)

    @classmethod
    def _home_of(cls, key: str) -> str:
        if key in ("activation_fn", "policy_kwargs"):
            return "sb3.ppo, or the table of another algorithm"
        return "options" if key in _USUAL_OPTIONS else ""

    @staticmethod
    def shipped() -> dict[str, Path]:
        """List the recipes that come with ecogym.

        Returns:
            The file of each, by its name.
        """
        folder = Path(str(resources.files("ecogym.shipped_recipes")))
        return {path.stem: path for path in sorted(folder.glob("*.toml"))}

    @classmethod
    def load(cls, source: PathLike, **changes: Any) -> Recipe:
        """Read a recipe.

        Args:
            source: A TOML file, a shipped recipe's name, or an id, for its default recipe.
            **changes: Keys to change, such as `steps=100_000`. Tables are merged.

        Returns:
            The recipe.

        Raises:
            EcogymError: If the source or a key is unknown, or a value is out of range.
        """
        table, start = {}, source
        if isinstance(source, str) and (env := _id_spelt(source)):
            table["env"], start = env, _default_for(env, str(fold(changes.get("trainer", ""))))
        table = merge(read_extending(_locate(start, Path()), _locate), table)
        recipe = cls.parse(table := merge(table, changes), source)
        if "algorithm" not in table and recipe._needs_memory():
            return recipe.changed(algorithm="recurrent-ppo")
        return recipe

    def _needs_memory(self) -> bool:
        """Whether its task's learner has one, and its trainer can give it one."""
        has_memory = self.env in SUITE and task_of(self.env).has_memory
        return has_memory and self.trainer == "sb3" and not self.options.get("control")


def own_table(source: PathLike) -> dict[str, Any]:
    """What a recipe file of the user's states itself. A shipped recipe serves every trainer."""
    path = _locate(source, Path())
    return {} if path in Recipe.shipped().values() else read_toml(path)


def unread_keys(table: Mapping[str, Any], recipe: Recipe) -> list[str]:
    """The keys of `table` that are for another trainer or algorithm than the recipe's."""
    stated = merge({}, table)
    others = (
        ("envs", "anneal", "checkpoint_steps") if recipe.trainer == "evolution" else ("evolution",)
    )
    return [key for key in others if key in stated] + [
        f"{trainer}.{algorithm}"
        for trainer in ("sb3", "rllib")
        for algorithm in stated.get(trainer, {})
        if (trainer, fold(algorithm)) != (recipe.trainer, recipe.algorithm)
    ]


def _unquoted(value: object) -> object:
    """Quoted numbers as numbers. A trainer would take the text, and fail only once it runs."""
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    if isinstance(value, str) and re.fullmatch(r"\s*-?\d+(\.\d*)?(e-?\d+)?\s*", value):
        return int(value) if value.strip().lstrip("-").isdigit() else float(value)
    return value


def _id_spelt(name: str) -> str | None:
    return {env.lower(): env for env in env_ids()}.get(name.strip().lower().removeprefix("ecogym:"))


def _locate(source: PathLike, folder: Path) -> Path:
    if not isinstance(source, str | Path):
        raise EcogymError(f"A recipe is an id, a recipe's name or a path, not {source!r}.")
    path, shipped = folder / source, Recipe.shipped()
    if path.suffix or path.is_file():
        return path
    name = _id_spelt(str(source)) or choose("id or recipe", str(source), [*env_ids(), *shipped])
    return shipped[name if name in shipped else _default_for(name)]


def _default_for(env: str, trainer: str = "") -> str:
    """The most specific default recipe for an id and a trainer.

    `default-a-b` fits if each of a and b is in the id, or is the trainer. One that names the
    trainer wins, and after that the longest name. The suite's ids count as having "suite" in them.
    """
    text = env.lower() + " suite" * (env in SUITE)
    fitting = {
        name: trainer in words
        for name in Recipe.shipped()
        for first, *words in [name.split("-")]
        if first == "default" and all(word in text or word == trainer for word in words)
    }
    return max(fitting, key=lambda name: (fitting[name], len(name)))
