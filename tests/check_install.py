"""Builds the wheel, checks its contents, and runs it in a clean environment outside the checkout.

With --git it installs from this repository's URL instead, and with --demo it also adds the `sb3`
extra and runs `ecogym demo`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PLACES = {
    "ecogym/": "ecogym/",
    "policies/": "ecogym/shipped_policies/",
    "training/recipes/": "ecogym/shipped_recipes/",
}
LARGEST_WHEEL = 4 * 2**20  # of which the suite's 48 runs take a little over 2 MiB
NO_EXTRAS = "import importlib.util as u; assert not any(map(u.find_spec, ('torch', 'pyarrow')))"


def run(*command, cwd, status=0):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=clean, capture_output=True, text=True)
    assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stderr if status else done.stdout


def build_wheel(folder):
    """From a copy, so that nothing stale from an earlier build can get in."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    sources = [name for name in listed.split("\0") if (ROOT / name).is_file()]
    for name in sources:
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "source" / name)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "./source", cwd=folder)
    shutil.rmtree(folder / "source")
    (wheel,) = folder.glob("ecogym-*.whl")
    expected = {
        inside + name.removeprefix(outside)
        for name in sources
        for outside, inside in PLACES.items()
        if name.startswith(outside)
    }
    held = set(zipfile.ZipFile(wheel).namelist())
    assert any(name.endswith("/LICENSE") for name in held)
    held = {name for name in held if ".dist-info/" not in name}
    assert held == expected, f"missing: {expected - held}; stray: {held - expected}"
    assert wheel.stat().st_size < LARGEST_WHEEL
    print(f"{wheel.name}: {len(held)} files, {wheel.stat().st_size:,} bytes")
    return wheel.as_uri()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", action="store_true")
    parser.add_argument("--demo", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        repository = ROOT.as_uri().replace("file://", "git+file://localhost")  # pip 23 needs a host
        url = repository if arguments.git else build_wheel(folder)
        venv.create(folder / "env", with_pip=True)
        python, ecogym = (folder / "env" / "bin" / it for it in ("python", "ecogym"))
        install = (python, "-m", "pip", "install", "--no-compile")
        run(*install, f"ecogym @ {url}", cwd=folder)
        run(python, "-c", NO_EXTRAS, cwd=folder)
        line = "run meadow --duration 5min --decider rabbit=rabbit-priority --json"
        found = json.loads(run(ecogym, *line.split(), cwd=folder))
        assert found["species"]["rabbit"]["births"] > 0
        print(f"Python {sys.version.split()[0]}, the core alone:", found["populations"])
        assert "rabbit-rich" in run(ecogym, "list", cwd=folder)
        for command, extra in (("demo", "sb3"), ("view", "viewer")):
            assert f"[{extra}]" in run(ecogym, command, cwd=folder, status=2)
        if arguments.demo:
            torch = [it for it in (ROOT / "constraints.txt").read_text().split() if "torch==" in it]
            run(*install, f"ecogym[sb3] @ {url}", *torch, cwd=folder)
            print(run(ecogym, "demo", "--out", "demo", cwd=folder))
            assert (folder / "demo" / "meadow.gif").exists()


if __name__ == "__main__":
    main()
