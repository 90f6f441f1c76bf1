"""Ctrl-C waits for the end of a step, so that it never leaves a world half changed."""

import _signal  # type: ignore[import-not-found]  # `signal` wraps it in enums, at 5 times the cost
import functools
import threading
import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

PATIENCE = 1.0  # s after a first Ctrl-C, from which another takes effect at once


class _Postponed:
    """A handler of SIGINT that keeps it for later. A later one is passed on, as the way out of a
    user's function that never returns."""

    __slots__ = ("pending", "since", "usual")

    def __init__(self, usual: Callable[..., Any]) -> None:
        self.usual, self.pending = usual, False

    def __call__(self, number: int, frame: Any) -> None:
        if not self.pending:
            self.pending, self.since = True, time.monotonic()
        elif time.monotonic() - self.since >= PATIENCE:
            self.pending = False
            self.usual(number, frame)


def uninterrupted(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorate a function so that a Ctrl-C during it takes effect when it has finished."""

    @functools.wraps(function)
    def whole(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        usual = _signal.getsignal(_signal.SIGINT)
        if (
            type(usual) is _Postponed
            or not callable(usual)
            or threading.current_thread() is not threading.main_thread()
        ):
            return function(*arguments, **options)
        postponed = _Postponed(usual)
        try:
            _signal.signal(_signal.SIGINT, postponed)
            return function(*arguments, **options)
        finally:
            _signal.signal(_signal.SIGINT, usual)
            if postponed.pending:
                usual(_signal.SIGINT, None)

    return whole
