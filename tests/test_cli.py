import errno
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import SMALL_MEADOW

import ecogym
from ecogym.recording import Recording
from ecogym.runtime.files import FolderLock, names_in


@pytest.fixture(autouse=True)
def small_scenario(tmp_path):
    SMALL_MEADOW.save(tmp_path / "small.toml")


def test_list(ecogym_says):
    listed = ecogym_says("list").split()
    assert {"BearSteering-v0", "EcosystemPriority-v0", "wildwood", "fsm", "rabbit-rich"} <= set(
        listed
    )
    assert {*ecogym.SUITE, "pack-hunt-script", "fsm-hungry"} <= set(listed)


def test_run_prints_what_the_simulation_counted(ecogym_says):
    printed = json.loads(
        ecogym_says("run small.toml --duration 2min --seed 4 --decider wolf=random --json")
    )
    sim = ecogym.Simulation(SMALL_MEADOW, 4, {"wolf": "random"})
    sim.run(120)
    assert printed == sim.statistics()
    row = ecogym_says("run small.toml --duration 2min --seed 4 --decider wolf=random").splitlines()[
        1
    ]
    assert row.split()[:2] == ["rabbit", str(sim.populations()["rabbit"])]


def test_a_resumed_run_ends_where_an_unbroken_one_does(ecogym_says, tmp_path):
    line = "run small.toml --decider rabbit=random --decider rabbit=fsm --json"
    whole = ecogym_says(f"{line} --duration 3min")
    ecogym_says(f"{line} --duration 70 --out kept")
    assert "not empty" in ecogym_says(f"{line} --out kept", status=2)
    assert "seed 0, not 1" in ecogym_says(f"{line} --out kept --resume --seed 1", status=2)
    assert "other deciders" in ecogym_says(
        "run small.toml --decider rabbit=fsm --out kept --resume", status=2
    )
    assert ecogym_says(f"{line} --duration 3min --out kept --resume") == whole
    assert json.loads((tmp_path / "kept/statistics.json").read_text()) == json.loads(whole)
    assert ecogym.Scenario.load(tmp_path / "kept/scenario.toml") == SMALL_MEADOW


def test_a_run_lasts_as_long_as_its_scenario_says(ecogym_says, tmp_path):
    SMALL_MEADOW.changed(duration=20).save("brief.toml")
    assert json.loads(ecogym_says("run brief.toml --json --out kept --snapshots 3"))["time"] == 20
    assert Recording("kept").times == [0, 10, 20]
    assert Image.open(tmp_path / "kept/populations.png").width > 500


def test_a_run_is_forked_changed_resumed_and_compared(ecogym_says):
    ecogym_says("run small.toml --duration 60 --every 20 --seed 2 --out base")
    line = "run base --at 30 --remove Wolf --spawn rabbit=5:fsm --decider rabbit=random --json"
    twin = Recording("base").snapshot(1)
    twin.remove(twin.animals()["id"][twin.animals()["species"] == "wolf"])
    twin.set_decider("rabbit", "random")
    twin.spawn("rabbit", 5, decider="fsm")
    twin.run(40)
    assert json.loads(ecogym_says(line)) == twin.statistics()
    ecogym_says(f"{line} --duration 45 --out fork")
    for other, message in [
        ("--at 40", "no fork of that snapshot"),
        ("--spawn wolf=2", "other changes"),
        ("--remove rabbit", "other changes"),
        ("--remove wolf --spawn rabbit=5:random", "other changes"),
        ("--no-events", "a run with events"),
        ("--duration 30", "already at 45 s"),
    ]:
        assert message in ecogym_says(f"run base {other} --out fork --resume", status=2)
    assert json.loads(ecogym_says(f"{line} --duration 60 --out fork --resume")) == twin.statistics()
    assert json.loads(ecogym_says("run fork --resume --json")) == twin.statistics()
    fork = Recording("fork")
    assert (fork.origin["path"], fork.origin["time"]) == ("base", 20)
    assert [it["action"] for it in fork.changes] == ["remove", "set_decider", "spawn"]
    page = Path(ecogym_says("report base fork").strip())
    assert page == Path("base/report.html")
    assert "Forked from base" in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--remove wolff", "Did you mean 'wolf'?"),
        ("--spawn wolf=1:fssm", "Did you mean 'fsm'?"),
        ("--at 1h", "runs from 0 to 10 s"),
        ("--at 10", "Give a longer --duration"),
        ("--seed 5", "keeps the seed"),
    ],
)
def test_a_refused_fork_leaves_its_folder_free(ecogym_says, options, message):
    ecogym_says("run small.toml --duration 10 --snapshots 2 --out base")
    assert message in ecogym_says(f"run base {options} --out fork", status=2)
    assert not list(Path().glob("fork/*"))


def test_without_the_analysis_extra_a_run_keeps_its_snapshots(ecogym_says, monkeypatch):
    for module in ("pyarrow", "sklearn"):
        monkeypatch.setitem(sys.modules, module, None)
    ecogym_says("run small.toml --duration 10 --every 5 --out kept")
    assert Recording("kept").times == [0, 5, 10]
    with pytest.raises(ecogym.EcogymError, match="recorded without events"):
        Recording("kept").events()
    assert 'pip install ".[analysis]"' in ecogym_says("report kept", status=2)


@pytest.mark.slow
def test_train_then_evaluate_then_run(ecogym_says):
    path = ecogym_says(
        "train rabbitsteering-v0 --steps 1 --set envs=32 --set name=mine --out first"
    ).strip()
    line = f"evaluate mine={path},first --on RabbitSteering-v0 --seeds 5 --set arena=wild --json"
    scores = json.loads(ecogym_says(line))["comparisons"][0]["scores"]
    assert list(scores) == ["mine", "fsm-steering"]
    first_run, second_run = scores["mine"]["return"]["samples"]
    assert first_run == second_run
    assert (
        json.loads(ecogym_says(f"run small.toml --duration 5 --decider rabbit={path} --json"))[
            "time"
        ]
        == 5
    )


@pytest.mark.slow
def test_the_demo_trains_compares_plots_and_films(ecogym_says, tmp_path):
    printed = ecogym_says("demo --worlds 1 --duration 60")
    assert float(re.search(r"^success +([\d.]+)%", printed, re.M)[1]) > 80
    assert printed.count("ppo") == 2
    assert "success − fsm" in printed
    assert "population ÷ fsm" in printed
    assert float(re.search(r"^normalised +\S+ \[([\d.]+),", printed, re.M)[1]) > 1
    assert Image.open(tmp_path / "runs/demo-1/meadow.gif").n_frames == 150
    assert Image.open(tmp_path / "runs/demo-1/populations.png").width > 500


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run medow", "Did you mean 'meadow'?"),
        ("run meadow --duration soon", "'soon' is not a duration"),
        ("run meadow --decider fsm", "Write SPECIES=POLICY"),
        ("run meadow --resume", "give --out DIR"),
        ("run meadow --out small.toml", "Cannot use small.toml as a folder"),
        ("run meadow --every 1min", "give --out DIR"),
        ("run small.toml --out x --every 0", "must be above 0"),
        ("run small.toml --out x --snapshots 1", "at least 2"),
        ("run small.toml --out x --snapshots 3 --every 5", "not both"),
        ("run meadow --at 1h", "meadow is not one"),
        ("run meadow --spawn wolf=many", "Write SPECIES=COUNT"),
        ("report absent", "absent is not a recorded run"),
        ("run absent.toml", "Cannot read absent.toml"),
        ("evaluate small.toml", "small.toml is a scenario, and not a policy"),
        ("evaluate fsm --on RabbitSteering-v0", "priority-classic"),
        ("evaluate fsm --json --csv", "not both"),
        ("evaluate fsm --plot-format svg", "give --out DIR"),
        ("evaluate fsm --plot-format pfd --out x", "Did you mean 'pdf'?"),
        ("film fsm --out x/a.avi", "ends in .mp4 or .gif"),
        ("film fsm --on small.toml --out small.toml/a.gif", "Cannot write small.toml/a.gif"),
        ("film fsm --on small.toml --fps 60 --out x/a.gif", "at most 50 frames a second"),
        ("film fsm --every 0 --out x/a.gif", "every must be a whole number of at least 1"),
        ("film fsm --episodes 2 --out x/a.gif", "episodes is for single-agent ids"),
        ("film fsm --set arena=wild --out x/a.gif", "options is for ids"),
        ("film fsm --on RabbitSteering-v0 --out x/a.gif", "priority-classic"),
        ("film fsm --on EcosystemSteering-v0 --out x/a.gif", "priority-classic"),
        ("film fsm --on EcosystemPriority-v0 --set senario=glade --out x/a.gif", "mean 'scenario'"),
        ("film fsm --decider wolf=fsm --decider Wolf=random --out x/a.gif", "one --decider"),
        ("film ant --on small.toml --out x/a.gif", "layout ant"),
        ("film ant --duration 1min --out x/a.gif", "duration is for animals"),
        ("evaluate fsm --on forest", "There is no animal in forest"),
        ("evaluate fsm --on RabbitPriority-v0 --set Arena=wilde", "Did you mean 'wild'?"),
        ("evaluate fsm --set arena.food=1 --set arena=wild", "keys within it already are"),
        (f"run {'x' * 300}", "File name too long"),
        ("train RabbitPriority-v0 --set resume=true --out x", "Unknown key 'resume'"),
        ("train RabbitPriority-v0 --set curriculum.end=wild --out x", "arena that it starts from"),
        ("train RabbitPriority-v0 --set sb3.ppo.gamma=7 --out x", "gamma must be a number from 0"),
        ("train RabbitPriority-v0 --set sb3.ppo.ent_coef=nan --out x", "ent_coef must be finite"),
        ("train RabbitPriority-v0 --set sb3.ppo.n_epochs=0 --out x", "n_epochs must be a whole"),
        ("train RabitPriority-v0 --out x", "Did you mean 'RabbitPriority-v0'?"),
        ("train RabbitPriority-v0 --trainer jax --out x", "'sb3' or 'rllib'"),
        ("train RabbitPriority-v0 --set algorithm=sac --out x", "cannot take the discrete"),
        ("evaluate fsm --on RabbitPriority-v0 --set options.arena=wilde --out x", "mean 'wild'?"),
    ],
)
def test_a_mistake_gets_a_short_message_and_status_2(ecogym_says, line, message):
    said = ecogym_says(line, status=2)
    assert message in said
    assert len(said.splitlines()) == 1
    assert not Path("x").exists()


@pytest.mark.parametrize(
    "line",
    [
        "evolve ant --generations 1 --population 16 --steps 5 --out busy.search",
        "evolve ant --generations 1 --population 16 --steps 5 --out busy.search --resume",
        "evolve creatures --generations 1 --population 4 --out busy.search",
        "evolve compare-methods --generations 1 --population 4 --out busy.search --resume",
        "balance small.toml --epochs 1 --duration 5 --out busy.toml",
        "balance small.toml --epochs 1 --duration 5 --out busy.toml --resume",
        "evaluate fsm --on small.toml --seeds 1 --duration 1 --out busy.search",
    ],
)
def test_a_command_is_refused_a_folder_that_another_is_using(ecogym_says, line):
    if "creatures" in line or "compare" in line:
        pytest.importorskip("pybullet")
    other = FolderLock("busy.search")
    assert "busy.search is in use by another run" in ecogym_says(line, status=2)
    assert not names_in(Path("busy.search"))
    other.release()


def allocate_with_torch():
    pytest.importorskip("torch").empty(2**58)


def fail_to_map():
    raise OSError(errno.ENOMEM, "Cannot allocate memory")


@pytest.mark.parametrize(
    "allocate",
    [
        lambda: np.ones(2**58),
        fail_to_map,
        pytest.param(allocate_with_torch, marks=pytest.mark.slow),
    ],
    ids=["numpy", "system", "torch"],
)
def test_a_lack_of_memory_gets_a_short_message(ecogym_says, monkeypatch, allocate):
    monkeypatch.setattr("ecogym.evaluation.compare.evaluate", lambda *_, **__: allocate())
    [line] = ecogym_says("evaluate fsm --out x", status=2).splitlines()
    assert line.startswith("ecogym: There is not enough memory.")
    assert not Path("x").exists()


def test_a_bug_keeps_its_traceback(ecogym_says, monkeypatch):
    monkeypatch.setattr("ecogym.evaluation.compare.evaluate", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        ecogym_says("evaluate fsm")


def test_commands_read_names_and_counts_as_people_write_them(ecogym_says):
    SMALL_MEADOW.save("small")
    line = "evaluate fsm --on small --seeds 1 --duration 1 --decider wolf=fsm --decider Wolf=random"
    assert re.findall(r"wolf under (\w+)", ecogym_says(line)) == ["fsm", "random"]
    found = json.loads(ecogym_says("run small --duration 0.5 --spawn Wolf=12.0 --json"))
    assert found["populations"]["wolf"] == SMALL_MEADOW.species["wolf"].count + 12


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path):
    SMALL_MEADOW.changed(species={"räv": {"count": 1}}).save(path := tmp_path / "fox.toml")
    command = [sys.executable, "-m", "ecogym", "run", path, "--duration", "1"]
    said = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert rb"r\xe4v" in said
