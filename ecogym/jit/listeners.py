"""What happens round a compilation of one of ecogym's kernels."""

import gc
import sys
from pathlib import Path
from typing import Any

from numba.core import event


class CompileListener(event.Listener):  # type: ignore[misc]
    """Explains the first pause, and stops the garbage collector, which saves an eighth of it."""

    def __init__(self, cache: Path) -> None:
        self._cache, self._has_explained = cache, False
        self._kernel: Any = None
        event.register("numba:compile", self)

    def on_start(self, started: Any) -> None:
        kernel = started.data["dispatcher"]
        if not (kernel.__module__ or "").startswith("ecogym."):  # generated code may have no module
            return
        if not self._has_explained:
            self._has_explained = True
            print(
                "ecogym: compiling for this machine, which can take a minute. Later runs load the "
                f"result from {self._cache}.",
                file=sys.stderr,
                flush=True,
            )
        if gc.isenabled():
            self._kernel = kernel
            gc.disable()

    def on_end(self, ended: Any) -> None:
        if ended.data["dispatcher"] is self._kernel:
            self._kernel = None
            gc.enable()
