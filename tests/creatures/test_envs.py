"""What is special to the creature ids. tests/contracts holds what all ids promise."""

import copy
import pickle

import numpy as np
import pytest

import ecogym
from ecogym.creatures import load_genome, measure, save_genome
from ecogym.envs.creature import CreatureJump, CreatureReach, CreatureRun


def test_a_body_is_a_preset_a_file_or_a_genome(tmp_path):
    save_genome(load_genome("worm"), tmp_path / "worm.dna")
    envs = [CreatureRun(body) for body in ("worm", tmp_path / "worm.dna", load_genome("worm"))]
    assert {env.layout for env in envs} == {envs[0].layout} != {CreatureRun().layout}
    assert envs[0].action_space.shape == (4,)


def test_an_action_is_an_angle_within_the_joints_range(engine):
    env = CreatureRun("worm", randomise=False, engine=engine)
    env.reset(seed=0)
    for _ in range(30):
        observation, *_ = env.step([1, -0.5, 0, 0])
    assert env.life.angles[-1] == pytest.approx([0.7, -0.35, 0, 0], abs=0.05)
    named = dict(zip(env.layout.observations, observation, strict=True))
    assert named["part1_r1_angle"] == pytest.approx(env.life.angles[-1, 1] / 0.7)


def test_conditions_vary_unless_told_not_to():
    def drawn(**options):
        env = CreatureRun("worm", **options)
        return [(env.reset(seed=seed), env.life.conditions)[1] for seed in (0, 1)]

    assert all(one != other for one, other in zip(*(it[:5] for it in drawn()), strict=True))
    assert drawn(randomise=False) == [(1, 1, 1, (0, 0), (), None, False)] * 2
    assert [conditions.mass for conditions in drawn(randomise={"mass": [2, 2]})] == [2, 2]


@pytest.mark.parametrize("burden", [{"mass": (50, 50)}, {"strength": (0.02, 0.02)}])
def test_a_heavy_or_weak_worm_cannot_lift_its_ends(burden, engine):
    rises = []
    for randomise in (False, burden):
        env = CreatureRun("worm", randomise=randomise, engine=engine)
        env.reset(seed=0)
        for _ in range(30):
            env.step([1, 1, 1, 1])
        rises.append(env.life.centre[-1, 2])
    assert rises[1] < 0.03 < 0.1 < rises[0]


def crawl(step):
    return np.sin(2 * np.pi * (step / 20 + np.arange(4) / 4))


def test_running_is_paid_by_the_metre_and_ends_by_the_clock(engine):
    env = CreatureRun("worm", randomise=False, engine=engine)
    env.reset(seed=0)
    _, rewards, terminated, truncated, infos = zip(
        *(env.step(crawl(n)) for n in range(300)), strict=True
    )
    assert (any(terminated), truncated.index(True)) == (False, 299)
    assert rewards == tuple(sum(info["reward_terms"].values()) for info in infos)
    paid = sum(info["reward_terms"]["speed"] for info in infos)
    assert paid / 30 == pytest.approx(infos[-1]["forward"])
    assert measure(env.life).speed == pytest.approx(infos[-1]["distance"] / 10)


def test_jumping_is_paid_only_in_the_air(engine):
    env = CreatureJump(randomise=False, engine=engine)
    env.reset(seed=0)
    steps = [env.step([1 if n % 20 < 10 else -1] * 3) for n in range(90)]
    paid = np.array([info["reward_terms"]["height"] for *_, info in steps])
    assert paid.max() == pytest.approx(10 * steps[-1][-1]["best_jump"])
    assert paid.max() > 0.1
    assert not paid[env.life.touching[1:].any(axis=1)].any()


def test_arrival_ends_the_episode(engine):
    env = CreatureReach("worm", randomise=False, engine=engine)
    observation, _ = env.reset(seed=0)
    assert 2 <= observation[-1] <= 4
    env.target = env.episode.start[:2] + np.array([0.7, 0])
    for step in range(300):
        _, reward, terminated, truncated, info = env.step(crawl(step))
        if terminated:
            break
    assert (terminated, truncated, info["is_success"]) == (True, False, True)
    assert reward > 99
    assert info["forward"] == pytest.approx(0.4, abs=0.03)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_identically_while_the_original_moves(clone, engine):
    env, actions = CreatureReach(engine=engine), np.random.default_rng(0).uniform(-1, 1, (100, 8))
    env.reset(seed=0)
    for action in actions[:50]:
        env.step(action)
    twin = clone(env)
    ahead = [env.step(action)[0] for action in actions[50:]]
    assert np.array_equal([twin.step(action)[0] for action in actions[50:]], ahead)
    assert np.array_equal(twin.reset()[0], env.reset()[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"body": "block"}, "no joint"),
        ({"engine": "bullet"}, "Did you mean 'pybullet'"),
        ({"randomize": False}, "Did you mean 'randomise'"),
        ({"randomise": "yes"}, "True, False or a table"),
        ({"randomise": {"mass": (2, 1)}}, "mass: the lower end"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ecogym.EcogymError, match=message):
        CreatureRun(**options)


def test_the_shipped_policy_outruns_random_actions(engine):
    distances = []
    for name in ("quadruped", "random"):
        env = ecogym.make("CreatureRun-v0", seconds=5, engine=engine)
        policy, (observation, _) = ecogym.load_policy(name, env.layout), env.reset(seed=0)
        for noise in np.random.default_rng(0).random((150, 1, 8)):
            action = policy._checked_decision(observation[None], None, noise)[0]
            observation, *_, info = env.step(action)
        distances.append(info["distance"])
    assert distances[0] > 5 * distances[1] > 0
