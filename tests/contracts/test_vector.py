import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from ids import ANIMALS, NATIVE, SINGLE, arrays_in, brief, draw_actions

import ecogym
from ecogym.ant.batch import TALLIES as ANT_TALLIES

WORLDS = 3
TALLIES = {"is_success", "children", "cause", *ANT_TALLIES}


def entry(info, world):
    """One world's part of a vector env's info."""
    return {
        key: entry(values, world)
        if isinstance(values, dict)
        else np.asarray(values[world]).tolist()
        for key, values in info.items()
        if f"_{key}" in info and info[f"_{key}"][world]
    }


def plain(info):
    return {
        key: value if isinstance(value, dict) else np.asarray(value).tolist()
        for key, value in info.items()
    }


@pytest.mark.slow
@pytest.mark.parametrize("env_id", SINGLE)
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_world_k_equals_the_single_env_with_seed_s_plus_k_over_three_episodes(env_id, mode):
    options = brief(env_id)
    if env_id in ANIMALS:
        options |= {
            "observation": "rich",
            "max_episode_steps": 25,
            "deciders": {"rabbit": "random"},
        }
    envs = ecogym.make_vec(env_id, WORLDS, autoreset_mode=mode, **options)
    singles = [ecogym.make(env_id, **options) for _ in range(WORLDS)]
    assert envs.metadata["autoreset_mode"] == mode

    def assert_begins(world, observations, info, **seed):
        observation, own_info = singles[world].reset(**seed)
        assert observation.tolist() == observations[world].tolist()
        assert plain(own_info).items() <= entry(info, world).items()

    observations, info = envs.reset(seed=40)
    for world in range(WORLDS):
        assert_begins(world, observations, info, seed=40 + world)
    episodes, over = np.zeros(WORLDS), np.zeros(WORLDS, bool)
    for actions in draw_actions(envs.action_space, 80):
        observations, rewards, terminated, truncated, info = envs.step(actions)
        for world, single in enumerate(singles):
            if over[world] and mode == AutoresetMode.NEXT_STEP:
                assert (rewards[world], terminated[world], truncated[world]) == (0, False, False)
                assert_begins(world, observations, info)
                continue
            observation, reward, ended, timed_out, own_info = single.step(actions[world])
            assert (reward, ended) == (rewards[world], terminated[world])
            assert truncated[world] == (timed_out and not ended) or timed_out == truncated[world]
            if (ended or timed_out) and mode == AutoresetMode.SAME_STEP:
                assert observation.tolist() == info["final_obs"][world].tolist()
                assert plain(own_info) == entry(info["final_info"], world)
                assert_begins(world, observations, info)
            else:
                assert observation.tolist() == observations[world].tolist()
                if env_id in NATIVE and not (ended or timed_out):  # its tallies come at the end
                    own_info = {key: own_info[key] for key in own_info.keys() - TALLIES}
                assert plain(own_info).items() <= entry(info, world).items()
        over = terminated | truncated
        episodes += over
        if over.any() and mode == AutoresetMode.DISABLED:
            fresh, info = envs.reset(options={"reset_mask": over.copy()})
            assert (fresh[~over] == observations[~over]).all()
            for world in np.flatnonzero(over):
                assert_begins(world, fresh, info)
    assert episodes.min() >= 3


@pytest.mark.parametrize("env_id", ANIMALS)
def test_the_dead_are_terminated_only_and_survivors_truncated_only(env_id):
    envs = ecogym.make_vec(env_id, 64, max_episode_steps=30, until="death", **brief(env_id))
    envs.reset(seed=0)
    ends = set()
    for actions in draw_actions(envs.action_space, 100):
        _, _, terminated, truncated, info = envs.step(actions)
        for world in np.flatnonzero(terminated | truncated):
            ends.add((terminated[world], truncated[world], info["cause"][world] != ""))
    assert ends == {(True, False, True), (False, True, False)}


@pytest.mark.parametrize("env_id", NATIVE)
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_buffers_are_not_reused_and_copies_go_on_identically(env_id, mode):
    options = brief(env_id) | {"autoreset_mode": mode, "max_episode_steps": 9}
    kept = ecogym.make_vec(env_id, 8, **options)
    returned = [kept.reset(seed=0)]
    scribbled, copies = copy.deepcopy(kept), copy.deepcopy(returned)
    for actions in draw_actions(kept.action_space, 30):
        returned.append(kept.step(actions))
        copies.append(copy.deepcopy(latest := scribbled.step(actions)))
        for array in arrays_in(latest):
            array[...] = 1
    assert data_equivalence(returned, copies, exact=True)


@pytest.mark.parametrize("env_id", SINGLE)
def test_one_bad_action_stops_the_whole_step(env_id):
    envs, control = ecogym.make_vec(env_id, 4), ecogym.make_vec(env_id, 4)
    envs.reset(seed=0), control.reset(seed=0)
    (good,) = draw_actions(envs.action_space, 1)
    bad = good.copy()
    bad[-1] = np.nan if bad.dtype.kind == "f" else -1
    for actions in (bad, good[:3], good[None]):
        with pytest.raises(ecogym.EcogymError):
            envs.step(actions)
    assert data_equivalence(envs.step(good), control.step(good), exact=True)


@pytest.mark.parametrize("env_id", SINGLE)
def test_without_autoreset_an_ended_episode_must_be_reset(env_id):
    envs = ecogym.make_vec(env_id, 2, autoreset_mode="disabled", max_episode_steps=1)
    envs.reset()
    envs.step(envs.action_space.sample())
    envs.reset(options=(first_only := {"reset_mask": [True, False]}))
    assert first_only == {"reset_mask": [True, False]}
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(envs.action_space.sample())


@pytest.mark.slow
@pytest.mark.parametrize("env_id", SINGLE)
@pytest.mark.parametrize("vectorization", [None, "sync"])
def test_every_autoreset_mode_works_and_changes_no_class(env_id, vectorization):
    kind = type(ecogym.make(env_id))
    spellings = dict(zip(["NextStep", "same_step", "disabled"], AutoresetMode, strict=True))
    made = [
        ecogym.make_vec(
            env_id, 2, vectorization_mode=vectorization, autoreset_mode=it, max_episode_steps=1
        )
        for it in spellings
    ]
    gymnasium.make_vec(env_id, vectorization_mode=vectorization)
    assert "autoreset_mode" not in kind.metadata
    for envs, mode in zip(made, spellings.values(), strict=True):
        assert envs.metadata["autoreset_mode"] == mode
        envs.reset(seed=0)
        info = envs.step(envs.action_space.sample())[4]
        assert ("final_obs" in info) == (mode == AutoresetMode.SAME_STEP)
    for wrong in ("same", 1):
        with pytest.raises(ecogym.EcogymError, match="Unknown autoreset_mode"):
            ecogym.make_vec(env_id, vectorization_mode=vectorization, autoreset_mode=wrong)


def test_a_loop_over_single_envs_takes_wrappers_and_runs_in_processes():
    def stretched(env):
        return gymnasium.wrappers.RescaleAction(env, np.float32(-4), np.float32(4))

    results = []
    for mode, wrappers in (("sync", []), ("sync", [stretched]), ("async", [stretched])):
        options = {"vectorization_mode": mode, "wrappers": wrappers, "autoreset_mode": "same_step"}
        envs = ecogym.make_vec("RabbitSteering-v0", 2, **options)
        envs.reset(seed=np.int64(7))
        results.append(envs.step(envs.action_space.high / 2)[0].tolist())
        envs.close()
    assert results[0] == results[1] == results[2]


@pytest.mark.parametrize("env_id", SINGLE)
@pytest.mark.parametrize("mode", [None, "sync", "async"])
def test_an_impossible_number_of_envs_is_refused(env_id, mode):
    for count in (0, 2.5, 2**20 + 1):
        with pytest.raises(ecogym.EcogymError, match="num_envs must be a whole number"):
            ecogym.make_vec(env_id, count, vectorization_mode=mode)


def test_threads_do_not_change_the_result():
    batches = [ecogym.make_vec(ANIMALS[0], 1024, threads=n, **brief(ANIMALS[0])) for n in (1, 2)]
    assert data_equivalence(*(envs.reset(seed=0) for envs in batches), exact=True)
    for actions in draw_actions(batches[0].action_space, 25):
        assert data_equivalence(*(envs.step(actions)[:4] for envs in batches), exact=True)


def test_gymnasiums_own_vector_wrappers_work():
    envs = gymnasium.make_vec("ecogym:RabbitPriority-v0", 4, **brief(ANIMALS[0]))
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    envs = gymnasium.wrappers.vector.DictInfoToList(envs)
    envs.reset(seed=0)
    infos = [
        info for _ in range(80) for info in envs.step(np.zeros(4, int))[4] if "episode" in info
    ]
    assert len(infos) >= 4
    assert all(info["cause"] or info["is_success"] for info in infos)


@pytest.mark.parametrize("env_id", NATIVE)
def test_a_step_limit_may_be_any_size(env_id):
    envs = ecogym.make_vec(env_id, WORLDS, max_episode_steps=10**20)
    envs.reset(seed=0)
    assert not envs.step(envs.action_space.sample())[3].any()
