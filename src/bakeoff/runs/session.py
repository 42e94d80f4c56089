"""One Kedro session for every door: progress on standard error, and errors that name the cause."""

import errno
import os
import re
import signal
import sys
import threading
import traceback
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kedro.framework.session import KedroSession
from kedro.io import DatasetError

from bakeoff import terminal
from bakeoff.errors import BakeoffError, InputError, NotLiveError, quote
from bakeoff.runs.hooks import RunHooks
from bakeoff.runs.secrets import scrubbed
from bakeoff.runs.stored import StoredRun
from bakeoff.search.pool import one_thread

_SOURCES = ("source:", "batch:", "test_source:", "'source'", "'batch'")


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
        return InputError(f"The recipe's dataset cannot be loaded. {text}")
    return None


class StudySession(KedroSession):
    def __init__(self, session_id: str, **arguments: Any) -> None:
        # Two runs may start within Kedro's one millisecond.
        super().__init__(f"{session_id}-{uuid.uuid4().hex[:4]}", **arguments)
        self._context: Any = None

    def run(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        from_kedro, stopped = "request" not in self.store.get("runtime_params", {}), 0
        try:
            with (
                _stopped_by_sigterm(),
                terminal.progress(),
                one_thread(),
                warnings.catch_warnings(),
            ):
                # Kedro reads the recipe's fields in a way that pydantic has deprecated.
                warnings.filterwarnings("ignore", message=".*'model_fields' attribute")
                outputs = super().run(*arguments, **options)
        except Exception as error:
            if safe := self._safe(error):
                raise safe from None
            raise
        except _Terminated:
            stopped = signal.SIGTERM
        except KeyboardInterrupt:
            if not from_kedro:
                raise
            stopped = signal.SIGINT
        finally:
            hooks: RunHooks | None = self._hook_manager.get_plugin("bakeoff-run")
            if hooks:
                hooks.close()
        if stopped:
            print("Stopped. Earlier runs are unchanged.", file=sys.stderr, flush=True)
            os._exit(128 + stopped)  # without waiting for the fits that are under way
        if hooks and from_kedro:
            self._show(hooks, outputs)
        return outputs

    def load_context(self) -> Any:
        self._context = super().load_context()
        return self._context

    def _safe(self, error: Exception) -> Exception | None:
        """The error in plain words if its cause is known, and in any case without secrets."""
        secrets = self._context.secrets() if self._context else []
        if explained := _explained(error):
            return type(explained)(scrubbed(explained.message, secrets))
        trace = "".join(traceback.format_exception(error))
        return None if (safe := scrubbed(trace, secrets)) == trace else RuntimeError(safe)

    def _show(self, hooks: RunHooks, outputs: dict[str, Any]) -> None:
        """`kedro run` ends as the command does."""
        if "batch_report" in outputs:
            terminal.show_batch(outputs["batch_report"].load(), hooks.out)
        elif tested := [
            manifest for manifest in hooks.folder.tested() if manifest.run == hooks.run
        ]:
            summary = StoredRun(hooks.folder, tested[0]).summary
            terminal.show_run(summary)
            if hooks.recipe.ship.require_live and not summary["promotion"]["promoted"]:
                raise NotLiveError(summary)
        else:
            terminal.say(
                f"Stored in {hooks.folder.path} as run {hooks.run}. The live model is unchanged."
            )
