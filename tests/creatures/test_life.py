import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from ecogym import Simulation
from ecogym.anatomy.body import develop
from ecogym.creatures import (
    as_species,
    live,
    measure,
    parse_dna,
    save_animation,
)
from ecogym.creatures.fitness import MEASURES, Proximity, judged
from ecogym.creatures.motion import Life, frame_width
from ecogym.creatures.pictures import picture
from ecogym.errors import EcogymError
from ecogym.scenario.scenario import Scenario
from ecogym.scenario.species import max_speed


def test_the_measures_on_a_known_path():
    body = develop(parse_dna("p:0,sx=2,sy=1,sz=2\np:1,y=1,sx=2,sz=2\nj:s,id=0,p1=0,p2=1"))
    frames = np.zeros((4, frame_width(body)))
    frames[:, :3] = [(0, 0, 0.5), (3, 4, 2.5), (6, 8, 0.5), (0, 0, 0.5)]  # out, in a leap, and back
    frames[:, 6], frames[:, 8] = 1, (1, 0, 1, 1)
    life, beyond = Life(body, frames), 10 - 12**0.5
    assert {
        name: fitness(life) for name, fitness in MEASURES.items() if name != "targets"
    } == pytest.approx(
        {
            "distance": beyond,
            "weighted-distance": 2 * beyond,
            "total-distance": 2 * beyond,
            "z-distance": 6 - 12**0.5,
            "ground-touching": beyond / 4,
            "height": 2,
            "jump": 2,
        }
    )
    assert Proximity((6, 8))(life) == -(10 + 5 + 0 + 10) / 4


@pytest.mark.parametrize("rate", [60, 120])
def test_the_shipped_champions_perform_at_half_the_time_step_too(rate):
    runner = live("runner", rate=rate)
    assert runner.distance[-1] > 5 * runner.body.length
    assert live("jumper", rate=rate).jump.max() > 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seconds": 0}, "from 0.1 to"),
        ({"rate": 100}, "multiple of 30"),
        ({"engine": "mujocco"}, "Did you mean 'mujoco'"),
    ],
)
def test_a_life_that_cannot_be(options, message):
    with pytest.raises(EcogymError, match=message):
        live("worm", **options)


def test_the_camera_follows_and_the_body_casts_a_shadow():
    life = live("quadruped", 0.1)
    here, there = (picture(life.body, life.poses[0] + (x, 0, 0, 0, 0, 0, 0)) for x in (0, 41))
    blue, green = (lambda p, k=k: p.argmax(axis=2) == k for k in (2, 1))
    assert blue(here)[60:].sum() > 1000
    assert (blue(here) == blue(there))[60:].mean() > 0.999
    assert (here != there).any(axis=2).mean() > 0.5  # light tiles have become dark ones
    assert (green(here) & (here[..., 1] < 135)).sum() > 1000


def test_an_animation_plays_at_its_true_speed(tmp_path):
    save_animation(live("worm", 1), tmp_path / "worm.gif", size=(120, 80))
    with Image.open(tmp_path / "worm.gif") as gif:
        delays = []
        for frame in range(gif.n_frames - 1):
            gif.seek(frame)
            delays.append(gif.info["duration"])
    assert (len(delays), sum(delays)) == (15, 1000)


def test_a_species_has_the_creatures_speed_size_and_cost():
    meadow, life = Scenario.load("meadow"), live("quadruped")
    found, rabbit = measure(life), meadow.species["rabbit"]
    assert found.speed == pytest.approx(np.hypot(*life.centre[-1, :2]) / 10)
    species = as_species(life, rabbit, count=7)
    genes = species.genes
    assert max_speed(genes.acceleration.mean, genes.size.mean) == pytest.approx(found.speed)
    assert 2 * genes.size.mean**3 == pytest.approx(life.body.mass)
    cost = life.work / life.distance[-1] / life.body.mass
    assert species.moving_cost == pytest.approx(rabbit.moving_cost * cost / 10)
    assert meadow.changed(species={"trotter": species}).species["trotter"].count == 7
    with pytest.raises(EcogymError, match="no speed"):
        measure(live("block", 1))


def test_an_evolved_species_lives_and_breeds():
    meadow = Scenario.load("meadow-no-wolves").scaled(area=0.1)
    runner = as_species(live("runner"), meadow.species["rabbit"], count=20)
    sim = Simulation(meadow.changed(species={"runner": runner, "rabbit": {"count": 0}}))
    sim.run(seconds=runner.genes.age_limit.bounds[1])  # which no founder outlives
    assert sim.populations()["runner"] > 10


@pytest.mark.parametrize("score", [np.array(1.0), np.True_])
def test_a_fitness_may_be_any_librarys_number(score):
    assert judged(lambda life: score, live("block", 0.1)) == 1.0


WITHOUT = """
import sys
sys.modules[sys.argv[1]] = None
import ecogym, ecogym.cli, ecogym.creatures as creatures
creatures.save_urdf("worm", "worm.urdf")
print(creatures.live("worm", 1, engine=sys.argv[2]).seconds)
sys.argv = ["ecogym", "evolve", "creatures", "--out", "run", "--engine", sys.argv[1]]
ecogym.cli.main()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("missing", "other", "extra"),
    [("pybullet", "mujoco", "creatures"), ("mujoco", "pybullet", "mujoco")],
)
def test_without_an_engine_only_that_engine_is_refused(missing, other, extra, tmp_path):
    pytest.importorskip(other)
    command = [sys.executable, "-c", WITHOUT, missing, other]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (2, "1.0\n")
    assert f'pip install ".[{extra}]"' in ran.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["worm.urdf"]
