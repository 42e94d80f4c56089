"""Spread a step's work on a large table over the run's cores, a column or a block at a time.

NumPy and Arrow release the GIL for such work. Results never depend on the number of cores.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

import joblib
import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

_FEW_ROWS = 40_000
_AHEAD = 4
_BLOCKS, _LEAST_BLOCK = 16, 10_000  # rows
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


def cores_for(rows: int) -> int:
    return _cores.get() if is_worth_spreading(rows) else 1


def spread(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> list[Result]:
    """The results in the order of the items, which together hold so many rows."""
    if cores_for(rows) == 1:
        return [work(item) for item in items]
    return _in_threads(work, list(items))


def spread_as_needed(
    work: Callable[[Item], Result], items: Iterable[Item], rows: int
) -> Iterator[Result]:
    """For a caller that may stop early: only a few items are worked on in vain."""
    left = iter(items)
    while some := list(itertools.islice(left, min(cores_for(rows), _AHEAD))):
        yield from spread(work, some, rows)


def by_block(work: Callable[[slice], np.ndarray], rows: int) -> np.ndarray:
    """For work in which no row depends on another."""
    if not is_worth_spreading(rows):
        return work(slice(None))
    size = max(rows // _BLOCKS + 1, _LEAST_BLOCK)
    blocks = [slice(at, at + size) for at in range(0, rows, size)]
    return np.concatenate(spread(work, blocks, rows))


def side_by_side(
    first: Callable[[], Item], second: Callable[[], Result], rows: int
) -> tuple[Item, Result]:
    """Two independent steps at once. Each may still spread its own work."""
    if cores_for(rows) == 1:
        return first(), second()
    return _at_once(first, second)


def _at_once(first: Callable[[], Item], second: Callable[[], Result]) -> tuple[Item, Result]:
    with ThreadPoolExecutor(1) as thread:
        other = thread.submit(copy_context().run, second)
        return first(), other.result()


def _in_threads(work: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    with ThreadPoolExecutor(_cores.get()) as threads:
        return list(threads.map(work, items))
