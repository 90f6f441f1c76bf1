"""The section of a report on one kind: its genes, properties, deciders, species and places."""

from collections.abc import Iterable, Iterator

import numpy as np

from ecogym.analysis.bodies import bodies_section
from ecogym.analysis.charts import Line
from ecogym.analysis.density import colour_bar, picture
from ecogym.analysis.heirs import brains_section
from ecogym.analysis.history import Measures, Series
from ecogym.analysis.markup import Content, Markup, folded, grid, legend, note, tag
from ecogym.analysis.runs import Comparison, Run
from ecogym.analysis.trees import largest_species, tree_drawing, tree_table
from ecogym.recording.times import in_words
from ecogym.world.records import Table

_Group = tuple[str, str, Series, Measures]  # a label, a colour, and measures at some times


def kind_section(comparison: Comparison, kind: str) -> Iterator[Content]:
    runs = [run for run in comparison.having(kind) if run.histories[kind].whole.count.any()]
    if not runs:
        yield note("None was alive in any snapshot.")
        return
    groups = [
        (it.name, it.colour, it.histories[kind].times, it.histories[kind].whole) for it in runs
    ]
    genes = dict.fromkeys(gene for run in runs for gene in run.histories[kind].genes)
    properties = dict.fromkeys(it for *_, whole in groups for it in whole.mean if it not in genes)
    of_bodies = dict.fromkeys(gene for run in runs for gene in run.body_genes.get(kind, ()))
    usual = dict.fromkeys(gene for gene in genes if gene not in of_bodies)
    for heading, names in (("Genes", usual), ("Properties", properties)):
        if names:
            yield tag("h3", heading, tag("small", "mean ± standard deviation"))
            yield comparison.legend(), _measure_charts(comparison, names, groups)
    if of_bodies:
        yield from bodies_section(comparison, runs, kind)
        yield folded("Each gene of the body", _measure_charts(comparison, of_bodies, groups))
    yield from _deciders(comparison, runs, kind)
    yield from brains_section(comparison, runs, kind)
    if genes:
        yield tag("h3", "Species")
        yield from (_species(comparison, run, kind) for run in runs)
    yield tag("h3", "Heat maps")
    yield from _heat_maps(runs, kind)


def _measure_charts(comparison: Comparison, names: Iterable[str], groups: list[_Group]) -> Markup:
    return grid(
        comparison.chart(
            name.replace("_", " "),
            [
                Line(label, own, times, measures.mean[name], measures.deviation[name])
                for label, own, times, measures in groups
                if name in measures.mean
            ],
        )
        for name in names
    )


def _deciders(comparison: Comparison, runs: list[Run], kind: str) -> Iterator[Content]:
    histories = {run.name: run.histories[kind] for run in runs}
    if all(len(history.deciders) < 2 for history in histories.values()):
        return
    names = dict.fromkeys(name for history in histories.values() for name in history.deciders)
    colours = comparison.colours_for(names)
    yield tag("h3", "Deciders", tag("small", "animals that follow each")), legend(colours)
    yield grid(
        comparison.chart(
            title,
            [
                Line(name, colours[name], history.times, own)
                for name, own in history.deciders.items()
            ],
            from_zero=True,
        )
        for title, history in histories.items()
    )


def _species(comparison: Comparison, run: Run, kind: str) -> Iterator[Content]:
    history = run.histories[kind]
    yield None if comparison.is_single else tag("h4", run.label)
    if not history.tree:
        yield note("No species was found: there were too few, or their genes were too scattered.")
        return
    colours = comparison.colours_for(largest_species(history))
    yield tree_drawing(comparison, history, colours)
    if len(colours) < len(history.tree):
        yield note(f"These are the {len(colours)} largest of {len(history.tree)} species.")
    if len(colours) > 1:
        groups = [
            (name, own, history.times, history.species[name]) for name, own in colours.items()
        ]
        names = dict.fromkeys([*history.genes, *history.whole.mean])
        yield folded(
            "The genes and properties of each species",
            tree_table(history, colours),
            _measure_charts(comparison, names, groups),
        )


def _heat_maps(runs: list[Run], kind: str) -> Iterator[Content]:
    """Runs share their scales, so that they can be compared."""
    densities = [run.histories[kind].density for run in runs]
    means = [density.mean(axis=0) for density in densities]
    of_means, of_snapshots = _brightest(means), _brightest(densities)
    for run, mean, density in zip(runs, means, densities, strict=True):
        always_wet = np.min(run.water, axis=0)
        overall = _map(picture(mean, of_means, always_wet, 3), [run.label, " over all snapshots"])
        snapshots = (
            _map(picture(own, of_snapshots, water), in_words(time))
            for time, own, water in zip(run.times, density, run.water, strict=True)
        )
        yield tag(
            "div",
            tag("div", overall, _scale(of_means, run)),
            tag("div", tag("div", snapshots, class_="film"), _scale(of_snapshots, run)),
            class_="maps",
        )


def _brightest(densities: list[Table]) -> float:
    """Just short of the highest, so that one crowd does not leave all else dark."""
    return max(float(np.quantile(it[it > 0], 0.998)) for it in densities)


def _map(source: str, caption: Content) -> Markup:
    return tag("figure", tag("img", src=source, alt="Heat map"), tag("figcaption", caption))


def _scale(brightest: float, run: Run) -> Markup:
    bar, most = tag("img", src=colour_bar(), alt="to"), float(f"{brightest:.2g}")
    water = " Water is blue." if np.any(run.water) else None
    return tag("p", "0", bar, f"{most:,g} per hectare.", water, class_="note scale")
