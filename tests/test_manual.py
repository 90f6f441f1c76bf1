"""Every code block of the manual runs, and its links lead somewhere.

Training, searches and runs are cut to their smallest size. All else is as it is written.
"""

import contextlib
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import ecogym
from ecogym.cli import main
from ecogym.creatures import parse_dna
from ecogym.training import Recipe, ray_running

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Of an option that is given twice, the last counts.
SMALLEST = {
    "train": "--steps 1 --set envs=4",
    "evaluate": "--seeds 1",
    "evolve ant": "--generations 1 --steps 20 --workers 1",
    "evolve creatures": "--generations 1 --population 4 --seconds 1 --workers 1",
    "evolve compare-methods": "--generations 1 --population 4 --seconds 1 --seeds 1",
    "balance": "--epochs 1 --population 2 --seeds 1 --leader-seeds 0 --check-seeds 1 "
    "--duration 20 --workers 1",
    "film": "--size 64 --every 50",
    "run": "--duration 20",
}
WRITTEN = "csv|dna|gif|html|json|mp4|pdf|png|safetensors|svg|toml|urdf"
SMALLEST_BATCH = {
    "rllib": "--set rllib.ppo.train_batch_size_per_learner=64 --set rllib.ppo.minibatch_size=32",
    "sb3": "--set sb3.ppo.n_steps=8 --set sb3.ppo.batch_size=32",
}


def blocks_of(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}", marks=marks(block))
        for page in PAGES
        for number, block in enumerate(blocks_of(page, language))
    ]


def marks(code):
    return [pytest.mark.ray] if "rllib" in code else []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_no_block_is_in_a_language_that_is_not_run(page):
    languages = re.findall(r"^```(.*)", page.read_text("utf-8"), re.M)[::2]
    assert set(languages) <= {"python", "sh", "toml", "dna"}


def run_example(code, capsys):
    """It must leave each file that it names, and print something that a reader can use."""
    exec(code, {"__name__": "__main__"})
    for name in re.findall(rf'"([\w/-]+\.(?:{WRITTEN}))"', code):
        assert Path(name).is_file(), f"{name} was not written"
    printed = capsys.readouterr().out
    assert printed.strip() or "print(" not in code, "it printed nothing"
    assert not re.search(r"\bnan\b|<.* at 0x", printed), f"it printed {printed}"


@pytest.mark.parametrize(
    "code", ['out = "run.html"', "print()", "print(float('nan'))", "print(object())"]
)
def test_an_example_without_its_result_fails(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AssertionError, match=r"was not written|it printed"):
        run_example(code, capsys)


@pytest.mark.slow
@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code, tmp_path, monkeypatch, capsys):
    from stable_baselines3 import PPO

    learn = PPO.learn
    monkeypatch.setattr(PPO, "learn", lambda model, steps, **options: learn(model, 1, **options))
    monkeypatch.chdir(tmp_path)
    run_example(code, capsys)


def commands_in(script):
    """As the shell expands them."""
    programs = ("ecogym", "make", "python", "tensorboard")
    echoes = "".join(f'{it}() {{ printf "%q " {it} "$@"; echo; }}\n' for it in programs)
    done = subprocess.run(
        ["/bin/bash", "-e"],
        input=echoes + script,
        env={"PATH": ""},
        capture_output=True,
        text=True,
        check=True,
    )
    return [shlex.split(line) for line in done.stdout.splitlines()]


def shrunk(words):
    line = " ".join(words)
    more = next((it for name, it in SMALLEST.items() if line.startswith(f"ecogym {name} ")), "")
    if words[1] == "train" and (words[2] == "ant" or "--trainer evolution" in line):
        more = "--steps 1 --workers 1"
    elif words[1] == "train":
        more += " " + SMALLEST_BATCH["rllib" if "--trainer rllib" in line else "sb3"]
    elif words[1] == "evaluate" and "-v0" not in line and "--on suite" not in line:
        more += " --duration 5"
    return [*words, *more.split(), *(["--at", "0"] if "--at" in words else [])]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.stem, marks=marks("".join(blocks_of(page, "sh"))))
        for page in PAGES
        if blocks_of(page, "sh")
    ],
)
def test_a_pages_commands_run_in_their_order(page, tmp_path, monkeypatch, capsys):
    from ecogym.viewer.server import Viewer

    monkeypatch.setattr(Viewer, "run", lambda viewer: viewer.screen.stage.draw())
    monkeypatch.setattr("ecogym.ant.search.FILMED_STEPS", 5)
    monkeypatch.chdir(tmp_path)
    for folder in ("benchmarks", "training"):
        Path(folder).symlink_to(ROOT / folder)
    for block in blocks_of(page, "toml"):
        if name := re.match(r"# (\S+\.toml)\n", block):
            Path(name[1]).write_text(block)
    script = "".join(blocks_of(page, "sh"))
    with ray_running() if marks(script) else contextlib.nullcontext():
        for words in commands_in(script):
            if words[0] == "make":
                subprocess.run([*words, "--dry-run"], cwd=ROOT, check=True, capture_output=True)
            elif words[0] == "python":  # a long measurement
                usage = subprocess.check_output([sys.executable, words[1], "--help"], text=True)
                assert all(word in usage for word in words if word.startswith("--"))
            elif words[0] == "tensorboard":
                assert any(Path(words[2]).glob("*/tensorboard/events*"))
            else:
                monkeypatch.setattr(sys, "argv", shrunk(words))
                with pytest.raises(SystemExit) as ended:
                    main()
                assert ended.value.code == 0, (words, capsys.readouterr().err)


@pytest.mark.parametrize("text", [it for it in blocks("toml") if it.values[0][0] != "#"])
def test_toml_examples_load(text, tmp_path):
    """One that begins with its file's name is read by its page's commands."""
    (path := tmp_path / "example.toml").write_text(text)
    loaded = (Recipe if "env =" in text else ecogym.Scenario).load(path)
    assert loaded.format == 1


@pytest.mark.parametrize("text", blocks("dna"))
def test_dna_examples_load(text):
    assert parse_dna(text).parts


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


@pytest.mark.slow
@pytest.mark.parametrize("script", ["sb3_arena", "sb3_curriculum", "sb3_population"])
def test_the_sb3_scripts_run(script, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [script, "--steps", "1"])
    runpy.run_path(str(ROOT / "training" / f"{script}.py"))
    assert "− random" in capsys.readouterr().out
