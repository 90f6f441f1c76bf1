import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from ecogym import Simulation
from ecogym.creatures import (
    as_species,
    live,
    load_genome,
    measure,
    parse_dna,
    save_animation,
    save_urdf,
)
from ecogym.creatures.body import develop
from ecogym.creatures.fitness import MEASURES, Proximity
from ecogym.creatures.life import run_life
from ecogym.creatures.motion import Life, frame_width
from ecogym.creatures.mutation import BodyLimits
from ecogym.creatures.physics import Conditions, Physics, Slab
from ecogym.creatures.pictures import picture
from ecogym.creatures.variation import founder
from ecogym.errors import EcogymError
from ecogym.runtime.jobs import job_pool
from ecogym.scenario.scenario import Scenario
from ecogym.scenario.species import max_speed

bullet = pytest.importorskip("pybullet")

# A tall pole whose arm swings out once, and topples it.
TOPPLER = """
p:0,y=35,sx=0.3,sy=2,sz=0.1,m=2
p:1,y=36.3,sx=0.1,sy=0.5,sz=0.1,m=2
j:s,id=0,p1=0,p2=1,hforce=20,speed=1
n:gaussian,id=0,c=output,j=0
"""


def strangers(count):
    rng = np.random.default_rng(0)
    return [founder(load_genome("block"), 6, BodyLimits(), rng) for _ in range(count)]


def test_a_life_does_not_depend_on_history_or_on_the_process():
    first = live("quadruped").frames
    for genome in strangers(50):
        run_life(genome, 0.2, 90)
    assert np.array_equal(live("quadruped").frames, first)
    with job_pool(2) as mapper:
        assert np.array_equal(next(mapper(live, ["quadruped"])).frames, first)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_levels_off_over_2000_bodies():
    def megabytes():
        with open("/proc/self/statm") as file:  # noqa: PTH123
            return int(file.read().split()[1]) * 4096 / 2**20

    physics, worm = Physics(), load_genome("worm")
    for number in range(2000):
        head = worm.parts[0]._replace(sx=0.1 + number / 10_000)
        joint = worm.joints[0]._replace(repeat=1 + number % 2)
        physics.build(develop(worm._replace(parts=(head, worm.parts[1]), joints=(joint,))))
        if number == 300:
            early = megabytes()
    assert megabytes() - early < 4


def test_poses_match_the_engines_and_the_urdf_holds_the_same_body(tmp_path):
    life, client = live("quadruped", 1), Physics()
    save_urdf("quadruped", tmp_path / "quadruped.urdf")
    here = {"physicsClientId": client.client}
    root = life.frames[-1]
    robot = bullet.loadURDF(str(tmp_path / "quadruped.urdf"), root[:3], root[3:7], **here)
    for joint, angle in enumerate(life.angles[-1]):
        bullet.resetJointState(robot, joint, angle, **here)
    links = bullet.getLinkStates(robot, range(8), computeForwardKinematics=True, **here)
    assert np.allclose([link[0] for link in links], life.poses[-1, 1:, :3], atol=1e-6)
    masses = [bullet.getDynamicsInfo(robot, link, **here)[0] for link in range(-1, 8)]
    assert sum(masses) == pytest.approx(life.body.mass)
    assert bullet.getJointInfo(robot, 0, **here)[8:12] == tuple(
        getattr(life.body.joints[0], name) for name in ("fmin", "fmax", "hforce", "speed")
    )


def test_neither_the_drop_nor_falling_over_earns_anything():
    life = live(parse_dna(TOPPLER))
    assert life.distance.max() > 1
    assert life.centre[-1, 2] < -1
    for name, fitness in MEASURES.items():
        assert fitness(life) == pytest.approx(0, abs=0.005), name
    assert Proximity(tuple(life.centre[-1, :2]))(life) == pytest.approx(-life.distance[-1])


def test_the_measures_on_a_known_path():
    body = develop(parse_dna("p:0,sx=2,sy=1,sz=2\np:1,y=1,sx=2,sz=2\nj:s,id=0,p1=0,p2=1"))
    frames = np.zeros((4, frame_width(body)))
    frames[:, :3] = [(0, 0, 0.5), (3, 4, 2.5), (6, 8, 0.5), (0, 0, 0.5)]  # out, in a leap, and back
    frames[:, 6], frames[:, 8] = 1, (1, 0, 1, 1)
    life, beyond = Life(body, frames), 10 - 12**0.5
    assert {name: fitness(life) for name, fitness in MEASURES.items()} == pytest.approx(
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


def test_the_presets_move_by_their_own_brains():
    for name in ("worm", "quadruped"):
        life = live(name)
        assert life.centre[-1, 0] > life.body.length
    assert live("hopper").jump.max() > 0.03
    assert live("block").distance.max() < 1e-3


@pytest.mark.parametrize("rate", [60, 120])
def test_the_shipped_champions_perform_at_half_the_time_step_too(rate):
    runner = live("runner", rate=rate)
    assert runner.distance[-1] > 5 * runner.body.length
    assert live("jumper", rate=rate).jump.max() > 0.5


def test_a_slab_holds_a_body_up_and_counts_as_ground():
    physics = Physics()
    physics.build(develop(load_genome("block")), Conditions(slabs=(Slab(0, 0, 2, 0.03),)))
    assert physics.frame()[2] == pytest.approx(0.075 + 0.03, abs=0.003)
    assert physics.frame()[-1] == 1


def test_a_body_slides_down_a_slope_only_if_it_is_slippery():
    physics, block = Physics(), develop(load_genome("block"))
    physics.build(block, Conditions(slope=(0.2, 0)))
    assert abs(physics.frame()[0]) < 0.01
    physics.build(block, Conditions(slope=(0.2, 0), friction=0.1))
    assert physics.frame()[0] < -1


@pytest.mark.parametrize(
    ("options", "message"), [({"seconds": 0}, "from 0.1 to"), ({"rate": 100}, "multiple of 30")]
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
        measure(live(parse_dna(TOPPLER)))


def test_an_evolved_species_lives_and_breeds():
    meadow = Scenario.load("meadow-no-wolves").scaled(area=0.1)
    runner = as_species(live("runner"), meadow.species["rabbit"], count=20)
    sim = Simulation(meadow.changed(species={"runner": runner, "rabbit": {"count": 0}}))
    sim.run(seconds=runner.genes.age_limit.bounds[1])  # which no founder outlives
    assert sim.populations()["runner"] > 10


def test_without_pybullet_only_movement_is_refused(tmp_path):
    script = """
import sys
sys.modules["pybullet"] = None
import ecogym, ecogym.cli, ecogym.creatures as creatures
creatures.save_urdf("worm", "worm.urdf")
ecogym.Scenario.load("meadow")
sys.argv = ["ecogym", "evolve", "creatures", "--out", "run"]
ecogym.cli.main()
"""
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 2
    assert 'pip install ".[creatures]"' in ran.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["worm.urdf"]
