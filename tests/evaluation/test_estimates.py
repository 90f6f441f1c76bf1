import numpy as np
import pytest
from scipy import stats

from ecogym.evaluation.estimates import curve, difference, estimate, ratio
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


@pytest.mark.parametrize("successes", [0, 7, 20])
def test_a_yes_or_no_score_has_wilsons_interval(successes):
    expected = stats.binomtest(successes, 20).proportion_ci(method="wilson")
    scores = (np.arange(20)[None] < successes).astype(float)
    assert estimate(scores, binary=True) == pytest.approx((successes / 20, *expected))


def test_training_runs_that_always_succeed_are_no_surer_than_one():
    assert estimate(np.ones((2, 3)), binary=True) == pytest.approx((1, 0.4385, 1), abs=1e-4)
    assert estimate(np.zeros((2, 3)), binary=True) == pytest.approx((0, 0, 0.5615), abs=1e-4)
    one_fails = np.repeat([[1.0], [0.0]], 500, axis=1)
    assert estimate(one_fails, binary=True) == pytest.approx((0.5, 0, 1))


def test_two_policies_that_always_succeed_are_not_certain_to_be_equal():
    always, never = np.ones((1, 20)), np.zeros((1, 20))
    assert difference(always, always, binary=True) == pytest.approx((0, -0.161, 0.161), abs=1e-3)
    assert difference(always, never, binary=True) == pytest.approx((1, 0.678, 1), abs=1e-3)
    assert ratio(always, always, binary=True) == pytest.approx((1, 0.839, 1.192), abs=1e-3)
    assert np.isnan(ratio(always, never, binary=True)).all()


def test_many_training_runs_in_one_world_give_no_interval():
    assert np.isnan(estimate(np.full((3, 1), 4.0))).tolist() == [False, True, True]


def test_a_curve_has_the_estimate_of_each_time():
    series = np.random.default_rng(0).normal(size=(2, 5, 300))
    series[0, 1, 299] = np.nan
    found = curve(series)
    for time in (0, 299):
        assert [it[time] for it in found.values()] == pytest.approx(estimate(series[:, :, time]))
    assert found["mean"] == pytest.approx(np.nanmean(series, axis=(0, 1)))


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
