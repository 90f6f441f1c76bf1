import copy
import pickle
from collections import Counter, defaultdict

import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import data_equivalence
from ids import DOOMED, ECOSYSTEMS, HECTIC, arrays_in, hectic, scripted_for
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test
from pettingzoo.test.state_test import state_test
from pettingzoo.utils import parallel_to_aec
from pettingzoo.utils.wrappers import FrameSkipParallelV1, TerminateIllegalWrapper
from scenes import events_of

import ecogym
from ecogym.envs.registry import MULTI_AGENT
from ecogym.tasks.herd import Herd

pytestmark = pytest.mark.parametrize("env_id", ECOSYSTEMS)


def assert_births_and_deaths(env):
    rabbits = env.unwrapped.simulation.statistics()["species"]["rabbit"]
    assert rabbits["births"] > 0
    assert sum(rabbits["deaths"].values()) > 0


def step_scripted(env, observations):
    actions = scripted_for(env)(
        np.reshape([observations[it] for it in env.agents], (-1, len(env.layout.observations)))
    )
    return env.step(dict(zip(env.agents, actions, strict=True)))


@pytest.mark.filterwarnings("ignore::UserWarning")  # they miss possible_agents, which is unbounded
def test_pettingzoos_own_tests_pass_with_births_and_deaths(env_id):
    env = hectic(ecogym.make_parallel, env_id, duration=40)
    env.action_space("rabbit_0").seed(0)
    parallel_api_test(env, num_cycles=100)
    assert_births_and_deaths(env)

    # The seed tests stop at the first death, so there are no wolves to bring it before a birth.
    made, peaceful = [], HECTIC.changed(species={"wolf": {"count": 0}, "rabbit": {"reach": 30}})

    def maker(make):
        return lambda: made.append(make(env_id, scenario=peaceful)) or made[-1]

    seed_test(maker(ecogym.make_aec), num_cycles=100)
    parallel_seed_test(maker(ecogym.make_parallel), num_cycles=100)
    for env in made:
        assert_births_and_deaths(env)

    env, deepest = hectic(ecogym.make_aec, env_id, duration=40), []
    env.action_space("rabbit_0").seed(0)
    reset = env.unwrapped.herd.reset
    env.unwrapped.herd.reset = lambda seed: (reset(seed), deepest.append(env.unwrapped.simulation))[
        0
    ]
    api_test(env, num_cycles=3000)
    counted = [sim.statistics()["species"]["rabbit"] for sim in deepest]
    assert any(it["births"] and sum(it["deaths"].values()) for it in counted)
    state_test(hectic(ecogym.make_aec, env_id), hectic(ecogym.make_parallel, env_id), 2)


def test_the_ids_are_in_pettingzoos_registry(env_id):
    for kind, base in (("parallel", pettingzoo.ParallelEnv), ("aec", pettingzoo.AECEnv)):
        env = pettingzoo.make(kind, env_id, scenario=HECTIC, max_cycles=5)
        env.reset(seed=0)
        assert isinstance(env, base)
        assert env.agents == [f"rabbit_{number}" for number in range(24)]


def lives_in_parallel(env, policy):
    observations, _ = env.reset(seed=2)
    lives, events, step = defaultdict(lambda: [0.0, None]), [], 0
    while env.agents:
        step += 1
        observations, rewards, terminated, truncated, _ = env.step(
            {agent: policy([observations[agent]])[0] for agent in env.agents}
        )
        events += events_of(env.simulation)
        for agent, reward in rewards.items():
            assert lives[agent][1] is None
            lives[agent][0] += reward
            if terminated[agent] or truncated[agent]:
                lives[agent][1] = (step, terminated[agent], truncated[agent])
    return lives, events


def lives_in_turn(env, policy):
    env.reset(seed=2)
    lives = defaultdict(lambda: [0.0, None])
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        lives[agent][0] += reward
        if terminated or truncated:
            lives[agent][1] = (round(2 * env.unwrapped.simulation.time), terminated, truncated)
        env.step(None if terminated or truncated else policy([observation])[0])
    return lives


def lives_in_arrays(herd, policy):
    batch, lives, step = herd.reset(seed=2), defaultdict(lambda: [0.0, None]), 0
    while batch.living.any():
        batch, step = herd.step(policy(batch.observations[batch.living])), step + 1
        for row, animal in enumerate(batch.ids):
            life = lives[f"{herd.species[batch.species[row]]}_{animal}"]
            life[0] += batch.rewards[row]
            if not batch.living[row]:
                life[1] = (step, batch.terminated[row], batch.truncated[row])
    return lives


def test_the_adapters_agree_with_each_other_and_with_the_event_table(env_id):
    options = {"reward": "offspring", "duration": 40}
    env = hectic(ecogym.make_parallel, env_id, **options)
    lives, events = lives_in_parallel(env, policy := scripted_for(env))
    assert lives == lives_in_turn(hectic(ecogym.make_aec, env_id, **options), policy)
    assert lives == lives_in_arrays(
        Herd(HECTIC, ["rabbit", "wolf"], **MULTI_AGENT[env_id], **options), policy
    )

    died, children = {}, Counter()
    for event in events:
        if event["event"] == "death":
            died[event["subject"]] = round(2 * event["time"])
        elif event["event"] == "birth":
            children.update(it for it in (event["other"], event["second"]) if it not in died)
    assert min(len(died), children.total()) > 20
    for agent, (total, end) in lives.items():
        animal = int(agent.split("_")[1])
        assert total == children[animal]
        assert end == ((died[animal], True, False) if animal in died else (80, False, True))


def test_agents_under_the_fsm_live_the_life_of_the_plain_simulation(env_id):
    env = hectic(ecogym.make_parallel, env_id, duration=50)
    lives_in_parallel(env, scripted_for(env))
    name = "fsm" if env.layout.discrete else "fsm-steering"
    sim = ecogym.Simulation(HECTIC, 2, {"rabbit": name, "wolf": name})
    sim.run(env.simulation.time)
    assert sim.statistics() == env.simulation.statistics()
    assert_births_and_deaths(env)


def test_death_on_the_first_step_and_everyone_at_once(env_id):
    env = ecogym.make_parallel(env_id, scenario=DOOMED, observation="rich")
    observations, _, terminated, truncated, infos = step_scripted(env, env.reset(seed=0)[0])
    assert (len(terminated), all(terminated.values()), any(truncated.values())) == (24, True, False)
    assert {info["cause"] for info in infos.values()} <= {"age", "predation"}
    assert all(it in env.observation_space("rabbit_0") for it in observations.values())
    assert env.agents == []


def test_a_birth_on_the_last_step_pays_the_parents_and_adds_no_agent(env_id):
    env = ecogym.make_parallel(env_id, scenario=HECTIC, reward="offspring")
    observations, steps = env.reset(seed=0)[0], 0
    while not any(event["event"] == "birth" for event in events_of(env.simulation)):
        observations, steps = step_scripted(env, observations)[0], steps + 1
    env = ecogym.make_parallel(env_id, scenario=HECTIC, reward="offspring", max_cycles=steps)
    observations = env.reset(seed=0)[0]
    for _ in range(steps):
        acted = set(env.agents)
        observations, rewards, terminated, truncated, _ = step_scripted(env, observations)
    assert set(observations) == acted
    assert sum(rewards.values()) >= 4
    assert all(terminated[agent] != truncated[agent] for agent in acted)


def test_with_births_at_20_times_the_capacity_no_id_returns(env_id):
    frugal = dict.fromkeys(
        ["resting_cost", "moving_cost", "sight_cost", "hearing_cost", "thrives_at"], 0
    )
    env = ecogym.make_parallel(
        env_id, scenario=HECTIC.changed(species={"rabbit": frugal}), observation="rich"
    )
    observations, gone = env.reset(seed=0)[0], set()
    capacity, space = (
        env.simulation.engine.worlds.capacity.animals,
        env.observation_space("rabbit_0"),
    )
    while len(gone) + len(env.agents) < 21 * capacity:
        observations, _, terminated, _, _ = step_scripted(env, observations)
        assert gone.isdisjoint(observations)
        gone |= {agent for agent in terminated if terminated[agent]}
        seen = np.array(list(observations.values()))
        assert seen.dtype == np.float32
        assert ((space.low <= seen) & (seen <= space.high)).all()
    assert (
        len(gone) + len(env.agents)
        == 24 + env.simulation.statistics()["species"]["rabbit"]["births"]
    )


def test_animals_spawned_and_removed_between_steps_join_and_leave(env_id):
    env = ecogym.make_parallel(env_id, scenario=HECTIC)
    observations = env.reset(seed=0)[0]
    (newcomer,) = env.simulation.spawn("rabbit")
    env.simulation.remove([3])
    _, _, terminated, _, infos = step_scripted(env, observations)
    assert (terminated["rabbit_3"], infos["rabbit_3"]["cause"]) == (True, "removal")
    assert env.agents[-1] == f"rabbit_{newcomer}"


def test_bad_actions_raise_before_anything_changes(env_id):
    env, in_turn = (hectic(make, env_id) for make in (ecogym.make_parallel, ecogym.make_aec))
    env.reset(seed=0), in_turn.reset(seed=0)
    before = env.simulation.digest()
    good = {agent: env.action_space(agent).sample() for agent in env.agents}
    for bad in (
        good | {"rabbit_999": good["rabbit_0"]},
        dict(list(good.items())[1:]),
        list(good.values()),
    ):
        with pytest.raises(ecogym.EcogymError):
            env.step(bad)
    for action in (9, np.nan, [np.nan, 0], [0, 0, 0], None):
        with pytest.raises(ecogym.EcogymError):
            env.step(good | {"wolf_25": action})
        with pytest.raises(ecogym.EcogymError):
            in_turn.step(action)
    assert (env.simulation.digest(), in_turn.agent_selection) == (before, "rabbit_0")
    twin = copy.deepcopy(env)
    assert data_equivalence(env.step(good), twin.step(dict(reversed(good.items()))), exact=True)


@pytest.mark.slow
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_at_step_137_goes_on_identically_and_shares_no_buffer(env_id, clone):
    env = ecogym.make_parallel(env_id, scenario=ecogym.Scenario.load("meadow").scaled(area=0.04))
    observations = env.reset(seed=0)[0]
    for _ in range(137):
        observations = step_scripted(env, observations)[0]
    twin, first = clone(env), observations
    kept = copy.deepcopy(first)
    for _ in range(1000):
        for array in arrays_in(step_scripted(twin, observations)):
            array[...] = 1
        observations = step_scripted(env, observations)[0]
    assert env.agents
    assert (twin.agents, twin.simulation.digest()) == (env.agents, env.simulation.digest())
    assert data_equivalence(first, kept, exact=True)


def test_frames_and_state_show_the_world(env_id):
    env = hectic(ecogym.make_parallel, env_id, render_mode="rgb_array")
    env.reset(seed=0)
    assert len(np.unique(env.render()[::4, ::4].reshape(-1, 3), axis=0)) > 30
    crowding = env.state()[:-1]
    counts = (3 * crowding / (1 - crowding)).sum(axis=(1, 2))
    assert counts == pytest.approx(list(env.simulation.populations().values()), rel=1e-4)
    assert 0 < env.state()[-1].mean() < 0.4


def test_only_the_env_steps_its_world_and_decides_for_its_agents(env_id):
    env = ecogym.make_parallel(env_id, scenario=HECTIC)
    env.reset(seed=0)
    for meddle in (env.simulation.step, lambda: env.simulation.set_decider("rabbit", "fsm")):
        with pytest.raises(ecogym.EcogymError, match="environment's agents"):
            meddle()
    assert env.simulation.time == 0


def test_reset_says_that_it_ignores_options(env_id):
    with pytest.warns(UserWarning, match=r"ignores the options \['duration'\]"):
        hectic(ecogym.make_parallel, env_id).reset(options={"duration": 5})


def test_a_random_frame_skip_follows_the_seed(env_id):
    env = hectic(ecogym.make_parallel, env_id, duration=40)
    action = env.action_space("").sample()
    skipping, runs = FrameSkipParallelV1(env, (1, 3), default_action=action), []
    for seed in (0, 0, 1):
        skipping.reset(seed=seed)
        times = [0.0]
        while skipping.agents:
            skipping.step(dict.fromkeys(skipping.agents, action))
            times.append(env.simulation.time)
        runs.append(np.diff(times).tolist())
    assert runs[0] == runs[1] != runs[2]
    assert set(runs[0]) == {0.5, 1.0, 1.5}


def test_wrappers_can_end_a_game_of_turns(env_id):
    bare = hectic(ecogym.make_aec, env_id)
    assert bare.unwrapped.herd is bare.env.herd
    assert isinstance(bare.unwrapped, pettingzoo.AECEnv)
    if not bare.layout.discrete:
        return  # only a choice can be illegal
    env = TerminateIllegalWrapper(bare, illegal_reward=-7)
    env.reset(seed=0)
    for _ in range(2 * len(env.agents)):
        env.step(None if env.last()[2] else 0)
    culprit, everyone = env.agent_selection, list(env.agents)
    env.step(env.last()[4]["action_mask"].tolist().index(0))
    last_rewards = {}
    for agent in env.agent_iter():
        _, last_rewards[agent], terminated, _, _ = env.last()
        assert terminated
        env.step(None)
    assert (last_rewards[culprit], sorted(last_rewards)) == (-7, sorted(everyone))
    env.reset(seed=0)
    assert not any(env.terminations.values())


def test_turns_are_those_of_pettingzoos_own_conversion(env_id):
    ours = hectic(ecogym.make_aec, env_id, duration=20)
    theirs = parallel_to_aec(hectic(ecogym.make_parallel, env_id, duration=20))
    ours.reset(seed=0), theirs.reset(seed=0)
    founders, ends = set(ours.agents), {}
    ours.action_space("").seed(0)
    for agent in theirs.agent_iter():
        assert (ours.agent_selection, ours.agents) == (agent, theirs.agents)
        assert ours.rewards == theirs.rewards
        observation, *rest, info = ours.last()
        assert data_equivalence((observation, info), theirs.last()[::4], exact=True)
        assert tuple(rest) == theirs.last()[1:4]
        ends[agent] = tuple(rest[1:])
        action = None if any(ends[agent]) else ours.action_space(agent).sample()
        ours.step(action), theirs.step(action)
    assert set(ends) > founders
    assert set(ends.values()) == {(True, False), (False, True)}
    with pytest.raises(ecogym.EcogymError, match=r"Call reset\(\)"):
        ours.step(None)
