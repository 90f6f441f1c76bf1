import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import ecogym
from ecogym.ant.brain import Perceptron
from ecogym.ant.layout import ANT
from ecogym.ant.lives import AntLives
from ecogym.ant.playing import play
from ecogym.ant.search import GENERATIONS, AntSearch
from ecogym.ant.settings import Habitat
from ecogym.cli import app
from ecogym.evolution.loop import evolve
from ecogym.training.recipe import Recipe
from ecogym.training.run import train

SMALL = {"population": 30, "final_runs": 5, "world": {"steps": 10}}


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def assert_same(one, other):
    assert one.history == other.history
    assert np.array_equal(one.population.genomes, other.population.genomes)


def assert_holds(path, policy):
    np.testing.assert_equal(ecogym.load_policy(path)._contents(), policy._contents())


def test_the_network_is_the_papers_7_12_2_of_sigmoids():
    brain, rng = Perceptron(ANT, [12]), np.random.default_rng(0)
    weights, inputs = rng.normal(size=122).astype(np.float32), rng.random((50, 7))
    values = inputs
    for layer in (weights[:96].reshape(12, 8), weights[96:].reshape(2, 13)):
        values = 1 / (1 + np.exp(-values @ layer[:, 1:].T - layer[:, 0]))
    assert brain.policy("ant", weights).act(inputs) == pytest.approx(2 * values - 1, abs=1e-5)


@pytest.mark.parametrize("hidden", [[12], [], [5, 9]])
def test_a_compiled_life_is_the_life_through_the_env(hidden):
    brain, options = Perceptron(ANT, hidden), {"size": 16, "obstacles": 9, "steps": 120}
    weights = 3 * np.random.default_rng(0).normal(size=(8, brain.length)).astype(np.float32)
    returns, steps = AntLives(Habitat(**options), brain)(np.array([4, 2**52]), weights)
    env = ecogym.make("AntForage-v0", **options)
    for row, expected in zip(weights, returns, strict=True):
        policy = brain.policy("ant", row)
        for seed, total in zip([4, 2**52], expected, strict=True):
            observation = env.reset(seed=seed)[0]
            for _ in range(120):
                observation, reward, *_ = env.step(policy.act([observation])[0])
                total -= reward
            assert total == 0
    assert steps == 8 * 2 * 120
    assert len(np.unique(returns)) > 4


def test_the_defaults_are_the_papers_and_the_recipe_has_the_same():
    settings, recipe = AntSearch().settings(), Recipe.load("ant")
    assert [settings[key] for key in ("population", "runs", "opponents")] == [150, 3, 15]
    assert (GENERATIONS, settings["world"]["steps"], settings["hidden"]) == (1000, 500, [12])
    assert (recipe.hidden, recipe.evolution, recipe.options) == ([12], None, {})
    assert recipe.steps == (2 * GENERATIONS - 1) * 150 * 3 * 500


def test_evolution_improves_the_ant_on_new_worlds():
    world = {"size": 20, "obstacles": 10, "food": 8, "mates": 4, "steps": 100}
    search = AntSearch(population=40, final_runs=20, world=world)
    early, late = (
        play(search.policy(evolve(search, generations)), search.habitat, range(200))[
            "return"
        ].mean()
        for generations in (1, 80)
    )
    assert late > max(2 * early, 300)


def test_workers_do_not_change_the_run_and_the_seed_does():
    alone = evolve(AntSearch(**SMALL), 3, seed=1)
    assert_same(alone, evolve(AntSearch(**SMALL), 3, seed=1, workers=2))
    assert alone.history != evolve(AntSearch(**SMALL), 3, seed=2).history


@pytest.mark.ray
def test_ray_does_not_change_the_run():
    assert_same(evolve(AntSearch(**SMALL), 2), evolve(AntSearch(**SMALL), 2, ray="local"))


def test_ctrl_c_keeps_the_best_and_resuming_is_exact(tmp_path):
    class Interrupted(AntSearch):
        def score(self, genomes, generation, mapper):
            if generation == 3:
                raise KeyboardInterrupt
            return super().score(genomes, generation, mapper)

    search = AntSearch(**SMALL)
    with pytest.raises(KeyboardInterrupt):
        evolve(Interrupted(**SMALL), 6, out=tmp_path)
    assert_holds(tmp_path, search.policy(evolve(search, 3)))
    assert_same(evolve(AntSearch(**SMALL), 6, out=tmp_path, resume=True), evolve(search, 6))


def test_the_command_leaves_its_results_and_resumes_without_being_told_again(tmp_path):
    (tmp_path / "more.toml").write_text("final_runs = 5\n[world]\nfood = 99\nsteps = 77")
    command = ["evolve", "ant", "--out", out := tmp_path / "run"]
    options = ["--population", 9, "--steps", 10, "--seed", 3, "--settings", tmp_path / "more.toml"]
    assert "deliveries" in run(*command, *options, "--generations", 2)
    assert json.loads(run(*command, "--resume", "--generations", 4, "--json"))["generations"] == 4
    search = AntSearch(population=9, final_runs=5, world={"food": 99, "steps": 10})
    assert_holds(out, search.policy(evolve(search, 4, seed=3)))
    assert ecogym.load_policy(out).card["seed"] == 3
    assert (out / "fitness.png").exists()
    with Image.open(out / "champion.gif") as film:
        assert film.n_frames == 10
    with pytest.raises(ecogym.EcogymError, match=r"world\.steps was 10 and is 20"):
        run(*command, "--resume", "--steps", 20)


def test_the_trainer_evolves_the_same_ant(tmp_path):
    search, evolution = AntSearch(**SMALL), {"population": 30, "final_runs": 5}
    path = train("ant", tmp_path, steps=5 * 30 * 3 * 10, evolution=evolution, options={"steps": 10})
    assert_holds(path, search.policy(evolve(search, 3)))


def test_an_empty_settings_file_is_refused(tmp_path):
    (empty := tmp_path / "more.toml").touch()
    with pytest.raises(ecogym.EcogymError, match=r"more\.toml holds no settings"):
        run("evolve", "ant", "--out", tmp_path / "run", "--settings", empty)
