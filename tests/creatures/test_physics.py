"""What both engines make of a body."""

import math
import sys
from functools import partial

import numpy as np
import pytest

from ecogym.anatomy.body import develop
from ecogym.anatomy.genome import MAX_PARTS
from ecogym.creatures import CreatureSearch, Life, live, load_genome, parse_dna
from ecogym.creatures.fitness import MEASURES, Proximity
from ecogym.creatures.ground import GRAVITY, Conditions, Slab
from ecogym.creatures.land import RADIUS, Land
from ecogym.creatures.life import run_life
from ecogym.creatures.mutation import BodyLimits
from ecogym.creatures.physics import BlowUpError, Member, open_crowd, open_physics
from ecogym.creatures.variation import founder
from ecogym.runtime.jobs import job_pool

# A tall pole whose arm swings out once, and topples it.
TOPPLER = """
p:0,y=35,sx=0.3,sy=2,sz=0.1,m=2
p:1,y=36.3,sx=0.1,sy=0.5,sz=0.1,m=2
j:s,id=0,p1=0,p2=1,hforce=20,speed=1
n:gaussian,id=0,c=output,j=0
"""
# A level arm on a heavy post. It weighs 1 kg, and its centre is 0.25 m from the hinge.
CRANE = """
p:0,sx=1,sy=2,sz=1,m=1000
p:1,y=0.5,z=0.76,sx=0.05,sy=0.05,sz=0.48,m=1
j:s,id=0,p1=0,p2=1,rx=-1,fmin={low},fmax={high},hforce={torque}
"""


def driven(engine, speed, decisions, low=-0.6, high=0.6, torque=20, **conditions):
    physics = open_physics(engine)
    body = develop(parse_dna(CRANE.format(low=low, high=high, torque=torque)))
    physics.build(body, Conditions(**conditions))
    frames = [physics.frame()]
    for _ in range(decisions):
        physics.drive(np.array([speed], float))
        frames.append(physics.frame())
    return Life(body, np.array(frames)), physics


def test_a_motor_runs_at_its_speed_and_its_work_is_what_it_lifts(engine):
    life, physics = driven(engine, 0.5, 30)
    assert life.angles[-1] - life.angles[0] == pytest.approx([0.5], abs=0.01)
    assert physics.speeds()[6:] == pytest.approx([0.5], abs=0.01)
    rise = life.poses[-1, 1, 2] - life.poses[0, 1, 2]
    assert rise == pytest.approx(0.25 * math.sin(0.5), abs=0.005)
    assert life.work == pytest.approx(GRAVITY * rise, rel=0.05)


@pytest.mark.parametrize(
    ("given", "holds"),
    [
        ({"torque": 2.6}, True),
        ({"torque": 2.3}, False),
        ({"torque": 0}, False),
        ({"torque": 2.6, "strength": 0.9}, False),
        ({"torque": 2.6, "mass": 1.1}, False),
    ],
)
def test_a_motor_holds_no_more_than_its_torque(engine, given, holds):
    assert (driven(engine, 0, 30, **given)[0].angles[-1, 0] > -0.2) == holds


@pytest.mark.parametrize(("low", "high"), [(-0.2, 0.3), (0, 0), (0.2, 0.4)])
def test_a_joint_stops_at_its_limits(engine, low, high):
    ends = [driven(engine, it, 30, low, high, torque=5)[0].angles[-1, 0] for it in (-2, 2)]
    assert ends == pytest.approx([low, high], abs=0.02)


@pytest.mark.parametrize(("kfr", "floor"), [(0.2, 1), (0.4, 0.5), (0, 1)])
def test_a_box_slides_by_the_product_of_two_frictions(engine, kfr, floor):
    physics, slope = open_physics(engine), 0.5
    box = develop(parse_dna(f"p:0,sy=0.1,kfr={kfr}"))
    physics.build(box, Conditions(friction=floor, slope=(slope, 0)))  # which takes it 4 s
    gain = GRAVITY * (slope - kfr * floor) / math.hypot(slope, 1)
    assert physics.speeds()[0] == pytest.approx(-4 * gain, rel=0.05)


def test_velocity_and_spin_are_in_the_worlds_frame(engine):
    from scipy.spatial.transform import Rotation

    physics = open_physics(engine)
    physics.build(develop(load_genome("jumper")), rate=1200)
    errors, turns = [], []
    for speeds in np.random.default_rng(0).uniform(-5, 5, (12, len(physics.body.joints))):
        for _ in range(10):
            physics.drive(speeds)
        physics.steps, steps, before = range(1), physics.steps, physics.frame()
        physics.drive(speeds)
        physics.steps, after = steps, physics.frame()
        turn = Rotation.from_quat(after[3:7]) * Rotation.from_quat(before[3:7]).inv()
        seen = 1200 * np.array([after[:3] - before[:3], turn.as_rotvec()])
        errors.append(np.abs(seen - physics.speeds()[:6].reshape(2, 3)).max())
        turns.append(Rotation.from_quat(after[3:7]).magnitude())
    assert max(turns) > 0.3
    assert max(errors) < 0.05


def test_the_longest_body_lies_still_and_feels_the_ground(engine):
    worm = load_genome("worm")
    longest = worm._replace(joints=(worm.joints[0]._replace(repeat=MAX_PARTS - 1),))
    life = live(longest._replace(neurons=(), connections=()), 0.2, engine=engine)
    assert life.touching.all()
    assert life.poses[-1, :, 2] == pytest.approx(0.05, abs=0.002)


def strangers(count):
    rng = np.random.default_rng(0)
    return [founder(load_genome("block"), 6, BodyLimits(), rng) for _ in range(count)]


def test_a_life_does_not_depend_on_history_or_on_the_process(engine):
    first = live("quadruped", engine=engine).frames
    for genome in strangers(50):
        run_life(genome, 0.2, 90, engine)
    assert np.array_equal(live("quadruped", engine=engine).frames, first)
    with job_pool(2) as mapper:
        assert np.array_equal(
            next(mapper(partial(live, engine=engine), ["quadruped"])).frames, first
        )


def megabytes():
    with open("/proc/self/statm") as file:  # noqa: PTH123
        return int(file.read().split()[1]) * 4096 / 2**20


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_levels_off_as_a_crowds_members_come_and_go(engine):
    crowd, body = open_crowd(engine), develop(load_genome("quadruped"))
    members = []
    for number in range(250):
        members = [*members[-11:], Member(body, Conditions(is_tiled=True))]
        crowd.hold(members)
        if number == 50:
            early = megabytes()
    assert megabytes() - early < 4


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_levels_off_over_2000_bodies(engine):
    physics, worm = open_physics(engine), load_genome("worm")
    for number in range(2000):
        head = worm.parts[0]._replace(sx=0.1 + number / 10_000)
        joint = worm.joints[0]._replace(repeat=1 + number % 2)
        physics.build(develop(worm._replace(parts=(head, worm.parts[1]), joints=(joint,))))
        if number == 300:
            early = megabytes()
    assert megabytes() - early < 4


def test_neither_the_drop_nor_falling_over_earns_anything(engine):
    life = live(parse_dna(TOPPLER), engine=engine)
    assert life.distance.max() > 1
    assert life.centre[-1, 2] < -1
    for name, fitness in MEASURES.items():
        assert name == "targets" or fitness(life) == pytest.approx(0, abs=0.005), name
    assert Proximity(tuple(life.centre[-1, :2]))(life) == pytest.approx(-life.distance[-1])


def test_the_presets_move_by_their_own_brains(engine):
    for name in ("worm", "quadruped"):
        life = live(name, engine=engine)
        assert life.centre[-1, 0] > life.body.length
    assert live("hopper", engine=engine).jump.max() > 0.03
    assert live("block", engine=engine).distance.max() < 1e-3


def test_a_slab_holds_a_body_up_and_counts_as_ground(engine):
    physics = open_physics(engine)
    physics.build(develop(load_genome("block")), Conditions(slabs=(Slab(0, 0, 2, 0.03),)))
    assert physics.frame()[2] == pytest.approx(0.075 + 0.03, abs=0.003)
    assert physics.frame()[-1] == 1


def test_a_body_slides_down_a_slope_only_if_it_is_slippery(engine):
    physics, block = open_physics(engine), develop(load_genome("block"))
    physics.build(block, Conditions(slope=(0.2, 0)))
    assert abs(physics.frame()[0]) < 0.01
    physics.build(block, Conditions(slope=(0.2, 0), friction=0.1))
    assert physics.frame()[0] < -1


def test_a_box_rests_on_the_land_where_the_land_says_that_it_is(engine, monkeypatch):
    """A spike at one corner shows how each square is cut, and that no axis is turned round."""
    physics, box = open_physics(engine), develop(parse_dna("p:0,sx=0.1,sy=0.02,sz=0.1,kfr=5"))
    monkeypatch.setattr(
        Conditions, "start", lambda it, _: (0.6, 0.3, it.height_at(0.6, 0.3) + 0.05)
    )
    for row, column in [(1, 0), (0, 1), (1, 1), (0, -1), (-1, 0)]:
        heights = np.full((2 * RADIUS + 1,) * 2, 2.0)
        heights[0, 0], heights[RADIUS + row, RADIUS + column] = 0, 2.4
        physics.build(box, conditions := Conditions(land=Land(heights)), rate=600)
        x, y, z, *_, touches = physics.frame()
        assert (z, touches) == pytest.approx((conditions.height_at(x, y) + 0.01, 1), abs=0.004)


def test_a_body_that_blows_up_is_named_and_wins_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    worm = load_genome("worm")
    with monkeypatch.context() as patch:
        patch.setattr("ecogym.creatures.engines.mujoco.GRAVITY", 1e12)
        with pytest.raises(BlowUpError, match="blew up"):
            live(worm, engine="mujoco")
        for fitness in ("distance", "jump", "targets"):
            scores = CreatureSearch(fitness=fitness, engine="mujoco").score([worm], 0, map)
            assert scores == pytest.approx([0])
    assert live(worm, engine="mujoco").distance[-1] > 1
    assert not list(tmp_path.iterdir())
