"""The savanna's scripts on built situations, and the preset over some minutes."""

import numpy as np
import pytest
from scenes import Scene, small

import ecogym
from ecogym import EcogymError
from ecogym.deciders.decisions import consult
from ecogym.deciders.savanna import LAYOUT, SHIPPED, SavannaScript

SCRIPTS = {name: f"savanna-{name}-script" for name in ("rabbit", "wolf")}


def scene_of(deciders=SCRIPTS):
    return Scene(deciders=deciders, effort=True, stealth=True, calls=True)


def choice_of(scene, animal, species, **tactics):
    script = SavannaScript("script", SHIPPED[SCRIPTS[species]].changed(**tactics))
    rows = np.array([scene.row(animal)])
    return LAYOUT.actions[consult(scene.worlds, rows, script, script.blank_memory(1))[0]]


@pytest.mark.parametrize(
    ("gap", "wolfs_step", "expected"),
    [(8, 0.0, None), (8, 2.6, "flee run call_1"), (3, 2.6, "right run call_1")],
)
def test_a_rabbit_flees_what_it_hears_and_swerves_at_the_last(gap, wolfs_step, expected):
    scene = scene_of()
    rabbit = scene.put("rabbit", 40, 40)
    scene.put("wolf", 40 - gap, 40, step_x=wolfs_step)
    assert choice_of(scene, rabbit, "rabbit") == (expected or "wander walk")


def test_a_wandering_rabbit_heeds_an_alarm():
    scene = scene_of()
    scene.put("rabbit", 40, 40)
    hearer = scene.put("rabbit", 34, 40, facing=180, energy=60, hydration=100)
    scene.put("wolf", 44, 40, decider=lambda seen: np.zeros(len(seen), int))
    scene.sim.step()
    assert not scene.perceives(hearer, "threat")
    assert choice_of(scene, hearer, "rabbit") == "flee walk"
    assert choice_of(scene, hearer, "rabbit", heeds_within=0) == "wander walk"


def test_a_wolf_passes_over_nearer_prey_for_weaker():
    scene = scene_of()
    wolf = scene.put("wolf", 20, 40, hydration=200)
    scene.put("rabbit", 26, 40, energy=100)
    scene.put("rabbit", 27.5, 42, energy=20)
    assert choice_of(scene, wolf, "wolf") == "food_1 run"
    assert choice_of(scene, wolf, "wolf", weak_bonus=0) == "food_0 run"


@pytest.mark.parametrize(("step", "expected"), [(-1.0, "stay"), (1.0, "food_0 walk")])
def test_a_wolf_waits_for_prey_that_comes_and_follows_prey_that_goes(step, expected):
    scene = scene_of()
    wolf = scene.put("wolf", 20, 40, hydration=200)
    scene.put("rabbit", 38, 40, energy=100, step_x=step)
    assert choice_of(scene, wolf, "wolf") == expected
    assert choice_of(scene, wolf, "wolf", stalks=False) == "food_0 run"


@pytest.mark.parametrize("remembers", [True, False])
def test_a_rabbit_goes_back_to_water_that_it_has_left_behind(remembers):
    tactics = SHIPPED[SCRIPTS["rabbit"]].changed(remembers_water=remembers)
    scene = Scene(deciders={"rabbit": SavannaScript("script", tactics)}, terrain={"width": 400})
    scene.shape((0, 4), (38, 42), ground="water")
    rabbit = scene.put("rabbit", 10, 40, energy=60, hydration=100)
    while scene[rabbit].x < 50:
        scene.set(rabbit, heading_x=1, heading_y=0, energy=60, hydration=100)
        scene.sim.step()
    scene.set(rabbit, hydration=30)
    assert any(it["event"] == "drink" for it in scene.run(40)) == remembers


def test_a_script_keeps_its_tactics_in_a_file_and_refuses_wrong_ones(tmp_path):
    SavannaScript("bold", {"flees_within": 5}).save(tmp_path / "bold.safetensors")
    assert ecogym.load_policy(tmp_path / "bold.safetensors").tactics.flees_within == 5
    with pytest.raises(EcogymError, match="hungry_below: must be a number from 0 to 1"):
        SavannaScript("greedy", {"hungry_below": 2})


def test_the_wolfs_script_is_evaluated_as_a_wolf():
    report = ecogym.evaluate(SCRIPTS["wolf"], on=small("savanna"), seeds=1, duration=5)
    assert "Driving wolf" in str(report)


@pytest.mark.slow
def test_both_species_live_through_a_drought_and_a_winter_under_the_scripts():
    savanna = ecogym.Scenario.load("savanna").changed(climate={"drought_chance": 1})
    sim = ecogym.Simulation(savanna, 0, SCRIPTS)
    sim.run("750s")
    assert sim.weather()["drought"] == pytest.approx(1)
    sim.run("1500s")
    assert sim.weather()["winter"] == pytest.approx(1)
    assert sim.populations()["rabbit"] > 150
    assert sim.populations()["wolf"] > 25
