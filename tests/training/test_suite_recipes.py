"""`training/suite.py`, `arms_race.py` and `tune_script.py`, and the PPO that the first two use."""

import importlib
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import ecogym
from ecogym.tasks.suite.playing import play
from ecogym.tasks.suite.task import task_of

pytestmark = pytest.mark.slow


@pytest.fixture
def recipe(monkeypatch, tmp_path):
    """Imports one of the files, and sets its command line."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "training")
    monkeypatch.chdir(tmp_path)

    def imported(name, line=""):
        monkeypatch.setattr(sys, "argv", [name, *line.split()])
        return importlib.import_module(name)

    return imported


def test_the_suite_keeps_to_its_budget_resumes_and_scores(recipe, capsys):
    line = "Hunt-v0 --seeds 0 --steps 150000 --trials 2 --entrants learned"
    recipe("suite", line).main()
    first = Path("runs/suite/learned/hunt-0.safetensors")
    assert 100_000 < ecogym.load_policy(first).card["decisions"] <= 150_000
    written = first.stat().st_mtime_ns
    capsys.readouterr()
    recipe("suite", f"{line} control --workers 2").main()
    printed = capsys.readouterr().out
    assert re.findall(r"^\d+/\d+ .*", printed, re.M) == [
        "1/1 runs/suite/control/hunt-0.safetensors"
    ]
    assert "normalised" in printed
    assert first.stat().st_mtime_ns == written
    control = ecogym.load_policy("runs/suite/control/hunt-0.safetensors")
    assert control.layout == task_of("Hunt-v0").layout(control=True)
    with pytest.raises(SystemExit, match=r"hunt-0.safetensors differs in its number of steps"):
        recipe("suite", f"{line} --steps 900000").main()


def test_a_teacher_speeds_learning_up(recipe):
    suite, task = recipe("suite"), task_of("PackHunt-v0")
    taught, untaught = (
        play(task, suite.train(suite.Run(task.id, it, 0, 600_000)), range(32), task.randomise)
        for it in ("learned", "untaught")
    )
    assert taught.mean() > max(1.5 * untaught.mean(), 30)


@pytest.mark.parametrize("env_id", ["Forage-v0", "Alarm-v0"])
def test_a_teacher_keeps_its_senses_and_names_only_actions_that_a_control_has(recipe, env_id):
    task, worlds = task_of(env_id), ecogym.make_worlds(env_id, 8, control=True)
    teacher = recipe("sampling_ppo").Teacher(worlds, task.species, task.script)
    taught = teacher.choices(worlds.reset(seed=0)[task.species])
    seeing = ecogym.make_worlds(env_id, 8)
    own = type(teacher)(seeing, task.species, task.script).choices(
        seeing.reset(seed=0)[task.species]
    )
    wanted = [task.layout().actions[it] for it in own]
    given = [task.layout(control=True).actions[it] for it in taught]
    assert given == [re.sub(r"food_\d", "food_0", it).removesuffix(" call_1") for it in wanted]
    assert given != wanted


def test_a_released_policy_has_its_networks_chances(recipe):
    worlds = ecogym.make_worlds("Hunt-v0", 4)
    step = worlds.reset(seed=0)["wolf"]
    seen, masks = (torch.from_numpy(it).flatten(0, 1) for it in (step.observations, step.masks))
    network = recipe("shared_network").SharedNetwork(worlds.layouts["wolf"], 16, 0, 1.0)
    network.standardise(seen)
    torch.nn.init.normal_(network.words.scores.weight)
    wanted = network.outputs(network.features(seen, seen[:, :0])[0], masks).exp()
    scores = torch.from_numpy(network.released("it", {})._run(seen.numpy(), None))
    torch.testing.assert_close(scores.where(masks, -np.inf).softmax(1), wanted, atol=1e-4, rtol=0)


def test_the_arms_race_keeps_each_generation_and_its_animals_can_be_released(recipe, capsys):
    recipe("arms_race", "--steps 60000 --generations 2 --worlds 4 --out race").main()
    names = sorted(it.stem for it in Path("race").iterdir())
    assert names == ["savanna-rabbit", "savanna-rabbit-1", "savanna-wolf", "savanna-wolf-1"]
    deciders = {it: f"race/savanna-{it}.safetensors" for it in ("rabbit", "wolf")}
    for name, path in deciders.items():
        assert (
            ecogym.load_policy(path).layout == ecogym.load_policy(f"savanna-{name}-script").layout
        )
    recipe("cross_play", "race --generations --seeds 1 --duration 2").main()
    assert re.search(r"savanna-wolf( \| \d{3}, 50, \S+){2} \|", capsys.readouterr().out)


def test_the_search_improves_a_script_of_ones_own_and_stores_its_knobs(recipe, capsys):
    Path("picky.py").write_text(
        """
import numpy as np
from ecogym.deciders.suite.script import WALK, Knob, Script
from ecogym.tasks.suite.task import task_of

class Picky(Script):
    senses = task_of("Forage-v0").observation
    knobs = {"ripe": Knob(0.97, 0, 1), "near": Knob(3, 0, 30)}

    def choose(self, seen, knobs, noise, memory):
        eats = (seen.food.condition > knobs.ripe) & (seen.food.metres < knobs.near)
        return np.where(eats, self.go("food_0", WALK), self.go("wander", WALK))
"""
    )
    line = "Forage-v0 --script picky.py --trials 8 --worlds 1 --rounds"
    for rounds in (5, 0):
        recipe("tune_script", f"{line} {rounds}").main()
    before, after = map(float, re.findall(r"^net_energy: (\S+)", capsys.readouterr().out, re.M))
    assert after > 1.1 * before
