"""Give freed memory back to the system between the steps of a large table."""

import ctypes
import sys

import pyarrow as pa

from bakeoff.cores import is_worth_spreading


def release_memory(rows: int) -> None:
    """Arrow and glibc each keep what a step freed, per thread, where the next cannot use it."""
    if not is_worth_spreading(rows):
        return
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
