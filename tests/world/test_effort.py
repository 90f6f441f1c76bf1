"""Effort, on small built situations."""

import math

import numpy as np
import pytest
from scenes import Scene, fixed_genes, only, ordered

TICK = 0.5


def scene_with(effort=True, **changes):
    return Scene(effort=effort, **changes)


def runner(scene, action, species="rabbit", x=10, y=40, **fields):
    """One that is well fed, so that hunger does not slow it."""
    animal = scene.put(species, x, y, decider=ordered(action), **fields)
    if "energy" not in fields:
        scene.set(animal, energy=scene[animal].genes[0] * 0.85)
    return animal


def speed_of(scene, animal):
    return math.hypot(scene[animal].step_x, scene[animal].step_y) / TICK


def burnt_in_a_tick(scene, animal):
    before = scene[animal].energy
    scene.sim.step()
    return before - scene[animal].energy


@pytest.mark.parametrize("gait", ["creep", "walk", "run"])
def test_a_metre_costs_more_with_the_square_of_speed(gait):
    scene = scene_with({"speeding_up": 1e4, "costly_speed": 2})
    rabbit, rules = runner(scene, f"ahead {gait}"), scene.sim.scenario.species["rabbit"]
    burnt = burnt_in_a_tick(scene, rabbit)
    speed = scene[rabbit].max_speed * {"creep": rules.pace / 2, "walk": rules.pace, "run": 1}[gait]
    assert speed_of(scene, rabbit) == pytest.approx(speed)
    moving = rules.moving_cost * speed * (1 + (speed / 2) ** 2)
    assert burnt == pytest.approx((scene[rabbit].upkeep + moving) * TICK, rel=1e-5)


def test_senses_cost_by_the_square_of_their_range_and_muscle_by_the_cube_of_its_gene():
    genes = {"view_radius": 30, "view_angle": 180, "hearing_radius": 10}
    scene = scene_with({"usual_range": 15}, species={"rabbit": {"genes": genes}})
    rabbit, rules = runner(scene, "stay"), scene.sim.scenario.species["rabbit"]
    senses = rules.sight_cost * 30**2 / 15 / 2 + rules.hearing_cost * 10**2 / 15
    body = rules.resting_cost * (1 + (scene.seen(rabbit)["acceleration"] / 10) ** 3)
    assert burnt_in_a_tick(scene, rabbit) == pytest.approx((senses + body) * TICK, rel=1e-5)


def test_stamina_runs_out_in_a_sprint_and_comes_back_at_rest():
    scene = scene_with({"speeding_up": 1e4, "weak_below": 0.01})
    rabbit = runner(scene, "ahead run", x=1)
    scene.run(3)
    assert scene.seen(rabbit)["stamina"] == pytest.approx(1 - 3 / 6, abs=1e-5)
    scene.run(14)
    assert speed_of(scene, rabbit) == pytest.approx(0.7 * scene[rabbit].max_speed, rel=1e-3)
    assert scene.seen(rabbit)["stamina"] == pytest.approx(0, abs=1e-3)
    scene.sim.set_decider("rabbit", ordered("stay"))
    scene.run(12)
    assert scene.seen(rabbit)["stamina"] == pytest.approx(12 / 30, abs=1e-3)


def test_the_hungry_run_slower():
    scene = scene_with({"speeding_up": 1e4})
    rabbit = runner(scene, "ahead run")
    scene.set(rabbit, energy=0.4 * scene[rabbit].genes[0])
    scene.sim.step()
    assert speed_of(scene, rabbit) == pytest.approx(0.8 * scene[rabbit].max_speed, rel=1e-5)


@pytest.mark.parametrize("species", ["rabbit", "wolf"])
def test_a_larger_body_gathers_speed_more_slowly(species):
    scene = scene_with({"speeding_up": 2})
    animal = runner(scene, "ahead run", species)
    for ticks in (1, 2, 3):
        scene.sim.step()
        gained = 2 / math.sqrt(scene.seen(animal)["size"]) * TICK * ticks
        assert speed_of(scene, animal) == pytest.approx(gained, rel=1e-5)


@pytest.mark.parametrize(
    ("species", "speed"), [("rabbit", 0), ("rabbit", 2), ("rabbit", 4), ("wolf", 4)]
)
def test_the_fast_and_the_large_turn_less(species, speed):
    scene = scene_with({"turning": 6})
    animal = runner(scene, "left run", species, step_x=speed * TICK)
    scene.sim.step()
    most = 6 * TICK / (scene.seen(animal)["size"] * speed) if speed else math.inf
    turned = math.atan2(scene[animal].step_y, scene[animal].step_x)
    assert turned == pytest.approx(min(most, math.radians(60)), rel=1e-5)


@pytest.mark.parametrize(
    ("species", "facing", "grade"), [("rabbit", 0, 0.25), ("wolf", 0, 0.25), ("rabbit", 180, 0)]
)
def test_a_climb_costs_time_and_energy_and_a_descent_neither(species, facing, grade):
    scene = scene_with({"speeding_up": 1e4, "costly_speed": 1e3})
    scene.shape((0, 80), (0, 80), height=0.25 * 2 * np.arange(40))
    animal = runner(scene, "ahead run", species, x=40, facing=facing)
    burnt, size = burnt_in_a_tick(scene, animal), scene.seen(animal)["size"]
    speed = scene[animal].max_speed / (1 + math.sqrt(size) * grade)
    assert speed_of(scene, animal) == pytest.approx(speed, rel=1e-5)
    moving = scene.sim.scenario.species[species].moving_cost * size * speed * (1 + 8 * grade)
    assert burnt == pytest.approx((scene[animal].upkeep + moving) * TICK, rel=1e-3)


def chase(swerves_within, seed=0):
    """A savanna's wolf runs down a rabbit, which turns aside once. Gives when the rabbit began to
    swerve and when it was caught, each in seconds or None."""
    bodies = {
        "rabbit": fixed_genes(acceleration=7, size=1),
        "wolf": fixed_genes(acceleration=6.6, size=2) | {"reach": 1.5},
    }
    tick, plan, swerved = 0.25, ["ahead run"], None
    scene = Scene(seed, effort=True, tick=tick, species=bodies, terrain={"width": 200})
    rabbit, wolf = runner(scene, plan, x=14), runner(scene, "food_0 run", "wolf", x=4)
    for animal in (rabbit, wolf):
        scene.set(animal, step_x=scene[animal].max_speed * tick)
    while (now := scene.sim.time) < 10:
        if swerved is None and scene[rabbit].x - scene[wolf].x < swerves_within:
            swerved = now
        plan[0] = "left run" if swerved is not None and now - swerved < 0.75 else "ahead run"
        if only(scene.run(tick), "death"):
            return swerved, scene.sim.time
    return swerved, None


def test_only_a_well_timed_swerve_escapes():
    straight, early, timely, late = map(chase, (0, 6, 3, 2))
    assert straight[0] is None
    assert early[0] < timely[0] < late[0]
    assert [it[1] is None for it in (straight, early, timely, late)] == [False, False, True, False]


def test_no_dice_decide_a_catch():
    assert len({chase(0, seed) for seed in range(4)}) == 1


def test_a_hunter_takes_what_its_path_passes_and_nothing_behind_it():
    for x, y, is_caught in ((41.5, 41, True), (41.5, 43, False), (39.5, 40, False)):
        scene = scene_with({"turning": 0.01})
        wolf = runner(scene, "food_0 run", "wolf", x=40, step_x=3.0)
        runner(scene, "stay", x=x, y=y)
        assert scene.perceives(wolf, "food")
        assert bool(only(scene.run(TICK), "death")) == is_caught
