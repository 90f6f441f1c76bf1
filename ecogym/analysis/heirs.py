"""The part of a report on one kind's inherited brains: their lineages and their behaviour."""

from collections.abc import Iterator

import numpy as np

from ecogym.analysis.charts import Line, colour, over_time, stacked
from ecogym.analysis.markup import Content, Markup, grid, legend, note, table, tag
from ecogym.analysis.runs import Comparison, Run
from ecogym.analysis.trials import SECONDS, TRIALS, Behaviour, samples_of, tried
from ecogym.errors import EcogymError
from ecogym.evaluation.estimates import estimate

MOST_LINEAGES = 9
_OTHERS = "#c9ced6"
_TITLES = {
    "life_span": "life span, s",
    "killed": "share killed",
    "meals": "meals",
    "drinks": "drinks",
    "matings": "matings",
    "speed_from_threats": "speed away from a threat, m/s",
    "speed_to_food": "speed towards food, m/s",
}


def brains_section(comparison: Comparison, runs: list[Run], kind: str) -> Iterator[Content]:
    if not (runs := [it for it in runs if it.histories[kind].lineages]):
        return
    yield tag("h3", "Lineages", tag("small", "brains that descend from each founder"))
    yield from (_lineages(comparison, run, kind) for run in runs)
    yield tag("h3", "Behaviour", tag("small", "mean and 95% interval"))
    yield note(
        f"Brains from some of the snapshots are put, one at a time, into the same {TRIALS} arenas "
        f"for up to {SECONDS} s. All have the same body, and the other animals follow fsm."
    )
    found: dict[str, Behaviour] = {}
    for run in runs:
        for name in run.absent_mechanisms:
            yield note(f"The trials of {run.name} lack the mechanism {name}, which is Python code.")
        for name, samples in samples_of(run.recording, kind).items():
            label = name if comparison.is_single else f"{run.name}: {name}"
            try:
                found[label] = tried(run.recording, kind, samples, progress=comparison.progress)
            except EcogymError as error:
                yield note(f"{label} could not be tried. {error}")
    if found:
        yield from _trials(found)


def _lineages(comparison: Comparison, run: Run, kind: str) -> Iterator[Content]:
    history = run.histories[kind]
    counts, times = np.array(list(history.lineages.values())), history.times
    total = counts.sum(axis=0)
    shares = 100 * counts / np.maximum(total, 1)
    largest = np.argsort(-shares.max(axis=1), kind="stable")[:MOST_LINEAGES]
    founders, x = list(history.lineages), times / comparison.seconds_in_unit
    lines = [Line(f"{founders[it]}", colour(n), x, shares[it]) for n, it in enumerate(largest)]
    if len(counts) > MOST_LINEAGES:
        lines.append(Line("all others", _OTHERS, x, np.delete(shares, largest, 0).sum(axis=0)))
    left = Line(run.name, run.colour, times, np.count_nonzero(counts, axis=0).astype(float))
    yield None if comparison.is_single else tag("h4", run.label)
    yield legend({it.label: it.colour for it in lines})
    charts = stacked("% of the brains", lines, comparison.unit)
    yield grid([charts, comparison.chart("lineages left", [left], from_zero=True)], is_large=True)


def _trials(found: dict[str, Behaviour]) -> Iterator[Content]:
    colours = {label: colour(number) for number, label in enumerate(found)}
    shown = [
        name
        for name in _TITLES
        if any(np.nan_to_num(it.measures[name]).any() for it in found.values())
    ]
    yield legend(colours) if len(found) > 1 else None
    yield grid(_chart(name, found, colours) for name in shown)
    rows = [
        [
            label,
            f"{it.generations[0]:.0f} to {it.generations[-1]:.0f}",
            *("{:+.3g} [{:+.3g}, {:+.3g}]".format(*it.change(name)) for name in shown),
        ]
        for label, it in found.items()
        if len(it.times) > 1
    ]
    if rows:
        yield note("The last sample less the first, arena by arena:")
        yield table(["brains", "generation", *map(_TITLES.__getitem__, shown)], rows)


def _chart(measure: str, found: dict[str, Behaviour], colours: dict[str, str]) -> Markup:
    lines = []
    for label, it in found.items():
        mean, low, high = np.transpose([estimate(row[None]) for row in it.measures[measure]])
        lines.append(Line(label, colours[label], it.generations, mean, (high - low) / 2))
    return over_time(_TITLES[measure], lines, "generation", from_zero=True)
