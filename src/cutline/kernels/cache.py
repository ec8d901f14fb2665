"""Where compiled kernels are kept, and when they are out of date."""

import contextlib
import functools
import hashlib
import inspect
import logging
import pickle
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache

from cutline.kernels import compilers

# Numba compiles calls to these from its own code, and its version is in the fingerprint.
_BUILT_INTO_NUMBA = ("math", "numba", "numpy")

save_failures: list[str] = []
"""Why this process could not store a kernel, for each that it could not."""


class KernelCache(FunctionCache):
    """Numba's cache, keyed also on the helpers and constants that a kernel takes from elsewhere.

    `prepare` is called whenever the kernel is about to be compiled.
    """

    def __init__(
        self, function: Any, options: dict[str, bool], prepare: Callable[[], None] | None
    ) -> None:
        self._function, self._options, self._prepare = function, options, prepare
        self._readable, self._writable = True, None
        try:
            super().__init__(function)
            self._writable = Path(self.cache_path)
        except RuntimeError:
            # Numba insists on a writable folder even to read, as from a container's image.
            try:
                with _borrowed_cache_folder():
                    super().__init__(function)
            except (OSError, RuntimeError):
                self._readable = False
        self._cache_file: Any = _Entries(function, self._writable)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        key = super()._index_key(signature, codegen)
        settings = self._options, numba.config.BOUNDSCHECK, sys.implementation.cache_tag
        # The type of a named tuple prints without the order of its fields.
        fields = [kind.fields for kind in signature if hasattr(kind, "fields")]
        return repr((key, *settings, *fields))

    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = super().load_overload(signature, context) if self._readable else None
        if compiled is not None:
            return compiled
        _announce_compiling()
        if self._writable and compilers.wait_for(self._function, signature):
            compiled = super().load_overload(signature, context)
        if compiled is None and self._prepare:
            self._prepare()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # A full disk costs the next start its speed; it must not cost this run its result.
        try:
            if not self._writable:
                raise OSError("no folder for them is writable")
            super().save_overload(signature, compiled)
        except OSError as error:
            save_failures.append(str(error))


@contextlib.contextmanager
def _borrowed_cache_folder() -> Iterator[None]:
    chosen = numba.config.CACHE_DIR
    with tempfile.TemporaryDirectory() as numba.config.CACHE_DIR:
        try:
            yield
        finally:
            numba.config.CACHE_DIR = chosen


class _Entries:
    """A file for each signature and processor, which starts with the kernel's fingerprint.

    Numba keeps an index of such files instead, which loses entries, or leads to another entry's
    code, when two processes write at once or a write fails.
    """

    def __init__(self, function: Any, writable: Path | None) -> None:
        self._function, self._writable = function, writable

    def save(self, key: str, code: Any) -> None:
        assert self._writable
        draft = self._writable / f"{uuid.uuid4().hex}.tmp"
        try:
            draft.write_bytes(_fingerprint(self._function) + pickle.dumps(code))
            draft.replace(self._writable / self._name(key))
        finally:
            draft.unlink(missing_ok=True)

    def load(self, key: str) -> Any:
        fingerprint = _fingerprint(self._function)
        for folder in self._folders():
            with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
                content = (folder / self._name(key)).read_bytes()
                if content.startswith(fingerprint):
                    return pickle.loads(content[len(fingerprint) :])
        return None

    def _name(self, key: str) -> str:
        module, digest = self._function.__module__, hashlib.sha256(key.encode()).hexdigest()
        return f"{module.rpartition('.')[2]}.{self._function.__name__}.{digest[:16]}.nbc"

    def _folders(self) -> Iterator[Path]:
        """The folder that we write in, then the one that Numba passes over if it is read-only."""
        if self._writable:
            yield self._writable
        source = Path(inspect.getfile(self._function)).parent
        if numba.config.CACHE_DIR:
            yield from Path(numba.config.CACHE_DIR).glob(f"{source.name}_*")
        else:
            yield source / "__pycache__"


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("cutline").info("Compiling for this machine; later runs skip this step.")


@functools.cache
def source_digest(function: Any) -> bytes:
    """The hash of the function's file, as it was when first asked for."""
    path = Path(inspect.getfile(function))
    try:
        return _file_digest(path, path.stat().st_mtime_ns)
    except OSError:  # Typed at a prompt; Numba then offers no folder, so nothing is stored.
        return b""


@functools.cache
def _file_digest(path: Path, modified: int = 0) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@functools.cache
def _fingerprint(function: Any) -> bytes:
    """Hash the function's file, the decorator, and all that the function reaches by globals."""
    digest = hashlib.sha256(source_digest(function) + numba.__version__.encode())
    digest.update(_file_digest(Path(__file__).with_name("jit.py")))
    for used in globals_used(function):
        helper = getattr(used, "__wrapped__", None)
        if inspect.isfunction(helper) and helper is not function:
            digest.update(_fingerprint(helper))
        elif isinstance(used, int | float | tuple | np.generic | np.ndarray):
            digest.update(np.asarray(used).tobytes())
    return digest.digest()


def globals_used(function: Any) -> Iterator[Any]:
    """What the function's names stand for, whether written as `name` or as `module.name`."""
    names = _names_in(function.__code__)
    namespaces = [function.__globals__]
    for namespace in namespaces:
        for used in (namespace[name] for name in names if name in namespace):
            if not inspect.ismodule(used):
                yield used
            elif used.__name__.partition(".")[0] not in _BUILT_INTO_NUMBA and not any(
                vars(used) is seen for seen in namespaces
            ):
                namespaces.append(vars(used))


def _names_in(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for function in inner for name in _names_in(function))]
