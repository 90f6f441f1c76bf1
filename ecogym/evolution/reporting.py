"""A search's history for people to read: as a table and as a plot."""

import csv
from collections.abc import Mapping, Sequence

from ecogym.runtime.files import PathLike, replacing

History = Sequence[Mapping[str, float]]


def write_history(path: PathLike, history: History) -> None:
    with replacing(path) as temporary, temporary.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ["generation", *history[0]])
        writer.writeheader()
        writer.writerows({"generation": number, **row} for number, row in enumerate(history, 1))


def plot_fitness(
    path: PathLike, history: History, label: str = "fitness", x_label: str = "generation"
) -> None:
    """Draw the best, mean and median fitness by generation."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": x_label, "ylabel": label})
    for name in ("best", "mean", "median"):
        values = [row[name] for row in history]
        axes.plot(range(1, len(history) + 1), values, label=name, marker="." * (len(history) < 60))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=110)
