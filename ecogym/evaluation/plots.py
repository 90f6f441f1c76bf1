"""The plot of a comparison: means with their intervals, over time or as bars."""

from collections.abc import Mapping, Sequence

import numpy as np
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
        widest = 0.8 + max(map(len, lines), default=0) / LETTERS_PER_INCH
        figure.legend(
            list(lines.values()),
            list(lines),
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
