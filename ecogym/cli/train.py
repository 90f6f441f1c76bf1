"""`ecogym train`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ecogym.cli.options import Ray, settings


def train(
    what: Annotated[
        str,
        typer.Argument(metavar="ID", help="An environment's id, a recipe's name or a TOML file."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the policy, checkpoints and logs.")],
    trainer: Annotated[str | None, typer.Option(help="sb3, rllib or evolution.")] = None,
    algorithm: Annotated[
        str | None, typer.Option(help="ppo, maskable-ppo, recurrent-ppo, dqn or sac.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="In all, those before a resume included.")
    ] = None,
    seed: int | None = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from DIR's checkpoint.")] = False,
    workers: Annotated[int, typer.Option(help="Processes, for the trainer evolution.")] = 1,
    ray: Ray = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe: options.arena=wild."),
    ] = None,
) -> None:
    """Train a policy, and print the path of its file."""
    from ecogym.training.recipe import Recipe
    from ecogym.training.run import train

    named = {"trainer": trainer, "algorithm": algorithm, "steps": steps, "seed": seed}
    given: dict[str, Any] = settings(changes) | {
        key: value for key, value in named.items() if value is not None
    }
    for key in given.keys() - Recipe.model_fields.keys():  # or it could meet an argument of train
        Recipe.parse({key: given[key]}, "--set")
    print(train(what, out, resume=resume, workers=workers, ray=ray, **given))
