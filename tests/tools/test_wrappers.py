"""Gymnasium's single and vector wrappers, on whole episodes."""

import numpy as np
import pytest
import torch
from gymnasium import wrappers
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.wrappers import vector
from ids import ANIMALS, KINDS, NATIVE, draw_actions, mortal

import ecogym
from ecogym.envs.infos import cause_in, terms_in

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:overflow.*in cast")]

SINGLE_WRAPPERS = {
    "AddRenderObservation": {"render_only": False},
    "Autoreset": {},
    "ClipAction": {},
    "ClipReward": {"min_reward": -1, "max_reward": 1},
    "DelayObservation": {"delay": 2},
    "DiscretizeAction": {"bins": 3, "multidiscrete": True},
    "DiscretizeObservation": {"bins": 3, "multidiscrete": True},
    "DtypeObservation": {"dtype": np.float64},
    "FlattenObservation": {},
    "FrameStackObservation": {"stack_size": 3},
    "MaxAndSkipObservation": {},
    "NormalizeObservation": {},
    "NormalizeReward": {},
    "NumpyToTorch": {},
    "OrderEnforcing": {},
    "PassiveEnvChecker": {},
    "RecordEpisodeStatistics": {},
    "RenderCollection": {},
    "RescaleAction": {"min_action": np.float32(0), "max_action": np.float32(1)},
    "RescaleObservation": {"min_obs": np.float32(0), "max_obs": np.float32(1)},
    "ReshapeObservation": {"shape": lambda env: (1, *env.observation_space.shape)},
    "StickyAction": {"repeat_action_probability": 0.5},
    "TimeAwareObservation": {},
    "TimeLimit": {"max_episode_steps": 25},
    "TransformAction": {"func": lambda env: np.copy, "action_space": None},
    "TransformObservation": {"func": lambda env: np.abs, "observation_space": None},
    "TransformReward": {"func": lambda env: np.sign},
}
VECTOR_WRAPPERS = {
    name: SINGLE_WRAPPERS[name] for name in SINGLE_WRAPPERS if name in vector.__all__
} | {
    "DictInfoToList": {},
    "ReshapeObservation": {"shape": lambda envs: (1, *envs.single_observation_space.shape)},
    "VectorizeTransformObservation": {"wrapper": lambda envs: wrappers.FlattenObservation},
}
FOR_CONTROLS = {"ClipAction", "DiscretizeAction", "RescaleAction"}
DRAWING = {"AddRenderObservation", "RenderCollection"}


def cases(table):
    return [
        (name, env_id)
        for name in table
        for env_id in KINDS
        if not (name in FOR_CONTROLS and "Priority" in env_id)
    ]


def wrapped(env, module, name, arguments):
    """An argument that is a function gives its value from the env."""
    given = {
        key: it(env) if callable(it) and key != "dtype" else it for key, it in arguments.items()
    }
    return getattr(module, name)(env, **given)


def as_given(name, action):
    return torch.as_tensor(action) if name == "NumpyToTorch" else action


@pytest.mark.parametrize(("name", "env_id"), cases(SINGLE_WRAPPERS))
def test_a_single_wrapper(name, env_id):
    options = mortal(env_id) | ({"max_episode_steps": 2} if name in DRAWING else {})
    env = ecogym.make(env_id, infos="flat", render_mode="rgb_array", **options)
    env, lasts = wrapped(env, wrappers, name, SINGLE_WRAPPERS[name]), []
    env.reset(seed=0)
    for action in draw_actions(env.action_space, 100):
        observation, reward, terminated, truncated, info = env.step(as_given(name, action))
        assert (
            name in ("NumpyToTorch", "AddRenderObservation") or observation in env.observation_space
        )
        assert np.isfinite(float(reward))
        if terminated or truncated:
            lasts.append(info)
            if len(lasts) == 2:
                break
            if name != "Autoreset":
                env.reset()
    assert len(lasts) == 2
    assert all(map(cause_in, lasts)) == (env_id in ANIMALS and name not in DRAWING)
    assert all("episode" in it for it in lasts) == (name == "RecordEpisodeStatistics")


def vector_steps(name, env_id, **options):
    envs = ecogym.make_vec(env_id, 2, infos="flat", **mortal(env_id) | options)
    envs = wrapped(envs, vector, name, VECTOR_WRAPPERS[name])
    envs.reset(seed=0)
    steps = [envs.step(as_given(name, it)) for it in draw_actions(envs.action_space, 12)]
    return [[np.asarray(it) for it in step[:4]] for step in steps]


@pytest.mark.parametrize(("name", "env_id"), cases(VECTOR_WRAPPERS))
def test_a_vector_wrapper_does_what_it_does_round_gymnasiums_own_loop(name, env_id):
    # Gymnasium's wrappers of observations cannot reach those that "SameStep" puts in the info.
    takes_both = "Observation" not in name and name != "NumpyToTorch"
    for mode in ["NextStep", "SameStep"][: 1 + takes_both]:
        steps = vector_steps(name, env_id, autoreset_mode=mode)
        assert np.any([step[2 if env_id in ANIMALS else 3] for step in steps])
        if env_id in NATIVE:
            looped = vector_steps(name, env_id, autoreset_mode=mode, vectorization_mode="sync")
            assert data_equivalence(steps, looped, exact=True)


@pytest.mark.parametrize("env_id", KINDS)
def test_episode_statistics_match_the_listed_infos(env_id):
    envs = ecogym.make_vec(env_id, 3, infos="flat", **mortal(env_id))
    envs = vector.DictInfoToList(vector.RecordEpisodeStatistics(envs))
    envs.reset(seed=0)
    earned, ended = np.zeros(3), 0
    for actions in draw_actions(envs.action_space, 30):
        for number, info in enumerate(envs.step(actions)[4]):
            earned[number] += sum(terms_in(info).values())
            if "episode" in info:
                assert info["episode"]["r"] == pytest.approx(earned[number])
                assert bool(cause_in(info)) == (env_id in ANIMALS)
                earned[number], ended = 0, ended + 1
    assert ended >= 6
