"""Compile kernels side by side, in processes that fill the cache on disk.

Numba compiles one kernel at a time in a process, and learns of each only when it is called. A list
of the calls to come lets other processes work from its end while this one works from its start.
A wrong list costs time, never a result, since those processes run nothing that they compile.
"""

import contextlib
import gc
import importlib
import os
import pkgutil
import queue
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

# Each process takes some 250 MB, and the slowest kernel leaves no work for more.
MOST_PROCESSES = 8

_COMPILED, _CACHED = "compiled", "cached"
_ENDED = "the compiler's process ended early; if memory is short, set CUTLINE_THREADS=1"
_expected: list["Compilers"] = []


def describe(function: Any, signature: Iterable[Any]) -> str:
    """A call as one line: the kernel's full name, then its arguments' types as Numba reads them."""
    return f"{function.__module__}.{function.__name__}({', '.join(map(_spelling, signature))})"


def _spelling(kind: Any) -> str:
    from numba import types

    if kind == types.boolean:
        return "boolean"
    if isinstance(kind, types.Array) and kind.layout == "C" and kind.mutable and kind.aligned:
        return f"{_spelling(kind.dtype)}[{':,' * (kind.ndim - 1)}::1]"
    return repr(kind)


def parse(call: str) -> tuple[Any, tuple[Any, ...]]:
    """The kernel and the signature in a line that `describe` wrote."""
    from numba import types

    arguments = call.removesuffix(")").partition("(")[2]
    # As Numba itself reads a signature, but to the tuple that a call is cached under.
    signature = eval(f"[{arguments}]", {**vars(types), "bool": types.boolean})
    return pkgutil.resolve_name(_name(call)), tuple(signature)


def _name(call: str) -> str:
    return call.partition("(")[0]


class Compilers:
    """Up to `count` processes that compile the calls in `calls()`, the last first.

    Leaving the `with` block ends them, and so does the end of this process, however it comes.
    """

    def __init__(self, calls: Callable[[], Iterable[str]], count: int) -> None:
        self._calls, self._count = calls, min(count, MOST_PROCESSES)
        self._waiting: list[str] | None = None
        self._in_hand: set[str] = set()
        self._processes: list[Any] = []
        self._change = threading.Condition()
        self._answers: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def __enter__(self) -> "Compilers":
        """Nothing starts until this process finds that one of the calls is not in the cache."""
        _expected.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _expected.remove(self)
        with self._change:
            self._waiting = []
        for process in self._processes:
            process.kill()
            process.wait()

    def start(self) -> None:
        """Start one process now. The others follow if it finds anything to compile."""
        self._grow(1)

    def finish(self) -> Iterator[str]:
        """Compile every call. Yield as each ends: an empty string, or what failed and why."""
        self._grow(self._count)
        for _ in self._processes:
            yield from iter(self._answers.get, None)
        yield from (f"{_name(call)}: {_ENDED}" for call in self._left())

    def wait_for(self, call: str) -> bool:
        """Whether another process has just dealt with this call. If not, none of them will."""
        with self._change:
            if call in self._in_hand:
                return self._change.wait_for(lambda: call not in self._in_hand)
            if call in self._left():
                self._left().remove(call)
                self._grow(self._count)
            return False

    def _left(self) -> list[str]:
        if self._waiting is None:
            self._waiting = list(self._calls())
        return self._waiting

    def _grow(self, count: int) -> None:
        import subprocess

        # A new interpreter shares no threads or locks with this one, and runs none of its script.
        # It imports from where this one does, and from nowhere else.
        command = [sys.executable, "-P", "-m", __name__]
        variables = {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "PYTHONIOENCODING": "utf-8",
            "OPENBLAS_NUM_THREADS": "1",
        }
        with self._change, contextlib.suppress(OSError):
            while self._left() and len(self._processes) < min(count, self._count):
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | variables,
                    encoding="utf-8",
                )
                self._processes.append(process)
                threading.Thread(target=self._feed, args=[process], daemon=True).start()

    def _feed(self, process: Any) -> None:
        with contextlib.suppress(OSError), process:
            answer = process.stdout.readline()
            while answer and (call := self._take()):
                answer = ""
                try:
                    print(call, file=process.stdin, flush=True)
                    answer = process.stdout.readline().strip()
                finally:
                    self._report(call, answer or _ENDED)
        self._answers.put(None)

    def _take(self) -> str | None:
        with self._change:
            if not self._left():
                return None
            self._in_hand.add(call := self._left().pop())
            return call

    def _report(self, call: str, answer: str) -> None:
        with self._change:
            self._in_hand.remove(call)
            self._change.notify_all()
        self._answers.put("" if answer in (_COMPILED, _CACHED) else f"{_name(call)}: {answer}")
        if answer == _COMPILED:
            self._grow(self._count)


def wait_for(function: Any, signature: Iterable[Any]) -> bool:
    """Say that a call is not in the cache. Return whether another process has since stored it."""
    return any(each.wait_for(describe(function, signature)) for each in _expected[:])


def _compile(call: str) -> str:
    from cutline.kernels.cache import save_failures

    kernel, signature = parse(call)
    dispatcher = kernel.dispatcher()
    dispatcher.compile(signature)
    if save_failures:
        return f"it cannot be stored ({save_failures.pop()}); set NUMBA_CACHE_DIR to another folder"
    return _COMPILED if dispatcher.stats.cache_misses[signature] else _CACHED


def _serve() -> None:
    """Answer each line of the input with a line, and stop at once when the input closes."""
    calls: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            calls.put(line.strip())
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    gc.set_threshold(200_000)
    answers, sys.stdout = sys.stdout, sys.stderr
    importlib.import_module("cutline.kernels.jit")
    answer = "ready"
    while True:
        print(answer, file=answers, flush=True)
        call = calls.get()
        try:
            answer = _compile(call)
        except Exception as error:
            answer = ascii(error)[:200]


if __name__ == "__main__":
    _serve()
