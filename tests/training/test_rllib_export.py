"""RLlib's modules as policy files. Nothing here starts Ray."""

import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import torch
from ray.rllib.algorithms.dqn import DQNConfig
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.algorithms.ppo.torch.default_ppo_torch_rl_module import DefaultPPOTorchRLModule
from ray.rllib.algorithms.sac import SACConfig
from ray.rllib.connectors.env_to_module import MeanStdFilter
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner

import ecogym
from ecogym.envs.registry import MULTI_AGENT, env_ids
from ecogym.training import configure_rllib
from ecogym.training.rllib.modules import Moments, NormalisingPPOModule

WITHOUT_TORCH = """
import pathlib, sys
sys.modules["torch"] = sys.modules["ray"] = None
import numpy as np, ecogym
for path in pathlib.Path(sys.argv[1]).glob("*.safetensors"):
    outputs = ecogym.load_policy(path).outputs(np.load(path.with_suffix(".in.npy")))
    np.save(path.with_suffix(".out.npy"), outputs)
"""


def env_and_spaces(env_id):
    if env_id in MULTI_AGENT:
        env = ecogym.make_parallel(env_id)
        return env, env.observation_space("rabbit_0"), env.action_space("rabbit_0")
    env = ecogym.make(env_id)
    return env, env.observation_space, env.action_space


def module_for(config, observation_space, action_space, module_class=None, **model):
    torch.manual_seed(0)
    config.rl_module(model_config={"fcnet_hiddens": [16, 16], **model})
    spec = config.get_default_rl_module_spec()
    return (module_class or spec.module_class)(
        observation_space=observation_space,
        action_space=action_space,
        model_config=config.model_config,
    )


def raw_observations(space):
    rows = np.random.default_rng(0).uniform(space.low, space.high, (1000, *space.shape))
    return rows.astype(np.float32)


@torch.no_grad()
def inferred(module, observations):
    return module.forward_inference({"obs": torch.as_tensor(observations)})


@pytest.mark.slow
def test_exports_match_within_1e_5_in_a_process_without_torch(tmp_path):
    expected = {}
    for env_id in env_ids():
        env, *spaces = env_and_spaces(env_id)
        observations = raw_observations(spaces[0])
        free = {"free_log_std": not env.layout.discrete}
        normalising = module_for(PPOConfig(), *spaces, NormalisingPPOModule, **free)
        narrow = 0.4 + 0.05 * observations  # so that the raw ones are also clipped
        narrow[:, 0] = 1.0
        normalising.forward_train({"obs": torch.as_tensor(narrow)})
        assert normalising.moments.mean[0] == 1.0
        modules = {
            "plain": module_for(PPOConfig(), *spaces),
            "shared": module_for(PPOConfig(), *spaces, vf_share_layers=True),
            "normalising": normalising,
        }
        for kind, module in modules.items():
            path = tmp_path / f"{env_id}-{kind}.safetensors"
            ecogym.as_policy(module, env).save(path)
            np.save(path.with_suffix(".in.npy"), observations)
            outputs = inferred(module, observations)["action_dist_inputs"]
            expected[path] = outputs[:, : len(env.layout.actions)].numpy()
        env.close()

    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, tmp_path], check=True)
    for path, outputs in expected.items():
        np.testing.assert_allclose(np.load(path.with_suffix(".out.npy")), outputs, 0, 1e-5)


@pytest.mark.parametrize("dueling", [True, False])
def test_dqn_makes_the_same_choices(dueling):
    env, *spaces = env_and_spaces("RabbitPriority-v0")
    module = module_for(DQNConfig().training(dueling=dueling), *spaces)
    observations = 20 * raw_observations(spaces[0]) - 10
    choices = inferred(module, observations)["actions"].numpy()
    assert len(set(choices)) > 1
    np.testing.assert_array_equal(ecogym.as_policy(module, env).act(observations), choices)


def test_sac_gives_its_squashed_mean():
    env, *spaces = env_and_spaces("RabbitSteering-v0")
    module, observations = module_for(SACConfig(), *spaces), raw_observations(spaces[0])
    means = inferred(module, observations)["action_dist_inputs"][:, :2].tanh()
    np.testing.assert_allclose(ecogym.as_policy(module, env).act(observations), means, 0, 1e-5)


def test_moments_are_those_of_all_rows_so_far():
    rows = torch.as_tensor(np.random.default_rng(0).normal(size=(500, 3)).cumsum(0)).float()
    moments = Moments(3)
    for part in rows.split([1, 199, 300]):
        moments.update(part)
    np.testing.assert_allclose(moments.mean, rows.mean(0), 1e-4)
    np.testing.assert_allclose(moments.variance, rows.var(0, correction=0), 1e-4)


@pytest.mark.parametrize(
    ("model", "message"),
    [({"use_lstm": True}, "recurrent"), ({"fcnet_activation": "swish"}, "not SiLU")],
)
def test_a_network_that_the_file_cannot_hold_is_refused(model, message):
    env, *spaces = env_and_spaces("RabbitPriority-v0")
    with pytest.raises(ecogym.EcogymError, match=message):
        ecogym.as_policy(module_for(PPOConfig(), *spaces, **model), env)


def test_a_module_without_its_filter_is_refused():
    env, _, actions = env_and_spaces("RabbitPriority-v0")
    filtered = gymnasium.spaces.Box(-10, 10, (6,))
    with pytest.raises(ecogym.EcogymError, match="Give as_policy the algorithm"):
        ecogym.as_policy(module_for(PPOConfig(), filtered, actions), env)


def test_another_layout_is_refused():
    module = module_for(PPOConfig(), *env_and_spaces("RabbitPriority-v0")[1:])
    for env in (
        ecogym.make("RabbitSteering-v0"),
        ecogym.make("RabbitPriority-v0", observation="rich"),
    ):
        with pytest.raises(ecogym.EcogymError, match=env.layout.name):
            ecogym.as_policy(module, env)


def runners_module(config, **runners):
    config = config.env_runners(num_env_runners=0, **runners)
    config.rl_module(model_config={"fcnet_hiddens": [8]})
    return (config.env_runner_cls or SingleAgentEnvRunner)(config=config).module


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ["AntForage-v0", "CreatureRun-v0"])
def test_a_module_from_behind_a_filter_is_refused_whatever_its_bounds(env_id, monkeypatch):
    monkeypatch.setattr("ray._private.auto_init_hook.enable_auto_connect", False)
    env, filtering = ecogym.make(env_id), {"env_to_module_connector": lambda *_: MeanStdFilter()}
    for config in (PPOConfig().environment(env_id), configure_rllib(PPOConfig(), env_id)):
        with pytest.raises(ecogym.EcogymError, match="Give as_policy the algorithm"):
            ecogym.as_policy(runners_module(config, **filtering), env)
    module = runners_module(configure_rllib(PPOConfig(), env_id))
    observations = raw_observations(env.observation_space)
    means = inferred(module, observations)["action_dist_inputs"][:, : len(env.layout.actions)]
    np.testing.assert_allclose(ecogym.as_policy(module, env).outputs(observations), means, 0, 1e-5)


def test_a_module_that_does_more_than_its_layers_is_refused():
    class Doubling(DefaultPPOTorchRLModule):
        def _forward(self, batch, **options):
            return super()._forward({"obs": 2 * batch["obs"]}, **options)

    env, *spaces = env_and_spaces("RabbitPriority-v0")
    with pytest.raises(ecogym.EcogymError, match="its own outputs differ"):
        ecogym.as_policy(module_for(PPOConfig(), *spaces, Doubling), env)


def test_a_wrapped_env_is_refused():
    env, *spaces = env_and_spaces("RabbitPriority-v0")
    wrapped = gymnasium.wrappers.TransformObservation(env, np.sqrt, None)
    with pytest.raises(ecogym.EcogymError, match="The wrapper TransformObservation"):
        ecogym.as_policy(module_for(PPOConfig(), *spaces), wrapped)


@pytest.mark.parametrize(
    "path",
    [
        "arenas.arena.Arena",
        "arenas.curriculum.Curriculum",
        "training.rllib_curriculum._set_arenas",
        "training.rllib_envs.MultiAgentEcosystem",
        "training.rllib_envs.module_of",
        "training.rllib_modules.NormalisingPPOModule",
        "training.rllib_runners.ArenaRunner",
        "training.rllib_runners.EcosystemRunner",
        "training.sb3_envs.HerdVecEnv",
    ],
)
def test_what_checkpoints_and_programs_of_release_0_1_name_is_still_found(path):
    module, _, name = f"ecogym.{path}".rpartition(".")
    found = pickle.loads(f"c{module}\n{name}\n.".encode())
    assert found is getattr(sys.modules[found.__module__], name)
