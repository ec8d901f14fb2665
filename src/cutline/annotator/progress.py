"""How far the work on a folder has come. A file is read again only when it has changed."""

import collections
import contextlib
import threading
from dataclasses import dataclass, field
from pathlib import Path

from cutline.annotator import classes, sidecars, store
from cutline.annotator.folder import Folder
from cutline.core.errors import CutlineError
from cutline.io.documents.annotations import KindRecord
from cutline.io.images.raster import Page


@dataclass(frozen=True)
class Summary:
    """One file of saved work. `objects` and teaching `strokes` are counted by their class's key."""

    sha256: str = ""
    page: Page = None
    done: bool = False
    objects: dict[str, int] = field(default_factory=dict)
    strokes: dict[str, int] = field(default_factory=dict)
    classes: list[KindRecord] = field(default_factory=list)
    problem: str = ""


@dataclass(frozen=True)
class Usage:
    """What a class holds."""

    objects: int
    strokes: int
    images: int


class Progress:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._known: dict[Path, tuple[object, Summary]] = {}
        self._orphans: list[Path] | None = None

    def summaries(self) -> dict[str, list[Summary]]:
        """By id, each image's files of saved work. Classes that they bring join the list."""
        ids = {given.path: name for name, given in self._folder.by_id.items()}
        worked = collections.defaultdict(list)
        for given in self._folder.worked():
            if summary := self._summary(given.path, given.page):
                worked[ids[given.path]].append(summary)
        kinds = [kind for pages in worked.values() for each in pages for kind in each.classes]
        store.list_classes(self._folder.root, kinds)
        return worked

    def pages_of(self, image: Path) -> list[int]:
        """The numbered pages that have work."""
        found = (self._summary(image, n) for n in sidecars.works_in(image.parent).get(image, ()))
        return sorted(each.page for each in found if each and isinstance(each.page, int))

    def orphans(self) -> list[Path]:
        """The saved work that had no image when the folder was opened, and still has none."""
        if self._orphans is None:
            self._orphans = self._folder.orphans()
        return [w for w in self._orphans if w.exists() and not sidecars.owner_of(w)[0].exists()]

    def orphans_of(self, sha256: str) -> list[Path]:
        """The files of work that was done on this very image, under one other name."""
        owners = {path: sidecars.owner_of(path) for path in self.orphans()}
        for image, page in owners.values():
            if (summary := self._summary(image, page)) and summary.sha256 == sha256:
                return [path for path, owner in owners.items() if owner[0] == image]
        return []

    def usage(self, key: str) -> Usage:
        """Counted over all the images that share the list, whether or not they are open now."""
        root = self._folder.root
        listed, home = classes.read(root), classes.home_of(root)
        keys = {each for each, kind in listed.current().items() if kind.key == key}
        works = {(given.path, given.page) for given in self._folder.worked()}
        for place in (".", *listed.folders):
            for image, pages in sidecars.works_in(home / place).items():
                works.update((image, page) for page in pages)
        objects, strokes, images = 0, 0, set()
        for image, page in works:
            found = self._summary(image, page) or Summary()
            own = [sum(each.get(key, 0) for key in keys) for each in (found.objects, found.strokes)]
            objects, strokes = objects + own[0], strokes + own[1]
            images.update([image] * any(own))
        return Usage(objects, strokes, len(images))

    def _summary(self, image: Path, page: Page) -> Summary | None:
        with contextlib.suppress(OSError), self._lock:
            status = (work := sidecars.work_path(image, page)).stat()
            stamp = status.st_ino, status.st_size, status.st_mtime_ns
            if work not in self._known or self._known[work][0] != stamp:
                self._known[work] = stamp, self._read(image, page)
            return self._known[work][1]
        return None

    def _read(self, image: Path, page: Page) -> Summary:
        try:
            annotation = store.load_with_retired(image, self._folder.root, page).annotation
        except CutlineError as error:
            return Summary(problem=str(error))
        if annotation is None:
            return Summary()
        return Summary(
            annotation.image.sha256,
            annotation.image.page,
            annotation.done,
            collections.Counter(thing.kind for thing in annotation.objects),
            collections.Counter(
                stroke.kind or "" for stroke in annotation.teaching if stroke.tool == "teach"
            ),
            annotation.classes,
        )
