"""Independent jobs on this process, on local workers or on Ray, with the same results.

A job whose worker dies is tried again, so it must be safe to repeat.

The local pool is not loky's (3.7), which fails every running job when one worker dies. An executor
for each worker avoids that, but still waits for ever on a worker that is killed while it answers,
because the parent also holds the writing end of the result pipe. That end is private, and loky
needs it open to replace a worker whose memory has grown.
"""

import multiprocessing
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Protocol, TypeVar
from unittest import mock

import cloudpickle

from ecogym.errors import EcogymError, whole_number
from ecogym.runtime.cluster import ray_running

Job = TypeVar("Job")
Result = TypeVar("Result")

TRIES = 3
SECONDS_BETWEEN_LOOKS = 1.0  # at whether anyone is left to answer
SECONDS_WITHOUT_CPUS = 600.0  # long enough for an autoscaler to bring a node


class Mapper(Protocol):
    def __call__(self, work: Callable[[Job], Result], jobs: Iterable[Job], /) -> Iterator[Result]:
        """Yield `work(job)` for each job, in order."""


@contextmanager
def job_pool(workers: int = 1, ray: str | None = None) -> Iterator[Mapper]:
    """Yield a `map` that runs on `workers` processes, or on the Ray cluster at address `ray`.

    The work may be a lambda, a closure or a function from a notebook. Each job then gets its own
    copy of the variables that it uses.
    """
    if ray is not None:
        with ray_running(ray):
            yield _map_on_ray
    elif whole_number("workers", workers, 1) == 1:
        yield lambda work, jobs: map(work, jobs)
    else:
        with _local_pool(workers) as mapper:
            yield mapper


@contextmanager
def _local_pool(size: int) -> Iterator[Mapper]:
    idle: queue.LifoQueue[_Worker] = queue.LifoQueue()

    def run(work: Callable[[Any], Any], job: object) -> Any:
        worker = idle.get()
        try:
            return worker.run(work, job)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        if getattr(main := sys.modules["__main__"], "__file__", None) == "<stdin>":
            stack.enter_context(mock.patch.object(main, "__file__", None))  # no worker can open it
        threads = ThreadPoolExecutor(size)
        stack.callback(threads.shutdown, cancel_futures=True)
        for _ in range(size):
            idle.put(worker := _Worker())
            stack.callback(worker.dismiss)
        yield lambda work, jobs: threads.map(lambda job: run(work, job), jobs)


class _Worker:
    """A process with a pipe of its own, which breaks when it dies."""

    def __init__(self) -> None:
        self._process: Any = None
        self._pipe: Any = None
        self._lock, self._dismissed = threading.Lock(), False

    def run(self, work: Callable[[Any], Any], job: object) -> Any:
        with _sending():
            request = _pickled((work, job))
        for _ in range(TRIES):
            self._start()
            if (answer := self._ask(request)) is not None:
                result, error = pickle.loads(answer)
                if error is not None:
                    raise error
                return result
            self._stop()
        raise EcogymError(
            f"A worker process died {TRIES} times on one job. It may have run out of memory, or "
            'your script may lack the `if __name__ == "__main__":` guard that workers need.'
        )

    def dismiss(self) -> None:
        self._dismissed = True
        self._stop()

    def _start(self) -> None:
        with self._lock:
            if self._dismissed:
                raise RuntimeError("This pool is closed.")
            if self._process is None:
                context = multiprocessing.get_context("spawn")
                self._pipe, theirs = context.Pipe()
                with theirs:
                    process = context.Process(target=_serve, args=(theirs,))
                    process.start()
                self._process = process

    def _ask(self, request: bytes) -> bytes | None:
        process = self._process
        with suppress(EOFError, OSError):
            self._pipe.send_bytes(request)
            while process is not None and process.is_alive():
                if self._pipe.poll(SECONDS_BETWEEN_LOOKS):
                    return bytes(self._pipe.recv_bytes())
        return None

    def _stop(self) -> None:
        with self._lock:
            if self._process is not None:
                self._process.kill()
                self._process.join()
                self._process = None


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal signals us too; the parent decides
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send_bytes(_answer(pipe.recv_bytes()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _answer(request: bytes) -> bytes:
    try:
        with _sending():
            work, job = pickle.loads(request)
        return _pickled((work(job), None))
    except Exception as error:
        trace = f"In a worker process:\n{traceback.format_exc()}"
        error.add_note(trace)
        try:
            pickle.loads(answer := _pickled((None, error)))
        except Exception:
            return pickle.dumps((None, RuntimeError(trace)))
        return answer
    finally:
        with suppress(OSError, AttributeError):
            sys.stdout.flush()  # or what the job printed is lost when the worker is dismissed


def _pickled(value: object) -> bytes:
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception:
        # A script's function may use a global that cannot be copied, such as an open file. It can
        # still go by name, as a worker imports the script.
        with suppress(Exception):
            return pickle.dumps(value)
        raise


@contextmanager
def _sending() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # an object may refuse with any error that it likes
        raise EcogymError(
            f"A worker process cannot be sent this ({error}). Define the function, and what it "
            "uses, at the top level of a module, or use one worker."
        ) from error


def _map_on_ray(work: Callable[[Job], Result], jobs: Iterable[Job], /) -> Iterator[Result]:
    import ray

    # Tries are counted here, so that every kind of death, by lack of memory too, has one limit.
    remote: Any = ray.remote(max_retries=0)(lambda job: work(job))
    for job, future in [(job, remote.remote(job)) for job in jobs]:
        for tries in range(1, TRIES + 1):
            try:
                result = _from_ray(future if tries == 1 else remote.remote(job))
                break
            except ray.exceptions.RayTaskError as error:
                if isinstance(error.cause, EcogymError):
                    raise error.cause from error
                raise
            except ray.exceptions.RayError as error:
                if tries == TRIES:
                    raise EcogymError(
                        f"A Ray worker died {TRIES} times on one job. {type(error).__name__}: "
                        f"{error}"
                    ) from error
        yield result


def _from_ray(future: Any) -> Any:
    """Ray itself would wait for ever on a cluster that has lost all its nodes with CPUs."""
    import ray

    last_seen = time.monotonic()
    while not ray.wait([future], timeout=SECONDS_BETWEEN_LOOKS)[0]:
        if ray.cluster_resources().get("CPU"):
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen > SECONDS_WITHOUT_CPUS:
            raise EcogymError(f"The Ray cluster has had no CPU for {SECONDS_WITHOUT_CPUS:g} s.")
    return ray.get(future)
