import copy
import pickle
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from ids import ANIMALS, SINGLE, arrays_in, brief, draw_actions, scripted_for

import ecogym


def rollout(env, actions):
    steps = []
    for action in actions:
        steps.append(env.step(action))
        assert steps[-1][0] in env.observation_space
        if steps[-1][2] or steps[-1][3]:
            steps.append(env.reset())
    return steps


@pytest.mark.parametrize("env_id", SINGLE)
@pytest.mark.filterwarnings("error")
def test_the_checkers_pass(env_id):
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    variants = [{}, {"observation": "rich", **brief(env_id)}] if env_id in ANIMALS else [{}]
    for options in variants:
        check_env(ecogym.make(env_id, **options), skip_render_check=True)
        check_for_sb3(ecogym.make(env_id, **options))


@pytest.mark.slow
@pytest.mark.parametrize("env_id", SINGLE)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_at_step_137_goes_on_identically(env_id, clone):
    env = ecogym.make(env_id, **({"arena": "wild"} if env_id in ANIMALS else {}))
    actions = draw_actions(env.action_space, 1137)
    env.reset(seed=1)
    rollout(env, actions[:137])
    twin = clone(env)
    assert data_equivalence(rollout(env, actions[137:]), rollout(twin, actions[137:]), exact=True)


@pytest.mark.parametrize("env_id", SINGLE)
def test_what_was_returned_never_changes_and_writing_to_it_changes_nothing(env_id):
    kept, scribbled = (ecogym.make(env_id, **brief(env_id)) for _ in range(2))
    returned = [kept.reset(seed=0)]
    copies, latest = copy.deepcopy(returned), [scribbled.reset(seed=0)]
    for action in draw_actions(kept.action_space, 60):
        for array in arrays_in(latest):
            array[...] = 7
        latest = rollout(scribbled, [action])
        returned += rollout(kept, [action])
        copies += copy.deepcopy(latest)
    assert data_equivalence(returned, copies, exact=True)


@pytest.mark.parametrize("env_id", SINGLE)
def test_bad_actions_raise_before_anything_changes(env_id):
    env, control = ecogym.make(env_id), ecogym.make(env_id)
    env.reset(seed=0), control.reset(seed=0)
    if env.layout.discrete:
        bad = [env.action_space.n, -1, 1.5, np.nan, [1, 2], "food", None, True]
    else:
        width = env.action_space.shape[0]
        bad = [np.full(width, np.nan), np.full(width, np.inf), np.zeros(width + 1), 0.0, None]
    for action in bad:
        with pytest.raises(ecogym.EcogymError):
            env.step(action)
    wild = [3] if env.layout.discrete else [np.full(width, 7.0), np.full(width, -1e30)]
    tame = wild if env.layout.discrete else np.clip(wild, -1, 1)
    assert data_equivalence(rollout(env, wild * 5), rollout(control, list(tame) * 5), exact=True)


@pytest.mark.parametrize("env_id", SINGLE)
def test_reset_refuses_options_that_it_would_ignore(env_id):
    for env in (ecogym.make(env_id, max_episode_steps=5.0), ecogym.make_vec(env_id, 2)):
        with pytest.raises(ecogym.EcogymError, match=r"does not take the options \['arena'\]"):
            env.reset(options={"arena": "wild"})


def unhunted(env_id):
    """In Evade, a rabbit can begin beside a wolf and die in its first step."""
    return {"randomise": {"species.wolf.count": 0}} if env_id == "Evade-v0" else {}


@pytest.mark.parametrize("env_id", SINGLE)
def test_a_time_limit_truncates_only(env_id):
    env = ecogym.make(env_id, max_episode_steps=3, **unhunted(env_id))
    env.reset(seed=0)
    ends = [env.step(action)[2:4] for action in draw_actions(env.action_space, 3)]
    assert ends == [(False, False), (False, False), (False, True)]


@pytest.mark.parametrize("env_id", SINGLE)
@pytest.mark.parametrize("library", [ecogym, gymnasium])
def test_the_last_info_is_whole_at_a_time_limit(env_id, library):
    promised = {"reward_terms"}
    if env_id in ANIMALS:
        promised |= {"is_success", "cause", "children"}
        promised |= {"action_mask"} if "Priority" in env_id else set()
    elif env_id in ecogym.SUITE:
        promised |= {"cause", "action_mask"}
    elif env_id.startswith("Creature"):
        promised |= {"distance", "forward", "best_jump"}
        promised |= {"is_success"} if "Reach" in env_id or "Forage" in env_id else set()
    else:
        promised |= {"deliveries", "meals", "matings", "collisions", "explored"}
    makers = [library.make, library.make_vec, partial(library.make_vec, vectorization_mode="sync")]
    makers += [partial(ecogym.make_vec, autoreset_mode="SameStep")] * (library is ecogym)
    for make in makers:
        env = make(env_id, max_episode_steps=2, **unhunted(env_id))
        env.reset(seed=0)
        _, (*_, truncated, info) = map(env.step, draw_actions(env.action_space, 2))
        assert truncated
        assert promised <= info.get("final_info", info).keys()


def test_an_episode_that_runs_out_of_time_tells_of_its_matings():
    env = gymnasium.make("RabbitPriority-v0", until="death", max_episode_steps=400)
    policy, lasts = scripted_for(env.unwrapped), []
    for seed in range(6):
        (observation, _), over, mated = env.reset(seed=seed), False, False
        while not over:
            observation, _, terminated, truncated, info = env.step(policy([observation])[0])
            over, mated = terminated or truncated, mated or info["reward_terms"]["mating"] > 0
        assert (info["is_success"], info["cause"] != "") == (mated, terminated)
        lasts.append((truncated, mated, info["children"] > 0))
    assert (True, True, True) in lasts


@pytest.mark.parametrize("env_id", ANIMALS)
def test_death_on_the_first_step_terminates_only(env_id):
    scenario = ecogym.Scenario.load("wildwood")
    scenario = scenario.changed(species={name: {"resting_cost": 50} for name in scenario.species})
    env = ecogym.make(env_id, scenario=scenario, arena={"energy": 0.01, "food": 0, "prey": 0})
    env.reset(seed=0)
    observation, _, terminated, truncated, info = env.step(env.action_space.sample())
    assert (terminated, truncated, info["cause"], info["is_success"]) == (
        True,
        False,
        "hunger",
        False,
    )
    assert observation in env.observation_space
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(env.action_space.sample())


@pytest.mark.parametrize("env_id", ANIMALS)
def test_observations_are_in_their_space_and_none_is_constant_without_a_reason(env_id):
    arena = {"extends": "wild", "size": (30, 70), "traits": (0.1, 10), "urge": (0.95, 1)}
    envs = ecogym.make_vec(env_id, 32, observation="rich", until="death", **brief(env_id))
    policy, seen = scripted_for(envs), [envs.reset(seed=0)[0]]
    envs.set_arena(arena)
    deaths = 0
    for _ in range(400):
        observations, _, terminated, _, info = envs.step(policy(seen[-1]))
        seen.append(observations)
        deaths += terminated.sum()
        assert observations.dtype == np.float32
        assert observations in envs.observation_space
        assert not envs.layout.discrete or info["action_mask"][:, 0].all()
    assert deaths > 0
    spread = np.ptp(np.concatenate(seen), axis=0)
    constant = {
        name for name, size in zip(envs.layout.observations, spread, strict=True) if not size
    }
    if env_id.startswith("Bear"):  # it has nothing to flee
        assert constant == {it for it in envs.layout.observations if "threat" in it or "flee" in it}
    elif env_id.startswith("Wolf"):
        assert constant == set()
    else:  # its food does not move
        assert constant == {"prey_moving_ahead", "prey_moving_left"}


@pytest.mark.parametrize("env_id", SINGLE)
def test_frames_are_real(env_id):
    env = ecogym.make(env_id, render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    rollout(env, draw_actions(env.action_space, 10))
    assert (first.dtype, first.ndim, first.shape) == (np.uint8, 3, env.render().shape)
    assert len(np.unique(first[::4, ::4].reshape(-1, 3), axis=0)) > 30
    assert (first != env.render()).any()


@pytest.mark.parametrize("env_id", SINGLE)
def test_human_rendering_without_a_display_is_explained(env_id):
    with pytest.raises(ecogym.EcogymError, match="needs a display"):
        ecogym.make(env_id, render_mode="human").reset()


_IN_WORKERS = """
import multiprocessing, sys, worker

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
        print(pool.map(worker.fingerprint, sys.argv[2:]))
    assert "ecogym" not in sys.modules
"""
_WORKER = """
import gymnasium

def fingerprint(name):
    env = gymnasium.make(f"ecogym:{name}")
    env.reset(seed=3), env.action_space.seed(3)
    return [env.step(env.action_space.sample())[0].tolist() for _ in range(10)]
"""


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_ids_work_in_workers_and_give_the_same_results_there(method, tmp_path):
    (tmp_path / "main.py").write_text(_IN_WORKERS)
    (tmp_path / "worker.py").write_text(_WORKER)
    command = [sys.executable, tmp_path / "main.py", method, *SINGLE]
    there = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    exec(_WORKER, here := {})
    assert there.strip() == str([here["fingerprint"](name) for name in SINGLE])


def test_importing_loads_neither_numba_nor_torch():
    code = "import sys, ecogym; print({'numba', 'torch', 'ray', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
