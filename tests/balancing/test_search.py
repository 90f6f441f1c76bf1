import csv
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import always

from ecogym import EcogymError, PolicyError, Scenario, Simulation, load_policy
from ecogym.balancing import balance
from ecogym.balancing.search import BalanceSearch
from ecogym.balancing.survival import Trial

SMALL = {"genes": "rabbit.age_limit", "population": 6, "leader_seeds": 4, "check_seeds": 4}
ENDLESS = SMALL | {"stop_at_best": 2, "stop_at_mean": 2}


def untimed(balanced):
    return replace(balanced, run_seconds=0)


def history(name):
    with open(f"{name}.search/history.csv") as file:  # noqa: PTH123
        return [{key: float(it) for key, it in row.items()} for row in csv.DictReader(file)]


def test_the_command_writes_a_world_that_holds_where_the_original_did_not(ecogym_says, tmp_path):
    said = ecogym_says("balance paddock.toml --out held.toml --genes rabbit.age_limit")
    summary = json.loads((tmp_path / "held.search" / "summary.json").read_text())
    assert "before  0 of 20, 0% [0, 16]; rabbit died out in 20" in said
    assert summary["after"]["share"] >= 0.8
    assert summary["changes"]["rabbit.age_limit.mean"][1] > 60
    assert 0 < summary["runs_stopped_early"] < summary["runs"]
    assert json.loads(ecogym_says("run held.toml --duration 60 --json"))["populations"]["rabbit"]
    for plot in ("score", "genes"):
        assert np.array(Image.open(tmp_path / "held.search" / f"{plot}.png")).std() > 0
    assert any((tmp_path / "held.search" / "tensorboard").iterdir())


def test_the_population_improves_by_epoch(paddock):
    scores = [balance(paddock, **ENDLESS | {"epochs": it, "reach": 0.7}).score for it in (1, 12)]
    assert scores[0] < scores[1]


def test_the_check_uses_no_world_of_the_search_and_no_epoch_those_of_another(paddock, monkeypatch):
    seeds, run = [], Trial.run
    monkeypatch.setattr(Trial, "run", lambda it, world: seeds.append(world[1]) or run(it, world))
    found = balance(paddock, **ENDLESS | {"epochs": 3, "seeds": 1, "leader_seeds": 0})
    searched, checked = seeds[: found.runs], seeds[found.runs :]
    assert len(set(searched)) == 3
    assert checked[:4] == checked[4:]
    assert len(set(checked) - set(searched)) == 4


@pytest.mark.usefixtures("_no_plots")
def test_each_of_the_three_conditions_stops_a_search(paddock):
    whole = balance(paddock, "whole.toml", **ENDLESS, epochs=6, reach=0.7)
    assert (whole.epochs, whole.stopped_by) == (6, "epochs")
    for column in ("best", "mean"):
        scores = [row[column] for row in history("whole")]
        enough = max(scores[:5])
        settings = ENDLESS | {f"stop_at_{column}": enough}
        found = balance(paddock, **settings, epochs=6, reach=0.7)
        assert (found.epochs, found.stopped_by) == (scores.index(enough) + 1, f"stop_at_{column}")
        assert found.epochs > 1


@pytest.mark.slow
def test_the_seed_decides_a_search_and_workers_do_not(paddock):
    settings = ENDLESS | {"epochs": 2, "deciders": {"rabbit": {"fsm": 1, "random": 1}}}
    alone = untimed(balance(paddock, **settings))
    assert untimed(balance(paddock, workers=2, **settings)) == alone
    assert balance(paddock, seed=1, **settings).scenario != alone.scenario


@pytest.mark.ray
def test_ray_changes_nothing(paddock):
    pytest.importorskip("ray")
    settings = ENDLESS | {"epochs": 2, "deciders": {"rabbit": "random"}}
    assert untimed(balance(paddock, ray="local", **settings)) == untimed(
        balance(paddock, **settings)
    )


@pytest.mark.usefixtures("_no_plots")
def test_ctrl_c_keeps_the_best_and_resuming_is_exact(paddock, monkeypatch, tmp_path):
    settings, score = ENDLESS | {"seed": 3, "epochs": 5, "reach": 0.7}, BalanceSearch.score

    def interrupted(search, genomes, epoch, mapper):
        if epoch == 2:
            raise KeyboardInterrupt
        return score(search, genomes, epoch, mapper)

    with monkeypatch.context() as patch:
        patch.setattr(BalanceSearch, "score", interrupted)
        with pytest.raises(KeyboardInterrupt):
            balance(paddock, "parts.toml", **settings)
    assert Scenario.load("parts.toml") == balance(paddock, **settings | {"epochs": 2}).scenario
    resumed = balance(paddock, "parts.toml", resume=True)
    assert untimed(resumed) == untimed(balance(paddock, "whole.toml", **settings))
    assert (tmp_path / "parts.toml").read_bytes() == (tmp_path / "whole.toml").read_bytes()
    assert history("parts") == history("whole")


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
def test_ctrl_c_at_a_terminal_stops_the_workers_quietly():
    line = "balance paddock.toml --out so-far.toml --workers 2 --genes rabbit.age_limit"
    endless = "--population 4 --epochs 1000 --stop-at-best 2 --stop-at-mean 2"
    script = (
        "import signal, ecogym.cli, ecogym.runtime.progress;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "ecogym.runtime.progress.SECONDS_BETWEEN_LINES = 0; ecogym.cli.main()"
    )
    command = [sys.executable, "-c", script, *line.split(), *endless.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as it:
        assert any("epoch 9" in said for said in it.stderr)
        os.killpg(it.pid, signal.SIGINT)
        rest = it.stderr.read()
    assert it.returncode == 130
    assert "stopped after epoch" in rest
    assert "Traceback" not in rest
    assert Scenario.load("so-far.toml").species["rabbit"].genes.age_limit.mean > 20


@pytest.mark.usefixtures("_no_plots")
def test_a_resumed_search_may_change_only_when_it_stops(paddock):
    first = balance(paddock, "a.toml", deciders={"rabbit": "random"}, **SMALL, stop_at_best=0)
    assert first.epochs == 1
    again = {"out": "a.toml", "resume": True, "deciders": {"rabbit": "random"}}
    with pytest.raises(EcogymError, match="population was 6 and is 7"):
        balance(paddock, **again, population=7)
    with pytest.raises(EcogymError, match=r"scenario\.tick was 2\.0 and is 1\.0"):
        balance(paddock.changed(tick=1), **again)
    retrained = load_policy("fsm")
    retrained.name = "random"
    with pytest.raises(EcogymError, match=r"deciders\.rabbit"):
        balance(paddock, **again | {"deciders": {"rabbit": retrained}})
    assert balance(paddock, **again, stop_at_best=2, epochs=2).epochs == 2


@pytest.mark.usefixtures("_no_plots")
def test_named_constants_are_searched_and_nothing_else_changes(ecogym_says, paddock):
    genes = {"age_limit": {"mean": 900, "high": 900}}
    thirsty = paddock.changed(species={"rabbit": {"resting_thirst": 3, "genes": genes}})
    thirsty.save("thirsty.toml")
    vary = "--vary rabbit.resting_thirst=0:4 --vary species.rabbit.count"
    said = json.loads(ecogym_says(f"balance thirsty.toml --out b.toml --genes none {vary} --json"))
    assert (said["before"]["share"], said["after"]["share"]) == (0, 1)
    found = Scenario.load("b.toml")
    rabbit = found.species["rabbit"]
    assert rabbit.resting_thirst < 1.7
    values = {"resting_thirst": rabbit.resting_thirst, "count": rabbit.count}
    assert found == thirsty.changed(description=found.description, species={"rabbit": values})


@pytest.mark.usefixtures("_no_plots")
def test_vary_adds_to_the_settings_file_and_overrules_it(ecogym_says, paddock):
    paddock.changed(species={"rabbit": {"resting_thirst": 3}}).save("thirsty.toml")
    Path("more.toml").write_text('[vary]\n"rabbit.resting_thirst" = "2.9:3"\n"rabbit.meat" = "1:9"')
    options = "--genes none --settings more.toml --vary rabbit.resting_thirst=0:4 --json"
    said = json.loads(ecogym_says(f"balance thirsty.toml --out b.toml {options}"))
    assert len(said["changes"]) == 2
    assert Scenario.load("b.toml").species["rabbit"].resting_thirst < 2.9


def test_a_world_that_a_decider_wrecks_is_balanced_under_that_decider(paddock):
    genes = {"age_limit": {"mean": 900, "high": 900}, "max_energy": {"mean": 70, "high": 400}}
    hungry = paddock.changed(species={"rabbit": {"resting_cost": 1.5, "genes": genes}})
    settings = SMALL | {"genes": "rabbit.max_energy"}
    as_it_is = balance(hungry, **settings)
    assert (as_it_is.changes, as_it_is.before.share) == ({}, 1)
    deciders = {"rabbit": always("wander")}
    found = balance(hungry, deciders=deciders, **settings)
    assert (found.before.share, found.after.share) == (0, 1)
    simulation = Simulation(found.scenario, 7, deciders)
    simulation.run(found.scenario.duration)
    assert simulation.populations()["rabbit"]


def test_a_failing_decider_is_not_taken_for_a_bad_candidate(paddock):
    with pytest.raises(PolicyError, match="ZeroDivisionError"):
        balance(paddock, deciders={"rabbit": lambda observations: 1 / 0}, **SMALL)


def test_candidates_that_the_scenario_refuses_score_nothing(paddock):
    found = balance(paddock, vary={"rabbit.genes.size.high": (2, 9)}, **ENDLESS, epochs=2)
    assert found.refused > 0
    assert found.after.worlds == 4


def test_a_search_in_which_no_candidate_is_valid_says_why(paddock):
    with pytest.raises(EcogymError, match=r"No candidate was a valid.*could not move"):
        balance(paddock, vary={"rabbit.genes.size.high": (50, 60)}, **SMALL)


@pytest.mark.usefixtures("_no_plots")
def test_nothing_is_overwritten_unasked(ecogym_says, tmp_path):
    line = "balance paddock.toml --out mine.toml --population 2 --epochs 1 --check-seeds 0"
    mine, notes = tmp_path / "mine.toml", tmp_path / "mine.search" / "notes.txt"
    mine.write_text("# mine")
    assert "mine.toml exists" in ecogym_says(line, 2)
    assert "--overwrite" in ecogym_says(f"{line} --resume", 2)
    assert (mine.read_text(), notes.parent.exists()) == ("# mine", False)
    ecogym_says(f"{line} --overwrite")
    assert "--resume" in ecogym_says(line, 2)
    mine.write_text("# edited")
    assert "not as this search left it" in ecogym_says(f"{line} --resume", 2)
    assert "Did you mean" in ecogym_says(f"{line} --overwrite --vary rabbit.liter", 2)
    notes.touch()
    assert "notes.txt" in ecogym_says(f"{line} --overwrite", 2)
    assert (mine.read_text(), len(history("mine"))) == ("# edited", 1)
    notes.unlink()
    ecogym_says(f"{line} --overwrite --seed 1")
    assert Scenario.load(mine).kinds == ["rabbit", "clover"]


def test_a_file_that_appears_during_the_search_is_left_alone(paddock, tmp_path):
    def meddling(observations):
        (tmp_path / "late.toml").write_text("# mine")
        return np.zeros(len(observations), int)

    with pytest.raises(EcogymError, match=r"best\.toml"):
        balance(paddock, "late.toml", deciders={"rabbit": meddling}, **SMALL, epochs=1)
    assert (tmp_path / "late.toml").read_text() == "# mine"
    assert Scenario.load("late.search/best.toml").duration == 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out folder", "such as balanced.toml"),
        ("--out paddock.toml --overwrite", "the scenario itself"),
        ("--out a.toml --epochs 0", "epochs"),
        ("--out a.toml --workers 0", "workers"),
        ("--out a.toml --duration soon", "not a duration"),
        ("--out a.toml --decider wolf=fsm", "Unknown species"),
        ("--out a.toml --min-population 4", "3 rabbit"),
        (f"--out a.toml --settings {os.devnull}", "holds no settings"),
        ("--out a.toml --settings paddock.toml", "paddock.toml: Unknown key"),
    ],
)
def test_a_mistake_leaves_nothing_behind(ecogym_says, tmp_path, options, message):
    assert message in ecogym_says(f"balance paddock.toml {options}", 2)
    assert [path.name for path in tmp_path.iterdir()] == ["paddock.toml"]
