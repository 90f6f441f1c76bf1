"""Layouts made of presets and sensors, and policies that carry them."""

import math

import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from rules import Frailty, Sense, Wear, manuals_example
from scenes import SMALL_MEADOW, Scene, small

import ecogym
from ecogym import EcogymError, Layout, MechanismError, Simulation
from ecogym.deciders.decisions import observe
from ecogym.deciders.network import Layer, NetworkPolicy
from ecogym.recording import Recorder, Recording
from ecogym.sensors import Nearest
from ecogym.tasks.full_seats import FullSeats


def sensed(scene, animal, sensor):
    layout = Layout.of("priority", sensor)
    return layout.named(observe(scene.worlds, np.array([scene.row(animal)]), layout)[0][0])


def network(layout):
    weights = np.random.default_rng(0).normal(size=(len(layout.observations), len(layout.actions)))
    return NetworkPolicy("net", layout, [Layer(weights, np.zeros(len(layout.actions)), "linear")])


def test_nearest_gives_place_motion_and_condition_in_order_of_distance():
    scene = Scene()
    rabbit = scene.put("rabbit", 40, 40, facing=90)
    scene.put("wolf", 34, 48)
    near = scene.put("wolf", 40, 45, step_x=0.0, step_y=-1.0)
    scene.set(near, energy=scene[near].genes[0] / 4)
    seen = sensed(scene, rabbit, Nearest("Wolf", 3))
    speed = scene[rabbit].max_speed * scene.sim.scenario.tick
    expected = [
        1,
        1,
        0,
        5 / 15,
        -0.5 / speed,
        0,
        0.25,
        1,
        0.8,
        0.6,
        0.5,
        0,
        0,
        0.5,
        0,
        0,
        0,
        1,
        0,
        0,
        0,
    ]
    assert list(seen.values()) == pytest.approx(expected, abs=1e-6)
    assert list(seen)[:4] == ["wolf_0_seen", "wolf_0_ahead", "wolf_0_left", "wolf_0_distance"]
    assert sensed(scene, rabbit, Nearest("rabbit"))["rabbit_0_seen"] == 0  # not itself


def test_nearest_respects_cones_earshot_and_sight_lines():
    genes = {"view_angle": 90, "view_radius": 30, "hearing_radius": 4}
    scene = Scene(
        species={
            "rabbit": {"genes": {it: {"mean": n, "low": n, "high": n} for it, n in genes.items()}}
        }
    )
    scene.shape((50, 52), (44, 52), ground="tree")
    rabbit = scene.put("rabbit", 40, 40)
    for x, y in (
        (37, 40),
        (30, 40),
        (56, 51),
        (60, 40),
        (75, 40),
    ):  # heard, behind, hidden, seen, far
        scene.put("wolf", x, y)
    seen = sensed(scene, rabbit, Nearest("wolf", 3))
    assert [seen[f"wolf_{n}_distance"] for n in range(3)] == pytest.approx([3 / 13, 20 / 30, 1])
    ripening = scene.sim.scenario.plants["mushroom"].ripening_time
    scene.plant("mushroom", 38, 40), scene.plant("mushroom", 45, 40, age=ripening / 4)
    seen = sensed(scene, rabbit, Nearest("mushroom", 2))  # plants are not heard
    assert [seen["mushroom_0_condition"], seen["mushroom_1_seen"]] == pytest.approx([0.25, 0])


def test_nearest_agrees_with_the_presets_in_a_whole_world():
    layout = {"observation": ["rich", Nearest("wolf", 4), Nearest("water")]}
    herd = ecogym.Herd(action="steering", **layout)
    seen = herd.layout.named(herd.reset(0).observations)
    assert seen["wolf_0_seen"].sum() > 20
    for way in ("ahead", "left", "distance"):
        assert seen[f"wolf_0_{way}"] == pytest.approx(seen[f"threat_{way}"], abs=1e-4)
    assert (np.diff([seen[f"wolf_{n}_distance"] for n in range(4)], axis=0) >= 0).all()
    assert (seen["water_0_distance"] <= seen["water_distance"] + 1e-6).all()


@pytest.mark.parametrize("env_id", ["RabbitPriority-v0", "WolfSteering-v0"])
def test_the_order_of_a_list_is_the_order_of_the_values(env_id):
    lists = (
        "rich",
        [Nearest("rabbit", 2), "rich"],
        ["rich", Nearest("rabbit", 2)],
        Nearest("rabbit", 2),
    )
    envs = [ecogym.make(env_id, arena="wild", observation=it, max_episode_steps=99) for it in lists]
    results = [(it.reset(seed=1)[0], {}) for it in envs]
    for action in [envs[0].action_space.sample() for _ in range(20)]:
        named = [env.layout.named(it[0]) for env, it in zip(envs, results, strict=True)]
        assert named[0] | named[3] == named[1] == named[2]
        assert all(it[0] in env.observation_space for env, it in zip(envs, results, strict=True))
        results = [it.step(action) for it in envs]
        assert len({str(it[4]) for it in results}) == 1
    assert envs[1].layout.index("energy") == 14


def test_a_lone_preset_is_the_released_layout():
    assert Layout.of("steering", ["Rich"]) is ecogym.load_policy("rabbit-rich").layout
    with pytest.raises(EcogymError, match="Did you mean 'energy'"):
        Layout.of("priority").index("enrgy")


@pytest.mark.parametrize(
    ("observation", "message"),
    [
        ([], "is empty"),
        (["classic", "rich"], "'energy' is given twice"),
        (["clasic"], "Did you mean 'classic'"),
        ([Wear], r"write Wear\(\)"),
        ([Sense(None, "wear")], "must name its values"),
        ([Nearest("wolfs")], "Did you mean 'wolf'"),
        ([{"kind": "wolf"}], "is written"),
        (Layout.of("steering"), "not one of an animal under priority"),
    ],
)
def test_a_wrong_list_is_refused(observation, message):
    with pytest.raises(EcogymError, match=message):
        ecogym.make("RabbitPriority-v0", observation=observation)
    with pytest.raises(EcogymError, match=message):
        ecogym.Herd(observation=observation)


@pytest.mark.parametrize(
    ("observe", "message"),
    [
        (lambda world, animals: 1 / 0, "ZeroDivisionError"),
        (lambda world, animals: animals["x"], r"Add \[:, None\]"),
        (lambda world, animals: np.zeros((1, 2)), "must give the shape"),
        (lambda world, animals: animals["x"][:, None] * np.nan, "NaN"),
        (lambda world, animals: animals["species"][:, None], "must give numbers"),
        (lambda world, animals: animals.__setitem__("x", 0), "can only read"),
        (lambda world, animals: world.kill(animals, "age"), "can only read"),
        (lambda world, animals: animals["wear"], "Unknown column of animals 'wear'"),
    ],
)
def test_a_failing_sensor_is_named_and_leaves_the_world_alone(observe, message):
    sim = Simulation(
        SMALL_MEADOW, deciders={"wolf": network(Layout.of("priority", Sense(observe)))}
    )
    before = sim.digest()
    with pytest.raises(MechanismError, match=f"Sensor 'Sense' failed: .*{message}"):
        sim.step()
    assert sim.digest() == before


def test_a_sensor_is_clipped_and_can_build_on_a_built_in_one():
    def observe(world, animals):
        seen = Nearest("mushroom").observe(world, animals)
        return np.column_stack([animals["x"], -animals["y"], seen[:, 3]])

    env = ecogym.make(
        "RabbitPriority-v0", observation=[Sense(observe, ["a", "b", "c"]), Nearest("mushroom")]
    )
    seen = env.layout.named(env.reset(seed=0)[0])
    assert [seen["a"], seen["b"], seen["c"]] == [1, -1, seen["mushroom_0_distance"]]


def test_built_in_sensors_are_stored_as_data(tmp_path):
    env = ecogym.make("RabbitSteering-v0", observation=["rich", Nearest("wolf", 2)])
    assert (
        ecogym.make(
            "RabbitSteering-v0",
            observation=EnvSpec.from_json(env.spec.to_json()).kwargs["observation"],
        ).layout
        == env.layout
    )
    network(env.layout).save(path := tmp_path / "policy.safetensors")
    sim = Simulation(SMALL_MEADOW, deciders={"rabbit": path})
    sim.save(tmp_path / "world.safetensors")
    loaded = Simulation.load(tmp_path / "world.safetensors")
    sim.run(10), loaded.run(10)
    assert sim.digest() == loaded.digest()
    assert math.isfinite(
        ecogym.evaluate(path, on="RabbitSteering-v0", seeds=4).scores["net"]["return"][0]
    )
    with pytest.raises(EcogymError, match=r"Nearest.*'wolf'"):
        Simulation(ecogym.Scenario(species={"rabbit": {}}), deciders={"rabbit": path})


def test_a_users_sensor_is_stored_by_name(tmp_path):
    network(Layout.of("priority", ["classic", Wear()])).save(
        path := tmp_path / "policy.safetensors"
    )
    with pytest.raises(EcogymError, match=r"'Wear' was Python code.*load_policy\(path, sensors="):
        ecogym.load_policy(path)
    renamed = Wear()
    renamed.names = ("tear",)
    with pytest.raises(EcogymError, match="was saved with the names"):
        ecogym.load_policy(path, sensors=[renamed])
    policy, rules = ecogym.load_policy(path, sensors=[Wear()]), {"mechanisms": [Frailty()]}
    with Recorder(
        Simulation(SMALL_MEADOW, 0, {"rabbit": policy}, **rules), tmp_path / "run"
    ) as sim:
        sim.save(world := tmp_path / "world.safetensors")
        sim.run(10)
    with pytest.raises(EcogymError, match=r"'Wear' was Python code.*Simulation.load"):
        Simulation.load(world, **rules)
    with pytest.raises(EcogymError, match=r"Sensor 'Wear' failed.*sensors=\["):
        Recording(tmp_path / "run", **rules).snapshot(0).step()
    for again in (
        Simulation.load(world, sensors=[Wear()], **rules),
        Simulation.load(world, {"net": policy}, **rules),
        Recording(tmp_path / "run", sensors=[Wear()], **rules).snapshot(0),
    ):
        again.run(10)
        assert again.digest() == sim.digest()


@pytest.mark.parametrize("preset", ["classic", "extended"])
def test_animals_without_a_seat_follow_the_script_whatever_the_seated_observe(preset):
    digests = set()
    for observation in (preset, [Nearest("wolf"), preset]):
        seats = FullSeats(2, "priority", scenario=small("valley"), observation=observation)
        seats.reset(0)
        for _ in range(100):
            seats.step([1, 2])
        digests.add(seats.worlds.living_animals(0)["x"].tobytes())
    assert len(digests) == 1


@pytest.mark.slow
def test_the_manuals_disease_is_trained_on_released_saved_and_reported(tmp_path, monkeypatch):
    from ecogym.analysis import write_report

    monkeypatch.chdir(tmp_path)
    exec(manuals_example("class Disease"), example := {})
    with Recorder(example["sim"], "run", until="40min", snapshots=5) as sim:
        sim.run("35min")
    rabbits = sim.statistics()["species"]["rabbit"]
    assert sim.populations()["rabbit"] > 200
    assert rabbits["deaths"]["disease"] > 500
    first, *_, last = (
        it["traits"]["immunity"]["mean"] for it in rabbits["generations"] if it["count"] > 200
    )
    assert last > first + 0.05
    page = write_report("run").read_text("utf-8")
    assert all(word in page for word in ("Disease", "immunity", "rabbit: mean sick"))


def test_nearest_gives_a_sleeper_no_sight_and_a_bush_is_ripe_with_a_fruit():
    def observe(world, animals):
        bushes = world.plants[world.plants["kind"] == "bush"]
        near = world.neighbours(animals, 50, bushes)
        distance = world.bearing(animals, near.nearest(bushes["x"]), near.nearest(bushes["y"]))[
            :, 2
        ]
        return np.column_stack(
            [animals["asleep"], distance, np.nan_to_num(near.nearest(bushes["fruit"]))]
        )

    herd = ecogym.Herd(
        small("valley"), ["rabbit"], observation=[Nearest("bush"), Sense(observe, [*"abc"])]
    )
    batch, rows = herd.reset(0), []
    for _ in range(600):
        rows.extend(batch.observations)
        batch = herd.step(np.zeros(batch.living.sum(), int))
    seen, _, _, distance, _, _, ripeness, asleep, least, has_fruit = np.transpose(rows)
    assert asleep.sum() > 100
    assert not seen[asleep == 1].any()
    same = (seen == 1) & (abs(distance - least) < 1e-6)
    assert set(has_fruit[same]) == {0, 1}
    assert ((ripeness == 1) == has_fruit)[same].all()
