"""After Ctrl-C, or a user's code that raises, an env goes on properly or asks for a reset."""

import random
import time

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from ids import ANIMALS, DOOMED, ECOSYSTEMS, SINGLE, brief, draw_actions, hectic

import ecogym

ResetNeeded = gymnasium.error.ResetNeeded


def clock(env):
    """Something that changes with every step, and with a reset after one."""
    env = env.unwrapped
    if hasattr(env, "envs"):
        return clock(env.envs[0])
    if hasattr(env, "herd"):
        world = env.simulation
        return world.seed, world.time, getattr(env, "agent_selection", None)
    if hasattr(env, "episode"):
        return env.episode.steps
    if hasattr(env, "solos"):
        return env.solos.worlds.tables.sites[["seed", "tick"]][0].item()
    episodes = (env.arenas if hasattr(env, "arenas") else env.ants).episodes
    return episodes["number"][0], episodes["steps"][0]


def assert_whole_or_none(interrupt, make, step, is_over, rounds=40):
    """Every other call is interrupted, and a control makes those that had any effect."""
    env, control, draw = make(), make(), random.Random(0)
    env.reset(seed=0), control.reset(seed=0)
    step(env, 0), step(control, 0)
    lasts, over, cut_off = {True: 1e-4, False: 1e-4}, False, 0
    for number in range(1, 2 * rounds):
        resets = over or number % 20 == 19

        def call(it, resets=resets, number=number):
            return it.reset() if resets else step(it, number)

        if number % 2:
            before = clock(env)
            cut_off += interrupt(lambda: call(env), draw.uniform(1e-6, lasts[resets]))
            if clock(env) == before:
                continue
        start, expected = time.process_time(), call(control)
        lasts[resets] = max(time.process_time() - start, 1e-5)
        if not number % 2:
            assert data_equivalence(call(env), expected, exact=True)
        over = not resets and is_over(control, expected)
    assert cut_off >= rounds // 8


@pytest.mark.slow
@pytest.mark.parametrize("env_id", SINGLE)
def test_ctrl_c_leaves_a_whole_step_or_none(env_id, interrupt):
    options = brief(env_id) | {"max_episode_steps": 7}
    actions = draw_actions(ecogym.make(env_id).action_space, 200)
    assert_whole_or_none(
        interrupt,
        lambda: ecogym.make(env_id, **options),
        lambda env, number: env.step(actions[number]),
        lambda env, result: result[2] or result[3],
        rounds=100 if env_id in ANIMALS else 40,
    )


@pytest.mark.slow
@pytest.mark.parametrize("env_id", SINGLE)
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_ctrl_c_leaves_a_whole_step_of_a_vector_env_or_none(env_id, mode, interrupt):
    options = brief(env_id) | {"max_episode_steps": 7, "autoreset_mode": mode}
    actions = draw_actions(ecogym.make_vec(env_id, 2).action_space, 80)
    assert_whole_or_none(
        interrupt,
        lambda: ecogym.make_vec(env_id, 2, **options),
        lambda envs, number: envs.step(actions[number]),
        lambda envs, result: False,
    )


@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_ctrl_c_leaves_a_whole_step_of_an_ecosystem_or_none(env_id, interrupt):
    actions = draw_actions(ecogym.make_parallel(env_id).action_space(""), 160)

    def step_all(env, number):
        return env.step(dict.fromkeys(env.agents, actions[number]))

    def step_one(env, number):
        env.step(None if any(env.last()[2:4]) else actions[number])
        return env.agents, env.agents and env.last()

    few = {"species": "wolf", "max_cycles": 3}
    for make, step in (
        (lambda: hectic(ecogym.make_parallel, env_id, max_cycles=12), step_all),
        (lambda: hectic(ecogym.make_aec, env_id, **few), step_one),
    ):
        assert_whole_or_none(interrupt, make, step, lambda env, _: not env.agents, rounds=80)


def failing_once(fault):
    """A reward function that fails on the first death."""
    faults = [fault]

    def reward(outcomes):
        if outcomes.died.any() and faults and faults.pop():
            if fault == "NaN":
                return np.full(len(outcomes), np.nan)
            raise fault("The reward failed.")
        return 1.0 * outcomes.died

    return reward


def step_for_ever(step):
    for _ in range(2000):
        step()


FAULTS = pytest.mark.parametrize("fault", ["NaN", RuntimeError, ecogym.PolicyError])
MAKERS = {
    "single": ecogym.make,
    "native": lambda env_id, **options: ecogym.make_vec(env_id, 2, **options),
    "sync": lambda env_id, **options: ecogym.make_vec(
        env_id, 2, vectorization_mode="sync", **options
    ),
}


@pytest.mark.slow
@FAULTS
@pytest.mark.parametrize("env_id", ANIMALS)
@pytest.mark.parametrize("kind", MAKERS)
def test_after_a_reward_fails_an_arena_asks_for_a_reset(env_id, kind, fault):
    env, control = (
        MAKERS[kind](env_id, reward=failing_once(it), **brief(env_id)) for it in (fault, None)
    )
    (action,) = draw_actions(env.action_space, 1)
    env.reset(seed=0)
    with pytest.raises((ecogym.EcogymError, RuntimeError), match="reward"):
        step_for_ever(lambda: env.step(action))
    with pytest.raises(ResetNeeded, match="reset"):
        env.step(action)
    if kind != "single":
        with pytest.raises(ResetNeeded):
            env.reset(options={"reset_mask": [True, False]})
    results = [(it.reset(seed=1), it.step(action)) for it in (env, control)]
    assert data_equivalence(*results, exact=True)


@FAULTS
@pytest.mark.parametrize("env_id", ECOSYSTEMS)
@pytest.mark.parametrize("make", [ecogym.make_parallel, ecogym.make_aec])
def test_after_a_reward_fails_an_ecosystem_asks_for_a_reset(env_id, make, fault):
    env = hectic(make, env_id, scenario=DOOMED, reward=failing_once(fault))
    (action,) = draw_actions(env.action_space(""), 1)

    def step():
        env.step(action if make is ecogym.make_aec else dict.fromkeys(env.agents, action))

    env.reset(seed=0)
    with pytest.raises((ecogym.EcogymError, RuntimeError), match="reward"):
        step_for_ever(step)
    with pytest.raises(ecogym.EcogymError, match=r"Call reset\(\)"):
        step()
    env.reset(seed=0)
    for _ in env.agents if make is ecogym.make_aec else [0]:
        step()
    assert env.simulation.populations()["rabbit"] == 0


def stumbling(times):
    """A decider that raises the first `times` that it is asked."""
    faults = [True] * times

    def decide(observations):
        if faults and faults.pop():
            raise RuntimeError("The decider failed.")
        return np.zeros(len(observations), int)

    return decide


@pytest.mark.parametrize("kind", ["single", "native"])
def test_after_another_animals_policy_fails_an_arena_goes_on(kind):
    arena = {"predators_move": True}
    env, control = (
        MAKERS[kind]("RabbitPriority-v0", arena=arena, deciders={"wolf": stumbling(times)})
        for times in (1, 0)
    )
    (action,) = draw_actions(env.action_space, 1)
    env.reset(seed=0), control.reset(seed=0)
    with pytest.raises(ecogym.PolicyError):
        env.step(action)
    assert data_equivalence(env.step(action), control.step(action), exact=True)


@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_after_another_species_policy_fails_an_ecosystem_goes_on(env_id):
    env, control = (
        hectic(ecogym.make_parallel, env_id, species="rabbit", deciders={"wolf": stumbling(times)})
        for times in (1, 0)
    )
    env.reset(seed=0), control.reset(seed=0)
    actions = dict.fromkeys(env.agents, env.action_space("").sample())
    with pytest.raises(ecogym.PolicyError):
        env.step(actions)
    assert data_equivalence(env.step(actions), control.step(actions), exact=True)
