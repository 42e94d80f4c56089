"""How a run ends badly: with the cause in plain words, no secret, and its files removed."""

import errno
import os
import re
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from kedro.io import DatasetError

from bakeoff import terminal
from bakeoff.errors import BakeoffError, InputError, UnreachableError, quote
from bakeoff.recipe.secrets import scrubbed

_SOURCES = ("source:", "batch:", "test_source:", "'source'", "'batch'")

# Each database's driver has errors of its own, which Kedro passes on as text.
_NO_ANSWER = re.compile(
    r"(?i)(could not|can't|cannot|unable to) (connect|translate host)|connection (refused|reset)|"
    r"timed out|timeout expired|name or service not known|failure in name resolution|no route to"
)


class _Terminated(BaseException):
    """SIGTERM has come."""


@contextmanager
def _stopped_by_sigterm() -> Iterator[None]:
    """A scheduler's SIGTERM unwinds the run as Ctrl-C does, unless the host program handles it."""

    def stop(number: int, frame: object) -> None:
        raise _Terminated

    ours = threading.current_thread() is threading.main_thread()
    ours = ours and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    if ours:
        signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _explained(error: Exception) -> BakeoffError | None:
    """Kedro wraps what a dataset raises."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, BakeoffError):
            return cause
        if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return InputError(
                "The disk is full, so nothing was stored and earlier results are unchanged. "
                "Free some space, for example with bakeoff prune."
            )
        if isinstance(cause, OSError) and cause.filename:
            return InputError(f"{cause.filename} cannot be used: {cause.strerror}.")
        cause = cause.__cause__
    text = " ".join(str(error).split())
    if lacking := re.search(r"Unable to find credentials '([\w.-]+)'", text):
        return InputError(
            f"The recipe's dataset needs the credentials {quote(lacking[1])}, which runs never "
            "record. Put them under that name in a credentials.yml beside the recipe."
        )
    if isinstance(error, DatasetError | KeyError) and any(
        name in text for name in (*_SOURCES, "credentials")
    ):
        if silent := _NO_ANSWER.search(text):
            return UnreachableError(f"The recipe's dataset cannot be reached: {silent[0]}.")
        return InputError(f"The recipe's dataset cannot be loaded. {text}")
    return None


def _safe(error: Exception, secrets: list[Any]) -> Exception | None:
    if explained := _explained(error):
        return type(explained)(scrubbed(explained.message, secrets))
    trace = "".join(traceback.format_exception(error))
    return None if (safe := scrubbed(trace, secrets)) == trace else RuntimeError(safe)


def leave(number: int) -> NoReturn:
    """After a signal, without waiting for the fits that are under way."""
    print("Stopped. Earlier runs are unchanged.", file=sys.stderr, flush=True)
    os._exit(128 + number)


@contextmanager
def guarded(secrets: Callable[[], list[Any]], close: Callable[[], None]) -> Iterator[None]:
    """Shows progress meanwhile, and closes the run however it ends."""
    try:
        try:
            with _stopped_by_sigterm(), terminal.progress():
                yield
        finally:
            close()
    except _Terminated:
        leave(signal.SIGTERM)
    except Exception as error:
        if safe := _safe(error, secrets()):
            raise safe from None
        raise
