"""Ctrl-C, a full memory and extreme settings leave a world whole, and never hang it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import ecogym


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True
    )


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="No interval timer.")
def test_interrupted_worlds_go_on_exactly_and_stay_in_bounds():
    done = python(Path(__file__).with_name("interrupts.py"), "200", NUMBA_BOUNDSCHECK="1")
    assert (done.returncode, done.stdout) == (0, "600\n"), done.stderr[-3000:]


@pytest.fixture
def running_out(monkeypatch):
    """Calls a function again and again, while memory runs out one allocation later each time.
    Yields after each failure, and ends before the call that would succeed."""

    def attempts(function):
        for allowed in range(100):
            left = [allowed]

            def scarce(allocate, left=left):
                def call(*arguments, **options):
                    left[0] -= 1
                    if left[0] < 0:
                        raise MemoryError
                    return allocate(*arguments, **options)

                return call

            with monkeypatch.context() as patch:
                for name in ("zeros", "empty", "full"):
                    patch.setattr(np, name, scarce(getattr(np, name)))
                try:
                    function()
                except MemoryError:
                    pass
                else:
                    assert allowed > 2
                    return
            yield

    return attempts


@pytest.mark.parametrize("scenario", ["meadow", "valley"])
def test_a_spawn_that_runs_out_of_memory_changes_nothing(scenario, running_out):
    world, control = (ecogym.Simulation(scenario) for _ in range(2))
    for it in (world, control):
        it.spawn("rabbit"), it.step()
    for _ in running_out(lambda: world.spawn("rabbit", 20_000)):
        assert world.digest() == control.digest()
        world.step(), control.step()
    control.spawn("rabbit", 20_000)
    assert world.digest() == control.digest()


def test_an_arena_too_large_for_memory_changes_nothing(running_out):
    envs, control = (ecogym.make_vec("RabbitPriority-v0", 3, max_episode_steps=2) for _ in range(2))
    actions = np.zeros(3, int)
    envs.reset(seed=0), control.reset(seed=0)
    for _ in running_out(lambda: envs.set_arena({"size": 300})):
        assert data_equivalence(envs.step(actions), control.step(actions), exact=True)


def test_a_tick_of_a_month_ends_though_herbs_seed_every_second():
    meadow = ecogym.Scenario.load("meadow")
    herb = next(iter(meadow.plants))
    world = ecogym.Simulation(meadow.changed(tick="30d", plants={herb: {"spread_rate": 1}}))
    before = world.populations()[herb]
    world.step()
    assert world.time == 30 * 86_400
    assert world.populations()[herb] != before


@pytest.mark.slow
def test_animals_spawned_in_water_stand_on_the_nearest_land():
    world = ecogym.Simulation(ecogym.Scenario.load("meadow").changed(terrain={"water_level": 0.95}))
    ground, size = world.maps()["ground"], world.scenario.terrain.width
    rows, columns = np.nonzero(ground == "land")
    cell = size / ground.shape[1]
    nearest = np.hypot((columns + 0.5) * cell - size / 2, (rows + 0.5) * cell - size / 2).min()
    ids = world.spawn("rabbit", 500, at=(size / 2, size / 2))
    animals = world.animals()
    x, y = (animals[axis][np.isin(animals["id"], ids)] for axis in "xy")
    assert (ground[(y // cell).astype(int), (x // cell).astype(int)] == "land").all()
    assert np.hypot(x - size / 2, y - size / 2).max() < nearest + 2 * cell


def test_without_the_compiler_ecogym_says_that_it_cannot_run():
    done = python("-c", "import ecogym; ecogym.Simulation()", NUMBA_DISABLE_JIT="1")
    assert "cannot run with NUMBA_DISABLE_JIT" in done.stderr


@pytest.mark.parametrize("name", ["scenario", "seed"])
def test_a_world_refuses_another_scenario_or_seed(name):
    world = ecogym.Simulation()
    with pytest.raises(ecogym.EcogymError, match=f"keeps its {name}"):
        setattr(world, name, getattr(world, name))


def test_help_warns_that_plants_have_ids_of_their_own():
    assert all(
        "series of their own" in it.__doc__
        for it in (ecogym.Simulation.plants, ecogym.Simulation.remove)
    )


def test_a_herds_rows_can_be_named():
    herd = ecogym.Herd("meadow", ["wolf", "rabbit"])
    batch = herd.reset(seed=0)
    animals = herd.simulation.animals()
    assert herd.species_names[batch.species].tolist() == animals["species"][batch.ids].tolist()


def test_after_a_reward_fails_a_herd_asks_for_a_reset():
    herd = ecogym.Herd("meadow", reward=lambda outcomes: np.full(len(outcomes), np.nan))
    actions = np.zeros(len(herd.reset(seed=0).ids), int)
    for message in ("reward", r"Call reset\(\)"):
        with pytest.raises(ecogym.EcogymError, match=message):
            herd.step(actions)


def test_a_31st_species_gets_a_short_message():
    meadow = ecogym.Scenario.load("meadow")
    rabbit = meadow.species["rabbit"].model_dump()
    with pytest.raises(ecogym.EcogymError, match="at most 30") as refusal:
        meadow.changed(species={f"r{number}": rabbit for number in range(29)})
    assert len(str(refusal.value)) < 200


def test_a_save_leaves_out_networks_that_were_replaced(tmp_path):
    world, sizes = ecogym.Simulation(), []
    for _ in range(2):
        for _ in range(20):
            policy = ecogym.load_policy("rabbit-priority")
            policy.name = "mine"
            world.set_decider("rabbit", policy)
        world.save(tmp_path / "world")
        sizes.append((tmp_path / "world").stat().st_size)
    policy.save(tmp_path / "policy")
    assert sizes[1] - sizes[0] < 2 * (tmp_path / "policy").stat().st_size
    assert set(world.animals()["decider"]) == {"fsm", "mine#40"}
    with pytest.raises(ecogym.EcogymError, match="Pass the policy itself"):
        ecogym.Simulation.load(tmp_path / "world").set_decider("rabbit", "mine#3")


def test_a_policy_that_a_save_left_out_takes_its_old_place(tmp_path):
    world = ecogym.Simulation(deciders={"rabbit": "rabbit-priority"})
    world.set_decider("rabbit", "fsm")
    world.save(tmp_path / "world")
    loaded = ecogym.Simulation.load(tmp_path / "world")
    for it in (world, loaded):
        it.set_decider("rabbit", "rabbit-priority")
        it.run(5)
    assert loaded.digest() == world.digest()
