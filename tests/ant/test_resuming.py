"""`ecogym evolve ant`, stopped in every way, and resumed without being told its settings again."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import ecogym
from ecogym.ant.search import AntSearch
from ecogym.cli import app
from ecogym.evolution import checkpoint
from ecogym.evolution.loop import evolve

SAMPLE = Path(__file__).with_name("checkpoint-format-1.safetensors")
"""Written by format 1, after 3 of the 6 generations of `SAMPLE_SETTINGS` with seed 7.
It stands for the files that users hold: when the format changes, add a sample and keep this one."""
SAMPLE_SETTINGS = {"population": 4, "final_runs": 5, "world": {"steps": 40, "food": 200}}
SAMPLE_BESTS = [12.0, 176.33, 55.0, 55.0, 55.0, 143.0]
SMALL = ["--population", 6, "--steps", 4, "--seed", 3]


def run(out, *words, search="ant"):
    command = ["evolve", search, "--out", out, *words]
    return CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)


def contents(folder):
    """All that a finished run has computed."""
    start = checkpoint.started_with(folder, "ant")
    outcome = checkpoint.load(folder, AntSearch(**start.settings), start.seed)
    policy = ecogym.load_policy(folder)
    history = (folder / "history.csv").read_text()
    return [
        start,
        outcome.population.genomes,
        outcome.best,
        history,
        policy._contents(),
        policy.card,
    ]


def logged_generations(folder):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    logged = events.EventAccumulator(str(folder / "tensorboard")).Reload()
    return [point.step for point in logged.Scalars("evolution/best")]


@pytest.fixture(autouse=True)
def _quick_pictures(monkeypatch):
    def write(path, *_, **__):
        ecogym.runtime.files.write_text(path, "a picture")

    monkeypatch.setattr("ecogym.ant.search.plot_fitness", write)
    monkeypatch.setattr("ecogym.ant.search.FILMED_STEPS", 1)


def test_the_sample_checkpoint_resumes_as_if_it_had_never_stopped(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "checkpoint.safetensors")
    search = AntSearch(**SAMPLE_SETTINGS)
    assert len(checkpoint.load(tmp_path, search, 7).history) == 3
    run(tmp_path, "--resume")
    resumed, unbroken = checkpoint.load(tmp_path, search, 7), evolve(search, 6, seed=7)
    assert [row["best"] for row in resumed.history] == pytest.approx(SAMPLE_BESTS, abs=0.01)
    for row, expected in zip(resumed.history, unbroken.history, strict=True):
        assert row == pytest.approx(expected)  # another processor may round exp() otherwise
    np.testing.assert_allclose(resumed.population.genomes, unbroken.population.genomes, atol=1e-4)
    assert ecogym.load_policy(tmp_path).card["generations"] == 6


@pytest.mark.slow
def test_a_kill_before_during_or_after_any_write(tmp_path, monkeypatch):
    """A copy of the folder is what a kill at that moment would leave: no clean-up has run."""
    whole, replace, moments = tmp_path / "whole", Path.replace, []

    def kill():
        moments.append(shutil.copytree(whole, tmp_path / f"killed-{len(moments)}"))
        return moments[-1]

    def replace_between_kills(temporary, target):
        torn = kill()
        os.truncate(torn / temporary.name, temporary.stat().st_size // 2)
        if target.name == "checkpoint.safetensors":
            for log in torn.glob("tensorboard/*"):
                os.truncate(log, log.stat().st_size - 9)
        kill()
        replace(temporary, target)
        kill()

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_between_kills)
        run(whole, *SMALL, "--generations", 3)
    assert len(moments) == 3 * (1 + 3 + 5)  # the start, the checkpoints and the results
    for folder in moments[:2]:  # nothing is on record yet, so the command must be repeated
        assert "a new run begins" in run(folder, *SMALL, "--generations", 3, "--resume").stderr
    for folder in moments[2:]:
        assert "a new run begins" not in run(folder, "--resume").stderr
    for folder in moments:
        np.testing.assert_equal(contents(folder), contents(whole))
        assert logged_generations(folder) == [1, 2, 3]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
@pytest.mark.parametrize(("stop", "workers"), [("SIGKILL", 1), ("SIGINT", 2)])
def test_a_real_signal(stop, workers, tmp_path):
    script = (
        "import signal, ecogym.cli, ecogym.runtime.progress;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "ecogym.runtime.progress.SECONDS_BETWEEN_LINES = 0; ecogym.cli.main()"
    )
    out = tmp_path / "stopped"
    words = ["evolve", "ant", "--out", out, *SMALL, "--generations", 10**6, "--workers", workers]
    command = [sys.executable, "-c", script, *map(str, words)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as it:
        assert any("generation 5," in said for said in it.stderr)
        os.killpg(it.pid, getattr(signal, stop))
        rest = it.stderr.read()
    assert "Traceback" not in rest
    start = checkpoint.started_with(out, "ant")
    done = len(checkpoint.load(out, AntSearch(**start.settings), 3).history)
    if stop == "SIGINT":
        assert it.returncode == 130
        assert ecogym.load_policy(out).card["generations"] >= done >= 5
    run(out, "--resume", "--generations", done + 3)
    run(tmp_path / "whole", *SMALL, "--generations", done + 3)
    np.testing.assert_equal(contents(out), contents(tmp_path / "whole"))
    assert logged_generations(out) == list(range(1, done + 4))


def stop_at_once(patch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    patch.setattr("ecogym.evolution.loop._one_generation", interrupt)


def test_more_generations_are_remembered_before_the_first_of_them_ends(tmp_path, monkeypatch):
    run(tmp_path, *SMALL, "--generations", 2)
    with monkeypatch.context() as patch:
        stop_at_once(patch)
        run(tmp_path, "--resume", "--generations", 4)
    assert "after 4 generations" in run(tmp_path, "--resume").stdout


@pytest.mark.slow
def test_creatures_too_keep_their_settings_from_before_the_first_checkpoint(tmp_path, monkeypatch):
    pytest.importorskip("pybullet")
    size = ["--population", 4, "--generations", 1, "--seconds", 0.2, "--seed", 5]
    with monkeypatch.context() as patch:
        stop_at_once(patch)
        run(tmp_path, *size, "--body", "worm", search="creatures")
    with pytest.raises(ecogym.EcogymError, match="a search for creatures, not for ant"):
        run(tmp_path, "--resume")
    run(tmp_path, "--resume", search="creatures")
    start = checkpoint.started_with(tmp_path, "creatures")
    assert (start.seed, start.generations, start.settings["population"]) == (5, 1, 4)


@pytest.mark.parametrize("option", ["--generations", "--workers", "--population", "--seed"])
def test_a_refused_command_leaves_no_folder(option, tmp_path):
    with pytest.raises(ecogym.EcogymError, match=option[2:]):
        run(tmp_path / "run", option, -1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("words", [[], ["--resume"]])
def test_a_folder_of_other_things_is_left_alone(words, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ecogym.EcogymError, match="is not empty"):
        run(tmp_path, *words)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
