import math

import numba
import numpy as np
import pytest
from scenes import Scene

import ecogym
from ecogym.world.animals.senses import BATCH
from ecogym.world.codes import Gene
from ecogym.world.space.index import build_index, count_within, index_tables
from ecogym.world.state import Index, Site, Spot
from ecogym.world.tick import refresh


@pytest.mark.parametrize(
    ("hill", "distance", "noticed"),
    [(0, 16, True), (3, 16, False), (3, 9, True), (0, 21, False)],
    ids=["seen", "hidden by the hill", "heard through the hill", "out of range"],
)
def test_a_hill_hides_a_wolf_from_sight_but_not_from_hearing(hill, distance, noticed):
    scene = Scene()
    scene.shape((34, 38), (20, 60), height=hill)
    rabbit = scene.put("rabbit", 31, 41)
    scene.put("wolf", 31 + distance, 41)
    assert scene.perceives(rabbit, "threat") == noticed


@pytest.mark.parametrize(("tree_y", "noticed"), [(40, False), (44, True)])
def test_a_tree_blocks_only_the_line_that_crosses_it(tree_y, noticed):
    scene = Scene()
    scene.shape((38, 40), (tree_y, tree_y + 2), ground="tree")
    rabbit = scene.put("rabbit", 31, 41)
    scene.put("wolf", 47, 41)
    assert scene.perceives(rabbit, "threat") == noticed


def test_an_even_slope_hides_nothing():
    scene = Scene()
    scene.shape((0, 80), (0, 80), height=np.add.outer(np.arange(40) * 1.2, np.arange(40) * 0.5))
    rabbit = scene.put("rabbit", 41, 41)
    wolf = scene.put("wolf", 0, 0)
    for angle in np.radians(np.arange(-95, 96, 5)):
        scene.set(wolf, x=41 + 18 * math.cos(angle), y=41 + 18 * math.sin(angle))
        assert scene.perceives(rabbit, "threat")


@pytest.mark.parametrize(("facing", "noticed"), [(0, True), (95, True), (105, False), (180, False)])
def test_sight_is_a_cone(facing, noticed):
    scene = Scene()  # a rabbit sees 200 degrees
    rabbit = scene.put("rabbit", 40, 40, facing)
    scene.put("wolf", 55, 40)
    assert scene.perceives(rabbit, "threat") == noticed


def test_hearing_finds_animals_and_water_behind_but_not_plants():
    scene = Scene()
    scene.shape((30, 34), (38, 42), ground="water")
    rabbit = scene.put("rabbit", 40, 40)
    scene.put("wolf", 36, 42)
    scene.plant("mushroom", 37, 40)
    assert [scene.perceives(rabbit, it) for it in ("threat", "water", "food")] == [
        True,
        True,
        False,
    ]


def test_the_nearest_visible_food_is_chosen_over_a_nearer_hidden_one():
    scene = Scene()
    scene.shape((44, 46), (40, 42), ground="tree")
    rabbit = scene.put("rabbit", 41, 41)
    for x, y in ((49, 41), (41, 56), (41, 52)):
        scene.plant("mushroom", x, y)
    assert (scene[rabbit].food["x"], scene[rabbit].food["y"]) == (41, 52)


def test_each_of_a_crowd_looks_past_as_many_hidden_plants_as_it_must():
    scene = Scene()
    scene.shape((44, 46), (0, 40), ground="tree")
    places = [(41, 31), (41, 61), (71, 71)] * BATCH
    rabbits = [scene.put("rabbit", *place) for place in places]
    for x, y in ((49, 31), (50, 31), (51, 31), (41, 19), (49, 61)):
        scene.plant("mushroom", x, y)
    found = [(scene[it].food["x"], scene[it].food["y"]) for it in rabbits]
    assert found == [(41, 19), (49, 61), (0, 0)] * BATCH


@pytest.mark.parametrize(("plant_x", "hunts"), [(44, False), (50, True)])
def test_an_omnivore_takes_the_nearer_of_a_plant_and_prey(plant_x, hunts):
    scene = Scene(species={"wolf": {"eats": {"mushroom": 1}}})
    wolf = scene.put("wolf", 40, 40)
    scene.put("rabbit", 47, 40)
    scene.plant("mushroom", plant_x, 40)
    assert (scene[wolf].hunting, scene[wolf].food["x"]) == (hunts, min(plant_x, 47))


@pytest.mark.parametrize(("x", "y", "facing"), [(1, 41, 90), (79, 41, 90), (41, 1, 0), (41, 79, 0)])
def test_a_line_of_sight_along_an_edge_is_clear_beside_a_wall(x, y, facing):
    scene = Scene()
    scene.shape((2, 78), (2, 78), height=30)
    rabbit = scene.put("rabbit", x, y, facing)
    scene.put("wolf", *((x, y + 16) if facing else (x + 16, y)))
    assert scene.perceives(rabbit, "threat")


def test_food_across_a_river_is_ignored_but_a_wolf_there_is_not():
    scene = Scene()
    scene.shape((44, 48), (0, 80), ground="water")
    rabbit = scene.put("rabbit", 40, 40)
    scene.plant("mushroom", 52, 40)
    scene.put("wolf", 52, 42)
    assert not scene.perceives(rabbit, "food")
    assert scene.perceives(rabbit, "threat")


@pytest.mark.parametrize("species", ["rabbit", "deer", "wolf", "bear"])
@pytest.mark.parametrize("other", ["rabbit", "deer", "wolf", "bear"])
def test_all_prey_flee_all_predators_and_bears_hunt_wolves(species, other):
    scene = Scene()
    animal = scene.put(species, 40, 40)
    scene.put(other, 45, 40)
    hunts = {("bear", "wolf")} | {(a, b) for a in ("wolf", "bear") for b in ("rabbit", "deer")}
    assert scene.perceives(animal, "food") == ((species, other) in hunts)
    assert scene.perceives(animal, "threat") == ((other, species) in hunts)


def nearest_by_brute_force(animal, xs, ys, hearing):
    east, north = xs - animal.x, ys - animal.y
    distance = np.hypot(east, north)
    cosine = (east * animal.heading_x + north * animal.heading_y) / np.maximum(distance, 1e-12)
    seen = (distance <= animal.genes[Gene.VIEW_RADIUS]) & (cosine >= animal.view_cosine)
    return distance[seen | (distance <= hearing)].min(initial=math.inf)


@pytest.mark.parametrize("seed", range(12))
def test_the_spatial_index_matches_brute_force(seed):
    chance = np.random.default_rng(seed)
    width, depth = chance.uniform(10, 400, 2)
    counts = np.rint(np.exp(chance.uniform(0, 7, 3))).astype(int).tolist()
    scenario = ecogym.Scenario.load("meadow").changed(
        terrain={
            "width": width,
            "depth": depth,
            "height_multiplier": 0,
            "water_level": 0,
            "tree_density": 0,
        },
        plants={
            "mushroom": {"count": counts[0], "clustering": chance.random()},
            "grass": {"count": 0},
        },
        species={
            "rabbit": {"count": counts[1] + 1, "genes": {"view_angle": {"deviation": 0.4}}},
            "wolf": {"count": counts[2], "genes": {"view_radius": {"deviation": 0.4}}},
        },
    )
    worlds = ecogym.Simulation(scenario, seed).engine.worlds
    worlds.animals["ready"] = chance.random(len(worlds.animals)) < 0.5
    refresh(worlds, worlds.everyone)
    animals, plants = worlds.living_animals(0), worlds.standing_plants(0)
    kinds = [animals[animals["species"] == kind] for kind in (0, 1)]
    for animal in animals:
        hearing = animal.genes[Gene.HEARING_RADIUS]
        own, others = kinds[animal.species], kinds[1 - animal.species]
        mates = own[own["ready"] & animal.ready & (own["id"] != animal.id)]
        call = hearing * worlds.tables.species["call_range"][0, animal.species]
        expected = {"mate": nearest_by_brute_force(animal, mates["x"], mates["y"], call)}
        rival = nearest_by_brute_force(animal, others["x"], others["y"], hearing)
        plant = nearest_by_brute_force(animal, plants["x"], plants["y"], -1)
        expected |= {"food": rival} if animal.species else {"threat": rival, "food": plant}
        assert {it: animal[it]["distance"] for it in expected} == pytest.approx(expected, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("far", [0, 40_000])
def test_neighbours_are_counted_exactly_even_at_the_very_edge(far):
    @numba.njit
    def count(sites, spots, starts, blocks, x, y, radius):
        index = Index(sites[0].animal_grid, starts, blocks)
        build_index(index, sites[0], spots, len(spots))
        return count_within(index, x, y, radius, 1)

    rng, spots, sites = np.random.default_rng(0), Spot.table(500), Site.table(1)
    sites["columns"], sites["rows"], sites["cells_per_metre"] = far + 50, far + 50, 1
    spots["x"], spots["y"] = far + rng.uniform(0, 50, (2, 500))
    spots["tags"], (x, y) = rng.integers(1, 3, 500), far + rng.uniform(20, 30, 2)
    squared = (spots["x"].astype(float) - x) ** 2 + (spots["y"].astype(float) - y) ** 2
    for radius in np.outer(np.sqrt(squared), [1 - 1e-9, 1 + 1e-9]).ravel():
        expected = ((squared <= radius**2) & (spots["tags"] == 1)).sum()
        assert count(sites, spots, *index_tables(500), x, y, radius) == expected
