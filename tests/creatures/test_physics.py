"""What PyBullet makes of a body."""

import numpy as np
import pytest

from ecogym.creatures import live, load_genome, parse_dna
from ecogym.creatures.body import develop
from ecogym.creatures.fitness import judged
from ecogym.creatures.genome import MAX_PARTS
from ecogym.creatures.motors import DECISIONS_PER_SECOND
from ecogym.creatures.physics import Conditions, Physics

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
    physics = Physics()
    for genome in genomes:
        physics.build(body := develop(genome))
        assert_loaded_as_written(physics, body)
    assert len(body.segments) == MAX_PARTS


def test_friction_above_10_acts_as_10():
    def slid(kfr, floor):
        """How far a flat box goes in a third of a second, after a shove."""
        physics = Physics()
        box = develop(parse_dna(f"p:0,sy=0.01,kfr={kfr}"))
        physics.build(box, Conditions(friction=floor))
        physics.bullet.resetBaseVelocity(
            physics.creature, (9, 0, 0), physicsClientId=physics.client
        )
        for _ in range(10):
            physics.drive([])
        return physics.frame()[0]

    assert slid(100, 1) == slid(10, 1) == slid(20, 0.5) != slid(9, 1)


@pytest.mark.parametrize("spin", [1.0, 10.0])
def test_a_spin_is_damped_and_a_flight_is_not(spin):
    physics = Physics()
    physics.build(develop(parse_dna("p:0")))
    bullet, creature, client = physics.bullet, physics.creature, physics.client
    bullet.resetBasePositionAndOrientation(creature, (0, 0, 50), (0, 0, 0, 1), client)
    bullet.resetBaseVelocity(creature, (9, 0, 0), (0, 0, spin), client)
    physics.drive([])
    linear, angular, _ = physics.velocities()
    lost_a_second = (1 - angular[2] / spin) * DECISIONS_PER_SECOND
    assert lost_a_second == pytest.approx(0.04 * (1 + spin), rel=0.02)
    assert linear[0] == pytest.approx(9)


@pytest.mark.parametrize("score", [np.array(1.0), np.True_])
def test_a_fitness_may_be_any_librarys_number(score):
    assert judged(lambda life: score, live("block", 0.1)) == 1.0
