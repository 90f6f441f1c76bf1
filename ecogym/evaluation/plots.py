"""The plots of a report: means with their intervals, over time, as bars or by task."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ecogym.evaluation.estimates import Estimate
from ecogym.rendering.plots import LETTERS_PER_INCH, saved_figure, time_axis
from ecogym.runtime.files import PathLike

MOST_COLUMNS = 3
_CAPTION = "Means, with 95% intervals over worlds and training runs"


def draw_curves(
    path: PathLike,
    title: str,
    quantity: str,
    seconds: Sequence[float],
    panels: Mapping[str, Mapping[str, Mapping[str, list[float]]]],
) -> None:
    """A line in a band for each `panels[panel][policy]`, from its "mean", "low" and "high"."""
    unit, times = time_axis(seconds)
    rows = -(-max(len(panels), 1) // MOST_COLUMNS)
    columns = -(-max(len(panels), 1) // rows)
    with saved_figure(path, title, max(3.8 * columns, 7), 2.8 * rows + 1.3) as figure:
        lines = {}
        for number, (name, curves) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, number)
            for colour, (policy, curve) in enumerate(curves.items()):
                [lines[policy]] = axes.plot(times, curve["mean"], color=f"C{colour}")
                band = curve["low"], curve["high"]
                axes.fill_between(times, *band, color=f"C{colour}", alpha=0.2, linewidth=0)
            axes.set(title=name, xlabel=f"time ({unit})", ylabel=quantity, ylim=(0, None))
            axes.margins(x=0)
        _add_legend(figure, lines)


def draw_scoreboard(
    path: PathLike, title: str, scores: Mapping[str, Mapping[str, Estimate]]
) -> None:
    """A point with its interval for each `scores[entrant][row]`, and lines at 0 and 1."""
    rows = list(next(iter(scores.values())))
    height = 1.9 + len(rows) * (0.22 + 0.13 * len(scores))
    with saved_figure(path, title, 7, height) as figure:
        axes = figure.add_subplot(xlabel="normalised score")
        points = []
        for number, own in enumerate(scores.values()):
            mean, low, high = np.array(list(own.values())).T
            places = np.arange(len(rows)) + 0.7 * ((number + 0.5) / len(scores) - 0.5)
            axes.hlines(places, low, high, color=f"C{number}", linewidth=2)
            points += axes.plot(mean, places, "o", color=f"C{number}", markersize=5)
        for place in range(len(rows) - 1, -1, -2):
            axes.axhspan(place - 0.5, place + 0.5, color="0.94", zorder=0)
        for anchor in (0, 1):
            axes.axvline(anchor, color="0.3", linewidth=1, linestyle="--", zorder=1)
        axes.secondary_xaxis("top").set_xticks([0, 1], ["random", "script"])
        axes.set_yticks(range(len(rows)), rows)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        _add_legend(figure, dict(zip(scores, points, strict=True)))


def _add_legend(figure: Figure, marks: Mapping[str, Artist]) -> None:
    widest = 0.8 + max(map(len, marks), default=0) / LETTERS_PER_INCH
    figure.legend(
        list(marks.values()),
        list(marks),
        title=_CAPTION,
        loc="outside lower center",
        ncols=max(int(figure.get_figwidth() / widest), 1),
        frameon=False,
    )


def draw_bars(
    path: PathLike, title: str, quantity: str, bars: Mapping[str, Estimate], *, as_percent: bool
) -> None:
    """A bar with its interval for each policy."""
    mean, low, high = np.array(list(bars.values())).T
    with saved_figure(path, title, 7, 1.6 + 0.45 * len(bars)) as figure:
        axes = figure.add_subplot(xlabel=f"{quantity}\n{_CAPTION}", ylabel="policy")
        colours = [f"C{number}" for number in range(len(bars))]
        errors = np.abs([mean - low, high - mean])
        axes.barh(list(bars), mean, xerr=errors, color=colours, capsize=4)
        axes.invert_yaxis()
        if as_percent:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
