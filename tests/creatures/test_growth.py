import itertools
import math

import numpy as np
import pytest

from ecogym.anatomy.body import develop
from ecogym.anatomy.dna import PRESETS
from ecogym.creatures import dna_text, load_genome, parse_dna
from ecogym.creatures.brain import Kind, activation, grow_brain, think
from ecogym.creatures.motion import FIRST_ANGLE, frame_width, placed, skeleton
from ecogym.creatures.mutation import BodyLimits
from ecogym.creatures.variation import cross, founder, mutate

ARM = "p:0\np:1,z=1.5\nj:s,id=0,p1=0,p2=1,speed=3\nn:id=0,c=output,j=0\nn:id=1,c=output,j=0\n"
CENTIPEDE = """
p:0
p:1,z=-1.2
p:2,x=1,z=-1.2,sx=0.8,sy=0.2,sz=0.2
p:3,z=-2,sz=0.4
j:s,id=0,p1=0,p2=1,repeat=3
j:s,id=1,p1=1,p2=2,mirror=true
j:s,id=2,p1=1,p2=3
"""


def test_repeats_carry_their_mirrored_legs_and_the_tail_goes_last():
    segments = develop(parse_dna(CENTIPEDE)).segments
    where = {id: [s.centre[:2] for s in segments if s.part.id == id] for id in (2, 3)}
    assert np.allclose(where[2], [(x, y) for x in (-1.2, -2.4, -3.6) for y in (1, -1)])
    assert np.allclose(where[3], [(-4.4, 0)])
    assert len({segment.name for segment in segments}) == 11


def test_equal_angles_give_mirrored_poses():
    body = develop(
        parse_dna("p:0\np:1,x=2,z=0.3\nj:s,id=0,p1=0,p2=1,rx=1,ry=2,rz=3,jx=0.1,mirror=true")
    )
    frames = np.zeros((1, frame_width(body)))
    frames[0, 6:9] = 1, 0.7, 0.7
    _, left, right = placed(skeleton(body), frames)[0][0, :, :3]
    assert np.allclose(left * (1, -1, 1), right)
    assert not np.allclose(left, body.segments[1].centre)


def test_the_curves():
    for kind in (Kind.SIGMOID, Kind.GAUSSIAN):
        assert activation(kind, 0.5) == pytest.approx(0.5, abs=0.01)
    assert [activation(Kind.THRESHOLD, x) for x in (0.49, 0.5)] == [0, 1]
    assert [activation(Kind.SIGMOID, x) for x in (-1e6, 1e6)] == [0, 1]
    assert activation(Kind.SIGMOID, 0.25) < 1 - activation(Kind.SIGMOID, 0.75)  # a Gompertz leans
    assert activation(Kind.GAUSSIAN, 0) == 1


def decisions(text, ticks=1, **columns):
    """The motors' speeds, with the body held still."""
    genome = parse_dna(text)
    body = develop(genome)
    brain, frames = grow_brain(genome, body), np.zeros((ticks, frame_width(body)))
    frames[:, FIRST_ANGLE] = columns.get("angle", 0)
    frames[:, FIRST_ANGLE + 2] = columns.get("contact", 0)
    speeds = np.zeros((ticks, len(body.joints)))
    for tick in range(ticks):
        think(*brain, frames, tick, speeds[tick])
    return speeds


def test_the_larger_output_wins_and_a_tie_holds():
    felt = ARM + "n:id=2,c=input,p=1\nc:sid=2,tid=1\n"
    assert decisions(felt, contact=0) == 0
    assert decisions(felt, contact=1) == 3
    assert decisions(felt.replace("speed=3", "speed=3,fa=true"), contact=1) == -3


def test_of_two_inputs_on_a_joint_the_first_is_contact_and_the_second_its_angle():
    both = ARM + "n:id=2,c=input,j=0\nn:id=3,c=input,j=0\nc:sid=2,tid=0,w=0.5\nc:sid=3,tid=1\n"
    assert decisions(both, contact=1, angle=0.2) == 3
    assert decisions(both, contact=1, angle=-0.2) == -3
    assert decisions(both, contact=0, angle=-0.2) == 3


def test_a_signal_crosses_the_whole_network_in_one_decision():
    chain = "n:threshold,id=2\nn:threshold,id=3\nn:gaussian,id=4\nc:sid=2,tid=1\nc:sid=3,tid=2\n"
    assert decisions(ARM + chain + "c:sid=4,tid=3") == 3


def test_a_cycle_remembers_the_last_decision():
    blinker = ARM + "n:gaussian,id=2\nc:sid=2,tid=2,w=100\nc:sid=2,tid=1\n"
    assert decisions(blinker, 4).ravel().tolist() == [3, 0, 3, 0]


def test_each_copy_of_a_limb_has_its_own_lagging_wave():
    pair = ARM.replace("z=1.5", "x=1.5").replace("speed=3", "speed=3,mirror=true")
    wave = "n:wave,id=2,p=1,hz=1,phase=0.01,lag=0.5\nn:gaussian,id=3\n"
    wave += "c:sid=2,tid=1\nc:sid=3,tid=0,w=0.5"
    expected = [math.copysign(3, math.sin(math.tau * (tick / 30 - 0.01))) for tick in range(60)]
    assert decisions(pair + wave, 60).T.tolist() == [expected, [-speed for speed in expected]]


def assert_sound(genome, limits):
    body = develop(genome)
    assert limits.min_parts <= len(body.segments) <= limits.max_parts
    for a, b in itertools.combinations(body.segments, 2):
        assert (np.abs(np.subtract(a.centre, b.centre)) >= np.add(a.size, b.size) / 2 - 1e-6).any()
    for limb, joint in zip(body.segments[1:], body.joints, strict=True):
        parent = body.segments[limb.parent]
        gaps = np.abs(np.subtract(limb.centre, parent.centre)) - np.add(limb.size, parent.size) / 2
        assert gaps.max() < 0.04
        assert joint.hforce <= limits.max_torque_per_kg * min(limb.part.m, parent.part.m) + 1e-3
    assert (grow_brain(genome, body).motors["raiser"] >= 0).all()


def test_every_offspring_can_be_built_and_written():
    rng, limits = np.random.default_rng(0), BodyLimits(max_parts=12)
    pool = [founder(load_genome(name), 10, limits, rng) for name in PRESETS * 3]
    seen = set(pool)
    for method in ["one-point", "two-point", "multi-point"] * 70:
        mother, father = rng.choice(len(pool), 2, replace=False)
        child = cross(pool[mother], pool[father], method, limits, rng)
        pool[mother] = mutate(child, 4, limits, rng)
        assert_sound(child, limits)
        assert_sound(pool[mother], limits)
        assert parse_dna(dna_text(pool[mother])) == pool[mother]
        seen |= {child, pool[mother]}
    assert len(seen) > 350
    joints = [joint for genome in seen for joint in genome.joints]
    assert {1, 2, 3} <= {joint.repeat for joint in joints}


def test_a_new_limb_comes_wired():
    rng = np.random.default_rng(0)
    for _ in range(10):
        genome = founder(load_genome("block"), 0, BodyLimits(), rng)
        assert sorted(n.c for n in genome.neurons) == [
            "input",
            "input",
            "normal",
            "output",
            "output",
        ]
        speeds = decisions(dna_text(genome), 120)
        assert speeds.min() < 0 < speeds.max()


def test_founders_grow_to_the_least_size():
    limits = BodyLimits(min_parts=10, max_parts=12)
    assert_sound(founder(load_genome("block"), 3, limits, np.random.default_rng(0)), limits)


def test_a_child_has_genes_of_both_parents():
    rng, mother = np.random.default_rng(0), load_genome("hopper")
    father = mother._replace(parts=tuple(part._replace(kfr=0.5) for part in mother.parts))
    children = [cross(mother, father, "one-point", BodyLimits(), rng) for _ in range(60)]
    frictions = {tuple(part.kfr for part in child.parts) for child in children}
    assert frictions == {(1,) * kept + (0.5,) * (4 - kept) for kept in (1, 2, 3, 4)}


def test_a_frozen_body_keeps_its_shape_while_its_brain_changes():
    rng, bare = np.random.default_rng(0), parse_dna(CENTIPEDE)
    mother, father = (founder(bare, 20, None, rng) for _ in range(2))
    child = mutate(cross(mother, father, "multi-point", None, rng), 20, None, rng)
    assert (child.parts, child.joints) == (bare.parts, bare.joints)
    assert len({mother.connections, father.connections, child.connections, ()}) == 4
