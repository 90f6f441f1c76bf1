"""All of the viewer's HTML. Every text passes through `escape` here, as users choose names."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib import resources

from ecogym.viewer.inspection import Card, Fact


def style() -> str:
    return f"<style>{(resources.files('ecogym.viewer') / 'style.css').read_text('utf-8')}</style>"


def block(role: str, *parts: str) -> str:
    """`parts` are what the functions below give."""
    return f'<div class="eco eco-{role}">{"".join(parts)}</div>'


def title(text: str) -> str:
    return f"<h3>{escape(text)}</h3>"


def heading(text: str) -> str:
    return f"<h4>{escape(text)}</h4>"


def note(text: str) -> str:
    return f'<p class="eco-note">{escape(text)}</p>'


def keys(entries: Iterable[tuple[str, str]]) -> str:
    """Texts, each after a dot of its colour."""
    spans = (
        f'<span class="eco-key"><i style="background:{escape(colour)}"></i>{escape(text)}</span>'
        for text, colour in entries
    )
    return f"<p>{''.join(spans)}</p>"


def scale(colours: Sequence[str], low: str, high: str) -> str:
    gradient = escape(f"linear-gradient(to right,{','.join(colours)})")
    return f'<div class="eco-scale" style="background:{gradient}"></div>{table([Fact(low, high)])}'


def table(facts: Iterable[Fact]) -> str:
    return f"<table>{''.join(map(_row, facts))}</table>"


def sections(named: Mapping[str, list[Fact]]) -> str:
    return "".join(heading(name) + table(facts) for name, facts in named.items() if facts)


def card(content: Card) -> str:
    return block("card", sections(content.sections))


def _row(fact: Fact) -> str:
    gauge = ""
    if fact.bar is not None:
        left, right = sorted(100 * min(max(end, 0.0), 1.0) for end in fact.bar)
        filling = f'<i style="left:{left:.0f}%;width:{right - left:.0f}%"></i>'
        gauge = f'<td class="eco-gauge"><div>{filling}</div></td>'
    opening = '<tr class="eco-stressed">' if fact.stressed else "<tr>"
    last = "<td>" if gauge else '<td colspan="2">'
    return f"{opening}<td>{escape(fact.name)}</td>{gauge}{last}{escape(fact.text)}</td></tr>"


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 1), 60)
    hours, minutes = divmod(int(minutes), 60)
    days, hours = divmod(hours, 24)
    return f"{f'{days} d ' if days else ''}{hours}:{minutes:02}:{rest:04.1f}"
