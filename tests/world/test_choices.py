"""Priority actions that also pick a target and a gait."""

import math

import pytest
from scenes import Scene, only, ordered

from ecogym import Layout
from ecogym.sensors import Calls, Targets


@pytest.mark.parametrize("rank", range(3))
def test_a_grazer_goes_to_the_plant_that_it_chose_and_keeps_to_it(rank):
    scene, places = Scene(), [(44, 40), (44, 46), (48, 32)]
    plants = [scene.plant("mushroom", *it) for it in places]
    plan = [f"food_{rank} walk"]
    rabbit = scene.put("rabbit", 40, 40, decider=ordered(plan))
    scene.sim.step()
    plan[0] = "food_0 walk"
    while not only(scene.run(0.5), "meal"):
        assert scene.sim.time < 10
    assert set(plants) - set(scene.sim.plants()["id"]) == {plants[rank]}
    assert math.dist((scene[rabbit].x, scene[rabbit].y), places[rank]) <= 1


def test_a_hunter_passes_over_the_nearest_prey_for_the_one_that_it_chose():
    scene = Scene()
    scene.put("wolf", 40, 40, decider=ordered("food_1 run"))
    _, second = (scene.put("rabbit", x, 40, decider=ordered("stay")) for x in (41, 42.5))
    assert [it["subject"] for it in only(scene.run(0.5), "death")] == [second]


@pytest.mark.parametrize("goal", ["wander", "food_0", "flee", "ahead", "left", "right"])
@pytest.mark.parametrize(("gait", "pace"), [("creep", 0.25), ("walk", 0.5), ("run", 1)])
def test_a_gait_sets_the_speed_of_any_goal(goal, gait, pace):
    scene = Scene(species={"rabbit": {"pace": 0.5}})
    scene.plant("mushroom", 50, 40), scene.put("wolf", 35, 40, decider=ordered("stay"))
    rabbit = scene.put("rabbit", 40, 40, decider=ordered(f"{goal} {gait}"))
    scene.sim.step()
    east, north = scene[rabbit].step_x, scene[rabbit].step_y
    assert math.hypot(east, north) == pytest.approx(pace * scene[rabbit].max_speed / 2, rel=1e-5)
    if goal != "wander":
        turn = {"left": 60, "right": -60}.get(goal, 0)
        assert math.degrees(math.atan2(north, east)) == pytest.approx(turn, abs=1e-3)


def test_a_target_that_is_not_there_is_masked_and_means_wandering():
    scene = Scene()
    scene.plant("mushroom", 50, 40)
    rabbit = scene.put("rabbit", 40, 40, decider=ordered("food_1 run"))
    assert {"food_0 run", "food_1 run"} & scene.allowed(rabbit) == {"food_0 run"}
    scene.sim.step()
    assert scene.seen(rabbit)["state"] == "wandering"


def test_each_sensor_brings_its_actions():
    def count(*sensors):
        return len(Layout.of("priority", ["classic", *sensors]).actions)

    assert [count(Targets(1)), count(Calls(3)), count(Calls(speaks=False))] == [25, 20, 5]
    assert len(Layout.of("priority", "savanna").actions) == 31 * 3
    assert Layout.of("steering", "savanna").actions == ("throttle", "turn", "call_1", "call_2")
