"""`ecogym view`"""

from typing import Annotated

import typer

from ecogym.cli.options import Deciders, mixes, settings


def view(
    source: Annotated[
        str,
        typer.Argument(
            help="A scenario, a run's folder, a saved simulation, a policy, an environment's id, "
            "or a creature: a body's name, a DNA file or the folder of a search."
        ),
    ] = "meadow",
    port: Annotated[
        int | None, typer.Option(help="By default 8080, or the next that is free.")
    ] = None,
    paused: Annotated[bool, typer.Option("--paused", help="Wait for Play.")] = False,
    detail: Annotated[
        str, typer.Option(help="low (without a graphics card), usual or high.")
    ] = "usual",
    seed: Annotated[int | None, typer.Option(help="By default 0.")] = None,
    deciders: Deciders = None,
    policy: Annotated[str | None, typer.Option(help="What acts in an environment.")] = None,
    options: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Of the environment, as arena=wild."),
    ] = None,
) -> None:
    """Watch a world, a recorded run, a policy or a creature in 3D, in a browser."""
    from ecogym import viewer

    shared = mixes(deciders)
    viewer.view(
        source,
        port=port,
        paused=paused,
        detail=detail,
        seed=seed,
        deciders={kind: mix if len(mix) > 1 else next(iter(mix)) for kind, mix in shared.items()},
        policy=policy,
        options=settings(options),
    )
