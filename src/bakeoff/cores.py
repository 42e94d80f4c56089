"""Spread a step's work on a large table over the run's cores, a column or a block at a time.

NumPy and Arrow release the GIL for such work. Results never depend on the number of cores.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import joblib

Item = TypeVar("Item")
Result = TypeVar("Result")

_FEW_ROWS = 50_000
_cores = ContextVar("cores", default=1)  # a new thread starts with one, so nothing spreads twice


def core_count(jobs: int | None) -> int:
    """joblib counts the cores that a container's limit and the CPU affinity allow."""
    return jobs if jobs and jobs > 0 else max(joblib.cpu_count() + 1 + (jobs or -1), 1)


@contextmanager
def on_cores(jobs: int | None) -> Iterator[None]:
    before = _cores.set(core_count(jobs))
    try:
        yield
    finally:
        _cores.reset(before)


def is_worth_spreading(rows: int) -> bool:
    return rows >= _FEW_ROWS


def spread(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> list[Result]:
    """The results in the order of the items, which together hold so many rows."""
    if _cores.get() == 1 or not is_worth_spreading(rows):
        return [work(item) for item in items]
    return _in_threads(work, list(items))


def _in_threads(work: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    with ThreadPoolExecutor(_cores.get()) as threads:
        return list(threads.map(work, items))
