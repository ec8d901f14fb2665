"""Let other processes take files off this one's threads, on a machine of many cores.

About a fifth of the work on a small photo holds Python's lock, so threads alone can keep no more
than a few cores busy.
"""

import contextlib
import functools
import math
import queue
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from cutline.kernels.processes import Process, ProcessLost

Item = TypeVar("Item")
Result = TypeVar("Result")

# Threads get on well up to this many.
_OWN_THREADS = 3
# Each takes some 200 MB. Past this many, each is given threads of its own.
_MOST_PROCESSES = 16
# Fewer files are done before another process has loaded its kernels.
_LEAST_FILES = 100


class Relief:
    """A thread hands its file to a process that is idle, and does the work itself if none is."""

    def __init__(self, threads: int) -> None:
        self._spare_cores = threads - _OWN_THREADS
        self._processes: list[Process] = []
        self._idle: queue.SimpleQueue[Process] = queue.SimpleQueue()
        self._first = threading.Lock()

    def __enter__(self) -> "Relief":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.end()

    def share(self, function: Callable[[Item], Result], files: int) -> Callable[[Item], Result]:
        """The function, its item and its result must pickle, and it must be safe to run twice."""
        if self._spare_cores < 1 or files < _LEAST_FILES:
            return function
        return functools.partial(self._anywhere, function)

    def _anywhere(self, function: Callable[[Item], Result], item: Item) -> Result:
        # Whatever goes wrong in another process is left to go wrong here, where it is seen.
        with contextlib.suppress(queue.Empty, ProcessLost):
            process = self._idle.get_nowait()
            result = process.call(function, item)
            self._idle.put(process)
            return result
        result = function(item)
        # They start only now, so that they find the kernels compiled.
        if self._first.acquire(blocking=False):
            self._start(function)
        return result

    def _start(self, function: Any) -> None:
        def get_ready(process: Process) -> None:
            with contextlib.suppress(ProcessLost):
                process.call(callable, function)  # This imports what the function needs.
                self._idle.put(process)

        count = min(self._spare_cores, _MOST_PROCESSES)
        with contextlib.suppress(OSError):
            for _ in range(count):
                self._processes.append(process := Process(math.ceil(self._spare_cores / count)))
                threading.Thread(target=get_ready, args=[process], daemon=True).start()
