import math
from collections import Counter

import numpy as np
import pytest
from scenes import Scene, always, only, steering

from ecogym.world.codes import State


def contest(seed):
    scene = Scene(seed, {"rabbit": always("food")})
    scene.put("rabbit", 37, 40, facing=0)
    scene.put("rabbit", 43, 40, facing=180)
    scene.plant("mushroom", 40, 40)
    return only(scene.run(10), "meal")


def test_a_contested_mushroom_is_eaten_once_and_not_by_row():
    outcomes = [contest(seed) for seed in range(30)]
    assert all([meal["amount"] for meal in meals] == [45] for meals in outcomes)
    assert min(Counter(meals[0]["subject"] for meals in outcomes)[rabbit] for rabbit in (0, 1)) >= 8


def test_contested_prey_is_killed_once():
    scene = Scene(deciders={"wolf": always("food"), "rabbit": steering(-1, 0, "rich")})
    scene.put("wolf", 35, 40, facing=0)
    scene.put("wolf", 45, 40, facing=180)
    rabbit = scene.put("rabbit", 40, 40)
    events = scene.run(5)
    (death,), (meal,) = only(events, "death"), only(events, "meal")
    assert (death["subject"], death["cause"], death["other"]) == (
        rabbit,
        "predation",
        meal["subject"],
    )
    assert meal["amount"] == pytest.approx(60)


@pytest.mark.slow
@pytest.mark.parametrize("energy", [10, 40])
def test_hungry_prey_is_easier_to_catch(energy):
    caught = 0
    for seed in range(150):
        scene = Scene(seed, {"wolf": always("food"), "rabbit": always("flee")})
        wolf, rabbit = scene.put("wolf", 39, 40), scene.put("rabbit", 40, 40, energy=energy)
        scene.set(rabbit, step_x=scene[rabbit].max_speed / 2)
        caught += len(only(scene.run(0.5), "death"))
        assert scene[wolf].state in (State.EATING, State.WAITING)
    chance = math.exp(-4.3 * energy / 100 * scene[rabbit].max_speed / scene[wolf].max_speed)
    assert caught / 150 == pytest.approx(chance, abs=0.12)


@pytest.mark.parametrize(("age", "gained"), [(0, 22.5), (19.5, 33.75), (100, 45)])
def test_a_mushroom_is_worth_more_as_it_ripens(age, gained):
    scene = Scene()
    scene.put("rabbit", 40, 40, decider=always("food"))
    scene.plant("mushroom", 40.5, 40, age=age)
    assert only(scene.run(1), "meal")[0]["amount"] == pytest.approx(gained, abs=0.3)


def test_a_mushroom_regrows_on_its_spot_and_grass_does_not():
    scene = Scene()
    rabbit = scene.put("rabbit", 40, 40, decider=always("food"), energy=10)
    scene.plant("mushroom", 40.5, 40)
    scene.plant("grass", 42, 40)
    scene.run(0.5)
    scene.set(rabbit, busy_until=0)
    assert len(only(scene.run(3), "meal")) == 1
    scene.sim.remove(rabbit)
    scene.run(115)
    assert len(scene.sim.plants()["id"]) == 0
    scene.run(10)
    plants = scene.sim.plants()
    assert (plants["kind"].tolist(), plants["x"].tolist()) == (["mushroom"], [40.5])


def test_mushrooms_spread_once_ripe_and_up_to_their_density_limit():
    scene = Scene(plants={"mushroom": {"spread_rate": 0.2, "plot_limit": 3}})
    scene.plant("mushroom", 40, 40, age=0)
    scene.run(35)
    assert scene.sim.populations()["mushroom"] == 1
    scene.run(1500)
    plants = scene.sim.plants()
    assert (np.histogram2d(plants["x"], plants["y"], np.arange(0, 81, 20))[0] == 3).all()


def test_grass_springs_from_the_shore():
    scene = Scene(plants={"grass": {"spring_rate": 0.01, "seed_range": 5, "plot_limit": 100}})
    scene.shape((0, 10), (0, 80), ground="water")
    scene.run(200)
    x = scene.sim.plants()["x"]
    assert 0.4 * 160 < len(x) < 0.65 * 160  # half of the seeds fall into the water
    assert x.min() >= 10
    assert x.max() <= 15.3


def test_drinking_is_at_the_shore_and_fills_up():
    scene = Scene()
    scene.shape((50, 60), (30, 50), ground="water")
    rabbit = scene.put("rabbit", 40, 41, decider=always("water"))
    while not only(scene.run(0.5), "drink"):
        assert scene.sim.time < 10
    assert 48.5 < scene[rabbit].x < 50
    assert (scene[rabbit].hydration, scene[rabbit].state) == (100, State.DRINKING)


def test_size_speed_sight_and_hearing_each_cost_energy():
    genes = {"size": {"mean": 1.5}, "view_radius": {"mean": 30}, "hearing_radius": {"mean": 15}}
    scene = Scene(species={"rabbit": {"genes": genes}})
    rabbit = scene.put("rabbit", 10, 40, decider=steering(1, 0))
    scene.run(1)
    speed = 6 * 1.5**0.4 * (1 - math.exp(-1.5 * 1.5**1.34)) - 1.5**1.34
    energy = 1.5 * (0.2 + 0.08 * speed) + 0.004 * 30 * 200 / 360 + 0.003 * 15
    assert scene[rabbit].energy == pytest.approx(50 - energy)
    assert scene[rabbit].hydration == pytest.approx(50 - 1.5 * (0.2 + 0.05 * speed))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"energy": 0.1}, "hunger"), ({"hydration": 0.1}, "thirst"), ({"age": 899.9}, "age")],
)
def test_causes_of_death(fields, cause):
    scene = Scene()
    scene.put("rabbit", 40, 40, **fields)
    assert [death["cause"] for death in only(scene.run(2), "death")] == [cause]
    assert scene.sim.statistics()["species"]["rabbit"]["deaths"][cause] == 1
