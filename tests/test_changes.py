"""A world that is changed while it runs, by hand or by a schedule, and its listeners."""

import copy

import numpy as np
import pytest
from rules import Frailty
from scenes import SMALL_MEADOW, Scene, small

import ecogym
from ecogym import EcogymError, Scenario, Simulation
from ecogym.recording import Recorder, Recording

DROUGHT = {"terrain": {"water_level": 0.15}, "plants": {"mushroom": {"nutrition": 5}}}


def ground_under(sim, table):
    size = sim.scenario.terrain.cell_size
    return set(
        sim.maps()["ground"][(table["y"] / size).astype(int), (table["x"] / size).astype(int)]
    )


def reloaded(sim, tmp_path):
    sim.save(tmp_path / "world.safetensors")
    return Simulation.load(tmp_path / "world.safetensors")


@pytest.mark.parametrize("preset", ["meadow", "valley", "forest"])
def test_a_flood_drowns_plants_and_moves_animals_and_a_drought_bares_the_bed(preset, tmp_path):
    sim = Simulation(small(preset))
    sim.run(120 * sim.scenario.tick)
    before, counts, level = sim.maps(), sim.populations(), sim.scenario.terrain.water_level
    sim.change(terrain={"water_level": level + 0.2})
    water = sim.maps()["ground"] == "water"
    assert (sim.maps()["height"] == before["height"]).all()
    assert (
        water == (before["height"] < (level + 0.2) * sim.scenario.terrain.height_multiplier)
    ).all()
    assert ground_under(sim, sim.animals()) <= {"land"}
    assert "water" not in set().union(
        *(ground_under(sim, it) for it in (sim.plants(), sim.burrows(), sim.corpses()))
    )
    assert all(sim.populations()[it] == counts[it] for it in sim.scenario.species)
    assert len(sim.plants()["id"]) < sum(counts[it] for it in sim.scenario.plants)
    loaded = reloaded(sim, tmp_path)
    for it in (sim, loaded):
        (
            it.run(70 * sim.scenario.tick),
            it.change(terrain={"water_level": 0.01}),
            it.run(70 * sim.scenario.tick),
        )
    assert sim.digest() == loaded.digest()
    assert (sim.maps()["ground"] == "water").sum() <= (before["ground"] == "water").sum()


def test_flat_land_floods_as_it_would_have_been_made():
    flat = SMALL_MEADOW.changed(terrain={"height_multiplier": 0, "tree_density": 0})
    sim, wet = Simulation(flat), Simulation(flat.changed(terrain={"water_level": 0.45}))
    sim.change(terrain={"water_level": 0.45})
    assert (sim.maps()["ground"] == wet.maps()["ground"]).all()


def test_an_animal_forgets_a_shore_that_has_dried_up():
    sim = Simulation(SMALL_MEADOW)
    sim.run(60)
    sim.change(terrain={"water_level": 0})
    events = []
    sim.run(60, observer=lambda it: events.extend(it.events()["event"]))
    assert "meal" in events
    assert "drink" not in events


def test_constants_hold_for_the_living():
    scene = Scene()
    rabbit = scene.put("rabbit", 40, 40, energy=90, pregnant=True, gives_birth_at=1)
    upkeep, rabbits = scene[rabbit].upkeep, scene.sim.scenario.species["rabbit"]
    genes = {"max_energy": {"mean": 40, "low": 20, "high": 50}}
    scene.sim.change(
        species={"Rabbit": {"resting_cost": rabbits.resting_cost + 1, "litter": 9, "genes": genes}}
    )
    assert scene[rabbit].upkeep == pytest.approx(upkeep + scene[rabbit].genes[5])
    assert (scene.seen(rabbit)["max_energy"], scene.seen(rabbit)["energy"]) == (50, 50)
    scene.run(2)
    assert scene.sim.populations()["rabbit"] == 10


def test_soil_and_the_spread_of_plants_can_change():
    forest = Simulation(small("forest"))
    forest.change(woodland={"soil_map": {"low": 0.25, "high": 0.25}})
    assert set(forest.maps()["soil"].ravel()) == {0.25}
    sim = Simulation(SMALL_MEADOW.changed(species={"rabbit": {"count": 0}}))
    sim.change(plants={"mushroom": {"plot_limit": 200, "spread_rate": 0.2}})
    sim.run(300)
    assert sim.populations()["mushroom"] > SMALL_MEADOW.most_plants


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"terrain": {"width": 300}}, "terrain.width cannot change"),
        ({"terrain": {"heightmap": np.eye(3)}}, "terrain.heightmap cannot change"),
        ({"terrain": {"water_level": 1}}, "no land"),
        ({"terrain": {"water_level": 2}}, "from 0 to 1"),
        ({"tick": 1}, "tick cannot change"),
        ({"plant": {}}, "Did you mean 'plants'"),
        ({"plants": 3}, "must be a table"),
        ({"species": {"rabit": {"pace": 1}}}, "Did you mean 'rabbit'"),
        ({"species": {"rabbit": {"count": 1}}}, "Use spawn and remove"),
        ({"species": {"rabbit": {"sleep": True}}}, "switched on or off"),
        ({"woodland": True}, "switched on or off"),
        ({"changes": []}, "when a world is made"),
    ],
)
def test_a_change_that_cannot_be_made_leaves_the_world_as_it_was(tables, message):
    sim, calls = Simulation(SMALL_MEADOW), []
    sim.listen(calls.append)
    before = sim.digest()
    with pytest.raises(EcogymError, match=message):
        sim.change(**{"plants": {"mushroom": {"nutrition": 1}}} | tables)
    assert (sim.digest(), calls) == (before, [])


def test_a_change_that_runs_out_of_memory_leaves_the_world_as_it_was(monkeypatch):
    def fail(*_):
        raise MemoryError

    sim = Simulation(small("valley"))
    twin = copy.deepcopy(sim)
    with monkeypatch.context() as patch, pytest.raises(MemoryError):  # noqa: PT012
        patch.setattr("ecogym.world.editing.reindex_plants", fail)
        sim.change(terrain={"water_level": 0.5})
    sim.run(10), twin.run(10)
    assert sim.digest() == twin.digest()


def test_a_schedule_does_what_a_change_by_hand_does(tmp_path):
    (path := tmp_path / "dry.toml").write_text(
        'extends = "meadow"\n[[changes]]\nat = "1min"\nterrain.water_level = 0.4\n'
        "[[changes]]\nAt = 30\nterrain.water_level = 0.15\n"
        "[changes.plants.Mushroom]\nnutrition = 5\n"
    )
    scenario = Scenario.load(path).scaled(0.06)
    scenario.save(tmp_path / "again.toml")
    assert Scenario.load(tmp_path / "again.toml") == scenario
    planned, by_hand = Simulation(scenario), Simulation(SMALL_MEADOW)
    planned.run(45)
    assert [it.at for it in planned.scenario.changes] == [60]
    planned = reloaded(planned, tmp_path)
    planned.run(45)
    by_hand.run(30), by_hand.change(**DROUGHT), by_hand.run(30)
    by_hand.change(terrain={"water_level": 0.4}), by_hand.run(30)
    assert planned.digest() == by_hand.digest()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"at": "5min", "terrain": {"width": 9}}, "The change at 300 s: terrain.width cannot"),
        ({"at": 1, "plants": {"mushroom": {"nutriton": 1}}}, "Did you mean 'nutrition'"),
        ({"at": 1, "plants": {"mushroom": {"regrowth_time": None}}}, "cannot hold None"),
        ({"at": 1}, "changes nothing"),
        ({"terrain": {"water_level": 0}}, "at: this key is required"),
        ({"at": 1e6, "terrain": {"water_level": 1}}, "no land"),
    ],
)
def test_a_wrong_schedule_is_refused_before_the_run(change, message):
    with pytest.raises(EcogymError, match=message):
        Simulation(SMALL_MEADOW.changed(changes=[change]))


def test_a_herd_meets_its_schedule_in_every_episode():
    herd = ecogym.Herd(SMALL_MEADOW.changed(changes=[{"at": 1, **DROUGHT}]))
    for _ in range(2):
        batch, levels = herd.reset(0), []
        for _ in range(3):
            batch = herd.step(np.zeros(batch.living.sum(), int))
            levels.append(herd.simulation.scenario.terrain.water_level)
        assert levels == [SMALL_MEADOW.terrain.water_level, 0.15, 0.15]


def test_spawned_animals_take_their_genes():
    sim = Simulation(small("valley"), mechanisms=[Frailty()])
    genes = {"Size": [0.9, 1.1], "max_energy": 60, "repair": 0.25, "family_size": 3}
    ids = sim.spawn("rabbit", 2, genes=genes)
    new = {name: it[np.isin(sim.animals()["id"], ids)] for name, it in sim.animals().items()}
    for name, value in genes.items():
        assert new[name.lower()] == pytest.approx(np.broadcast_to(value, 2))
    assert (new["energy"] == sim.events()["amount"]).all()
    assert 0.6 * 60 <= new["energy"].min() <= new["energy"].max() < 60
    before = sim.digest()
    for wrong, message in (
        ({"size": 99}, "is bound from"),
        ({"size": np.nan}, "is bound from"),
        ({"size": [1, 1, 1]}, "or 2 of them"),
        ({"sise": 1}, "Did you mean 'size'"),
        (1.5, "is a dict"),
    ):
        with pytest.raises(EcogymError, match=message):
            sim.spawn("rabbit", 2, genes=wrong)
    assert sim.digest() == before


@pytest.mark.parametrize(("preset", "kind"), [("meadow", "mushroom"), ("valley", "bush")])
def test_plants_are_sown_and_removed(preset, kind, tmp_path):
    sim = Simulation(small(preset))
    old = sim.plants()["id"]
    ids = np.r_[sim.sow(kind, 5000), sim.sow(kind, at=(30, 30))]
    assert sorted(sim.plants()["id"]) == [*sorted(old), *ids]
    assert ground_under(sim, sim.plants()) == {"land"}
    with pytest.raises(EcogymError, match="No standing plant has the id -5"):
        sim.remove_plants([ids[0], -5])
    sim.remove_plants(old)
    assert sim.populations()[kind] == 5001 == len(sim.plants()["id"])
    loaded = reloaded(sim, tmp_path)
    sim.run(60), loaded.run(60)
    assert sim.digest() == loaded.digest()
    assert not np.isin(sim.plants()["id"], old).any()


def test_a_listener_hears_of_every_event_once():
    sim = Simulation(SMALL_MEADOW.changed(changes=[{"at": 20, **DROUGHT}]))
    alive, calls = set(sim.animals()["id"]), []

    def follow(world):
        events = world.events()
        born, dead = (
            set(events["subject"][np.isin(events["event"], it)])
            for it in (["birth", "arrival"], ["death"])
        )
        assert not born & alive
        assert dead <= alive | born
        alive.symmetric_difference_update(born ^ dead)
        calls.append(world.time)

    stop = sim.listen(follow)
    sim.listen(lambda world: world.time == 10 and len(calls) < 21 and world.spawn("wolf"))
    sim.run(150)
    sim.remove(sim.spawn("rabbit", 3)), sim.set_decider("wolf", "random"), sim.sow("mushroom")
    sim.change(**DROUGHT), copy.deepcopy(sim).step()
    assert alive == set(sim.animals()["id"])
    assert len(calls) == 300 + 1 + 5
    stop(), stop(), sim.step()
    assert len(calls) == 306


def test_changes_are_recorded_forked_and_resumed(tmp_path):
    def change(sim):
        sim.run(10), sim.remove_plants(sim.sow("mushroom", 9)[:4])
        sim.change(species={"wolf": {"pace": 0.3}}), sim.spawn("wolf", genes={"neutral": 1.25})
        sim.run(10)

    whole = Simulation(SMALL_MEADOW.changed(changes=[{"at": 30, **DROUGHT}]))
    with Recorder(copy.deepcopy(whole), run := tmp_path / "run", every=20) as sim:
        change(sim)
    with Recorder.resume(run) as resumed:
        resumed.run(20)
    with Recorder.fork(run, tmp_path / "fork", at=20) as forked:
        forked.run(20)
    change(whole), whole.run(20)
    assert whole.digest() == resumed.digest() == forked.digest()
    noted = [
        (it["time"], it["action"], it["count"], it.get("settings")) for it in Recording(run).changes
    ]
    assert noted == [
        (10, "sow", 9, None),
        (10, "remove_plants", 4, None),
        (10, "change", 0, {"species": {"wolf": {"pace": 0.3}}}),
        (10, "spawn", 1, {"genes": {"neutral": 1.25}}),
        (30, "change", 0, DROUGHT),
    ]
    assert Recording(tmp_path / "fork").changes == Recording(run).changes[-1:]
    assert 1.25 in Recording(run).pedigree()["neutral"]


def test_new_bounds_hold_for_the_genes_of_habits_and_of_woody_plants():
    sim = Simulation(small("valley"))
    assert np.nanmax(sim.animals()["courage"]) > 35
    heights = sim.plants()["height"][sim.plants()["kind"] == "bush"]
    low, middle = float(heights.min()), float(np.median(heights))
    sim.change(
        species={"rabbit": {"burrows": {"courage": {"mean": 30, "high": 35}}}},
        plants={"bush": {"woody": {"height": {"mean": low, "high": middle}}}},
    )
    assert np.nanmax(sim.animals()["courage"]) == 35
    assert sim.plants()["height"][sim.plants()["kind"] == "bush"].max() == pytest.approx(middle)
