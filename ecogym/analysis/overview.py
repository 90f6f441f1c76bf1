"""The sections of a report that cover all kinds: runs, populations, phase plots, deaths, land."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ecogym.analysis.charts import Line, phase_plot
from ecogym.analysis.density import coarse, colour_bar, picture
from ecogym.analysis.folders import unfinished_notice
from ecogym.analysis.markup import Content, Markup, grid, legend, note, table, tag
from ecogym.analysis.runs import Comparison, Run
from ecogym.recording.times import in_words
from ecogym.values import flattened
from ecogym.world.mechanisms.grazing import RICHEST

MOST_CHANGES = 12
_MAPS = (
    ("soil", "soil", 1.0),
    ("light", "light at the end", 1.0),
    ("fertility", "fertility at the end, which began half full", RICHEST),
)
_CAUSE_COLOURS = ("#d9a21b", "#3d9bd1", "#8d96a3", "#c8434f", "#8a5fc0", "#2e9e6b", "#a0794a")


def run_cards(comparison: Comparison) -> Markup:
    return tag("div", map(_card, comparison.runs), class_="cards")


def _card(run: Run) -> Markup:
    recording, terrain = run.recording, run.scenario.terrain
    taken, shown = (
        len(recording.times),
        max((len(it.times) for it in run.histories.values()), default=0),
    )
    snapshots = f"{taken} snapshot{'s' * (taken > 1)}" + f", {shown} shown" * (0 < shown < taken)
    facts = [f"Seed {recording.seed}", in_words(run.statistics["time"]), snapshots]
    facts.append(f"{terrain.width:,.0f} × {terrain.depth:,.0f} m")
    deciders = [
        f"{kind}: {', '.join(history.deciders)}"
        for kind, history in run.histories.items()
        if history.deciders
    ]
    story = [(it["time"], _in_a_sentence(it)) for it in run.changes[:MOST_CHANGES]]
    if origin := recording.origin:
        story.insert(len(origin["changes"]), (origin["time"], f"Forked from {origin['path']}"))
    unfinished = unfinished_notice(recording)
    untold = len(run.changes) - MOST_CHANGES
    return tag(
        "article",
        tag("h3", run.label),
        tag("p", unfinished, class_="warning") if unfinished else None,
        tag("p", run.scenario.description),
        note(" · ".join(facts)),
        note("Deciders of ", "; ".join(deciders)) if deciders else None,
        tag("ul", (tag("li", tag("time", in_words(time)), text) for time, text in story)),
        note(f"and {untold:,} more changes") if untold > 0 else None,
    )


def _in_a_sentence(change: Mapping[str, Any]) -> str:
    animals, deciders = f"{change['count']:,} × {change['species']}", change["deciders"]
    mix = ", ".join(it if share == 1 else f"{it} ({share:.0%})" for it, share in deciders.items())
    if change["action"] == "change":
        settings = flattened(change.get("settings", {}))
        return "Set " + ", ".join(f"{name} to {value}" for name, value in settings.items())
    if change["action"] == "sow":
        return f"Sowed {animals}"
    if change["action"] in ("remove", "remove_plants"):
        return f"Removed {animals}"
    if change["action"] == "spawn":
        return f"Added {animals}" + f" under {mix}" * bool(mix)
    return f"Handed {animals} to {mix}"


def populations(comparison: Comparison) -> Iterator[Content]:
    if not comparison.kinds:
        yield note("This world has no animals and no plants.")
        return
    yield comparison.legend()
    charts = (
        comparison.chart(
            kind,
            [
                Line(it.name, it.colour, it.census_times, it.census[kind])
                for it in comparison.having(kind)
            ],
            from_zero=True,
        )
        for kind in comparison.kinds
    )
    yield grid(charts, is_large=True)
    if any(run.changes for run in comparison.runs):
        yield note("A dashed line marks a change from outside.")
    yield table(
        ["Kind", "Run", "Start", "Lowest", "Highest", "Mean", "End", "Gone by"],
        (
            _population_row(kind, run)
            for kind in comparison.kinds
            for run in comparison.having(kind)
        ),
    )


def _population_row(kind: str, run: Run) -> list[str]:
    times, counts = run.census_times[run.start :], run.census[kind][run.start :]
    figures = (counts[0], counts.min(), counts.max(), counts.mean(), counts[-1])
    has_gone = counts.any() and not counts[-1]
    gone = in_words(times[np.flatnonzero(counts)[-1] + 1]) if has_gone else ""
    return [kind, run.label, *(f"{figure:,.0f}" for figure in figures), gone]


def phase_plots(comparison: Comparison) -> Iterator[Content]:
    links = [
        (eater, food)
        for run in comparison.runs
        for eater, species in run.scenario.species.items()
        for food, share in species.eats.items()
        if share and run.census[eater].any() and run.census[food].any()
    ]
    if not links:
        return
    yield comparison.legend()
    charts = (
        phase_plot(
            f"{eater} against {food}",
            [
                Line(run.name, run.colour, run.census[food], run.census[eater])
                for run in comparison.having(eater, food)
            ],
            food,
            eater,
        )
        for eater, food in sorted(
            dict.fromkeys(links), key=lambda it: it[1] not in comparison.animals
        )
    )
    yield grid(charts, is_large=True)
    yield note("Each path begins at a ring and ends at a dot.")


def births_and_deaths(comparison: Comparison) -> Iterator[Content]:
    counted = [
        (kind, run, run.statistics["species"][kind])
        for kind in comparison.animals
        for run in comparison.runs
        if kind in run.scenario.species
    ]
    if not counted:
        return
    known = list(dict.fromkeys(it for _, _, own in counted for it in own["deaths"]))
    causes = [it for it in known if any(own["deaths"].get(it) for _, _, own in counted)]
    colours = {it: _CAUSE_COLOURS[known.index(it) % len(_CAUSE_COLOURS)] for it in causes}
    yield legend(colours)
    yield table(
        ["Kind", "Run", "Births", *(cause.capitalize() for cause in causes), "Share of deaths"],
        (
            [
                *(kind, run.label, f"{own['births']:,}"),
                *(f"{own['deaths'].get(cause, 0):,}" for cause in causes),
                _shares(own["deaths"], colours),
            ]
            for kind, run, own in counted
        ),
    )
    if any(run.recording.origin for run in comparison.runs):
        yield note("A fork's counts include those of its run, up to the fork.")


def mechanisms_columns(comparison: Comparison) -> Iterator[Content]:
    """Users' mechanisms, with each world column and each animal column's mean at every census."""
    lines: dict[str, list[Line]] = {}
    for run in comparison.runs:
        if run.mechanisms:
            yield tag("p", run.label, f": {', '.join(run.mechanisms)}")
        history = run.statistics["history"]
        series = history.get("world", {}) | {
            f"{species}: mean {column}": means
            for column, by_species in history.get("means", {}).items()
            for species, means in by_species.items()
            if any(means)
        }
        for title, values in series.items():
            line = Line(run.name, run.colour, np.array(history["time"]), np.array(values, float))
            lines.setdefault(title, []).append(line)
    if lines:
        yield comparison.legend()
        yield grid((comparison.chart(title, own) for title, own in lines.items()), is_large=True)


def weather(comparison: Comparison) -> Iterator[Content]:
    if not (runs := [it for it in comparison.runs if it.scenario.climate]):
        return
    series = {
        "winter": [[it["winter"] for it in run.weather] for run in runs],
        "drought": [[it["drought"] for it in run.weather] for run in runs],
        "water, % of the map": [[100 * it.mean() for it in run.water] for run in runs],
    }
    yield comparison.legend()
    charts = (
        comparison.chart(
            title,
            [
                Line(it.name, it.colour, it.times, np.array(own))
                for it, own in zip(runs, values, strict=True)
            ],
            from_zero=True,
        )
        for title, values in series.items()
    )
    yield grid(charts, is_large=True)
    yield note("At each snapshot. Winter and drought run from 0 to 1, their worst.")


def soil_and_light(comparison: Comparison) -> Iterator[Content]:
    figures = [
        tag(
            "figure",
            tag("figcaption", run.label, f": {caption}"),
            tag("img", src=picture(coarse(run.maps[name]), full, run.water[-1], 2), alt=caption),
        )
        for run in comparison.runs
        for name, caption, full in _MAPS
        if name in run.maps
    ]
    if figures:
        yield grid(figures)
        yield tag("p", "None", tag("img", src=colour_bar(), alt="to"), "full", class_="note scale")


def _shares(deaths: Mapping[str, int], colours: Mapping[str, str]) -> Markup:
    total = sum(deaths.values())
    parts = (
        tag("i", style=f"flex:{count};background:{colours[it]}", title=f"{it}: {count / total:.1%}")
        for it, count in deaths.items()
        if count
    )
    return tag("div", parts, class_="shares")
