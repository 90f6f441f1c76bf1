"""What pyproject.toml declares, and what the Makefile does where PyBullet has no wheel."""

import ast
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from setuptools import Distribution

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PROJECT = PYPROJECT["project"]
FOR_USERS = [
    it
    for name, it in PROJECT["optional-dependencies"].items()
    if name not in ("dev", "docs", "tools")
]
DECLARED = {
    canonicalize_name(it.name): it.specifier
    for group in (PROJECT["dependencies"], *FOR_USERS)
    for it in map(Requirement, group)
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_folder_of_source_is_found_for_the_wheel(monkeypatch):
    monkeypatch.chdir(ROOT)
    found = Distribution()
    found.parse_config_files()
    found.set_defaults()
    packages = {".".join(it.parts) for it in Path("ecogym").glob("**/") if it.name != "__pycache__"}
    packages |= {f"ecogym.shipped_policies.suite{it}" for it in ("", ".learned", ".control")}
    assert set(found.packages) == packages | PYPROJECT["tool"]["setuptools"]["package-dir"].keys()


def test_every_imported_package_is_declared():
    imported = {name for path in (ROOT / "ecogym").rglob("*.py") for name in imported_by(path)}
    providers = packages_distributions()
    undeclared = {
        name
        for name in imported - sys.stdlib_module_names
        if not DECLARED.keys() & map(canonicalize_name, providers.get(name, [name]))
    }
    assert "numpy" in imported
    assert not undeclared


@pytest.mark.parametrize("name", ["ray", "viser"])
def test_a_package_whose_private_parts_are_patched_has_an_upper_bound(name):
    assert "<" in {it.operator for it in DECLARED[name]}


# Stands for .venv's programs on a Python for which PyBullet has no wheel.
PROGRAM = """#!/bin/sh
case "$*" in
  *"pip show"* | *--only-binary*) exit 1 ;;
  *"pip install"*pybullet | *"pip install"*"[dev]") echo compiling; exit $BUILD_STATUS ;;
  *--numprocesses*) echo "testing $*" ;;
esac
"""


@pytest.mark.skipif(os.name != "posix" or not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("compiler", "status", "said"),
    [
        ("no-such-compiler", 1, "there is no C++ compiler (no-such-compiler).\ntesting"),
        ("true", 0, "takes over four minutes.\ncompiling\ntesting"),
        ("true", 1, "left out, as it failed to compile.\ntesting"),
    ],
)
def test_make_test_builds_pybullet_or_says_why_not(compiler, status, said, tmp_path):
    (tmp_path / "tests").mkdir()
    for name in ("Makefile", "pyproject.toml", "constraints.txt", "tests/requirements.txt"):
        shutil.copy(ROOT / name, tmp_path / name)
    (programs := tmp_path / ".venv" / "bin").mkdir(parents=True)
    for name in ("python", "pytest"):
        (programs / name).write_text(PROGRAM)
        (programs / name).chmod(0o755)
    make = ["make", "--silent", "test", f"CXX={compiler}", f"BUILD_STATUS={status}"]
    assert said in subprocess.check_output(make, cwd=tmp_path, text=True)


TESTS = """
import ecogym
def test_a_creature(): ecogym.make("CreatureRun-v0").reset()
def test_something_else(): raise ValueError
"""


@pytest.mark.slow
def test_without_pybullet_only_its_tests_are_skipped_and_the_summary_says_so(tmp_path):
    (tmp_path / "test_two.py").write_text(TESTS)
    program = (
        "import sys, pytest; sys.modules['pybullet'] = None\n"
        f"sys.path.append({str(ROOT / 'tests')!r})\n"
        "pytest.main(['-p', 'without_pybullet'])"
    )
    said = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert "1 failed, 1 skipped" in said
    assert "PyBullet is not installed" in said
