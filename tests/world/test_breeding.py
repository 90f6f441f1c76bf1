import numpy as np
import pytest
from scenes import Scene, always, only

from ecogym.world.codes import GENE_COUNT, GENE_NAMES, Gene, State

FRUGAL = {"resting_cost": 0, "moving_cost": 0, "resting_thirst": 0, "moving_thirst": 0}


def test_urge_grows_only_while_thriving():
    scene = Scene()
    thriving = scene.put("rabbit", 20, 20, energy=90, hydration=90)
    hungry = scene.put("rabbit", 60, 60, energy=40, hydration=90)
    thirsty = scene.put("rabbit", 20, 60, energy=90, hydration=40)
    scene.run(10)
    assert [scene[it].urge for it in (thriving, hungry, thirsty)] == [10, 0, 0]


def test_mating_needs_two_that_are_ready():
    scene = Scene(deciders={"rabbit": always("mate")})
    scene.put_ready("rabbit", 40, 40)
    scene.put("rabbit", 41, 40)
    scene.put_ready("deer", 40, 41)
    assert not only(scene.run(5), "mating")


def test_mating_pregnancy_and_birth():
    scene = Scene(deciders={"rabbit": always("mate")})
    parents = {scene.put_ready("rabbit", 37, 40), scene.put_ready("rabbit", 43, 40)}
    while not (matings := only(scene.run(0.5), "mating")):
        assert scene.sim.time < 5
    assert len(matings) == 1
    assert {scene[it].state for it in parents} == {State.MATING, State.WAITING}
    assert sorted(scene[it].pregnant for it in parents) == [False, True]
    births = only(scene.run(40), "birth")
    assert [birth["time"] - matings[0]["time"] for birth in births] == [30, 30]
    assert all({birth["other"], birth["second"]} == parents for birth in births)
    assert [scene[it].children for it in parents] == [2, 2]
    assert scene.sim.animals()["generation"].tolist() == [0, 0, 1, 1]


def test_of_three_suitors_only_one_pair_mates():
    scene = Scene(deciders={"rabbit": always("mate")})
    for x in (39.6, 40, 40.4):
        scene.put_ready("rabbit", x, 40)
    assert len(only(scene.run(5), "mating")) == 1


def litters(mutation_chance, genes=None, seeds=25):
    """The genes of the young of an old parent and one a third of its age, against the means."""
    rabbit = {
        "litter": 20,
        "gestation": 1,
        "mutation_chance": mutation_chance,
        "genes": genes or {},
    }
    found, deciders = [], []
    for seed in range(seeds):
        scene = Scene(seed, species={"rabbit": rabbit | FRUGAL})
        old = scene.put_ready("rabbit", 40, 40, age=300, decider=always("mate"))
        young = scene.put_ready("rabbit", 40.5, 40, age=100, decider="fsm")
        means = scene[old].genes.copy()
        scene.set(young, genes=means * (0.8 if not mutation_chance else 1))
        scene.run(3)
        animals = scene.sim.animals()
        found.append(np.stack([animals[gene][2:] for gene in GENE_NAMES], axis=1) / means)
        deciders += animals["decider"][2:].tolist()
    return np.concatenate(found), deciders


def test_crossover_is_gene_by_gene_and_favours_the_older_parent():
    genes, deciders = litters(mutation_chance=0)
    assert genes.shape == (500, GENE_COUNT)
    from_old = np.isclose(genes, 1)
    assert (from_old | np.isclose(genes, 0.8)).all()
    assert from_old.mean() == pytest.approx(0.75, abs=0.02)
    assert from_old.all(axis=1).mean() == pytest.approx(0.75**GENE_COUNT, abs=0.04)
    assert deciders.count("fsm") / 500 == pytest.approx(0.5, abs=0.07)


def test_mutation_is_gaussian_and_clamped_at_a_tenth():
    changes = litters(mutation_chance=0.5)[0] - 1
    mutated = changes[changes != 0]
    assert len(mutated) / changes.size == pytest.approx(0.5, abs=0.03)
    assert np.abs(mutated).max() == pytest.approx(0.1, abs=1e-6)
    assert np.isclose(np.abs(mutated), 0.1).mean() == pytest.approx(0.0455, abs=0.015)  # beyond 2σ
    assert (np.abs(mutated) < 0.05).mean() == pytest.approx(0.683, abs=0.03)


def test_genes_stay_within_their_bounds():
    sizes = litters(1, {"size": {"low": 0.98, "high": 1.01}}, seeds=5)[0][:, Gene.SIZE]
    assert (sizes.min(), sizes.max()) == pytest.approx((0.98, 1.01))
