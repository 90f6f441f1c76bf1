"""Options that several commands share, and how their values are read."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from ecogym.errors import EcogymError

Workers = Annotated[int, typer.Option(help="Processes to spread the work over.")]
Ray = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="A Ray cluster to join, or 'local' to start a private one."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Deciders = Annotated[
    list[str] | None,
    typer.Option("--decider", metavar="SPECIES=POLICY", help="May be given several times."),
]
EnvOptions = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="An id's argument.")
]
SettingsFile = Annotated[Path | None, typer.Option(help="A TOML file of further settings.")]


def setting(help: str, default: str, *names: str, **more: Any) -> Any:
    """An option that, if it is left out, comes from --settings, the resumed run or `default`."""
    return typer.Option(*names, help=help, show_default=default, **more)


def read_settings(file: Path) -> dict[str, Any]:
    from ecogym.settings import read_toml

    if not (table := read_toml(file)):
        raise EcogymError(f"{file} holds no settings.")
    return table


def pairs(texts: list[str] | None, form: str) -> list[tuple[str, str]]:
    found = []
    for text in texts or []:
        key, _, value = map(str.strip, text.partition("="))
        if not (key and value):
            raise EcogymError(f"Write {form}, not {text!r}.")
        found.append((key, value))
    return found


def policies_by_species(texts: list[str] | None) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for species, policy in pairs(texts, "SPECIES=POLICY"):
        found.setdefault(species.lower(), []).append(policy)
    return found


def mixes(texts: list[str] | None) -> dict[str, dict[str, float]]:
    """By species, the policies that share it equally."""
    return {name: dict.fromkeys(it, 1.0) for name, it in policies_by_species(texts).items()}


def settings(texts: list[str] | None) -> dict[str, Any]:
    """`a.b=1` and the like as nested tables. A value is TOML, or else plain text."""
    table: dict[str, Any] = {}
    for key, text in pairs(texts, "KEY=VALUE"):
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        *outer, last = (name.strip().lower() for name in key.split("."))
        inner = table
        for name in outer:
            inner = inner.setdefault(name, {})
            if not isinstance(inner, dict):
                raise EcogymError(f"{key} cannot be set, as {name} has a value of its own.")
        if isinstance(inner.get(last), dict):
            raise EcogymError(f"{key} cannot be set, as keys within it already are.")
        inner[last] = value
    return table


def env_options(texts: list[str] | None) -> dict[str, Any]:
    """An id's arguments, which may also be spelt as in `ecogym train --set options.KEY=VALUE`."""
    return settings([it.strip().removeprefix("options.") for it in texts or []])
