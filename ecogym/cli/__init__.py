"""The `ecogym` command. Each subcommand imports what it needs only when it runs."""

import errno
import io
import sys

import typer

from ecogym.cli.balance import balance
from ecogym.cli.catalogue import catalogue
from ecogym.cli.demo import demo
from ecogym.cli.evaluate import evaluate
from ecogym.cli.evolve import evolve
from ecogym.cli.report import report
from ecogym.cli.run import run
from ecogym.cli.train import train
from ecogym.cli.view import view
from ecogym.errors import EcogymError

app = typer.Typer(
    help="Train animals, release them into an evolving ecosystem, and compare them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(demo)
app.command("list")(catalogue)
app.command()(train)
app.command()(evaluate)
app.command()(run)
app.command()(report)
app.command()(view)
app.command()(balance)
app.add_typer(evolve, name="evolve")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # so that no locale can cost a run its results
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except EcogymError as error:
        print(f"ecogym: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
        if not (is_full or error.filename):
            raise
        what = f"{'write' if is_full else 'use'} {error.filename or 'a file'}"
        print(f"ecogym: Cannot {what}: {error.strerror}.", file=sys.stderr)
        sys.exit(2)
