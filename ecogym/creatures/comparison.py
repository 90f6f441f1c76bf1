"""GALAPACOS's comparison of selection and elite methods (4.2.2 and appendix C)."""

import functools
import itertools
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ecogym.creatures.search import CreatureSearch
from ecogym.errors import EcogymError, whole_number
from ecogym.evolution.loop import evolve
from ecogym.runtime.files import (
    PathLike,
    claim_folder,
    damage_reported,
    read_text,
    replacing,
    write_json,
    write_text,
)
from ecogym.runtime.jobs import job_pool
from ecogym.runtime.progress import progress
from ecogym.runtime.resuming import require_same_settings

SELECTIONS = ("random", "size-tournament", "probability-tournament")
ELITES: dict[str, dict[str, Any]] = {
    "no elite": {"elite": 0.0},
    "elite": {"elite": 0.05, "elite_copying": False},
    "elite copying": {"elite": 0.05, "elite_copying": True},
}
STATISTICS = ("best", "mean", "median")
TABLED_GENERATIONS = (3, 10, 20, 40)
FILE_VERSION = 1


class Size(NamedTuple):
    """The defaults are those of the paper's timing test, with its 40 generations and 3 runs."""

    population: int = 300
    generations: int = 40
    seconds: float = 10.0
    seeds: int = 3


Trial = tuple[str, str, int]  # elite method, selection, seed
Histories = dict[str, list[list[float]]]  # by trial's name: the statistics of each generation


def compare_methods(
    out: PathLike,
    size: Size,
    *,
    engine: str = "pybullet",
    resume: bool = False,
    workers: int = 1,
    ray: str | None = None,
) -> str:
    """Evolve runners by each pair of methods. Returns a Markdown table, also left in `out`."""
    whole_number("generations", size.generations, 1)
    whole_number("seeds", size.seeds, 1)
    whole_number("workers", workers, 1)
    # This refuses a bad size or engine before anything is written.
    engine = _search(size, engine, "elite", "random").options.engine
    record = Path(out) / "comparison.json"
    if resume and record.exists():
        histories = _earlier_histories(record, size, engine)
    else:
        claim_folder(out, "Choose another folder, or go on with this comparison by --resume.")
        histories = {}
    trials = [(e, s, seed) for seed in range(size.seeds) for e in ELITES for s in SELECTIONS]
    waiting = [trial for trial in trials if _name(trial) not in histories]
    with job_pool(workers, ray) as mapper, progress("Comparing methods", len(trials)) as report:
        for trial, history in zip(
            waiting, mapper(functools.partial(_run, size, engine), waiting), strict=True
        ):
            histories[_name(trial)] = history
            header = {"version": FILE_VERSION, "size": size._asdict(), "engine": engine}
            write_json(record, header | {"runs": histories})
            report(len(histories), _name(trial))
    table = _table(histories, size)
    write_text(Path(out) / "comparison.md", table)
    _plot(Path(out) / "comparison.png", histories, size)
    return table


def _name(trial: Trial) -> str:
    return "{}, {}, seed {}".format(*trial)


def _search(size: Size, engine: str, elite: str, selection: str) -> CreatureSearch:
    # The paper has no retrials, and they would change only the best of each generation.
    settings: dict[str, Any] = {
        "population": size.population,
        "seconds": size.seconds,
        "retrial_rates": (),
    }
    return CreatureSearch("block", engine=engine, selection=selection, **settings, **ELITES[elite])


def _run(size: Size, engine: str, trial: Trial) -> list[list[float]]:
    search = _search(size, engine, *trial[:2])
    outcome = evolve(search, size.generations, seed=trial[2], progress=False)
    return [[row[name] for name in STATISTICS] for row in outcome.history]


def _earlier_histories(record: Path, size: Size, engine: str) -> Histories:
    with damage_reported(record, "comparison"):
        earlier = json.loads(read_text(record))
        if earlier["version"] > FILE_VERSION:
            raise EcogymError(f"{record} is of a newer format. Upgrade ecogym to open it.")
        began = earlier["size"] | {"engine": earlier.get("engine", "pybullet")}
        require_same_settings(record.parent, began, size._asdict() | {"engine": engine})
        return dict(earlier["runs"])


def _by_seed(histories: Histories, size: Size, elite: str, selection: str) -> Any:
    """Shape (seeds, generations, statistics)."""
    return np.array([histories[_name((elite, selection, seed))] for seed in range(size.seeds)])


def _table(histories: Histories, size: Size) -> str:
    shown = sorted({min(number, size.generations) for number in TABLED_GENERATIONS})
    at = " / ".join(map(str, shown))
    heads = ["Elite", "Selection", *(f"{name.title()} at {at}" for name in STATISTICS)]
    rows = [[*heads, "Last best, by seed"], ["---"] * (len(heads) + 1)]
    for elite, selection in itertools.product(ELITES, SELECTIONS):
        runs = _by_seed(histories, size, elite, selection)
        columns = [*runs.mean(axis=0)[np.array(shown) - 1].T, runs[:, -1, 0]]
        rows.append([elite, selection, *(" / ".join(f"{v:.1f}" for v in c) for c in columns)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _plot(path: Path, histories: Histories, size: Size) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.2), layout="constrained")
    panels = figure.subplots(1, len(ELITES), sharey=True, subplot_kw={"xlabel": "generation"})
    generations = range(1, size.generations + 1)
    for axes, elite in zip(panels, ELITES, strict=True):
        axes.set_title(elite)
        axes.grid(alpha=0.3)
        for number, selection in enumerate(SELECTIONS):
            best, _, median = _by_seed(histories, size, elite, selection).mean(axis=0).T
            axes.plot(generations, best, f"C{number}", label=selection)
            axes.plot(generations, median, f"C{number}:")
    panels[0].set_ylabel("distance, m: best, and median (dotted)")
    panels[0].legend(frameon=False, fontsize="small")
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=100)
