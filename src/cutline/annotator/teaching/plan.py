"""What a folder's saved work teaches. The page and the command both go by it."""

import collections
import functools
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from cutline.annotator import classes, store
from cutline.annotator.folder import Folder
from cutline.annotator.images.opened import Opened
from cutline.annotator.teaching.examples import Marking, Marks, pixels_for
from cutline.annotator.teaching.marks import BACKGROUND_KEY, BACKGROUND_NAME
from cutline.batch.inputs import Input
from cutline.batch.teaching.lesson import Lesson
from cutline.classify.encoding import Encoding, sample_of
from cutline.classify.learning import learn_model
from cutline.classify.model import Model
from cutline.classify.teaching import Example
from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.strokes import BACKGROUND, OBJECT, Box
from cutline.io.documents.annotations import ClassList, KindRecord
from cutline.io.images.raster import reading

_SAMPLE_PIXELS = 2000
# So much of the teaching images' pixels is kept from one stroke to the next.
_MOST_KEPT_BYTES = 200 << 20


@dataclass(frozen=True, eq=False)
class _Teacher:
    """A page with marks.

    windows: the marks that teach, each with the keys of the classes that it has on data.
    drawn: all the windows that were looked at.
    sample: a few of its pixels.
    """

    given: Input
    digest: str
    classes: list[KindRecord]
    windows: dict[Marks, frozenset[str]]
    drawn: dict[object, Marks]
    sample: Image

    @property
    def keys(self) -> frozenset[str]:
        return frozenset().union(*self.windows.values())


@dataclass(frozen=True)
class Plan:
    """What a folder teaches. Equal plans give equal models.

    ids, names: for each class's key, its id in the model; and for each id, its name.
    notes: a sentence for each image whose work cannot teach.
    """

    teachers: tuple[_Teacher, ...]
    ids: dict[str, int]
    names: dict[int, str]
    left_out: str | None
    background: str | None
    notes: tuple[str, ...]


class Learner:
    """Reads, draws and learns again only what has changed. `glance` opens an image."""

    def __init__(self, folder: Folder, glance: Callable[[Input], Opened] = Opened) -> None:
        # The windows of one image are read in a row, and share the work of opening it.
        self._folder, self._opened = folder, functools.lru_cache(1)(glance)
        self._teachers: dict[Input, tuple[object, _Teacher | None]] = {}
        self._kept: dict[tuple[Input, str, Box], Image] = {}
        self._learnt: tuple[Plan, Model] | None = None
        self._lock = threading.Lock()

    def learnt(self) -> tuple[Plan, Model]:
        with self._lock:
            try:
                plan = self.plan()
                if self._learnt is None or self._learnt[0] != plan:
                    lesson = self.lesson(plan)
                    roles = lesson.names, lesson.background, lesson.ignore
                    self._learnt = plan, learn_model(lesson.examples, *roles)
                return self._learnt
            finally:
                self._opened.cache_clear()

    def make_room(self) -> None:
        """Give up the memory that only makes the next stroke quicker."""
        with self._lock:
            self._learnt, self._kept = None, {}

    def lesson(self, plan: Plan) -> Lesson:
        def examples() -> Iterator[Example]:
            for teacher in plan.teachers:
                for marks in teacher.windows:
                    yield (
                        self._pixels(teacher.given, teacher.digest, marks),
                        marks.strokes(plan.ids),
                    )

        notes = list(plan.notes)
        return Lesson(examples(), plan.names, plan.left_out, plan.background, notes=notes)

    def plan(self) -> Plan:
        folder, notes = self._folder, list[str]()
        listed = classes.read(folder.root)
        agreeing = _agreeing(self._current_teachers(listed, notes), folder, notes)
        needed = {
            (each.given, each.digest, marks.box) for each in agreeing for marks in each.windows
        }
        self._kept = {key: image for key, image in self._kept.items() if key in needed}
        if not agreeing:
            if notes:
                raise CutlineError(" ".join(notes))
            raise store.NothingSavedError(
                "No saved work was found; give --strokes, or draw in `cutline annotate`."
            )

        taught = frozenset().union(*(teacher.keys for teacher in agreeing))
        brought = [kind for teacher in agreeing for kind in teacher.classes]
        ids, names = _numbered(store.classes(folder.root, brought), brought, taught)

        def name_of(key: str | None) -> str | None:
            kind = listed.current().get(key or "")
            wanted = kind.key if kind else key
            return names.get(ids[wanted]) if wanted in ids else None

        roles = name_of(listed.choices.left_out), name_of(listed.choices.background)
        return Plan(tuple(agreeing), ids, names, *roles, tuple(notes))

    def _current_teachers(self, listed: ClassList, notes: list[str]) -> list[_Teacher]:
        objects_teach, before = listed.choices.objects_teach, self._teachers
        listing = listed.model_dump_json(include={"identity", "classes", "retired"})
        self._teachers = {}
        for given in self._folder.worked():
            try:
                revision = store.revision_of(given.path, given.page)
                with reading(given.path):
                    version = revision, given.stamp(), listing, objects_teach
                known, teacher = before.get(given, (None, None))
                if known != version:
                    teacher = self._teacher(given, objects_teach, teacher)
                self._teachers[given] = version, teacher
            except CutlineError as error:
                notes.append(f"{self._folder.name_of(given)} does not teach. {error}")
        teachers = [teacher for _, teacher in self._teachers.values() if teacher]
        # The order counts in learning, and must not hang on which plane was marked first.
        places = {given.path: place for place, given in enumerate(self._folder.inputs)}
        return sorted(teachers, key=lambda each: (places[each.given.path], str(each.given.page)))

    def _teacher(self, given: Input, objects_teach: bool, old: _Teacher | None) -> _Teacher | None:
        """None for a page that teaches nothing."""
        annotation = store.load(given.path, self._folder.root, given.page).annotation
        if annotation and not objects_teach:
            annotation = annotation.model_copy(update={"objects": []})
        if annotation is None or not (annotation.teaching or annotation.objects):
            return None
        given, digest = store.as_annotated(given, annotation.image), annotation.image.sha256
        old = old if old and (old.given, old.digest) == (given, digest) else None
        marking, windows = Marking(annotation, self._opened(given), old.drawn if old else {}), {}
        for marks in marking.windows():
            known = old and old.windows.get(marks)
            if keys := known or marks.keys_on(self._pixels(given, digest, marks)):
                windows[marks] = keys
        if not windows:
            return None
        image = self._pixels(given, digest, next(iter(windows)))
        sample = replace(image, pixels=sample_of(image, _SAMPLE_PIXELS)[None], valid=None)
        return _Teacher(given, digest, annotation.classes, windows, marking.found, sample)

    def _pixels(self, given: Input, digest: str, marks: Marks) -> Image:
        """Each lesson reads all windows in turn, so one that is kept never gives way to another."""
        if (image := self._kept.get((given, digest, marks.box))) is None:
            image = pixels_for(marks, self._opened(given))
            if sum(i.pixels.nbytes for i in (image, *self._kept.values())) <= _MOST_KEPT_BYTES:
                self._kept[given, digest, marks.box] = image
        return image


def saved_lesson(folder: Folder) -> Lesson:
    learner = Learner(folder)
    return learner.lesson(learner.plan())


def _agreeing(teachers: list[_Teacher], folder: Folder, notes: list[str]) -> list[_Teacher]:
    """The images whose values go with those of the commonest sort, one of which comes first."""
    by_sort = collections.defaultdict(list)
    for teacher in teachers:
        by_sort[teacher.sample.bands, teacher.sample.pixels.dtype].append(teacher)
    if not by_sort:
        return []
    first = max(by_sort.values(), key=len)[0]
    encoding, kept = Encoding.of(first.sample), [first]
    for teacher in (other for other in teachers if other is not first):
        try:
            encoding.conversion(teacher.sample, check_values=False)
            kept.append(teacher)
        except CutlineError as error:
            name, other = folder.name_of(teacher.given), folder.name_of(first.given)
            notes.append(f"{name} does not teach, since it does not go with {other}. {error}")
    return kept


def _numbered(
    kinds: list[KindRecord], brought: list[KindRecord], taught: frozenset[str]
) -> tuple[dict[str, int], dict[int, str]]:
    """The background is 2, and the others are 1, 3, 4 and so on. One name is one class."""
    name_by_key = {BACKGROUND_KEY: BACKGROUND_NAME} | {kind.key: kind.name for kind in brought}
    wanted = {name_by_key[key] for key in taught}
    by_name = {BACKGROUND_NAME: BACKGROUND}
    for name in (kind.name for kind in kinds if kind.name in wanted):
        by_name.setdefault(name, OBJECT if len(by_name) == 1 else len(by_name) + 1)
    ids = {key: by_name[name] for key, name in name_by_key.items() if name in wanted}
    return ids, {class_id: name for name, class_id in by_name.items() if name in wanted}
