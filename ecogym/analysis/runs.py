"""The runs that a report compares, and what its sections share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ecogym.analysis.charts import Line, colour, over_time
from ecogym.analysis.history import analyse
from ecogym.analysis.markup import Content, Markup, legend, swatch
from ecogym.recording.populations import population_history
from ecogym.recording.reader import Recording
from ecogym.recording.times import unit_for

MOST_SNAPSHOTS = 120


class Run:
    def __init__(self, recording: Recording, name: str, colour: str, progress: bool) -> None:
        self.recording, self.name, self.colour = recording, name, colour
        self.scenario = recording.scenario
        self.histories = analyse(recording, most_snapshots=MOST_SNAPSHOTS, progress=progress)
        last = recording._latest()
        self.statistics = last.statistics()
        self.maps = last.maps()
        self.mechanisms = [it.name for it in last.engine.worlds.mechanisms]
        self.is_water = self.maps["ground"] == "water"
        self.census_times, self.census = population_history(self.statistics)
        self.start = self._count_first_snapshot()
        """Where in the census this run begins. Before that comes the past of a fork."""
        inherited = recording.origin["changes"] if recording.origin else []
        self.changes: list[dict[str, Any]] = inherited + recording.changes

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


class Comparison:
    def __init__(self, recordings: Sequence[Recording], progress: bool) -> None:
        names = [it.path.resolve().name for it in recordings]
        if len(set(names)) < len(names):
            names = [str(it.path) for it in recordings]
        self.runs = [
            Run(recording, name, colour(number), progress)
            for number, (recording, name) in enumerate(zip(recordings, names, strict=True))
        ]
        self.is_single = len(self.runs) == 1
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
