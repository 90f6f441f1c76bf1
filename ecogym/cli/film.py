"""`ecogym film`"""

from pathlib import Path
from typing import Annotated

import typer

from ecogym.cli.options import Deciders, EnvOptions, env_options, policies_by_species
from ecogym.errors import EcogymError


def film(
    policy: Annotated[str, typer.Argument(help="A name or a path.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Ends in .mp4 or .gif.")],
    on: Annotated[
        str | None,
        typer.Option(metavar="ID|SCENARIO", help="By default where it was trained, or meadow."),
    ] = None,
    seed: Annotated[
        int, typer.Option(help="Of the world, or the number of a task's held-out one.")
    ] = 0,
    episodes: Annotated[int | None, typer.Option(help="Of an id; by default 1.")] = None,
    duration: Annotated[
        str | None,
        typer.Option(
            help="Of an ecosystem, or at most of an episode; by default 2min, or all of a task's."
        ),
    ] = None,
    species: Annotated[str | None, typer.Option(help="To drive; by default its own.")] = None,
    deciders: Deciders = None,
    options: EnvOptions = None,
    size: Annotated[int | None, typer.Option(help="The width in pixels.")] = None,
    fps: Annotated[
        int | None, typer.Option(help="Frames a second; by default 10, or 30 for a creature.")
    ] = None,
    every: Annotated[int, typer.Option(help="Steps from one frame to the next.")] = 1,
    follow: Annotated[
        int | None, typer.Option(metavar="ID", help="A founder of an ecosystem, to film close up.")
    ] = None,
) -> None:
    """Write an MP4 or a GIF of a policy in an environment or an ecosystem, and print its path."""
    from ecogym.evaluation.filming import film

    others = policies_by_species(deciders)
    if any(len(it) > 1 for it in others.values()):
        raise EcogymError("A film takes one --decider for each species.")
    written = film(
        policy,
        out,
        on,
        seed=seed,
        episodes=episodes,
        duration=duration,
        species=species,
        deciders={name: it for name, [it] in others.items()},
        options=env_options(options),
        size=size,
        fps=fps,
        every=every,
        follow=follow,
        progress=True,
    )
    print(written)
