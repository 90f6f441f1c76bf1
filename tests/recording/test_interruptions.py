"""However a run is cut short, what it wrote opens, and resuming gives the unbroken run."""

import errno
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from recording.woods import WOODS
from scenes import SMALL_MEADOW

import ecogym
from ecogym.cli.run import run
from ecogym.recording import Recorder, Recording, launch, recorder
from ecogym.simulation.statistics import Statistics

OPTIONS = {"duration": "3", "every": "1.5", "spawn": ["rabbit=4"]}


@pytest.fixture
def record(tmp_path, monkeypatch):
    """`ecogym run --resume`, with a checkpoint on every tick that has no snapshot."""
    monkeypatch.setattr(recorder, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(launch, "draw_populations", lambda *arguments: None)
    SMALL_MEADOW.save(tmp_path / "small.toml")

    def record(name, **options):
        run(str(tmp_path / "small.toml"), out=tmp_path / name, resume=True, **OPTIONS | options)
        return tmp_path / name

    return record


def contents(path):
    recording = Recording(path)
    assert pq.read_table(path / "events").num_rows == len(recording.events()["time"])
    assert not [*path.rglob("*partial*"), *path.glob("checkpoint*")]
    digests = [recording.snapshot(it).digest() for it in range(len(recording.times))]
    tables = [recording.events(), recording.pedigree()]
    if recording.scenario.woodland:
        tables.append(recording.plant_pedigree())
    return [recording.times, digests, recording.changes, *tables]


def assert_opens(path):
    if not list(path.glob("snapshots/000001.*")):  # it may have been cut short before its first
        return
    recording = Recording(path)
    counted = recording.statistics()["species"].values()
    assert len(recording.pedigree()["id"]) == sum(it["arrivals"] + it["births"] for it in counted)
    recording.verify()
    assert recording.snapshot(-1).time == recording.times[-1]


@pytest.mark.slow
def test_a_kill_before_or_after_any_write(record, tmp_path, monkeypatch):
    replace, moments = Path.replace, []

    def replace_between_copies(temporary, target):
        moments.append(shutil.copytree(tmp_path / "whole", tmp_path / f"killed-{len(moments)}"))
        replace(temporary, target)
        if target.name == "run.json":  # the old checkpoint has yet to be deleted
            moments.append(shutil.copytree(tmp_path / "whole", tmp_path / f"killed-{len(moments)}"))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_between_copies)
        whole = contents(record("whole"))
    assert len(moments) > 30
    for path in moments:
        assert_opens(path)
        np.testing.assert_equal(contents(record(path.name)), whole)


@pytest.mark.slow
@pytest.mark.parametrize("room", range(11))
def test_a_disk_that_fills_up(record, tmp_path, monkeypatch, room):
    whole, opener, writes = contents(record("whole")), Path.open, []

    def open_while_there_is_room(path, mode="r", *arguments, **options):
        file = opener(path, mode, *arguments, **options)
        if "w" in mode and (writes.append(path) or len(writes) > room):
            file.close()
            raise OSError(errno.ENOSPC, "No space left on device")
        return file

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_while_there_is_room)
        with pytest.raises(ecogym.EcogymError, match=r"Cannot write .* No space left"):
            record("full")
    assert_opens(tmp_path / "full")
    np.testing.assert_equal(contents(record("full")), whole)


def test_ctrl_c_in_the_middle_of_a_tick(record, monkeypatch):
    whole, tally = contents(record("whole")), Statistics.take_in_events

    def interrupted(statistics):
        if statistics.worlds.tables.sites["time"][0] == 2.5:
            raise KeyboardInterrupt
        tally(statistics)

    with monkeypatch.context() as patch:
        patch.setattr(Statistics, "take_in_events", interrupted)
        with pytest.raises(KeyboardInterrupt):
            record("stopped")
    np.testing.assert_equal(contents(record("stopped")), whole)


def test_a_policy_that_fails_loses_no_tick(tmp_path):
    def fragile(observations):
        assert sim.time < 4
        return np.zeros(len(observations), int)

    sim = ecogym.Simulation(SMALL_MEADOW, deciders={"rabbit": fragile})
    with pytest.raises(ecogym.PolicyError), Recorder(sim, tmp_path):
        sim.run(10)
    with Recorder.resume(tmp_path) as resumed:
        assert (resumed.time, resumed.digest()) == (4, sim.digest())


@pytest.mark.slow
def test_a_process_that_is_really_killed_again_and_again(record, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "SECONDS_BETWEEN_CHECKPOINTS", 30)
    WOODS.save(tmp_path / "small.toml")
    line = "-m ecogym run small.toml --duration 9d --every 10 --spawn rabbit=4 --out killed"
    line += " --decider deer=cases --resume"
    for awaited in ("run.json", "events/000002.*", "snapshots/000006.*"):
        with subprocess.Popen([sys.executable, *line.split()], cwd=tmp_path) as process:
            while process.poll() is None and not list(tmp_path.glob(f"killed/{awaited}")):
                time.sleep(0.001)
            assert process.poll() is None
            process.kill()
        assert_opens(tmp_path / "killed")
    options = {"duration": str(Recording(tmp_path / "killed").times[-1] + 30), "every": "10"}
    options["deciders"] = ["deer=cases"]
    np.testing.assert_equal(*(contents(record(name, **options)) for name in ("killed", "whole")))
