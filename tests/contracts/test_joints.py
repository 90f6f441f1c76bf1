"""The contracts for `EcosystemCreatures-v0`, whose steps are a fifteenth of the other ids'."""

import copy
import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from ids import JOINTS, LIVELY
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test

import ecogym

GAIT = ecogym.load_policy("gait")


def walk(env, observations):
    actions = GAIT.act([observations[it] for it in env.agents])
    return env.step(dict(zip(env.agents, actions, strict=True)))


def assert_births_and_deaths(env):
    trotters = env.simulation.statistics()["species"]["trotter"]
    assert trotters["births"] > 0
    assert sum(trotters["deaths"].values()) > 0


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoos_own_tests_pass_with_births_and_deaths():
    env = ecogym.make_parallel(JOINTS, scenario=LIVELY, max_cycles=40)
    parallel_api_test(env, num_cycles=50)
    assert_births_and_deaths(env)
    parallel_seed_test(lambda: ecogym.make_parallel(JOINTS, scenario=LIVELY), num_cycles=20)
    api_test(ecogym.make_aec(JOINTS, scenario=LIVELY, max_cycles=40), num_cycles=60)
    seated = ecogym.make_parallel(JOINTS, scenario=LIVELY, seats={"trotter": 12}, infos="flat")
    parallel_api_test(seated, num_cycles=50)


def test_each_life_has_one_last_transition_and_its_observations_are_in_the_space():
    env = ecogym.make_parallel(JOINTS, scenario=LIVELY, max_cycles=45, reward="offspring")
    observations, ended, paid = env.reset(seed=0)[0], {}, 0
    while env.agents:
        observations, rewards, terminated, truncated, infos = walk(env, observations)
        assert ended.keys().isdisjoint(observations)
        assert all(it in env.observation_space("") for it in observations.values())
        ended |= {it: infos[it].get("cause") for it in rewards if terminated[it] or truncated[it]}
        paid += sum(rewards.values())
    counted = env.simulation.statistics()["species"]["trotter"]
    assert list(ended.values()).count("age") == counted["deaths"]["age"] > 0
    assert counted["births"] <= paid <= 2 * counted["births"]


def test_the_agents_alone_move_the_bodies_and_the_gait_is_their_baseline():
    few = ecogym.Scenario.load("menagerie").changed(species={"trotter": {"count": 4}})
    env, travelled, paid = ecogym.make_parallel(JOINTS, scenario=few), {}, {}
    assert env.layout == GAIT.layout
    for name, policy in (("gait", GAIT.act), ("still", lambda it: np.zeros((len(it), 8)))):
        observations, paid[name] = env.reset(seed=0)[0], 0
        for _ in range(150):
            actions = policy([observations[it] for it in env.agents])
            observations, rewards, *_ = env.step(dict(zip(env.agents, actions, strict=True)))
            paid[name] += sum(rewards.values())
        travelled[name] = env.simulation.animals()["distance_travelled"][:4]
    assert env.simulation.time == pytest.approx(5)
    assert travelled["still"].max() < 0.1 < 2 < travelled["gait"].mean()
    assert paid["gait"] > 200 > 20 > abs(paid["still"])


def test_bad_actions_raise_before_anything_changes():
    env = ecogym.make_parallel(JOINTS, scenario=LIVELY)
    env.reset(seed=0)
    before, good = env.simulation.digest(), {it: np.zeros(8) for it in env.agents}
    for action in (np.full(8, np.nan), np.zeros(2), 1, None):
        with pytest.raises(ecogym.EcogymError):
            env.step(good | {"trotter_1": action})
    assert env.simulation.digest() == before


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_identically(clone):
    env = ecogym.make_parallel(JOINTS, scenario=LIVELY)
    observations = env.reset(seed=0)[0]
    for _ in range(13):
        observations = walk(env, observations)[0]
    twin = clone(env)
    for _ in range(25):
        theirs, ours = walk(twin, observations), walk(env, observations)
        assert data_equivalence(ours, theirs, exact=True)
        observations = ours[0]
    assert_births_and_deaths(twin)


def test_a_world_of_a_batch_equals_a_single_one_over_episodes():
    options = {"scenario": LIVELY, "seats": {"trotter": 3}, "duration": 0.5}
    options["randomise"] = {"species.trotter.physique.strength": (0.5, 1)}
    many, one = (ecogym.make_worlds(JOINTS, it, **options) for it in (2, 1))
    steps = many.reset(seed=4)["trotter"], one.reset(seed=5)["trotter"]
    for _ in range(40):
        np.testing.assert_equal([it[1] for it in steps[0]], [it[0] for it in steps[1]])
        actions = [GAIT.act(it.observations.reshape(-1, 39)).reshape(-1, 3, 8) for it in steps]
        steps = [
            it.step({"trotter": own})["trotter"]
            for it, own in zip((many, one), actions, strict=True)
        ]


def test_seats_that_are_never_empty_serve_sb3_and_the_others_walk_by_their_gait():
    envs = ecogym.make_sb3(JOINTS, 2, scenario=LIVELY, engine="pybullet")
    observations, ends = envs.reset(), 0
    for _ in range(40):
        observations, _, done, _ = envs.step(GAIT.act(observations))
        ends += done.sum()
    assert ends > 0
    assert envs.source.worlds.scenario.engine == "pybullet"


def test_each_species_has_its_own_kind_of_action_and_a_seat_if_it_can_take_it():
    few = ecogym.Scenario.load("menagerie").changed(species={"trotter": {"count": 2}})
    for action, seated in (({"Trotter": "joints"}, 1), ({"fox": "priority"}, 2)):
        worlds = ecogym.make_worlds(JOINTS, scenario=few, action=action, engine=None)
        assert list(worlds.reset(seed=0)) == ["trotter", "fox"][:seated]
        assert worlds.layouts["trotter"] == GAIT.layout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scenario": "meadow"}, "No species has joints"),
        ({"species": "fox"}, "fox has no body"),
        ({"observation": "rich"}, "observe what a gait does"),
        ({"engine": "ode"}, "Unknown engine"),
        ({"seats": {"trotter": 2}, "randomise": {"tick": (0.1, 0.5)}}, "cannot be drawn"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(ecogym.EcogymError, match=message):
        ecogym.make_parallel(JOINTS, **options)
