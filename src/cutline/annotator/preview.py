"""What the model that a folder teaches finds in part of an image, as `cutline apply` would."""

import threading
from dataclasses import dataclass, replace

import numpy as np

from cutline.annotator.folder import Folder
from cutline.annotator.opened import Opened
from cutline.annotator.teaching import Plan, plan_of
from cutline.batch.applying.job import ApplyJob
from cutline.batch.applying.table import Totals
from cutline.classify.learning import learn_model
from cutline.classify.model import Model
from cutline.core.windows import Window, whole
from cutline.kernels.arrays import Array

# The most that is classified for a quick look, and for the figures of a whole image.
QUICK_PIXELS, WHOLE_PIXELS = 3_000_000, 30_000_000


class Learner:
    """Learns again only when what the folder teaches has changed."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._plan: Plan | None = None
        self._models: dict[bool, Model] = {}

    def learnt(self, sizes: bool) -> tuple[Plan, Model]:
        """`sizes` also learns how objects look, which a preview of the classes does not need."""
        with self._lock:
            if (plan := plan_of(self._folder)) != self._plan:
                self._plan, self._models = plan, {}
            if sizes not in self._models:
                lesson = plan.lesson()
                self._models[sizes] = learn_model(
                    lesson.examples, lesson.names, lesson.background, lesson.ignore
                )
            return plan, self._models[sizes]


@dataclass(frozen=True, eq=False)
class Preview:
    """`exact` says that the figures are those of the whole image.

    labels, objects, doubt: class ids; object ids, if any are counted; and one minus the likeliest
        class's probability, if asked for. They span `window`, perhaps with only some of its pixels.
    """

    window: Window
    exact: bool
    shares: dict[str, float | None]
    labels: Array
    objects: Array | None
    doubt: Array | None

    @classmethod
    def of(cls, job: ApplyJob, opened: Opened, view: Window | None, with_doubt: bool) -> "Preview":
        """Of the part in `view`, or with None of the whole image."""
        image, model = opened.image, job.model
        setup = job.setup(opened.source, image)
        most = QUICK_PIXELS if view or opened.pixels > WHOLE_PIXELS else WHOLE_PIXELS
        window = seen = view or whole(image.shape)
        step = int(np.ceil(np.sqrt(image.has_data[window].size / most)))
        if step > 1 and (model.uses_texture or setup.finders):
            # Texture and objects show only at full size.
            window = seen = _middle(window, most)
        elif step > 1:
            pixels, valid = (a[window][::step, ::step] for a in (image.pixels, image.has_data))
            image = replace(image, pixels=pixels, valid=valid, alpha=None)
            seen = whole(image.shape)

        objects = None
        if setup.finders:
            found, objects = setup.finders[0].classified(image, setup.conversion, seen, (0, 0))
        else:
            found = model.classify(image, setup.conversion, seen)
        doubt = None
        if with_doubt:
            best = model.scores(image, setup.conversion, seen).max(axis=2)
            doubt = np.where(image.has_data[seen], 1 - best, 0)
        exact = step == 1 and window == whole(opened.image.shape)
        totals = Totals.of(found, image.pixel_areas(*seen) if exact else None)
        return cls(window, exact, totals.measured.shares, found.labels, objects, doubt)


def _middle(window: Window, pixels: int) -> Window:
    """The middle of a window, of the same shape and with about this many pixels."""
    height, width = (span.stop - span.start for span in window)
    spare = (1 - np.sqrt(pixels / (height * width))) / 2
    rows, columns = (
        slice(span.start + int(spare * side), span.stop - int(spare * side))
        for span, side in zip(window, (height, width), strict=True)
    )
    return rows, columns
