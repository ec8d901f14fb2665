"""Bring one image's objects in, without loss to the work that it has."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cutline.annotator import classes, store
from cutline.annotator.cutting import masks
from cutline.annotator.images.opened import Opened
from cutline.annotator.importing.incoming import Incoming
from cutline.batch.inputs import Input
from cutline.core.errors import CutlineError
from cutline.io.documents.annotations import Annotation, ObjectRecord


@dataclass(frozen=True)
class Policy:
    """What to do with an image that has work, and the method that cuts boxes, if any."""

    add: bool
    replace: bool
    method: str | None


@dataclass(frozen=True)
class Arrival:
    """What is to be saved for one page, once the `uncut` boxes have been cut."""

    opened: Opened
    saved: store.Saved
    new: list[ObjectRecord]
    staying: list[ObjectRecord]
    uncut: list[ObjectRecord]
    is_replaced: bool
    is_empty: bool


def pages_of(incoming: Incoming, given: Input) -> Iterator[tuple[Input, bool]]:
    """Each page of the file that the data set is about, and whether the data set names it."""
    for part in incoming.parts_of(given.path):
        own = dataclasses.replace(given, page=part[0], pyramid_level=part[1]) if part else given
        yield own, part is not None


def plan(incoming: Incoming, given: Input, is_named: bool, policy: Policy) -> Arrival | None:
    """Read the page's objects; or note why it is skipped, and return None."""
    tally = incoming.tally
    try:
        saved = store.load_with_retired(given.path, incoming.root, given.page)
        work = saved.annotation
        old, is_done = (work.objects, work.done) if work else ([], False)
        # In an image that is done, a rectangle is what the user wants.
        uncut = [] if is_done else list(filter(masks.is_plain_box, old))
        is_kept = (bool(old) or is_done) and not (policy.add or policy.replace)
        if is_kept and not (policy.method and uncut):
            tally.kept += 1
            tally.boxes += len(uncut)
            return None
        opened = _opened(given, work, is_named)
        found = [] if is_kept else incoming.read(opened, [] if policy.replace else old)
    except CutlineError as error:
        tally.problems.append(f"Skipped {given.path}. {error}")
        return None
    if incoming.matches.by_position and not (found or is_kept):
        return None
    new = incoming.records(found, first_id=max((thing.id for thing in old), default=0) + 1)
    staying = old
    if policy.replace:
        staying, new = _unchanged(incoming, old, new, policy.method)
        tally.doubles += len(staying)
    is_replaced = policy.replace and bool(len(staying) < len(old) or (old and new))
    staying_ids = {thing.id for thing in staying}
    uncut = [*(t for t in uncut if t.id in staying_ids), *filter(masks.is_plain_box, new)]
    is_empty = not (staying or new) and (is_replaced or not is_done)
    return Arrival(opened, saved, new, staying, uncut, is_replaced, is_empty)


def save(incoming: Incoming, arrival: Arrival, cut: list[ObjectRecord]) -> None:
    tally, opened, saved, new = incoming.tally, arrival.opened, arrival.saved, arrival.new
    path, work, is_empty = opened.given.path, saved.annotation, arrival.is_empty
    change = store.Change(revision=saved.revision, objects=[*new, *cut], done=is_empty or None)
    try:
        if work and arrival.is_replaced:
            store.set_aside(path, opened.given.page, saved.revision)
            change.revision, change.objects = "", [*arrival.staying, *change.objects]
            change.sample, change.teaching = work.sample, work.teaching
        if change.objects or is_empty:
            store.save(path, opened.record, change, incoming.root)
    except store.ConflictError as error:
        tally.problems.append(f"Skipped {path}. {error}")
        return
    still_boxes = sum(map(masks.is_plain_box, cut or arrival.uncut))
    tally.images += bool(new) or is_empty
    tally.objects += len(new)
    tally.empty += is_empty
    tally.replaced += arrival.is_replaced
    tally.cut += len(arrival.uncut) - still_boxes
    tally.boxes += still_boxes


def _opened(given: Input, work: Annotation | None, is_named: bool) -> Opened:
    """At the page and level of its saved work, which must be those that the data set names."""
    annotated = store.as_annotated(given, work.image) if work else given
    if is_named and annotated != given:
        raise CutlineError("Its saved work is on another page or pyramid level.")
    return Opened(annotated)


def _unchanged(
    incoming: Incoming, old: Sequence[ObjectRecord], new: Sequence[ObjectRecord], method: str | None
) -> tuple[list[ObjectRecord], list[ObjectRecord]]:
    """The old objects that come again as they are, and so keep their strokes; and the other new."""
    current = classes.read(incoming.root).current()
    waiting: dict[object, ObjectRecord] = {}
    for thing in old:
        kind = current[thing.kind].key if thing.kind in current else None
        waiting[kind, thing.mask.box, tuple(thing.mask.runs)] = thing
        # A box that was cut is the same object, unless another method is to cut it now.
        if thing.box and method in (None, thing.method):
            waiting[kind, thing.box] = thing
    staying, others = {}, []
    for thing in new:
        by_mask = thing.kind, thing.mask.box, tuple(thing.mask.runs)
        if same := waiting.get(by_mask) or waiting.get((thing.kind, thing.box)):
            staying[same.id] = same
        else:
            others.append(thing)
    return list(staying.values()), others
