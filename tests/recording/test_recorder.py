import copy
import pickle

import numpy as np
import pyarrow.parquet as pq
import pytest
from recording.woods import WOODS
from scenes import SMALL_MEADOW, always

import ecogym
from ecogym.recording import Recorder, Recording
from ecogym.world.codes import GENE_NAMES


def meadow(**options):
    return ecogym.Simulation(SMALL_MEADOW, seed=1, **options)


def eventful(sim, look=lambda sim: None):
    look(sim)
    sim.run(60, observer=look)
    sim.spawn("rabbit", 200, decider="random")  # more than there is storage for
    look(sim)
    sim.remove(sim.animals()["id"][:3])
    look(sim)
    sim.set_decider("Wolf", {"fsm": 1, "random": 3})
    for _ in range(120):
        sim.step()
        look(sim)


def test_a_recording_holds_all_that_happened_and_changes_nothing(tmp_path):
    plain, seen, lived = meadow(), [], {}

    def look(sim):
        seen.append(sim.events() | {"time": np.full(len(sim.events()["event"]), sim.time)})
        animals = sim.animals()
        for row, key in enumerate(animals["id"]):
            lived.setdefault(key, (animals, row))

    eventful(plain, look)
    with Recorder(meadow(), tmp_path, every=25) as sim:
        eventful(sim)
    assert sim.digest() == plain.digest()
    recording = Recording(tmp_path)
    assert recording.times == [0, 25, 50, 75, 100, 120]
    assert (recording.scenario, recording.seed) == (SMALL_MEADOW, 1)
    assert recording.versions["numpy"] == np.__version__
    assert recording.statistics() == plain.statistics()
    assert recording.snapshot(-1).digest() == plain.digest()

    events, pedigree = recording.events(), recording.pedigree()
    assert {"arrival", "birth", "death", "meal"} <= set(events["event"])
    for name in seen[0]:
        np.testing.assert_array_equal(events[name], np.concatenate([it[name] for it in seen]))
    assert pedigree["id"].tolist() == sorted(lived)
    for name in ("species", "decider", "mother", "father", "born_at", "generation", *GENE_NAMES):
        assert pedigree[name].tolist() == [lived[it][0][name][lived[it][1]] for it in sorted(lived)]
    assert pq.read_table(tmp_path / "events")["event"].to_pylist() == events["event"].tolist()
    assert [
        (it["time"], it["action"], it["species"], it["deciders"]) for it in recording.changes
    ] == [
        (60, "spawn", "rabbit", {"random": 1}),
        (60, "remove", "rabbit", {}),
        (60, "set_decider", "wolf", {"fsm": 0.25, "random": 0.75}),
    ]


@pytest.mark.parametrize(
    ("options", "times"),
    [
        ({"snapshots": 4, "until": 10}, [0, 3.5, 7, 10]),
        ({"snapshots": 2, "until": 10}, [0, 10]),
        ({"snapshots": 999, "until": 10}, list(np.arange(0, 10.5, 0.5))),
        ({"every": "1h"}, [0, 10]),
        ({"every": 4}, [0, 4, 8, 10]),
    ],
)
def test_snapshots_by_count_or_interval(tmp_path, options, times):
    with Recorder(meadow(), tmp_path, events=False, **options) as sim:
        sim.run(10)
    assert Recording(tmp_path).times == times


def test_a_longer_run_spreads_its_count_of_snapshots_anew(tmp_path):
    with Recorder(meadow(), tmp_path, snapshots=3, until=2) as sim:
        sim.run(2)
    with Recorder.resume(tmp_path, until=40) as sim:
        sim.run(38)
    assert Recording(tmp_path).times == [0, 1, 2, 20, 40]


def test_a_fork_knows_its_origin_and_goes_on_as_its_run_did(tmp_path):
    with Recorder(meadow(), tmp_path / "base", every=10) as base:
        base.run(10)
        base.spawn("wolf", 2, at=(50, 50))
        base.run(20)
    with Recorder.fork(tmp_path / "base", tmp_path / "fork", at=15) as sim:
        sim.run(20)
    assert sim.digest() == base.digest()
    run, fork = Recording(tmp_path / "base"), Recording(tmp_path / "fork")
    assert fork.times == [10, 20, 30]
    assert fork.origin["digest"] == run.snapshot(1).digest()
    assert fork.origin["changes"] == run.changes != fork.changes == []
    later = run.events()["time"] > 10
    np.testing.assert_array_equal(fork.events()["subject"], run.events()["subject"][later])
    assert set(fork.events()["subject"]) <= set(fork.pedigree()["id"])


def test_copies_of_a_recorded_simulation_are_not_recorded(tmp_path):
    with Recorder(meadow(), tmp_path, every=1) as sim:
        twins = [copy.deepcopy(sim), pickle.loads(pickle.dumps(sim))]
        for twin in twins:
            twin.run(5)
    sim.run(5)
    assert [twin.digest() for twin in twins] == [sim.digest()] * 2
    assert Recording(tmp_path).times == [0]


def test_a_decider_that_was_code_is_needed_only_to_run_on(tmp_path):
    policy = always("food")
    with Recorder(meadow(deciders={"rabbit": policy}), tmp_path) as sim:
        sim.run(5)
    snapshot = Recording(tmp_path).snapshot(0)
    assert "always food" in snapshot.animals()["decider"]
    with pytest.raises(ecogym.PolicyError, match="Give it again as policies="):
        snapshot.step()
    again = Recording(tmp_path, {"always food": policy}).snapshot(0)
    again.run(5)
    assert again.digest() == sim.digest()


def test_a_folder_is_never_overwritten_or_shared(tmp_path):
    with Recorder(meadow(), tmp_path / "run") as sim:
        sim.step()
        with pytest.raises(ecogym.EcogymError, match="still being recorded"):
            Recorder.resume(tmp_path / "run")
        with pytest.raises(ecogym.EcogymError, match="already being recorded"):
            Recorder(sim, tmp_path / "other")
    with pytest.raises(ecogym.EcogymError, match="not empty"):
        Recorder(meadow(), tmp_path / "run")
    assert Recording(tmp_path / "run").times == [0, 0.5]


def test_a_wood_is_recorded_with_its_habits_memories_and_plants(tmp_path):
    plain, animals, plants = ecogym.Simulation(WOODS, 1, {"deer": "cases"}), {}, {}
    recorder = Recorder(copy.deepcopy(plain), tmp_path / "base", every=50)

    def look(sim):
        for lived, table in ((animals, sim.animals()), (plants, sim.plants())):
            for row in np.flatnonzero(~np.isin(table["id"], list(lived))):
                lived[table["id"][row]] = {name: column[row] for name, column in table.items()}

    eventful(plain, look)
    with recorder as sim:
        eventful(sim)
    with Recorder.fork(tmp_path / "base", tmp_path / "fork", at=100) as fork:
        fork.run(20)
    assert sim.digest() == fork.digest() == plain.digest()
    recording = Recording(tmp_path / "base")
    woody = {key: plant for key, plant in plants.items() if plant["kind"] != "grass"}
    for table, lived, names in (
        (recording.pedigree(), animals, ("mother", "sex", "courage", "pack_size", "sociability")),
        (recording.plant_pedigree(), woody, ("kind", "parent", "x", "height", "fruit_size")),
    ):
        assert table["generation"].max() > 0
        for name in ("id", "generation", *names):
            np.testing.assert_array_equal(table[name], [lived[it][name] for it in sorted(lived)])
