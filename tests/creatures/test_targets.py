"""The senses of a target, and the search for creatures that steer."""

import json

import numpy as np
import pytest

from ecogym.anatomy.body import develop
from ecogym.creatures import CreatureSearch, live, load_genome, parse_dna, save_genome
from ecogym.creatures.brain import grow_brain
from ecogym.creatures.fitness import targets
from ecogym.creatures.motion import frame_width
from ecogym.creatures.targets import LEG, courses, look
from ecogym.errors import EcogymError
from ecogym.evolution import evolve
from ecogym.viewer.opening import _creature_show

EYES = """
p:0
p:1,x=1.1
j:s,id=0,p1=0,p2=1,mirror=true
n:sigmoid,id=0,c=input,sense=ahead
n:sigmoid,id=1,c=input,sense=left
n:sigmoid,id=2,c=input,sense=above
n:sigmoid,id=3,c=input,sense=proximity
n:sigmoid,id=4,c=input,j=0,sense=left
"""
HALF = 0.5**0.5


def sensed(course, turn=(0, 0, 0, 1)):
    genome = parse_dna(EYES)
    body = develop(genome)
    neurons, frames = grow_brain(genome, body).neurons, np.zeros((1, frame_width(body)))
    frames[0, :7] = 1, 1, 0.5, *turn
    look(np.array(course, float), frames, 0, reached := np.zeros(1, np.int64), neurons)
    return [*neurons["value"], *reached]


def test_a_target_is_sensed_from_the_root_and_mirrored_with_a_limb():
    assert sensed([(4, 5)]) == pytest.approx([0.6, 0.8, 0, 1 / 6, 0.8, -0.8, 0])
    facing_left, on_its_nose = (0, 0, HALF, HALF), (0, HALF, 0, HALF)
    assert sensed([(4, 5)], facing_left)[:3] == pytest.approx([0.8, -0.6, 0])
    assert sensed([(4, 5)], on_its_nose)[:3] == pytest.approx([0, 0.8, 0.6])


def test_a_reached_target_gives_way_to_the_next_and_the_last_to_nothing():
    assert sensed([(1.4, 1), (4, 5)]) == pytest.approx([0.6, 0.8, 0, 1 / 6, 0.8, -0.8, 1])
    assert sensed([(1.4, 1)]) == [0, 0, 0, 0, 0, 0, 1]


def test_targets_change_nothing_for_a_brain_that_cannot_sense_them(engine):
    life = live("worm", engine=engine, targets=[(1, 0), (4, 0)])
    assert np.array_equal(life.frames, live("worm", engine=engine).frames)
    arrival = np.argmax(life.frames[:, 0] >= 0.5)
    assert np.flatnonzero(np.diff(life.reached)).tolist() == [arrival - 1]
    assert life.targets[[0, arrival]].tolist() == [[1, 0], [4, 0]]
    assert targets(life) == pytest.approx(1 + (life.frames[-1, 0] - 1) / 2.5, abs=0.01)


@pytest.mark.parametrize(
    ("course", "score"), [([(0.3, 0)], 1), ([(0.3, 0), (10, 0)], 1), ([(9, 9)], 0)]
)
def test_one_that_stands_scores_only_what_it_began_on(course, score):
    life = live("block", 0.1, engine="mujoco", targets=course)
    assert targets(life) == pytest.approx(score, abs=1e-3)


def test_the_shipped_steerer_is_shown_reaching_targets():
    assert _creature_show("steerer", "", {}).performance.life.reached[-1] >= 3


def test_a_blind_runner_gains_nothing_on_the_courses(engine):
    legs = np.diff(courses(4, 10), axis=1, prepend=0)
    assert np.linalg.norm(legs, axis=2) == pytest.approx(LEG)
    assert legs.sum(axis=0) == pytest.approx(0)
    search = CreatureSearch("worm", "targets", engine=engine, retrial_rates=())
    assert search.score([load_genome("worm")], 0, map) <= 0


@pytest.mark.slow
def test_only_a_search_with_courses_grows_these_senses(engine, tmp_path):
    def senses(fitness, **where):
        search = CreatureSearch("worm", fitness, population=8, seconds=0.3, engine=engine)
        genomes = evolve(search, 2, progress=False, **where).population.genomes
        return {it.sense for genome in genomes for it in genome.neurons}

    assert senses("height") == {"body"}
    assert senses("targets", out=tmp_path) > {"body"}
    assert "score_on_fresh_courses" in json.loads((tmp_path / "summary.json").read_text())
    champion = tmp_path / "champion.dna"
    shown = _creature_show(champion, "", {}).performance.life
    lived = live(champion, 0.3, engine=engine, targets=courses(4, 0.3)[0])
    assert np.array_equal(shown.frames, lived.frames)
    assert np.array_equal(shown.targets, lived.targets)


def test_only_dna_with_such_a_sense_has_the_second_format(tmp_path):
    for genome, version in ((load_genome("worm"), 1), (parse_dna(EYES), 2)):
        save_genome(genome, path := tmp_path / "it.dna")
        assert path.read_text().startswith(f"# ecogym DNA {version}\n")
        assert load_genome(path) == genome


@pytest.mark.parametrize(
    ("line", "words"),
    [("sense=left", "line 2, field sense: only an input"), ("c=input,sense=lfet", "mean 'left'")],
)
def test_a_wrong_sense_is_named(line, words):
    with pytest.raises(EcogymError, match=words):
        parse_dna(f"p:0\nn:sigmoid,id=0,{line}")


@pytest.mark.parametrize("course", [[], [(1, 2, 3)], "far", [(1, np.nan)], [(1, 2), (3,)], 4])
def test_a_wrong_course_is_named(course):
    with pytest.raises(EcogymError, match="targets are pairs"):
        live("worm", targets=course)
