"""What the user marked: strokes, clicks and a box."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.errors import CutlineError
from cutline.kernels.arrays import Array, kernel_array

OBJECT = 1
BACKGROUND = 2
MAX_CLASS = 65535

Point = Sequence[float]
Box = tuple[int, int, int, int]


@dataclass(frozen=True, eq=False)
class Strokes:
    """The user's marks on an image: pixels of known class, and perhaps a box.

    `read_strokes` makes them from a file. The jobs also take the bare array of marks.

    Parameters
    ----------
    marks : array_like, shape (H, W)
        Class ids from 1 to 65535, and 0 where nothing is marked. With two classes, 1 is the
        object and 2 the background.
    box : (x0, y0, x1, y1), optional
        A box round the object, x1 and y1 excluded; it is clipped to the image. Unmarked pixels
        outside it are background.

    Raises
    ------
    CutlineError
        If the marks are not a 2-D array of such ids, or the box covers no pixel.

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> marks = np.zeros((40, 60), np.uint8)
    >>> marks[20, 25:35] = 1
    >>> marks[2, 5:55] = 2
    >>> cutline.Strokes(marks).classes
    (1, 2)
    """

    marks: Array
    box: Box | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "marks", _checked_marks(self.marks))
        if self.box is not None:
            object.__setattr__(self, "box", _checked_box(self.box, self.marks.shape))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.marks, dtype=dtype, copy=copy)

    @cached_property
    def marked(self) -> Array:
        """The flat indices of the marked pixels, rising."""
        return np.flatnonzero(self.marks != 0)

    @cached_property
    def ids(self) -> Array:
        """The class id of each pixel in `marked`."""
        return self.marks.ravel()[self.marked]

    @cached_property
    def classes(self) -> tuple[int, ...]:
        """The class ids in use, rising. A box stands for both object and background."""
        ids = {*self.ids[:1].tolist(), *self.ids[1:][self.ids[1:] != self.ids[:-1]].tolist()}
        return tuple(sorted(ids | {OBJECT, BACKGROUND} if self.box else ids))

    @property
    def leftover_class(self) -> int:
        """The class of pixels that no stroke can reach: background, or else the highest id."""
        alone = len(self.classes) < 2 and BACKGROUND not in self.classes
        return BACKGROUND if alone or BACKGROUND in self.classes else self.classes[-1]

    @cached_property
    def fixed(self) -> Array:
        """Every pixel whose class is given: the marks, and background outside the box."""
        if self.box is None:
            return self.marks
        x0, y0, x1, y1 = self.box
        fixed = np.full_like(self.marks, BACKGROUND)
        fixed[y0:y1, x0:x1] = 0
        fixed.ravel()[self.marked] = self.ids
        return fixed

    def impose(self, labels: Array) -> None:
        """Overwrite labels with the classes that these marks fix.

        Parameters
        ----------
        labels : ndarray of int, shape (H, W)
            C-ordered labels, which are changed in place. With a box, labels of 0 stay 0.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> labels = np.array([[2, 2, 2]])
        >>> cutline.Strokes(np.array([[0, 1, 0]])).impose(labels)
        >>> labels.tolist()
        [[2, 1, 2]]
        """
        marked, ids = self.marked, self.ids
        if self.box is not None:
            x0, y0, x1, y1 = self.box
            for outside in (labels[:y0], labels[y1:], labels[y0:y1, :x0], labels[y0:y1, x1:]):
                np.multiply(outside != 0, labels.dtype.type(BACKGROUND), out=outside)
            ids = ids * (labels.ravel()[marked] != 0)
        labels.ravel()[marked] = ids


def strokes_at(shape: tuple[int, int], pixels: Array, ids: Array, box: Box | None) -> Strokes:
    """Strokes from flat indices and their class ids, made without a pass over the whole image.

    A pixel that is given twice keeps its first id.
    """
    if (pixels[1:] <= pixels[:-1]).any():
        pixels, firsts = np.unique(pixels, return_index=True)
        ids = ids[firsts]
    strokes = Strokes(np.zeros(shape, np.uint16), box)
    strokes.marks.ravel()[pixels] = ids
    vars(strokes)["marked"] = pixels
    return strokes


def as_strokes(
    strokes: Strokes | ArrayLike | None,
    shape: tuple[int, int],
    object_points: Iterable[Point] = (),
    background_points: Iterable[Point] = (),
    box: Sequence[float] | None = None,
) -> Strokes:
    """Gather strokes, (x, y) clicks and a box into one `Strokes` for an image of this shape."""
    if strokes is None:
        given = strokes_at(shape, np.empty(0, np.int64), np.empty(0, np.uint16), None)
    else:
        # Made anew even from `Strokes`, whose array the caller may have drawn on since.
        given = Strokes(np.asarray(strokes), strokes.box if isinstance(strokes, Strokes) else None)
    check_same_size(given.marks.shape, shape)
    clicks: dict[int, int] = {}
    for class_id, points in ((OBJECT, object_points), (BACKGROUND, background_points)):
        for point in points:
            x, y = _checked_point(point, shape)
            if clicks.setdefault(y * shape[1] + x, class_id) != class_id:
                raise CutlineError(f"The point {x},{y} is both object and background; drop one.")
    kept_box = given.box if box is None else _checked_box(box, shape)
    if not clicks and strokes is not None:
        return Strokes(given.marks, kept_box)
    pixels, ids = (np.array(list(values), np.int64) for values in (clicks, clicks.values()))
    return strokes_at(shape, np.r_[pixels, given.marked], np.r_[ids, given.ids], kept_box)


def check_same_size(marks: tuple[int, ...], image: tuple[int, ...]) -> None:
    if tuple(marks) != tuple(image):
        raise CutlineError(
            f"The strokes are {marks[1]}×{marks[0]} pixels but the image is {image[1]}×{image[0]}; "
            "draw them on a layer of the image's size."
        )


def _checked_marks(given: ArrayLike) -> Array:
    marks = np.asarray(given)
    if marks.ndim == 3 and marks.shape[2] == 1:
        marks = marks[..., 0]
    if marks.ndim != 2 or marks.size == 0 or marks.dtype.kind not in "buif":
        raise CutlineError(
            f"Strokes must be a (rows, columns) array of class ids, not {marks.dtype} of shape "
            f"{marks.shape}; read_strokes reads coloured ones from a file."
        )
    if not np.can_cast(marks.dtype, np.uint16):
        whole = marks.dtype.kind != "f" or (marks == np.rint(marks)).all()
        if not (whole and marks.min() >= 0 and float(marks.max()) <= MAX_CLASS):
            raise CutlineError(f"Stroke ids must be whole numbers from 0 to {MAX_CLASS}.")
    return kernel_array(marks, np.uint16)


def _numbers(given: object, count: int, form: str) -> Array:
    numbers = np.asarray(given)
    if numbers.shape != (count,) or numbers.dtype.kind not in "uif":
        raise CutlineError(f"Expected {form}, not {given!r}.")
    if not np.isfinite(numbers).all():
        raise CutlineError(f"Expected finite numbers for {form}, not {given!r}.")
    return numbers


def _checked_point(point: Point, shape: tuple[int, ...]) -> tuple[int, int]:
    x, y = _numbers(point, 2, "each point of a list as (x, y)")
    if not (0 <= x < shape[1] and 0 <= y < shape[0]):
        raise CutlineError(
            f"The point {x:g},{y:g} is outside the {shape[1]}×{shape[0]} image; "
            "points are x,y from the top left."
        )
    return int(x), int(y)


def _checked_box(box: Sequence[float], shape: tuple[int, ...]) -> Box:
    corners = _numbers(box, 4, "a box as (x0, y0, x1, y1)").reshape(2, 2).clip(0, shape[::-1])
    (x0, y0), (x1, y1) = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
    if x0 == x1 or y0 == y1:
        raise CutlineError(
            f"The box covers no pixel of the {shape[1]}×{shape[0]} image; "
            "give two opposite corners as x0,y0,x1,y1."
        )
    return int(x0), int(y0), int(x1), int(y1)
