"""Bring one image's objects in, without loss to the work that it has."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from cutline.annotator import boxes, classes, store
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


def import_image(incoming: Incoming, given: Input, policy: Policy) -> None:
    """Import and save each page that the data set is about, or note why it is skipped."""
    for part in incoming.parts_of(given.path):
        own = dataclasses.replace(given, page=part[0], pyramid_level=part[1]) if part else given
        _import_page(incoming, own, policy, is_named=part is not None)


def _import_page(incoming: Incoming, given: Input, policy: Policy, is_named: bool) -> None:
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
            return
        opened = _opened(given, work, is_named)
        found = [] if is_kept else incoming.read(opened, [] if policy.replace else old)
    except CutlineError as error:
        tally.problems.append(f"Skipped {given.path}. {error}")
        return
    if incoming.matches.by_position and not (found or is_kept):
        return
    new = incoming.records(found, first_id=max((thing.id for thing in old), default=0) + 1)
    staying = old
    if policy.replace:
        staying, new = _unchanged(incoming, old, new, policy.method)
        tally.doubles += len(staying)
    is_replaced = policy.replace and bool(len(staying) < len(old) or (old and new))
    staying_ids = {thing.id for thing in staying}
    uncut = [*(t for t in uncut if t.id in staying_ids), *filter(masks.is_plain_box, new)]
    # A method that cannot be had would fail on every image, so its error ends the run.
    cut = boxes.cut_boxes(uncut, opened, policy.method) if policy.method else []
    is_empty = not (staying or new) and (is_replaced or not is_done)
    change = store.Change(revision=saved.revision, objects=[*new, *cut], done=is_empty or None)
    try:
        if work and is_replaced:
            store.set_aside(given.path, opened.given.page, saved.revision)
            change.revision, change.objects = "", [*staying, *change.objects]
            change.sample, change.teaching = work.sample, work.teaching
        if change.objects or is_empty:
            store.save(given.path, opened.record, change, incoming.root)
    except store.ConflictError as error:
        tally.problems.append(f"Skipped {given.path}. {error}")
        return
    still_boxes = sum(map(masks.is_plain_box, cut or uncut))
    tally.images += bool(new) or is_empty
    tally.objects += len(new)
    tally.empty += is_empty
    tally.replaced += is_replaced
    tally.cut += len(uncut) - still_boxes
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
