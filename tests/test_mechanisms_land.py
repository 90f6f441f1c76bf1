"""Mechanisms' state in plants, cells and worlds."""

import copy

import numpy as np
import pytest
from rules import Hook, Sense, Trails, manuals_example
from scenes import SMALL_MEADOW, small

import ecogym
from ecogym import EcogymError, Simulation
from ecogym.sensors import Nearest


@pytest.mark.parametrize("preset", ["meadow", "valley"])
def test_it_is_shown_copied_saved_and_kept_through_growth(preset, tmp_path):
    sim = Simulation(small(preset), mechanisms=[Trails()])
    sim.run(60)
    ticks, history = 60 / sim.scenario.tick, sim.statistics()["history"]
    assert history["world"]["ticks"] == [100 + it / sim.scenario.tick for it in history["time"]]
    assert sim.plants()["seen"].max() == ticks
    cells = (np.array([sim.animals()[it] for it in "yx"]) / sim.scenario.terrain.cell_size).astype(
        int
    )
    assert sim.maps()["trail"][*cells].min() >= 1 > sim.maps()["trail"].min()
    sim.save(path := tmp_path / "world.safetensors")
    copies = [Simulation.load(path, mechanisms=[Trails()]), copy.deepcopy(sim)]
    for it in (sim, *copies):
        it.spawn("rabbit", 300), it.run(60)
    assert [it.digest() for it in copies] == [sim.digest()] * 2
    assert sim.statistics()["history"]["world"]["ticks"][-1] == 100 + 2 * ticks
    with pytest.raises(EcogymError, match=r"has the map trail \(float32\), which"):
        Simulation.load(path, mechanisms=[Hook(name="Trails")])


def test_a_seedling_does_not_take_over_the_values_of_the_plant_whose_row_it_has():
    sim = Simulation(SMALL_MEADOW, mechanisms=[Trails()])
    sim.run(5)
    sim.remove_plants(sim.plants()["id"][:10])
    sown = sim.sow("mushroom", 10)
    sim.step()
    plants = sim.plants()
    assert set(plants["seen"][np.isin(plants["id"], sown)]) == {1}
    assert plants["seen"].max() == 11


def test_a_save_that_is_given_the_mechanism_starts_it(tmp_path):
    Simulation(SMALL_MEADOW).save(path := tmp_path / "world.safetensors")
    sim = Simulation.load(path, mechanisms=[Trails()])
    sim.run(60)
    assert sim.statistics()["history"]["world"]["ticks"] == [0, 220]


def test_cells_have_the_places_and_values_of_the_maps():
    seen = {}
    sim = Simulation(small("valley"), mechanisms=[Hook(on_start=lambda it: seen.update(it.cells))])
    for name, values in sim.maps().items():
        assert seen[name].tolist() == values.ravel().tolist()
    size, columns = sim.scenario.terrain.cell_size, sim.scenario.terrain.columns
    assert (seen["x"][columns + 2], seen["y"][columns + 2]) == (2.5 * size, 1.5 * size)


def test_an_arena_starts_afresh_and_rests_whatever_the_rest_of_its_batch_does():
    def observe(world, animals):
        ticks = world.worlds["ticks"][animals["world"]]
        seen = np.bincount(world.plants["world"], world.plants["seen"], len(world.worlds))
        noise = world.random(world.cells)[world.cell_of(animals)]
        own = (ticks, world.map_at("trail", animals), seen[animals["world"]], noise)
        return np.column_stack(own) / 1e4

    options = {"arena": "wild", "mechanisms": [Trails()], "observation": Sense(observe, [*"abcd"])}
    batch, single = (ecogym.make_vec("RabbitPriority-v0", it, **options) for it in (5, 1))
    batch.reset(seed=10), single.reset(seed=12)
    starts = []
    for actions in np.random.default_rng(0).integers(5, size=(400, 5)):
        observation = single.step(actions[2:3])[0][0]
        assert batch.step(actions)[0][2].tolist() == observation.tolist()
        if observation[0] == np.float32(0.01):
            starts.append(observation[1:3].tolist())
    assert starts
    assert not np.any(starts)


@pytest.mark.parametrize("regrow", [False, True])
def test_removed_plants_regrow_on_request(regrow):
    def burn(world):
        world.remove_plants(np.full(len(world.plants), world.time[0] < 1), regrow=regrow)

    env = ecogym.make(
        "RabbitPriority-v0",
        mechanisms=[Hook(after_tick=burn)],
        observation=Sense(lambda world, animals: [[len(world.plants) / 100]]),
    )
    env.reset(seed=0)
    counts = [env.step(0)[0][0]]
    while not (result := env.step(0))[2] and len(counts) < 300:
        counts.append(result[0][0])
    assert counts[0] == 0
    assert (max(counts) > 0) == regrow


def test_a_bearing_is_that_of_the_built_in_sensors():
    def observe(world, animals):
        plants = world.plants[world.plants["kind"] == "mushroom"]
        near = world.neighbours(animals, 8, {it: plants[it] for it in ("world", "x", "y")})
        return world.bearing(animals, near.nearest(plants["x"]), near.nearest(plants["y"]))

    sensors = [Nearest("mushroom"), Sense(observe, [*"abc"])]
    observations = ecogym.make_vec("RabbitSteering-v0", 200, observation=sensors).reset(seed=0)[0]
    built_in, own = observations[:, 1:4], observations[:, -3:]
    same = abs(built_in[:, 2] - own[:, 2]) < 1e-5
    assert (same & (own[:, 2] < 1)).sum() > 20
    assert own[same] == pytest.approx(built_in[same], abs=1e-4)
    assert [0, 0, 1] in own.tolist()


@pytest.mark.slow
def test_the_manuals_fire_spreads_and_kills():
    exec(manuals_example("class Wildfire"), example := {})
    statistics = example["sim"].statistics()
    assert max(statistics["history"]["world"]["burning_cells"]) > 50
    assert statistics["species"]["rabbit"]["deaths"]["fire"] > 10
