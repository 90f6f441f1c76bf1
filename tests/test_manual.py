"""The manual's examples run, and its links lead somewhere."""

import re
import runpy
import sys
from pathlib import Path

import pytest

import ecogym
from ecogym.training.recipe import Recipe

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Their examples start Ray or a long search, and have tests of their own.
_SLOW = ("rllib", "creatures", "evolution")


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        if not page.stem.startswith(_SLOW)
        for number, block in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
        )
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, tmp_path, monkeypatch):
    from stable_baselines3 import PPO

    learn = PPO.learn
    monkeypatch.setattr(PPO, "learn", lambda model, steps: learn(model, 1))
    monkeypatch.chdir(tmp_path)
    exec(code, names := {})
    assert names["ecogym"] is ecogym


@pytest.mark.parametrize("text", blocks("toml"))
def test_toml_examples_load(text, tmp_path):
    (path := tmp_path / "example.toml").write_text(text)
    loaded = (Recipe if "env =" in text else ecogym.Scenario).load(path)
    assert loaded.format == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings
            ]


@pytest.mark.parametrize("script", ["sb3_arena", "sb3_curriculum", "sb3_population"])
def test_the_sb3_scripts_run(script, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [script, "--steps", "1"])
    runpy.run_path(str(ROOT / "training" / f"{script}.py"))
    assert "− random" in capsys.readouterr().out
