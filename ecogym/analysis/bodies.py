"""The part of a report on one species' bodies: how their genes changed, beside the neutral gene."""

import base64
import io
from collections.abc import Iterator

import numpy as np
from PIL import Image

from ecogym.analysis.charts import Line
from ecogym.analysis.history import History
from ecogym.analysis.markup import Content, Markup, grid, legend, note, table, tag
from ecogym.analysis.runs import Comparison, Run
from ecogym.anatomy.dna import load_genome
from ecogym.evaluation.estimates import estimate
from ecogym.recording.times import in_words
from ecogym.world.records import Table

CONTROL = "neutral"
_COLOURS = {"a gene of the body": "#c9ced6", "size": "#e0782a", CONTROL: "#20242a"}
_LEAST_RUNS = 3  # for an interval


def bodies_section(comparison: Comparison, runs: list[Run], kind: str) -> Iterator[Content]:
    if not (runs := [it for it in runs if kind in it.body_genes]):
        return
    yield tag("h3", "Bodies", tag("small", "% by which each gene's mean has changed"))
    yield note(
        f"{CONTROL} has no effect, and so shows how far a gene drifts by chance alone. Selection "
        "shows as a change that is larger, and that recurs in other runs."
    )
    yield legend(_COLOURS)
    yield grid((_chart(comparison, run, kind) for run in runs), is_large=True)
    yield _table(runs, kind)
    yield note("The animal of median mass, among the first and the last that were recorded:")
    yield grid(picture for run in runs for picture in _portraits(run, kind))


def _changes(history: History, name: str) -> Table:
    means = history.whole.mean[name]
    changes: Table = 100 * (means / means[np.isfinite(means)][0] - 1)
    return changes


def _chart(comparison: Comparison, run: Run, kind: str) -> Markup:
    history, usual = run.histories[kind], _COLOURS["a gene of the body"]
    lines = [
        Line(name, _COLOURS.get(name, usual), history.times, _changes(history, name))
        for name in (CONTROL, "size", *run.body_genes[kind])
    ]
    return comparison.chart(run.name, lines)


def _table(runs: list[Run], kind: str) -> Iterator[Content]:
    """The neutral gene, and then what changed the most."""
    shared = [it for it in runs[0].body_genes[kind] if all(it in r.body_genes[kind] for r in runs)]
    ends = {}
    for name in (CONTROL, "mass", "size", *shared):
        series = [_changes(run.histories[kind], name) for run in runs]
        ends[name] = np.array([it[np.isfinite(it)][-1] for it in series])
    heads, rows = ["% in all", "of", *(run.name for run in runs)], []
    for name in sorted(ends, key=lambda it: (it != CONTROL, -abs(ends[it].mean()))):
        part, _, what = name.rpartition("_")
        rows.append([what, part or "the animal", *(f"{it:+.1f}" for it in ends[name])])
        if len(runs) >= _LEAST_RUNS:
            rows[-1].append("{:+.1f} [{:+.1f}, {:+.1f}]".format(*estimate(ends[name][None])))
    yield table(heads + ["mean and 95% interval"] * (len(runs) >= _LEAST_RUNS), rows)


def _portraits(run: Run, kind: str) -> Iterator[Markup]:
    from ecogym.creatures.pictures import portrait

    history, plan = run.histories[kind], load_genome(run.scenario.species[kind].body or "")
    for time in dict.fromkeys(history.times[history.whole.count > 0][[0, -1]].tolist()):
        world = run.recording.snapshot(int(np.searchsorted(run.recording.times, time)))
        animals = world.animals()
        own = np.flatnonzero(animals["species"] == kind)
        slot, file = own[animals["mass"][own].argsort()[len(own) // 2]], io.BytesIO()
        Image.fromarray(portrait(world.genome_of(animals["id"][slot]), plan)).save(file, "png")
        source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
        caption = f"{run.name} at {in_words(time)}: {animals['mass'][slot]:.3g} kg"
        yield tag("figure", tag("figcaption", caption), tag("img", src=source, alt="A body"))
