import json
import signal
import socket
import subprocess
import sys
import urllib.request

import pytest
import viser
from scenes import SMALL_MEADOW
from viewer.controls import text_of
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import ecogym
from ecogym.analysis import write_report
from ecogym.cli import main
from ecogym.creatures import live, load_genome, save_genome
from ecogym.deciders import loading
from ecogym.errors import MissingExtraError
from ecogym.tasks.suite.task import task_of
from ecogym.viewer.draft import Shelf
from ecogym.viewer.opening import open_show
from ecogym.viewer.server import Viewer


def test_files_and_folders_are_known_by_what_they_hold(tmp_path):
    sim = ecogym.Simulation(SMALL_MEADOW, 3)
    SMALL_MEADOW.save(tmp_path / "small.toml")
    assert open_show(tmp_path / "small.toml", seed=3).simulation.digest() == sim.digest()
    sim.run(5)
    sim.save(tmp_path / "saved.safetensors")
    assert open_show(str(tmp_path / "saved.safetensors")).simulation.digest() == sim.digest()
    ecogym.load_policy("fsm").save(tmp_path / "trained" / "policy.safetensors")
    for path in ("trained", "trained/policy.safetensors"):
        assert open_show(tmp_path / path).title == "fsm in a rabbit's arena"
    save_genome(load_genome("runner"), tmp_path / "evolved" / "champion.dna")
    for path in ("evolved", "evolved/champion.dna"):
        life = open_show(tmp_path / path, options={"seconds": 1}).performance.life
        assert (life.frames == live("runner", 1).frames).all()


@pytest.mark.parametrize(
    ("name", "species"),
    [("rabbit-priority", "rabbit"), ("rabbit-rich", "rabbit"), ("wolf-rich", "wolf")],
)
def test_a_policy_finds_its_own_arena(name, species):
    show = open_show(name)
    show.step()
    assert show.env.layout == ecogym.load_policy(name).layout
    assert show.env.arenas.species == species
    assert show.env.arenas.arena == ecogym.Arena.load("wild")


def deciders_in(show):
    animals = show.simulation.animals()
    return set(zip(animals["species"].tolist(), animals["decider"].tolist(), strict=True))


@pytest.mark.parametrize("task_id", ecogym.SUITE)
def test_a_task_and_its_script_open_the_tasks_scenario(task_id):
    task = task_of(task_id)
    shows = [open_show(it, seed=2) for it in (task_id, task.script)]
    for show in shows:
        show.step()
        assert (show.scenario, show.title) == (task.scenario, f"{task.script} in {task_id}")
        others = {it for it in task.deciders.items() if it[0] != task.species}
        assert {(task.species, task.script), *others} <= deciders_in(show)
    assert shows[0].simulation.digest() == shows[1].simulation.digest()


def test_a_policy_opens_the_task_on_its_card_or_that_which_is_named(tmp_path):
    policy = ecogym.load_policy("random", task_of("Evade-v0").layout(control=True))
    policy.card["task"] = "Evade-v0"
    policy.save(tmp_path / "policy.safetensors")
    for source, options in ((tmp_path, {}), ("Evade-v0", {"policy": "random"})):
        show = open_show(source, deciders={"Wolf": "fsm"}, **options)
        assert deciders_in(show) == {("rabbit", "random"), ("wolf", "fsm")}
    with Viewer(show, port=0) as viewer:
        viewer.screen.refresh()
        assert "random in Evade-v0" in text_of(viewer)


def test_a_shipped_policy_whose_extra_is_missing_stops_nothing(monkeypatch, ecogym_says):
    def needing_onnx(layout):
        raise MissingExtraError("This needs onnx.")

    monkeypatch.setitem(loading._SCRIPTED, "recurrent", needing_onnx)
    assert {"fsm", "recurrent"} & Shelf().policies.keys() == {"fsm"}
    assert "recurrent needs the onnx extra" in " ".join(ecogym_says("list").split())


def test_a_trained_creature_runs_one_episode_after_another():
    show = open_show("CreatureRun-v0", policy="quadruped", options={"seconds": 2})
    first = show.performance
    assert first.life.distance[-1] > 1
    show.seek(show.length - 1)
    show.step()
    assert show.position == 0
    assert show.performance.life.conditions != first.life.conditions


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("medow", "Did you mean 'meadow'"),
        ("nowhere/run", "no file or folder"),
        (".", "run"),
        ("meadow --policy fsm", "takes no policy"),
        ("meadow --decider fox=fsm", "Unknown species"),
        ("meadow --port 70000", "port must be"),
        ("meadow --detail fine", "Unknown detail"),
        ("runner --seed 1", "takes no seed"),
        ("runner --set speed=1", "Unknown option"),
        ("RabbitSteering-v0 --policy fsm", "priority-classic"),
        ("CreatureRun-v0 --policy fsm", "creature-run"),
        ("EcosystemPriority-v0", "name its scenario"),
        ("Alarm-v0 --set arena=wild", "takes no arena"),
    ],
)
def test_mistakes_get_a_message(line, message, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["ecogym", "view", *line.split()])
    with pytest.raises(SystemExit) as ended:
        main()
    assert ended.value.code == 2
    assert message in capsys.readouterr().err


def test_a_port_in_use_is_refused(tiny):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(ecogym.EcogymError, match=f"port {port}"):
            ecogym.viewer.view(tiny, port=port)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_prints_its_address_serves_and_ends_on_ctrl_c(recorded):
    command = [sys.executable, "-m", "ecogym", "view", str(recorded), "--port", "0"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(url, timeout=120) as response:
                assert b"<html" in response.read().lower()
            socket = url.replace("http", "ws")
            connect(
                socket, origin=url, proxy=None, subprotocols=[f"viser-v{viser.__version__}"]
            ).close()
            with pytest.raises(InvalidStatus, match="403"):
                connect(socket, origin="http://elsewhere.example", proxy=None)
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, out) == (0, "")
    assert "Traceback" not in err


def test_a_name_of_both_a_body_and_a_policy_says_which_is_shown(monkeypatch, capsys):
    monkeypatch.setattr("ecogym.viewer.server.Viewer.run", lambda viewer: None)
    ecogym.viewer.view("quadruped", port=0, options={"seconds": 0.5})
    said = capsys.readouterr().err
    assert "the body quadruped, with no trained policy" in said
    assert "ecogym view CreatureRun-v0 --policy quadruped" in said
    assert open_show("worm", options={"seconds": 0.5}).notice is None


def test_a_folder_that_has_a_built_in_name_is_pointed_out(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_genome(load_genome("worm"), tmp_path / "runner" / "champion.dna")
    open_show("runner", options={"seconds": 0.5})
    assert "For the folder, write ./runner" in capsys.readouterr().err


def test_a_champion_lives_as_long_as_it_did_in_its_search(tmp_path, monkeypatch, capsys):
    line = "evolve creatures --body worm --seconds 0.6 --population 3 --generations 1 --json --out"
    monkeypatch.setattr(sys, "argv", ["ecogym", *line.split(), str(tmp_path)])
    with pytest.raises(SystemExit):
        main()
    distance = json.loads(capsys.readouterr().out)["distance_m"]
    for path in (tmp_path, tmp_path / "champion.dna"):
        life = open_show(path).performance.life
        assert (life.seconds, life.distance.max()) == pytest.approx((0.6, distance))
    assert open_show(tmp_path, options={"seconds": 1}).performance.life.seconds == 1
    with Viewer(open_show(tmp_path), port=0) as viewer:
        viewer.screen.refresh()
        assert f"The whole life length 0.6 s furthest {distance:.2f} m" in text_of(viewer)


@pytest.mark.parametrize("name", ["run.json", "statistics.json", "snapshots"])
def test_a_part_of_a_run_leads_to_its_folder(recorded, name):
    for opener in (open_show, write_report):
        with pytest.raises(ecogym.EcogymError) as refusal:
            opener(recorded / name)
        assert str(refusal.value).endswith(f"Give the run's folder: {recorded}")


def test_a_file_of_another_sort_is_named_as_such(tmp_path):
    (tmp_path / "robot.urdf").write_text("<robot/>")
    with pytest.raises(ecogym.EcogymError, match=r"cannot show a \.urdf file"):
        open_show(tmp_path / "robot.urdf")
