"""Independent jobs on this process, on local workers or on Ray, with the same results."""

import multiprocessing
import pickle
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from ecogym.cluster import ray_running
from ecogym.errors import EcogymError, whole_number

Job = TypeVar("Job")
Result = TypeVar("Result")


class Mapper(Protocol):
    def __call__(self, work: Callable[[Job], Result], jobs: Iterable[Job], /) -> Iterator[Result]:
        """Yield `work(job)` for each job, in order."""


@contextmanager
def job_pool(workers: int = 1, ray: str | None = None) -> Iterator[Mapper]:
    """Yield a `map` that runs on `workers` processes, or on the Ray cluster at address `ray`."""
    if ray is not None:
        with ray_running(ray):
            yield _map_on_ray
    elif whole_number("workers", workers, 1) == 1:
        yield lambda work, jobs: map(work, jobs)
    else:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_on_ctrl_c)
        try:
            yield lambda work, jobs: pool.map(_sendable(work), [_sendable(job) for job in jobs])
        except BrokenProcessPool as error:
            raise EcogymError(
                "A worker process died. It may have run out of memory, or your script may lack "
                'the `if __name__ == "__main__":` guard that worker processes need.'
            ) from error
        finally:
            pool.shutdown(cancel_futures=True)


def _end_on_ctrl_c() -> None:
    """A terminal signals the workers too. Left to Python, each would print a traceback."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def _sendable(value: Job) -> Job:
    """Fail here on what cannot be pickled: inside the pool, that can hang its shutdown."""
    try:
        pickle.dumps(value)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise EcogymError(
            f"A worker process cannot be sent this ({error}). Define functions at the top level "
            "of a module, or use one worker."
        ) from error
    return value


def _map_on_ray(work: Callable[[Job], Result], jobs: Iterable[Job], /) -> Iterator[Result]:
    import ray

    remote: Any = ray.remote(lambda job: work(job))
    for future in [remote.remote(job) for job in jobs]:
        try:
            yield ray.get(future)
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, EcogymError):
                raise error.cause from error
            raise
