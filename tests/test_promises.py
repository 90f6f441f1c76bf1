"""Programs and files from a release keep working. A failure here is never mended by changing a
sample: see "Promises" in docs/development.md."""

import json
import shutil
import tomllib

import numpy as np
import pytest
from promised import SAMPLES, contents, public_names, rollouts
from rules import Frailty, Trails, Wear
from safetensors.numpy import load_file

import ecogym
from ecogym.creatures import CreatureSearch, dna_text, load_genome
from ecogym.creatures.comparison import Size, compare_methods
from ecogym.envs.registry import env_ids
from ecogym.evolution import evolve
from ecogym.recording import Recorder, Recording
from ecogym.runtime.files import read_arrays, write_arrays
from ecogym.training import train


def test_the_public_names_are_those_that_were_promised():
    assert public_names() == (SAMPLES / "names.txt").read_text().splitlines()


@pytest.mark.parametrize("env_id", env_ids())
def test_an_id_gives_the_results_that_it_gave(env_id):
    found = rollouts(env_id)
    for name, expected in load_file(SAMPLES / f"{env_id}.safetensors").items():
        np.testing.assert_allclose(found[name], expected, rtol=1e-4, atol=1e-4, err_msg=name)


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], value) for key, value in part.items())
    return whole == part


def test_a_scenario_opens_whole():
    written = tomllib.loads((SAMPLES / "scenario-1.toml").read_text())
    opened = ecogym.Scenario.load(SAMPLES / "scenario-1.toml").model_dump(mode="json")
    assert holds(opened, written)
    assert opened["species"]["wolf"]["packs"]["pack_size"]["mean"] == 5


def test_a_save_opens_whole_and_goes_on():
    sim = ecogym.Simulation.load(SAMPLES / "save-1.safetensors")
    goes_on_as_it_did(sim, "save-1.json", 10)


def goes_on_as_it_did(sim, expected, seconds):
    for then in json.loads((SAMPLES / expected).read_text()):
        found = contents(sim)
        assert {key: found[key] for key in then} == pytest.approx(then, rel=1e-5)
        sim.run(seconds)


@pytest.mark.parametrize("preset", ["meadow", "valley", "forest"])
def test_a_save_of_each_sort_of_world_goes_on(preset):
    sim = ecogym.Simulation.load(SAMPLES / f"save-1-{preset}.safetensors")
    goes_on_as_it_did(sim, f"save-1-{preset}.json", 200 * sim.scenario.tick)


def test_a_save_in_a_drought_goes_on_with_its_mechanisms_and_sensors():
    sim = ecogym.Simulation.load(SAMPLES / "save-1-savanna.safetensors")
    assert sim.maps()["dry_bed"].any()
    goes_on_as_it_did(sim, "save-1-savanna.json", 20)


def test_a_save_goes_on_with_its_bodies():
    sim = ecogym.Simulation.load(SAMPLES / "save-1-menagerie.safetensors")
    goes_on_as_it_did(sim, "save-1-menagerie.json", 0.2)


def test_a_policy_opens_with_its_sensors():
    layout = ecogym.load_policy(SAMPLES / "policy-1-sensors.safetensors").layout
    assert [it.name for it in layout.sensors] == [
        *("classic", "Targets(3)", "Body()", "Clock()", "Calls(2)"),
        *("Nearest(rabbit, 2)", "Rays(5)", "Grid(5, 4)"),
    ]
    assert layout.actions == ("throttle", "turn", "call_1", "call_2")


def test_a_recording_with_a_users_code_and_land_goes_on():
    recording = Recording(
        SAMPLES / "recording-2", mechanisms=[Frailty(12), Trails()], sensors=[Wear()]
    )
    recording.verify()
    assert [it["action"] for it in recording.changes] == ["sow", "change"]
    assert recording.scenario.terrain.heightmap.levels.shape == (2, 3)
    goes_on_as_it_did(recording.snapshot(-1), "recording-2.json", 10)


def test_a_save_that_lacks_a_column_takes_zero_for_it(tmp_path):
    header, arrays = read_arrays(SAMPLES / "save-1-meadow.safetensors", "simulation", 1)
    del arrays["animals.children"]
    write_arrays(tmp_path / "old.safetensors", "simulation", 1, header, arrays)
    sim = ecogym.Simulation.load(tmp_path / "old.safetensors")
    assert set(sim.animals()["children"]) == {0}


def test_a_recording_opens_whole_and_goes_on(tmp_path):
    recording = Recording(folder := shutil.copytree(SAMPLES / "recording-1", tmp_path / "run"))
    recording.verify()
    assert (recording.seed, recording.times, len(recording.changes)) == (3, [0, 20], 1)
    counted = recording.statistics()["species"].values()
    births = sum(it["births"] for it in counted)
    assert (recording.events()["event"] == "birth").sum() == births > 0
    assert len(recording.pedigree()["id"]) == births + sum(it["arrivals"] for it in counted)
    with Recorder.resume(folder) as sim:
        sim.run(20)
    assert Recording(folder).times == [0, 20, 40]


def test_a_policy_opens_whole():
    policy = ecogym.load_policy(SAMPLES / "policy-1.safetensors")
    assert (policy.name, policy.card["recipe"]["env"]) == ("rabbit-priority", "RabbitPriority-v0")
    threatened, thirsty, hungry = (
        [0.9, 0.9, 0, 0, 0, 1],
        [0.9, 0.2, 0, 1, 0, 0],
        [0.2, 0.9, 1, 0, 0, 0],
    )
    assert policy.act([threatened, thirsty, hungry]).tolist() == [4, 2, 1]


@pytest.mark.parametrize("name", ["creature-1.dna", "creature-2.dna"])
def test_dna_opens_whole(name):
    text = (SAMPLES / name).read_text()
    assert dna_text(load_genome(SAMPLES / name)) == text.partition("\n")[2]


def test_a_search_goes_on_from_its_checkpoint(tmp_path):
    folder = shutil.copytree(SAMPLES / "search-1", tmp_path / "run")
    stored = load_file(folder / "checkpoint.safetensors")["history"]
    search = CreatureSearch("worm", "distance", population=4, seconds=1)
    history = evolve(search, 3, seed=0, out=folder, resume=True).history
    assert [list(row.values()) for row in history[:-1]] == stored.tolist()


def test_a_search_that_had_no_checkpoint_yet_goes_on(ecogym_says):
    shutil.copytree(SAMPLES / "start-1", "run")
    resumed = json.loads(ecogym_says("evolve ant --out run --resume --json"))
    line = "evolve ant --out new --json --population 20 --runs 1 --steps 5 --seed 7 --generations 2"
    assert resumed | {"run_seconds": 0} == json.loads(ecogym_says(line)) | {"run_seconds": 0}


def test_a_comparison_of_methods_opens_whole(tmp_path):
    folder = shutil.copytree(SAMPLES / "comparison-1", tmp_path / "run")
    stored = (folder / "comparison.json").stat().st_mtime_ns
    assert len(compare_methods(folder, Size(2, 2, 0.1, 1), resume=True).splitlines()) == 2 + 9
    assert (folder / "comparison.json").stat().st_mtime_ns == stored  # no run was made again


@pytest.mark.slow
@pytest.mark.parametrize("trainer", ["sb3", pytest.param("rllib", marks=pytest.mark.ray)])
def test_training_goes_on_from_its_checkpoint(trainer, tmp_path):
    folder = shutil.copytree(SAMPLES / f"{trainer}-1", tmp_path / "run")
    stored = load_file(folder / "checkpoint.safetensors").values()
    policy = ecogym.load_policy(train("RabbitPriority-v0", folder, resume=True, steps=300))
    assert 300 <= policy.card["steps"] < 1000
    weights = policy.layers[0].weights.T
    assert 0 < min(np.abs(it - weights).max() for it in stored if it.shape == weights.shape) < 0.2
