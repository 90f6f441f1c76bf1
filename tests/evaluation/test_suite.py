"""Evaluation on the suite's tasks. Their arithmetic is tested on made-up scores, and the rest on
episodes that are cut short."""

import functools
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence
from scipy import stats

import ecogym
from ecogym.deciders.network import Layer, NetworkPolicy
from ecogym.evaluation.estimates import Scale, estimate, interquartile_mean, normalised
from ecogym.evaluation.suite import entrants, filming, held_out, plan
from ecogym.seeds import evaluation_seed
from ecogym.suite import SUITE, SUITE_NAMES
from ecogym.tasks.suite import playing
from ecogym.tasks.suite.task import task_of

TICKS = 20
VARIED = next(it for it in SUITE if len(task_of(it).held_out) > 1)
NARROWED = next(it for it in SUITE if task_of(it).layout() != task_of(it).layout(control=True))


@functools.cache
def brief(env_id):
    task = task_of(env_id)
    scenario = task.scenario.model_copy(update={"duration": TICKS * task.scenario.tick})
    return task.model_copy(update={"scenario": scenario})


@pytest.fixture(autouse=True)
def brief_tasks_in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(held_out, "task_of", brief)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def played(monkeypatch):
    """In place of playing, a policy scores so far from random to the script as its card's "skill".
    Worlds differ, and so do settings. Gives the calls."""
    calls = []

    def play(task, policy, seeds, ranges):
        calls.append((task.id, policy.name, list(seeds), ranges))
        skill = {task.script: 1, "random": 0}.get(policy.name, policy.card.get("skill"))
        setting = [task.ranges_in(it) for it in task.held_out].index(ranges)
        luck = np.array([np.random.default_rng(it).random() for it in seeds])
        return 5 * luck - 7 * setting + skill * (10 + 30 * setting)

    monkeypatch.setattr(playing, "play", play)
    return calls


def learner(env_id, skill=0.5, control=False, name="mine"):
    layout = task_of(env_id).layout(control)
    weights = np.random.default_rng(0).normal(size=(len(layout.observations), len(layout.actions)))
    layers = [Layer(weights, np.zeros(len(layout.actions)), "linear")]
    return NetworkPolicy(name, layout, layers, card={"task": env_id, "skill": skill})


def fill(folder, ids=SUITE, runs=1):
    """Run r of task t has the skill t / 4 + r / 100."""
    for env_id in ids:
        for run in range(runs):
            policy = learner(env_id, SUITE.index(env_id) / 4 + run / 100)
            policy.save(f"{folder}/{SUITE_NAMES[env_id]}-{run}.safetensors")


def test_scores_are_those_of_the_held_out_worlds_in_their_settings():
    task, policy = brief(VARIED), learner(VARIED)
    settings = list(task.held_out)
    report = ecogym.evaluate(policy, on=VARIED, seeds=len(settings) + 1, first_seed=1)
    expected = [
        playing.play(
            task, policy, [evaluation_seed(n)], task.ranges_in(settings[n % len(settings)])
        )
        for n in range(1, len(settings) + 2)
    ]
    assert list(report.scores) == ["mine", task.script, "random"]
    assert len(np.unique(expected)) > 1
    np.testing.assert_array_equal(
        report.comparisons[0].samples("mine", task.score.name), np.transpose(expected)
    )


def test_scores_are_normalised_in_all_and_in_each_setting(played):
    task = task_of(VARIED)
    report = ecogym.evaluate(learner(VARIED, 1.25), against=task.script, on=VARIED.lower())
    names = ["normalised", *(f"normalised_{it.replace(' ', '_')}" for it in task.held_out)]
    assert report.seeds == [evaluation_seed(it) for it in range(256)]
    assert list(report.scores["mine"]) == [names[0], task.score.name, *names[1:]]
    for name in names:
        for label, skill in {"mine": 1.25, task.script: 1, "random": 0}.items():
            assert report.scores[label][name] == pytest.approx([skill] * 3)
        assert np.nanmean(report.comparisons[0].samples("mine", name)) == pytest.approx(1.25)
    assert sum(len(seeds) for _, _, seeds, _ in played) == 3 * 256


def test_batches_and_the_first_seed_change_no_world(played, monkeypatch):
    def scores(**worlds):
        [comparison] = ecogym.evaluate(learner(VARIED), on=VARIED, **worlds).comparisons
        return comparison.samples("mine", task_of(VARIED).score.name)

    whole = scores(seeds=30)
    monkeypatch.setattr(plan, "WORLDS_PER_TRIAL", 2)
    np.testing.assert_array_equal(scores(seeds=27, first_seed=3), whole[:, 3:])


def test_the_anchors_stay_when_there_is_another_baseline(played):
    rival = learner(NARROWED, 0.5, control=True, name="rival")
    report = ecogym.evaluate(learner(NARROWED, 1.5), rival, NARROWED, 16)
    [comparison] = report.comparisons
    assert list(report.scores) == ["mine", "rival", task_of(NARROWED).script, "random"]
    assert comparison.difference("mine", "normalised") == pytest.approx((1, 1, 1))
    assert comparison.ratio("mine", "normalised") == pytest.approx((3, 3, 3))
    assert re.search(r"normalised − rival +1\.00", str(report))


def test_a_policy_under_an_anchors_label_does_not_become_the_anchor(played):
    scores = ecogym.evaluate({"random": learner("Hunt-v0", 2)}, on="Hunt-v0", seeds=8).scores
    means = {label: it["normalised"].mean for label, it in scores.items()}
    assert means == pytest.approx({"random (candidate)": 2, "hunt-script": 1, "random": 0})


def test_an_interval_takes_in_the_anchors_uncertainty_and_that_of_the_runs():
    noise = np.random.default_rng(0).normal(size=(2, 1, 400))
    steady, scale = np.full((1, 400), 5.0), Scale(noise[0], 10 + noise[1])
    assert np.ptp(estimate(scale.of(steady))) < 1e-9
    mean, low, high = normalised(steady, scale)
    error = math.hypot(0.5, 0.5) / 10 / math.sqrt(400)  # by the delta method
    assert (mean - low, high - mean) == pytest.approx([1.96 * error] * 2, rel=0.15)
    runs = normalised(np.vstack([steady - 2, steady, steady + 2]), scale)
    assert (runs.mean, runs.low < 0.38, runs.high > 0.62) == (pytest.approx(mean), True, True)


def test_a_script_whose_lead_is_in_doubt_gives_a_mean_and_no_interval():
    zero, one = np.zeros((1, 4)), np.array([[3.0, -2, 2, -1]])
    found = normalised(np.ones((1, 4)), Scale(zero, one))
    assert found == pytest.approx((2, math.nan, math.nan), nan_ok=True)


def test_a_tie_is_no_lead_whatever_the_rounding():
    scale = Scale(np.array([[0.3, 0.0]]), np.array([[0.1, 0.2]]))
    assert scale.one.mean() > scale.zero.mean()
    assert math.isnan(normalised(scale.one, scale).mean)
    assert np.isnan(scale.of(scale.one)).all()


def test_the_interquartile_mean_resamples_runs_within_each_task():
    scale = Scale(np.zeros((1, 5)), np.ones((1, 5)))

    def of(matrix):
        return interquartile_mean([(np.tile(it[:, None], 5), scale) for it in matrix.T])

    tasks_differ = np.tile([0.0, 1, 2, 50], (3, 1))
    assert of(tasks_differ) == pytest.approx((1.5, 1.5, 1.5))
    matrix = np.random.default_rng(1).normal(size=(10, 8))
    expected = stats.bootstrap(
        list(matrix.T),
        lambda *tasks, axis: stats.trim_mean(np.concatenate(tasks, axis), 0.25, axis),
        method="percentile",
        rng=0,
    )
    assert of(matrix).mean == pytest.approx(stats.trim_mean(matrix, 0.25, axis=None))
    assert of(matrix)[1:] == pytest.approx(tuple(expected.confidence_interval), abs=0.02)


@pytest.mark.parametrize("seeds", [1, 3])
def test_a_script_that_ties_with_random_gives_no_scale_and_no_crash(monkeypatch, seeds):
    monkeypatch.setattr(playing, "play", lambda task, policy, seeds, ranges: np.ones(len(seeds)))
    report = ecogym.evaluate("script", on=[VARIED, "Forage-v0"], seeds=seeds)
    assert math.isnan(report.scores["script"]["normalised"].mean)
    assert re.search(r"Try more seeds.*IQM +n/a", str(report), re.S)
    report.save("out")
    stored = json.loads(Path("out/report.json").read_text())["suite"]
    assert stored["matrices"]["script"] == [[None, None]]


@pytest.mark.slow
def test_the_command_scores_a_folder_on_the_suite(played, ecogym_says):
    fill("runs/ppo", runs=3)
    said = ecogym_says("evaluate runs/ppo file=script --on suite --seeds 16 --out report")
    expected = np.arange(8) / 4 + np.arange(3)[:, None] / 100
    iqm = stats.trim_mean(expected, 0.25, axis=None)
    board = said.split("\n\n")[-2].splitlines()[1:]
    assert board[0].split() == ["runs/ppo", "file", "script", "random"]
    assert [it.split()[0] for it in board[1:]] == [*SUITE, "IQM"]
    assert re.match(r"Hunt-v0 +0\.51 \[0\.50, 0\.52\]", board[3])
    stored = json.loads(Path("report/report.json").read_text())["suite"]
    assert stored["tasks"] == list(SUITE)
    found = stored["scoreboard"]["runs/ppo"]["IQM"]
    assert found["low"] < found["mean"] == pytest.approx(iqm)
    with np.load("report/matrices.npz") as matrices:
        assert {name: it.tolist() for name, it in matrices.items()} == stored["matrices"]
        np.testing.assert_allclose(matrices["runs/ppo"], expected, atol=1e-12)
        np.testing.assert_allclose(matrices["file"], np.ones((1, 8)))
    assert len(Image.open("report/scoreboard.png").getcolors(10**6)) > 50


def test_a_folders_runs_are_found_under_each_of_their_names(played):
    names = {
        "Hunt-v0": ["hunt.safetensors", "Hunt-2/policy.safetensors", "HUNT-10.safetensors"],
        "PackHunt-v0": [
            "pack-hunt/policy.safetensors",
            "pack-hunt-a.safetensors",
            "packhunt-V0.safetensors",
        ],
    }
    for env_id, files in names.items():
        for number, name in enumerate(files):
            learner(env_id, number).save(f"runs/{name}")
    learner("Forage-v0").save("runs/hunter.safetensors")
    Path("runs/hunt-notes.txt").write_text("not a policy")
    report = ecogym.evaluate(Path("runs"), on=list(names), seeds=8)
    np.testing.assert_allclose(report.score_matrices()["runs"], [[0, 0], [1, 1], [2, 2]], atol=1e-9)
    one_run = ecogym.evaluate("runs/Hunt-2", on="Hunt-v0", seeds=8)
    assert one_run.scores["mine"]["normalised"].mean == pytest.approx(1)


def test_the_shipped_folders_are_entrants(played, monkeypatch):
    monkeypatch.setattr(entrants, "suite_folders", lambda: {"learned": Path("shipped")})
    fill("shipped", ["Hunt-v0"], runs=2)
    report = ecogym.evaluate("Learned", on="Hunt-v0", seeds=8)
    assert report.scoreboard["learned"]["Hunt-v0"].mean == pytest.approx(0.505)


def test_a_dict_is_an_entrant_and_unequal_runs_weigh_no_task_more(played):
    hunters = [learner("Hunt-v0", it) for it in (1, 2, 6)]
    given = {"Forage-v0": learner("Forage-v0", 0.5), "hunt-v0": hunters}
    report = ecogym.evaluate({"ppo": given}, on=["Forage-v0", "Hunt-v0", "Forage-v0"], seeds=8)
    means = {row: it.mean for row, it in report.scoreboard["ppo"].items()}
    assert means == pytest.approx({"Forage-v0": 0.5, "Hunt-v0": 3, "IQM": 0.75})
    np.testing.assert_allclose(report.score_matrices()["ppo"], [[0.5, 1]])
    assert "up to 3 training runs of a task, but 1 of Forage-v0" in str(report)
    alone = ecogym.evaluate(given, on="Hunt-v0", seeds=8)
    assert alone.scores["entrant"]["normalised"].mean == pytest.approx(3)


def test_a_folder_that_lacks_tasks_or_holds_a_wrong_layout_plays_nothing(played, ecogym_says):
    fill("runs", [it for it in SUITE if it not in ("Hunt-v0", "Alarm-v0")])
    said = ecogym_says("evaluate script runs --on suite --out report", status=2)
    assert "runs has no policy for Hunt-v0, Alarm-v0." in said
    assert "NAME-*/policy.safetensors, where NAME is the id or hunt, alarm." in said
    fill("runs", ["Hunt-v0"])
    (wrong := ecogym.load_policy("rabbit-priority")).save("runs/alarm.safetensors")
    said = ecogym_says("evaluate runs --on suite --out report", status=2)
    assert (
        f"'rabbit-priority' in runs/alarm.safetensors has the layout {wrong.layout}, but Alarm-v0 "
        f"has {task_of('Alarm-v0').layout()}"
    ) in said
    assert (played, Path("report").exists()) == ([], False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"policies": "forage-script", "on": "suite"}, "forage-script is one policy"),
        ({"policies": {"Forage-v0": "script"}, "on": "suite"}, "has none for Evade-v0, Hunt-v0"),
        ({"policies": {"Hunt-v0": "script", "Evade": "x"}, "on": "suite"}, "mean 'Evade-v0'"),
        ({"policies": "lerned"}, "Did you mean 'learned'"),
        ({"policies": "runs/none", "on": "suite"}, "no policy or folder at runs/none"),
        ({"policies": {"a": []}}, "at least one policy"),
        ({"against": "fsm"}, "'fsm' has the layout priority-classic .* but Forage-v0 has"),
        ({"on": "suit"}, "Did you mean 'suite'"),
        ({"options": {"control": True}}, "options would change Forage-v0"),
        ({"species": "wolf", "duration": 0}, "species and duration would change"),
        ({"invasion": True, "on": "suite"}, "invasion would change the suite"),
        ({"deciders": {"wolf": "fsm"}}, "deciders would change"),
        ({"mechanisms": [ecogym.Mechanism()]}, "mechanisms would change"),
    ],
)
def test_mistakes_are_explained(played, arguments, message):
    with pytest.raises(ecogym.EcogymError, match=message):
        ecogym.evaluate(**{"policies": "script", "on": "Forage-v0"} | arguments)
    assert not played


def test_a_task_may_stand_beside_another_place(played):
    report = ecogym.evaluate("random", on=["RabbitPriority-v0", "Hunt-v0"], seeds=2)
    assert [it.baseline for it in report.comparisons] == ["fsm", "hunt-script"]
    assert report.score_matrices()["random"].tolist() == [[0]]
    without = ecogym.Report(report.comparisons[:1], report.seeds)
    assert (without.scoreboard, "suite" in without.as_dict()) == ({}, False)
    with pytest.raises(ecogym.EcogymError, match="Only the tasks of the suite"):
        without.score_matrices()


@pytest.mark.slow
def test_workers_give_the_same_report_of_the_whole_suite():
    entrant = {it: learner(it) for it in SUITE}
    one, two = (ecogym.evaluate(entrant, on="suite", seeds=2, workers=n) for n in (1, 2))
    assert one.as_dict() == two.as_dict()


def frames_in(path):
    with Image.open(path) as gif:
        return [np.asarray(it.convert("RGB")) for it in ImageSequence.Iterator(gif)]


def watcher(seen):
    """A policy that notes what it observes."""
    return lambda batch: seen.append(batch.copy()) or np.ones(len(batch), int)


def test_a_film_shows_the_episode_of_an_evaluations_row():
    evaluated, filmed = [], []
    report = ecogym.evaluate(watcher(evaluated), on=VARIED, seeds=1, first_seed=3)
    ecogym.film(watcher(filmed), "row.gif", VARIED, seed=report.seeds[0], size=64, every=8)
    np.testing.assert_array_equal(filmed, evaluated)
    assert len(frames_in("row.gif")) == 4  # at ticks 0, 8, 16 and 20
    ecogym.film(watcher([]), "number.gif", VARIED, seed=3, size=64, every=8)
    assert Path("number.gif").read_bytes() == Path("row.gif").read_bytes()


def test_a_film_marks_deaths_and_follows_newcomers_as_the_score_does():
    task = brief("Forage-v0")
    starving = task.scenario.changed(species={task.species: {"resting_cost": 20}})
    task = task.model_copy(update={"scenario": starving})
    seen = []
    policy = ecogym.load_policy(watcher(seen), task.layout())
    frames = list(filming.task_frames(task, policy, 0, math.inf, 200, TICKS, False))
    crosses = [(it[:200] == (232, 0, 28)).all(axis=2).sum() for it in frames]
    assert crosses[0] == 0 < crosses[1]
    playing.play(task, policy, [evaluation_seed(0)], task.ranges_in(next(iter(task.held_out))))
    np.testing.assert_array_equal(seen[:TICKS], seen[TICKS:])


@pytest.mark.parametrize("policy", ["hunt-script", "runs/hunt-0.safetensors"])
def test_the_command_films_a_policy_on_its_own_task(ecogym_says, policy):
    fill("runs", ["Hunt-v0"])
    entrant, small = "runs" if "/" in policy else "script", "--duration 2 --size 96"
    ecogym_says(f"film {policy} {small} --out home.gif")
    ecogym_says(f"film {entrant} {small} --on Hunt-v0 --out named.gif")
    assert Path("home.gif").read_bytes() == Path("named.gif").read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("script --on suite", "Name one of Forage-v0"),
        ("fsm --on Hunt-v0", "but Hunt-v0 has"),
        ("hunt-script --decider rabbit=fsm", "deciders would change Hunt-v0"),
        ("hunt-script --set duration=3", "options would change Hunt-v0"),
    ],
)
def test_a_films_mistakes_are_explained(ecogym_says, line, message):
    assert message in ecogym_says(f"film {line} --out a.gif", status=2)
    assert not list(Path().iterdir())


def test_a_folder_pools_only_runs_that_belong_together(played):
    learner("Forage-v0", 0.5).save("runs/forage-0.safetensors")
    learner("Forage-v0", 0.75).save("runs/forage_1.safetensors")
    assert "The 2 runs of runs score 0.50, 0.75." in str(ecogym.evaluate("runs", on="Forage-v0"))
    learner("Forage-v0", control=True).save("runs/forage-control.safetensors")
    with pytest.raises(
        ecogym.EcogymError, match=r"forage-control.safetensors.* runs of one learner"
    ):
        ecogym.evaluate("runs", on="Forage-v0")
    learner("Shift-v0").save("runs/evade-0.safetensors")  # which has the layout of Evade's control
    with pytest.raises(ecogym.EcogymError, match="a run of Evade-v0, but was trained on Shift-v0"):
        ecogym.evaluate("runs", on="Evade-v0")
