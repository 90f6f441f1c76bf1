"""A tree of species, drawn and tabled."""

from collections.abc import Iterator, Mapping

import numpy as np

from ecogym.analysis.charts import outline, x_axis
from ecogym.analysis.history import History
from ecogym.analysis.markup import Markup, swatch, table, tag
from ecogym.analysis.runs import Comparison
from ecogym.analysis.species import Branch
from ecogym.recording.axis import Axis
from ecogym.recording.times import in_words
from ecogym.world.records import Table

MOST_SPECIES = 20
_WIDTH, _LANE, _THICKEST = 1160, 32, 24


def largest_species(history: History) -> list[str]:
    """The names of those to show, in the tree's order."""
    by_size = sorted(history.species, key=lambda name: -history.species[name].count.sum())
    return [name for name in history.species if name in by_size[:MOST_SPECIES]]


def tree_drawing(comparison: Comparison, history: History, colours: Mapping[str, str]) -> Markup:
    """A lane for each species, as thick as it is numerous."""
    lanes = {name: (number + 0.5) * _LANE for number, name in enumerate(colours)}
    length = comparison.seconds_in_unit
    across = Axis.over(comparison.span / length, 24 + 7 * max(map(len, colours)), _WIDTH - 16)
    x, bottom = across(history.times / length), len(lanes) * _LANE + 4
    largest = max(history.species[name].count.max() for name in colours)
    drawn = []
    for branch in history.tree:
        if branch.name in lanes:
            widths = _THICKEST * history.species[branch.name].count / largest
            shapes = (*_links(branch, x, lanes), *_lane(branch, x, lanes[branch.name], widths))
            own = colours[branch.name]
            drawn.append(tag("g", tag("title", branch.name), shapes, fill=own, stroke=own))
    drawing = tag(
        "svg",
        (tag("path", d=f"M{across.start} {y}H{across.end}", class_="rule") for y in lanes.values()),
        (tag("text", name, x=2, y=y + 4, class_="name") for name, y in lanes.items()),
        drawn,
        x_axis(across, bottom, comparison.unit, most=10),
        viewBox=f"0 0 {_WIDTH} {bottom + 34}",
        role="img",
        aria_label="Tree of species",
    )
    key = "Thicker is more. Solid curves are splits, dashed ones merges, and dots bridge gaps."
    hint = tag("p", "Scroll sideways for the whole tree.", class_="note narrow-only")
    return tag(
        "figure", hint, drawing, tag("figcaption", key) if len(lanes) > 1 else None, class_="tree"
    )


def _lane(branch: Branch, x: Table, y: float, widths: Table) -> Iterator[Markup]:
    seen = np.array(list(branch.members))
    yield tag("path", d=f"M{x[seen[0]]:.1f} {y}H{x[seen[-1]]:.1f}", class_="gap")
    for rows in np.split(seen, np.flatnonzero(np.diff(seen) > 1) + 1):
        yield tag(
            "path", d=outline(x[rows], y - widths[rows] / 2, y + widths[rows] / 2), class_="lane"
        )


def _links(branch: Branch, x: Table, lanes: Mapping[str, float]) -> Iterator[Markup]:
    first, last, y = min(branch.members), max(branch.members), lanes[branch.name]
    if branch.parent and branch.parent in lanes:
        yield _curve(x[first - 1], lanes[branch.parent], x[first], y, "split")
    if branch.merged_into and branch.merged_into in lanes:
        yield _curve(x[last], y, x[last + 1], lanes[branch.merged_into], "merge")


def _curve(x: float, y: float, to_x: float, to_y: float, style: str) -> Markup:
    middle = (x + to_x) / 2
    path = f"M{x:.1f} {y}C{middle:.1f} {y} {middle:.1f} {to_y} {to_x:.1f} {to_y}"
    return tag("path", d=path, class_=style)


def tree_table(history: History, colours: Mapping[str, str]) -> Markup:
    heads = ["Species", "Origin", "First seen", "Last seen", "Most", "Fate"]
    rows = (
        [
            swatch(branch.name, colours[branch.name]),
            _origin(history, branch),
            *(in_words(history.times[pick(branch.members)]) for pick in (min, max)),
            f"{history.species[branch.name].count.max():,.0f}",
            _fate(history, branch),
        ]
        for branch in history.tree
        if branch.name in colours
    )
    return table(heads, rows)


def _origin(history: History, branch: Branch) -> str:
    if branch.parent is None:
        return "a root"
    first = min(branch.members)
    own, theirs = (history.species[name].mean for name in (branch.name, branch.parent))
    differences = {
        gene: (own[gene][first] - theirs[gene][first]) / (high - low)
        for gene, (low, high) in history.genes.items()
        if high > low
    }
    gene = max(differences, key=lambda it: abs(differences[it]))
    way = "higher" if differences[gene] > 0 else "lower"
    return f"split from {branch.parent} with {way} {gene.replace('_', ' ')}"


def _fate(history: History, branch: Branch) -> str:
    if branch.merged_into:
        return f"merged into {branch.merged_into}"
    return "alive" if max(branch.members) == len(history.times) - 1 else "gone"
