import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import ecogym
from ecogym.compiling import kernel

CALLEE = "from ecogym.compiling import compiled\n\n@compiled\ndef answer():\n    return {}\n"
CALLER = """from ecogym.callee import answer
from ecogym.compiling import kernel

@kernel
def ask():
    return answer()
"""


def test_an_edit_to_a_callee_in_another_file_is_never_served_from_the_cache(tmp_path):
    package = tmp_path / "ecogym"
    package.mkdir()
    for name in ("compiling.py", "shortcuts.py"):
        shutil.copy(Path(ecogym.__file__).with_name(name), package)
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)

    def ask(value):
        (package / "callee.py").write_text(CALLEE.format(value))
        done = subprocess.run(
            [sys.executable, "-B", "-c", "from ecogym.caller import ask; print(ask())"],
            cwd=tmp_path,
            env=os.environ | {"ECOGYM_CACHE_DIR": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
            check=True,
        )
        return int(done.stdout), "compiling" in done.stderr

    assert [ask(1), ask(1), ask(2)] == [(1, True), (1, False), (2, True)]


@pytest.mark.parametrize("collecting", [True, False])
def test_a_failed_compile_leaves_the_garbage_collector_as_it_was(collecting):
    def broken():
        return object()

    broken.__module__ = "ecogym.errors"
    gc.enable() if collecting else gc.disable()
    try:
        with pytest.raises(numba.TypingError):
            kernel(broken)()
        assert gc.isenabled() == collecting
    finally:
        gc.enable()
