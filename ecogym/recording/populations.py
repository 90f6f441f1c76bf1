"""A run's populations, as series and as a picture.

Pillow draws it, because loading Matplotlib would cost as much as all the recording of a meadow.
"""

import functools
import importlib.util
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ecogym.recording.axis import Axis
from ecogym.recording.times import unit_for
from ecogym.rendering.palette import kind_colours
from ecogym.runtime.files import PathLike, replacing
from ecogym.world.records import Table

_MOST_COLUMNS = 4
# In pixels of a picture that is then halved, which smooths its lines.
_WIDTH, _HEIGHT, _HEADING = 660, 540, 70
_INK, _FAINT, _RULE = "#1d2620", "#626d66", "#e3e7e1"


def population_history(statistics: Mapping[str, Any]) -> tuple[Table, dict[str, Table]]:
    """The time of each census and each kind's counts, with the present as the last."""
    times, counts = statistics["history"]["time"], statistics["history"]["populations"]
    earlier = len(times) - (times[-1] == statistics["time"])
    return np.array([*times[:earlier], statistics["time"]]), {
        kind: np.array([*counts[kind][:earlier], now])
        for kind, now in statistics["populations"].items()
    }


def draw_populations(path: PathLike, statistics: Mapping[str, Any]) -> None:
    times, counts = population_history(statistics)
    rows = math.ceil(max(len(counts), 1) / _MOST_COLUMNS)
    columns = math.ceil(max(len(counts), 1) / rows)
    image = Image.new("RGB", (columns * _WIDTH, _HEADING + rows * _HEIGHT), "white")
    title = f"Populations, seed {statistics['seed']}"
    ImageDraw.Draw(image).text((image.width / 2, 40), title, _INK, _font(30), "mm")
    for number, (kind, colour) in enumerate(kind_colours(list(counts), in_plots=True).items()):
        row, column = divmod(number, columns)
        panel = _panel(kind, colour, times, counts[kind])
        image.paste(panel, (column * _WIDTH, _HEADING + row * _HEIGHT))
    with replacing(path) as temporary:
        image.reduce(2).save(temporary)


def _panel(kind: str, colour: str, times: Table, counts: Table) -> Image.Image:
    image = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    pen, (unit, length) = ImageDraw.Draw(image), unit_for(times[-1])
    across = Axis.over(times / length, 100, _WIDTH - 40)
    up = Axis.over([0, *counts], _HEIGHT - 100, 60, margin=0.05)
    for label, y in up.ticks():
        pen.line([across.start, y, across.end, y], _RULE if y < up.start else _FAINT, 2)
        pen.text((across.start - 12, y), label, _FAINT, _font(24), "rm")
    for label, x in across.ticks():
        pen.line([x, up.start, x, up.start + 8], _FAINT, 2)
        pen.text((x, up.start + 28), label, _FAINT, _font(24), "mm")
    middle = (across.start + across.end) / 2
    pen.text((middle, 30), kind, _INK, _font(30), "mm")
    pen.text((middle, _HEIGHT - 36), unit, _FAINT, _font(24), "mm")
    points = list(zip(across(times / length).tolist(), up(counts).tolist(), strict=True))
    pen.line(points, colour, 5, joint="curve")
    pen.circle(points[-1], 6, colour)
    return image


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The font that comes with Matplotlib has far more alphabets than Pillow's own."""
    matplotlib = importlib.util.find_spec("matplotlib")
    if matplotlib and matplotlib.origin:
        path = Path(matplotlib.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
        if path.is_file():
            return ImageFont.truetype(path, size)
    return ImageFont.load_default(size)
