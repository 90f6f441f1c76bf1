import math

import numpy as np
import pytest

from ecogym.evolution.breeding import Population
from ecogym.evolution.loop import evolve
from ecogym.evolution.programming import Programming, ProgrammingSearch, offspring, steps_taken
from ecogym.evolution.search import Outcome
from ecogym.evolution.selection import most_wins, ranking
from ecogym.seeds import training_seed


class Vectors(ProgrammingSearch):
    """Looks for the shortest vector, and notes who lived where."""

    name = "vectors"

    def __init__(self, **settings):
        self.lived = []
        super().__init__(4, self.live, Programming(**{"population": 20} | settings))

    def live(self, seeds, weights):
        self.lived.append((seeds.tolist(), len(weights)))
        returns = -np.outer(np.linalg.norm(weights, axis=1), np.ones(len(seeds)))
        return returns, 7 * returns.size


def test_mutation_has_the_papers_two_learning_rates_and_uses_the_new_deviations():
    parents = np.tile(np.float32([[5], [2]]), (4000, 1, 122))
    weights, deviations = offspring(parents, 0.0, np.random.default_rng(0)).swapaxes(0, 1)
    exponents = np.log(deviations / 2)
    common, own = 1 / (2 * 122), 1 / (2 * math.sqrt(122))
    assert exponents.var(axis=1, ddof=1).mean() == pytest.approx(own, rel=0.02)
    assert exponents.mean(axis=1).var() == pytest.approx(common + own / 122, rel=0.08)
    assert ((weights - 5) / deviations).std() == pytest.approx(1, abs=0.005)


def test_deviations_keep_to_their_floor():
    children = offspring(np.ones((50, 2, 4), np.float32), 1.0, np.random.default_rng(0))
    assert children[:, 1].min() == 1 < children[:, 1].max()


def test_more_opponents_make_the_tournament_more_elitist_and_the_fittest_always_survives():
    rng = np.random.default_rng(0)
    fitness, shares = rng.normal(size=300), []
    for opponents in (1, 3, 15, 1000):
        kept = most_wins(fitness, 150, opponents, rng)
        assert (len(set(kept)), kept[0]) == (150, fitness.argmax())
        shares.append(np.isin(kept, ranking(fitness)[:150]).mean())
    assert shares == sorted(shares)
    assert shares[0] < 0.85 < 0.97 < shares[-1]


def test_a_draw_is_a_win_and_nobody_meets_itself():
    rng = np.random.default_rng(0)
    assert {most_wins(np.array([0.0, 1.0]), 1, 1, rng).item() for _ in range(20)} == {1}
    assert most_wins(np.zeros(6), 3, 15, rng).tolist() == [0, 1, 2]


def test_the_search_converges_as_its_deviations_adapt():
    first, *_, last = evolve(Vectors(), 100).history
    assert last["best"] > first["best"] / 20
    assert last["deviation"] < first["deviation"] / 10


def test_parents_and_children_all_live_in_each_generations_own_training_worlds():
    searches = [Vectors(), Vectors()]
    outcomes = [evolve(search, 4, seed=seed) for seed, search in enumerate(searches)]
    assert [count for _, count in searches[0].lived] == [20, 40, 40, 40]
    assert steps_taken(outcomes[0]) == 140 * 3 * 7
    worlds = {seed for search in searches for seeds, _ in search.lived for seed in seeds}
    assert len(worlds) == 2 * 4 * 3
    assert min(worlds) >= training_seed(0)


@pytest.mark.parametrize(("record_holder", "winner"), [(3, 1), (0.5, 0.5)])
def test_a_final_on_many_worlds_chooses_the_champion_whatever_the_fitness_said(
    record_holder, winner
):
    best, *genomes = (np.full((2, 4), it, np.float32) for it in (record_holder, 2, 1, 4))
    population, search = Population.of(genomes, np.array([9.0, 7.0, 8.0])), Vectors()
    assert search.champion(Outcome(population, best, 99.0, [], 0.0)).tolist() == [winner] * 4
    assert [len(set(seeds)) for seeds, _ in search.lived] == [200] * 4
