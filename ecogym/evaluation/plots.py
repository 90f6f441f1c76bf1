"""The plot of a comparison: means with their intervals, over time or as bars."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ecogym.evaluation.estimates import Estimate
from ecogym.runtime.files import PathLike, replacing

MOST_COLUMNS = 3
_CAPTION = "Means, with 95% intervals over worlds and training runs"
_LETTERS_PER_INCH = 11


def draw_curves(
    path: PathLike,
    title: str,
    quantity: str,
    seconds: Sequence[float],
    panels: Mapping[str, Mapping[str, Mapping[str, list[float]]]],
) -> None:
    """A line in a band for each `panels[panel][policy]`, from its "mean", "low" and "high"."""
    unit, length = ("days", 86400) if seconds[-1] > 3 * 86400 else ("minutes", 60)
    times = np.asarray(seconds) / length
    rows = -(-max(len(panels), 1) // MOST_COLUMNS)
    columns = -(-max(len(panels), 1) // rows)
    with _figure(path, title, max(3.8 * columns, 7), 2.8 * rows + 1.3) as figure:
        lines = {}
        for number, (name, curves) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, number)
            for colour, (policy, curve) in enumerate(curves.items()):
                [lines[policy]] = axes.plot(times, curve["mean"], color=f"C{colour}")
                band = curve["low"], curve["high"]
                axes.fill_between(times, *band, color=f"C{colour}", alpha=0.2, linewidth=0)
            axes.set(title=name, xlabel=f"time ({unit})", ylabel=quantity, ylim=(0, None))
            axes.margins(x=0)
        widest = 0.8 + max(map(len, lines), default=0) / _LETTERS_PER_INCH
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
    with _figure(path, title, 7, 1.6 + 0.45 * len(bars)) as figure:
        axes = figure.add_subplot(xlabel=f"{quantity}\n{_CAPTION}", ylabel="policy")
        colours = [f"C{number}" for number in range(len(bars))]
        errors = np.abs([mean - low, high - mean])
        axes.barh(list(bars), mean, xerr=errors, color=colours, capsize=4)
        axes.invert_yaxis()
        if as_percent:
            axes.xaxis.set_major_formatter(PercentFormatter(1))


@contextmanager
def _figure(path: PathLike, title: str, width: float, height: float) -> Iterator[Figure]:
    with matplotlib.rc_context({"text.parse_math": False}):  # a user's name may hold a $
        figure = Figure(figsize=(width, height), layout="constrained")
        figure.suptitle(textwrap.fill(title, int(width * _LETTERS_PER_INCH)), fontsize=11)
        yield figure
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
            axes.set_axisbelow(True)
        with replacing(path) as temporary:
            figure.savefig(temporary, dpi=100)
