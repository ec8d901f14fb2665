"""The one decorator that compiles kernels. An edit to this file compiles them all again."""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, overload

import numba
from numba.extending import typeof_impl

from cutline.kernels.cache import KernelCache, source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

_ALWAYS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_MAKING = threading.Lock()


@overload
def jit(function: Function, /) -> Function: ...
@overload
def jit(*, inline: bool = ..., fastmath: bool = ...) -> Callable[[Function], Function]: ...
def jit(function: Any = None, /, *, inline: bool = False, fastmath: bool = False) -> Any:
    """Compile on first call, release the GIL, and keep the machine code on disk.

    `inline` is for helpers called in a hot loop: they skip reference counting, so they may
    neither allocate nor return an array. `fastmath` lets sums be reordered and vectorised; such
    a kernel must never see NaN or infinity. Kernels check no bounds: their wrappers validate.
    """
    if function is None:
        return functools.partial(jit, inline=inline, fastmath=fastmath)
    if numba.config.DISABLE_JIT:
        return function
    return Kernel(function, forceinline=inline, _nrt=not inline, fastmath=fastmath)


class Kernel:
    """A function with two of Numba's dispatchers, each made when it is first needed.

    The code that unpacks Python's arguments takes as long to compile as a small function does, so
    the form that other kernels call goes without it.
    """

    def __init__(self, function: Any, **options: bool) -> None:
        functools.update_wrapper(self, function)
        self._function, self._options = function, options
        self._dispatchers: dict[bool, Any] = {}
        # Now, while the file is the one that was imported.
        source_digest(function)

    def __call__(self, *args: Any, **named: Any) -> Any:
        return (self._dispatchers.get(True) or self.dispatcher())(*args, **named)

    def __reduce__(self) -> str:
        return str(self._function.__qualname__)

    def dispatcher(self, for_python: bool = True) -> Any:
        """Calling the other form from Python would crash the process."""
        with _MAKING:
            if for_python not in self._dispatchers:
                options = self._options | {"no_cpython_wrapper": not for_python}
                made = numba.njit(self._function, nogil=True, **_ALWAYS, **options)
                prepare = _compile_exact_powers if options["fastmath"] else None
                made._cache = KernelCache(self._function, options, prepare)
                self._dispatchers[for_python] = made
            return self._dispatchers[for_python]


@typeof_impl.register(Kernel)
def _type_in_kernels(kernel: Kernel, _: Any) -> Any:
    return numba.typeof(kernel.dispatcher(for_python=False))


@functools.cache
def _compile_exact_powers() -> None:
    """Make `x ** 2` round the same way, whichever kernels a process happens to compile first.

    Numba compiles its routine for whole powers once in a process, with the `fastmath` setting of
    the first kernel that needs it, and then links it into all the others.
    """
    numba.njit("(float32, float64, int64)", fastmath=False, no_cpython_wrapper=True, **_ALWAYS)(
        lambda single, double, power: single**power + double**power
    )
