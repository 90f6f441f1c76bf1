"""The course of a simulation, for the plots and the heat maps."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ecogym.scenario.scenario import Scenario
from ecogym.simulation.simulation import Simulation
from ecogym.simulation.views import Columns
from ecogym.viewer.scene.overlays import Tiling
from ecogym.world.records import Table
from ecogym.world.store import Store

MOST_SAMPLES = 600  # beyond which every other one is dropped
SAMPLES_PER_CENSUS = 12  # at first


_Moment: TypeAlias = tuple[float, int]  # the time, and 1 if it is after that time's changes


class Curves(NamedTuple):
    times: Table
    values: dict[str, Table]


class History:
    def __init__(self, worlds: Store, statistics: Mapping[str, Any], tiling: Tiling) -> None:
        """It begins with the censuses in `statistics`."""
        self.scenario = scenario = worlds.scenario
        self.genes = [(keys[1], keys[-1]) for keys in worlds.genes()]
        self.interval = max(scenario.census_interval / SAMPLES_PER_CENSUS, scenario.tick)
        self.version = 0
        self._due = 0.0
        self.change_times: list[float] = []
        """When the world was changed from outside. The plots mark these."""
        self._counts: dict[_Moment, list[float]] = {}
        self._traits: dict[_Moment, list[tuple[float, float]]] = {}
        self._tiling = tiling
        self._heat = {kind: np.zeros(self._tiling.shape) for kind in scenario.kinds}
        self._weight = 0.0
        past = statistics["history"]
        series = [*past["populations"].values(), *past["births"].values()]
        for number in range(0, len(past["time"]), len(past["time"]) // MOST_SAMPLES + 1):
            self._counts[past["time"][number], 0] = [it[number] for it in series]

    def follow(self, simulation: Simulation) -> None:
        """Take a sample if one is due."""
        if simulation.time < self._due:
            return
        self.sample(simulation)
        if len(self._traits) > MOST_SAMPLES:
            changed = set(self.change_times[-MOST_SAMPLES // 8 :])  # their steps stay sharp
            for moment in list(self._traits)[1::2]:
                if moment[0] not in changed:
                    del self._traits[moment], self._counts[moment]
            self.interval *= 2
        self._due = simulation.time + self.interval

    def sample(self, simulation: Simulation) -> None:
        """Add the present to the plots and to the heat maps."""
        members = self._add_to_plots(simulation, after_change=False)
        for kind, (columns, own) in members.items():
            density = self._tiling.density(columns["x"][own], columns["y"][own])
            self._heat[kind] += self.interval * density
        self._weight += self.interval

    @contextmanager
    def changing(self, simulation: Simulation) -> Iterator[None]:
        """Sample before and after a change, so that the plots show it at once, as a step."""
        is_first = simulation.time not in self.change_times[-1:]
        if is_first:
            self._add_to_plots(simulation, after_change=False)
        yield
        if is_first:
            self.change_times.append(simulation.time)
        self._add_to_plots(simulation, after_change=True)

    def _add_to_plots(
        self, simulation: Simulation, after_change: bool
    ) -> dict[str, tuple[Columns, Table]]:
        """Returns the members of each kind, as `by_kind` gives them."""
        statistics, moment = simulation.statistics(), (simulation.time, int(after_change))
        births = [it["births"] for it in statistics["species"].values()]
        self._counts[moment] = [*statistics["populations"].values(), *births]
        members = dict(by_kind(self.scenario, simulation.animals(), simulation.plants()))
        self._traits[moment] = [
            _mean_and_deviation(members[kind][0][gene][members[kind][1]])
            for kind, gene in self.genes
        ]
        self.version += 1
        return members

    def populations(self) -> Curves:
        times, counts = _in_order(self._counts)
        return Curves(times, dict(zip(self.scenario.kinds, counts.T, strict=False)))

    def births(self) -> Curves:
        """Of each species, within the last census interval."""
        times, counts = _in_order(self._counts)
        totals = zip(self.scenario.species, counts.T[len(self.scenario.kinds) :], strict=True)
        earlier = times - self.scenario.census_interval
        return Curves(times, {name: it - np.interp(earlier, times, it) for name, it in totals})

    def trait(self, kind: str, gene: str) -> Curves:
        """A gene's mean among the living, and one deviation to either side."""
        times, traits = _in_order(self._traits)
        mean, deviation = traits[:, self.genes.index((kind, gene))].T
        known = np.isfinite(mean)
        lines = {"mean": mean, "+σ": mean + deviation, "−σ": mean - deviation}
        return Curves(times[known], {name: line[known] for name, line in lines.items()})

    def heat(self, kind: str) -> Table:
        """The mean number per hectare on each tile, over all samples."""
        return self._heat[kind] / self._weight


def by_kind(
    scenario: Scenario, animals: Columns, plants: Columns
) -> Iterator[tuple[str, tuple[Columns, Table]]]:
    """Each kind, with the table that its members are in and which rows they are."""
    for name in scenario.species:
        yield name, (animals, animals["species"] == name)
    for name in scenario.plants:
        yield name, (plants, plants["kind"] == name)


def _mean_and_deviation(values: Table) -> tuple[float, float]:
    return (float(values.mean()), float(values.std())) if len(values) else (np.nan, np.nan)


def _in_order(samples: Mapping[_Moment, Any]) -> tuple[Table, Table]:
    moments = sorted(samples)
    times = np.array([time for time, _ in moments])
    return times, np.array([samples[moment] for moment in moments], np.float64)
