"""The `ecogym` command. Each subcommand imports what it needs only when it runs."""

import sys

import typer

from ecogym.cli.evolve import evolve
from ecogym.errors import EcogymError

app = typer.Typer(
    help="Train animals, release them into an evolving ecosystem, and compare them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(evolve, name="evolve")


def main() -> None:
    try:
        app()
    except EcogymError as error:
        print(f"ecogym: {error}", file=sys.stderr)
        sys.exit(2)
