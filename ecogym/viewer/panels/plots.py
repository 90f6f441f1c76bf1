"""Live plots."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import viser

from ecogym.recording.times import in_words
from ecogym.rendering.palette import kind_colours
from ecogym.viewer.history import Curves, History
from ecogym.viewer.panels import markup
from ecogym.viewer.panels.actions import ActionQueue

_UNITS = (("days", 86400.0), ("h", 3600.0), ("min", 60.0), ("s", 1.0))
_GREEN, _PALE_GREEN = "#2f8a45", "#9ccfa6"
_AXIS = {"font": "11px system-ui, sans-serif", "ticks": {"size": 4}, "gap": 3}
_AXES: Any = ({"size": 32, **_AXIS}, {"size": 48, "space": 22, **_AXIS})
# uPlot's own marks need a script. Here one more series runs below and above the visible range in
# turn, and crosses it vertically at each mark.
_OFF_SCALE = (-1.0, 2.0)
_MARKS: Any = {"label": "change", "scale": "marks", "class": "eco-marks", "points": {"show": False}}
_MARKS |= {"stroke": "#777777", "width": 1, "dash": (3, 3)}


class Plot:
    def __init__(
        self, gui: viser.GuiApi, title: str, colours: Mapping[str, str], tick: float
    ) -> None:
        """Time is in the unit that suits steps of `tick` seconds."""
        unit, self._seconds = next(it for it in _UNITS if it[1] <= max(240 * tick, 1))
        self._names = list(colours)
        gui.add_html(markup.block("plot", markup.heading(f"{title}, by time in {unit}")))
        lines: Any = [{"label": name, "stroke": it, "width": 2} for name, it in colours.items()]
        for line in lines:
            line["points"] = {"size": 4, "space": 40}  # drawn only while there are few
        self._plot = gui.add_uplot(
            tuple(np.full((len(lines) + 2, 1), _OFF_SCALE[0])),
            ({"label": unit}, *lines, _MARKS),
            scales={"x": {"time": False}, "marks": {"auto": False, "range": (0, 1)}},
            axes=_AXES,
            height=125,
            padding=(8, 16, 0, 0),
        )

    def show(self, curves: Curves, marks: Sequence[float] = ()) -> None:
        """Draw `curves`, with a dashed vertical line at each of the times in `marks`."""
        times, lines = curves.times, [curves.values[name] for name in self._names]
        crossings = np.zeros(len(times), int)
        if len(times) and len(inside := [it for it in marks if times[0] <= it <= times[-1]]):
            twice = np.repeat(inside, 2)
            rows = np.searchsorted(times, twice, side="right")
            lines = [np.insert(it, rows, np.interp(twice, times, it)) for it in lines]
            crossings = np.insert(crossings, rows, np.tile([0, 1], len(inside)))
            times = np.insert(times, rows, twice)
        zigzag = np.array(_OFF_SCALE)[crossings.cumsum() % 2]
        self._plot.data = (times / self._seconds, *lines, zigzag)


class HistoryPlots:
    def __init__(self, actions: ActionQueue, history: History) -> None:
        self.history, scenario, gui = history, history.scenario, actions.gui
        colours = kind_colours(scenario.kinds, in_plots=True)

        def plot(title: str, kinds: Sequence[str]) -> list[Plot]:
            own = {kind: colours[kind] for kind in kinds}
            return [Plot(gui, title, own, scenario.tick)] if kinds else []

        self._populations = plot("Animals", list(scenario.species))
        self._populations += plot("Plants", list(scenario.plants))
        self._births = plot(
            f"Births in {in_words(scenario.census_interval)}", list(scenario.species)
        )
        self._genes = {f"{kind}: {gene}": (kind, gene) for kind, gene in history.genes}
        self._drawn: object = None
        if self._genes:
            lines = {"mean": _GREEN, "+σ": _PALE_GREEN, "−σ": _PALE_GREEN}
            self._trait = Plot(gui, "A trait", lines, scenario.tick)
            usual = next((it for it in self._genes if it.endswith(": size")), None)
            self._gene = gui.add_dropdown("Trait", list(self._genes), initial_value=usual)

    def refresh(self) -> None:
        gene = self._genes[self._gene.value] if self._genes else None
        if self._drawn == (self.history.version, gene):
            return
        self._drawn = self.history.version, gene
        marks = self.history.change_times
        for plot in self._populations:
            plot.show(self.history.populations(), marks)
        for plot in self._births:
            plot.show(self.history.births(), marks)
        if gene:
            self._trait.show(self.history.trait(*gene), marks)
