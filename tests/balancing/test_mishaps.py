"""A search that is killed, or that runs out of disk, and is then resumed."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from ecogym import EcogymError, Scenario
from ecogym.balancing import balance
from ecogym.balancing.search import BalanceSearch
from ecogym.evolution import checkpoint

SAMPLE = Path(__file__).with_name("checkpoint-format-1.safetensors")
"""Written by format 1, after 2 epochs of `SETTINGS` on the paddock.
It stands for the files that users hold: when the format changes, add a sample and keep this one."""
SETTINGS = {
    "genes": "rabbit.age_limit",
    "vary": {"rabbit.count": (2, 4)},
    "reach": 0.7,
    "population": 4,
    "seeds": 1,
    "leader_seeds": 1,
    "check_seeds": 1,
    "epochs": 2,
    "stop_at_best": 2,
    "stop_at_mean": 2,
    "seed": 3,
}


def results(place):
    """All that a finished search has left, but for its timing."""
    folder = Path(place, "out.search")
    summary = json.loads((folder / "summary.json").read_text()) | {"run_seconds": 0}
    names = sorted(path.name for path in [*Path(place).iterdir(), *folder.iterdir()])
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    logged = events.EventAccumulator(str(folder / "tensorboard")).Reload()
    points = [(point.step, point.value) for point in logged.Scalars("evolution/mean")]
    texts = [path.read_text() for path in (Path(place, "out.toml"), folder / "history.csv")]
    return summary, names, points, texts


def read_everything(place):
    readers = {
        ".toml": Scenario.load,
        ".json": lambda path: json.loads(path.read_text()),
        ".png": lambda path: Image.open(path).load(),
        ".csv": lambda path: float(list(csv.DictReader(path.read_text().split()))[-1]["best"]),
    }
    for path in Path(place).rglob("[!.]*"):
        readers.get(path.suffix, bool)(path)
    checkpoint.started_with(Path(place, "out.search"), BalanceSearch.name)


@pytest.mark.slow
@pytest.mark.usefixtures("_no_plots")
@pytest.mark.parametrize("earlier", ["nothing", "another search", "its first epoch"])
def test_a_kill_before_during_or_after_any_write(paddock, monkeypatch, earlier):
    """A copy of the files is what a kill at that moment would leave: no clean-up has run."""
    balance(paddock, "whole/out.toml", **SETTINGS)
    command = SETTINGS | {"overwrite": earlier == "another search"}
    if earlier == "another search":
        balance(paddock, "run/out.toml", **SETTINGS | {"seed": 4})
    if earlier == "its first epoch":
        balance(paddock, "run/out.toml", **SETTINGS | {"epochs": 1})
        command = {"resume": True, "epochs": 2}
    replace, moments, on_record = Path.replace, [], set()

    def kill():
        place = shutil.copytree("run", Path(f"killed-{len(moments)}"))
        moments.append((place, bool(on_record)))
        return place

    def replace_between_kills(temporary, target):
        torn = kill()
        os.truncate(torn / temporary.relative_to("run"), temporary.stat().st_size // 2)
        if target.name == checkpoint.FILE_NAME and on_record:
            log = max(torn.glob("*/tensorboard/*"))
            os.truncate(log, log.stat().st_size - 9)
        replace(temporary, target)
        on_record.update({target.suffix} & {".safetensors"})
        kill()

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_between_kills)
        balance(paddock, "run/out.toml", **command)
    assert len(moments) >= 14
    for place, is_on_record in moments:
        read_everything(place)
        again = command if not is_on_record else {"resume": True}
        if not is_on_record and earlier == "nothing":
            again = command | {"resume": True}
        balance(paddock, place / "out.toml", **again)
        assert results(place) == results("whole"), place


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends SIGKILL")
@pytest.mark.usefixtures("_no_plots")
def test_a_real_kill(paddock):
    line = "balance paddock.toml --out run/out.toml --genes rabbit.age_limit --population 4"
    endless = "--seeds 1 --check-seeds 1 --epochs 1000 --stop-at-best 2 --stop-at-mean 2"
    script = (
        "import ecogym.cli, ecogym.runtime.progress;"
        "ecogym.runtime.progress.SECONDS_BETWEEN_LINES = 0; ecogym.cli.main()"
    )
    command = [sys.executable, "-c", script, *line.split(), *endless.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as it:
        assert any("epoch 4" in said for said in it.stderr)
        it.kill()
    assert it.returncode == -signal.SIGKILL
    read_everything("run")
    done = balance(paddock, "run/out.toml", resume=True, epochs=1).epochs
    assert done >= 3
    balance(paddock, "run/out.toml", resume=True, epochs=done + 2)
    same = {key: SETTINGS[key] for key in ("genes", "population", "seeds", "check_seeds")}
    balance(paddock, "whole/out.toml", **same, epochs=done + 2, stop_at_best=2, stop_at_mean=2)
    assert results("run") == results("whole")


def test_a_disk_that_fills_up(paddock, capsys):
    """The system itself cuts each write short. Each time there is room for a little more."""
    resource = pytest.importorskip("resource")
    balance(paddock, "whole/out.toml", **SETTINGS)
    usual, refused = resource.getrlimit(resource.RLIMIT_FSIZE), set()
    sizes = {path.stat().st_size for path in Path("whole").rglob("*") if path.is_file()}
    for room in sorted({0, *(size - 40 for size in sizes)}):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
        try:
            with pytest.raises(EcogymError, match=r"Cannot write .*too large") as error:
                balance(paddock, "run/out.toml", resume=True, **SETTINGS)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        refused.add(Path(error.value.args[0].split(":")[0]).name)
        read_everything("run")
    assert {"start.safetensors", "checkpoint.safetensors", "score.png"} <= refused
    balance(paddock, "run/out.toml", resume=True)
    assert results("run") == results("whole")
    assert "no search to resume" in capsys.readouterr().err


@pytest.mark.usefixtures("_no_plots")
@pytest.mark.parametrize("option", ["resume", "overwrite"])
def test_a_second_search_with_the_output_of_a_live_one_is_refused(paddock, monkeypatch, option):
    balance(paddock, "whole/out.toml", **SETTINGS)
    score = BalanceSearch.score

    def score_while_disturbed(*arguments):
        monkeypatch.setattr(BalanceSearch, "score", score)
        with ThreadPoolExecutor() as thread, pytest.raises(EcogymError, match="in use"):
            thread.submit(balance, paddock, "run/out.toml", **SETTINGS, **{option: True}).result()
        return score(*arguments)

    monkeypatch.setattr(BalanceSearch, "score", score_while_disturbed)
    balance(paddock, "run/out.toml", **SETTINGS)
    assert results("run") == results("whole")


def test_the_deciders_cannot_be_forgotten_before_the_first_checkpoint(paddock, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(BalanceSearch, "score", interrupt)
    with pytest.raises(KeyboardInterrupt):
        balance(paddock, "out.toml", deciders={"rabbit": "random"}, **SETTINGS)
    with pytest.raises(EcogymError, match=r"deciders\.rabbit"):
        balance(paddock, "out.toml", resume=True)


@pytest.mark.usefixtures("_no_plots")
def test_the_sample_checkpoint_opens_and_goes_on(paddock):
    Path("out.search").mkdir()
    shutil.copy(SAMPLE, Path("out.search", checkpoint.FILE_NAME))
    found = balance(paddock, "out.toml", resume=True)
    assert (found.epochs, found.runs, found.score) == (2, 7, pytest.approx(0.675))
    assert Scenario.load("out.toml").species["rabbit"].genes.age_limit.mean == 54.14
    further = balance(paddock, "out.toml", resume=True, epochs=3)
    assert (further.epochs, further.runs > found.runs) == (3, True)
