"""The searched values by epoch."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ecogym.balancing.chromosomes import Encoding, Locus
from ecogym.evolution.reporting import History
from ecogym.evolution.search import Outcome
from ecogym.evolution.vectors import Vector
from ecogym.runtime.files import PathLike, replacing

MOST_COLUMNS = 5
_OF_A_GENE = {"mean": "C0", "deviation": "C1", "mutation": "C2"}
_OF_A_CONSTANT = "C4"


def plot_values(path: PathLike, outcome: Outcome[Vector], encoding: Encoding) -> None:
    """A panel for each gene and each constant."""
    panels: dict[str, list[tuple[Locus, float]]] = {}
    for locus, best in zip(encoding.loci, outcome.best.tolist(), strict=True):
        title = locus.name.rpartition(".")[0] if locus.keys[-1] in _OF_A_GENE else locus.name
        panels.setdefault(title, []).append((locus, best))
    columns = min(len(panels), MOST_COLUMNS)
    rows = math.ceil(len(panels) / columns)
    # Fixed margins, as a layout engine takes seconds over so many panels.
    width, height = max(2.3 * columns, 7), 1.7 * rows + 1.5
    figure = Figure(figsize=(width, height))
    figure.subplots_adjust(0.7 / width, 0.6 / height, 0.99, 1 - 1.1 / height, 0.1, 0.55)
    averages = []
    for number, (title, loci) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, columns, number + 1, ylim=(-0.05, 1.05))
        averages += [_draw(axes, locus, best, outcome.history) for locus, best in loci]
        axes.set_title(f"{title}\n{loci[0][0].low:.4g} to {loci[0][0].high:.4g}", fontsize=9)
        axes.set_yticks([] if number % columns else [0, 0.5, 1])
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        axes.tick_params(labelsize=8)
    figure.suptitle(
        "The population's average and spread, with the original (○) and the winner (★)",
        y=1 - 0.1 / height,
        fontsize=11,
    )
    place = (0.5, 1 - 0.3 / height)
    lines = {line.get_label(): line for line in averages}
    figure.legend(
        handles=lines.values(), loc="upper center", bbox_to_anchor=place, ncols=4, frameon=False
    )
    figure.supxlabel("epoch", fontsize=10)
    figure.supylabel("place in the range", fontsize=10, x=0.1 / width)
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=90)


def _draw(axes: Axes, locus: Locus, best: float, history: History) -> Line2D:
    width = (locus.high - locus.low) or 1.0
    average = np.array([row[f"average/{locus.name}"] - locus.low for row in history]) / width
    spread = np.array([row[f"spread/{locus.name}"] for row in history]) / width
    label = locus.keys[-1] if locus.keys[-1] in _OF_A_GENE else "constant"
    colour = _OF_A_GENE.get(label, _OF_A_CONSTANT)
    epochs = np.arange(1, len(history) + 1)
    axes.fill_between(epochs, average - spread, average + spread, color=colour, alpha=0.13, lw=0)
    axes.plot(0.5, (locus.original - locus.low) / width, "o", color=colour, fillstyle="none")
    axes.plot(len(history) + 0.5, (locus.setting(best) - locus.low) / width, "*", color=colour)
    return axes.plot(epochs, average, color=colour, label=label, marker="." * (len(epochs) < 20))[0]
