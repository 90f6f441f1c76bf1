"""RLlib's modules as policy files. Nothing here starts Ray."""

import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import torch
import tree
from ray.rllib.algorithms.dqn import DQNConfig
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.algorithms.sac import SACConfig
from ray.rllib.connectors.env_to_module import MeanStdFilter
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from scipy import stats

import ecogym
from ecogym.envs.registry import GYMNASIUM, MULTI_AGENT, SINGLE_AGENT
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
    if env_id not in GYMNASIUM:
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
    for env_id in [*SINGLE_AGENT, *MULTI_AGENT, "Hunt-v0", "Alarm-v0"]:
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


class Custom(TorchRLModule):
    """Its first state is not zero, and it chooses its actions itself."""

    def setup(self):
        self.cell, self.head = torch.nn.GRUCell(6, 7), torch.nn.Linear(7, 5)
        self.head.weight.data *= 10

    def get_initial_state(self):
        return {"h": np.linspace(-1, 1, 7, dtype=np.float32)}

    def _forward(self, batch, **options):
        hidden = self.cell(batch["obs"][:, 0], batch["state_in"]["h"])
        return {"actions": self.head(hidden).argmax(1)[:, None], "state_out": {"h": hidden}}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "kind", "memory_size"),
    [("RabbitSteering-v0", NormalisingPPOModule, 16), ("RabbitPriority-v0", Custom, 7)],
)
@torch.no_grad()
def test_a_recurrent_module_acts_as_it_did_for_200_steps(env_id, kind, memory_size):
    env, *spaces = env_and_spaces(env_id)
    lstm = {"use_lstm": True, "lstm_cell_size": 8, "fcnet_activation": "swish"}
    module, steps = module_for(PPOConfig(), *spaces, kind, **lstm), raw_observations(spaces[0])
    steps = torch.as_tensor(steps).reshape(200, 5, 1, -1)
    state = tree.map_structure(
        lambda it: torch.as_tensor(np.stack([it] * 5)), module.get_initial_state()
    )
    if kind is NormalisingPPOModule:
        is_real = torch.tensor([[True, True, False]] * 5)
        rows = steps[:3, :, 0].transpose(0, 1)
        module.forward_train({"obs": rows, "state_in": state, "loss_mask": is_real})
        assert module.moments.count == 10
    policy, seen = ecogym.as_policy(module, env), set()
    assert policy.memory_size == memory_size
    memory = policy.blank_memory(5)
    for observations in steps:
        outputs = module.forward_inference({"obs": observations, "state_in": state})
        state = outputs["state_out"]
        expected = (
            outputs["actions"][:, 0] if kind is Custom else outputs["action_dist_inputs"][:, 0, :2]
        )
        np.testing.assert_allclose(policy.act(observations[:, 0], memory=memory), expected, 0, 1e-4)
        seen.update(expected.ravel().tolist())
    assert len(seen) > 1


@pytest.mark.parametrize(
    ("config", "model"), [(PPOConfig, {}), (PPOConfig, {"free_log_std": True}), (SACConfig, {})]
)
def test_controls_are_sampled_as_the_module_explores(config, model):
    env, *spaces = env_and_spaces("RabbitSteering-v0")
    module, seen = module_for(config(), *spaces, **model), np.ones((4000, 14), np.float32)
    policy = ecogym.as_policy(module, env, deterministic=False)
    scores = inferred(module, seen)["action_dist_inputs"]
    expected = module.get_exploration_action_dist_cls().from_logits(scores).sample().clip(-1, 1)
    found = policy._checked_decision(seen, None, np.random.default_rng(0).random((4000, 2)))
    assert policy.layers
    assert stats.ks_2samp(found, expected.numpy()).statistic.max() < 0.05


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
