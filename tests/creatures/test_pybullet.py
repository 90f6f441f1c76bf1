"""What is special to PyBullet."""

import numpy as np
import pytest

from ecogym.anatomy.body import develop
from ecogym.anatomy.genome import MAX_PARTS
from ecogym.creatures import live, load_genome, parse_dna, save_urdf
from ecogym.creatures.ground import Conditions
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.creatures.physics import open_physics

CENTIPEDE = """p:0,sx=0.2,sy=0.1,sz=0.2,m=2
p:1,z=-0.23,sx=0.2,sy=0.1,sz=0.2,m=1.5,kfr=0.7
p:2,x=0.23,z=-0.23,sx=0.2,sy=0.05,sz=0.05,m=0.25,kfr=1.25
j:s,id=0,p1=0,p2=1,fmin=-0.3,fmax=0.4,hforce=20,speed=4,repeat={repeat}
j:s,id=1,p1=1,p2=2,fmin=-0.55,fmax=0.65,hforce=5,speed=3,mirror=true
"""


def worm(parts):
    genome = load_genome("worm")
    return genome._replace(joints=(genome.joints[0]._replace(repeat=parts - 1),))


def assert_loaded_as_written(physics, body):
    bullet, creature, client = physics.bullet, physics.creature, physics.client
    assert bullet.getNumJoints(creature, client) == len(body.joints)
    for link, segment in enumerate(body.segments, -1):
        mass, friction, inertia, centre, *_ = bullet.getDynamicsInfo(creature, link, client)
        edges = bullet.getCollisionShapeData(creature, link, client)[0][3]
        x, y, z = segment.part.m * np.square(segment.size) / 12
        offset = np.subtract(segment.centre, segment.pivot)
        assert (mass, friction, *edges, *inertia, *centre) == pytest.approx(
            (segment.part.m, segment.part.kfr, *segment.size, y + z, x + z, x + y, *offset)
        )
        if link >= 0:
            joint, read = body.joints[link], bullet.getJointInfo(creature, link, client)
            assert (read[12].decode(), read[16] + 1) == (segment.name, segment.parent)
            assert (*read[8:12], *read[13]) == pytest.approx(
                (joint.fmin, joint.fmax, joint.hforce, joint.speed, *segment.axis)
            )


@pytest.mark.parametrize(
    "genomes",
    [
        [worm(parts) for parts in range(2, MAX_PARTS + 1)],
        [parse_dna(CENTIPEDE.format(repeat=it)) for it in range(1, MAX_PARTS // 3 + 1)],
    ],
    ids=["worms", "centipedes"],
)
def test_every_body_up_to_the_limit_loads_as_written(genomes, monkeypatch):
    monkeypatch.setattr("ecogym.creatures.physics.LONGEST_SETTLING", 0)
    physics = open_physics("pybullet")
    for genome in genomes:
        physics.build(body := develop(genome))
        assert_loaded_as_written(physics, body)
    assert len(body.segments) == MAX_PARTS


def test_friction_above_10_acts_as_10():
    def slid(kfr, floor):
        """How far a flat box goes in a third of a second, after a shove."""
        physics = open_physics("pybullet")
        box = develop(parse_dna(f"p:0,sy=0.01,kfr={kfr}"))
        physics.build(box, Conditions(friction=floor))
        physics.bullet.resetBaseVelocity(
            physics.creature, (9, 0, 0), physicsClientId=physics.client
        )
        for _ in range(10):
            physics.drive(np.empty(0))
        return physics.frame()[0]

    assert slid(100, 1) == slid(10, 1) == slid(20, 0.5) != slid(9, 1)


@pytest.mark.parametrize("spin", [1.0, 10.0])
def test_a_spin_is_damped_and_a_flight_is_not(spin):
    physics = open_physics("pybullet")
    physics.build(develop(parse_dna("p:0")))
    bullet, creature, client = physics.bullet, physics.creature, physics.client
    bullet.resetBasePositionAndOrientation(creature, (0, 0, 50), (0, 0, 0, 1), client)
    bullet.resetBaseVelocity(creature, (9, 0, 0), (0, 0, spin), client)
    physics.drive(np.empty(0))
    linear, angular = physics.speeds()[:6].reshape(2, 3)
    lost_a_second = (1 - angular[2] / spin) * DECISIONS_PER_SECOND
    assert lost_a_second == pytest.approx(0.04 * (1 + spin), rel=0.02)
    assert linear[0] == pytest.approx(9)


def test_poses_match_the_engines_and_the_urdf_holds_the_same_body(tmp_path):
    life, client = live("quadruped", 1), open_physics("pybullet")
    bullet = client.bullet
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


def test_a_life_is_the_same_after_the_client_is_renewed(monkeypatch):
    before = live("quadruped", 1).frames
    monkeypatch.setattr("ecogym.creatures.engines.pybullet.BODIES_PER_CLIENT", 1)
    for _ in range(2):
        assert np.array_equal(live("quadruped", 1).frames, before)
