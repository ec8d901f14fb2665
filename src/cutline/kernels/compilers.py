"""Compile kernels side by side, in processes that fill the cache on disk.

Numba compiles one kernel at a time in a process, and learns of each only when it is called. A list
of the calls to come lets other processes work from its end while this one works from its start.
A wrong list costs time, never a result, since those processes run nothing that they compile.
"""

import contextlib
import gc
import importlib
import pkgutil
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from cutline.kernels.processes import Process, ProcessLost

# Each process takes some 250 MB, and the slowest kernel leaves no work for more.
_MOST_PROCESSES = 8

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
    if isinstance(kind, types.BaseTuple):
        parts = [_spelling(part) for part in kind]
        if named := getattr(kind, "instance_class", None):
            parts.append(f"named='{named.__module__}.{named.__name__}'")
        return f"tuple({', '.join(parts)})"
    return repr(kind)


def parse(call: str) -> tuple[Any, tuple[Any, ...]]:
    """The kernel and the signature in a line that `describe` wrote."""
    from numba import types

    def tuple_type(*parts: Any, named: str = "") -> Any:
        return types.BaseTuple.from_types(parts, pkgutil.resolve_name(named) if named else None)

    arguments = call.removesuffix(")").partition("(")[2]
    # As Numba itself reads a signature, but to the tuple that a call is cached under.
    signature = eval(f"[{arguments}]", {**vars(types), "bool": types.boolean, "tuple": tuple_type})
    return pkgutil.resolve_name(_name(call)), tuple(signature)


def _name(call: str) -> str:
    return call.partition("(")[0]


class Compilers:
    """Up to `count` processes that compile the calls in `calls()`, the last first.

    Leaving the `with` block ends them, and so does the end of this process, however it comes.
    """

    def __init__(self, calls: Callable[[], Iterable[str]], count: int) -> None:
        self._calls, self._count = calls, min(count, _MOST_PROCESSES)
        self._waiting: list[str] | None = None
        self._in_hand: set[str] = set()
        self._processes: list[Process] = []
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
            process.end()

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
        with self._change, contextlib.suppress(OSError):
            while self._left() and len(self._processes) < min(count, self._count):
                self._processes.append(process := Process())
                threading.Thread(target=self._feed, args=[process], daemon=True).start()

    def _feed(self, process: Process) -> None:
        with contextlib.suppress(ProcessLost):
            process.call(_get_ready)
            while call := self._take():
                answer = _ENDED
                try:
                    answer = process.call(_compile, call)
                finally:
                    self._report(call, answer)
        process.end()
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


def _get_ready() -> None:
    gc.set_threshold(500_000)
    importlib.import_module("cutline.kernels.jit")


def _compile(call: str) -> str:
    from cutline.kernels.cache import save_failures

    try:
        kernel, signature = parse(call)
        kernel.dispatcher().compile(signature)
    except Exception as error:  # The list is out of date; its other calls may still be right.
        return repr(error)[:200]
    if save_failures:
        reason = save_failures[-1]
        save_failures.clear()
        return f"it cannot be stored ({reason}); set NUMBA_CACHE_DIR to another folder"
    return _COMPILED if kernel.dispatcher().stats.cache_misses[signature] else _CACHED
