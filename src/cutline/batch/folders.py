"""Run one job over many files: skip what is done, outlast bad files, and keep earlier results.

Workers write only drafts. The process that holds the folder's lock moves them into place.
"""

import contextlib
import functools
import os
import secrets
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cutline import __version__
from cutline.batch import unversioned
from cutline.batch.inputs import Input
from cutline.batch.jobs import PICTURE_FOLDERS, Job, StackJob, TileMap, in_tiles
from cutline.batch.naming import output_names
from cutline.batch.results import (
    OBJECT_TABLE,
    TABLE,
    Result,
    count_settings,
    object_rows,
    write_tables,
)
from cutline.batch.stacks import places_of, run_stack
from cutline.batch.workers import KILLED_WORKERS, RunStopped, Workers
from cutline.core.errors import CutlineError
from cutline.io.atomic import check_outputs
from cutline.io.folders import IMAGE_ENDINGS
from cutline.io.ledger import Ledger, Record, file_digest, short_digest


@dataclass(frozen=True)
class _Task:
    """`result` is as yet without its row."""

    given: Input
    result: Result


@dataclass(frozen=True)
class _Attempt:
    result: Result
    drafts: Path | None = None


@contextlib.contextmanager
def open_batch(command: str, job: Job, inputs: list[Input], folder: Path) -> Iterator["Batch"]:
    """Lock the folder, and refuse if the job would replace a file that is not its own."""
    ledger = Ledger(folder)
    images = (Path(output) for output in job.outputs("a") if output.endswith(IMAGE_ENDINGS))
    ours = {*PICTURE_FOLDERS, *(path.parent.name for path in images)} - {""}
    for home in {path.parent for given in inputs for path in (given.path, given.path.resolve())}:
        if ledger.folder == home or (ledger.folder == home.parent and home.name in ours):
            raise CutlineError(
                f"{home} holds inputs, which outputs could replace; choose another folder."
            )
    with ledger.locked("batch") as drafts:
        unversioned.upgrade(ledger, command)
        yield Batch(command, job, inputs, ledger, drafts)


class Batch:
    """`reused` has the results that are already done, and `tasks` the rest."""

    def __init__(
        self, command: str, job: Job, inputs: list[Input], ledger: Ledger, drafts: Path
    ) -> None:
        self._job, self._ledger, self._drafts = job, ledger, drafts
        self._results: dict[str, Result] = {}
        self._obsolete: list[Result] = []
        self.reused: list[Result] = []
        self.tasks: list[_Task] = []
        self._read_results(command, {str(given.path) for given in inputs})
        names = output_names(inputs, list(self._results.values()), ledger.folder)
        has_objects = object_rows("a") in job.outputs("a") or any(
            object_rows(name) in result.files for name, result in self._results.items()
        )
        tables = [TABLE, OBJECT_TABLE] if has_objects else [TABLE]
        outputs = [*tables, *(output for name in names for output in job.outputs(name))]
        check_outputs([ledger.folder / output for output in outputs], [g.path for g in inputs])
        for table in tables:
            ledger.claim(ledger.record(Record, table), [table])
        for given, name in zip(inputs, names, strict=True):
            self._plan(command, given, name)

    @property
    def count_settings(self) -> int:
        """How many different models or settings the folder's results were made with."""
        return count_settings(list(self._results.values()))

    def run(self, workers: Workers, tiles: TileMap) -> Iterator[Result]:
        """Yield each task's result: small files side by side, then huge ones and stacks."""
        for result in self._obsolete:
            self._ledger.forget(result)
        # A slip in the command fails every file, and must not cost the results that are there.
        held_back: list[_Attempt] = []
        any_works = bool(self.reused)
        for attempt in self._attempts(workers, tiles):
            any_works = any_works or not attempt.result.error
            if not any_works and self._would_lose_a_result(attempt.result):
                held_back.append(attempt)
            else:
                yield self._install(attempt)
        for attempt in held_back:
            yield self._install(attempt) if any_works else attempt.result

    def _would_lose_a_result(self, failure: Result) -> bool:
        earlier = self._results.get(failure.name)
        return earlier is not None and not earlier.error and earlier.stamp == failure.stamp

    def _attempts(self, workers: Workers, tiles: TileMap) -> Iterator[_Attempt]:
        attempt, huge = functools.partial(_attempt, self._job, self._drafts), []
        whole = workers.share(functools.partial(attempt, None), len(self.tasks))
        attempts = workers.map(whole, self.tasks, _killed_workers)
        for task, done in zip(self.tasks, attempts, strict=True):
            if done is None:
                huge.append(task)
            else:
                yield done
        for task in huge:
            done = attempt(tiles, task)
            assert done is not None
            yield done

    def write_tables(self) -> list[str]:
        results = list(self._results.values())
        return write_tables(self._ledger, results, self._drafts) if results else []

    def _read_results(self, command: str, sources: set[str]) -> None:
        for result in self._ledger.records(Result):
            # A failure is struck off when its file is gone, or when it may have been only for
            # want of a page and the file is now tried again.
            retried = result.source in sources and result.page is None
            if result.error and (retried or not os.path.lexists(result.source)):
                if not self._ledger.claim(result, []):
                    self._obsolete.append(result)
                    continue
            elif result.command != command and not result.error:
                raise CutlineError(
                    f"{self._ledger.folder} holds results of `cutline {result.command}`; "
                    "choose another folder."
                )
            self._results[result.name] = result

    def _plan(self, command: str, given: Input, name: str) -> None:
        # An input without its file, page and pyramid level is only the way to read it.
        reading = replace(given, path=Path(), page=None, pyramid_level=0)
        wanted = Result(
            name=name,
            command=command,
            settings=short_digest(repr((__version__, self._job, reading))),
            source=str(given.path),
            page=given.page,
            level=given.pyramid_level,
            folder=str(self._ledger.folder),
        )
        # A file that has vanished fails later, in turn.
        with contextlib.suppress(OSError):
            wanted.stamp = list(given.stamp())
        earlier = self._results.get(name)
        present = self._ledger.claim(earlier, self._job.outputs(name))
        if earlier and present == earlier.files and _is_same_work(earlier, wanted):
            self.reused.append(earlier)
        else:
            self.tasks.append(_Task(given, wanted))

    def _install(self, attempt: _Attempt) -> Result:
        """A failure is installed too, with no files, which removes those of an earlier success."""
        result = attempt.result
        try:
            result = self._ledger.install(result, attempt.drafts)
        except CutlineError as error:
            result = result.model_copy(update={"row": {}, "rows": [], "error": str(error)})
            result = self._ledger.install(result, None)
        if attempt.drafts:
            shutil.rmtree(attempt.drafts, ignore_errors=True)
        self._results[result.name] = result
        return result


def _is_same_work(earlier: Result, wanted: Result) -> bool:
    fields = ("settings", "source", "stamp", "error")
    return all(getattr(earlier, field) == getattr(wanted, field) for field in fields)


def _attempt(job: Job, drafts: Path, tiles: TileMap | None, task: _Task) -> _Attempt | None:
    """Do one file; None if it needs `tiles` and has none."""
    # A cluster may run a task twice, so each attempt has a folder of its own.
    folder = drafts / secrets.token_hex(6)
    try:
        given, name, is_stack = task.given, task.result.name, task.given.stack() is not None
        if tiles is None and (is_stack or in_tiles(given, job.tile)):
            return None
        found: dict[str, Any]
        if not (is_stack and tiles):
            found = {"row": job.run(given, folder, name, tiles)}
        elif isinstance(job, StackJob):
            found = {"rows": job.run_stack(given, folder, name, tiles)}
        else:
            found = {"rows": run_stack(job, given, places_of(job, folder, name), folder, tiles)}
        found["sha256"] = file_digest(given.path)
        return _Attempt(task.result.model_copy(update=found), folder)
    except RunStopped:
        raise
    except Exception as error:  # Whatever one file does, the rest must go on.
        shutil.rmtree(folder, ignore_errors=True)
        sentence = str(error).replace(f"{folder}{os.sep}", "") or type(error).__name__
        return _failure(task, sentence)


def _killed_workers(task: _Task) -> _Attempt:
    return _failure(task, KILLED_WORKERS)


def _failure(task: _Task, sentence: str) -> _Attempt:
    return _Attempt(task.result.model_copy(update={"error": sentence}))
