"""Get images ready before the user draws on them."""

import contextlib
import threading

from cutline.annotator.cutting import masks
from cutline.annotator.images.opened import LARGE_PIXELS, ImageCache, Opened, at_usual_page
from cutline.batch.inputs import Input
from cutline.core.errors import CutlineError
from cutline.io.documents.annotations import ObjectRecord


class Ahead:
    """Prepares one image at a time in the background, and only those that were last asked for."""

    def __init__(self, cache: ImageCache) -> None:
        self._cache, self._working = cache, threading.Lock()
        self._wanted: object = None
        self._tried: set[str] = set()

    def prepare(self, inputs: list[Input], method: str) -> threading.Thread:
        self._wanted = wanted = object()

        def work() -> None:
            # The user hears of any trouble when they come to that image.
            with self._working, contextlib.suppress(CutlineError, OSError, MemoryError):
                for given in inputs:
                    if self._wanted is not wanted:
                        return
                    self._prepare(at_usual_page(given), method)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread

    def _prepare(self, given: Input, method: str) -> None:
        # What is cut of a large image depends on where the user will look.
        if self._cache.glance(given).is_large:
            return
        opened = self._cache.open(given)
        opened.scene(method, opened.box, LARGE_PIXELS)
        if method not in self._tried:
            self._tried.add(method)
            _try_out(opened, method)


def _try_out(opened: Opened, method: str) -> None:
    """Cut as a user would, which compiles or loads the code that their first marks will need."""
    height, width = opened.shape
    strokes = [
        {"tool": "object", "radius": 1, "points": [(width / 2, height / 2)]},
        {"tool": "background", "radius": 1, "points": [(0, 0), (width, 0)]},
    ]
    box = (width / 4, height / 4, 3 * width / 4, 3 * height / 4)
    for marks in ({"prompts": strokes}, {"box": box}):
        thing = ObjectRecord.model_validate({"id": 1, "kind": "any", "method": method, **marks})
        masks.mask_of(thing, opened)
