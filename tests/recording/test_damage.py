"""A run that is not as it was written is refused by name, and is left as it is."""

import re
import shutil

import pytest
from scenes import SMALL_MEADOW

import ecogym
from ecogym.analysis import write_report
from ecogym.recording import Recorder, Recording
from ecogym.viewer.opening import open_show

READERS = {
    "run.json": Recording,
    "scenario.toml": Recording,
    "snapshots/000001.safetensors": lambda path: Recording(path).snapshot(1),
    "events/000001.parquet": lambda path: Recording(path).events(),
    "pedigree/000000.parquet": lambda path: Recording(path).pedigree(),
}
HARMS = {
    "missing": lambda path, raw: path.unlink(),
    "empty": lambda path, raw: path.write_bytes(b""),
    "truncated": lambda path, raw: path.write_bytes(raw[: raw.rindex(b"\n", 0, -9) + 1]),
    "one digit": lambda path, raw: path.write_bytes(raw.replace(b"3", b"2", 1)),
}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    with Recorder(ecogym.Simulation(SMALL_MEADOW, seed=3), folder, every=20) as sim:
        sim.run(40)
    return folder


@pytest.fixture
def run(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "run")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("name", READERS)
def test_damage_is_named_by_every_command(run, name, harm):
    HARMS[harm](run / name, (run / name).read_bytes())
    before = files_in(run)
    for opener in (READERS[name], write_report, open_show, Recorder.resume):
        with pytest.raises(ecogym.EcogymError, match=re.escape(name)):
            opener(run)
    assert files_in(run) == before


def test_a_snapshot_in_the_place_of_another_is_refused_and_the_rest_can_be_forked(run, tmp_path):
    shutil.copy(run / "snapshots/000000.safetensors", run / "snapshots/000002.safetensors")
    with pytest.raises(ecogym.EcogymError, match=r"000002\.safetensors is damaged"):
        Recording(run).snapshot(2)
    with Recorder.fork(run, tmp_path / "saved", at=20) as sim:
        sim.run(20)
    assert sim.statistics()["time"] == 40


@pytest.mark.parametrize(
    ("constant", "name"),
    [
        ("ecogym.recording.folder.FORMAT_VERSION", "run has run format 2"),
        ("ecogym.scenario.scenario.FORMAT_VERSION", "scenario.toml"),
        ("ecogym.simulation.saves.FILE_VERSION", "safetensors has simulation format 2"),
    ],
)
def test_a_newer_format_asks_for_an_upgrade(run, monkeypatch, constant, name):
    monkeypatch.setattr(constant, 0)
    for opener in (write_report, open_show, Recorder.resume):
        with pytest.raises(ecogym.EcogymError, match=f"(?s){name}.*Upgrade ecogym"):
            opener(run)


def test_other_line_ends_do_no_harm(run):
    for name in ("run.json", "scenario.toml"):
        (run / name).write_bytes((run / name).read_bytes().replace(b"\n", b"\r\n"))
    Recording(run).verify()
    assert Recording(run).scenario == SMALL_MEADOW
