"""`ecogym train` and `ecogym evolve creatures`, when they are killed or the disk is full."""

import os
import subprocess
import sys
import time

import pytest

import ecogym
from ecogym.runtime.files import read_arrays
from ecogym.training.folder import Run
from ecogym.training.recipe import Recipe

pytestmark = pytest.mark.skipif(os.name != "posix", reason="limits the size of files")

TRAIN = (
    "train RabbitPriority-v0 --set envs=8 --set checkpoint_steps=1 "
    "--set sb3.ppo.n_steps=8 --set sb3.ppo.batch_size=64 --steps 6400"
)
EVOLVE = "evolve creatures --body worm --population 6 --seconds 1 --generations 25 --json"


def start(line, out, largest_file=None):
    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    return subprocess.Popen(
        [sys.executable, "-B", "-m", "ecogym", *line.split(), "--out", out],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=limit if largest_file else None,
    )


def kill_after_a_checkpoint(line, out):
    with start(line, out) as process:
        while not (out / "checkpoint.safetensors").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)
        time.sleep(0.05)
        process.kill()
    assert process.returncode == -9


def finish(line, out, status=0, **limit):
    process = start(line, out, **limit)
    said = process.communicate()[1]
    assert process.returncode == status, said
    assert "Traceback" not in said
    return said


@pytest.mark.slow
def test_training_outlasts_a_kill_and_a_full_disk(tmp_path):
    def steps():
        return read_arrays(tmp_path / "checkpoint.safetensors", "training checkpoint", 1)[0][
            "steps"
        ]

    kill_after_a_checkpoint(TRAIN, tmp_path)
    reached = steps()
    assert "Cannot write" in finish(f"{TRAIN} --resume", tmp_path, 2, largest_file=10_000)
    assert 0 < steps() == reached < 6400
    finish(f"{TRAIN} --resume", tmp_path)
    assert ecogym.load_policy(tmp_path).card["steps"] == 6400


@pytest.mark.slow
def test_a_search_outlasts_a_kill_and_a_full_disk_exactly(tmp_path):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    finish(EVOLVE, whole)
    kill_after_a_checkpoint(EVOLVE, broken)
    assert "Cannot write" in finish(f"{EVOLVE} --resume", broken, 2, largest_file=3000)
    finish(f"{EVOLVE} --resume", broken)
    assert (broken / "champion.dna").read_text() == (whole / "champion.dna").read_text()


def test_a_search_does_not_take_over_a_training_runs_folder(tmp_path):
    (tmp_path / "tensorboard").mkdir()
    ecogym.load_policy("fsm").save(tmp_path / "policy.safetensors")
    assert "no search to resume" in finish("evolve ant --generations 1 --resume", tmp_path, 2)
    assert ecogym.load_policy(tmp_path).name == "fsm"


def test_what_a_kill_leaves_of_a_first_file_does_not_block_the_folder(tmp_path):
    from ecogym.training import train

    (tmp_path / ".recipe.4711.partial.toml").write_text("form")
    assert train("RabbitPriority-v0", tmp_path, resume=True, steps=1, envs=32).exists()


def test_a_species_name_stays_within_its_file_name(tmp_path):
    names = ("a/b", "../up", "ræv: red")
    run = Run(Recipe.load("rabbit-priority"), tmp_path)
    run.publish({name: ecogym.load_policy("rabbit-priority") for name in names}, 1)
    stems = {"policy", "policy-a%2Fb", "policy-..%2Fup", "policy-ræv%3A red"}
    assert {path.stem for path in tmp_path.iterdir()} == stems
    assert ecogym.load_policy(tmp_path / "policy-a%2Fb.safetensors").card["species"] == "a/b"
