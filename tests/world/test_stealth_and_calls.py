"""Stealth and calls, on small built situations."""

import math

import numpy as np
import pytest
from scenes import Scene, fixed_genes, ordered

from ecogym.sensors import Calls
from ecogym.world.codes import State

SENSES = fixed_genes(view_radius=20, hearing_radius=10, view_angle=180)
WATCHFUL = {"rabbit": SENSES, "wolf": SENSES}


def noticed_within(pace, facing, bush=None):
    """The whole metres up to which a wolf perceives a rabbit at a share of its top speed."""
    scene = Scene(stealth=True, species=WATCHFUL, plants={"bramble": {"height": 1.5}})
    if bush is not None:
        scene.plant("bramble", 40, 40 + bush)
    rabbit, wolf = scene.put("rabbit", 40, 40), scene.put("wolf", 10, 40, facing)
    scene.set(rabbit, step_x=pace * scene[rabbit].max_speed * 0.5)
    found = []
    for metres in range(1, 25):
        scene.set(wolf, x=40 - metres + 0.01)
        found.append(scene.perceives(wolf, "food"))
    assert found == sorted(found, reverse=True)
    return sum(found)


@pytest.mark.parametrize(("pace", "metres"), [(0, 2), (0.25, 4), (0.5, 6), (1, 10)])
def test_running_is_heard_farther_than_creeping(pace, metres):
    assert noticed_within(pace, facing=180) == metres


@pytest.mark.parametrize(
    ("pace", "bush", "metres"),
    [(1, None, 20), (0, None, 7), (1, 3.1, 20), (0.5, 2.9, 8), (0, 2.9, 2)],
)
def test_stillness_and_bushes_hide(pace, bush, metres):
    assert noticed_within(pace, facing=0, bush=bush) == metres


def test_a_plant_below_the_eyes_gives_no_cover():
    scene = Scene(stealth=True, plants={"bramble": {"height": 0.7}})
    scene.plant("bramble", 40, 40)
    rabbit, wolf = scene.put("rabbit", 40, 41), scene.put("wolf", 40, 39)
    assert scene.seen(rabbit)["visibility"] == pytest.approx(0.35 * 0.4)
    assert scene.seen(wolf)["visibility"] == pytest.approx(0.35)


def calling_scene(**calls):
    scene = Scene(calls={"mishearing": 0, "range": 30} | calls, species=WATCHFUL)
    return scene, scene.put("rabbit", 40, 40, decider=ordered("stay call_2"))


def test_a_call_has_a_range_a_cost_and_an_end():
    scene, caller = calling_scene(cost=0.5, lasts=2)
    near, far = (scene.put("rabbit", 40, y, decider=ordered("stay")) for y in (11, 9))
    scene.sim.step()
    assert scene[near].energy - scene[caller].energy == pytest.approx(0.5)
    assert [scene.seen(it)["call"] for it in (caller, near)] == [2, 0]
    nothing = [0, 0, 0, 1, 0, 0]
    assert scene.values(near, Calls()) == pytest.approx([1, 0, 1, 29 / 39, 0, 1, *nothing])
    assert scene.values(far, Calls()) == scene.values(caller, Calls()) == nothing * 2
    scene.sim.set_decider("rabbit", ordered("stay"))
    scene.run(1.5)
    assert scene.values(near, Calls())[0] == 0.25
    scene.run(0.5)
    assert scene.values(near, Calls()) == nothing * 2


def test_a_call_gives_the_caller_away_to_a_hunter():
    scene, caller = calling_scene()
    wolf = scene.put("wolf", 15, 40, facing=180, decider=ordered("stay"))
    assert not scene.perceives(wolf, "food")
    scene.sim.step()
    assert scene[wolf].food.row == scene.row(caller)
    assert scene.values(wolf, Calls())[6:] == pytest.approx([1, -1, 0, 25 / 35, 0, 1], abs=1e-6)


@pytest.mark.parametrize("metres", [3, 15, 29.9])
def test_a_call_is_misheard_by_the_square_of_its_distance(metres):
    scene, _ = calling_scene(mishearing=0.6, cost=0)
    scene.sim.spawn("rabbit", 200, at=(40, 40 + metres), decider=ordered("stay"))
    flags = []
    for _ in range(10):
        scene.sim.step()
        flags.extend(scene.observed(Calls(3))[0][1:, 4:7])
    wrong = 0.6 * (metres / 30) ** 2
    assert np.mean(flags, axis=0) == pytest.approx([wrong / 2, 1 - wrong, wrong / 2], abs=0.03)


def test_a_warned_animal_flees_from_what_only_the_caller_perceives():
    scene, _ = calling_scene()
    scene.put("wolf", 52, 40, decider=ordered("stay"))
    plan = ["stay"]
    warned = scene.put("rabbit", 52, 65, facing=90, decider=ordered(plan))
    assert "flee run" not in scene.allowed(warned)
    scene.sim.step()
    assert not scene.perceives(warned, "threat")
    assert "flee run" in scene.allowed(warned)
    plan[0] = "flee run"
    scene.sim.step()
    assert scene.seen(warned)["state"] == "fleeing"
    assert math.atan2(scene[warned].step_y, scene[warned].step_x) == pytest.approx(math.pi / 2)


@pytest.mark.parametrize(("has_wolf", "state"), [(True, "fleeing"), (False, "eating")])
def test_only_a_caller_that_perceives_a_threat_cuts_a_meal_short(has_wolf, state):
    scene, _ = calling_scene()
    if has_wolf:
        scene.put("wolf", 52, 40, decider=ordered("stay"))
    eater = scene.put("rabbit", 52, 65, facing=90, decider=ordered("flee run"))
    scene.set(eater, state=State.EATING, busy_until=10)
    scene.run(1.5)
    assert scene.seen(eater)["state"] == state


@pytest.mark.parametrize(("controls", "said"), [((0.4, 0.5), 0), ((0.6, 0), 1), ((0.6, 0.9), 2)])
def test_under_steering_the_highest_control_above_a_half_is_said(controls, said):
    from ecogym import Layout, as_policy

    layout = Layout.of("steering", ["classic", Calls()])
    policy = as_policy(lambda seen: np.tile([0, 0, *controls], (len(seen), 1)), layout)
    scene = Scene(calls=True)
    rabbit = scene.put("rabbit", 40, 40, decider=policy)
    scene.sim.step()
    assert scene.seen(rabbit)["call"] == said
