"""Patches to Numba's private parts, for a quicker start.

They are imported only under the versions in `ecogym.jit.decorators.TESTED_NUMBA`. Any other version
gives the same results through Numba's public API, and takes longer to compile and to load.
"""

import pickle
from typing import Any

import llvmlite.binding as llvm
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys


class _Cache(FunctionCache):  # type: ignore[misc]
    """Loads compiled code with Numba's runtime alone. The usual cache first imports the whole
    compiler and SciPy's BLAS, which takes half of a start."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh = lambda: rtsys.initialize(context)
        try:
            return super().load_overload(signature, context)
        except (EOFError, pickle.UnpicklingError):  # a file was cut short, so compile afresh
            self.flush()
            return None
        finally:
            del context.refresh


def keep_on_disk(dispatcher: Any) -> None:
    dispatcher._cache = _Cache(dispatcher.py_func)


class _LinkOnly(JITCodeLibrary):  # type: ignore[misc]
    """Code that is neither optimised nor made into machine code, until a kernel takes it in."""

    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # Numba goes on to store each function's environment, so those variables must exist.
        whole = self._final_module
        names = [it.name for it in whole.global_variables if "NumbaEnv" in it.name]
        self._stand_in = llvm.parse_assembly(
            "".join(f'@"{name}" = common global i8* null\n' for name in names)
        )
        self._final_module = self._stand_in
        try:
            super()._finalize_final_module()
        finally:
            self._final_module = whole


class HelperCompiler(Compiler):  # type: ignore[misc]
    """For functions that only kernels call. Numba would finish each with all of its callees, and
    then again in every caller, which is a third of a first start."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _LinkOnly(self.state.targetctx.codegen(), "helper")
