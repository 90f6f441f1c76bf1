"""Hills, `CreatureForage-v0`, and the shipped gait."""

import math

import numpy as np
import pytest

import ecogym
from ecogym.creatures.land import RIM, Land
from ecogym.envs.creature_forage import CreatureForage
from ecogym.viewer.opening import open_show

STILL = np.zeros(8)


def lived(env, choose, seed=0):
    """The steps of an episode."""
    observation, steps = env.reset(seed=seed)[0], []
    while not (steps and any(steps[-1][2:4])):
        steps.append(env.step(choose(observation)))
        observation = steps[-1][0]
    return steps


def test_hills_are_as_steep_as_asked_and_sink_to_the_floor():
    heights = Land.drawn(20, np.random.default_rng(0)).heights
    slopes = np.hypot(*np.gradient(heights))[RIM + 1 : -RIM - 1, RIM + 1 : -RIM - 1]
    assert math.degrees(math.atan(slopes.max())) == pytest.approx(20, abs=1)
    assert heights.min() == heights[[0, -1]].max() == heights[:, [0, -1]].max() == 0


def test_it_has_hills_unless_told_not_to_and_senses_its_height_above_them(engine):
    for randomise, has_hills in ((True, True), ({"mass": (1, 1)}, True), (False, False)):
        env = CreatureForage(randomise=randomise, engine=engine)
        assert env.reset(seed=0)[0][0] == pytest.approx(0.32, abs=0.02)
        assert (env.life.frames[0, 2] > 0.5) == has_hills


def test_a_long_bodys_height_is_its_roots():
    env = CreatureForage("worm", engine="mujoco")
    assert [env.reset(seed=it)[0][0] for it in range(8)] == pytest.approx([0.055] * 8, abs=0.015)


def test_one_setting_leaves_a_policys_others_alone():
    show = open_show("gait", options={"randomise": {"slope": 0}, "seconds": 0.1})
    assert show.performance.life.conditions.land


def test_the_motors_work_is_paid_from_the_energy(engine):
    env = CreatureForage(randomise=False, engine=engine)
    energy, hydration = env.reset(seed=0)[0][-2:]
    for action in np.random.default_rng(0).uniform(-1, 1, (60, 8)):
        observation, *_ = env.step(action)
    joules_per_kg = env.life.work / env.body.mass
    assert joules_per_kg > 10
    assert energy - observation[-2] == pytest.approx((2 * 20 + joules_per_kg) / 1000, abs=1e-6)
    assert hydration - observation[-1] == pytest.approx(2 / 40, abs=1e-6)


@pytest.mark.parametrize(
    ("store", "cause"), [("energy", "starvation"), ("hydration", "dehydration")]
)
def test_an_empty_store_ends_the_episode(store, cause):
    env = CreatureForage(engine="mujoco")
    env.reset(seed=0)
    setattr(env, store, 1e-4)
    _, _, terminated, truncated, info = env.step(STILL)
    assert (terminated, truncated, info["reward_terms"]["died"]) == (True, False, -100)
    assert [name for name, it in info.items() if it is True] == [f"died_of_{cause}"]


def test_it_eats_and_drinks_by_being_there():
    env = CreatureForage(engine="mujoco")
    env.reset(seed=0)
    env.energy = env.hydration = 0.5
    env.food[1] = env.spring = env.episode.centre[:2]
    observation, _, _, _, info = env.step(STILL)
    assert observation[-2:] == pytest.approx([0.9, 0.5 + 1 / 30], abs=0.002)
    assert (info["meals"], info["reward_terms"]["eaten"]) == (1, 40)
    assert env.step(STILL)[4]["meals"] == 1
    assert env.life.food.shape == (3, 3, 2)


def walker():
    """The gait, led to whichever store is emptier, and kept at the spring until it is full."""
    gait, is_thirsty = ecogym.load_policy("gait"), False

    def choose(observation):
        nonlocal is_thirsty
        body, food, water, (energy, hydration) = np.split(observation, [-10, -6, -2])
        is_thirsty = hydration < (0.95 if is_thirsty else min(energy, 0.6))
        return gait.act([np.concatenate([body, water if is_thirsty else food])])[0]

    return choose


@pytest.mark.slow
def test_one_that_walks_outlives_one_that_stands():
    env = CreatureForage(engine="mujoco")
    standing = [len(lived(env, lambda _: STILL, seed)) for seed in range(6)]
    walking = [len(lived(env, walker(), seed)) for seed in range(6)]
    assert max(standing) < max(walking) == env.max_steps


@pytest.mark.slow
def test_the_shipped_gait_reaches_goals_on_hills():
    env = ecogym.make("CreatureReach-v0", randomise={"hills": 20}, engine="mujoco")
    gait = ecogym.load_policy("gait", env.layout)
    ends = [lived(env, lambda seen: gait.act([seen])[0], seed)[-1] for seed in range(10)]
    assert sum(it[4]["is_success"] for it in ends) >= 9
