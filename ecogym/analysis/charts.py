"""Line charts as inline SVG. A report has hundreds, and Matplotlib takes 0.1 s over each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ecogym.analysis.markup import Content, Markup, tag
from ecogym.recording.axis import Axis
from ecogym.world.records import Table

COLOURS = (
    *("#2f6fb5", "#e0782a", "#2e9e6b", "#c8434f", "#8a5fc0"),
    *("#a0794a", "#d16fb0", "#1fa3b5", "#a3a52c", "#6b7480"),
    *("#7fb6f0", "#f2b84b", "#7ccf7a", "#f08f86", "#b9a0e8"),
    *("#7a4a1e", "#9c2f78", "#14666b", "#5f6b14", "#4444c8"),
)
MOST_POINTS = 800
_WIDTH, _LEFT, _RIGHT, _TOP, _BELOW = 300, 46, 288, 8, 34


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


@dataclass(frozen=True)
class Line:
    label: str
    colour: str
    x: Table
    y: Table  # NaN leaves a gap
    deviation: Table | None = None


def over_time(
    title: str,
    lines: Sequence[Line],
    unit: str,
    *,
    marks: Sequence[tuple[float, str]] = (),
    from_zero: bool = False,
) -> Markup:
    """`marks` are times with their colours. A line's deviation is a band on either side of it."""
    edges = [edge for line in lines for edge in _edges(line)]
    across = Axis.over(np.concatenate([[], *(line.x for line in lines)]), _LEFT, _RIGHT)
    up = Axis.over(np.concatenate([[0.0] * from_zero, *edges]), 146, _TOP, margin=0.05)
    places = dict.fromkeys(
        (round(float(across(time))), own)
        for time, own in marks
        if across.low <= time <= across.high
    )
    return _figure(
        title,
        up.start + _BELOW,
        _frame(across, up, unit),
        (tag("path", d=f"M{x} {_TOP}V{up.start}", stroke=own, class_="mark") for x, own in places),
        (_band(line, across, up) for line in lines if line.deviation is not None),
        # A fork repeats the start of its run, which stays on top.
        (_stroke(line, across, up, _extremes(line.y)) for line in reversed(lines)),
    )


def stacked(title: str, lines: Sequence[Line], unit: str) -> Markup:
    """Each line is an area on top of those before it. They share their x."""
    tops = np.cumsum([line.y for line in lines], axis=0)
    across, up = Axis.over(lines[0].x, _LEFT, _RIGHT), Axis.over(np.append(tops, 0), 146, _TOP)
    shapes = (
        outline(across(it.x), up(top), up(top - it.y)) for it, top in zip(lines, tops, strict=True)
    )
    areas = (
        tag("path", tag("title", line.label), d=shape, fill=line.colour)
        for line, shape in zip(lines, shapes, strict=True)
    )
    return _figure(title, up.start + _BELOW, _frame(across, up, unit), areas)


def phase_plot(title: str, lines: Sequence[Line], x_label: str, y_label: str) -> Markup:
    """Each line begins at a ring and ends at a dot."""
    across = Axis.over(np.concatenate([[0], *(it.x for it in lines)]), _LEFT + 8, _RIGHT, 0.05)
    up = Axis.over(np.concatenate([[0], *(it.y for it in lines)]), 226, _TOP, 0.05)
    drawn: list[Content] = []
    for line in reversed(lines):
        shown = np.linspace(0, len(line.x) - 1, min(len(line.x), 2 * MOST_POINTS)).astype(int)
        drawn.append(_stroke(line, across, up, shown))
        for end, fill in ((0, "white"), (-1, line.colour)):
            x, y = float(across(line.x[end])), float(up(line.y[end]))
            drawn.append(tag("circle", cx=x, cy=y, r=4, fill=fill, stroke=line.colour))
    side = tag("text", y_label, transform="translate(10 117) rotate(-90)", text_anchor="middle")
    return _figure(title, up.start + _BELOW, _frame(across, up, x_label), side, drawn)


def x_axis(across: Axis, y: float, label: str, most: int = 5) -> Iterator[Markup]:
    yield tag("path", d=f"M{across.start} {y}H{across.end}", class_="axis")
    for text, x in across.ticks(most):
        yield tag("path", d=f"M{x:.1f} {y}v4", class_="axis")
        yield tag("text", text, x=x, y=y + 15, text_anchor="middle")
    yield tag("text", label, x=(across.start + across.end) / 2, y=y + 29, text_anchor="middle")


def outline(x: Table, top: Table, bottom: Table) -> str:
    return f"M{_points(x, top)} {_points(x[::-1], bottom[::-1])}Z"


def _figure(title: str, height: float, *content: Content) -> Markup:
    drawing = tag("svg", content, viewBox=f"0 0 {_WIDTH} {height}", role="img", aria_label=title)
    return tag("figure", tag("figcaption", title), drawing)


def _frame(across: Axis, up: Axis, x_label: str) -> Iterator[Markup]:
    for text, y in up.ticks():
        yield tag("path", d=f"M{across.start} {y:.1f}H{across.end}", class_="rule")
        yield tag("text", text, x=across.start - 5, y=y + 3.5, text_anchor="end")
    yield from x_axis(across, up.start, x_label)


def _edges(line: Line) -> tuple[Table, Table]:
    """The top and bottom of a line's band, which stays above 0 if the line does."""
    if line.deviation is None:
        return line.y, line.y
    floor = -np.inf if (line.y < 0).any() else 0
    return line.y + line.deviation, np.maximum(line.y - line.deviation, floor)


def _band(line: Line, across: Axis, up: Axis) -> Markup:
    x, (top, bottom) = across(line.x), map(up, _edges(line))
    shapes = []
    for rows in _stretches(line.y):
        own = rows if len(rows) > 1 else rows.repeat(2)
        widening = np.array([-2, 2]) if len(rows) == 1 else 0
        shapes.append(outline(x[own] + widening, top[own], bottom[own]))
    return tag("path", d="".join(shapes), fill=line.colour, class_="band")


def _stroke(line: Line, across: Axis, up: Axis, shown: Table) -> Markup:
    x, y = across(line.x[shown]), up(line.y[shown])
    stretches = _stretches(y)
    path = "".join(f"M{_points(x[rows], y[rows])}" for rows in stretches)
    lone = [rows[0] for rows in stretches if len(rows) == 1]
    return tag(
        "g",
        tag("title", line.label),
        tag("path", d=path, stroke=line.colour, class_="line"),
        (tag("circle", cx=x[row], cy=y[row], r=2.5, fill=line.colour) for row in lone),
    )


def _stretches(values: Table) -> list[Table]:
    known = np.flatnonzero(np.isfinite(values))
    return np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if known.size else []


def _extremes(values: Table) -> Table:
    """The rows to draw of a long series: each stretch's lowest and highest, so no peak is lost."""
    rows = np.arange(len(values))
    if len(rows) <= MOST_POINTS:
        return rows
    stretches = np.array_split(rows, MOST_POINTS // 2)
    found = [it[pick(values[it])] for it in stretches for pick in (np.argmin, np.argmax)]
    return np.unique([0, *found, rows[-1]])


def _points(x: Table, y: Table) -> str:
    return " ".join(f"{across:.1f},{up:.1f}" for across, up in zip(x, y, strict=True))
