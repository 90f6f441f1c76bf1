from types import SimpleNamespace

import numpy as np
import pytest

from ecogym.errors import EcogymError
from ecogym.evolution.breeding import Breeding, Population, next_generation
from ecogym.evolution.crossover import from_second_parent
from ecogym.evolution.selection import couples, scaled, winning_chance
from ecogym.evolution.vectors import crossed, mutated


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_linear_scaling_gives_ranks_and_equals_share():
    assert scaled(np.array([900.0, -3, 5, 5]), "linear").tolist() == [4, 1, 2.5, 2.5]


def test_sigma_scaling_is_shifted_and_floored():
    assert scaled(np.array([1.0, 3.0]), "sigma").tolist() == [0.5, 1.5]
    assert scaled(np.array([0.0] + [100.0] * 20), "sigma")[0] == 0.1
    assert scaled(np.full(3, 0.1), "sigma").tolist() == [1, 1, 1]


def test_no_scaling_lifts_only_negative_fitness():
    assert scaled(np.array([2.0, 5.0]), "none").tolist() == [2, 5]
    assert scaled(np.array([-2.0, 5.0]), "none").tolist() == [0, 7]


def test_winning_chance_follows_the_paper():
    assert winning_chance(np.array([3.0, 2, 0, 1]), np.array([1.0, 2, 0, 0])).tolist() == [
        0.75,
        0.5,
        0.5,
        1,
    ]


@pytest.mark.parametrize(
    ("method", "share"),
    [("random", 0.5), ("size-tournament", 1), ("probability-tournament", 0.75), ("roulette", 0.75)],
)
def test_how_often_the_fitter_of_two_breeds(method, share, rng):
    chosen = [couples(np.array([1.0, 3.0]), 1, method, rng) for _ in range(1500)]
    assert np.mean(chosen) == pytest.approx(share, abs=0.04)


def test_a_size_tournament_halves_the_population(rng):
    parents = set(couples(np.arange(20.0), 2000, "size-tournament", rng).flat)
    assert len(parents) == 10
    assert 19 in parents
    assert 0 not in parents


def test_without_selection_each_breeds_alone(rng):
    assert couples(np.arange(3.0), 3, "none", rng).tolist() == [[0, 0], [1, 1], [2, 2]]


@pytest.mark.parametrize("method", ["size-tournament", "probability-tournament", "roulette"])
@pytest.mark.parametrize("size", [1, 5])
def test_selection_copes_with_no_fitness_at_all(method, size, rng):
    assert couples(np.zeros(size), 4, method, rng).shape == (4, 2)


@pytest.mark.parametrize(("method", "cuts"), [("one-point", 1), ("two-point", 2)])
def test_cuts(method, cuts, rng):
    masks = np.array([from_second_parent(6, method, rng) for _ in range(200)])
    assert (np.diff(masks).sum(axis=1) == cuts).all()
    assert not masks[:, 0].any()
    assert np.diff(masks).any(axis=0).all()
    assert from_second_parent(1, method, rng).tolist() == [False]
    assert from_second_parent(0, method, rng).tolist() == []


def test_multi_point_crossover_tosses_a_coin_for_each_gene(rng):
    mask = from_second_parent(4000, "multi-point", rng)
    assert mask.mean() == pytest.approx(0.5, abs=0.03)
    assert np.diff(mask).mean() == pytest.approx(0.5, abs=0.03)


# Figure 4.8 of Martín Hernández (2022): for each crossover, what chance gave, and the children.
PARENTS = np.array(
    [
        [2.1, 0.3, 0.15, 4.6, 1.15, 0.1, 0.75, 0.5, 0.25],
        [0.6, 1.25, 0.35, 3.7, 1.85, 0.05, 1.1, 0.2, 0.1],
    ]
)
FIGURE = {
    "discrete": (
        [0, 0.9, 0.9, 0.9, 0, 0.9, 0, 0, 0],
        [0.6, 0.3, 0.15, 4.6, 1.85, 0.1, 1.1, 0.2, 0.1],
        [2.1, 1.25, 0.35, 3.7, 1.15, 0.05, 0.75, 0.5, 0.25],
    ),
    "average": (
        [],
        [1.35, 0.78, 0.25, 4.15, 1.5, 0.08, 0.93, 0.35, 0.18],
        [1.35, 0.78, 0.25, 4.15, 1.5, 0.08, 0.93, 0.35, 0.18],
    ),
    "weighted-average": (
        [0.2, 0.3, 0.85, 0.25, 0.9, 0.15, 0.5, 0, 1],
        [0.9, 0.97, 0.18, 3.93, 1.22, 0.06, 0.93, 0.2, 0.25],
        [1.8, 0.59, 0.32, 4.38, 1.78, 0.09, 0.93, 0.5, 0.1],
    ),
    "one-point": (
        [5],
        [2.1, 0.3, 0.15, 4.6, 1.15, 0.05, 1.1, 0.2, 0.1],
        [0.6, 1.25, 0.35, 3.7, 1.85, 0.1, 0.75, 0.5, 0.25],
    ),
}


@pytest.mark.parametrize("method", FIGURE)
def test_the_crossovers_give_the_children_of_figure_4_8(method):
    drawn, *children = map(np.array, FIGURE[method])
    loaded = SimpleNamespace(random=lambda size: drawn, choice=lambda *_, **__: drawn)
    found = np.array(crossed(*PARENTS, method, loaded))
    rounded_half_up = np.floor(found * 100 + 0.5 + 1e-9) / 100
    assert rounded_half_up.tolist() == np.array(children).tolist()


@pytest.mark.parametrize("method", FIGURE)
def test_children_lie_between_their_parents_and_share_out_the_whole(method, rng):
    parents = rng.random((2, 500))
    parents[1, :250] = parents[0, :250]
    children = np.array(crossed(*parents, method, rng))
    assert ((parents.min(axis=0) <= children) & (children <= parents.max(axis=0))).all()
    assert children.sum(axis=0) == pytest.approx(parents.sum(axis=0))


def test_a_mutation_follows_the_range_and_stays_within_it(rng):
    low, middle, high = (np.full(20_000, value) for value in (10.0, 30.0, 50.0))
    steps = mutated(middle, low, high, 0.25, 0.1, rng) - middle
    assert np.mean(steps != 0) == pytest.approx(0.25, abs=0.02)
    assert steps[steps != 0].std() == pytest.approx(0.1 * 20, rel=0.05)
    wild = mutated(middle, low, high, 1, 5, rng)
    assert (wild.min(), wild.max()) == (10, 50)


def breed(population, rng, **settings):
    """Genomes are their own fitness, and a child is its mother less a half."""
    breeding = Breeding(selection="none", **settings)
    return next_generation(population, breeding, lambda a, b, rng: [a - 0.5], np.array, rng)


FIVE = Population.of([1.0, 5.0, 2.0, 4.0, 3.0], np.array([1.0, 5.0, 2.0, 4.0, 3.0]))


def test_the_elite_passes_on_unchanged_and_sits_out(rng):
    assert breed(FIVE, rng, elite=0.2, elite_copying=False).genomes == [5, 0.5, 1.5, 3.5, 2.5]


def test_elite_copies_breed_in_place_of_the_least_fit(rng):
    assert breed(FIVE, rng, elite=0.2, elite_copying=True).genomes == [5, 4.5, 1.5, 3.5, 2.5]


def test_without_an_elite_the_best_can_be_lost(rng):
    assert breed(FIVE, rng, elite=0).fitness.max() == 4.5


def test_a_stale_genome_leaves_the_elite(rng):
    population, bests = FIVE, []
    for _ in range(3):
        population = breed(population, rng, elite=0.01, staleness=2)
        bests.append(population.fitness.max())
    assert bests == [5, 5, 4.5]


def test_twins_do_not_swell_the_population(rng):
    after = next_generation(FIVE, Breeding(elite=0.4), lambda a, b, rng: [a, b], np.array, rng)
    assert len(after.genomes) == len(after.fitness) == 5


def test_a_wrong_method_lists_the_right_ones():
    assert Breeding.parse({"selection": " Roulette"}, "x").selection == "roulette"
    with pytest.raises(EcogymError, match="size-tournament"):
        Breeding.parse({"selection": "tournament"}, "x")
