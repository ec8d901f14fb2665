"""Settings for the whole process, which suit the command and which a library must not make."""

import gc
import os
import signal
import socket
import sys
import threading
import time
import traceback

from cutline.io.atomic import discard_unfinished

_INTERRUPTED = 130
_GRACE_SECONDS = 1.0


def stop_promptly_on_interrupt() -> None:
    """Python sees Ctrl-C only between kernels, so a watcher ends a process that is inside one."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno())

    def watch() -> None:
        with receiver, sender:
            while receiver.recv(1)[0] != signal.SIGINT:
                pass
            time.sleep(_GRACE_SECONDS)
            discard_unfinished()
            os._exit(_INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()


def collect_garbage_seldom() -> None:
    """Loading Numba makes a great many objects that stay, and the collector visits them often.

    This is only for work on one image: in a longer run, garbage may hold on to pixels.
    """
    gc.set_threshold(500_000)


def keep_scipy_from_numba() -> None:
    """Numba imports SciPy's linear algebra as it starts, only to see whether it is there.

    That takes longer than a cut, for the sake of `np.convolve`, which no kernel calls.
    """
    sys.meta_path.insert(0, _NoLinearAlgebraForNumba())


class _NoLinearAlgebraForNumba:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "scipy.linalg" and any(
            frame.f_code.co_name == "<module>"
            and frame.f_globals.get("__name__", "").startswith("numba.")
            for frame, _ in traceback.walk_stack(None)
        ):
            raise ModuleNotFoundError(name)
