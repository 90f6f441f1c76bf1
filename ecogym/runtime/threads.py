"""Sharing a kernel's work among threads. Kernels release the GIL."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

MAX_THREADS = 256


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="ecogym")


def in_parallel(work: Callable[[int], object], parts: int) -> None:
    """Call `work(part)` for each part at the same time, the first of them on this thread."""
    others = [_pool(os.getpid()).submit(work, part) for part in range(1, parts)]
    try:
        work(0)
    finally:
        for other in others:
            other.result()


def share(count: int, part: int, parts: int) -> slice:
    return slice(count * part // parts, count * (part + 1) // parts)
