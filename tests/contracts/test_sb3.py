import functools
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest
import torch
from ids import ANIMALS, DOOMED, ECOSYSTEMS, HECTIC, SINGLE, brief, draw_actions, scripted_for
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import ecogym
from ecogym.envs.registry import SINGLE_AGENT
from ecogym.seeds import evaluation_seed, training_seed
from ecogym.training import CurriculumCallback

ON_POLICY, OFF_POLICY = {"n_steps": 16, "batch_size": 32}, {"learning_starts": 32, "batch_size": 16}


def options_for(env_id):
    return {"scenario": HECTIC, "duration": 30} if env_id in ECOSYSTEMS else brief(env_id)


@pytest.mark.slow
@pytest.mark.parametrize("env_id", SINGLE + ECOSYSTEMS)
def test_stock_algorithms_train_and_export_on_every_id(env_id):
    envs = ecogym.make_sb3(env_id, 4, **options_for(env_id))
    kinds = {PPO: ON_POLICY} | (
        {MaskablePPO: ON_POLICY, DQN: OFF_POLICY} if envs.layout.discrete else {SAC: OFF_POLICY}
    )
    for algorithm, settings in kinds.items():
        model = algorithm("MlpPolicy", envs, seed=0, policy_kwargs={"net_arch": [8]}, **settings)
        if env_id in ECOSYSTEMS:
            envs.share(model)
        before = model.policy.parameters_to_vector()
        model.learn(64)
        assert (model.policy.parameters_to_vector() != before).any()
        observations = envs.reset()
        expected = model.predict(observations, deterministic=True)[0]
        assert ecogym.as_policy(model, envs).act(observations) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("env_id", SINGLE_AGENT)
def test_the_vec_env_resets_within_the_step_as_the_single_env_would(env_id):
    options = brief(env_id) | {"max_episode_steps": 18}
    envs, single = ecogym.make_sb3(env_id, 2, **options), ecogym.make(env_id, **options)
    envs.seed(7)
    assert envs.reset()[1].tolist() == single.reset(seed=training_seed(7, 1))[0].tolist()
    rewards, episodes = [], 0
    for action in draw_actions(single.action_space, 60):
        observations, _, done, infos = envs.step(np.array([action, action]))
        observation, reward, terminated, truncated, _ = single.step(action)
        rewards.append(reward)
        assert done[1] == (terminated or truncated)
        if done[1]:
            assert infos[1]["terminal_observation"].tolist() == observation.tolist()
            assert infos[1]["TimeLimit.truncated"] == (not terminated)
            assert infos[1]["episode"] == {"r": pytest.approx(sum(rewards)), "l": len(rewards)}
            observation, rewards, episodes = single.reset()[0], [], episodes + 1
        assert observations[1].tolist() == observation.tolist()
    assert episodes >= 3


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ECOSYSTEMS)
@pytest.mark.parametrize("scenario", [HECTIC, DOOMED], ids=["breeding", "all die at once"])
@pytest.mark.parametrize("seats", [1, 8])
def test_every_seat_holds_a_living_animal_and_no_return_spans_two_lives(env_id, scenario, seats):
    """Each of three worlds is followed by a `Herd` of its seed, which gives the same actions."""
    options = {"scenario": scenario, "reward": "offspring", "duration": 30}
    envs = ecogym.make_sb3(env_id, 3 * seats, num_worlds=3, **options)
    envs.seed(0)
    observations, script, ends, rewarded = envs.reset(), scripted_for(envs), [], 0
    herds = [ecogym.make_parallel(env_id, **options).herd for _ in range(3)]
    batches = [it.reset(training_seed(0, number)) for number, it in enumerate(herds)]
    for _ in range(150):
        seated = envs.source.seats.ids.copy()
        observations, rewards, done, infos = envs.step(script(observations))
        for number, herd in enumerate(herds):
            last = batches[number]
            assert len(set(seated[number]) & set(last.ids[last.living])) == seats
            batch = herd.step(script(last.observations[last.living]))
            is_new = envs.source.worlds.tables.sites["tick"][number] == 0
            batches[number] = herd.reset() if is_new else batch
            for seat, animal in enumerate(seated[number], number * seats):
                [row] = np.flatnonzero(batch.ids == animal)
                assert rewards[seat] == batch.rewards[row]
                assert done[seat] == (is_new or batch.terminated[row])
                seen = infos[seat].get("terminal_observation", observations[seat])
                assert np.array_equal(seen, batch.observations[row])
                if done[seat]:
                    assert infos[seat]["TimeLimit.truncated"] != batch.terminated[row]
                    ends.append(batch.terminated[row])
        rewarded += rewards.sum()
    assert set(ends) == ({True} if scenario is DOOMED else {True, False})
    assert rewarded or scenario is DOOMED


@pytest.mark.slow
def test_a_curriculum_widens_the_ranges_of_many_worlds():
    envs = ecogym.make_sb3(ECOSYSTEMS[0], 8, num_worlds=4, scenario=HECTIC, duration=10)
    pace = {"stages": 2, "episodes": 4, "success": 0.1}
    curriculum = ecogym.Curriculum("classic", {"terrain.depth": (100, 120)}, **pace)
    PPO("MlpPolicy", envs, seed=0, **ON_POLICY).learn(2000, CurriculumCallback(curriculum))
    depths = {it.terrain.depth for it in envs.source.worlds.scenarios}
    assert (curriculum.stage, len(depths)) == (2, 4)
    assert min(depths) >= 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_worlds": 3}, "num_envs, 64, must be a multiple of num_worlds, 3"),
        ({}, "With 60 founders, num_envs must be"),
        ({"seats": {"rabbit": 8}}, "Give num_envs and species"),
    ],
)
def test_seats_that_cannot_be_filled_are_refused(options, message):
    with pytest.raises(ecogym.EcogymError, match=message):
        ecogym.make_sb3(ECOSYSTEMS[0], 64, scenario="glade", **options)


def test_neighbouring_training_seeds_share_no_world_with_each_other_or_with_evaluation():
    def worlds(seed):
        envs = ecogym.make_sb3(ANIMALS[0], 64, max_episode_steps=1)
        PPO("MlpPolicy", envs, seed=seed)
        envs.reset()
        found = set()
        for _ in range(5):
            found |= set(envs.source.arenas.worlds.tables.sites["seed"].tolist())
            envs.step(np.zeros(64, int))
        return found

    judged = ecogym.make_vec(ANIMALS[0], 1000)
    judged.reset(seed=evaluation_seed(0))
    every = [worlds(0), worlds(1), set(judged.arenas.worlds.tables.sites["seed"].tolist())]
    assert len(set.union(*every)) == 320 + 320 + 1000


def test_a_masked_export_respects_masks_in_every_place_where_it_acts(tmp_path):
    env = ecogym.make(ANIMALS[0])
    model = MaskablePPO("MlpPolicy", env, seed=0, **ON_POLICY).learn(32)
    with torch.no_grad():
        model.policy.action_net.bias[:] = torch.tensor([0.0, 20, 30, 40, 50])
    ecogym.as_policy(model, env).save(tmp_path / "masked.safetensors")
    policy = ecogym.load_policy(tmp_path / "masked.safetensors")
    masks = np.random.default_rng(0).random((200, 5)) < 0.4
    masks[:, 0] = True
    assert policy.act(np.zeros((200, 6)), masks).tolist() == [
        np.flatnonzero(it)[-1] for it in masks
    ]
    # Unmasked, it would always ask to flee, and never eat.
    assert (
        ecogym.evaluate(policy, [], on=ANIMALS[0], seeds=30).scores["maskableppo"]["success"].mean
        > 0.5
    )
    sim = ecogym.Simulation(HECTIC, deciders={"rabbit": policy})
    sim.run(20)
    assert sim.statistics()["species"]["rabbit"]["energy"]["eaten"] > 0


@pytest.mark.slow
def test_exports_match_within_1e_5_with_normalisation_in_a_process_without_torch(tmp_path):
    cases = [(PPO, 0), (A2C, 0), (DQN, 0), (PPO, 1), (SAC, 1), (TD3, 1)]
    for number, (algorithm, steers) in enumerate(cases):
        native = ecogym.make_sb3(ANIMALS[steers], 8, observation="rich", **brief(ANIMALS[0]))
        envs = VecNormalize(native, clip_obs=3)
        settings = ON_POLICY if algorithm is PPO else {} if algorithm is A2C else OFF_POLICY
        model = algorithm("MlpPolicy", envs, seed=0, **settings).learn(128)
        raw = np.concatenate(
            [native.step(actions)[0] for actions in draw_actions(native.source.action_space, 125)]
        )
        scaled = envs.normalize_obs(raw)
        with torch.no_grad():
            if steers:
                expected = model.predict(scaled, deterministic=True)[0]
            elif algorithm is DQN:
                expected = model.q_net(torch.tensor(scaled))
            else:
                expected = model.policy.action_net(
                    model.policy.mlp_extractor(torch.tensor(scaled))[0]
                )
        ecogym.as_policy(model, envs).save(tmp_path / f"{number}.safetensors")
        np.savez(tmp_path / f"{number}.npz", raw=raw, expected=expected)
    code = f"""
import sys, numpy as np, ecogym
for number in range({len(cases)}):
    policy, data = ecogym.load_policy(f"{{number}}.safetensors"), np.load(f"{{number}}.npz")
    found = policy.outputs(data["raw"]) if policy.layout.discrete else policy.act(data["raw"])
    print(len(found), np.abs(found - data["expected"]).max())
assert "torch" not in sys.modules
"""
    lines = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    ).splitlines()
    assert [(int(line.split()[0]), float(line.split()[1]) < 1e-5) for line in lines] == [
        (1000, True)
    ] * 6


@pytest.mark.parametrize("env_id", SINGLE_AGENT)
def test_infos_are_those_of_a_dummy_vec_env(env_id):
    options = brief(env_id) | {"max_episode_steps": 5}
    envs, single = ecogym.make_sb3(env_id, 2, **options), ecogym.make(env_id, **options)
    envs.seed(7)
    envs.reset()
    first = single.reset(seed=training_seed(7, 1))[1]
    for action in draw_actions(single.action_space, 12):
        np.testing.assert_equal(envs.reset_infos[1].get("action_mask"), first.get("action_mask"))
        _, _, done, infos = envs.step(np.array([action, action]))
        info = single.step(action)[-1]
        assert infos[1]["reward_terms"] == pytest.approx(info["reward_terms"])
        np.testing.assert_equal(infos[1].get("action_mask"), info.get("action_mask"))
        if done[1]:
            assert info.keys() <= infos[1].keys()
            first = single.reset()[1]


@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_seats_give_reward_terms_masks_and_frames(env_id):
    envs = ecogym.make_sb3(env_id, 4, render_mode="rgb_array", **options_for(env_id))
    envs.seed(0)
    observations, frames = envs.reset(), [envs.render()]
    for _ in range(10):
        observations, rewards, done, infos = envs.step(scripted_for(envs)(observations))
        assert [sum(it["reward_terms"].values()) for it in infos] == pytest.approx(rewards)
        for seat, mask in enumerate(envs.env_method("action_masks") * envs.layout.discrete):
            info = envs.reset_infos[seat] if done[seat] else infos[seat]
            assert info["action_mask"].tolist() == mask.tolist()
    frames.append(envs.render())
    assert [(it.ndim, it.dtype) for it in frames] == [(3, np.uint8)] * 2
    assert (frames[0] != frames[1]).any()
    np.testing.assert_array_equal(envs.get_images()[3], frames[1])


def test_a_call_for_some_envs_never_changes_the_others():
    envs = ecogym.make_sb3(ANIMALS[0], 4)
    before = envs.source.arenas.arena
    with pytest.raises(ecogym.EcogymError, match="all 4 envs"):
        envs.env_method("set_arena", {"energy": 1.0}, indices=[0])
    with pytest.raises(ecogym.EcogymError, match="all 4 envs"):
        envs.set_attr("max_episode_steps", 1, indices=0)
    assert envs.env_method("set_arena", {"energy": 1.0}, indices=[]) == []
    assert (envs.source.arenas.arena, envs.source.max_episode_steps) == (before, None)
    with pytest.raises(ecogym.EcogymError, match="does not take the options"):
        envs.set_options({"energy": 1.0})

    looped = ecogym.make_sb3(ANIMALS[0], 3, vectorization_mode="sync")
    looped.env_method("set_arena", {"energy": 1.0}, indices=[0])
    assert [it.arena == before for it in looped.get_attr("arenas")] == [False, True, True]
    creatures = ecogym.make_sb3("CreatureRun-v0", 3)
    creatures.set_attr("max_steps", 1, indices=np.int64(1))
    creatures.reset()
    actions = np.zeros((3, *creatures.action_space.shape))
    assert creatures.step(actions)[2].tolist() == [False, True, False]


def test_a_shared_recurrent_model_has_a_memory_for_each_animal_without_a_seat():
    envs = ecogym.make_sb3(ECOSYSTEMS[1], 2, scenario=HECTIC, duration=6)
    network = {"lstm_hidden_size": 4, "net_arch": []}
    model = RecurrentPPO("MlpLstmPolicy", envs, seed=0, policy_kwargs=network)
    model.predict = functools.partial(model.predict, deterministic=True)
    envs.share(model)
    shared, lives, worlds = envs.source.stand_in, defaultdict(list), []

    def spy(animals):
        worlds.append(int(envs.source.worlds.tables.sites["seed"][0]))
        actions = shared(animals)
        for animal, *step in zip(animals.ids, animals.observations, actions, strict=True):
            lives[worlds[-1], animal].append(step)
        return actions

    envs.source.stand_in = spy
    envs.reset()
    for _ in range(HECTIC.ticks_in(6) + 3):
        envs.step(np.zeros((2, 2)))
    assert worlds[0] != worlds[-1]
    assert max(map(len, lives.values())) >= 3
    for life in list(lives.values())[::5]:
        memory = None
        for observation, action in life:
            expected, memory = model.predict(observation, memory)
            np.testing.assert_allclose(action, expected, 1e-3, 1e-7)


def test_a_model_behind_an_unknown_wrapper_is_not_shared():
    envs = ecogym.make_sb3(ECOSYSTEMS[0], 2, scenario=HECTIC)
    with pytest.raises(ecogym.EcogymError, match="The wrapper VecFrameStack"):
        envs.share(PPO("MlpPolicy", VecFrameStack(envs, 2)))
