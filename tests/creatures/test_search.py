import json
import threading

import pytest
from typer.testing import CliRunner

from ecogym.cli.evolve import evolve as command
from ecogym.creatures import CreatureSearch, live, load_genome, search
from ecogym.creatures.fitness import height
from ecogym.errors import EcogymError
from ecogym.evolution.loop import evolve

SMALL = {"population": 6, "seconds": 0.4}


def small_run(engine="pybullet", **where):
    outcome = evolve(CreatureSearch(fitness="height", engine=engine, **SMALL), 3, **where)
    return outcome.history, outcome.population.genomes


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.slow
def test_workers_change_nothing(engine):
    assert small_run(engine, workers=2) == small_run(engine)


@pytest.mark.ray
def test_ray_changes_nothing():
    pytest.importorskip("ray")
    assert small_run(ray="local") == small_run()


def test_the_command_resumes_exactly_and_leaves_its_results(tmp_path, engine):
    (tmp_path / "small.toml").write_text("Population = 6.0\nseconds = '0.4 s'")
    start = ["--settings", tmp_path / "small.toml", "--fitness", "Height", "--seed", 3]
    start += ["--engine", engine.title()]
    run("creatures", "--out", tmp_path / "run", *start, "--generations", 2)
    said = run("creatures", "--out", tmp_path / "run", "--resume", "--generations", 4, "--json")
    whole = evolve(CreatureSearch(fitness="height", engine=engine, **SMALL), 4, seed=3)
    assert load_genome(tmp_path / "run" / "champion.dna") == whole.best
    last_row = (tmp_path / "run" / "history.csv").read_text().splitlines()[-1]
    assert list(map(float, last_row.split(","))) == [4, *whole.history[-1].values()]
    assert json.loads(said)["score"] == height(live(whole.best, 0.4, engine=engine)) > 0
    other = "mujoco" if engine == "pybullet" else "pybullet"
    pytest.importorskip(other)
    with pytest.raises(EcogymError, match=f"engine was '{engine}' and is '{other}'"):
        run("creatures", "--out", tmp_path / "run", "--resume", "--engine", other)
    left = {path.name for path in (tmp_path / "run").iterdir()}
    assert {"champion-2.dna", "champion.gif", "fitness.png", "summary.json", "tensorboard"} <= left


def test_a_users_fitness_is_followed_but_never_taken_from_a_checkpoint(tmp_path):
    (tmp_path / "mine.py").write_text("def heavy(life):\n    return life.body.mass")
    options = ["--fitness", f"{tmp_path / 'mine.py'}:heavy", "--population", 8, "--seconds", 0.1]
    said = json.loads(
        run("creatures", "--out", tmp_path / "run", *options, "--generations", 5, "--json")
    )
    assert said["score"] == said["mass_kg"] > 2 * load_genome("block").parts[0].m
    with pytest.raises(EcogymError, match="Add --fitness"):
        run("creatures", "--out", tmp_path / "run", "--resume")


def test_a_score_that_needs_the_usual_time_step_wins_nothing(monkeypatch):
    worm, hopper, block = map(load_genome, ("worm", "hopper", "block"))
    scores = {
        worm: {60: 9, 90: 9, 180: 1},
        hopper: {60: 8, 90: 2, 180: 8},
        block: {60: 5, 90: 6, 180: 4},
    }
    monkeypatch.setattr(search, "run_life", lambda genome, _, rate, *__: scores[genome][rate])
    assert CreatureSearch(fitness=float).score([worm, hopper, block], 0, map).tolist() == [1, 2, 4]


def test_a_frozen_body_gets_a_better_brain():
    worm = load_genome("worm")
    outcome = evolve(CreatureSearch(worm, "height", freeze_body=True, **SMALL), 4)
    assert {(g.parts, g.joints) for g in outcome.population.genomes} == {(worm.parts, worm.joints)}
    assert outcome.best_fitness > height(live(worm, 0.4))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fitness": "jumping"}, "Did you mean 'jump'"),
        ({"fitness": "nowhere.py:score"}, "Cannot load"),
        ({"fitness": "math:score"}, "no function called 'score'"),
        ({"fitness": lambda life: float("nan")}, "<lambda> gave nan"),
        ({"fitness": lambda life: life.speed}, "<lambda> failed: AttributeError"),
        ({"populaton": 5}, "Did you mean 'population'"),
        ({"limits": {"min_parts": 30}}, "above max_parts"),
        ({"body": "worm", "limits": {"max_parts": 3}}, "Raise that limit"),
        ({"freeze_body": True}, "needs a joint"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(EcogymError, match=message):
        evolve(CreatureSearch(**SMALL, **options), 1)


def test_a_function_that_cannot_travel_to_workers_is_named():
    lock = threading.Lock()
    with pytest.raises(EcogymError, match="top level of a module"):
        evolve(CreatureSearch(fitness=lambda life: float(lock.locked()), **SMALL), 1, workers=2)


def test_the_comparison_covers_nine_pairs_of_methods_and_resumes(tmp_path):
    size = ["--population", 2, "--generations", 2, "--seconds", 0.1, "--seeds", 1]
    table = run("compare-methods", "--out", tmp_path, *size)
    assert len(table.splitlines()) == 2 + 9
    record = json.loads((tmp_path / "comparison.json").read_text())
    record["runs"].popitem()
    record["runs"]["no elite, random, seed 0"][-1][0] = 77.0
    (tmp_path / "comparison.json").write_text(json.dumps(record))
    resumed = run("compare-methods", "--out", tmp_path, *size, "--resume").splitlines()
    assert resumed[2].endswith("| 77.0 |")
    assert resumed[3:] == table.splitlines()[3:]
    with pytest.raises(EcogymError, match="Cannot resume"):
        run("compare-methods", "--out", tmp_path, "--resume")
    with pytest.raises(EcogymError, match="engine was 'pybullet' and is 'mujoco'"):
        run("compare-methods", "--out", tmp_path, *size, "--resume", "--engine", "mujoco")
    (tmp_path / "comparison.json").write_text(json.dumps(record | {"version": 2}))
    with pytest.raises(EcogymError, match="newer format"):
        run("compare-methods", "--out", tmp_path, *size, "--resume")
