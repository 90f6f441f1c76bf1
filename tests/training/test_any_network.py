"""Networks beyond dense layers, memory, frame stacking and sampling, against their sources."""

import copy
import importlib.util
import subprocess
import sys
from functools import cache, partial

import numpy as np
import pytest
import torch
from damage import small
from gymnasium.wrappers import FrameStackObservation, ReshapeObservation
from sb3_contrib import MaskablePPO, RecurrentPPO
from scipy import special, stats
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecNormalize
from torch import nn

import ecogym
from ecogym import EcogymError, as_policy
from ecogym.deciders.graph import GraphPolicy
from ecogym.deciders.network import NetworkPolicy
from ecogym.training import train

RABBIT, STEERING = "RabbitPriority-v0", "RabbitSteering-v0"
PRIORITIES, CONTROLS = ecogym.Layout.of("priority"), ecogym.Layout.of("steering")

WITHOUT_TORCH = """
import pathlib, sys
sys.modules["torch"] = sys.modules["onnxscript"] = None
import numpy as np, ecogym
for path in pathlib.Path(sys.argv[1]).glob("*.safetensors"):
    policy, steps = ecogym.load_policy(path), np.load(path.with_suffix(".in.npy"))
    memory = policy.blank_memory(steps.shape[1])
    outputs = [np.hstack([policy.outputs(it, memory), memory]) for it in steps]
    np.save(path.with_suffix(".out.npy"), outputs)
"""


class Lstm(nn.Module):
    memory_size = 48

    def __init__(self):
        super().__init__()
        self.lstm, self.head = nn.LSTM(6, 12, num_layers=2), nn.Linear(12, 5)

    def forward(self, observations, memory):
        hidden, cell = memory.view(-1, 2, 2, 12).permute(1, 2, 0, 3).contiguous()
        outputs, after = self.lstm(observations[None], (hidden, cell))
        return self.head(outputs[0]), torch.stack(after).permute(2, 0, 1, 3).flatten(1)


class Gru(nn.Module):
    memory_size = 64

    def __init__(self):
        super().__init__()
        self.gru, self.head = nn.GRUCell(6, 64), nn.Linear(64, 5)
        self.head.weight.data *= 10  # so that its choices vary

    def forward(self, observations, memory):
        memory = self.gru(observations, memory)
        return self.head(memory), memory


class Convolution(nn.Module):
    """Over the last eight observations. Its `len` fixes the size of the graph's batch."""

    memory_size = 48

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(1, 7, 3), nn.BatchNorm2d(7), nn.GELU(), nn.MaxPool2d(2), nn.Flatten()),
            *(nn.Linear(42, 13), nn.ELU(), nn.Softplus(), nn.Dropout(), nn.Linear(13, 5)),
        )

    def forward(self, observations, memory):
        memory = torch.cat([memory[:, 6:], observations], 1)
        return self.layers(memory.view(len(memory), 1, 8, 6)), memory


class Attention(nn.Module):
    """Over its own last four results and the new observation."""

    memory_size = 32

    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Linear(6, 8), nn.Linear(8, 5)
        self.block = nn.TransformerEncoderLayer(8, 2, 19, batch_first=True)

    def forward(self, observations, memory):
        tokens = torch.cat([memory.view(-1, 4, 8), self.embed(observations)[:, None]], 1)
        latest = self.block(tokens)[:, -1]
        return self.head(latest), torch.cat([memory[:, 8:], latest], 1)


class Residual(nn.Module):
    memory_size = 9

    def __init__(self):
        super().__init__()
        self.first, self.head = nn.Linear(15, 9), nn.Linear(9, 5)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(9), nn.Linear(9, 9), nn.SiLU()) for _ in range(2)
        )

    def forward(self, observations, memory):
        values = self.first(torch.cat([observations, memory], 1))
        for block in self.blocks:
            values = values + block(values)
        return self.head(values), values.tanh()


KINDS = [Lstm, Gru, Convolution, Attention, Residual]


@cache
def exported(kind):
    torch.manual_seed(0)
    module = kind()
    policy = as_policy(module, PRIORITIES, kind.__name__, memory_size=kind.memory_size)
    assert module.training
    return module.eval(), policy


@pytest.mark.slow
@torch.no_grad()
def test_five_kinds_of_network_match_for_200_steps_in_a_process_without_torch(tmp_path):
    steps, expected = np.random.default_rng(0).random((200, 70, 6), np.float32), {}
    for kind in KINDS:
        (module, policy), path = exported(kind), tmp_path / f"{kind.__name__}.safetensors"
        policy.save(path)
        assert __file__.encode() not in path.read_bytes()
        np.save(path.with_suffix(".in.npy"), steps)
        memory, expected[path] = torch.zeros(70, kind.memory_size), []
        for observations in torch.from_numpy(steps):
            outputs, memory = module(observations, memory)
            expected[path].append(torch.cat([outputs, memory], 1).numpy())
        assert (module(observations, 0 * memory)[0] - outputs).abs().max() > 0.01  # memory counts
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, tmp_path], check=True)
    for path, outputs in expected.items():
        np.testing.assert_allclose(np.load(path.with_suffix(".out.npy")), outputs, 0, 1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_no_bit_of_an_animals_outputs_depends_on_its_batch(kind):
    policy, chance = exported(kind)[1], np.random.default_rng(0)
    batch, before = np.hsplit(chance.random((333, 6 + kind.memory_size), np.float32), [6])

    def results(rows):
        memory = before[rows]
        return np.hstack([policy.outputs(batch[rows], memory), memory])

    order = chance.permutation(333)
    pieces = [results(it) for it in np.split(order, [1, 4, 37, 200])]
    assert np.concatenate(pieces).tobytes() == results(np.arange(333))[order].tobytes()


@pytest.mark.slow
@pytest.mark.parametrize("deterministic", [True, False])
def test_a_world_under_a_recurrent_policy_goes_on_identically_from_step_137(
    deterministic, tmp_path
):
    module, policy = exported(Gru)
    if not deterministic:
        policy = as_policy(module, PRIORITIES, memory_size=64, masked=True, deterministic=False)
    deciders = {"rabbit": {policy: 1, "fsm": 2}, "wolf": policy}
    meadow = ecogym.Scenario.load("meadow").scaled(area=0.25)
    sim, threaded = (ecogym.Simulation(meadow, 1, deciders, threads=it) for it in (1, 2))
    for _ in range(137):
        sim.step(), threaded.step()
    sim.save(tmp_path / "world.safetensors")
    copies = [ecogym.Simulation.load(tmp_path / "world.safetensors"), copy.deepcopy(sim), threaded]
    forgetful, last_id = copy.deepcopy(sim), sim.animals()["id"].max()
    forgetful.engine.worlds.memories.replace({})
    for world in (sim, *copies, forgetful):
        world.run(1000 * sim.scenario.tick)
    assert [it.digest() for it in copies] == [sim.digest()] * 3
    assert forgetful.animals()["x"].tolist() != sim.animals()["x"].tolist()
    assert (sim.animals()["decider"][sim.animals()["id"] > last_id] == policy.name).any()


class Forward(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.linear, self.gru, self.function = nn.Linear(6, 5), nn.GRU(6, 5), function

    def forward(self, *tensors):
        return self.function(self, *tensors)


@pytest.mark.parametrize(
    ("module", "options", "message"),
    [
        (nn.Linear(7, 5), {}, r"7 inputs and 5 outputs.*classic \(6 observations"),
        (nn.Linear(12, 5), {}, "If it was trained on stacked frames"),
        (nn.Linear(6, 4), {}, r"shape \(64, 4\).*priority-classic.*shape \(64, 5\)"),
        (nn.GRUCell(7, 5), {}, r"priority-classic.*shape \(64, 6\).*expected 7"),
        (Gru(), {}, "needs memory_size="),
        (Gru(), {"memory_size": 8}, r"priority-classic.*\(64, 8\).*expected 64"),
        (Gru(), {"memory_size": -1}, "memory_size must be a whole number"),
        (nn.GRUCell(6, 5), {"memory_size": 5}, r"gives a tensor of shape \(64, 5\), but"),
        (nn.LSTM(6, 5), {}, r"gives a tensor of shape \(64, 5\) and a tensor"),
        (Forward(lambda it, x: {"scores": x}), {}, "gives a dict, but"),
        (Forward(lambda it, x: it.gru(x)[0]), {}, "the batch's other rows"),
        (Forward(lambda it, x: it.linear(x - x.mean(0))), {}, "the batch's other rows"),
        (Forward(lambda it, x: it.linear(x + torch.rand_like(x))), {}, "on chance"),
        (Forward(lambda it, x: it.linear(x).log()), {}, "hold NaN"),
        (Forward(lambda it, x: it.linear(x.double())).double(), {}, "exported in float32"),
        (nn.Linear(6, 5), {"deterministic": "no"}, "must be True or False"),
        (np.zeros_like, {"deterministic": False}, "deterministic is for a network"),
        (np.zeros_like, {"memory_size": 3}, "memory_size is for a torch module"),
    ],
)
def test_a_module_that_does_not_fit_or_would_act_otherwise_is_refused(module, options, message):
    with pytest.raises(EcogymError, match=message):
        as_policy(module, PRIORITIES, **options)


@pytest.mark.slow
@torch.no_grad()
def test_a_float64_module_may_keep_tensors_as_plain_attributes():
    module = Forward(lambda it, x: it.linear(x[:, it.order] - it.mean)).double()
    module.mean, module.order = torch.rand(6, dtype=torch.float64), torch.arange(6).flip(0)
    observations = np.random.default_rng(0).random((9, 6))
    found = as_policy(module, PRIORITIES).outputs(observations)
    np.testing.assert_allclose(found, module(torch.tensor(observations)), atol=1e-5)
    assert module.mean.dtype == torch.float64


@pytest.mark.slow
def test_a_module_that_torch_cannot_export_is_refused_quietly(capfd):
    module = Forward(lambda it, x: it.linear(x).sin() if x.max() < 9 else x[:, :5])
    with pytest.raises(EcogymError, match=r"(?s)cannot export.*torch\.where"):
        as_policy(module, PRIORITIES)
    assert capfd.readouterr() == ("", "")


@pytest.mark.filterwarnings("ignore")
def test_torchscript_is_refused_by_name():
    with pytest.raises(EcogymError, match="TorchScript"):
        as_policy(torch.jit.trace(nn.Linear(6, 5), torch.zeros(1, 6)), PRIORITIES)


def test_only_a_graph_needs_the_extra(monkeypatch, tmp_path):
    find = importlib.util.find_spec
    monkeypatch.setattr("importlib.util.find_spec", lambda it: None if "onnx" in it else find(it))
    stacked = FrameStackObservation(ecogym.make(RABBIT), 2)
    as_policy(nn.Sequential(nn.Flatten(), nn.Linear(12, 5)), stacked, deterministic=False)
    with pytest.raises(EcogymError, match=r'pip install "\.\[onnx\]"'):
        as_policy(Gru(), PRIORITIES, memory_size=64)
    with pytest.raises(EcogymError, match=r'pip install "\.\[onnx\]"'):
        train(RABBIT, tmp_path, algorithm="recurrent-ppo", envs=32)
    assert list(tmp_path.iterdir()) == []


class Extractor(BaseFeaturesExtractor):
    def __init__(self, space):
        super().__init__(space, 8)
        self.layers = nn.Sequential(nn.Conv1d(1, 2, 3), nn.Mish(), nn.AdaptiveAvgPool1d(4))

    def forward(self, observations):
        return self.layers(observations.flatten(1)[:, None]).flatten(1)


def trained(algorithm, envs, **network):
    settings = {"buffer_size": 64} if algorithm in (DQN, SAC) else {"n_steps": 16, "n_epochs": 1}
    kind = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    network = {"net_arch": [8]} | network
    model = algorithm(kind, envs, batch_size=16, seed=0, policy_kwargs=network, **settings).learn(
        32
    )
    if hasattr(model.policy, "action_net"):  # it begins near zero, which would hide differences
        model.policy.action_net.weight.data *= 30
    return model


def arenas(env_id=STEERING, wrap=lambda env: env, kind=DummyVecEnv):
    return kind([lambda: wrap(ecogym.make(env_id, arena="wild", max_episode_steps=30))] * 2)


def assert_lives_alike(policy, model, env_id, steps=70):
    """The model lives in its wrapped envs, and the policy in bare ones with the same seeds."""
    envs, bare = model.get_env(), arenas(env_id)
    if scaler := model.get_vec_normalize_env():
        scaler.training = False
    envs.seed(5), bare.seed(5)
    seen, raw, state, ended = envs.reset(), bare.reset(), None, np.ones(2, bool)
    memory, chance = policy.blank_memory(2), np.random.default_rng(0)
    for _ in range(steps):
        memory[ended] = 0
        masks = (chance.random((2, 5)) < 0.5) | np.eye(2, 5, dtype=bool) if policy.masked else None
        masking = {"action_masks": masks} if policy.masked else {}
        actions, state = model.predict(seen, state, ended, deterministic=True, **masking)
        np.testing.assert_allclose(policy.act(raw, masks, memory), actions, 0, 1e-4)
        (seen, _, ended, _), raw = envs.step(actions), bare.step(actions)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "env_id", "network"),
    [
        (RecurrentPPO, STEERING, {"lstm_hidden_size": 7, "n_lstm_layers": 2}),
        (MaskablePPO, RABBIT, {}),
        (DQN, RABBIT, {}),
        (SAC, STEERING, {}),
    ],
)
def test_an_sb3_model_with_its_own_extractor_acts_as_it_did(algorithm, env_id, network):
    if algorithm in (DQN, SAC):  # whose replay buffers need the scaler to be outermost
        envs = VecNormalize(VecFrameStack(arenas(env_id), 2))
    else:
        envs = VecFrameStack(VecNormalize(arenas(env_id)), 2)
    model = trained(algorithm, envs, features_extractor_class=Extractor, **network)
    before = torch.get_rng_state()
    policy = as_policy(model)
    assert torch.equal(torch.get_rng_state(), before)
    assert isinstance(policy, GraphPolicy)
    assert policy.masked == (algorithm is MaskablePPO)
    assert_lives_alike(policy, model, env_id, 200 if algorithm is RecurrentPPO else 70)


def stacking(padding):
    return partial(FrameStackObservation, stack_size=3, padding_type=padding)


def as_image(env):
    return ReshapeObservation(env, (7, 2))


STACKS = {
    "sb3": lambda: VecFrameStack(arenas(), 3),
    "scaled first": lambda: VecFrameStack(VecNormalize(arenas()), 3),
    "scaled after": lambda: VecNormalize(VecFrameStack(arenas(), 3)),
    "last axis": lambda: VecFrameStack(VecNormalize(arenas(wrap=as_image)), 3),
    "first axis": lambda: VecFrameStack(arenas(wrap=as_image), 3, "first"),
    "one frame": lambda: VecFrameStack(arenas(), 1),
    "reset": lambda: VecNormalize(arenas(wrap=stacking("reset"))),
    "zero": lambda: arenas(wrap=stacking("zero")),
    "given": lambda: arenas(wrap=stacking(np.linspace(0, 1, 14, dtype=np.float32))),
    "remote": lambda: arenas(
        wrap=stacking("reset"), kind=partial(SubprocVecEnv, start_method="fork")
    ),
}


@pytest.mark.parametrize("stack", STACKS)
def test_frame_stacking_carries_over_as_memory(stack, tmp_path):
    model = trained(PPO, STACKS[stack]())
    as_policy(model).save(tmp_path / "policy.safetensors")
    policy = ecogym.load_policy(tmp_path)
    assert isinstance(policy, NetworkPolicy)
    assert_lives_alike(policy, model, STEERING, 35)
    model.get_env().close()


def test_a_loaded_model_takes_its_stack_from_the_env_and_two_stacks_are_refused(tmp_path):
    (model := trained(PPO, envs := STACKS["sb3"]())).save(tmp_path / "model")
    loaded = PPO.load(tmp_path / "model")
    assert as_policy(loaded, envs)._is_like(as_policy(model))
    with pytest.raises(EcogymError, match=r"42 inputs.*give the env with that wrapper"):
        as_policy(loaded, ecogym.make(STEERING))
    with pytest.raises(EcogymError, match="The wrapper VecFrameStack"):
        as_policy(PPO("MlpPolicy", VecFrameStack(envs, 2)))


def drawn(policy, observation, masks=None, count=4000):
    """By the kind of noise that a world gives, whose first row is the least that it can be."""
    noise = np.random.default_rng(0).random((count, len(policy.layout.actions)))
    noise[0] = 0
    masks = None if masks is None else np.tile(masks, (count, 1))
    return policy._checked_decision(np.tile(observation, (count, 1)), masks, noise)


@pytest.mark.parametrize(
    ("algorithm", "network"),
    [
        (PPO, {"log_std_init": -1}),
        (SAC, {}),
        pytest.param(SAC, {"activation_fn": nn.ELU}, marks=pytest.mark.slow),
        pytest.param(RecurrentPPO, {"log_std_init": -1}, marks=pytest.mark.slow),
    ],
)
def test_controls_are_sampled_as_the_model_samples_them(algorithm, network, tmp_path):
    model, seen = trained(algorithm, arenas(), **network), np.linspace(0, 1, 14, dtype=np.float32)
    as_policy(model, deterministic=False).save(tmp_path / "policy.safetensors")
    policy = ecogym.load_policy(tmp_path)
    assert isinstance(policy, NetworkPolicy) == (algorithm is PPO or not network)
    expected = model.predict(np.tile(seen, (4000, 1)))[0]
    assert stats.ks_2samp(drawn(policy, seen), expected).statistic.max() < 0.05


def test_choices_are_sampled_by_their_softmax_among_those_allowed():
    module, scores = nn.Linear(6, 5), np.array([3, 0, 1, -1, 2], np.float32)
    module.bias.data = torch.tensor(scores)
    policy = as_policy(module, PRIORITIES, masked=True, deterministic=False)
    allowed = np.array([False, True, True, True, True])
    counts = np.bincount(drawn(policy, np.zeros(6, np.float32), allowed), minlength=5)
    assert counts[0] == 0
    np.testing.assert_allclose(counts[1:] / counts.sum(), special.softmax(scores[1:]), 0, 0.025)


def test_a_module_gives_its_means_and_then_the_logarithms_of_its_deviations():
    module = nn.Linear(14, 4)
    module.bias.data = torch.tensor([0.2, -0.4, np.log(0.1), np.log(0.05)], dtype=torch.float32)
    policy = as_policy(module, CONTROLS, deterministic=False)
    controls = drawn(policy, np.zeros(14, np.float32))
    np.testing.assert_allclose(
        [controls.mean(0), controls.std(0)], [[0.2, -0.4], [0.1, 0.05]], 0.05
    )
    worlds = [ecogym.Simulation(small("meadow"), 0, {"rabbit": policy}) for _ in range(2)]
    assert len({it.run(10) or it.digest() for it in worlds}) == 1
    with pytest.raises(EcogymError, match="and then the logarithms"):
        as_policy(nn.Linear(14, 2), CONTROLS, deterministic=False)


def test_a_model_whose_exploration_a_file_cannot_hold_is_not_sampled():
    for model, message in (
        (DQN("MlpPolicy", ecogym.make(RABBIT), buffer_size=8), "no distribution"),
        (PPO("MlpPolicy", ecogym.make(STEERING), use_sde=True), "use_sde"),
    ):
        with pytest.raises(EcogymError, match=message):
            as_policy(model, deterministic=False)


@pytest.mark.slow
def test_an_evaluation_of_recurrent_ppo_has_the_returns_of_the_models_own_episodes():
    options = {"reward": "thrive", "max_episode_steps": 30}
    envs = VecNormalize(ecogym.make_sb3(STEERING, 4, **options))
    network = {"lstm_hidden_size": 8, "ortho_init": False}
    model = RecurrentPPO("MlpLstmPolicy", envs, n_steps=32, policy_kwargs=network, seed=0).learn(1)
    report = ecogym.evaluate(as_policy(model, name="lstm"), "random", STEERING, 12, options=options)
    rows = [it for it in report.score_rows() if (it["policy"], it["score"]) == ("lstm", "return")]
    env = ecogym.make(STEERING, **options)

    def own_return(seed, remembers):
        (observation, _), state, is_over, total = env.reset(seed=seed), None, False, 0.0
        while not is_over:
            seen, state = envs.normalize_obs(observation), state if remembers else None
            action, state = model.predict(seen, state, deterministic=True)
            observation, reward, *endings, _ = env.step(action)
            total, is_over = total + reward, any(endings)
        return total

    found = pytest.approx([it["value"] for it in rows], abs=1e-5)
    assert [own_return(it["seed"], remembers=True) for it in rows] == found
    assert [own_return(it["seed"], remembers=False) for it in rows] != found


@pytest.mark.slow
def test_recurrent_ppo_trains_and_resumes(ecogym_says):
    line = "train EcosystemPriority-v0 --algorithm recurrent-ppo --set envs=32 --out run --steps"
    ecogym_says(f"{line} 1024")
    first = ecogym.load_policy("run")
    ecogym_says(f"{line} 2048 --resume")
    later, seen = ecogym.load_policy("run"), np.eye(6, dtype=np.float32)
    assert (first.card["steps"], later.card["steps"], later.memory_size) == (1024, 2048, 64)
    assert 0 < np.abs(later.outputs(seen) - first.outputs(seen)).max() < 0.2
