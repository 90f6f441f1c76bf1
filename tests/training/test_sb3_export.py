"""Whatever `as_policy` accepts of SB3 acts as the model does, and the rest is refused."""

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import DQN, PPO, SAC, TD3
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecCheckNan,
    VecEnvWrapper,
    VecMonitor,
    VecNormalize,
)
from torch import nn

import ecogym
from ecogym import EcogymError, as_policy

RABBIT, STEERING, CREATURE = "RabbitPriority-v0", "RabbitSteering-v0", "CreatureRun-v0"


def trained(algorithm, env, policy="MlpPolicy", **network):
    on_policy = algorithm in (PPO, MaskablePPO)
    settings = {"n_steps": 16, "n_epochs": 1} if on_policy else {"buffer_size": 64}
    network = {"net_arch": [8]} | network
    model = algorithm(policy, env, batch_size=16, seed=0, policy_kwargs=network, **settings)
    return model.learn(32)


def assert_acts_alike(policy, model, scaler=None):
    shape = (300, *model.observation_space.shape)
    raw = np.random.default_rng(1).random(shape, np.float32)
    expected = model.predict(scaler.normalize_obs(raw) if scaler else raw, deterministic=True)[0]
    np.testing.assert_allclose(policy.act(raw), expected, 0, 1e-4)


@pytest.mark.parametrize(
    ("algorithm", "env_id"),
    [(PPO, RABBIT), (DQN, RABBIT), (SAC, STEERING), (PPO, CREATURE), (SAC, CREATURE)],
)
def test_a_loaded_model_needs_the_statistics_that_it_was_trained_with(algorithm, env_id, tmp_path):
    def bare():
        return ecogym.make_sb3(env_id, 1)

    envs = VecNormalize(bare())
    trained(algorithm, envs).save(tmp_path / "scaled")
    envs.save(tmp_path / "statistics")
    model = algorithm.load(tmp_path / "scaled")
    used = VecNormalize(bare())
    used.reset()
    for env in (ecogym.make(env_id), VecNormalize(bare(), training=False), used):
        with pytest.raises(EcogymError, match=r"VecNormalize\.load"):
            as_policy(model, env)
    with pytest.raises(EcogymError, match=r"VecNormalize\.load"):
        as_policy(algorithm.load(tmp_path / "scaled", VecNormalize(bare())))
    loaded = VecNormalize.load(tmp_path / "statistics", bare())
    np.testing.assert_allclose(as_policy(model, loaded).centre, envs.obs_rms.mean, 1e-6)

    trained(algorithm, bare()).save(tmp_path / "plain")
    model = algorithm.load(tmp_path / "plain")
    assert_acts_alike(as_policy(model, ecogym.make(env_id)), model)
    if env_id != CREATURE:
        assert_acts_alike(as_policy(model, ecogym.make(env_id).layout), model)


def test_a_loaded_model_whose_scaler_took_rewards_only(tmp_path):
    envs = VecNormalize(ecogym.make_sb3(RABBIT, 2), norm_obs=False)
    trained(PPO, envs).save(tmp_path / "model")
    model = PPO.load(tmp_path / "model")
    assert_acts_alike(as_policy(model, envs), model)


def test_a_fresh_vec_normalize_never_replaces_the_trained_one():
    envs, fresh = (VecNormalize(ecogym.make_sb3(STEERING, 2)) for _ in range(2))
    model = trained(PPO, envs)
    assert_acts_alike(as_policy(model, fresh), model, envs)
    with pytest.raises(EcogymError, match="trained without VecNormalize"):
        as_policy(trained(PPO, ecogym.make_sb3(STEERING, 2)), envs)
    with pytest.raises(EcogymError, match="has two"):
        as_policy(trained(PPO, VecNormalize(fresh)))


def policy_with(forward):
    class Extractor(nn.Module):
        latent_dim_pi = latent_dim_vf = 8

        def __init__(self, width):
            super().__init__()
            relu = nn.ReLU()
            self.policy_net = nn.Sequential(nn.Linear(width, 8), relu, nn.Linear(8, 8), relu)

        def forward(self, features):
            return (self.forward_actor(features),) * 2

        def forward_actor(self, features):
            return forward(self.policy_net, features)

        forward_critic = forward_actor

    class Custom(ActorCriticPolicy):
        def _build_mlp_extractor(self):
            self.mlp_extractor = Extractor(self.features_dim)

    return Custom


@pytest.mark.parametrize("env_id", [RABBIT, STEERING])
def test_a_relu_that_is_used_twice_is_kept(env_id):
    model = trained(PPO, ecogym.make(env_id), policy_with(lambda net, rows: net(rows)))
    policy = as_policy(model)
    assert [layer.activation for layer in policy.layers] == ["relu", "relu", "linear"]
    assert_acts_alike(policy, model)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "forward"),
    [
        (RABBIT, lambda net, rows: net(rows) + net[0](rows)),
        (STEERING, lambda net, rows: 1.05 * net(rows)),
    ],
    ids=["skip connection", "scale"],
)
def test_a_network_that_does_more_than_its_layers_becomes_a_graph(env_id, forward):
    policy = as_policy(model := trained(PPO, ecogym.make(env_id), policy_with(forward)))
    assert policy.graph
    assert_acts_alike(policy, model)


def test_an_export_leaves_the_model_and_its_random_numbers_alone():
    model = trained(PPO, ecogym.make(STEERING))
    model.policy.set_training_mode(True)
    before = torch.get_rng_state()
    as_policy(model)
    assert model.policy.training
    assert torch.equal(torch.get_rng_state(), before)


class Rescaled(VecEnvWrapper):
    def reset(self):
        return 2 * self.venv.reset() - 1

    def step_wait(self):
        observations, *others = self.venv.step_wait()
        return 2 * observations - 1, *others


class Mirrored(gymnasium.Wrapper):
    def step(self, action):
        return self.env.step(-action)


class Halved(gymnasium.ObservationWrapper):
    def observation(self, observation):
        return observation / 2


class Doubled(gymnasium.RewardWrapper):
    def reward(self, reward):
        return 2 * reward


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("Rescaled", lambda: VecMonitor(Rescaled(ecogym.make_sb3(STEERING, 2)))),
        ("Halved", lambda: ecogym.make_sb3(CREATURE, 1, wrappers=[Halved])),
        ("Mirrored", lambda: Mirrored(ecogym.make(STEERING))),
    ],
)
@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
def test_a_wrapper_that_may_change_observations_or_actions_is_refused(name, make):
    model = trained(PPO, env := make())
    bare = ecogym.make(CREATURE if name == "Halved" else STEERING)
    for arguments in ((model,), (model, bare), (model.policy, env)):
        with pytest.raises(EcogymError, match=f"The wrapper {name} "):
            as_policy(*arguments)


def test_a_loaded_model_that_saw_other_observations_is_refused(tmp_path):
    trained(PPO, Rescaled(ecogym.make_sb3(RABBIT, 2))).save(tmp_path / "model")
    with pytest.raises(EcogymError, match="a wrapper had changed"):
        as_policy(PPO.load(tmp_path / "model"), ecogym.make(RABBIT))


def test_harmless_wrappers_are_accepted():
    single = Monitor(Doubled(ecogym.make(STEERING, max_episode_steps=9)))
    envs = VecCheckNan(
        DummyVecEnv([lambda: gymnasium.wrappers.RecordEpisodeStatistics(single, stats_key="own")])
    )
    policy = as_policy(model := trained(PPO, envs))
    assert_acts_alike(policy, model)
    assert policy.card == {"reward": "custom"}


@pytest.mark.slow
def test_wrappers_in_other_processes_are_seen():
    def plain():
        return Monitor(ecogym.make(STEERING, max_episode_steps=9))

    def wrapped():
        return gymnasium.wrappers.TransformAction(plain(), np.negative, None)

    for make in (plain, wrapped):
        envs = SubprocVecEnv([make], "forkserver")
        model = PPO("MlpPolicy", envs)
        if make is plain:
            assert_acts_alike(as_policy(model), model)
        else:
            with pytest.raises(EcogymError, match="The wrapper TransformAction "):
                as_policy(model)
        envs.close()


def test_a_subclass_of_the_maskable_policy_keeps_its_masks():
    class Mine(MaskableActorCriticPolicy):
        pass

    policy = as_policy(trained(MaskablePPO, ecogym.make(RABBIT), Mine))
    assert policy.act(np.zeros((5, 6)), np.eye(5)).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("algorithm", "env_id"), [(PPO, RABBIT), (DQN, RABBIT), (TD3, STEERING)])
def test_a_models_policy_exports_as_the_model_does(algorithm, env_id):
    envs = VecNormalize(ecogym.make_sb3(env_id, 2))
    model = trained(algorithm, envs)
    assert_acts_alike(as_policy(model.policy, envs), model, envs)
    with pytest.raises(EcogymError, match="needs the ecogym environment"):
        as_policy(model.policy)


def test_sac_with_state_dependent_noise_keeps_the_limit_on_its_mean():
    model = SAC("MlpPolicy", ecogym.make(STEERING), use_sde=True, buffer_size=8, seed=0)
    with torch.no_grad():
        model.actor.mu[0].weight *= 200
        model.actor.mu[0].bias[:] = torch.tensor([9.0, -9.0])
    policy = as_policy(model)
    assert_acts_alike(policy, model)
    assert np.abs(policy.act(np.eye(14))).max() == pytest.approx(np.tanh(2))


@pytest.mark.parametrize("env_id", [RABBIT, "EcosystemPriority-v0"])
@pytest.mark.parametrize(
    ("reward", "recorded"),
    [
        (" Thrive", "thrive"),
        ("offspring", "offspring"),
        ({"eaten": 2}, {"eaten": 2.0}),
        (lambda outcomes: outcomes.eaten, "custom"),
    ],
)
def test_the_card_has_the_reward_of_the_env_that_it_trained_in(env_id, reward, recorded):
    model = PPO("MlpPolicy", ecogym.make_sb3(env_id, 2, reward=reward))
    assert as_policy(model, ecogym.make(RABBIT)).card == {"reward": recorded}


@pytest.mark.parametrize("reward", ["classic", "thrive"])
def test_an_export_that_dies_out_under_the_papers_reward_gets_advice(reward, tmp_path):
    model = PPO("MlpPolicy", ecogym.make(RABBIT, reward=reward))
    with torch.no_grad():
        model.policy.action_net.bias[0] = 100  # it only wanders
    as_policy(model).save(path := tmp_path / "rabbit.safetensors")
    world = ecogym.Scenario.load("meadow").scaled(area=0.02)
    report = ecogym.evaluate(ecogym.load_policy(path), [], on=world, seeds=1, duration="1h")
    assert report.scores["ppo"]["survived"].mean == 0
    assert ('Try training with reward="thrive"' in str(report)) == (reward == "classic")
