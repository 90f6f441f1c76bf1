"""`restocking`: a newcomer takes the place of each animal that dies."""

import copy
from collections import Counter

import numpy as np
import pytest
from rules import Frailty
from scenes import events_of, small

import ecogym
from ecogym.recording import Recorder, Recording

_BARREN = {"genes": {"max_urge": 1e8, "age_limit": 8}}
WET = ecogym.Scenario.load("glade").changed(
    restocking=True,
    terrain={"water_level": 0.45},
    species={"rabbit": {"count": 20, **_BARREN}, "wolf": {"count": 4, **_BARREN}},
)
MIXED = {"rabbit": {"fsm": 1, "random": 3}, "wolf": "fsm-hungry"}


def cast_of(sim):
    animals = sim.animals()
    return Counter(zip(animals["species"].tolist(), animals["decider"].tolist(), strict=True))


def test_each_death_brings_one_of_its_species_and_decider_onto_land_in_the_same_tick():
    sim, places = ecogym.Simulation(WET, 0, MIXED), []
    cast, ground = cast_of(sim), sim.maps()["ground"]
    assert (ground != "land").mean() > 0.2
    for _ in range(100):
        sim.step()
        events = events_of(sim)
        died, arrived = ([it for it in events if it["event"] == x] for x in ("death", "arrival"))
        assert [it["species"] for it in died] == [it["species"] for it in arrived]
        assert cast_of(sim) == cast
        places += [(it["y"], it["x"]) for it in arrived]
    rows, columns = (np.array(places) / WET.terrain.cell_size).astype(int).T
    assert set(ground[rows, columns]) == {"land"}
    assert len(set(places)) == len(places) > 100
    for name, counted in sim.statistics()["species"].items():
        founders = WET.species[name].count
        assert counted["arrivals"] == founders + sum(counted["deaths"].values())
        assert (counted["births"], sim.populations()[name]) == (0, founders)


def test_everyone_can_die_at_once_tick_after_tick():
    sim = ecogym.Simulation(WET.changed(species={"rabbit": {"genes": {"age_limit": 0.1}}}))
    sim.run(40 * WET.tick)
    assert sim.populations()["rabbit"] == 20
    assert sim.statistics()["species"]["rabbit"]["arrivals"] == 41 * 20


def test_an_animal_that_is_removed_between_ticks_is_not_replaced():
    sim = ecogym.Simulation(WET)
    sim.remove([0])
    sim.run(5)
    assert sim.populations()["rabbit"] == 19


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["valley", "savanna"])
def test_saves_copies_and_recordings_go_on_alike_with_the_built_in_rules(preset, tmp_path):
    scenario = small(preset)
    ageing = {name: {"genes": {"age_limit": 12}} for name in scenario.species}
    sim = ecogym.Simulation(scenario.changed(restocking=True, species=ageing), 1)
    with Recorder(sim, tmp_path / "run", every=10):
        sim.run(10)
        sim.save(tmp_path / "save.safetensors")
        twins = [copy.deepcopy(sim), ecogym.Simulation.load(tmp_path / "save.safetensors")]
        sim.run(10)
    (recording := Recording(tmp_path / "run")).verify()
    for twin in (*twins, recording.snapshot(1)):
        twin.run(10)
        assert twin.digest() == sim.digest()
    counted = sim.statistics()["species"].values()
    assert sum(sum(it["deaths"].values()) for it in counted) > 20
    joined = sum(it["arrivals"] + it["births"] for it in counted)
    assert sorted(recording.pedigree()["id"]) == list(range(joined))


def test_a_users_mechanism_meets_each_newcomer_and_its_victims_are_replaced():
    class Welcoming(Frailty):
        columns = Frailty.columns | {"welcomes": int}

        def on_arrival(self, world):
            world.arrived["welcomes"] += 1

    sim = ecogym.Simulation(WET, mechanisms=[Welcoming(limit=1)])
    sim.run(20)
    animals = sim.animals()
    assert sim.statistics()["species"]["rabbit"]["deaths"]["frailty"] > 20
    assert animals["id"].min() >= len(animals["id"]) == 24
    assert set(animals["welcomes"]) == {1}
    assert 0 < animals["repair"].min() < animals["repair"].max() < 1


@pytest.mark.parametrize("is_on", [False, True])
def test_it_cannot_be_switched_in_a_running_world(is_on):
    sim = ecogym.Simulation(WET.changed(restocking=is_on))
    with pytest.raises(ecogym.EcogymError, match="restocking cannot change in a running world"):
        sim.change(restocking=not is_on)
    assert sim.scenario.restocking == is_on


def test_an_arena_ignores_it():
    lives = []
    for scenario in (WET, WET.changed(restocking=False)):
        env = ecogym.make("RabbitPriority-v0", scenario=scenario, arena="wild", until="death")
        steps = [(env.reset(seed=0)[0].tolist(), 0, False)]
        while not steps[-1][2]:
            observation, reward, died, *_ = env.step(1)
            steps.append((observation.tolist(), reward, died))
        lives.append((steps, env.arenas.worlds.living_animals(0)["id"].tolist()))
    assert lives[0] == lives[1]
