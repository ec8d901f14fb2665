"""Check that the user's marks are enough for a method, and complete them where a box allows."""

from collections.abc import Callable

import numpy as np

from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.segmentation import Segmentation
from cutline.core.strokes import BACKGROUND, OBJECT, Strokes, strokes_at
from cutline.methods.table import Method

# What a cut's recipe returns: an image made ready, which takes strokes and gives their classes.
Cutter = Callable[[Strokes], Segmentation]

# The share of a box's width and height, about its centre, that is taken to be object.
_BOX_CENTRE = 0.2


def marks_on_data(strokes: Strokes, image: Image) -> Strokes:
    """Drop the marks that lie on no-data."""
    if image.valid is None:
        return strokes
    if strokes.box is not None:
        x0, y0, x1, y1 = strokes.box
        if not image.valid[y0:y1, x0:x1].any():
            raise CutlineError("The box holds only no-data; draw it round pixels with data.")
    on_data = image.valid.ravel()[strokes.marked]
    kept = strokes_at(image.shape, strokes.marked[on_data], strokes.ids[on_data], strokes.box)
    if lost := sorted(set(strokes.classes) - set(kept.classes)):
        raise CutlineError(f"All marks of class {lost[0]} lie on no-data; mark pixels with data.")
    return kept


def check_classes(strokes: Strokes, method: Method) -> None:
    classes = strokes.classes
    if not classes:
        raise CutlineError("Nothing is marked; add a stroke or a click on the object, or a box.")
    if classes == (BACKGROUND,):
        raise CutlineError("Only background is marked; add a stroke or a click on the object.")
    if len(classes) == 1 and method.needs_both:
        raise CutlineError(
            f"The method {method.name} also needs the background; "
            "add a background stroke or click, or a box."
        )
    if len(classes) > 2 and not method.many_classes:
        raise CutlineError(
            f"The method {method.name} takes two classes, and {len(classes)} are marked; "
            "use the method auto or rw."
        )


def with_box_centre(strokes: Strokes, image: Image) -> Strokes:
    """With a box and no object mark, mark its centre; with no background, mark its rim."""
    if strokes.box is None:
        return strokes
    x0, y0, x1, y1 = strokes.box
    marks = strokes.marks.copy()
    inside, free = marks[y0:y1, x0:x1], image.has_data[y0:y1, x0:x1].copy()
    free &= inside == 0
    if not (marks == OBJECT).any():
        margin_y, margin_x = (int(side * (1 - _BOX_CENTRE) / 2) for side in inside.shape)
        centre = np.s_[margin_y : len(inside) - margin_y, margin_x : inside.shape[1] - margin_x]
        inside[centre][free[centre]] = OBJECT
    if not (strokes.fixed[image.has_data] == BACKGROUND).any():
        free[1:-1, 1:-1] = False
        inside[free & (inside == 0)] = BACKGROUND
    completed = Strokes(marks, strokes.box)
    if not np.isin([OBJECT, BACKGROUND], completed.fixed[image.has_data]).all():
        raise CutlineError("The box alone is not enough here; click the object and the background.")
    return completed
