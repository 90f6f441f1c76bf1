"""The runs that a report compares, and what its sections share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ecogym.analysis.charts import Line, colour, over_time
from ecogym.analysis.density import coarse
from ecogym.analysis.history import analyse
from ecogym.analysis.markup import Content, Markup, legend, swatch
from ecogym.recording.populations import population_history
from ecogym.recording.reader import Recording
from ecogym.recording.times import unit_for
from ecogym.simulation.simulation import Simulation
from ecogym.world.mechanisms.base import AbsentMechanism
from ecogym.world.records import Table

MOST_SNAPSHOTS = 120


class Run:
    def __init__(self, recording: Recording, name: str, colour: str, progress: bool) -> None:
        self.recording, self.name, self.colour = recording, name, colour
        self.scenario = recording.scenario
        self.histories = analyse(recording, most_snapshots=MOST_SNAPSHOTS, progress=progress)
        last = recording._latest()
        self.statistics = last.statistics()
        self.maps = last.maps()
        mechanisms = last.engine.worlds.mechanisms
        self.body_genes: dict[str, list[str]] = {}
        """By species."""
        for _, kind, home, *_, gene in last.engine.worlds.genes():
            if home == "physique":
                self.body_genes.setdefault(kind, []).append(gene)
        self.mechanisms = [it.name for it in mechanisms]
        self.absent_mechanisms = [it.name for it in mechanisms if isinstance(it, AbsentMechanism)]
        self.census_times, self.census = population_history(self.statistics)
        self.start = self._count_first_snapshot()
        """Where in the census this run begins. Before that comes the past of a fork."""
        inherited = recording.origin["changes"] if recording.origin else []
        self.changes: list[dict[str, Any]] = inherited + recording.changes
        self.times = next(
            (it.times for it in self.histories.values()), np.array(recording.times[-1:])
        )
        """Of the snapshots that are shown."""
        self.water, self.weather = self._follow_the_water(last)
        """For each of those, the share of each square that is water, and the weather."""

    def _follow_the_water(self, last: Simulation) -> tuple[list[Table], list[dict[str, float]]]:
        """The snapshots are read again only if the water can have moved."""
        if not (self.scenario.climate or self.changes):
            return [_water_of(last)] * len(self.times), []
        numbers = np.searchsorted(self.recording.times, self.times).tolist()
        read = [(_water_of(it), it.weather()) for it in map(self.recording.snapshot, numbers)]
        return [water for water, _ in read], [weather for _, weather in read]

    def _count_first_snapshot(self) -> int:
        """Put it in the census, which is taken before any changes that a run begins with."""
        time, first = self.recording.times[0], self.recording.snapshot(0).populations()
        start, later = int(sum(self.census_times < time)), int(sum(self.census_times <= time))
        self.census_times = np.r_[self.census_times[:start], time, self.census_times[later:]]
        self.census = {
            kind: np.r_[counts[:start], first[kind], counts[later:]]
            for kind, counts in self.census.items()
        }
        return start

    @property
    def label(self) -> Markup:
        return swatch(self.name, self.colour)


def _water_of(simulation: Simulation) -> Table:
    return coarse(simulation.maps()["ground"] == "water")


class Comparison:
    def __init__(self, recordings: Sequence[Recording], progress: bool) -> None:
        names = [it.path.resolve().name for it in recordings]
        if len(set(names)) < len(names):
            names = [str(it.path) for it in recordings]
        self.runs = [
            Run(recording, name, colour(number), progress)
            for number, (recording, name) in enumerate(zip(recordings, names, strict=True))
        ]
        self.is_single, self.progress = len(self.runs) == 1, progress
        self.unit, self.seconds_in_unit = unit_for(max(it.statistics["time"] for it in self.runs))
        self.span = np.array([end(run.recording.times) for run in self.runs for end in (min, max)])
        self.kinds = list(dict.fromkeys(kind for it in self.runs for kind in it.scenario.kinds))
        self.animals = list(dict.fromkeys(kind for it in self.runs for kind in it.scenario.species))

    def having(self, *kinds: str) -> list[Run]:
        return [run for run in self.runs if all(kind in run.histories for kind in kinds)]

    def colours_for(self, names: Iterable[str]) -> dict[str, str]:
        """Beginning with those that no run has."""
        return {name: colour(number) for number, name in enumerate(names, len(self.runs))}

    def legend(self) -> Content:
        return None if self.is_single else legend({run.name: run.colour for run in self.runs})

    def chart(self, title: str, lines: Sequence[Line], *, from_zero: bool = False) -> Markup:
        """Of lines whose x is in seconds, with every change marked."""
        length = self.seconds_in_unit
        marks = [(it["time"] / length, run.colour) for run in self.runs for it in run.changes]
        in_units = [replace(line, x=line.x / length) for line in lines]
        return over_time(title, in_units, self.unit, marks=marks, from_zero=from_zero)
