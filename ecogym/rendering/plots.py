"""Plots of results, as image files. No window is ever opened."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ecogym.files import PathLike, replacing
from ecogym.rendering.palette import kind_colours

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


def plot_populations(
    path: PathLike, title: str, unit: str, times: Sequence[float], counts: Mapping[str, list[int]]
) -> None:
    """A panel per kind. Its margins are fixed, as fitting them would double the cost of a plot
    that every recorded run pays for."""
    rows, columns = _grid(len(counts))
    width, height = max(3.3 * columns, 7), 2.7 * rows + 0.7
    figure = Figure(figsize=(width, height))
    figure.subplots_adjust(
        0.8 / width, 0.55 / height, 1 - 0.3 / width, 1 - 0.75 / height, 0.3, 0.45
    )
    colours = kind_colours(list(counts), in_plots=True)
    for number, (kind, own) in enumerate(counts.items(), 1):
        axes = figure.add_subplot(rows, columns, number, xmargin=0)
        axes.locator_params(nbins=4, steps=[1, 2, 3, 5, 10])
        axes.locator_params("y", integer=True)
        axes.plot(times, own, color=colours[kind], linewidth=2, marker="o" * (len(times) == 1))
        axes.set_title(_plain(kind), y=1)
        axes.set(xlabel=unit, ylim=(0, 1.05 * max(*own, 1)))
        _tidy(axes)
    _save(figure, title, path)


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
    rows, columns = _grid(len(panels))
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
            figure.legend(loc="outside lower center", ncols=min(len(lines), 5), frameon=False)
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


def _grid(panels: int) -> tuple[int, int]:
    rows = -(-max(panels, 1) // MOST_COLUMNS)
    return rows, -(-max(panels, 1) // rows)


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
