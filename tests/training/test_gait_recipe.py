"""The script that trains the shipped gait."""

import importlib
import sys
from pathlib import Path

import pytest

import ecogym


@pytest.mark.slow
def test_it_learns_under_both_engines_and_saves_a_gait_for_trotters(tmp_path, monkeypatch, capsys):
    pytest.importorskip("pybullet")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "training")
    recipe, out = importlib.import_module("gait"), tmp_path / "gait.safetensors"
    monkeypatch.setattr(recipe, "BODIES", 32)
    monkeypatch.setattr(recipe, "LESSONS", 3)
    monkeypatch.setattr(sys, "argv", ["gait.py", "--steps", "6144", "--out", str(out)])
    recipe.main()

    assert "hills=26.0, under_pybullet=8" in capsys.readouterr().out
    assert ecogym.load_policy(out).card["steps"] == 6144
    trotters = {"trotter": {"count": 2, "gait": str(out)}}
    sim = ecogym.Simulation(ecogym.Scenario.load("menagerie").changed(species=trotters))
    sim.run(3)
    assert sim.animals()["work"].sum() > 0
