"""Cut the boxes of several images at once, while the next are read and the last are saved."""

import functools
from collections import deque
from collections.abc import Generator, Iterable, Iterator

from cutline.annotator import boxes
from cutline.annotator.images.opened import Opened
from cutline.annotator.importing.saving import Arrival
from cutline.batch.workers import start_workers
from cutline.io.documents.annotations import ObjectRecord
from cutline.methods.table import find_method

_Task = tuple[list[ObjectRecord], Opened] | None


def with_cuts(
    arrivals: Iterable[Arrival | None], count: int, method: str | None
) -> Generator[tuple[Arrival | None, list[ObjectRecord]], None, None]:
    """Yield each arrival in turn, with its boxes as `method` cuts them; without one, with none.

    A method that cannot be had would fail on every image, so its error ends the run.
    """
    cut = functools.partial(_cut, method)
    # A method that is slow to prepare has a large network, which uses all the cores by itself.
    if method is None or find_method("cut", method).slow_to_prepare:
        yield from ((arrival, cut(_task(arrival))) for arrival in arrivals)
        return
    in_hand: deque[Arrival | None] = deque()

    def tasks() -> Iterator[_Task]:
        for arrival in arrivals:
            in_hand.append(arrival)
            yield _task(arrival)

    with start_workers(None) as workers:
        for found in workers.map(workers.share(cut, count), tasks()):
            yield in_hand.popleft(), found


def _task(arrival: Arrival | None) -> _Task:
    return (arrival.uncut, arrival.opened) if arrival else None


def _cut(method: str | None, task: _Task) -> list[ObjectRecord]:
    return boxes.cut_boxes(*task, method) if task and method else []
