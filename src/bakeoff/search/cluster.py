"""Run the pool's tasks on a Dask cluster, which redoes the work of a worker that is lost."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from bakeoff.errors import InputError, UnreachableError

WORKER_WAIT = 30  # seconds for another worker to come, once the last is lost
_ATTEMPTS = 3  # a task that takes its worker with it would do so for ever


class Cluster:
    """Dask runs a task's own joblib calls where the task is, as they would run here."""

    def __init__(self, client: Any, address: str, shared: Any) -> None:
        self.client, self.address, self.shared = client, address, shared
        self.sent: Any = None

    def _lost(self, what: str) -> UnreachableError:
        return UnreachableError(
            f"The Dask cluster at {self.address} {what}. Nothing was stored. Look at the workers' "
            "logs, for example for a lack of memory, and run again."
        )

    def _send(self) -> Any:
        """The workers hold the only copies, so it goes again if they have all been lost."""
        if self.sent is None or self.sent.status != "finished":
            try:
                self.client.wait_for_workers(1, timeout=WORKER_WAIT)
            except TimeoutError:
                raise self._lost(f"lost its workers, and none came in {WORKER_WAIT} s") from None
            (self.sent,) = self.client.scatter([self.shared], broadcast=True, hash=False)
        return self.sent

    def results(
        self, call: Callable[..., Any], tasks: Sequence[Any], deadline: float
    ) -> Iterator[tuple[int, Any]]:
        """Of `call(shared, task)`, with each task's number."""
        from distributed import KilledWorker

        left = dict(enumerate(tasks))
        try:
            for _ in range(_ATTEMPTS):
                yield from self._attempt(call, left, deadline)
                if not left or time.time() >= deadline:
                    return
                self.sent = None
        except KilledWorker:
            pass
        except UnreachableError:
            raise
        except OSError:
            raise self._lost("no longer answers") from None
        raise self._lost("keeps losing its workers")

    def _attempt(
        self, call: Callable[..., Any], left: dict[int, Any], deadline: float
    ) -> Iterator[tuple[int, Any]]:
        """Takes tasks out of `left` as they finish, until the shared rows are lost."""
        sent, submit = self._send(), self.client.submit
        futures = {at: submit(call, sent, t, pure=False, priority=-at) for at, t in left.items()}
        try:
            with contextlib.suppress(CancelledError):
                while left and time.time() < deadline and sent.status == "finished":
                    for at in [at for at in left if futures[at].done()]:
                        yield at, futures[at].result(timeout=WORKER_WAIT)
                        del left[at]
                    time.sleep(0.01)
        finally:
            for future in futures.values():
                future.release()


@contextlib.contextmanager
def open_cluster(address: str, shared: Any) -> Iterator[Cluster]:
    with contextlib.ExitStack() as stack:
        try:
            from distributed import Client

            client = stack.enter_context(Client(address, timeout=10, set_as_default=False))
            client.wait_for_workers(1, timeout=60)
        except ImportError:
            raise InputError("run.scheduler needs Dask. Install bakeoff's dask extra.") from None
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask worker answers at {address}: {error}") from None
        yield Cluster(client, address, shared)
