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
from ecogym.cli.film import film
from ecogym.cli.report import report
from ecogym.cli.run import run
from ecogym.cli.train import train
from ecogym.cli.view import view
from ecogym.errors import EcogymError

_OUT_OF_MEMORY = (
    "There is not enough memory. Try a smaller world or batch, or fewer animals, envs or workers."
)
# PyTorch reports a lack of memory as a RuntimeError.
_FAILED_ALLOCATIONS = ("can't allocate memory", "not enough memory", "std::bad_alloc")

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
app.command()(film)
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
    except Exception as error:
        if (message := _message_for(error)) is None:
            raise
        print(f"ecogym: {message}", file=sys.stderr)
        sys.exit(2)


def _message_for(error: Exception) -> str | None:
    """What to say of a mistake or a lack of resources. A bug gets None, and keeps its traceback."""
    if isinstance(error, EcogymError):
        return str(error)
    if _is_lack_of_memory(error):
        return _OUT_OF_MEMORY
    if isinstance(error, OSError):
        is_full = error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
        if is_full or error.filename:
            what = f"{'write' if is_full else 'use'} {error.filename or 'a file'}"
            return f"Cannot {what}: {error.strerror}."
    return None


def _is_lack_of_memory(error: Exception) -> bool:
    return (
        isinstance(error, MemoryError)
        or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
        or (isinstance(error, RuntimeError) and any(it in str(error) for it in _FAILED_ALLOCATIONS))
    )
