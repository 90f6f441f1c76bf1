"""Minari's collector, and the envs that its datasets recover. All of it is in a local folder."""

import subprocess
import sys

import numpy as np
import pytest
from ids import KINDS, MORTAL, SINGLE, draw_actions, mortal

import ecogym
from ecogym.envs.infos import cause_in, terms_in

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:`.*` is set to None")]


@pytest.fixture(autouse=True)
def local_datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))


def collected(env, resets, **how):
    """A dataset of one episode for each of `resets`, which are the arguments of those."""
    import minari

    collector = minari.DataCollector(env, record_infos=True, **how)
    for arguments in resets:
        collector.reset(**arguments)
        for action in draw_actions(env.action_space, 100):
            if any(collector.step(action)[2:4]):
                break
    collector.create_dataset("test/random-v0")
    collector.close()
    return minari.load_dataset("test/random-v0", download=False)


def assert_replays(dataset):
    env = dataset.recover_environment()
    seeds = [it["seed"] for it in dataset.storage.get_episode_metadata(dataset.episode_indices)]
    for episode, seed in zip(dataset, seeds, strict=True):
        first = env.reset(seed=seed)
        steps = [env.step(action) for action in episode.actions]
        assert np.array_equal([it[0] for it in (first, *steps)], episode.observations)
        assert [it[2:4] for it in steps] == [
            *zip(episode.terminations, episode.truncations, strict=True)
        ]
        for key, values in episode.infos.items():
            assert np.array_equal([it[-1][key] for it in (first, *steps)], values)


@pytest.mark.parametrize("env_id", SINGLE)
def test_episodes_are_stored_with_their_infos_and_replay_in_the_recovered_env(env_id):
    env = ecogym.make(env_id, infos="flat", **mortal(env_id))
    dataset = collected(env, [{"seed": 0}, {}, {"seed": 2**64 - 1}])  # Minari draws the second
    assert dataset.total_episodes == 3
    for episode in dataset:
        assert np.allclose(sum(terms_in(episode.infos).values())[1:], episode.rewards)
        last = {key: values[-1] for key, values in episode.infos.items()}
        assert bool(cause_in(last)) == episode.terminations[-1] == (env_id in MORTAL)
    assert_replays(dataset)


@pytest.mark.parametrize("data_format", ["hdf5", "arrow"])
def test_options_that_are_objects_are_recovered(data_format):
    env = ecogym.make(
        "RabbitPriority-v0",
        scenario=ecogym.Scenario.load("wildwood").changed(tick=0.25),
        arena=ecogym.Arena(size=(30, 40), ponds=0, hydration=0.01),
        observation=["classic", ecogym.sensors.Nearest("wolf", 2)],
        deciders={"wolf": "wolf-rich"},
        infos="flat",
    )
    assert_replays(collected(env, [{"seed": 1}], data_format=data_format))


@pytest.mark.parametrize("env_id", KINDS)
def test_minaris_own_reset_option_is_let_through(env_id):
    env = ecogym.make(env_id, infos="flat", **mortal(env_id))
    assert collected(env, [{"options": {"minari_autoseed": False}}]).total_episodes == 1


def test_an_env_is_recovered_by_a_program_that_does_not_import_ecogym():
    dataset = collected(ecogym.make(KINDS[0], infos="flat", **mortal(KINDS[0])), [{"seed": 5}])
    code = """import minari
env = minari.load_dataset("test/random-v0", download=False).recover_environment()
print(env.reset(seed=5)[0].tolist())"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip() == str(dataset[0].observations[0].tolist())
