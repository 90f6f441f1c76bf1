import numpy as np
import pytest
from scipy import stats

from ecogym.evaluation.estimates import difference, estimate, ratio
from ecogym.evaluation.lifetimes import lifetime_means


def test_the_interval_matches_scipys_bootstrap():
    scores = np.random.default_rng(0).normal(10, 2, (1, 40))
    expected = stats.bootstrap(scores, np.mean, method="percentile", rng=0).confidence_interval
    assert estimate(scores) == pytest.approx((scores.mean(), *expected), abs=0.05)


def test_pairing_removes_what_the_worlds_share():
    worlds = np.random.default_rng(0).uniform(100, 900, (1, 20))
    assert difference(worlds + 5, worlds) == pytest.approx((5, 5, 5))
    assert ratio(worlds * 2, worlds) == pytest.approx((2, 2, 2))


def test_training_runs_that_disagree_widen_the_interval_however_many_worlds_there_are():
    assert estimate(np.repeat([[1.0], [2.0], [3.0]], 500, axis=1)) == pytest.approx((2, 1, 3))


def test_twenty_of_twenty_is_not_certainty():
    assert estimate(np.ones((1, 20)), binary=True) == pytest.approx((1, 0.839, 1), abs=1e-3)


def test_missing_scores_are_left_out_and_one_world_gives_no_interval():
    assert estimate(np.array([[1, np.nan, 3]])).mean == 2
    assert np.isnan(estimate(np.array([[4.0]]))).tolist() == [False, True, True]


def test_censoring_does_not_shorten_lives():
    chance = np.random.default_rng(0)
    lives, watched = chance.uniform(0, 100, 20_000), chance.uniform(0, 150, 20_000)
    ages = np.minimum(lives, watched)
    assert ages.mean() < 40
    assert lifetime_means(ages, ages / 10, lives <= watched) == pytest.approx((50, 5), rel=0.015)


def test_a_worked_kaplan_meier_example():
    # The curve drops by 1/4 at age 1 and by 3/8 at age 3. The last 3/8 is alive at age 4.
    died = np.array([True, False, True, False])
    found = lifetime_means(np.array([1.0, 2, 3, 4]), np.array([0, 9, 2, 4]), died)
    assert found == pytest.approx((1 / 4 + 9 / 8 + 12 / 8, 6 / 8 + 12 / 8))
