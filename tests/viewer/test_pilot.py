"""Manual control of one animal."""

import math

import numpy as np
import pytest
from scenes import Scene

import ecogym
from ecogym.viewer.opening import open_show
from ecogym.viewer.session import Session


def watching(source):
    return Session(open_show(source))


def steps(session, count):
    for _ in range(count):
        session.step()


def controlling(source, animal):
    session = watching(source)
    session.select_animal(animal)
    session.take_control()
    return session


def test_a_piloted_animal_goes_where_it_is_sent_and_obeys():
    scene = Scene()
    rabbit = scene.put("rabbit", 40, 40)
    session = watching(scene.sim)
    session.select_animal(rabbit)
    session.take_control()
    steps(session, 4)
    assert (scene[rabbit].x, scene[rabbit].y) == pytest.approx((40, 40), abs=1.5)
    assert session.sight.animals["distance_travelled"][0] == 0
    session.pilot.send_to(25, 55)
    steps(session, 30)
    assert (scene[rabbit].x, scene[rabbit].y) == pytest.approx((25, 55), abs=0.3)
    session.pilot.give("wander")
    session.step()
    assert session.sight.animals["state"].tolist() == ["wandering"]
    session.select(None)
    assert scene.sim.animals()["decider"].tolist() == ["fsm"]


def test_the_young_of_a_piloted_animal_are_not_piloted(tmp_path):
    scene = Scene(species={"rabbit": {"litter": 12, "birth_energy": 0.05}})
    full = {"urge": 1000, "energy": 95, "hydration": 95}
    rabbit = scene.put("rabbit", 40, 40, **full)
    scene.put("rabbit", 44, 40, facing=180, **full)
    session = watching(scene.sim)
    session.select_animal(rabbit)
    session.take_control()
    session.pilot.give("mate")
    steps(session, 65)
    assert session.deciders()["rabbit"] == "fsm × 13, you × 1"
    session.pilot.release()
    scene.sim.save(tmp_path / "after.safetensors")
    assert ecogym.Simulation.load(tmp_path / "after.safetensors").digest() == scene.sim.digest()


def test_it_finds_its_way_round_trees():
    scene = Scene()
    scene.shape((40, 42), (30, 50), ground="tree")
    rabbit = scene.put("rabbit", 34, 41)
    session = controlling(scene.sim, rabbit)
    session.pilot.send_to(48, 41)
    steps(session, 60)
    assert (scene[rabbit].x, scene[rabbit].y) == pytest.approx((48, 41), abs=0.3)
    assert session.pilot.status == "Order: stand."


@pytest.mark.parametrize(
    ("hydration", "outcome"), [(50, "It has drunk."), (1000, "It is not thirsty.")]
)
def test_sent_into_a_pond_it_drinks_at_the_shore_and_stays(hydration, outcome):
    scene = Scene(species={"rabbit": {"full_at": 0.6}})
    scene.shape((50, 70), (30, 50), ground="water")
    rabbit = scene.put("rabbit", 40, 41)
    scene.set(rabbit, hydration=min(hydration, scene.seen(rabbit)["max_hydration"]))
    session = controlling(scene.sim, rabbit)
    session.pilot.send_to(56, 41)
    states = set()
    for _ in range(40):
        session.step()
        states.add(scene.seen(rabbit)["state"])
    assert ("drinking" in states) == (hydration == 50)
    assert math.dist((scene[rabbit].x, scene[rabbit].y), (50, 41)) < 3
    assert "wandering" not in states
    assert session.pilot.status == f"Order: stand. {outcome}"


def test_sent_to_an_island_it_stops_on_the_nearest_shore():
    scene = Scene()
    scene.shape((50, 70), (30, 50), ground="water")
    scene.shape((54, 58), (40, 42), ground="land")
    rabbit = scene.put("rabbit", 40, 41)
    session = controlling(scene.sim, rabbit)
    session.pilot.send_to(55, 41)
    assert session.pilot.status == "Order: go to (49, 41)."
    steps(session, 20)
    assert (scene[rabbit].x, scene[rabbit].y) == pytest.approx((49, 41), abs=0.3)


def test_it_stands_and_says_so_when_the_detour_is_too_long():
    scene = Scene(terrain={"depth": 400})
    scene.shape((40, 42), (0, 390), ground="tree")
    rabbit = scene.put("rabbit", 34, 41)
    session = controlling(scene.sim, rabbit)
    session.pilot.send_to(48, 41)
    steps(session, 10)
    assert "found no way there" in session.pilot.status
    assert (scene[rabbit].x, scene[rabbit].y) == pytest.approx((34, 41), abs=0.3)


def test_a_rabbit_of_the_wildwood_reaches_the_water_to_its_north_east():
    sim = ecogym.Simulation("wildwood", 0)
    animals = sim.animals()
    sim.remove(animals["id"][animals["id"] != 7])
    start = np.array([sim.animals()[axis][0] for axis in "xy"])
    water = (np.argwhere(sim.maps()["ground"] == "water")[:, ::-1] + 0.5) * 2
    water = water[(water > start).all(axis=1)]
    session = controlling(sim, 7)
    session.pilot.send_to(*water[np.hypot(*(water - start).T).argmin()] + 2)
    while sim.animals()["state"].tolist() != ["drinking"]:
        session.step()
        assert sim.time < 90
