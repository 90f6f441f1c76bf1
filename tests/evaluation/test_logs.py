"""Reward terms and causes of death, read back from TensorBoard's files."""

from collections import Counter

import numpy as np
import pytest
from ids import HECTIC
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import ecogym
from ecogym.training import train

pytestmark = pytest.mark.slow

ARENA, ECOSYSTEM = "RabbitSteering-v0", "EcosystemPriority-v0"
PARCHED = {"arena": {"hydration": (0.01, 0.03)}, "max_episode_steps": 12}


class Lightning(ecogym.Mechanism):
    causes = ("lightning",)

    def after_tick(self, world):
        world.kill(world.random(world.animals) < 0.03, cause="lightning")


def logged(folder):
    """The latest value of each tag."""
    events = EventAccumulator(str(folder)).Reload()
    return {tag: events.Scalars(tag)[-1].value for tag in events.Tags()["scalars"]}


def group(logs, name):
    return {tag.removeprefix(name): it for tag, it in logs.items() if tag.startswith(name)}


TASKS = [
    (ARENA, PARCHED, "thirst"),
    (ECOSYSTEM, {"scenario": HECTIC, "species": "rabbit", "reward": "thrive"}, "age"),
    (ECOSYSTEM, {"scenario": HECTIC, "species": "rabbit", "infos": "flat"}, "age"),
    ("AntForage-v0", {"steps": 9}, None),
    ("CreatureRun-v0", {"seconds": 0.3}, None),
]


def assert_itemised(logs, mean_return, cause):
    terms, shares = group(logs, "reward_terms/"), group(logs, "died_of/")
    assert len(terms) > 1
    assert mean_return != 0
    assert sum(terms.values()) == pytest.approx(mean_return, abs=1e-4)
    assert set(shares) == set(ecogym.CAUSES if cause else ())
    assert cause is None or 0 < shares[cause] <= sum(shares.values()) <= 1 + 1e-6


def saved(options, folder):
    """A recipe names its scenario by a path."""
    HECTIC.save(path := folder / "hectic.toml")
    return options | ({"scenario": str(path)} if "scenario" in options else {})


@pytest.mark.parametrize(("env_id", "options", "cause"), TASKS)
def test_under_sb3_the_terms_add_up_to_the_return(env_id, options, cause, tmp_path):
    if env_id.startswith("Creature"):
        pytest.importorskip("pybullet")
    small = {"envs": 4, "steps": 256, "sb3": {"ppo": {"n_steps": 32, "batch_size": 128}}}
    train(env_id, tmp_path / "run", options=saved(options, tmp_path), progress=False, **small)
    logs = logged(tmp_path / "run/tensorboard")
    assert_itemised(logs, logs["rollout/ep_rew_mean"], cause)


@pytest.mark.parametrize(
    ("env_id", "options", "cause"),
    [*TASKS, (ECOSYSTEM, {"scenario": HECTIC, "seats": {"rabbit": 8}}, "age")],
)
def test_rllibs_runners_add_up_lives_that_span_fragments(env_id, options, cause, monkeypatch):
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.utils.metrics.metrics_logger import MetricsLogger

    from ecogym.training import configure_rllib
    from ecogym.training.rllib.trainer import _numbers

    if env_id.startswith("Creature"):
        pytest.importorskip("pybullet")
    monkeypatch.setattr("ray._private.auto_init_hook.enable_auto_connect", False)
    config = configure_rllib(PPOConfig(), env_id, **options).debugging(seed=0)
    config.env_runners(num_env_runners=0).rl_module(model_config={"fcnet_hiddens": [8]})
    runner = config.env_runner_cls(config=config, worker_index=0)
    for _ in range(30):  # an ecosystem counts the steps of all its agents
        runner.sample(num_timesteps=70 if env_id == ECOSYSTEM else 7)
    metrics = MetricsLogger(root=True)
    metrics.aggregate([runner.get_metrics()])
    logs = dict(_numbers(metrics.compile()))
    runner.stop()
    own = group(logs, "lives/rabbit/") if env_id == ECOSYSTEM else logs
    assert_itemised(own, logs["episode_return_mean"], cause)


@pytest.mark.ray
def test_under_rllib_each_species_has_its_terms_and_causes(tmp_path):
    ppo = {"train_batch_size_per_learner": 3000, "minibatch_size": 1500, "num_epochs": 1}
    options = saved({"scenario": HECTIC, "duration": 30}, tmp_path)
    recipe = {"trainer": "rllib", "steps": 1, "options": options, "rllib": {"ppo": ppo}}
    train(ECOSYSTEM, tmp_path / "run", progress=False, **recipe)
    logs = group(logged(tmp_path / "run/tensorboard"), "env_runners/lives/")
    assert_itemised(group(logs, "rabbit/"), logs["rabbit/return_mean"], "age")
    assert {"wolf/reward_terms/needs", "wolf/died_of/hunger"} <= logs.keys()


@pytest.mark.parametrize("infos", ["nested", "flat"])
@pytest.mark.parametrize("is_native", [True, False])
def test_the_callback_counts_the_deaths_that_the_env_reports(is_native, infos, tmp_path):
    from stable_baselines3 import PPO

    from ecogym.envs.infos import cause_in
    from ecogym.training import EpisodeStatisticsCallback

    options = PARCHED | {"mechanisms": [Lightning()], "infos": infos}
    env = ecogym.make_sb3(ARENA, 2, **options) if is_native else ecogym.make(ARENA, **options)
    model = PPO("MlpPolicy", env, n_steps=256, n_epochs=1, seed=0, tensorboard_log=str(tmp_path))
    step, endings = model.env.step, []

    def witness(actions):
        *_, dones, infos = result = step(actions)
        endings.extend(cause_in(infos[it]) for it in np.flatnonzero(dones))
        return result

    model.env.step = witness
    model.learn(1, EpisodeStatisticsCallback())
    model.logger.close()
    logs, counts = logged(tmp_path / "PPO_1"), Counter(endings)
    assert {"", "thirst", "lightning"} <= counts.keys()
    shares = {it: counts[it] / len(endings) for it in (*ecogym.CAUSES, "lightning")}
    assert group(logs, "died_of/") == pytest.approx(shares)
    assert logs["reward_terms/dying"] == pytest.approx(-sum(shares.values()))


def test_an_episode_that_began_before_the_callback_is_left_out(tmp_path):
    from stable_baselines3 import PPO

    from ecogym.training import EpisodeStatisticsCallback

    envs = ecogym.make_sb3("AntForage-v0", 2, steps=20)
    model = PPO("MlpPolicy", envs, n_steps=32, seed=0, tensorboard_log=str(tmp_path)).learn(1)
    model.learn(1, EpisodeStatisticsCallback(), reset_num_timesteps=False)
    model.logger.close()
    *_, one, other = (it["r"] for it in model.ep_info_buffer)
    total = sum(group(logged(tmp_path / "PPO_1"), "reward_terms/").values())
    assert total == pytest.approx((one + other) / 2)
