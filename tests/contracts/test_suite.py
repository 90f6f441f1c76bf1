"""The suite's ids through every adapter. No test here depends on a task's own numbers."""

import copy
from collections import Counter

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from ids import brief, draw_actions, short_lived
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test

import ecogym
from ecogym import SUITE, EcogymError
from ecogym.deciders.decisions import consult
from ecogym.envs.worlds import Worlds
from ecogym.seeds import training_seed
from ecogym.suite import SOLO_IDS
from ecogym.tasks.suite.task import task_of

TEAM_IDS = [it for it in SUITE if it not in SOLO_IDS]
EVERY_ID = pytest.mark.parametrize("env_id", SUITE)


def allowed(masks, rng):
    return ((1 + rng.random(masks.shape)) * masks).argmax(axis=-1)


def deciders_in(ecosystems, number, species, seated):
    """How many animals of `species` that are not among the ids `seated` follow each policy."""
    animals = ecosystems.worlds.living_animals(number)
    kind = list(ecosystems.scenario.species).index(species)
    others = animals[(animals["species"] == kind) & ~np.isin(animals["id"], seated)]
    assert (others["decider"] >= 0).all()
    return Counter(ecosystems.roster.names[it] for it in others["decider"])


@EVERY_ID
@pytest.mark.parametrize("control", [False, True])
def test_with_no_options_an_id_is_its_task(env_id, control):
    task = task_of(env_id)
    worlds = ecogym.make_worlds(env_id, 2, **({"control": True} if control else {}))
    plain = Worlds("priority", 2, **task.options(control))
    assert (worlds.seats, worlds.layouts) == (plain.seats, {task.species: task.layout(control)})
    step, expected, rng = worlds.reset(seed=0), plain.reset(seed=0), np.random.default_rng(0)
    for _ in range(10):
        assert data_equivalence(step, expected, exact=True)
        if step[task.species].terminated.any():
            break  # for one step, a newcomer follows the script here and the FSM there
        actions = {task.species: allowed(step[task.species].masks, rng)}
        step, expected = worlds.step(actions), plain.step(actions)
    assert worlds.scenario_of(1) == plain.scenario_of(1)


@EVERY_ID
def test_every_adapter_begins_in_the_same_world_and_lasts_as_long_as_the_task(env_id):
    task, seed = task_of(env_id), training_seed(0)
    first = ecogym.make_worlds(env_id, control=True).reset(seed=seed)[task.species].observations[0]
    parallel = pettingzoo.make("parallel", env_id, control=True)
    assert np.array_equal(list(parallel.reset(seed=seed)[0].values()), first)
    assert parallel.possible_agents == [f"{task.species}_{it}" for it in range(task.seats)]
    assert parallel.metadata["name"] == env_id
    (native := ecogym.make_sb3(env_id, task.seats, control=True)).seed(0)
    assert np.array_equal(native.reset(), first)
    made = [parallel.worlds._ecosystems, native.source.ecosystems]
    if env_id in SOLO_IDS:
        single = gymnasium.make(env_id, control=True)
        assert np.array_equal(single.reset(seed=seed)[0], first[0])
        made.append(single.unwrapped.solos.ecosystems)
    assert {it.last_ticks[0] for it in made} == {task.scenario.ticks_in(task.scenario.duration)}


def test_a_users_options_replace_the_tasks_and_deciders_do_so_by_species():
    task = task_of("Evade-v0")
    options = {"observation": "rich", "reward": "thrive", "randomise": None, "duration": 3}
    worlds = ecogym.make_worlds(
        task.id, seats={"rabbit": 1}, deciders={"Rabbit": "random"}, control=True, **options
    )
    rabbits = worlds.reset(seed=0)["rabbit"]
    assert worlds.layouts["rabbit"].name == "priority-rich"
    assert "mated" in worlds.reward_terms["rabbit"]
    assert worlds.scenario_of(0) == task.scenario.changed(duration=3)
    for species, decider in (("rabbit", "random"), ("wolf", task.deciders["wolf"])):
        assert list(deciders_in(worlds._ecosystems, 0, species, rabbits.ids)) == [decider]
    env = ecogym.make_parallel(task.id, max_cycles=1, render_mode="rgb_array", action="steering")
    env.reset(seed=0), env.step(dict.fromkeys(env.agents, (1, 0)))
    assert (env.agents, env.render().ndim) == ([], 3)
    assert ecogym.make_sb3(task.id, 2, action="steering").action_space.shape == (2,)


@pytest.mark.parametrize(
    "make", ["make", "make_vec", "make_worlds", "make_parallel", "make_aec", "make_sb3"]
)
def test_bad_options_are_named(make):
    for options, message in (
        ({"contrl": True}, "Did you mean 'control'"),
        ({"control": "yes"}, "control must be True or False, not 'yes'"),
        ({"deciders": {"wulf": "fsm"}}, "Did you mean 'wolf'"),
        ({"arena": "wild"}, "Unknown option 'arena'"),
    ):
        with pytest.raises(EcogymError, match=message):
            getattr(ecogym, make)("Forage-v0", **options)


@pytest.mark.parametrize("env_id", TEAM_IDS)
def test_a_team_cannot_be_one_agent(env_id):
    for make in (ecogym.make, ecogym.make_vec):
        with pytest.raises(EcogymError, match=f"{env_id} has many agents. Use ecogym.make_parall"):
            make(env_id)


def has_no_such_thing(task, name):
    """Why an observation may be constant in a task."""
    rules, words = task.scenario, set(name.split("_"))
    own = rules.species[task.species]
    present = [it for kind, it in rules.species.items() if it.count and kind != task.species]
    is_hunted = any(it.eats.get(task.species) for it in present)
    hunts = any(own.eats.get(kind) for kind in rules.species)
    is_dry = not np.any(task.randomise.get("terrain.water_level", rules.terrain.water_level))
    is_thirsty = own.resting_thirst or own.moving_thirst
    reasons = (
        words & {"mate", "ready", "urge", "pregnant", "age"},  # nobody breeds, or grows old
        not is_hunted and words & {"threat", "flee"},
        not hunts and {"food", "moving"} <= words,  # plants stand still
        not is_thirsty and words & {"hydration"},
        words & {"stranger"},  # no decider of another species calls
        is_dry and words & {"water", "drink"},
    )
    return any(reasons)


@pytest.mark.slow
@EVERY_ID
def test_observations_are_in_their_space_and_none_is_constant_without_a_reason(env_id):
    task, rng = task_of(env_id), np.random.default_rng(0)
    worlds = ecogym.make_worlds(env_id, 16)
    own, seen = worlds.reset(seed=0)[task.species], []
    for _ in range(200):
        own = worlds.step({task.species: allowed(own.masks, rng)})[task.species]
        assert own.masks.any(axis=-1).all()
        seen.append(own.observations[own.ids >= 0])
    space, seen = worlds.observation_spaces[task.species], np.concatenate(seen)
    assert seen.dtype == space.dtype
    assert ((space.low <= seen) & (seen <= space.high)).all()
    named = task.layout().named(seen)
    constant = [name for name, values in named.items() if not np.ptp(values)]
    assert [it for it in constant if not has_no_such_thing(task, it)] == []


@EVERY_ID
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoos_checks_pass_with_deaths(env_id):
    options = {"randomise": short_lived(env_id, 8)}
    parallel_api_test(env := ecogym.make_parallel(env_id, **options), 20)
    assert env.agents == []
    parallel_seed_test(lambda: ecogym.make_parallel(env_id, **options), 5)
    api_test(ecogym.make_aec(env_id, **options), 10)


@pytest.mark.parametrize("reuse", [False, True, "same_step"])
def test_a_pettingzoo_seat_has_one_life_unless_seats_are_reused(reuse):
    env = ecogym.make_parallel("Alarm-v0", reuse_seats=reuse, infos="flat", **brief("Alarm-v0"))
    env.reset(seed=0)
    ended = Counter()
    while env.agents:
        *_, died, cut, infos = env.step(dict.fromkeys(env.agents, 0))
        ended.update(it["id"] for agent, it in infos.items() if died[agent] or cut[agent])
    assert set(ended.values()) == {1}
    assert (len(ended) > len(env.possible_agents)) == bool(reuse)


@pytest.mark.parametrize("env_id", SOLO_IDS)
@pytest.mark.filterwarnings("error")
def test_a_solo_agent_lives_as_its_script_would_among_others_that_follow_it(env_id):
    task = task_of(env_id)
    check_env(env := ecogym.make(env_id, randomise=None), skip_render_check=True)
    sim = ecogym.Simulation(task.scenario, 5, task.deciders | {task.species: task.script})
    script, solos = ecogym.load_policy(task.script), env.solos
    memory = script.blank_memory(1)
    env.reset(seed=5)
    for _ in range(30):
        sim.step()
        if env.step(consult(solos.worlds, solos.agents, script, memory)[0])[2]:
            break
    own, expected = solos.worlds.living_animals(0), sim.engine.worlds.living_animals(0)
    for name in ("id", "x", "y", "energy"):
        assert np.array_equal(own[name], expected[name])


@pytest.mark.slow
@pytest.mark.parametrize("env_id", SOLO_IDS)
def test_world_k_is_the_single_env_and_death_terminates_and_time_truncates(env_id):
    envs = ecogym.make_vec(env_id, 8, autoreset_mode="SameStep", **brief(env_id))
    single, ends = ecogym.make(env_id, **brief(env_id)), set()
    assert np.array_equal(envs.reset(seed=10)[0][2], single.reset(seed=12)[0])
    for step, actions in enumerate(draw_actions(envs.action_space, 50)):
        envs = copy.deepcopy(envs) if step == 7 else envs
        observations, rewards, died, cut, info = envs.step(actions)
        observation, *rest, _ = single.step(actions[2])
        assert rest == [rewards[2], died[2], cut[2]]
        if died[2] or cut[2]:
            assert np.array_equal(info["final_obs"][2], observation)
            observation = single.reset()[0]
        assert np.array_equal(observations[2], observation)
        assert np.array_equal(envs.action_masks()[2], single.action_masks())
        for world in np.flatnonzero(died | cut):
            ends.add((died[world], cut[world], info["final_info"]["cause"][world] != ""))
    assert ends == {(True, False, True), (False, True, False)}


def test_a_solo_env_takes_new_ranges_draws_its_duration_and_asks_for_a_reset_after_it():
    envs = ecogym.make_vec("Forage-v0", 6, autoreset_mode="Disabled", render_mode="rgb_array")
    tick = task_of("Forage-v0").scenario.tick
    envs.set_randomise({"duration": (tick, 3 * tick)})
    envs.reset(seed=0)
    assert len(envs.render()) == 6
    envs.step(np.zeros(6, int))
    cut = envs.step(np.zeros(6, int))[3]
    assert cut.tolist() == [it.duration <= 2 * tick for it in envs.solos.worlds.scenarios]
    assert 0 < cut.sum() < 6
    env = ecogym.make("Forage-v0")
    env.set_randomise({"duration": tick})
    env.reset(seed=0)
    assert env.step(0)[2:4] == (False, True)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


@EVERY_ID
def test_sb3_takes_any_number_of_envs_and_keeps_teams_whole(env_id):
    task = task_of(env_id)
    count = task.seats + 1 if env_id in SOLO_IDS else 2 * task.seats
    assert ecogym.make_sb3(env_id).num_envs in range(256, 256 + task.seats)
    envs = ecogym.make_sb3(env_id, task.seats + 1, **brief(env_id))
    assert (envs.num_envs, envs.source.seats.shape) == (count, (2, task.seats))
    envs.seed(0)
    observations, lasts = envs.reset(), []
    for _ in range(20):
        seated = envs.source.seats.ids
        assert (seated >= 0).sum() == len(observations) == count
        others = deciders_in(envs.source.ecosystems, 1, task.species, seated[1])
        assert set(others) <= {task.deciders.get(task.species, task.script)}
        assert others.total() >= 2 * task.seats - count
        actions = allowed(np.array(envs.env_method("action_masks")), np.random.default_rng(0))
        observations, rewards, done, infos = envs.step(actions)
        assert [sum(it["reward_terms"].values()) for it in infos] == pytest.approx(
            rewards, abs=1e-5
        )
        lasts += [infos[it] for it in np.flatnonzero(done)]
    assert {(it["TimeLimit.truncated"], it["cause"] != "") for it in lasts} == {
        (True, False),
        (False, True),
    }
    assert not any("is_success" in it for it in lasts)


def test_sb3_seats_can_be_laid_out_otherwise_and_no_model_drives_those_without_one():
    envs = ecogym.make_sb3("Forage-v0", 3, seats_per_world=2, render_mode="rgb_array")
    envs.reset()
    first, second, third = envs.get_images()
    assert first is second is not third
    assert ecogym.make_sb3("Alarm-v0", 4, num_worlds=2).source.seats.shape == (2, 2)
    with pytest.raises(EcogymError, match="follow their deciders"):
        envs.share(None)
    for env_id, count, options, message in (
        ("Forage-v0", 4, {"num_worlds": 2, "seats_per_world": 2}, "not both"),
        ("Forage-v0", 4, {"seats_per_world": 0}, "seats_per_world must be"),
        ("Forage-v0", 0, {}, "num_envs must be"),
        ("Alarm-v0", 2.5, {}, "num_envs must be"),
    ):
        with pytest.raises(EcogymError, match=message):
            ecogym.make_sb3(env_id, count, **options)


@pytest.mark.parametrize(
    "make", ["make", "make_vec", "make_worlds", "make_parallel", "make_aec", "make_sb3"]
)
def test_a_module_becomes_a_policy_of_the_task_from_every_kind_of_env(make):
    import torch

    layout = task_of("Hunt-v0").layout(control=True)
    module = torch.nn.Linear(len(layout.observations), len(layout.actions))
    policy = ecogym.as_policy(module, getattr(ecogym, make)("Hunt-v0", control=True))
    assert (policy.layout, policy.card["task"]) == (layout, "Hunt-v0")
