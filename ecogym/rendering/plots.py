"""Plots of results, as image files. No window is ever opened."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ecogym.runtime.files import PathLike, replacing

MOST_COLUMNS = 4
MOST_THIN_LINES = 30


def plot_over_time(
    path: PathLike,
    title: str,
    seconds: Sequence[float],
    panels: Mapping[str, Mapping[str, NDArray[Any]]],
) -> None:
    """A panel per quantity and a line per label: `panels[quantity][label][world, time]`."""
    unit, length = ("days", 86400) if seconds[-1] > 3 * 86400 else ("minutes", 60)
    plot_panels(path, title, unit, np.asarray(seconds) / length, panels, from_zero=True)


def plot_panels(
    path: PathLike,
    title: str,
    x_label: str,
    x: NDArray[Any],
    panels: Mapping[str, Mapping[str, NDArray[Any]]],
    *,
    from_zero: bool = False,
) -> None:
    """Thin lines are single worlds, and the thick one is their mean."""
    rows = -(-max(len(panels), 1) // MOST_COLUMNS)
    columns = -(-max(len(panels), 1) // rows)
    figure = Figure(figsize=(max(3.3 * columns, 7), 2.7 * rows + 0.9), layout="constrained")
    for number, (quantity, lines) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        for colour, (label, worlds) in enumerate(lines.items()):
            if len(worlds) > 1:
                axes.plot(
                    x,
                    worlds[:: -(-len(worlds) // MOST_THIN_LINES)].T,
                    color=f"C{colour}",
                    linewidth=0.5,
                    alpha=0.25,
                )
            mean = np.ma.masked_invalid(worlds).mean(axis=0)
            axes.plot(x, mean, color=f"C{colour}", linewidth=2, label=_plain(label), zorder=3)
        axes.set(title=_plain(quantity), xlabel=x_label, ylim=(0 if from_zero else None, None))
        axes.margins(x=0)
        _tidy(axes)
        if number == 1 and len(lines) > 1:
            widest = 0.8 + 0.08 * max(map(len, lines))  # inches
            across = max(min(len(lines), int(figure.get_figwidth() / widest)), 1)
            figure.legend(loc="outside lower center", ncols=across, frameon=False)
    _save(figure, title, path)


def plot_bars(
    path: PathLike, title: str, quantity: str, bars: Mapping[str, tuple[float, float, float]]
) -> None:
    """Each bar is a mean with its interval."""
    figure = Figure(figsize=(7, 1.3 + 0.45 * len(bars)), layout="constrained")
    axes = figure.add_subplot()
    mean, low, high = np.array(list(bars.values())).T
    colours = [f"C{number}" for number in range(len(bars))]
    axes.barh(list(map(_plain, bars)), mean, xerr=np.abs([mean - low, high - mean]), color=colours)
    axes.set_xlabel(_plain(quantity))
    axes.invert_yaxis()
    _tidy(axes)
    _save(figure, title, path)


def _plain(text: str) -> str:
    return text.replace("$", r"\$")  # or Matplotlib would read a user's name as a formula


def _tidy(axes: Any) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)


def _save(figure: Figure, title: str, path: PathLike) -> None:
    figure.suptitle(_plain(title), fontsize=11)
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=100)
