"""Plots of results, as image files. No window is ever opened."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ecogym.errors import choose
from ecogym.runtime.files import PathLike, replacing

MOST_COLUMNS = 4
MOST_THIN_LINES = 30
LETTERS_PER_INCH = 11
_STYLE: Any = {
    "text.parse_math": False,  # a user's name may hold a $
    "svg.fonttype": "none",  # text that can be searched and edited, in place of its outlines
    "pdf.fonttype": 42,  # TrueType, as many publishers refuse Matplotlib's usual Type 3
    "ps.fonttype": 42,
}


@contextmanager
def saved_figure(path: PathLike, title: str, width: float, height: float) -> Iterator[Figure]:
    """A figure of so many inches, which is then saved in the format of the path's suffix."""
    kind = choose("plot format", Path(path).suffix[1:], FigureCanvasBase.get_supported_filetypes())
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        figure.suptitle(textwrap.fill(title, int(width * LETTERS_PER_INCH)), fontsize=11)
        yield figure
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
            axes.set_axisbelow(True)
        with replacing(path) as temporary:
            figure.savefig(temporary, format=kind, dpi=100)


def time_axis(seconds: Sequence[float]) -> tuple[str, NDArray[Any]]:
    """A unit that suits `seconds`, and those times in it."""
    unit, length = ("days", 86400) if seconds[-1] > 3 * 86400 else ("minutes", 60)
    return unit, np.asarray(seconds) / length


def plot_over_time(
    path: PathLike,
    title: str,
    seconds: Sequence[float],
    panels: Mapping[str, Mapping[str, NDArray[Any]]],
) -> None:
    """A panel per quantity and a line per label: `panels[quantity][label][world, time]`."""
    plot_panels(path, title, *time_axis(seconds), panels, from_zero=True)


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
    with saved_figure(path, title, max(3.3 * columns, 7), 2.7 * rows + 0.9) as figure:
        for number, (quantity, lines) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, number)
            for colour, (label, worlds) in enumerate(lines.items()):
                if len(worlds) > 1:
                    some = worlds[:: -(-len(worlds) // MOST_THIN_LINES)]
                    axes.plot(x, some.T, color=f"C{colour}", linewidth=0.5, alpha=0.25)
                mean = np.ma.masked_invalid(worlds).mean(axis=0)
                axes.plot(x, mean, color=f"C{colour}", linewidth=2, label=label, zorder=3)
            axes.set(title=quantity, xlabel=x_label, ylim=(0 if from_zero else None, None))
            axes.margins(x=0)
            if number == 1 and len(lines) > 1:
                widest = 0.8 + max(map(len, lines)) / LETTERS_PER_INCH
                across = max(min(len(lines), int(figure.get_figwidth() / widest)), 1)
                figure.legend(loc="outside lower center", ncols=across, frameon=False)
