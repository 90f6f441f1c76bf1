"""Training on Ray. All but one of these tests share a cluster of two nodes on loopback."""

import os
import socket
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import ray
import torch
from ray import tune
from ray.rllib.algorithms.impala import IMPALAConfig
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.connectors.env_to_module import MeanStdFilter
from ray.rllib.connectors.env_to_module.frame_stacking import FrameStackingEnvToModule
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.utils.spaces.space_utils import unsquash_action
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import ecogym
from ecogym.envs.registry import MULTI_AGENT, SINGLE_AGENT
from ecogym.runtime.cluster import local_cluster, ray_running
from ecogym.seeds import training_seed
from ecogym.tasks.suite.task import task_of
from ecogym.training.rllib import checkpoints, trainer
from ecogym.training.rllib.curriculum import curriculum_callback
from ecogym.training.rllib.envs import configure_rllib
from ecogym.training.run import train

SMALL = {
    "train_batch_size_per_learner": 128,
    "minibatch_size": 64,
    "num_epochs": 1,
}
SHORT_LIVES = {
    "count": 30,
    "gestation": 1,
    "genes": {"age_limit": {"mean": 30}, "max_urge": {"mean": 1}},
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    path = tmp_path_factory.mktemp("world") / "small.toml"
    small = ecogym.Scenario.load("meadow").scaled(area=0.02)
    small.changed(species={"rabbit": SHORT_LIVES}).save(path)
    return str(path)


def run(env_id, out, ppo=None, **changes):
    usual = {"trainer": "rllib", "steps": 256, "envs": 4, "rllib": {"ppo": SMALL | (ppo or {})}}
    return train(env_id, out, progress=False, **usual | changes)


def logged(folder):
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    return {tag: [it.value for it in events.Scalars(tag)] for tag in events.Tags()["scalars"]}


def weights(path):
    return np.concatenate([layer.weights.ravel() for layer in ecogym.load_policy(path).layers])


def spy_on_training(monkeypatch, look):
    """Gather `look(algorithm)` as each run begins to learn."""
    seen, learn = [], trainer._learn

    def spy(algorithm, *others):
        seen.append(look(algorithm))
        learn(algorithm, *others)

    monkeypatch.setattr(trainer, "_learn", spy)
    return seen


@pytest.fixture(scope="class")
def address():
    with local_cluster([0, 1]) as address:  # the head has no CPU for a runner
        yield address


@pytest.mark.ray
@pytest.mark.usefixtures("address")
class TestOnTwoNodes:
    @pytest.fixture
    def joined(self, address):
        with ray_running(address):
            yield

    @pytest.mark.usefixtures("joined")
    def test_every_id_trains_and_its_policy_fits(self, tmp_path, world):
        for env_id in [*SINGLE_AGENT, *MULTI_AGENT]:
            many = env_id.startswith("Ecosystem")
            options = {"scenario": world} if many and "Creatures" not in env_id else {}
            policy = ecogym.load_policy(run(env_id, tmp_path / env_id, options=options, steps=128))
            env = ecogym.make_parallel(env_id) if many else ecogym.make(env_id)
            assert policy.layout == env.layout
            assert 128 <= policy.card["steps"] <= 256
            env.close()

    @pytest.mark.usefixtures("joined")
    @pytest.mark.parametrize("env_id", ["Drought-v0", "PackHunt-v0"])
    def test_a_task_of_the_suite_trains(self, env_id, tmp_path):
        policy = ecogym.load_policy(run(env_id, tmp_path, steps=128))
        assert (policy.layout, policy.card["task"]) == (task_of(env_id).layout(), env_id)
        assert policy.card["steps"] >= 128

    def test_a_runner_on_the_second_node_meets_births_and_deaths(
        self, address, tmp_path, world, monkeypatch
    ):
        def runner_is_on_the_head(algorithm):
            (node,) = algorithm.env_runner_group.foreach_env_runner(
                lambda _: ray.get_runtime_context().get_node_id(), local_env_runner=False
            )
            (resources,) = (it["Resources"] for it in ray.nodes() if it["NodeID"] == node)
            return len(ray.nodes()), "node:__internal_head__" in resources

        seen = spy_on_training(monkeypatch, runner_is_on_the_head)
        ppo = {"train_batch_size_per_learner": 1000}
        changes = {"options": {"scenario": world}, "normalise": True, "steps": 4000}
        run("EcosystemPriority-v0", tmp_path, ppo, ray=address, **changes)

        logs = logged(tmp_path)
        assert seen == [(2, False)]
        assert sum(logs["env_runners/lives/rabbit/births"]) > 0
        assert sum(logs["env_runners/lives/rabbit/deaths"]) > 0
        assert set(logs["fault_tolerance/num_remote_worker_restarts"]) == {0}
        assert {"learners/rabbit/policy_loss", "learners/wolf/policy_loss"} <= logs.keys()
        deciders = {it: tmp_path / f"policy-{it}.safetensors" for it in ("rabbit", "wolf")}
        assert ecogym.load_policy(deciders["wolf"]).card["steps"] == sum(
            logs["env_runners/decisions"]
        )
        alone = ecogym.evaluate(deciders["wolf"], on=world, seeds=1, duration=1)
        assert "Driving wolf" in str(alone)
        simulation = ecogym.Simulation(world, deciders=deciders)
        simulation.run(seconds=2)
        assert set(simulation.animals()["decider"]) == {"trained-rabbit", "trained-wolf"}
        assert not ray.is_initialized()

    @pytest.mark.usefixtures("joined")
    def test_a_users_config_on_a_remote_runner_keeps_its_curriculum_and_filter(self):
        curriculum = ecogym.Curriculum(stages=2, success=0, episodes=1)
        config = configure_rllib(PPOConfig(), "RabbitPriority-v0", max_episode_steps=10)
        config.training(train_batch_size_per_learner=256, num_epochs=1).debugging(seed=1)
        config.env_runners(num_env_runners=1, num_envs_per_env_runner=4)
        config.env_runners(env_to_module_connector=lambda env, spaces, device: MeanStdFilter())
        algorithm = config.callbacks(curriculum_callback(curriculum)).build_algo()
        stages = [algorithm.train()["curriculum"]["stage"] for _ in range(3)]
        arenas = algorithm.env_runner_group.foreach_env_runner(
            lambda runner: runner.env.unwrapped.arenas.arena, local_env_runner=False
        )
        assert stages == [1, 2, 2]
        assert arenas == [ecogym.Arena.load(curriculum.arena, "priority")]

        observations = np.random.default_rng(0).random((1000, 6), np.float32)
        scaler = algorithm.env_runner._env_to_module.connectors[0]._filters[None]
        scaled = np.stack([scaler(row, update=False) for row in observations])
        expected = algorithm.get_module().forward_inference({"obs": torch.as_tensor(scaled)})
        policy = ecogym.as_policy(algorithm, ecogym.make("RabbitPriority-v0"))
        algorithm.stop()
        assert policy.centre[0] > 0
        np.testing.assert_allclose(
            policy.outputs(observations), expected["action_dist_inputs"], 0, 1e-5
        )

    @pytest.mark.usefixtures("joined")
    def test_a_filter_and_then_a_stack_of_frames_carry_over(self):
        class Custom(TorchRLModule, ValueFunctionAPI):
            def setup(self):
                self.head = torch.nn.Linear(14 * 3, 2)

            def _forward(self, batch, **options):
                return {"actions": self.head(batch["obs"].flatten(1).float() / 9).tanh()}

            def compute_values(self, batch, embeddings=None):
                return torch.zeros(len(batch["obs"]))

        def image(_):  # RLlib stacks only images with one channel
            return gymnasium.wrappers.ReshapeObservation(ecogym.make(env_id), (7, 2, 1))

        env_id = "RabbitSteering-v0"
        tune.register_env("image", image)
        config = PPOConfig().environment("image").rl_module(rl_module_spec=RLModuleSpec(Custom))
        config.env_runners(
            num_env_runners=0,
            env_to_module_connector=lambda *_: [
                MeanStdFilter(),
                FrameStackingEnvToModule(num_frames=3),
            ],
        )
        algorithm = config.build_algo()
        runner = algorithm.env_runner
        runner.sample(num_timesteps=100)
        runner._env_to_module.connectors[0]._update_stats = False
        runner._seed, runner._needs_initial_reset = 7, True
        episode, *_ = runner.sample(num_timesteps=20)
        policy, env = ecogym.as_policy(algorithm, ecogym.make(env_id)), ecogym.make(env_id)
        algorithm.stop()
        observation, memory = env.reset(seed=7)[0], policy.blank_memory(1)
        assert len(episode) > 3
        for action in episode.get_actions():
            found = policy.act(observation[None], memory=memory)[0]
            np.testing.assert_allclose(found, action, 0, 1e-4)
            # To the last bit as RLlib gave it, for the filter magnifies what rounding changes.
            observation = env.step(unsquash_action(action, env.action_space))[0]

    @pytest.mark.slow
    @pytest.mark.usefixtures("joined")
    @pytest.mark.parametrize("has_local_runner", [True, False])
    def test_impala_exports_what_its_learner_has_learned(self, has_local_runner):
        config = configure_rllib(IMPALAConfig(), "RabbitPriority-v0", reward="thrive")
        config.training(train_batch_size_per_learner=50, lr=0.01).learners(num_learners=0)
        config.reporting(min_time_s_per_iteration=0).rl_module(model_config={"fcnet_hiddens": [8]})
        config.env_runners(
            num_env_runners=1,
            create_local_env_runner=has_local_runner,
            env_to_module_connector=lambda env, spaces, device: MeanStdFilter(),
        )
        algorithm, env = config.build_algo(), ecogym.make("RabbitPriority-v0")

        def learned():
            weights = algorithm.learner_group.get_weights()["default_policy"]
            return weights["pi.net.mlp.0.weight"].T.copy()

        try:
            first, deadline = learned(), time.monotonic() + 120
            while np.array_equal(learned(), first) and time.monotonic() < deadline:
                algorithm.train()
            while not ecogym.as_policy(algorithm, env).centre[0] and time.monotonic() < deadline:
                algorithm.train()  # until the runner's statistics have arrived
            while True:  # the learner's thread goes on until it has used all of its batches
                before, policy = learned(), ecogym.as_policy(algorithm, env)
                if np.array_equal(before, learned()):
                    break
        finally:
            algorithm.stop()
        assert not np.array_equal(before, first)
        np.testing.assert_array_equal(policy.layers[-1].weights, before)
        assert policy.centre[0] > 0
        assert policy.card == {"reward": "thrive"}

    @pytest.mark.usefixtures("joined")
    def test_an_algorithm_shows_its_wrappers_and_its_modules(self, world):
        def wrapped(_):
            return gymnasium.wrappers.TransformObservation(ecogym.make(arena), np.sqrt, None)

        arena, ecosystem = "RabbitPriority-v0", "EcosystemPriority-v0"
        algorithm = PPOConfig().environment(arena).env_runners(num_env_runners=0).build_algo()
        algorithm.stop()
        assert ecogym.as_policy(algorithm, ecogym.make(arena)).card == {"reward": "classic"}
        tune.register_env("wrapped", wrapped)
        algorithm = PPOConfig().environment("wrapped").env_runners(num_env_runners=0).build_algo()
        with pytest.raises(ecogym.EcogymError, match="The wrapper TransformObservation"):
            ecogym.as_policy(algorithm, ecogym.make(arena))
        algorithm.stop()

        config = configure_rllib(PPOConfig(), ecosystem, scenario=world, reward="offspring")
        algorithm = config.env_runners(num_env_runners=0).build_algo()
        env = ecogym.make_parallel(ecosystem)
        with pytest.raises(ecogym.EcogymError, match="name='rabbit'"):
            ecogym.as_policy(algorithm, env)
        wolf = ecogym.as_policy(algorithm, env, name="wolf")
        alone = ecogym.as_policy(algorithm.get_module("wolf"), env)
        algorithm.stop()
        np.testing.assert_array_equal(wolf.layers[0].weights, alone.layers[0].weights)
        assert wolf.card == {"reward": "offspring"}

    @pytest.mark.usefixtures("joined")
    def test_a_resumed_run_goes_on_where_it_stopped_in_new_worlds(self, tmp_path, monkeypatch):
        def state(algorithm):
            runner, learner = algorithm.env_runner, trainer._learner(algorithm)
            runner.sample(num_timesteps=1)
            policy = ecogym.as_policy(algorithm, runner.env)
            updates = [int(it["step"]) for it in learner.get_optimizer().state.values()]
            return policy, set(updates), runner.env.unwrapped.arenas

        seen = spy_on_training(monkeypatch, state)
        changes = {
            "normalise": True,
            "curriculum": {"stages": 9, "success": 0, "episodes": 1},
            "options": {"max_episode_steps": 10},
            "hidden": [7],
        }
        stopped = ecogym.load_policy(run("RabbitSteering-v0", tmp_path, **changes))
        assert checkpoints.position_in(tmp_path).stage == 2
        path = train("RabbitSteering-v0", tmp_path, resume=True, steps=512, progress=False)

        (_, _, first_arenas), (resumed, updates, arenas) = seen
        observations = np.random.default_rng(0).random((50, 14), np.float32)
        np.testing.assert_array_equal(resumed.outputs(observations), stopped.outputs(observations))
        assert stopped.layers[0].weights.shape == (14, 7)
        assert stopped.centre.any()
        assert min(updates) > 0
        assert first_arenas.episodes["seed"].tolist() == [training_seed(0, k) for k in range(4)]
        assert arenas.episodes["seed"].tolist() == [training_seed(0, k) for k in range(4, 8)]
        logs = logged(tmp_path)
        assert logs["curriculum/stage"] == [1, 2, 3, 4]
        rates = logs["learners/default_policy/default_optimizer_learning_rate"]
        assert rates == pytest.approx([0.003, 0.0015, 0.0015, 0.00075], rel=0.2)
        assert 512 <= ecogym.load_policy(path).card["steps"] < 640

    @pytest.mark.usefixtures("joined")
    def test_a_seed_gives_one_policy_and_nothing_is_left_at_home(self, tmp_path):
        results = Path.home() / "ray_results"
        before = results.exists() and set(results.iterdir())
        first, again, other = (
            weights(run("WolfPriority-v0", tmp_path / name, seed=seed))
            for name, seed in {"first": 3, "again": 3, "other": 4}.items()
        )
        np.testing.assert_array_equal(first, again)
        assert not np.array_equal(first, other)
        assert (results.exists() and set(results.iterdir())) == before


@pytest.mark.ray
def test_a_private_ray_evaluates_as_one_worker_does(monkeypatch):
    home, shut_down, seen = os.environ.get("HOME"), ray.shutdown, []

    def look_and_shut_down():
        seen.append(([it["NodeManagerAddress"] for it in ray.nodes()], os.environ.get("HOME")))
        shut_down()

    monkeypatch.setattr(ray, "shutdown", look_and_shut_down)
    on_ray, alone = (
        ecogym.evaluate("fsm", "random", on="RabbitPriority-v0", seeds=8, ray=address).as_dict()
        for address in ("local", None)
    )
    assert on_ray == alone
    assert seen == [(["127.0.0.1"], home)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ppo": {"gama": 0.9}}, "Did you mean 'gamma'"),
        ({"ppo": {"lr": "fast"}}, "lr"),
        ({"ppo": {"minibatch_size": 4096}}, "minibatch_size"),
        ({"rllib": {"impala": {}}}, "Unknown algorithm 'impala'"),
        ({"algorithm": "dqn"}, "runs ppo, and not dqn"),
        ({"hidden": []}, "at least one layer"),
        ({"options": {"arena": "moon"}}, "moon"),
        ({"ray": "nowhere"}, "HOST:PORT"),
    ],
)
def test_a_bad_recipe_is_refused_before_ray_starts(tmp_path, changes, message):
    with pytest.raises(ecogym.EcogymError, match=message):
        run("RabbitPriority-v0", tmp_path, **changes)
    assert not any(tmp_path.iterdir())


def test_an_address_that_does_not_answer_is_refused():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ecogym.EcogymError, match="Cannot reach Ray"), ray_running(address):
            pass
