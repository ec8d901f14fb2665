"""Run tasks in order on this machine's cores, or on a Dask cluster."""

import contextlib
import itertools
import pkgutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from cutline import __version__
from cutline.batch.relief import Relief
from cutline.core.errors import CutlineError
from cutline.kernels.threads import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

KILLED_WORKERS = (
    "Each worker that tried this file died, most likely for want of memory; "
    "give the workers more, or use a smaller --tile."
)

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_POLL_SECONDS = 5

# Stands for the result of a task whose workers all died.
_DIED: Any = object()


class RunStopped(CutlineError):
    """The run cannot go on, whichever file it is given."""


class ClusterError(RunStopped):
    """The cluster is missing, lost, or has another cutline."""


def _refuse(item: object) -> Any:
    raise CutlineError(KILLED_WORKERS)


@dataclass(frozen=True)
class Workers:
    """`submit(function, item)` returns a future, and `wait(future)` its result.

    Only `ahead` tasks are submitted at a time, so memory stays flat. `share(function, count)`
    gives the form of a function that is quickest for so many files; see `Relief`.
    """

    submit: Callable[..., Any]
    wait: Callable[[Any], Any]
    ahead: int
    share: Callable[[Any, int], Any] = lambda function, count: function

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        if_fatal: Callable[[Item], Result] = _refuse,
    ) -> Iterator[Result]:
        """`if_fatal` gives the result for an item that kills every worker that tries it."""
        submitted = ((item, self.submit(function, item)) for item in items)
        waiting = deque(itertools.islice(submitted, self.ahead))
        try:
            while waiting:
                result = self.wait(waiting[0][1])
                if result is _DIED:
                    # Dask blames every task that a dying worker held. Once the others have ended,
                    # each of those runs again alone, and only the culprit dies again.
                    ended = [(item, self.wait(future)) for item, future in waiting]
                    waiting.clear()
                    for item, result in ended:
                        if result is _DIED:
                            result = self.wait(self.submit(function, item))
                        yield if_fatal(item) if result is _DIED else result
                    waiting.extend(itertools.islice(submitted, self.ahead))
                else:
                    waiting.popleft()
                    waiting.extend(itertools.islice(submitted, 1))
                    yield result
        finally:
            for _, future in waiting:
                future.cancel()


@contextlib.contextmanager
def start_workers(scheduler: str | None) -> Iterator[Workers]:
    if scheduler is None:
        threads = thread_count()
        with Relief(threads) as relief, ThreadPoolExecutor(threads) as pool:
            try:
                yield Workers(pool.submit, Future.result, 2 * threads, relief.share)
            finally:
                pool.shutdown(cancel_futures=True)
        return
    try:
        from distributed import Client
        from distributed.comm import get_address_host
    except ImportError:
        raise CutlineError(
            "--scheduler needs Dask; run `pip install 'dask[distributed]'`."
        ) from None
    try:
        # A client made with a mistyped scheme hangs as it closes, so the address is parsed first.
        get_address_host(scheduler)
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, _WORKER_SECONDS)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"No Dask scheduler with a worker answers at {scheduler}; start them first."
        ) from error
    with client:
        _check_versions(client)
        yield Workers(
            lambda function, item: client.submit(function, item, pure=False),
            lambda future: _cluster_result(client, future),
            3 * sum(client.nthreads().values()),
        )


def _check_versions(client: Any) -> None:
    # The question is put by a function of Python's own, which a worker has whatever else it lacks.
    versions = client.run(pkgutil.resolve_name, "cutline:__version__", on_error="return")
    for address, version in versions.items():
        if version != __version__:
            found = f"cutline {version}" if isinstance(version, str) else "no cutline"
            raise ClusterError(
                f"The worker at {address} has {found}; install cutline {__version__} there "
                "and restart it."
            )


def _cluster_result(client: Any, future: Any) -> Any:
    """Dask itself would wait for ever on a cluster whose last worker has died."""
    from distributed import KilledWorker

    try:
        while True:
            with contextlib.suppress(TimeoutError):
                return future.result(_POLL_SECONDS)
            if future.status == "error":
                return future.result()  # The timeout was the task's own.
            client.wait_for_workers(1, _WORKER_SECONDS)
    except KilledWorker:
        return _DIED
    except (CancelledError, OSError) as error:
        if future.status == "error":
            raise
        raise ClusterError(
            "The Dask cluster has lost its scheduler or all its workers; "
            "start them and run this again."
        ) from error
