"""All of the viewer's HTML. Every text passes through `escape` here, as users choose names."""

import base64
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib import resources

import numpy as np
from PIL import Image

from ecogym.viewer.inspection import Card, Fact
from ecogym.viewer.scene.meshes import rgb
from ecogym.viewer.senses import KIND_COLOURS, NOTHING, Fan, Glimpse, Picture

_SELF = '<path d="M0 -.09L.06 .07H-.06Z" fill="#fff" stroke="#000" stroke-width=".012"/>'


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


def senses(seen: Glimpse) -> str:
    """Its rays and grids as pictures in which it faces the top, with their key."""
    figures = "".join([*map(_fan, seen.fans), *map(_picture, seen.pictures)])
    met = {kind for it in seen.fans for kind in it.kinds}
    met |= {kind for it in seen.pictures for kind in it.kinds.flat}
    key = keys(it for it in KIND_COLOURS.items() if it[0] in met - {NOTHING})
    return block("senses", f"<div>{figures}</div>", key)


def _fan(fan: Fan) -> str:
    longest, rays = fan.lengths.max(), []
    for angle, length, kind in zip(*fan, strict=True):
        x, y = (-0.95 * length / (longest or 1) * it(angle) for it in (math.sin, math.cos))
        width = 0.012 if kind == NOTHING else 0.04
        stroke = f'stroke="{KIND_COLOURS[kind]}" stroke-width="{width}"'
        rays.append(f'<path d="M0 0L{x:.3f} {y:.3f}" {stroke}/>')
    return _figure("".join(rays), f"{len(rays)} rays, to {longest:.0f} m")


def _picture(picture: Picture) -> str:
    rgba = np.zeros((*picture.kinds.shape, 4), np.uint8)
    for kind in KIND_COLOURS.keys() - {NOTHING}:
        rgba[picture.kinds == kind] = (*rgb(KIND_COLOURS[kind]), 255)
    Image.fromarray(rgba).save(file := io.BytesIO(), "PNG")
    source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    image = f'<image href="{source}" x="-1" y="-1" width="2" height="2"/>'
    return _figure(image, f"Grid, {len(rgba) * picture.pixel:g} m across")


def _figure(shapes: str, caption: str) -> str:
    drawing = f'<svg viewBox="-1 -1 2 2">{shapes}{_SELF}</svg>'
    return f"<figure>{drawing}<figcaption>{escape(caption)}</figcaption></figure>"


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
