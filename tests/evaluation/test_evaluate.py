import json

import numpy as np
import pytest
from ids import DOOMED
from PIL import Image
from scenes import SMALL_MEADOW, always

import ecogym
from ecogym.seeds import evaluation_seed


def test_the_fsm_mates_far_more_often_than_random():
    report = ecogym.evaluate("random", on="RabbitPriority-v0", seeds=200)
    assert report.scores["fsm"]["success"].low > 0.8
    assert report.comparisons[0].difference("random", "success").high < -0.5
    ends = [
        it.mean for name, it in report.scores["random"].items() if name.startswith(("died", "succ"))
    ]
    assert sum(ends) == pytest.approx(1)


def test_ecosystem_scores_are_those_of_the_simulation(tmp_path):
    report = ecogym.evaluate("random", "fsm", SMALL_MEADOW, seeds=2, duration="10min")
    sim = ecogym.Simulation(SMALL_MEADOW, evaluation_seed(1))
    sim.run(600)
    counted, comparison = sim.statistics(), report.comparisons[0]
    deaths = counted["species"]["rabbit"]["deaths"]
    expected = {
        "population": np.mean(counted["history"]["populations"]["rabbit"]),
        "deaths_by_predation": deaths["predation"] / sum(deaths.values()),
        "time_to_extinction": 600,
    }
    assert {score: comparison.samples("fsm", score)[0, 1] for score in expected} == pytest.approx(
        expected
    )
    report.save(tmp_path)
    stored = json.loads((tmp_path / "report.json").read_text())["comparisons"][0]["scores"]
    assert (
        stored["random"]["population"]["ratio"]["mean"]
        == comparison.ratio("random", "population").mean
    )
    assert len(Image.open(tmp_path / "plot-1.png").getcolors(10**6)) > 50
    assert "population ÷ fsm" in str(report)


def test_extinction_is_a_result():
    report = ecogym.evaluate("fsm", on=DOOMED, seeds=2, duration=120)
    scores = report.as_dict()["comparisons"][0]["scores"]["fsm"]
    assert [scores[it]["mean"] for it in ("survived", "time_to_extinction", "life_span")] == [
        0,
        60,
        None,
    ]
    assert "n/a" in str(report)


@pytest.mark.slow
def test_invasion_has_a_control_that_is_not_decided_by_decider():
    larger = ecogym.Scenario.load("meadow").scaled(area=0.25)
    report = ecogym.evaluate(always("wander"), "fsm", larger, seeds=6, duration=420, invasion=True)
    assert report.scores["always wander"]["final_share"].high < 0.02
    control = report.scores["fsm"]["final_share"]
    assert 0.3 < control.low < control.high < 0.7


@pytest.mark.parametrize(("share", "title"), [(True, "Half of"), (np.float32(0.25), "25% of")])
def test_an_invader_and_its_control_start_from_the_share_that_was_asked_for(share, title):
    report = ecogym.evaluate("random", "fsm", SMALL_MEADOW, seeds=1, duration=1, invasion=share)
    [comparison], founders = report.comparisons, SMALL_MEADOW.species["rabbit"].count
    assert comparison.title.startswith(f"{title} rabbit against fsm")
    starts = {it: curve["mean"][0] for it, curve in comparison.curves["share of rabbit"].items()}
    expected = pytest.approx(0.5 if share is True else share, abs=0.51 / founders)
    assert starts == {"random": expected, "fsm": expected}


def test_the_command_takes_an_invaders_share(ecogym_says):
    said = ecogym_says("evaluate random --invasion-share 0.1 --seeds 1 --duration 1")
    assert said.startswith("10% of rabbit against fsm in meadow")
    assert "above 0 and below 1" in ecogym_says("evaluate fsm --invasion-share 0", status=2)


def test_cross_play_transfer_and_pooled_training_runs():
    hilly = SMALL_MEADOW.changed(terrain={"height_multiplier": 35})
    report = ecogym.evaluate(
        {"pooled": ["fsm", "random"]},
        on=[SMALL_MEADOW, hilly],
        seeds=2,
        duration=120,
        deciders={"wolf": ["fsm", always("wander")]},
    )
    assert len(report.comparisons) == 4
    for comparison, harmless in zip(report.comparisons, [False, True] * 2, strict=True):
        pooled = comparison.samples("pooled", "deaths_by_predation")
        np.testing.assert_array_equal(pooled[:1], comparison.samples("fsm", "deaths_by_predation"))
        assert (np.nansum(pooled) == 0) == harmless == ("always wander" in comparison.title)


@pytest.mark.slow
def test_workers_give_the_same_report():
    reports = [
        ecogym.evaluate("random", on=SMALL_MEADOW, seeds=2, duration=60, workers=n) for n in (1, 2)
    ]
    assert reports[0].as_dict() == reports[1].as_dict()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"on": "medow"}, "Did you mean 'meadow'"),
        ({"seeds": 0}, "seeds must be a whole number from 1"),
        ({"on": "RabbitPriority-v0", "invasion": True}, "invasion is for scenarios"),
        *(({"invasion": it}, "above 0 and below 1") for it in (0, 1.0, 10, -0.1, np.nan, "0.1")),
        ({"invasion": 1e-5}, "is 0 of the .* founders of rabbit in meadow"),
        ({"invasion": 0.99999}, "needs some on each side"),
        ({"on": "EcosystemPriority-v0"}, "name its scenario"),
        ({"deciders": {"rabbit": "fsm"}}, "under evaluation"),
    ],
)
def test_mistakes_are_explained(arguments, message):
    with pytest.raises(ecogym.EcogymError, match=message):
        ecogym.evaluate("fsm", **arguments)


def test_a_run_shorter_than_a_census_is_counted_at_its_end():
    scores = ecogym.evaluate("fsm", on=DOOMED, seeds=1, duration=10).scores["fsm"]
    assert (scores["population"].mean, scores["time_to_extinction"].mean) == (12, 10)


def test_an_arenas_time_limit_is_honoured():
    report = ecogym.evaluate(
        "fsm", on="RabbitPriority-v0", seeds=3, options={"max_episode_steps": 50}
    )
    assert report.scores["fsm"]["episode_length"] == (25, 25, 25)


@pytest.mark.slow
def test_workers_give_the_same_report_for_a_notebooks_function_a_lambda_and_a_closure():
    cell = {"__name__": "__main__"}
    exec("import numpy as np\ndef last(seen): return np.full(len(seen), 3)", cell)
    policies = {
        "cell": cell["last"],
        "lambda": lambda seen: np.ones(len(seen), int),
        "closure": always("food"),
    }
    one, two = (
        ecogym.evaluate(policies, on=SMALL_MEADOW, seeds=2, duration=60, workers=n) for n in (1, 2)
    )
    assert one.as_dict() == two.as_dict()


def test_a_policy_drives_the_species_that_it_was_trained_as():
    def table(policy, **options):
        return str(ecogym.evaluate(policy, on=SMALL_MEADOW, seeds=1, duration=2, **options))

    assert "Driving wolf" in table("wolf-rich")
    assert "Driving rabbit" in table("wolf-rich", species="rabbit")
    assert "Driving rabbit" in table("wolf-rich", deciders={"wolf": "fsm"})
    assert "Driving rabbit" in table(["wolf-rich", "rabbit-priority"])
    assert "≥ 2.00" in table("random")


def test_runs_under_the_baselines_label_are_not_lost():
    report = ecogym.evaluate({"x": ["fsm", "random"]}, {"x": "fsm"}, "RabbitPriority-v0", 2)
    assert list(report.as_dict()["comparisons"][0]["scores"]) == ["x (candidate)", "x"]


class Counting(ecogym.Policy):
    """Counts its decisions in each animal's memory."""

    memory_size, most = 1, 0

    def decide_with_memory(self, observations, masks, noise, memory):
        memory += 1
        self.most = max(self.most, memory.max())
        return np.zeros((len(observations), len(self.layout.actions)))


@pytest.mark.parametrize("env_id", ["RabbitSteering-v0", "AntForage-v0", "CreatureRun-v0"])
@pytest.mark.parametrize("use", ["evaluate", "film"])
def test_a_policy_remembers_through_an_episode_and_no_longer(env_id, use, tmp_path):
    if env_id.startswith("Creature"):
        pytest.importorskip("pybullet")
    with ecogym.make(env_id) as env:
        policy, options = Counting("counting", env.layout), {"max_episode_steps": 3}
    if use == "film":
        ecogym.film(policy, tmp_path / "a.gif", env_id, options=options, episodes=2, every=3)
    else:
        ecogym.evaluate(policy, [], env_id, 2, options=options)
    assert policy.most == 3
