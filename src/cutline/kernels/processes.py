"""Call functions in another Python process, which ends when this one does, however that comes.

It is a new interpreter, so it shares no threads or locks with this one, as a fork would, and runs
none of the user's script, as `multiprocessing` would.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


class ProcessLost(Exception):
    """The process was killed, or the function raised. Either way, it takes no further calls."""


class Process:
    """It takes one call at a time, and prints nothing. Raises `OSError` if it cannot start."""

    def __init__(self, threads: int = 1) -> None:
        variables = {
            # With -P, it imports from where this process does, and from nowhere else.
            "PYTHONPATH": os.pathsep.join(sys.path),
            "CUTLINE_THREADS": str(threads),
            "OPENBLAS_NUM_THREADS": "1",
        }
        self._child: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | variables,
        )

    def call(self, function: Callable[..., Result], *args: Any) -> Result:
        request = pickle.dumps((function, args))
        try:
            pickle.dump(request, self._child.stdin)
            self._child.stdin.flush()
            return pickle.load(self._child.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise ProcessLost from error

    def end(self) -> None:
        """Any thread may call this, even during a call."""
        self._child.kill()
        self._child.wait()
        for pipe in (self._child.stdin, self._child.stdout):
            with contextlib.suppress(OSError):
                pipe.close()


def _serve() -> None:
    # The pipes move out of the reach of libraries that print, or look at the standard input.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(incoming))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    try:
        while True:
            function, args = pickle.loads(requests.get())
            outgoing.write(pickle.dumps(function(*args)))
            outgoing.flush()
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve()
