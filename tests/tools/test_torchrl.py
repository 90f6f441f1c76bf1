"""TorchRL's wrappers and collectors, on the envs as they are made."""

import re
from itertools import cycle
from pathlib import Path

import pytest
from ids import ECOSYSTEMS, FOUNDERS, HECTIC, KINDS, MORTAL, SINGLE, mortal

import ecogym

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL")]


def total(data, prefix):
    return sum(data[key] for key in data.keys() if key.startswith(prefix))  # noqa: SIM118


def assert_whole_episodes(steps, env_id):
    assert steps["done"].sum() >= 2
    assert total(steps, "reward_").float().allclose(steps["reward"][..., 0], atol=1e-5)
    if env_id in MORTAL:
        assert steps["terminated"].any()
        assert (total(steps, "died_of_") == steps["terminated"][..., 0]).all()


@pytest.mark.parametrize("env_id", SINGLE)
def test_gym_env_collects_episodes_with_their_infos(env_id):
    from torchrl.envs import GymEnv

    env = GymEnv(f"ecogym:{env_id}", infos="flat", **mortal(env_id))
    env = env.auto_register_info_dict()  # which also checks the specs
    env.set_seed(0)
    assert_whole_episodes(env.rollout(45, break_when_any_done=False)["next"], env_id)


@pytest.mark.parametrize("env_id", KINDS)
def test_gym_wrapper_takes_a_vector_env(env_id):
    from torchrl.envs import GymWrapper

    envs = ecogym.make_vec(env_id, 3, infos="flat", autoreset_mode="Disabled", **mortal(env_id))
    env = GymWrapper(envs).auto_register_info_dict()
    env.set_seed(0)
    assert_whole_episodes(env.rollout(30, break_when_any_done=False)["next"], env_id)


def test_gym_wrapper_finds_the_last_observations_of_a_vector_env_that_resets_itself():
    from torchrl.envs import GymWrapper

    name = "RabbitPriority-v0"
    envs = ecogym.make_vec(name, 3, infos="flat", autoreset_mode="SameStep", **mortal(name))
    env = GymWrapper(envs)
    env.set_seed(0)
    steps = env.rollout(30, break_when_any_done=False)["next"]
    lasts = steps["observation"][steps["terminated"][..., 0]]
    assert len(lasts) >= 3
    assert (lasts[:, envs.layout.index("hydration")] == 0).all()


@pytest.mark.parametrize(("env_id", "reuse"), [*zip(ECOSYSTEMS, cycle([False, True]))])
def test_pettingzoo_wrapper_collects_births_and_deaths(env_id, reuse):
    import torch
    from torchrl.collectors import Collector
    from torchrl.envs import PettingZooWrapper, check_env_specs

    seats = {"rabbit": 30, "wolf": 5}
    world = ecogym.make_parallel(
        env_id, scenario=HECTIC, duration=25, seats=seats, reuse_seats=reuse, infos="flat"
    )
    env = PettingZooWrapper(world, use_mask=True, done_on_any=False, return_state=True)
    check_env_specs(env)
    script = ecogym.load_policy("fsm" if world.layout.discrete else "fsm-steering")

    def act(data):
        for name in seats:
            data[name, "action"] = torch.tensor(script.act(data[name, "observation"].numpy()))
        return data

    env.set_seed(0)
    [batch] = Collector(env, act, frames_per_batch=55, total_frames=55, trust_policy=True)
    assert batch["next", "done"].nonzero()[:, 0].tolist() == [49]
    acted, after = batch["rabbit", "mask"], batch["next", "rabbit"]
    died = after["terminated"][..., 0] & acted
    assert died.any()
    assert (total(after["info"], "died_of_") == died).all()
    assert (after["info", "id"][after["mask"] & ~acted] >= FOUNDERS).any()
    assert total(after["info"], "reward_").allclose(after["reward"][..., 0], atol=1e-5)
    assert ("action_mask" in after.keys()) == world.layout.discrete  # noqa: SIM118


def test_the_manuals_example_learns():
    page = (Path(__file__).parents[2] / "docs" / "tools.md").read_text("utf-8")
    [code] = [it for it in re.findall(r"```python\n(.*?)```", page, re.S) if "PPOLoss" in it]
    exec(code, found := {})
    learned, random = (found["report"].scores[it]["return"] for it in ("torchrl", "random"))
    assert learned.low > random.high + 1
