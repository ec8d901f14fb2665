"""A folder's saved work. Every change is checked against what is on disk, and written at once.

`root` is the folder that the user opened, whose list of classes counts; by default, the image's.
`page` is the page of a stack; by default, the first that was worked on.
"""

import hashlib
import itertools
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from cutline.annotator import classes as class_lists
from cutline.annotator.sidecars import image_digest, up_to_date, work_path
from cutline.batch.inputs import Input
from cutline.core.errors import CutlineError
from cutline.io.documents.annotations import (
    Annotation,
    ClassList,
    ImageRecord,
    KindRecord,
    ObjectRecord,
    StrokeRecord,
    TeachingRecord,
)
from cutline.io.documents.schema import Strict, checked, read_document, write_document
from cutline.io.images.raster import Page, reading
from cutline.io.ledger import file_digest, short_digest

_lock = threading.Lock()
# The last file written, by revision, so that thousands of objects are not parsed on every stroke.
_written: dict[str, Annotation] = {}


class ConflictError(CutlineError):
    """The files are no longer as the page last saw them."""


class NothingSavedError(CutlineError):
    """There are no objects to work from."""


class Change(Strict):
    """`objects` replace those of the same id or are added. None leaves a field as it is."""

    revision: str
    objects: list[ObjectRecord] = Field(default_factory=list)
    removed: list[int] = Field(default_factory=list)
    done: bool | None = None
    sample: list[StrokeRecord] | None = None
    teaching: list[TeachingRecord] | None = None


@dataclass(frozen=True)
class Saved:
    """`revision` names the file's content; it is empty, and `annotation` None, if there is none."""

    annotation: Annotation | None
    revision: str


def as_annotated(given: Input, record: ImageRecord) -> Input:
    """The page and pyramid level that were annotated. A file that has changed since is refused."""
    if record.sha256 != image_digest(given):
        raise CutlineError(
            f"{given.path} has changed since it was annotated; check it in the annotator."
        )
    return replace(given, page=record.page, pyramid_level=record.level)


def revision_of(image: Path, page: Page = None) -> str:
    path = work_path(image, page)
    with reading(path):
        return file_digest(path) if path.exists() else ""


def load(image: Path, root: Path | None = None, page: Page = None) -> Saved:
    """The work as the user sees it: merged classes are one, and removed ones are gone."""
    saved = load_with_retired(image, root, page)
    if saved.annotation is None:
        return saved
    listed = class_lists.read(root or image.parent)
    return replace(saved, annotation=_as_listed(saved.annotation, listed))


def load_with_retired(image: Path, root: Path | None = None, page: Page = None) -> Saved:
    """The work with every object under the class that it was given, so that all can be undone."""
    # Taken first, so that a write in between shows as a conflict and is never overwritten.
    if not (revision := revision_of(image, page)):
        return Saved(None, "")
    annotation = _written.get(revision) or read_document(work_path(image, page), Annotation)
    annotation = annotation.model_copy(update={"image": up_to_date(annotation.image, image)})
    return Saved(_in_keys_of(root or image.parent, image, annotation), revision)


def classes(root: Path, brought: Sequence[KindRecord] = ()) -> list[KindRecord]:
    """The folder's classes, with any that annotations have `brought` from elsewhere, by id."""
    listed = class_lists.copy_for_newcomers(root) if brought else class_lists.read(root)
    class_lists.adopt(listed, brought)
    return listed.classes


def list_classes(root: Path, kinds: list[KindRecord]) -> None:
    """Write into the folder's list those of these classes that it does not know yet."""
    known = {kind.key for kind in class_lists.read(root).every_kind}
    if any(kind.key not in known for kind in kinds):
        with class_lists.editing(root, for_newcomers=True) as listed:
            class_lists.adopt(listed, kinds)


def save(path: Path, image: ImageRecord, change: Change, root: Path | None = None) -> str:
    """Apply a change, and return the new revision."""
    root = root or path.parent
    with _lock:
        old = load_with_retired(path, root, image.page)
        new = _changed(old.annotation or Annotation(image=image), change)
        if old.revision != change.revision:
            # The page sends a change again if the answer to it was lost.
            if new == old.annotation:
                return old.revision
            raise ConflictError(f"{path} was edited in another tab or program.")
        if new.image != image:
            raise ConflictError(f"{path} has changed on disk since this work was saved.")
        with class_lists.editing(root) as listed:
            _list_classes(new, listed, {thing.kind for thing in change.objects})
            place = Path(class_lists.place_in(class_lists.home_of(root), path.parent))
            served = {folder.as_posix() for folder in (place, *place.parents)} - {"."}
            listed.folders = sorted({*listed.folders, *served})
            new = checked(Annotation, dict(new))
        return _write(work_path(path, image.page), new)


def _changed(old: Annotation, change: Change) -> Annotation:
    objects = {thing.id: thing for thing in (*old.objects, *change.objects)}
    kept = [objects[key] for key in sorted(objects.keys() - set(change.removed))]
    fields = {name: getattr(change, name) for name in ("done", "sample", "teaching")}
    given = {name: value for name, value in fields.items() if value is not None}
    return old.model_copy(update={"objects": kept, **given})


def _list_classes(annotation: Annotation, listed: ClassList, drawn: set[str]) -> None:
    """Make the list know the annotation's classes, and the annotation repeat them."""
    used = {thing.kind for thing in annotation.objects}
    used.update(stroke.kind for stroke in annotation.teaching if stroke.kind)
    known = (*annotation.classes, class_lists.FIRST_CLASS)
    class_lists.adopt(listed, (kind for kind in known if kind.key in used))
    # Another tab may have removed a class that this one has just drawn with.
    for key in drawn - listed.current().keys():
        class_lists.restore(listed, key)
    if used - {kind.key for kind in listed.every_kind}:
        raise ConflictError("The list of classes has been replaced since this page read it.")
    current = listed.current()
    annotation.class_list = listed.identity
    annotation.classes = [
        current.get(kind.key, kind).model_copy(update={"key": kind.key})
        for kind in listed.every_kind
        if kind.key in used
    ]


def keep_for(path: Path, image: ImageRecord, revision: str) -> None:
    """After the image has changed, keep its work for the new one."""
    with _lock:
        _check_revision(path, image.page, revision)
        old = read_document(work := work_path(path, image.page), Annotation)
        if (old.image.width, old.image.height) != (image.width, image.height):
            raise CutlineError(f"{path} has another size now, so the objects cannot be kept.")
        _write(work, old.model_copy(update={"image": image}))


def set_aside(path: Path, page: Page, revision: str) -> Path:
    """Give the image's work a name that the annotator does not read, and return that."""
    with _lock:
        _check_revision(path, page, revision)
        work = work_path(path, page)
        names = (work.with_suffix(f".old-{n}.json") for n in itertools.count(1))
        return work.rename(next(name for name in names if not name.exists()))


def take_over(path: Path, orphan: Path) -> None:
    """Give an image the work that it had under an earlier name."""
    with _lock:
        annotation = read_document(orphan, Annotation)
        _check_revision(path, annotation.image.page, "")
        if not annotation.class_list:
            # Its keys are those of the folder that it leaves.
            annotation = _as_listed(annotation, class_lists.read(orphan.parent))
            annotation.class_list = short_digest(orphan.parent.as_uri())
        _write(work_path(path, annotation.image.page), annotation)
        orphan.unlink()


def _check_revision(path: Path, page: Page, revision: str) -> None:
    if revision_of(path, page) != revision:
        raise ConflictError(f"{path} was edited in another tab or program.")


def _write(work: Path, annotation: Annotation) -> str:
    revision = hashlib.sha256(write_document(work, annotation)).hexdigest()
    _written.clear()
    _written[revision] = annotation
    return revision


def _in_keys_of(root: Path, image: Path, annotation: Annotation) -> Annotation:
    """Work that was made under another list gets keys that cannot clash with those of this one."""
    home, identity = class_lists.home_of(root).absolute(), annotation.class_list
    folder = image.parent.absolute()
    if identity == class_lists.read(root).identity if identity else folder == home:
        return annotation
    for above, own in class_lists.lists_above(image):
        if own.identity == identity if identity else above == folder:
            annotation = _as_listed(annotation, own)
            break
    origin = identity or class_lists.place_in(home, folder)
    return _with_classes(
        annotation,
        {
            kind.key: kind.model_copy(update={"key": short_digest(f"{origin}/{kind.key}", 16)})
            for kind in annotation.classes
        },
    )


def _as_listed(annotation: Annotation, listed: ClassList) -> Annotation:
    """A class that the list does not know is the one of its name, or else stays as it is."""
    current, known = listed.current(), {kind.key for kind in listed.every_kind}
    for kind in annotation.classes:
        if kind.key not in known:
            current[kind.key] = class_lists.named(listed, kind.name) or kind
    kept = {kind.key: current[kind.key] for kind in annotation.classes if kind.key in current}
    return _with_classes(annotation, kept)


def _with_classes(annotation: Annotation, kinds: Mapping[str, KindRecord]) -> Annotation:
    """Replace each class by its entry in `kinds`; what has none is left out."""
    objects = [
        thing
        if kinds[thing.kind].key == thing.kind
        else thing.model_copy(update={"kind": kinds[thing.kind].key})
        for thing in annotation.objects
        if thing.kind in kinds
    ]
    teaching = [
        stroke.model_copy(update={"kind": stroke.kind and kinds[stroke.kind].key})
        for stroke in annotation.teaching
        if stroke.kind is None or stroke.kind in kinds
    ]
    distinct = list({kind.key: kind for kind in kinds.values()}.values())
    return annotation.model_copy(
        update={"objects": objects, "teaching": teaching, "classes": distinct}
    )
