"""Climate and grazing, on small built situations."""

import math

import numpy as np
import pytest
from scenes import Scene, fixed_genes, only, ordered

import ecogym
from ecogym.sensors import Clock

STEADY = {"year_length": 4e6, "day_length": 4e6, "drought_chance": 0}
MIDWINTER = STEADY | {"start": 3e6}
DROUGHT = {"year_length": 160, "drought_length": 80, "drought_chance": 1}  # at its worst at 40 s


@pytest.mark.parametrize(("start", "metres"), [(0, 20), (75, 14), (150, 8), (300, 20)])
def test_night_shortens_sight(start, metres):
    senses = fixed_genes(view_radius=20, hearing_radius=1)
    scene = Scene(climate={"start": start, "night_sight": 0.4}, species={"rabbit": senses})
    rabbit, wolf = scene.put("rabbit", 40, 40), scene.put("wolf", 40 + metres - 0.01, 40)
    assert scene.perceives(rabbit, "threat")
    scene.set(wolf, x=40 + metres + 0.01)
    assert not scene.perceives(rabbit, "threat")


def test_the_clock_follows_the_days_years_and_droughts():
    scene = Scene(climate=DROUGHT | {"day_length": 35, "start": 3})
    rabbit = scene.put("rabbit", 40, 40, decider=ordered("stay"))
    for _ in range(12):
        scene.run(9)
        day, year = (2 * math.pi * (scene.sim.time + 3) / it for it in (35, 160))
        expected = [np.clip(0.5 + math.cos(day), 0, 1), max(math.sin(year), 0)]
        expected += [math.sin(day), math.cos(day), math.sin(year), math.cos(year)]
        assert scene.values(rabbit, Clock()) == pytest.approx(expected, abs=1e-6)


def test_droughts_come_in_the_stated_share_of_summers():
    climate = {"year_length": 2, "drought_length": 1, "drought_chance": 0.3, "shore_retreat": 0}
    sim, droughts = Scene(climate=climate).sim, []
    sim.run(
        800, observer=lambda _: droughts.append(sim.engine.worlds.climate.weather["drought"][0])
    )
    assert np.mean(droughts[::4]) == pytest.approx(0.3, abs=0.06)
    assert not any(droughts[2::4])


def test_winter_raises_upkeep():
    scene = Scene(climate=MIDWINTER | {"winter_upkeep": 1.5})
    rabbit = scene.put("rabbit", 40, 40, decider=ordered("stay"))
    before = scene[rabbit].energy
    scene.run(4)
    assert before - scene[rabbit].energy == pytest.approx(1.5 * 4 * scene[rabbit].upkeep, rel=1e-5)


def lawn(**changes):
    return Scene(plant_interval=1, plants={"mushroom": {"regrowth_time": 20}}, **changes)


def regrowth_time(scene, eaten, left=0):
    for number in range(eaten + left):
        scene.plant("mushroom", 41 + number, 45)
    scene.worlds.tables.plants["appears_at"][0, :eaten] = scene.sim.time + 20
    start = scene.sim.time
    while len(scene.sim.plants()["id"]) == left:
        scene.sim.step()
    return scene.sim.time - start


def test_winter_slows_regrowth():
    assert regrowth_time(lawn(climate=STEADY), 1) == 20
    scene = lawn(climate=MIDWINTER | {"winter_growth": 0.25})
    assert regrowth_time(scene, 1) == pytest.approx(80, abs=2)


@pytest.mark.parametrize(("eaten", "left", "seconds"), [(1, 4, 20), (3, 2, 32), (5, 0, 80)])
def test_a_patch_that_is_eaten_bare_regrows_slowly(eaten, left, seconds):
    scene = lawn(grazing={"bare_growth": 0.25, "wear": 0})
    assert regrowth_time(scene, eaten, left) == pytest.approx(seconds, abs=2)


def fertility(scene):
    """Of the patch in the middle, and of another."""
    return scene.sim.maps()["fertility"][[22, 2], 22].tolist()


def test_regrowth_wears_the_soil_and_fallow_restores_it():
    scene = lawn(grazing={"bare_growth": 1, "wear": 0.1, "fallow_time": 1e9})
    seconds = regrowth_time(scene, 4)
    assert fertility(scene) == pytest.approx([0.6, 1], abs=0.015)
    assert seconds == pytest.approx(-20 * math.log(0.6) / 0.4, abs=1)  # as it slows on the way
    lost = 1 - fertility(scene)[0]
    scene.sim.change(grazing={"fallow_time": 10})
    scene.run(10)
    assert 1 - fertility(scene)[0] == pytest.approx(lost / math.e, rel=1e-4)


def test_dung_feeds_the_soil_and_so_the_plants():
    scene = lawn(grazing={"dung": 0.2, "wear": 0, "fallow_time": 1e9})
    rabbit = scene.put("rabbit", 45, 50, decider=ordered("stay"))
    scene.run(10)
    gained = 0.2 * 10 * scene[rabbit].upkeep
    assert fertility(scene) == pytest.approx([1 + gained, 1], rel=1e-5)
    scene.sim.remove(rabbit)
    assert regrowth_time(scene, 1) == pytest.approx(20 / (1 + gained), abs=0.5)


def ponds(**climate):
    """One of 8 m across, and one of 28 m."""
    scene = Scene(climate=DROUGHT | climate)
    scene.shape((10, 18), (10, 18), ground="water")
    scene.shape((40, 68), (40, 68), ground="water")
    return scene


def water(scene):
    return scene.sim.maps()["ground"] == "water"


def test_in_a_drought_a_large_pond_shrinks_and_a_small_one_dries_and_both_come_back():
    scene = ponds(shore_retreat=6)
    before, left = water(scene), np.zeros((40, 40), bool)
    left[23:31, 23:31] = True
    scene.run(40)
    assert np.array_equal(water(scene), left)
    assert np.array_equal(scene.sim.maps()["dry_bed"], before & ~left)
    rabbit = scene.put("rabbit", 42, 54, decider=ordered("water walk"), hydration=10)
    assert only(scene.run(4), "drink")
    assert scene[rabbit].x > 44
    scene.run(40)
    assert np.array_equal(water(scene), before)


def test_returning_water_drowns_plants_and_puts_animals_ashore():
    scene = ponds(shore_retreat=100)
    scene.run(40)
    assert not water(scene).any()
    rabbit = scene.put("rabbit", 60, 54, decider=ordered("stay"))
    assert not scene.perceives(rabbit, "water")
    scene.plant("mushroom", 50, 50)
    scene.run(41)
    assert not len(scene.sim.plants()["id"])
    assert not water(scene)[int(scene[rabbit].y / 2), int(scene[rabbit].x / 2)]
    scene.sim.set_decider("rabbit", ordered("wander walk"))
    scene.run(5)
    assert scene[rabbit].distance_travelled > 5


def test_a_large_bed_that_none_can_reach_does_not_take_the_place_of_the_land():
    scene = Scene(climate=DROUGHT | {"shore_retreat": 100})
    scene.shape((20, 80), (0, 80), ground="water")
    scene.shape((18, 20), (0, 80), ground="steep")
    scene.worlds.tables.sites["landscape"]["smallest_region"] = math.inf  # as in an arena
    before = scene.sim.maps()["ground"]
    rabbit = scene.put("rabbit", 10, 40, decider=ordered("stay"))
    scene.run(81)
    assert np.array_equal(scene.sim.maps()["ground"], before)
    assert scene[rabbit].x == 10


_NORTH, _EAST = np.mgrid[-1:1:30j, -1:1:30j]
LANDS = {
    "islands": ("meadow", {"heightmap": np.cos(6 * _EAST) - _NORTH**2, "water_level": 0.6}),
    "flat": ("meadow", {"height_multiplier": 0}),
    "burrows": ("valley", {"lake_radius": 25}),
}


@pytest.mark.parametrize("land", LANDS)
@pytest.mark.parametrize("retreat", [6, 1e4])
def test_nobody_is_left_off_the_land_when_its_level_changes_in_a_drought(land, retreat):
    preset, terrain = LANDS[land]
    scenario = ecogym.Scenario.load(preset).scaled(area=0.06).changed(terrain=terrain)
    level = scenario.terrain.water_level
    changes = [
        {"at": at, "terrain": {"water_level": level + by}}
        for at, by in ((30, 0.1), (45, -0.1), (60, 0))
    ]
    climate = DROUGHT | {"shore_retreat": retreat}
    sim = ecogym.Simulation(scenario.changed(climate=climate, effort=True, changes=changes))
    wet, areas = sim.maps()["ground"] == "water", []

    def watch(sim):
        ground, animals = sim.maps()["ground"], sim.animals()
        rows, columns = ((animals[it] / 2).astype(int) for it in "yx")
        assert set(ground[rows, columns]) == {"land"}
        areas.append((ground == "water").sum())

    sim.run(81, observer=watch)
    assert areas[50] < wet.sum() * (0.9 if retreat == 6 else 1e-9)
    assert np.array_equal(sim.maps()["ground"] == "water", wet)
