import numpy as np
import pytest
from scenes import Grove, Scene, always, only

from ecogym.world.codes import GENE_NAMES, Gene

SEXES = {"sexes": True}
FRUGAL = dict.fromkeys(["resting_cost", "moving_cost", "resting_thirst", "moving_thirst"], 0)


def rabbits(seed=0, decider="fsm", **settings):
    return Scene(seed, {"rabbit": decider}, species={"rabbit": settings})


@pytest.mark.parametrize("females", [(True, False), (False, True), (True, True), (False, False)])
def test_only_a_female_and_a_male_mate_and_she_carries(females):
    scene = rabbits(breeding=SEXES)
    pair = [scene.put_ready("rabbit", 38 + 4 * n, 40, female=it) for n, it in enumerate(females)]
    is_mixed = sum(females) == 1
    assert len(only(scene.run(8), "mating")) == is_mixed
    assert [scene[it].pregnant for it in pair] == [is_mixed and it for it in females]


def litter(seed, size=2, **breeding):
    """For each young and gene, how far it lies from the mother's value towards the father's."""
    settings = {"gestation": 1, "litter": size, "mutation_chance": 0}
    scene = rabbits(seed, breeding=SEXES | breeding, **settings)
    mother = scene.put_ready("rabbit", 40, 40, female=True)
    father = scene.put_ready("rabbit", 40.5, 40, female=False)
    hers = scene[mother].genes.copy()
    scene.set(father, genes=hers * 1.1, urge=1e6)
    births = only(scene.run(3), "birth")
    return np.round([(scene[it["subject"]].genes / hers - 1) / 0.1 for it in births], 3)


def test_litters_vary_within_their_bounds():
    bounds = {"litter_deviation": 3, "smallest_litter": 3, "largest_litter": 9}
    sizes = [len(litter(seed, 6, **bounds)) for seed in range(40)]
    assert (min(sizes), max(sizes)) == (3, 9)
    assert np.mean(sizes) == pytest.approx(6, abs=0.8)


def test_the_four_crossovers():
    uniform, one_point, average, weighted = (
        litter(0, 20, crossover=it)
        for it in ("uniform", "one-point", "average", "weighted-average")
    )
    assert set(uniform.flat) == set(one_point.flat) == {0, 1}
    assert np.abs(np.diff(uniform)).sum(axis=1).mean() > 3
    assert set(np.abs(np.diff(one_point)).sum(axis=1)) == {1}
    assert set(average.flat) == {0.5}
    assert 0 <= weighted.min() < 0.1 < 0.9 < weighted.max() <= 1


def test_a_twin_gets_the_genes_that_its_sibling_did_not():
    young = litter(0, 4, crossover="one-point", twins=True)
    assert (young[::2] + young[1::2]).tolist() == [[1] * len(GENE_NAMES)] * 2


@pytest.mark.parametrize("chooses", [False, True])
def test_a_suitor_goes_to_the_nearest_mate_or_to_the_best(chooses):
    scene = rabbits(breeding=SEXES | {"mate_choice": chooses})
    suitor = scene.put_ready("rabbit", 40, 40, female=True)
    near, best = (scene.put_ready("rabbit", x, 40, female=False) for x in (43, 32))
    scene[best].genes[Gene.VIEW_RADIUS] *= 1.5
    scene.set(best)
    assert scene[suitor].mate.row == scene.row(best if chooses else near)


def test_a_child_is_slow_and_does_not_mate_until_it_is_grown():
    scene = rabbits(childhood={"duration": 21, "birth_share": 0.5}, **FRUGAL)
    child = scene.put_ready("rabbit", 40, 40, age=0)
    top_speed = scene.seen(child)["max_speed"]
    scene.run(11)
    assert scene[child].max_speed == pytest.approx(0.75 * top_speed)
    assert (scene[child].ready, scene[child].urge) == (False, 0)
    scene.run(11)
    assert (scene[child].max_speed, scene.seen(child)["grown"]) == (top_speed, 1)
    assert scene[child].urge > 0


def test_a_child_sees_less_far():
    scene = rabbits(childhood={"birth_share": 0.5})
    child, adult = (scene.put("rabbit", 30, y, age=age) for y, age in ((39, 0), (41, 200)))
    scene.plant("mushroom", 45, 40)
    assert (scene.perceives(child, "food"), scene.perceives(adult, "food")) == (False, True)


def states_of(scene, animal, seconds):
    found = []
    scene.sim.run(seconds, observer=lambda sim: found.append(scene.seen(animal)["state"]))
    return found


def test_a_tired_animal_sleeps_on_the_spot_until_it_is_rested():
    scene = rabbits(sleep={"sleeping_time": 20}, **FRUGAL)
    rabbit = scene.put("rabbit", 40, 40, rested=0.3)
    assert set(states_of(scene, rabbit, 13.5)) == {"sleeping"}
    assert scene[rabbit].distance_travelled == 0
    assert states_of(scene, rabbit, 2)[-1] == "wandering"
    assert scene.seen(rabbit)["rested"] > 0.99


def test_an_animal_that_never_rests_slows_and_then_collapses():
    scene = rabbits(decider=always("food"), sleep={"waking_time": 100}, **FRUGAL)
    rabbit = scene.put("rabbit", 40, 40, rested=0.1)
    scene.run(0.5)
    assert scene[rabbit].max_speed == pytest.approx(0.7 * scene.seen(rabbit)["max_speed"])
    assert "sleeping" in states_of(scene, rabbit, 10)


@pytest.mark.parametrize(("distance", "state"), [(15, "sleeping"), (8, "fleeing")])
def test_a_sleeper_hears_but_does_not_see(distance, state):
    scene = rabbits(sleep=True)
    rabbit = scene.put("rabbit", 40, 40, rested=0.3)
    scene.run(0.5)
    scene.put("wolf", 40 + distance, 40)
    assert states_of(scene, rabbit, 0.5) == [state]


def test_a_kill_leaves_a_corpse_whose_meat_is_shared_and_not_made():
    species = {"deer": {"corpse": True}, "wolf": {"eats": {"deer": 1}}}
    scene = Scene(0, {"wolf": always("food")}, species=species)
    wolves = [scene.put("wolf", x, 40, facing=0, energy=20) for x in (39, 32)]
    deer = scene.put(
        "deer", 40, 40, energy=1e-3 + 0.5, busy_until=9, max_speed=1e-6, top_speed=1e-6
    )
    meat = scene.sim.scenario.species["deer"].meat * scene[deer].genes[Gene.SIZE]
    meals = only(scene.run(30), "meal")
    assert {meal["subject"] for meal in meals} == set(wolves)
    eaten = sum(meal["amount"] for meal in meals)
    assert eaten + scene.sim.corpses()["meat"].sum() == pytest.approx(meat)


def test_a_scavenger_eats_carrion_and_the_rest_rots():
    species = {
        "deer": {"corpse": {"lasts": 20, "carrion_share": 0.5}},
        "rabbit": {"scavenges": {"deer": 0.5}},
    }
    scene = Scene(0, {"rabbit": always("food")}, species=species)
    deer, rabbit = scene.put("deer", 40, 40, energy=1e-6), scene.put("rabbit", 34, 40, energy=70)
    meat = scene.sim.scenario.species["deer"].meat * scene[deer].genes[Gene.SIZE]
    (meal,) = only(scene.run(10), "meal")
    assert (meal["subject"], meal["amount"]) == (rabbit, 25)
    assert scene.sim.corpses()["meat"].tolist() == pytest.approx([0.5 * meat - 25 / 0.5])
    scene.run(11)
    assert len(scene.sim.corpses()["meat"]) == 0


def browser(seed=0, **settings):
    rabbit = {"eats": {"bush": 1}, "eating_time": 0} | settings
    bush = {
        "nutrition": 5,
        "woody": {"mouthfuls": 2, "leaf_time": 1e6},
        "fruit": {"growth_time": 1e6},
    }
    return Grove(
        seed, {"rabbit": always("food")}, species={"rabbit": rabbit}, plants={"bush": bush}
    )


def test_a_browser_takes_fruit_then_leaves_and_the_bush_loses_light():
    grove = browser()
    bush = grove.grow("bush", 40, 40, fruit_size=0.05, fruit_nutrition=20)
    grove.stem(bush)["fruit"] = 2
    grove.run(0.5)
    whole = grove.measured(bush)["light"]
    grove.put("rabbit", 38, 40, energy=20)
    assert [it["amount"] for it in only(grove.run(10), "meal")] == pytest.approx([20, 20, 5, 5])
    assert grove.measured(bush)["light"] == pytest.approx(0.7 * whole, rel=1e-3)


def test_dung_carries_a_fruits_seed_away_from_its_bush():
    grove = browser(dung={"after_burning": 0.15, "seed_chance": 1})
    bush = grove.grow("bush", 40, 40, fruit_nutrition=17)
    grove.stem(bush)["fruit"] = 1
    grove.run(0.5)
    grove.put("rabbit", 39, 40)
    grove.run(45)
    plants = grove.sim.plants()
    (seedling,) = map(grove.measured, plants["id"][plants["parent"] == bush])
    assert np.hypot(seedling["x"] - 40, seedling["y"] - 40) > 3
    assert seedling["fruit_nutrition"] == pytest.approx(17, abs=5)
