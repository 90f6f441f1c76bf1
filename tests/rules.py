"""Mechanisms and sensors, as users write them."""

import re
from pathlib import Path

import numpy as np

import ecogym


class Frailty(ecogym.Mechanism):
    columns = {"wear": np.float32}  # noqa: RUF012
    genes = {"repair": {"mean": 0.5, "low": 0, "high": 1}}  # noqa: RUF012
    causes = ("frailty",)

    def __init__(self, limit=100):
        self.limit = limit

    def after_tick(self, world):
        animals = world.animals
        animals["wear"] += world.random(animals) * (1 - animals["repair"])
        world.kill(animals["wear"] > self.limit, cause="frailty")


class Trails(ecogym.Mechanism):
    plant_columns = {"seen": int}  # noqa: RUF012
    maps = {"trail": np.float32}  # noqa: RUF012
    world_columns = {"ticks": int}  # noqa: RUF012

    def on_start(self, world):
        world.worlds["ticks"] += 100

    def after_tick(self, world):
        world.worlds["ticks"] += 1
        world.plants["seen"] += 1
        np.add.at(world.cells["trail"], world.cell_of(world.animals), 1)


class Wear(ecogym.Sensor):
    names = ("wear",)

    def observe(self, world, animals):
        return animals["wear"][:, None] / 100


class Hook(ecogym.Mechanism):
    """Whatever declarations and hooks it is given."""

    def __init__(self, **parts):
        vars(self).update(parts)


class Sense(ecogym.Sensor):
    def __init__(self, observe, names=("value",)):
        self.observe, self.names = observe, names


def manuals_example(words):
    """The text of the one that has them."""
    page = Path(__file__).parents[1] / "docs" / "mechanisms.md"
    examples = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
    return next(it for it in examples if words in it)
