"""One flat pool of tasks, on this machine's cores or on a Dask cluster.

Locally the workers are threads. The learners release the GIL, and threads need no start-up, share
each fold's encodings, and cannot outlive the process.
"""

import math
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar
from weakref import WeakSet

from threadpoolctl import ThreadpoolController

from bakeoff.cores import core_count
from bakeoff.search.cluster import Cluster, open_cluster

Task = TypeVar("Task")
Result = TypeVar("Result")

_strays = WeakSet[Future[Any]]()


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


def has_strays() -> bool:
    """Whether a task that a pool walked away from is still running."""
    return not all(task.done() for task in _strays)


def _call(work: Callable[[Any, Task], Result], shared: Any, task: Task) -> Result:
    one_thread()  # OpenMP's limit is per thread
    return work(shared, task)


@dataclass(frozen=True)
class Pool:
    shared: Any
    jobs: int
    cluster: Cluster | None = None

    def threads(self, tasks: int) -> int:
        """For each of so many tasks, so that no core is idle."""
        return 1 if self.cluster else max(self.jobs // max(tasks, 1), 1)

    def run(
        self, work: Callable[[Any, Task], Result], tasks: Sequence[Task], deadline: float = math.inf
    ) -> Iterator[tuple[Task, Result]]:
        """Yield results as they come, and walk away from the rest at the deadline."""
        results = self.cluster.results if self.cluster else self._in_threads
        for at, result in results(partial(_call, work), tasks, deadline):
            yield tasks[at], result

    def _in_threads(
        self, call: Callable[[Any, Task], Result], tasks: Sequence[Task], deadline: float
    ) -> Iterator[tuple[int, Result]]:
        # Its threads are no daemons: an interpreter that shuts down under a running fit can crash.
        threads = ThreadPoolExecutor(self.jobs)
        left: dict[Future[Result], int] = {}
        try:
            for at, task in enumerate(tasks):
                left[threads.submit(call, self.shared, task)] = at
            while left and (seconds := deadline - time.time()) > 0:
                for done in wait(left, min(seconds, 0.25), FIRST_COMPLETED).done:
                    yield left.pop(done), done.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            _strays.update(left)

    def map(self, work: Callable[[Any, Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """Every result, in the order of the tasks."""
        done = dict(self.run(lambda shared, at: work(shared, tasks[at]), range(len(tasks))))
        return [done[at] for at in range(len(tasks))]


@contextmanager
def open_pool(shared: Any, jobs: int | None, scheduler: str | None = None) -> Iterator[Pool]:
    """`shared` is every task's first argument, and travels to each Dask worker once."""
    with (
        one_quiet_thread(),
        open_cluster(scheduler, shared) if scheduler else nullcontext() as dask,
    ):
        yield Pool(shared, core_count(jobs), dask)
