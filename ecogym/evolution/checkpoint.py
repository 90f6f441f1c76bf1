"""A search's state between two generations, as one file that holds no code."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ecogym.errors import EcogymError
from ecogym.evolution.breeding import Genome, Population
from ecogym.evolution.search import Outcome, Search
from ecogym.runtime.files import PathLike, damage_reported, read_arrays, write_arrays
from ecogym.runtime.resuming import require_same_settings

FILE_NAME = "checkpoint.safetensors"
FILE_VERSION = 1
_KIND = "search checkpoint"
_GENOMES = "genomes."


class Start(NamedTuple):
    """What a run was asked to do, so that a command can resume it without being told again."""

    seed: int
    generations: int
    settings: dict[str, Any]


def save(
    folder: Path, search: Search[Genome], seed: int, generations: int, outcome: Outcome[Genome]
) -> None:
    population = outcome.population
    packed = search.pack([*population.genomes, outcome.best])
    columns = list(outcome.history[0])
    header = {
        "search": search.name,
        "seed": seed,
        "generations": generations,
        "settings": search.settings(),
        "best_fitness": outcome.best_fitness,
        "seconds": outcome.seconds,
        "history": columns,
    }
    arrays = {
        "fitness": population.fitness,
        "staleness": population.staleness,
        "history": np.array([[row[name] for name in columns] for row in outcome.history]),
        **{_GENOMES + name: array for name, array in packed.items()},
    }
    write_arrays(folder / FILE_NAME, _KIND, FILE_VERSION, header, arrays)


def started_with(folder: PathLike, name: str) -> Start | None:
    """How the search called `name` in `folder` began, if it has a checkpoint."""
    return read_start(Path(folder) / FILE_NAME, _KIND, FILE_VERSION, name)


def read_start(path: Path, kind: str, version: int, name: str) -> Start | None:
    """The start in the header of the file at `path`, if there is such a file."""
    if not path.exists():
        return None
    header, _ = read_arrays(path, kind, version)
    with damage_reported(path, kind):
        if (found := header["search"]) != name:
            raise EcogymError(f"{path.parent} holds a search for {found}, not for {name}.")
        return Start(int(header["seed"]), int(header["generations"]), dict(header["settings"]))


def load(folder: Path, search: Search[Genome], seed: int) -> Outcome[Genome] | None:
    """The checkpoint in `folder`, if there is one. It must come from this very search."""
    if (start := started_with(folder, search.name)) is None:
        return None
    require_same(folder, start, search, seed)
    header, arrays = read_arrays(folder / FILE_NAME, _KIND, FILE_VERSION)
    with damage_reported(folder / FILE_NAME, _KIND):
        packed = {k.removeprefix(_GENOMES): v for k, v in arrays.items() if k.startswith(_GENOMES)}
        *genomes, best = search.unpack(packed)
        if not arrays["fitness"].shape == arrays["staleness"].shape == (len(genomes),):
            raise ValueError("its scores do not match its genomes")
        return Outcome(
            Population(genomes, arrays["fitness"], arrays["staleness"]),
            best,
            float(header["best_fitness"]),
            [dict(zip(header["history"], row, strict=True)) for row in arrays["history"].tolist()],
            float(header["seconds"]),
        )


def require_same(folder: Path, start: Start, search: Search[Genome], seed: int) -> None:
    """Refuse to go on from `start` with settings that would give other results."""
    given = json.loads(json.dumps({"seed": seed, **search.settings()}))
    adjusted = {key: given[key] for key in search.adjustable}
    stored = {"seed": start.seed, **search._implied, **start.settings, **adjusted}
    require_same_settings(folder, stored, given)
