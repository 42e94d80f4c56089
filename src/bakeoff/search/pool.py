"""One flat pool of single-threaded tasks, on this machine's cores or on a Dask cluster.

Locally the workers are threads. The learners release the GIL, and threads need no start-up, share
each fold's encodings, and cannot outlive the process.
"""

import math
import queue
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from bakeoff.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> Any:
    """Limit BLAS and OpenMP, so that sums have one order on any machine and at any --jobs."""
    return _libraries().limit(limits=1)


@contextmanager
def one_quiet_thread() -> Iterator[None]:
    """Recording the learners' warnings keeps them off the screen, even when threads race."""
    with one_thread(), warnings.catch_warnings(record=True):
        warnings.resetwarnings()
        warnings.simplefilter("ignore")
        yield


def _call(
    work: Callable[[Any, Task], Result], shared: Any, task: Task, at: int
) -> tuple[int, Result]:
    one_thread()  # OpenMP's limit is per thread
    return at, work(shared, task)


@dataclass(frozen=True)
class Pool:
    shared: Any
    jobs: int
    backend: Any

    def run(
        self, work: Callable[[Any, Task], Result], tasks: Sequence[Task], deadline: float = math.inf
    ) -> Iterator[tuple[Task, Result]]:
        """Yield results as they come, and walk away from the rest at the deadline.

        joblib runs in a thread of its own, so that this one can always stop at once.
        """
        results: queue.SimpleQueue[Any] = queue.SimpleQueue()
        left = threading.Event()

        def feed() -> None:
            calls = (
                joblib.delayed(_call)(work, self.shared, task, at)
                for at, task in enumerate(tasks)
                if not left.is_set()
            )
            ahead = "n_jobs" if self.backend == "threading" else "2*n_jobs"
            try:
                for result in joblib.Parallel(
                    self.jobs, self.backend, "generator_unordered", batch_size=1, pre_dispatch=ahead
                )(calls):
                    results.put(result)
            except BaseException as error:
                results.put(error)
            results.put(None)

        # No daemon: an interpreter that shuts down under a running fit can crash.
        threading.Thread(target=feed).start()
        try:
            while (wait := deadline - time.time()) > 0:
                try:
                    result = results.get(timeout=min(wait, 0.25))
                except queue.Empty:
                    continue
                if result is None:
                    return
                if isinstance(result, BaseException):
                    raise result
                yield tasks[result[0]], result[1]
        finally:
            left.set()

    def map(self, work: Callable[[Any, Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """Every result, in the order of the tasks."""
        done = dict(self.run(lambda shared, at: work(shared, tasks[at]), range(len(tasks))))
        return [done[at] for at in range(len(tasks))]


@contextmanager
def open_pool(shared: Any, jobs: int | None, scheduler: str | None = None) -> Iterator[Pool]:
    """`shared` is every task's first argument, and travels to each Dask worker once."""
    with ExitStack() as stack:
        stack.enter_context(one_quiet_thread())
        if scheduler is None:
            # joblib counts the cores that a container's limit and the CPU affinity allow.
            yield Pool(shared, jobs or -1, "threading")
            return
        try:
            from distributed import Client

            client = stack.enter_context(Client(scheduler, timeout=10, set_as_default=False))
            client.wait_for_workers(1, timeout=60)
        except ImportError:
            raise InputError("run.scheduler needs Dask. Install bakeoff's dask extra.") from None
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask worker answers at {scheduler}: {error}") from None
        with joblib.parallel_config("dask", client=client, scatter=[shared]) as config:
            backend = config["backend"]
        yield Pool(shared, -1, backend)
