import pytest
from PIL import Image, ImageDraw

from ecogym.recording.axis import Axis
from ecogym.recording.populations import draw_populations, population_history


def statistics(names, time):
    history = {"time": [0.0], "populations": {name: [7] for name in names}}
    return {"seed": 0, "time": time, "history": history, "populations": dict.fromkeys(names, 0)}


def test_the_history_ends_with_the_present():
    times, counts = population_history(statistics(["hare"], 30.0))
    assert (times.tolist(), counts["hare"].tolist()) == ([0, 30], [7, 0])


@pytest.mark.parametrize("names", [[], ['<b>&"x', "$a_b$", r"$\oops$", "заяц", "_hidden"]])
def test_names_are_drawn_as_they_are(tmp_path, monkeypatch, names):
    drawn, draw = [], ImageDraw.ImageDraw.text

    def noting(pen, place, text, *style):
        drawn.append(text)
        draw(pen, place, text, *style)

    monkeypatch.setattr(ImageDraw.ImageDraw, "text", noting)
    draw_populations(tmp_path / "populations.png", statistics(names, 0.0))
    assert {"Populations, seed 0", *names} <= set(drawn)
    assert Image.open(tmp_path / "populations.png").format == "PNG"


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0, 120], "0 30 60 90 120"),
        ([0, 0], "0 1"),
        ([0, 2], "0 1 2"),
        ([0.95, 1.15], "0.95 1 1.05 1.1 1.15"),
        ([-0.5, 0.5], "-0.4 -0.2 0 0.2 0.4"),
        ([0, 2_000_000], "0 500k 1M 1.5M 2M"),
    ],
)
def test_ticks_are_round(values, labels):
    assert [label for label, _ in Axis.over(values, 0, 1).ticks()] == labels.split()
