import numpy as np
import pytest

import ecogym
from ecogym.ant.brain import Perceptron
from ecogym.deciders.layouts import STEERING_RICH
from ecogym.envs.registry import SINGLE_AGENT
from ecogym.evaluation.trials import ArenaTrial
from ecogym.training.evolution import ArenaLives, PolicySearch, _think
from ecogym.training.recipe import Recipe
from ecogym.training.run import train

TINY = {
    "trainer": "evolution",
    "evolution": {"population": 6, "runs": 2, "final_runs": 2},
    "options": {"max_episode_steps": 30},
}


def test_a_row_at_a_time_gives_the_policys_outputs_to_the_last_bit():
    brain, rng = Perceptron(STEERING_RICH, [13, 6]), np.random.default_rng(0)
    weights = rng.normal(size=(2, brain.length)).astype(np.float32)
    seen = rng.random((40, len(STEERING_RICH.observations)), np.float32)
    outputs = np.zeros((40, 2), np.float32)
    _think(
        (brain.shapes, brain.parameters(weights), brain.workspace()), np.arange(40), seen, outputs
    )
    for row, own in zip(weights, (slice(20), slice(20, 40)), strict=True):
        assert brain.policy("it", row).outputs(seen[own]).tolist() == outputs[own].tolist()


@pytest.mark.parametrize("env_id", ["RabbitPriority-v0", "RabbitSteering-v0"])
def test_fitness_is_what_the_saved_policy_earns(env_id):
    options = SINGLE_AGENT[env_id].options | {"arena": "wild", "max_episode_steps": 150}
    brain, seeds = Perceptron(ecogym.make(env_id).layout, [4]), (3, 8, 1)
    weights = np.random.default_rng(0).normal(size=(4, brain.length)).astype(np.float32)
    returns, steps = ArenaLives(options, brain)(np.array(seeds), weights)
    trials = [ArenaTrial(brain.policy("it", row), seeds, options).run() for row in weights]
    assert returns.tolist() == [[it.scores["return"] for it in trial] for trial in trials]
    seconds = sum(it.scores["episode_length"] for trial in trials for it in trial)
    assert steps * ecogym.Scenario.load("wildwood").tick == pytest.approx(seconds)


@pytest.mark.slow
def test_an_evolved_rabbit_beats_random_and_lives_in_the_meadow(tmp_path):
    evolution = {"population": 25, "runs": 4, "final_runs": 16}
    path = train(
        "RabbitPriority-v0", tmp_path, trainer="evolution", steps=600_000, evolution=evolution
    )
    scores = ecogym.evaluate(path, "random", "RabbitPriority-v0", 200).scores
    assert scores["trained"]["success"].low > scores["random"]["success"].high
    simulation = ecogym.Simulation("meadow", deciders={"rabbit": path})
    simulation.run(5)
    assert "trained" in simulation.animals()["decider"]


def test_a_resumed_run_is_the_unbroken_one(tmp_path):
    whole = ecogym.load_policy(train("RabbitSteering-v0", tmp_path / "a", steps=3000, **TINY))
    early = ecogym.load_policy(train("RabbitSteering-v0", tmp_path / "b", steps=1000, **TINY))
    resumed = ecogym.load_policy(
        train("RabbitSteering-v0", tmp_path / "b", steps=3000, resume=True)
    )
    assert resumed._is_like(whole)
    assert 1000 <= early.card["steps"] < 3000 <= whole.card["steps"] < 3000 + 12 * 2 * 30
    assert "algorithm" not in whole.card["recipe"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "spread", [{"workers": 2}, pytest.param({"ray": "local"}, marks=pytest.mark.ray)], ids=str
)
def test_workers_and_ray_change_nothing(spread, tmp_path, monkeypatch):
    alone = train("RabbitPriority-v0", tmp_path / "a", steps=1000, **TINY)
    monkeypatch.setattr("ecogym.evolution.programming.GENOMES_A_JOB", 5)
    shared = train("RabbitPriority-v0", tmp_path / "b", steps=1000, **TINY, **spread)
    assert ecogym.load_policy(shared)._is_like(ecogym.load_policy(alone))
    assert len({(it.parent / "history.csv").read_text() for it in (alone, shared)}) == 1


def test_ctrl_c_leaves_the_best_policy_so_far_and_a_log(tmp_path, monkeypatch):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    score = PolicySearch.score

    def interrupted(search, genomes, generation, mapper):
        if generation == 2:
            raise KeyboardInterrupt
        return score(search, genomes, generation, mapper)

    monkeypatch.setattr(PolicySearch, "score", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train("RabbitPriority-v0", tmp_path / "a", **TINY)
    kept = ecogym.load_policy(tmp_path / "a")
    short = train("RabbitPriority-v0", tmp_path / "b", steps=kept.card["steps"], **TINY)
    np.testing.assert_equal(kept._contents(), ecogym.load_policy(short)._contents())
    logged = events.EventAccumulator(str(tmp_path / "a" / "tensorboard")).Reload()
    assert [point.step for point in logged.Scalars("evolution/mean")] == [1, 2]


def test_the_trainer_chooses_the_default_recipe():
    plain, evolving = (Recipe.load("RabbitPriority-v0", trainer=it) for it in ("sb3", " Evolution"))
    assert (plain, plain.evolution) == (Recipe.load("RabbitPriority-v0"), None)
    assert (evolving.hidden, evolving.steps > plain.steps) == ([12], True)
    assert Recipe.load("AntForage-v0", trainer="evolution").steps == Recipe.load("ant").steps


@pytest.mark.parametrize(
    ("env_id", "changes", "message"),
    [
        ("EcosystemPriority-v0", {}, "use sb3 or rllib"),
        ("CreatureRun-v0", {}, "use sb3 or rllib"),
        ("RabbitPriority-v0", {"algorithm": "dqn"}, "takes no algorithm"),
        ("RabbitPriority-v0", {"curriculum": {"end": "wild"}}, "curriculum"),
        ("RabbitPriority-v0", {"evolution": {"populaton": 5}}, "Did you mean 'population'"),
        ("RabbitPriority-v0", {"options": {"arena": "tame"}}, "Unknown arena"),
        ("RabbitPriority-v0", {"workers": 0}, "workers"),
        ("RabbitPriority-v0", {"trainer": "sb3", "workers": 2}, "is for --trainer evolution"),
        ("AntForage-v0", {"options": {"arena": "wild"}}, "Unknown key 'arena'"),
    ],
)
def test_what_cannot_be_evolved_is_refused_before_anything_is_written(
    env_id, changes, message, tmp_path
):
    with pytest.raises(ecogym.EcogymError, match=message):
        train(env_id, tmp_path, **{"trainer": "evolution"} | changes)
    assert not list(tmp_path.iterdir())
