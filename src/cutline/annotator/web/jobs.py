"""Long work that the page starts, watches and can cancel. Each job has a private folder."""

import logging
import secrets
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from cutline.annotator.web.wording import plain
from cutline.core.errors import CutlineError

Item = TypeVar("Item")

# A finished job is kept until this many newer ones exist, so that its file can be downloaded.
_MOST_KEPT = 4


class _CancelledError(BaseException):
    """No `Exception`, so that code which lists a bad file and goes on does not swallow it."""


class Job:
    """`file` is what the job leaves to download, if anything."""

    def __init__(self, root: Path) -> None:
        self._root, self._private = root, tempfile.TemporaryDirectory(prefix="cutline-")
        self.scratch = Path(self._private.name).resolve()
        self.file: Path | None = None
        self.cancelled = self.running = False
        self.status: dict[str, Any] = {"state": "new"}

    def plain(self, text: object) -> str:
        return plain(text, self.scratch, self._root)

    def progress(self, items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
        """Pass the items on, and count them for the page."""
        self.reached(label, 0, total)
        for done, item in enumerate(items, 1):
            yield item
            self.reached(label, done, total)

    def reached(self, label: str, done: int, total: int, share: float = 0) -> None:
        """Note how far the work is, with a `share` of the next item; or end it, if cancelled."""
        if self.cancelled:
            raise _CancelledError
        far = {"label": label, "done": done, "total": total, "share": share}
        self.status = {"state": "running", **far}

    def start(self, work: Callable[[], dict[str, Any]]) -> None:
        """Run `work` in the background, once. What it returns joins the last status."""

        def run() -> None:
            try:
                status = {"state": "done", **work()}
            except _CancelledError:
                status = {"state": "cancelled"}
            except (CutlineError, OSError, MemoryError) as error:
                status = {"state": "failed", "detail": self.plain(error)}
            except Exception:
                logging.getLogger("cutline").exception("A job of the annotator failed.")
                status = {"state": "failed", "detail": "It failed through a fault in cutline."}
            self.running, self.status = False, status

        if self.status["state"] == "new":
            self.running, self.status = True, {"state": "running"}
            threading.Thread(target=run, daemon=True).start()


class Jobs:
    def __init__(self, root: Path) -> None:
        self._root, self._lock = root, threading.Lock()
        self._jobs: dict[str, Job] = {}

    def new(self) -> str:
        with self._lock:
            for name in [name for name, job in self._jobs.items() if not job.running][:-_MOST_KEPT]:
                del self._jobs[name]
            self._jobs[name := secrets.token_hex(8)] = Job(self._root)
            return name

    def __getitem__(self, name: str) -> Job:
        if (job := self._jobs.get(name)) is None:
            raise CutlineError("cutline was restarted before this had finished; start it again.")
        return job
