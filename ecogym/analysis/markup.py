"""HTML and SVG in which every string is plain text, unless it was built here."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

_VOID = ("img", "meta", "link")


class Markup(str):
    __slots__ = ()


Content: TypeAlias = "str | Iterable[Content] | None"


def tag(name: str, /, *content: Content, **attributes: object) -> Markup:
    """An element. In an attribute's name, `class_` is `class` and `aria_label` is `aria-label`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(_as_text(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>" + ("" if name in _VOID else f"{_joined(content)}</{name}>"))


def _as_text(value: object) -> str:
    return f"{value:.1f}" if isinstance(value, float) else str(value)


def _joined(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else html.escape(content)
    return "".join(map(_joined, content or ()))


def table(heads: Sequence[str], rows: Iterable[Sequence[Content]]) -> Markup:
    """Each cell carries its heading, which a narrow screen shows in place of the columns."""
    head = tag("tr", (tag("th", it) for it in heads))
    body = (
        tag("tr", (tag("td", cell, data_label=it) for it, cell in zip(heads, row, strict=True)))
        for row in rows
    )
    return tag("div", tag("table", tag("thead", head), tag("tbody", body)), class_="table")


def swatch(label: str, colour: str) -> Markup:
    return tag("span", tag("i", style=f"background:{colour}"), label, class_="swatch")


def legend(colours: Mapping[str, str]) -> Markup:
    return tag("p", (swatch(*it) for it in colours.items()), class_="legend")


def note(*content: Content) -> Markup:
    return tag("p", content, class_="note")


def grid(figures: Iterable[Content], *, is_large: bool = False) -> Markup:
    return tag("div", figures, class_="grid large" if is_large else "grid")


def folded(summary: str, *content: Content) -> Markup:
    return tag("details", tag("summary", summary), content)
