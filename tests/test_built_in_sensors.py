"""The built-in sensors, their masks and their noise against slow references, on random worlds."""

import copy
import dataclasses
import re

import numpy as np
import pytest
from scenes import small
from sensing import Observer, things_in

import ecogym
from ecogym import EcogymError, Layout
from ecogym.deciders.decisions import intend, observe
from ecogym.deciders.layouts import lower_bounds
from ecogym.sensors import Body, Calls, Clock, Grid, Nearest, Rays, Targets
from ecogym.world.codes import NOBODY, Intent

SAVANNA = Layout.of("priority", "savanna")
SOME = ["threat", "water", "prey", "plant"]


def random_world(
    seed, night=False, stealth=False, actions=r"^(ahead|left|right|stay)[a-z ]*$", **changes
):
    """A part of `wildwood`, some ticks after its animals began to do any of `actions`."""
    draw, wildwood = np.random.default_rng(seed), ecogym.Scenario.load("wildwood")
    senses = {it: {"deviation": 0.4} for it in ("view_angle", "view_radius", "hearing_radius")}
    scenario = wildwood.changed(
        terrain={
            **{"width": draw.uniform(60, 110), "depth": draw.uniform(60, 110), "scale": 40},
            **{"height_multiplier": draw.uniform(0, 15), "tree_density": draw.uniform(0, 150)},
        },
        plant_interval=1,
        plants={it: {"count": 40, "height": draw.uniform(0.2, 1.5)} for it in wildwood.plants},
        species={it: {"count": 14, "genes": senses} for it in wildwood.species},
        **({"climate": {"start": draw.uniform(70, 150)}} if night else {}),
        **({"stealth": True, "effort": True} if stealth else {}),
    ).changed(**changes)
    allowed = [number for number, it in enumerate(SAVANNA.actions) if re.search(actions, it)]
    policy = ecogym.as_policy(lambda seen: draw.choice(allowed, len(seen)), SAVANNA)
    sim = ecogym.Simulation(scenario, seed, dict.fromkeys(scenario.species, policy))
    sim.run(3)
    return sim


def observed(sim, observation):
    worlds = sim.engine.worlds
    return observe(worlds, worlds.living_rows(0), Layout.of("priority", observation))


def agree(sim, sensors):
    """Gives the values of each sensor."""
    things = things_in(sim)
    observers = [Observer(sim, it, things) for it in sim.engine.worlds.living_animals(0)]
    for sensor in sensors:
        found = observed(sim, sensor)[0]
        expected = [getattr(it, type(sensor).__name__.lower())(sensor) for it in observers]
        wrong = np.argwhere(abs(found - np.array(expected, float)) > 1e-4)
        assert not [(row, sensor.names[column]) for row, column in wrong]
        yield found


@pytest.mark.parametrize(
    "seed", [3, *(pytest.param(it, marks=pytest.mark.slow) for it in range(4, 12))]
)
def test_each_sensor_agrees_with_its_reference(seed):
    sim = random_world(seed, night=seed & 1, stealth=seed & 2)
    nearest = (Nearest("rabbit", 3), Nearest("bramble", 2), Nearest("water", 2))
    others = (Targets(4), Body(), Rays(9), Rays(4, SOME), Grid(9, 5), Grid(4, 3, SOME))
    for found in agree(sim, (*nearest, *others)):
        assert len(np.unique(found, axis=0)) > 5


@pytest.mark.parametrize("seed", range(2))
def test_calls_agree_with_their_reference(seed):
    calls = {"range": 25, "mishearing": 0, "lasts": 0.5}
    sim = random_world(seed, seed, seed, "^(left|stay)", calls=calls)
    for found in agree(sim, (Calls(2), Calls(1))):
        assert 0.1 < found[:, 0].mean() < 0.9


def test_without_their_mechanisms_the_clock_stands_and_nothing_is_heard():
    found = observed(random_world(0, actions="call_1"), [Clock(), Calls(1)])[0]
    assert np.unique(found, axis=0).tolist() == [[1, 0, 0, 1, 0, 1, *[0, 0, 0, 1, 0] * 2]]


@pytest.mark.parametrize("seed", range(2))
def test_an_action_is_allowed_just_if_the_animal_would_carry_it_out(seed):
    sim = random_world(seed, seed, True, "^(food_1|water|stay)", calls={"range": 15})
    worlds, rows = sim.engine.worlds, sim.engine.worlds.living_rows(0)
    (seen, masks), before = observed(sim, "savanna"), worlds.animals.copy()
    # It may choose to flee on an idle call, but as with any other goal, it first finishes.
    is_busy = before["busy_until"][rows] >= sim.time
    is_held = is_busy & (seen[:, SAVANNA.index("kin_call_heard")] > 0)
    has_room, is_thirsty = (
        worlds.animals[store][rows] < 0.9 * worlds.animals["genes"][rows, gene]
        for gene, store in enumerate(("energy", "hydration"))
    )
    for number, name in enumerate(SAVANNA.actions):
        worlds.animals[:] = before
        intend(worlds, rows, SAVANNA, np.full(len(rows), number))
        after = worlds.animals[rows]
        has = {it: after[it]["row"] != NOBODY for it in ("food", "water", "mate", "threat")}
        expected = {
            "food": has["food"] & has_room & (after["intent"] == Intent.FOOD),
            "water": has["water"] & is_thirsty,
            "mate": has["mate"] & after["ready"],
            "flee": has["threat"] | is_held,
        }.get(name.split()[0].split("_")[0], np.ones(len(rows), bool))
        assert np.array_equal(masks[:, number], expected), name
    assert 0 < masks[:, SAVANNA.actions.index("food_2 run")].mean() < 1


def test_habits_keep_their_masks_beside_targets_and_calls():
    sim = ecogym.Simulation(ecogym.Scenario.load("valley").scaled(area=0.06))
    sim.run(150)
    plain, combined = observed(sim, "extended")[1], ["extended", Targets(1), Calls(1)]
    names, masks = Layout.of("priority", combined).actions, observed(sim, combined)[1]
    alike = ["wander run", "food_0 run", "water run", "mate run", "flee run"]
    for ending in ("", " call_1"):
        columns = [names.index(it + ending) for it in (*alike, "hide", "rest", "follow")]
        assert np.array_equal(masks[:, columns], plain)
    assert plain[:, Intent.HIDE :].any()


def test_noise_blurs_measures_by_its_deviation_and_nothing_else():
    layout = Layout.of("priority", ["savanna", Nearest("rabbit", 3), Rays(8)])
    sims = [random_world(0, sensor_noise=it) for it in (0, 0.02)]
    (clear, masks), (noisy, noisy_masks) = (observed(it, layout) for it in sims)
    assert np.array_equal(masks, noisy_masks)
    assert np.array_equal(noisy, observed(copy.deepcopy(sims[1]), layout)[0])
    assert ((lower_bounds(layout) <= noisy) & (noisy <= 1)).all()
    names = np.array(layout.observations)
    is_distance = np.char.endswith(names, "_distance")
    is_measure = is_distance | [it.endswith(("_ahead", "_left", "_condition")) for it in names]
    is_blurred = is_measure & (clear != is_distance)
    assert np.array_equal(noisy[~is_blurred], clear[~is_blurred])
    assert (noisy[is_blurred & is_distance] < 1).all()
    errors = (noisy - clear)[is_blurred & (abs(clear) > 0.1) & (abs(clear) < 0.9)]
    assert (errors.mean(), errors.std()) == pytest.approx((0, 0.02), abs=0.002)


def test_noise_blurs_a_users_sensor_by_its_names_even_if_that_cannot_be_hashed():
    @dataclasses.dataclass
    class Steady(ecogym.Sensor):
        names = ("home_distance", "mood")

        def observe(self, world, animals):
            return np.full((len(animals), 2), 0.5)

    found = observed(random_world(0, sensor_noise=0.1), Steady())[0]
    assert found.std(axis=0) == pytest.approx([0.1, 0], abs=0.03)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"type": "rays", "count": 0}, "count"),
        ({"type": "rays", "kinds": "food"}, "kinds is a list"),
        ({"type": "rays", "kinds": ["wolf"]}, "Unknown kind 'wolf'"),
        ({"type": "grid", "size": 129}, "size"),
        ({"type": "grid", "pixel": float("nan")}, "pixel"),
        ({"type": "grid", "kinds": ["kin", "Kin"]}, "twice"),
        ({"type": "grid", "pixels": 2}, "Did you mean 'pixel'"),
        ({"type": "targets", "count": 17}, "count"),
        ({"type": "calls", "symbols": 9}, "symbols"),
        ({"type": "calls", "speaks": "no"}, "speaks"),
        ({"type": "clock", "count": 1}, "count"),
        ({"type": "ray"}, "Did you mean 'rays'"),
    ],
)
def test_a_wrong_sensor_is_refused_by_key(table, message):
    with pytest.raises(EcogymError, match=message):
        Layout.of("priority", ["classic", table])


@pytest.mark.slow
def test_a_convolution_over_the_grid_is_exported_and_drives_animals(tmp_path):
    import torch

    layout = Layout.of("priority", ["classic", Grid(7)])

    class Seeing(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.eye, self.head = torch.nn.Conv2d(8, 3, 3), torch.nn.Linear(3 * 5 * 5, 5)

        def forward(self, observations):
            return self.head(self.eye(layout.image(observations)).relu().flatten(1))

    torch.manual_seed(0)
    ecogym.as_policy(module := Seeing(), layout).save(path := tmp_path / "seeing.safetensors")
    sim = ecogym.Simulation("glade", deciders={"rabbit": path})
    sim.run(5)
    worlds, rows = sim.engine.worlds, sim.engine.living(0)
    seen, ids = observe(worlds, rows, layout)[0], worlds.animals["id"][rows]
    expected = module(torch.from_numpy(seen)).argmax(1).numpy()
    sim.step()
    assert np.array_equal(sim.engine.worlds.animals["id"][rows], ids)
    assert np.array_equal(sim.engine.worlds.animals["intent"][rows], expected)
    assert len(set(expected)) > 1


def test_targets_without_condition_read_zero_there_and_the_same_elsewhere():
    crowded, seen = small("savanna").changed(species={"wolf": {"count": 40}}), []
    for condition in (True, False):
        observation = ["classic", Targets(2, condition), Body()]
        herd = ecogym.Herd(crowded, ["rabbit", "wolf"], observation=observation)
        seen.append(herd.layout.named(herd.reset(seed=0).observations))
    hidden = [name for name in seen[0] if name.endswith("_condition")]
    assert len(hidden) == 3
    for name, values in seen[0].items():
        assert values.any() or name not in hidden
        assert np.array_equal(seen[1][name], 0 * values if name in hidden else values)
    assert "Targets(2, condition=False)" in herd.layout.name
    with pytest.raises(EcogymError, match="condition must be True or False"):
        Targets(condition="no")
