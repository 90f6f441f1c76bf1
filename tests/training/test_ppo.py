"""`training/ppo.py`, and the export of a bare torch module."""

import ast
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from ids import ECOSYSTEMS
from torch import nn

import ecogym

PATH = Path(__file__).parents[2] / "training" / "ppo.py"
ppo = SimpleNamespace(**runpy.run_path(str(PATH)))
SMALL = ["--worlds", "2", "--randomise", "classic", "--batch", "512"]


def test_it_uses_public_names_only():
    nodes = list(ast.walk(ast.parse(PATH.read_text("utf-8"))))
    attributes = [it for it in nodes if isinstance(it, ast.Attribute)]
    used = {it.attr for it in attributes if getattr(it.value, "id", "") == "ecogym"}
    assert {"make_worlds"} <= used <= set(ecogym.__all__)
    assert not [it.attr for it in attributes if it.attr[0] == "_" and it.attr != "__init__"]
    assert not [it for it in nodes if isinstance(it, ast.ImportFrom) and "ecogym" in it.module]


def test_an_advantage_stops_at_the_end_of_its_life_and_bootstraps_only_if_truncated():
    options = ppo.parse(["--gamma", "0.5", "--gae-lambda", "1"])
    learner = ppo.Learner(ppo.Network(ecogym.Layout.of("priority", "classic"), 8, 0), 2, options)
    # Both seats end a life in the third tick, the first by death, and begin another in the fourth.
    for alive, reward, value in ((1, 0, 1), (1, 2, 1), (0, 4, 8), (1, 0, 100), (1, 10, 100)):
        learner.ticks.append(
            {
                "alive": torch.tensor([alive] * 2, dtype=torch.bool),
                "terminated": torch.tensor([not alive, False]),
                "rewards": torch.full((2,), float(reward)),
                "values": torch.full((2,), float(value)),
            }
        )
    assert learner.advantages().T.tolist() == [[3, 3, 0, -40], [5, 7, 0, -40]]


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ECOSYSTEMS)
@pytest.mark.parametrize("gru", ["0", "8"])
def test_an_update_sees_each_living_decision_once_as_it_was_made(env_id, gru):
    """With a learning rate of 0, the chances that it works out again are those of the rollout."""
    words = [*SMALL, "--env", env_id, "--gru", gru, "--learning-rate", "0", "--epochs", "1"]
    training, counts, newborns = ppo.Training(ppo.parse([*words, "--rollout", "100"])), [], []
    for learner in training.learners.values():

        def spy(features, flat, rows, learner=learner, loss=learner.loss):
            outputs = learner.network.outputs(features, flat["masks"][rows])
            again = learner.network.log_chance(outputs, flat["actions"][rows])
            torch.testing.assert_close(again, flat["log_chances"][rows], atol=1e-5, rtol=0)
            values = learner.network.critic(features)[:, 0]
            torch.testing.assert_close(values, flat["values"][rows], atol=1e-4, rtol=0)
            assert flat["alive"][rows].all()
            counts.append(len(rows)), newborns.append(int(flat["newborn"][rows].sum()))
            return loss(features, flat, rows)

        learner.loss = spy
    training.iterate(), training.iterate()
    assert sum(counts) == training.decisions
    assert sum(newborns) > 2 * 66


@pytest.mark.slow
@pytest.mark.parametrize("more", [[], ["--gru", "8", "--env", ECOSYSTEMS[1]]], ids=["dense", "gru"])
def test_the_script_saves_and_evaluates(more, tmp_path, monkeypatch, capsys):
    words = [*SMALL, *more, "--steps", "1", "--trials", "1", "--out", str(tmp_path)]
    monkeypatch.setattr(sys, "argv", ["ppo.py", *words])
    ppo.main()
    assert capsys.readouterr().out.count("population − random") == 2
    for species in ppo.SEATS:
        assert ecogym.load_policy(tmp_path / f"{species}.safetensors").memory_size == 8 * bool(more)


@pytest.mark.slow
def test_both_species_learn(tmp_path):
    training = ppo.Training(ppo.parse(["--worlds", "32", "--steps", "2000000"]))
    while training.decisions < training.options.steps:
        training.iterate()
    for species, learner in training.learners.items():
        ppo.release(species, learner.network, tmp_path)
        counts = []
        for decider in (tmp_path / f"{species}.safetensors", "random"):
            sim = ecogym.Simulation("meadow", deciders={species: decider})
            sim.run("20min")
            counts.append(sim.populations()[species])
        assert counts[0] > max(2 * counts[1], 30), (species, counts)


@pytest.mark.parametrize("masked", [False, True])
def test_a_dense_module_acts_as_its_policy_does(masked):
    worlds = ecogym.make_worlds(ECOSYSTEMS[0], observation="rich")
    step = worlds.reset(seed=0)["rabbit"]
    observations, masks = step.observations[0], step.masks[0]
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(observations.shape[1], 9), nn.ReLU(), nn.Linear(9, 5))
    scores = module(torch.from_numpy(observations)).detach().numpy()
    allowed = np.where(masks, scores, -np.inf).argmax(axis=1)
    assert (allowed != scores.argmax(axis=1)).any()
    policy = ecogym.as_policy(module, worlds, masked=masked)
    assert policy.card["reward"] == "classic"
    found = policy.act(observations, masks)
    assert found.tolist() == (allowed if masked else scores.argmax(axis=1)).tolist()


def test_a_module_without_its_layout_is_refused():
    worlds = ecogym.make_worlds(ECOSYSTEMS[0], observation={"wolf": "rich"})
    for module, env, message in (
        (nn.Linear(6, 5), worlds, "Its species differ"),
        (nn.Linear(6, 5), None, "needs the ecogym environment"),
        (nn.Linear(7, 5), worlds.layouts["rabbit"], "7 inputs and 5 outputs"),
    ):
        with pytest.raises(ecogym.EcogymError, match=message):
            ecogym.as_policy(module, env)


def test_its_tanh_and_the_slope_of_that_are_torchs():
    values = torch.linspace(-9, 9, 99, dtype=torch.float64, requires_grad=True)
    torch.testing.assert_close(ppo.Tanh()(values), values.tanh())
    assert torch.autograd.gradcheck(ppo.Tanh(), values)
