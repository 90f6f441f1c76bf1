"""The suite's scripts and shipped weights do what the manual says of them."""

import numpy as np
import pytest

import ecogym
from ecogym.deciders.loading import suite_folders
from ecogym.deciders.suite.forage import Forage
from ecogym.suite import BUDGET
from ecogym.tasks.suite.playing import play
from ecogym.tasks.suite.task import task_of

EVERY_ID = pytest.mark.parametrize("env_id", ecogym.SUITE)


@EVERY_ID
def test_a_script_has_its_tasks_layout_and_its_knobs_lie_within_their_bounds(env_id):
    task = task_of(env_id)
    script = ecogym.load_policy(task.script)
    assert script.layout == task.layout()
    assert bool(script.memory_size) == task.has_memory
    assert all(it.low <= script.values[name] <= it.high for name, it in script.knobs.items())


@pytest.mark.slow
@EVERY_ID
def test_the_shipped_runs_kept_to_the_protocol(env_id):
    task = task_of(env_id)
    for entrant, folder in suite_folders().items():
        runs = [ecogym.load_policy(it) for it in sorted(folder.glob(f"{task.name}-?.safetensors"))]
        assert [it.card["seed"] for it in runs] == [0, 1, 2]
        for run in runs:
            assert run.layout == task.layout(entrant == "control")
            assert 0.99 * BUDGET < run.card["decisions"] <= BUDGET
            assert bool(run.memory_size) == (task.has_memory and entrant != "control")
            assert run.card["teacher"] == task.script


@pytest.mark.slow
@EVERY_ID
def test_the_script_and_the_learner_beat_random_and_the_learner_its_control(env_id):
    task, names = task_of(env_id), ("script", "learned", "control")
    policies = [ecogym.load_policy(f"{task.name}-{it}") for it in names]
    policies.append(ecogym.load_policy("random", task.layout()))
    ranges = task.ranges_in(list(task.held_out)[-1])
    script, learned, control, random = (
        np.mean(play(task, it, range(48), ranges)) for it in policies
    )
    assert min(script, learned) > 1.15 * random
    assert learned > control or env_id in ("Hunt-v0", "Drought-v0")  # as the scoreboard shows


class Idle(Forage):
    def choose(self, seen, knobs, noise, memory):
        return np.full(len(seen["energy"]), self.stay)


def test_a_script_of_ones_own_is_not_taken_for_the_shipped(tmp_path):
    mine = Idle("forage-script", ecogym.load_policy("forage-script").values)
    scores = ecogym.evaluate(mine, on="Forage-v0", seeds=2).scores
    assert scores["forage-script (candidate)"]["normalised"].mean < 0
    with pytest.raises(ecogym.EcogymError, match="is Python code"):
        mine.save(tmp_path / "mine.safetensors")


@pytest.mark.parametrize(
    ("text", "words"),
    [("rpie = 0.2", "Did you mean 'ripe'"), ("[knobs]", "Unknown knob")]
    + [(f"ripe = {it}", "ripe must be a number from") for it in ("nan", "true", "29.4", "'0.2'")],
)
def test_a_file_of_knobs_is_checked(text, words, tmp_path, monkeypatch):
    monkeypatch.setattr(Idle, "file", classmethod(lambda _: tmp_path / "idle.toml"))
    Idle.file().write_text("Ripe = 0.25")
    assert Idle("idle").values["ripe"] == 0.25
    Idle.file().write_text(text)
    with pytest.raises(ecogym.EcogymError, match=f"idle.toml: .*{words}"):
        Idle("idle")
