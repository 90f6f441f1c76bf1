"""Kinds can be told apart, in plots and in frames."""

import math
from itertools import combinations

import numpy as np
import pytest
from PIL import ImageColor
from scenes import Scene

import ecogym
from ecogym.rendering.palette import kind_colours

APART = 80  # as a distance in RGB


@pytest.mark.parametrize("preset", ["wildwood", "valley"])
def test_no_two_animals_have_like_colours_and_none_is_near_black(preset):
    species = list(ecogym.Scenario.load(preset).species)
    colours = [ImageColor.getrgb(it) for it in kind_colours(species, in_plots=True).values()]
    assert min(math.dist(*pair) for pair in combinations(colours, 2)) > APART
    assert min(map(max, colours)) > 150


def test_from_above_a_wolf_looks_unlike_a_tree():
    scene = Scene()
    scene.shape((20, 22), (40, 42), ground="tree")
    scene.put("wolf", 61, 41)
    frame = scene.sim.render(800).astype(int)
    tree, wolf = frame[390, 210], frame[390, 610]
    assert np.linalg.norm(tree - wolf) > 2 * APART
