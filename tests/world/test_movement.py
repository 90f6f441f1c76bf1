import math

import numpy as np
import pytest
from scenes import SMALL_MEADOW, Scene, always, only, steering

import ecogym
from ecogym.world.codes import Ground, State

RABBIT_SPEED = 6 * (1 - math.exp(-1.5)) - 1


@pytest.mark.parametrize("obstacle", ["water", "steep"])
def test_a_rabbit_walks_round_a_lake_to_its_food(obstacle):
    scene = Scene()
    scene.shape((36, 44), (20, 60), ground=obstacle)
    rabbit = scene.put("rabbit", 33, 40, decider=always("food"))
    scene.plant("mushroom", 47, 40)
    track = []
    while scene[rabbit].state != State.EATING:
        scene.sim.step()
        track.append((scene[rabbit].x, scene[rabbit].y))
        assert scene.sim.time < 60
    assert not any(36 <= x < 44 and 20 <= y < 60 for x, y in track)
    shortest = 2 * math.hypot(3, 20) + 8
    assert shortest - 1.5 < scene[rabbit].distance_travelled < 1.15 * shortest


def test_it_finds_its_way_out_of_a_bay():
    scene = Scene()
    scene.shape((44, 48), (26, 54), ground="water")
    scene.shape((26, 48), (26, 30), ground="water")
    scene.shape((26, 48), (50, 54), ground="water")
    scene.put("rabbit", 41, 40, decider=always("food"))
    scene.plant("mushroom", 52, 40)
    assert len(only(scene.run(60), "meal")) == 1


def test_it_gives_up_on_a_detour_too_long_to_plan():
    scene = Scene(terrain={"width": 600, "depth": 600})
    scene.shape((300, 304), (0, 590), ground="water")
    rabbit = scene.put("rabbit", 296, 100, decider=always("food"))
    scene.plant("mushroom", 308, 100)
    scene.run(2)
    assert scene[rabbit].state == State.WANDERING


@pytest.mark.parametrize("decider", ["fsm", "random", "fsm-steering"])
def test_nobody_ever_stands_in_water_a_tree_or_on_steep_ground(decider):
    rough = SMALL_MEADOW.changed(terrain={"height_multiplier": 45, "tree_density": 300})
    sim = ecogym.Simulation(rough, 3, {"rabbit": decider, "wolf": decider})
    ground = sim.engine.worlds.land(0)["ground"]
    assert {Ground.WATER, Ground.TREE, Ground.STEEP} <= set(ground.ravel())

    def check(sim):
        animals = sim.engine.worlds.living_animals(0)
        assert (ground[(animals["y"] // 2).astype(int), (animals["x"] // 2).astype(int)] == 0).all()
        assert (animals["x"] >= 0).all()
        assert (animals["y"] >= 0).all()

    sim.run(300, observer=check)
    assert sim.statistics()["species"]["rabbit"]["distance_travelled"] > 3000


def test_a_sprint_does_not_jump_a_stream():
    scene = Scene(tick=4)
    scene.shape((44, 46), (0, 80), ground="water")
    rabbit = scene.put("rabbit", 40, 40, decider=always("flee"))
    scene.put("wolf", 35, 40, decider=steering(-1, 0))
    scene.run(8)
    assert scene[rabbit].x < 44


def test_flight_is_straight_away_at_the_speed_of_equation_3_1():
    scene = Scene()
    rabbit = scene.put("rabbit", 40, 40, decider=always("flee"))
    scene.put("wolf", 43, 44, decider=steering(-1, 0))
    scene.sim.step()
    stride = RABBIT_SPEED / 2
    assert (scene[rabbit].x, scene[rabbit].y) == pytest.approx(
        (40 - 0.6 * stride, 40 - 0.8 * stride)
    )


@pytest.mark.parametrize("intent", ["food", "water", "mate", "flee"])
def test_an_unmet_requirement_wanders(intent):
    scene = Scene()
    rabbit = scene.put("rabbit", 40, 40, decider=always(intent))
    scene.sim.step()
    assert scene[rabbit].state == State.WANDERING
    assert scene[rabbit].distance_travelled == pytest.approx(RABBIT_SPEED / 4)


@pytest.mark.parametrize(("throttle", "turn"), [(1, 0), (0, 1), (-1, -0.5), (0.5, -1)])
def test_steering_follows_appendix_c(throttle, turn):
    scene = Scene()
    rabbit = scene.put("rabbit", 40, 40, decider=steering(throttle, turn))
    scene.sim.step()
    heading = np.array([math.cos(math.radians(110 * turn)), math.sin(math.radians(110 * turn))])
    row = scene[rabbit]
    assert (row.heading_x, row.heading_y) == pytest.approx(heading, abs=1e-6)
    assert (row.x, row.y) == pytest.approx(40 + heading * (0.5 + 0.5 * throttle) * RABBIT_SPEED / 2)


def test_a_steered_rabbit_eats_what_it_runs_past():
    scene = Scene()
    scene.put("rabbit", 40, 40, decider=steering(1, 0))
    scene.plant("mushroom", 46.4, 40.9)
    scene.plant("mushroom", 55, 42)
    assert len(only(scene.run(10), "meal")) == 1


@pytest.mark.parametrize(("observation", "state"), [("classic", "FLEEING"), ("rich", "STEERING")])
def test_only_classic_steering_flees_by_script(observation, state):
    scene = Scene()
    rabbit = scene.put("rabbit", 40, 40, decider=steering(1, 0, observation))
    scene.put("wolf", 55, 40, decider=steering(-1, 0))
    scene.sim.step()
    assert scene[rabbit].state == State[state]
