"""Run tasks in order on this machine's threads, or on a Dask cluster."""

import contextlib
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from cutline.core.errors import CutlineError
from cutline.core.threads import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


@dataclass(frozen=True)
class Workers:
    """`submit(function, item)` returns a future. Only `ahead` tasks wait, so memory stays flat."""

    submit: Callable[..., Any]
    ahead: int

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        futures = (self.submit(function, item) for item in items)
        waiting = deque(itertools.islice(futures, self.ahead))
        try:
            while waiting:
                result = waiting.popleft().result()
                waiting.extend(itertools.islice(futures, 1))
                yield result
        finally:
            for future in waiting:
                future.cancel()


@contextlib.contextmanager
def start_workers(scheduler: str | None) -> Iterator[Workers]:
    if scheduler is None:
        with ThreadPoolExecutor(thread_count()) as pool:
            yield Workers(pool.submit, 2 * thread_count())
        return
    try:
        from distributed import Client
    except ImportError:
        raise CutlineError(
            "--scheduler needs Dask; run `pip install 'dask[distributed]'`."
        ) from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, _WORKER_SECONDS)
    except (OSError, ValueError) as error:
        raise CutlineError(
            f"No Dask scheduler with a worker answers at {scheduler}; start them first."
        ) from error
    with client:
        threads = sum(client.nthreads().values())
        yield Workers(lambda function, item: client.submit(function, item, pure=False), 3 * threads)
