"""A training script in CleanRL's style, which knows the envs only through Gymnasium."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from ids import ANIMALS, KINDS, mortal
from torch.distributions import Categorical, Normal

pytestmark = pytest.mark.slow


def make_env(env_id):
    def thunk():
        env = gym.make(f"ecogym:{env_id}", infos="flat", **mortal(env_id))
        env = gym.wrappers.RecordEpisodeStatistics(gym.wrappers.FlattenObservation(env))
        if isinstance(env.action_space, gym.spaces.Box):
            env = gym.wrappers.NormalizeObservation(gym.wrappers.ClipAction(env))
            env = gym.wrappers.NormalizeReward(env, gamma=0.99)
        return env

    return thunk


def train(envs, updates=3, steps=16):
    """Policy gradients. Gives the `final_info` of each step that has one, and the network."""
    torch.manual_seed(1)
    space, lasts = envs.single_action_space, []
    is_discrete = isinstance(space, gym.spaces.Discrete)
    actor = torch.nn.Linear(
        envs.single_observation_space.shape[0], space.n if is_discrete else space.shape[0]
    )
    optimiser = torch.optim.Adam(actor.parameters(), 0.01)
    observations, _ = envs.reset(seed=1)
    for _ in range(updates):
        loss = trace = torch.zeros(envs.num_envs)
        for _ in range(steps):
            outputs = actor(torch.Tensor(observations))
            choice = Categorical(logits=outputs) if is_discrete else Normal(outputs, 1)
            actions = choice.sample()
            observations, rewards, terminated, truncated, infos = envs.step(actions.numpy())
            trace = trace + choice.log_prob(actions).reshape(envs.num_envs, -1).sum(1)
            loss = loss - trace * torch.tensor(rewards)
            trace = trace * torch.Tensor(~np.logical_or(terminated, truncated))
            lasts += [infos["final_info"]] if "final_info" in infos else []
        optimiser.zero_grad()
        loss.mean().backward()
        optimiser.step()
    envs.close()
    return lasts, actor


@pytest.mark.parametrize("env_id", KINDS)
def test_a_script_trains_on_whole_episodes_and_repeats_with_its_seed(env_id):
    (lasts, actor), (_, again) = (
        train(gym.vector.SyncVectorEnv([make_env(env_id)] * 4, autoreset_mode="SameStep"))
        for _ in range(2)
    )
    lengths = np.concatenate([it["episode"]["l"][it["_episode"]] for it in lasts])
    assert len(lengths) >= 8
    assert lengths.min() > 1
    if env_id in ANIMALS:
        assert sum(it["died_of_thirst"].sum() for it in lasts) == len(lengths)
    assert actor.weight.grad.any()
    assert torch.equal(actor.weight, again.weight)
