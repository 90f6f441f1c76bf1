import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import ecogym
from ecogym.jit.decorators import kernel

CALLEE = "from ecogym.jit.decorators import compiled\n\n@compiled\ndef answer():\n    return {}\n"
CALLER = """from ecogym.callee import answer
from ecogym.jit.decorators import kernel

@kernel
def ask():
    return answer()
"""


@pytest.mark.slow
def test_the_cache_serves_neither_an_edited_callee_nor_a_torn_file(tmp_path):
    package = tmp_path / "ecogym"
    package.mkdir()
    shutil.copytree(Path(ecogym.__file__).with_name("jit"), package / "jit")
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
    for pattern, kept in (("*.nbi", 0), ("*.nbc", 100)):  # as after a power cut
        for path in tmp_path.rglob(pattern):
            os.truncate(path, kept)
        assert [ask(2), ask(2)] == [(2, True), (2, False)]


def test_generated_code_of_others_still_compiles():
    exec("def square(x): return x * x", names := {})
    assert numba.njit(names["square"])(3) == 9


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


@pytest.mark.slow
def test_an_untested_numba_is_not_patched_and_gives_the_same_world(tmp_path):
    program = (
        "import sys, numba; numba.__version__ = '0.99.0'; import ecogym;"
        "sim = ecogym.Simulation('meadow'); sim.run(20);"
        "print(sim.digest(), 'ecogym.jit.patches' in sys.modules)"
    )
    environment = os.environ | {"ECOGYM_CACHE_DIR": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    (sim := ecogym.Simulation("meadow")).run(20)
    assert printed.split() == [sim.digest(), "False"]
