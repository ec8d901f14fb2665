"""Get images ready before the user draws on them."""

import contextlib
import threading

import numpy as np

from cutline.annotator.cutting import masks
from cutline.annotator.images.grid import box_round
from cutline.annotator.images.opened import LARGE_PIXELS, ImageCache, Opened, at_usual_page
from cutline.batch.inputs import Input
from cutline.core.errors import CutlineError
from cutline.io.documents.annotations import ObjectRecord

_TRIED_SIDE = 800


class Ahead:
    """Prepares one image at a time in the background, and only those that were last asked for."""

    def __init__(self, cache: ImageCache) -> None:
        self._cache, self._working = cache, threading.Lock()
        self._wanted: object = None
        self._tried: set[str] = set()

    def prepare(self, inputs: list[Input], method: str, is_shown: bool = True) -> threading.Thread:
        """A large image waits until it `is_shown`, so that nothing holds up its first tiles."""
        self._wanted = wanted = object()

        def work() -> None:
            # The user hears of any trouble when they come to that image.
            with self._working, contextlib.suppress(CutlineError, OSError, MemoryError):
                for given in map(at_usual_page, inputs):
                    is_large = self._cache.glance(given).is_large
                    # A large image would push the one that is in use out of memory.
                    must_wait = is_large and not (is_shown and given.path == inputs[0].path)
                    if self._wanted is not wanted or must_wait:
                        return
                    self._prepare(self._cache.open(given), method)
                    if is_large:
                        return

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread

    def _prepare(self, opened: Opened, method: str) -> None:
        # What is cut of a large image depends on where the user will look.
        if not opened.is_large:
            opened.scene(method, opened.box, LARGE_PIXELS)
        if method not in self._tried:
            self._tried.add(method)
            _try_out(opened, method)


def _try_out(opened: Opened, method: str) -> None:
    """Cut as a user would, which compiles or loads the code that their first marks will need."""
    middle = np.array(opened.shape[::-1]) / 2
    window = box_round(middle, _TRIED_SIDE / 2, opened.shape) if opened.is_large else opened.box
    left, top, right, _ = window
    strokes = [
        {"tool": "object", "radius": 1, "points": [middle.tolist()]},
        {"tool": "background", "radius": 1, "points": [(left, top), (right, top)]},
    ]
    box = ((np.reshape(window, (2, 2)) + middle) / 2).ravel().tolist()
    for marks in ({"prompts": strokes}, {"box": box}):
        thing = ObjectRecord.model_validate(
            {"id": 1, "kind": "any", "method": method, "window": window, **marks}
        )
        masks.mask_of(thing, opened)
