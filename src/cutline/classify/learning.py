"""Learn a model of either kind from examples."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from cutline.classify.auto.fitting import fit_auto
from cutline.classify.auto.neighbourhoods import Neighbourhoods
from cutline.classify.classes import MAX_CLASSES, Names
from cutline.classify.colour.fitting import fit_colours
from cutline.classify.model import Model
from cutline.classify.objects.crops import Crops
from cutline.classify.teaching import Example, Teaching
from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.strokes import BACKGROUND, OBJECT, Strokes
from cutline.kernels.arrays import Array
from cutline.objects.pieces import pieces_of

# How many pixels of a class each method takes from one image.
_MOST_MARKS = {"auto": 4000, "colour": 20_000}
_LEAST_AREA = 9


def learn_model(
    examples: Iterable[Example],
    names: Names = (),
    background: int | str | None = None,
    ignore: int | str | None = None,
    method: str | None = None,
    order: int | None = None,
    outlines: bool | None = None,
) -> Model:
    """Only samples are kept of each image, so `examples` may read them one at a time.

    outlines: whether the marks number objects, and not classes; None leaves it to their count.
    """
    method = method or ("auto" if order is None else "colour")
    if method not in _MOST_MARKS:
        raise CutlineError(f"There is no learn method {method!r}; choose from auto, colour.")
    if method == "auto" and order is not None:
        raise CutlineError("Only the method colour has an order; leave one of the two out.")
    neighbourhoods = Neighbourhoods() if method == "auto" else None
    teaching = Teaching(_MOST_MARKS[method], neighbourhoods)
    crops = Crops()
    for image, strokes, objects in _with_outlines(examples, outlines):
        if (conversion := teaching.add(image, strokes)) is not None:
            crops.add(image, conversion, strokes, objects)
        if objects is not None:
            names = [*names, "background"] if _is_one_name(names) else names
            background = background or BACKGROUND
    classes = teaching.classes(names, background, ignore)
    # A network tells classes apart. One class alone needs a model of its own extent.
    if neighbourhoods is None or teaching.marks(classes).labels.max() == 0:
        model: Model = fit_colours(teaching, classes, order)
    else:
        model = fit_auto(teaching, neighbourhoods, classes)
    return crops.taught(model)


def _is_one_name(names: Names) -> bool:
    return not isinstance(names, Mapping) and len(names) == 1


def _with_outlines(
    examples: Iterable[Example], outlines: bool | None
) -> Iterator[tuple[Image, Strokes, Array | None]]:
    """Each image, its marks as classes, and its objects' ids if the marks were such."""
    taken_as_outlines = outlines
    for image, strokes in examples:
        if outlines is None and len(strokes.marked) and not taken_as_outlines:
            has_many_ids = len(strokes.classes) > MAX_CLASSES
            if has_many_ids and taken_as_outlines is not None:
                raise CutlineError(
                    f"{image.path or 'An image'} has {len(strokes.classes)} ids, too many for "
                    "classes, and an earlier one has few; if they all number objects, say so with "
                    "--outlines (outlines=True in Python)."
                )
            taken_as_outlines = has_many_ids and _number_objects(strokes.marks)
        if not taken_as_outlines:
            yield image, strokes, None
        elif strokes.marks.all():
            raise CutlineError(
                f"The outlines of {image.path or 'an image'} leave no background; "
                "give each object an id of its own, and 0 to all else."
            )
        else:
            classes = np.where(strokes.marks > 0, np.uint8(OBJECT), np.uint8(BACKGROUND))
            yield image, Strokes(classes), strokes.marks.astype(np.int32)


def _number_objects(marks: Array) -> bool:
    """Whether most ids are one piece of some size, unlike those of a photo or of soft paint."""
    pieces, marked = pieces_of(marks)[1], int(np.count_nonzero(marks))
    return pieces < 2 * len(np.unique(marks)) and marked > _LEAST_AREA * pieces
