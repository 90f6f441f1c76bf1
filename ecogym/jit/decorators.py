"""How ecogym compiles with Numba. Every compiled function takes one of these decorators.

`kernel` is for functions that Python calls and `compiled` for those that only kernels call.
Neither may allocate: without allocation Numba counts no references, which otherwise costs more
than the rules themselves. The `allocating` pair is for building worlds.
"""

import functools
import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload, register_jitable

from ecogym.errors import EcogymError
from ecogym.jit.listeners import CompileListener

Function = TypeVar("Function", bound=Callable[..., Any])

TESTED_NUMBA = ("0.68",)

_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from ecogym\.([\w.]+) import", re.MULTILINE)
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_AS_HELPER = dict(_OPTIONS)
_IS_PATCHED = ".".join(numba.__version__.split(".")[:2]) in TESTED_NUMBA

if numba.config.DISABLE_JIT:
    raise EcogymError(
        "ecogym cannot run with NUMBA_DISABLE_JIT set: its rules use vector instructions that "
        "exist only in compiled code. To debug them, set NUMBA_BOUNDSCHECK=1 and use print(). "
        "A rule that is written as an ecogym.Mechanism is plain Python."
    )
if _IS_PATCHED:
    from ecogym.jit import patches

    _AS_HELPER["pipeline_class"] = patches.HelperCompiler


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


def seldom_called(function: Function) -> Function:
    """As `compiled`, but even an `inlined` caller does not force a copy of it into itself. That
    shortens the first compile where a long function is called in many places."""
    return cast(Function, register_jitable(_nrt=False, forceinline=False, **_AS_HELPER)(function))


def allocating(function: Function) -> Function:
    return cast(Function, register_jitable(_nrt=True, **_AS_HELPER)(function))


def replaceable(function: Function) -> Function:
    """As `inlined`, for a step of a rule that a mechanism may do differently.

    The first argument selects the version at compile time. `None` gives this one, and a mechanism's
    NamedTuple gives the one that `replaces` it.
    """
    return replaces(function, None)(function)


def replaces(step: Callable[..., Any], variant: type | None) -> Callable[[Function], Function]:
    """Decorate the version of a `replaceable` step whose first argument is a `variant`."""

    def register(function: Function) -> Function:
        def choose(*arguments: Any) -> Function | None:
            return function if getattr(arguments[0], "instance_class", None) is variant else None

        options = _AS_HELPER | {"_nrt": False, "forceinline": True}
        overload(step, jit_options=options, strict=False)(choose)
        return function

    return register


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
        if _IS_PATCHED:
            patches.keep_on_disk(dispatcher)
        else:
            dispatcher.enable_caching()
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
    texts = [_read(path)[0] for path in reached] + [_read(_ROOT / "jit" / "patches.py")[0]]
    texts += [str(numba.config.BOUNDSCHECK), numba.__version__]
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


CompileListener(_cache_root())
