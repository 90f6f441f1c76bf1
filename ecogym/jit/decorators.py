"""How ecogym compiles with Numba. Every compiled function takes one of these decorators.

`kernel` is for functions that Python calls and `compiled` for those that only kernels call.
Neither may allocate: without allocation Numba counts no references, which otherwise costs more
than the rules themselves. The `allocating` pair is for building worlds.
"""

import functools
import hashlib
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from ecogym.errors import EcogymError
from ecogym.jit.patches import HelperCompiler, is_ours, keep_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from ecogym\.([\w.]+) import", re.MULTILINE)
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_AS_HELPER = _OPTIONS | {"pipeline_class": HelperCompiler}

if numba.config.DISABLE_JIT:
    raise EcogymError(
        "ecogym cannot run with NUMBA_DISABLE_JIT set: its rules use vector instructions that "
        "exist only in compiled code. To debug them, set NUMBA_BOUNDSCHECK=1 and use print()."
    )


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and release the GIL while it runs."""
    return _cached(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    return _cached(function, _nrt=True)


def compiled(function: Function) -> Function:
    """Make a function callable from kernels. From Python it stays a plain function."""
    return cast(Function, register_jitable(_nrt=False, **_AS_HELPER)(function))


def inlined(function: Function) -> Function:
    """As `compiled`, for hot functions whose arguments cost more to pass than their work."""
    return cast(Function, register_jitable(_nrt=False, forceinline=True, **_AS_HELPER)(function))


def allocating(function: Function) -> Function:
    return cast(Function, register_jitable(_nrt=True, **_AS_HELPER)(function))


def pasted(function: Function) -> Function:
    """Paste a function's body into its callers: Numba cannot return a tuple that holds a record."""
    return cast(Function, numba.njit(inline="always")(function))


def _cached(function: Function, **options: bool) -> Function:
    # Numba checks only a kernel's own file, and would run stale code after an edit to a callee
    # elsewhere. So the folder is named after every source that the kernel's module can reach.
    usual_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_root() / _fingerprint(Path(function.__code__.co_filename)))
    try:
        dispatcher = numba.njit(nogil=True, **_OPTIONS, **options)(function)
        keep_on_disk(dispatcher)
        return cast(Function, dispatcher)
    finally:
        numba.config.CACHE_DIR = usual_folder


def _cache_root() -> Path:
    if chosen := os.environ.get("ECOGYM_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ecogym"


@functools.cache
def _read(source: Path) -> tuple[str, list[Path]]:
    """A module's text, and the ecogym modules that it imports from, but for error messages."""
    text = source.read_text(encoding="utf-8")
    imported = (_ROOT / f"{name.replace('.', '/')}.py" for name in _IMPORT.findall(text))
    return text, [path for path in imported if path.exists() and path.name != "errors.py"]


@functools.cache
def _fingerprint(source: Path) -> str:
    reached = [source]
    for path in reached:
        reached.extend(found for found in _read(path)[1] if found not in reached)
    texts = [_read(path)[0] for path in reached] + [str(numba.config.BOUNDSCHECK)]
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the pause, the first time that something of ecogym's has to be compiled."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and is_ours(started):
            self.announced = True
            print(
                "ecogym: compiling for this machine, which can take a minute. Later runs load the "
                f"result from {_cache_root()}.",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
