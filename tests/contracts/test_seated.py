"""PettingZoo's ecosystem ids with `seats=`."""

from collections import Counter

import numpy as np
import pytest
from ids import ECOSYSTEMS, HECTIC
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test

import ecogym
from ecogym import EcogymError

FOUNDERS = HECTIC.species["rabbit"].count
OPTIONS = {"scenario": HECTIC, "duration": 40, "reward": "thrive"}


def scripted(env, observations):
    script = ecogym.load_policy("fsm" if env.layout.discrete else "fsm-steering")
    return {agent: script.act(observations[agent][None])[0] for agent in env.agents}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("env_id", ECOSYSTEMS)
@pytest.mark.parametrize("seats", [3, 10 * FOUNDERS])
def test_pettingzoos_checks_pass(env_id, seats):
    def make():
        return ecogym.make_parallel(env_id, seats={"rabbit": seats}, **OPTIONS)

    parallel_api_test(make(), 100)
    (aec := ecogym.make_aec(env_id, seats={"rabbit": seats}, **OPTIONS)).reset(seed=0)
    assert aec.observe(aec.possible_agents[-1]).any() == (seats < FOUNDERS)
    parallel_seed_test(make, 50)
    api_test(ecogym.make_aec(env_id, seats={"rabbit": seats}, **OPTIONS), 20)


@pytest.mark.parametrize("env_id", ECOSYSTEMS)
@pytest.mark.parametrize("reuse", [False, True])
def test_a_seat_has_one_life_unless_seats_are_reused(env_id, reuse):
    seats = FOUNDERS + 5
    env = ecogym.make_parallel(env_id, seats={"rabbit": seats}, reuse_seats=reuse, **OPTIONS)
    observations, infos = env.reset(seed=0)
    assert list(observations) == list(infos) == env.possible_agents
    assert env.possible_agents == [f"rabbit_{it}" for it in range(seats)]
    assert len(env.agents) == FOUNDERS
    lives, lasts, causes = {(it, infos[it]["id"]) for it in env.agents}, Counter(), set()
    while env.agents:
        ignored = dict.fromkeys(env.possible_agents)
        observations, _, died, cut, infos = env.step(ignored | scripted(env, observations))
        lives |= {(agent, info["id"]) for agent, info in infos.items()}
        lasts.update((it, infos[it]["id"]) for it in infos if died[it] or cut[it])
        causes |= {infos[it]["cause"] for it in infos if died[it]}
    assert causes
    assert lasts == dict.fromkeys(lives, 1)
    assert len(lives) > seats if reuse else len(lives) == seats
    with pytest.raises(EcogymError, match="Call reset"):
        env.step({})


def test_seats_cannot_be_reused_without_seats():
    with pytest.raises(EcogymError, match="reuse_seats needs seats"):
        ecogym.make_parallel(ECOSYSTEMS[0], reuse_seats=True)


def test_it_is_one_world_of_make_worlds():
    options = {"seats": {"rabbit": 70, "wolf": 3}, "scenario": "glade", "randomise": "wild"}
    env = ecogym.make_parallel(ECOSYSTEMS[0], render_mode="rgb_array", reuse_seats=True, **options)
    worlds = ecogym.make_worlds(ECOSYSTEMS[0], 2, **options)
    env.reset(seed=4), worlds.reset(seed=3)
    for _ in range(20):
        observations = env.step(dict.fromkeys(env.agents, 1))[0]
        step = worlds.step({"rabbit": np.ones((2, 70)), "wolf": np.ones((2, 3))})
    assert np.array_equal(observations["wolf_0"], step["wolf"].observations[1, 0])
    assert np.array_equal(env.state(), worlds.state()[1])
    assert np.array_equal(env.render(), worlds.render(1))


def test_bad_actions_and_options_are_refused():
    env = ecogym.make_parallel(ECOSYSTEMS[0], seats={"rabbit": 2}, scenario=HECTIC)
    env.reset(seed=0)
    for actions, message in (
        ({"rabbit_0": 1}, "'rabbit_1' has no action"),
        ({"rabbit_0": 1, "rabbit_1": 9}, "from 0 to 4"),
        ({"rabbit_0": 1, "rabbit_1": 1, "rabbit_2": 1}, "'rabbit_2' is not among the possible"),
    ):
        with pytest.raises(EcogymError, match=message):
            env.step(actions)
    for options, message in (({"species": "rabbit"}, "not both"), ({"num_worlds": 2}, "one world")):
        with pytest.raises(EcogymError, match=message):
            ecogym.make_parallel(ECOSYSTEMS[0], seats={"rabbit": 2}, **options)


@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_seats_reused_in_the_same_step_are_those_of_sb3(env_id):
    from ecogym.seeds import training_seed

    env = ecogym.make_parallel(env_id, seats={"rabbit": 6}, reuse_seats="same_step", **OPTIONS)
    (native := ecogym.make_sb3(env_id, 6, **OPTIONS)).seed(0)
    (observations, _), expected, deaths = env.reset(seed=training_seed(0)), native.reset(), 0
    while env.agents:
        assert env.agents == env.possible_agents
        assert np.array_equal(list(observations.values()), expected)
        actions = scripted(env, observations)
        observations, rewards, died, cut, infos = env.step(actions)
        expected, earned, done, told = native.step(np.array(list(actions.values())))
        assert np.allclose(list(rewards.values()), earned)
        assert [died[it] or cut[it] for it in died] == done.tolist()
        assert [it.get("cause", "") for it in infos.values()] == [
            it.get("cause", "") for it in told
        ]
        if env.agents and env.layout.discrete:
            masks = [it["action_mask"] for it in infos.values()]
            assert np.array_equal(masks, native.env_method("action_masks"))
        deaths += sum(died.values())
    assert deaths
    assert np.array_equal(list(observations.values()), [it["terminal_observation"] for it in told])
    assert env.state() in env.state_space


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seats": {"rabbit": 2, "wolf": 2}}, "one species has seats"),
        ({"seats": {"rabbit": FOUNDERS + 1}}, f"With {FOUNDERS} founders, seats must be"),
        ({"seats": {"rabit": 2}}, "Did you mean 'rabbit'"),
        ({"reuse_seats": "yes"}, "Unknown reuse_seats 'yes'"),
        ({"species": "rabbit"}, "takes no species"),
        ({"until": "first_extinction"}, "Unknown option 'until'"),
    ],
)
def test_what_seats_that_are_never_empty_cannot_do_is_refused(options, message):
    usual = {"seats": {"rabbit": 2}, "reuse_seats": "same_step"} | OPTIONS
    with pytest.raises(EcogymError, match=message):
        ecogym.make_parallel(ECOSYSTEMS[0], **usual | options)
    with pytest.raises(EcogymError, match="is for make_parallel"):
        ecogym.make_aec(ECOSYSTEMS[0], **usual)


@pytest.mark.parametrize("reuse", [False, "same_step"])
def test_with_flat_infos_one_empty_step_may_follow_the_end(reuse):
    options = {"seats": {"rabbit": 1}, "reuse_seats": reuse, "max_cycles": 1, "infos": "flat"}
    env = ecogym.make_parallel(ECOSYSTEMS[0], scenario=HECTIC, **options)
    with pytest.raises(EcogymError, match="Call reset"):
        env.step({})
    env.reset(seed=0), env.step({"rabbit_0": 0})
    with pytest.raises(EcogymError, match="Call reset"):
        env.step({"rabbit_0": 0})
    assert env.step({}) == ({}, {}, {}, {}, {})
    with pytest.raises(EcogymError, match="Call reset"):
        env.step({})
