import numpy as np
import pytest

import ecogym
from ecogym.ant.scripted import ScriptedAnt
from ecogym.ant.settings import Habitat
from ecogym.evaluation.trials import AntTrial, EpisodeTrial


@pytest.mark.slow
def test_the_shipped_ant_eats_mates_and_carries_food_home_on_unseen_worlds():
    report = ecogym.evaluate(["ant", "random"], on="AntForage-v0", seeds=100)
    assert report.comparisons[0].baseline == "scripted-ant"
    for policy in ("ant", "scripted-ant"):
        for score in ("return", "meals", "matings", "deliveries"):
            assert report.scores[policy][score].low > max(report.scores["random"][score].high, 2)


def test_the_shipped_ant_has_the_scores_on_its_card():
    policy = ecogym.load_policy("ant")
    (on_card,) = policy.card["scores"].values()
    found = ecogym.evaluate(policy, [], on="AntForage-v0").scores["ant"]
    assert {score: it._asdict() for score, it in found.items()} == on_card


@pytest.mark.parametrize("policy", [ScriptedAnt(), "ant"], ids=["scripted", "evolved"])
def test_lives_played_at_once_score_as_they_do_through_the_env(policy):
    policy, seeds = ecogym.load_policy(policy), (5, 1, 9)
    one_by_one = EpisodeTrial(policy, seeds, "AntForage-v0", {"steps": 150}).run()
    assert AntTrial(policy, seeds, Habitat(steps=150)).run() == one_by_one


def test_evaluation_takes_the_envs_arguments():
    options = {"food": 0, "max_episode_steps": 20}
    scores = ecogym.evaluate("ant", [], "AntForage-v0", 30, options=options).scores["ant"]
    assert scores["meals"].high == scores["deliveries"].high == 0
    assert 10 < scores["explored"].mean <= 20


def test_the_scripted_ant_follows_its_rules():
    situations = {
        (0.2, 0.8, 0, 0, 1, 1, 1): -1,  # food is wanted more, and is on the left
        (0.8, 0.2, 0, 0, 1, 0, 1): 1,  # a mate is, on the right
        (0, 0, 1, 0.5, 0.5, 0, 1): -1,  # home is on the left
        (0.1, 0.1, 0, 0.5, 0.5, 1, 1): 0,  # nothing is in sight
    }
    assert ScriptedAnt().act(list(situations)).tolist() == [[it, 1] for it in situations.values()]
    barred = np.tile([0, 0, 1, 0.5, 0.5, 0.5, 0], (100, 1))
    assert set(ScriptedAnt().act(barred)[:, 0]) == {-1, 1}
