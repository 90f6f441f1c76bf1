"""Runs an experiment's settings on the same worlds, and prints its figures with 95% intervals."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ecogym import Scenario, Simulation
from ecogym.evaluation.estimates import Estimate, difference, estimate
from ecogym.rendering.plots import plot_over_time
from ecogym.runtime.jobs import Mapper

Figures: TypeAlias = dict[str, float]
HOUR, DAY = 3600, 86400


class Setting(NamedTuple):
    scenario: Scenario
    deciders: Mapping[str, str] = {}
    is_control: bool = False


class Experiment(NamedTuple):
    """A setting is compared with the last control before it. The first is always a control."""

    settings: Callable[[], dict[str, Setting]]
    run: Callable[[Simulation], Figures]


def percent_dead(sim: Simulation, species: str, cause: str) -> float:
    """Of all that have lived."""
    counted = sim.statistics()["species"][species]
    return float(100 * counted["deaths"][cause] / (counted["arrivals"] + counted["births"]))


def hours_lived(sim: Simulation, species: str) -> float:
    history = sim.statistics()["history"]
    return float(np.trapezoid(history["populations"][species], history["time"]) / HOUR)


def run_world(
    run: Callable[[Simulation], Figures], setting: Setting, seed: int
) -> tuple[Figures, dict[str, Any]]:
    sim = Simulation(setting.scenario, seed, setting.deciders)
    return run(sim), sim.statistics()["history"]


def shown(found: Estimate) -> str:
    return "" if np.isnan(found.mean) else "{:.4g} [{:.4g}, {:.4g}]".format(*found)


def conduct(name: str, experiment: Experiment, seeds: list[int], mapper: Mapper, out: Path) -> None:
    figures: dict[str, dict[str, list[float]]] = {}
    panels: dict[str, dict[str, Any]] = {}
    settings = experiment.settings()
    for label, setting in settings.items():
        worlds, histories = zip(
            *mapper(partial(run_world, experiment.run, setting), seeds), strict=True
        )
        for figure in worlds[0]:
            figures.setdefault(figure, {})[label] = [world[figure] for world in worlds]
        for kind in setting.scenario.kinds:
            counts = [history["populations"][kind] for history in histories]
            panels.setdefault(kind, {})[label] = np.array(counts)
    title = f"{name}, {len(seeds)} worlds"
    plot_over_time(out / f"{name}.png", title, histories[0]["time"], panels)
    print(title)
    for figure, by_setting in figures.items():
        print(f"  {figure}")
        for number, (label, values) in enumerate(by_setting.items()):
            scores, binary = np.array([values], float), isinstance(values[0], bool)
            if is_control := number == 0 or settings[label].is_control:
                control = scores
            gap = "" if is_control or binary else shown(difference(scores, control))
            line = f"    {label:32}{shown(estimate(scores, binary=binary)):30}"
            print(line + (f"difference {gap}" if gap else ""), flush=True)
