"""The contracts under effort, stealth, climate, grazing and calls, alone and together."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from damage import RULES, SENSES, small
from ids import ECOSYSTEMS, draw_actions
from rules import Hook

import ecogym
from ecogym import EcogymError, Layout, Scenario, Simulation
from ecogym.recording import Recorder, Recording
from ecogym.scenario import mechanisms
from ecogym.world import store

PRIORITY, STEERING = ECOSYSTEMS
ALL = small("meadow").changed(**RULES)
WITH_HABITS = small("valley").changed(**RULES)
WORLDS = {it: small("meadow").changed(**{it: RULES[it]}) for it in RULES}
WORLDS |= {"all": ALL, "with habits": WITH_HABITS}
ARENA = {"extends": "wild", "size": (30, 50), "energy": (0.02, 0.3)}
TABLES = {
    "effort": mechanisms.Effort,
    "stealth": mechanisms.Stealth,
    "climate": mechanisms.Climate,
    "grazing": mechanisms.Grazing,
    "calls": mechanisms.Calling,
}


def begun(scenario, **options):
    """In a drought, if it has a climate."""
    mix = {ecogym.load_policy("random", Layout.of("priority", SENSES)): 1, "fsm": 1}
    sim = Simulation(scenario, 1, dict.fromkeys(scenario.species, mix), **options)
    sim.run(12.5)
    return sim


@pytest.mark.parametrize("name", WORLDS)
def test_saves_and_copies_go_on_exactly_and_the_energy_accounts_balance(name, tmp_path):
    sim = begun(WORLDS[name])
    assert not sim.scenario.climate or sim.maps()["dry_bed"].any()
    sim.save(path := tmp_path / "world.safetensors")
    sims = [sim, Simulation.load(path), copy.deepcopy(sim), pickle.loads(pickle.dumps(sim))]
    for it in sims:
        it.run(25)
    assert len({it.digest() for it in sims}) == 1
    counted = sim.statistics()["species"]
    assert counted["rabbit"]["births"] > 0
    for energy in (it["energy"] for it in counted.values()):
        held = energy["burnt"] + energy["left_in_the_dead"] + energy["in_the_living"]
        assert energy["arrived"] + energy["eaten"] == pytest.approx(held, rel=1e-9)


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(store, "ROWS_PER_THREAD", 4)
    assert begun(WITH_HABITS, threads=3).digest() == begun(WITH_HABITS).digest()


def test_a_scheduled_change_equals_one_by_hand_and_a_recording_replays_it(tmp_path):
    tables = {
        "effort": {"usual_range": 10},
        "stealth": {"cover": 0.1},
        "climate": {"shore_retreat": 2},
        "grazing": {"wear": 0.5},
        "calls": {"range": 5},
        "terrain": {"water_level": 0.4},
    }
    scheduled, untouched = begun(ALL.changed(changes=[{"at": 12.5, **tables}])), begun(ALL)
    with Recorder(begun(ALL), tmp_path / "run", every=5) as by_hand:
        by_hand.change(**tables)
        for sim in (scheduled, untouched, by_hand):
            sim.run(10)
    np.testing.assert_equal(scheduled.animals(), by_hand.animals())
    assert untouched.animals()["energy"].sum() != by_hand.animals()["energy"].sum()
    (recording := Recording(tmp_path / "run")).verify()
    replayed = recording.snapshot(-2)
    replayed.run(by_hand.time - replayed.time)
    assert replayed.digest() == by_hand.digest()


@pytest.mark.parametrize("table", TABLES)
def test_a_table_cannot_be_switched_in_a_running_world(table):
    for scenario, new in ((ALL, False), (small("meadow"), True)):
        with pytest.raises(EcogymError, match=f"{table} cannot be switched on or off"):
            Simulation(scenario).change(**{table: new})


@pytest.mark.parametrize(
    ("what", "name"), [("columns", "stamina"), ("maps", "fertility"), ("maps", "dry_bed")]
)
def test_a_users_mechanism_can_take_their_names_only_while_they_are_off(what, name):
    own = [Hook(**{what: {name: float}})]
    Simulation(small("meadow"), mechanisms=own)
    with pytest.raises(EcogymError, match=f"already have a column '{name}'"):
        Simulation(ALL, mechanisms=own)


@pytest.mark.parametrize("table", TABLES)
def test_a_setting_out_of_range_is_refused_by_key(table):
    for key in TABLES[table].model_fields:
        for wrong in (-1, float("inf"), float("nan"), "much", True):
            with pytest.raises(EcogymError, match=rf"{table}(\.|: ){key}"):
                Scenario.load("glade").changed(**{table: {key: wrong}})


@pytest.mark.parametrize(
    ("env_id", "scenario"),
    [("RabbitPriority-v0", ALL), ("WolfPriority-v0", WITH_HABITS), ("WolfSteering-v0", ALL)],
)
def test_an_arena_of_a_batch_equals_the_single_one(env_id, scenario):
    options = {"scenario": scenario, "observation": SENSES, "arena": ARENA, "max_episode_steps": 30}
    envs, env = ecogym.make_vec(env_id, 3, **options), ecogym.make(env_id, **options)
    assert np.array_equal(envs.reset(seed=5)[0][2], env.reset(seed=7)[0])
    has_ended, drought = False, 0
    for step, actions in enumerate(draw_actions(envs.action_space, 70)):
        if step == 20:
            envs, env = pickle.loads(pickle.dumps(envs)), copy.deepcopy(env)
        seen, rewards, _, _, infos = envs.step(actions)
        if has_ended:
            (own, info), reward, has_ended = env.reset(), 0, False
        else:
            own, reward, *ends, info = env.step(actions[2])
            has_ended = any(ends)
        assert seen in envs.observation_space
        assert (seen[2].tolist(), rewards[2]) == (own.tolist(), reward)
        if "action_mask" in info:
            assert np.array_equal(infos["action_mask"][2], info["action_mask"])
        drought = max(drought, seen[:, env.layout.index("drought")].max())
    assert drought > 0.9


@pytest.mark.parametrize(("env_id", "scenario"), [(PRIORITY, WITH_HABITS), (STEERING, ALL)])
def test_a_randomised_world_of_a_batch_equals_the_single_one(env_id, scenario):
    ranges = {
        "effort": {"turning": (4, 20), "usual_range": (10, 30)},
        "climate": {"start": (0, 40), "shore_retreat": (2, 12)},
        **{"stealth.cover": (0, 1), "grazing.wear": (0, 0.2), "calls.range": (5, 50)},
        **{"sensor_noise": (0, 0.1), "terrain.width": (50, 90)},
    }
    options = {"scenario": scenario, "observation": SENSES, "randomise": ranges, "duration": 15}
    many, one = (ecogym.make_worlds(env_id, n, seats={"rabbit": 9}, **options) for n in (3, 1))
    many.reset(seed=5), one.reset(seed=7)
    assert len({many.scenario_of(it).effort.turning for it in range(3)}) == 3
    for step, actions in enumerate(
        np.split(np.array(draw_actions(many.action_spaces["rabbit"], 27 * 70)), 70)
    ):
        if step == 20:
            many = pickle.loads(pickle.dumps(many))
        actions = actions.reshape(3, 9, *actions.shape[1:])
        found = many.step({"rabbit": actions})["rabbit"]
        for own, other in zip(found, one.step({"rabbit": actions[2:]})["rabbit"], strict=True):
            assert np.array_equal(own[2], other[0])
        assert all(it in many.observation_spaces["rabbit"] for it in found.observations[2])


@pytest.mark.filterwarnings("ignore::UserWarning")  # of what it would rather see
@pytest.mark.parametrize(("env_id", "seats"), [(PRIORITY, None), (STEERING, {"rabbit": 200})])
def test_pettingzoo_accepts_them(env_id, seats):
    from pettingzoo.test import parallel_api_test

    options = {"seats": seats} if seats else {}
    env = ecogym.make_parallel(env_id, scenario=ALL, observation=SENSES, max_cycles=40, **options)
    parallel_api_test(env, 40)
    seen = env.reset(seed=0)[0]
    assert all(it in env.observation_space(agent) for agent, it in seen.items())


def test_a_herd_under_a_policy_equals_the_simulation_under_it():
    policy = ecogym.load_policy("savanna-wolf-script")
    herd = ecogym.Herd(ALL, ["wolf"], observation="savanna")
    choose = ecogym.as_policy(lambda seen: policy.act(seen), policy.layout)
    sim, batch = Simulation(ALL, 3, {"wolf": choose}), herd.reset(3)
    for _ in range(40):
        batch = herd.step(choose.act(batch.observations[batch.living]))
        sim.step()
    assert herd.simulation.animals()["x"].tolist() == sim.animals()["x"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ["RabbitPriority-v0", PRIORITY])
def test_a_recipe_trains_a_policy_that_is_evaluated_and_released(env_id, ecogym_says):
    ALL.save("all.toml")
    arena = "" if env_id == PRIORITY else 'arena = "wild"'
    Path("recipe.toml").write_text(f"""
            env = "{env_id}"
            algorithm = "maskable-ppo"
            envs = 4
            hidden = [8]
            [options]
            scenario = "all.toml"
            observation = ["savanna", {{ type = "rays", count = 2 }}]
            {arena}
        """)
    ecogym_says("train recipe.toml --out run --steps 64")
    policy = ecogym.load_policy("run/policy.safetensors")
    assert policy.layout.actions == Layout.of("priority", "savanna").actions
    for on in ("all.toml --duration 10", "RabbitPriority-v0"):
        said = ecogym_says(
            f"evaluate run/policy.safetensors --against fsm --on {on} --seeds 2 --json"
        )
        assert set(json.loads(said)["comparisons"][0]["scores"]) == {"fsm", "run"}


@pytest.mark.slow
def test_the_balancer_searches_their_settings(ecogym_says):
    ALL.save("all.toml")
    sizes = "--duration 20 --seeds 1 --leader-seeds 1 --check-seeds 1 --population 3 --epochs 1"
    varied = "--genes none --vary effort.turning=2:3 --vary climate.shore_retreat=1:2"
    ecogym_says(f"balance all.toml --out held.toml {varied} {sizes}")
    held = Scenario.load("held.toml")
    assert (held.calls, held.sensor_noise) == (ALL.calls, ALL.sensor_noise)
    summary = Path("held.search/history.csv").read_text()
    assert "effort.turning" in summary
