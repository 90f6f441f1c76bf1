import json

import numpy as np
import pytest
from ids import DOOMED
from matplotlib.figure import Figure
from scenes import SMALL_MEADOW, always

import ecogym


@pytest.fixture
def figures(monkeypatch):
    """Those that are saved."""
    saved, save = [], Figure.savefig

    def keep(figure, *arguments, **options):
        saved.append(figure)
        save(figure, *arguments, **options)

    monkeypatch.setattr(Figure, "savefig", keep)
    return saved


def test_no_interval_in_the_table_claims_certainty():
    policies = {"two": ["fsm", "fsm"], "one": "fsm"}
    report = ecogym.evaluate(policies, on=SMALL_MEADOW, seeds=3, duration=60)
    for label in policies:
        assert report.scores[label]["survived"] == pytest.approx((1, 0.4385, 1), abs=1e-4)
    gap = report.comparisons[0].difference("two", "survived")
    assert gap == pytest.approx((0, -0.5615, 0.5615), abs=1e-4)
    assert "≥ 60.0 [all equal]" in str(report)


def test_each_comparison_has_a_title_of_its_own():
    low, high = (SMALL_MEADOW.changed(terrain={"height_multiplier": it}) for it in (5, 35))
    wolves = {"wolf": [always("wander"), always("wander")]}
    report = ecogym.evaluate("fsm", on=[low, high], seeds=1, duration=1, deciders=wolves)
    titles = [it.title for it in report.comparisons]
    assert len(set(titles)) == 4
    assert "in custom scenario 1 (terrain.height_multiplier 5)," in titles[0]
    assert "in custom scenario 2 (terrain.height_multiplier 35)," in titles[2]


def test_the_json_holds_the_curves_that_are_plotted(tmp_path, figures):
    report = ecogym.evaluate({"$_$": "random"}, on=SMALL_MEADOW, seeds=3, duration=120)
    report.save(tmp_path)
    [stored] = json.loads((tmp_path / "report.json").read_text())["comparisons"]
    assert stored["times"] == [0, 60, 120]
    rabbits = stored["curves"]["rabbit"]["$_$"]
    counts = [world.series["rabbit"] for world in report.comparisons[0].results["$_$"][0]]
    assert rabbits["mean"] == pytest.approx(np.mean(counts, axis=0))
    assert rabbits["low"][-1] < rabbits["mean"][-1] < rabbits["high"][-1]
    [figure] = figures
    assert [axes.get_title() for axes in figure.axes] == list(stored["curves"])
    axes = figure.axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("time (minutes)", "population")
    assert list(axes.lines[0].get_ydata()) == rabbits["mean"]
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert set(band) == {*rabbits["low"], *rabbits["high"]}


def test_an_arenas_plot_has_labels_and_intervals(tmp_path, figures):
    report = ecogym.evaluate("random", on="RabbitPriority-v0", seeds=5)
    report.save(tmp_path)
    [axes] = figures[0].axes
    assert (axes.get_xlabel().split()[0], axes.get_ylabel()) == ("success", "policy")
    ends = np.array(axes.collections[0].get_segments())[:, :, 0]
    assert ends == pytest.approx(np.array([it["success"][1:] for it in report.scores.values()]))


def trained(card):
    policy = ecogym.load_policy("rabbit-priority")
    policy.card = card
    return policy


@pytest.mark.parametrize(
    ("card", "is_advised"),
    [
        ({"reward": "classic"}, True),
        ({"recipe": {"env": "RabbitPriority-v0", "options": {}}}, True),
        ({"recipe": {"env": "EcosystemPriority-v0", "options": {"reward": "Classic"}}}, True),
        ({"recipe": {"env": "EcosystemPriority-v0"}}, True),
        ({"reward": "thrive", "recipe": {"env": "RabbitPriority-v0"}}, False),
        ({"recipe": {"env": "RabbitPriority-v0", "options": {"reward": {"eaten": 1}}}}, False),
        ({}, False),
    ],
)
def test_a_policy_of_the_papers_reward_that_dies_out_is_told_what_to_try(card, is_advised):
    report = ecogym.evaluate({"mine": trained(card)}, on=DOOMED, seeds=2, duration=120)
    assert ("mine died out in 2 of 2 trials" in str(report)) == is_advised
    assert ('reward="thrive"' in str(report)) == is_advised
    assert len(report.as_dict()["comparisons"][0]["advice"]) == is_advised


@pytest.mark.parametrize("invasion", [False, True])
def test_there_is_no_advice_until_it_dies_out(invasion):
    policy = trained({"reward": "classic"})
    report = ecogym.evaluate(
        policy, on=[SMALL_MEADOW, DOOMED], seeds=1, duration=2, invasion=invasion
    )
    assert [len(it.advice) for it in report.comparisons] == [0, 1]
