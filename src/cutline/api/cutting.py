"""The job `cut`."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import ArrayLike

from cutline.core.image import Image, as_image
from cutline.core.segmentation import Segmentation
from cutline.core.strokes import Point, Strokes, as_strokes
from cutline.methods.prompts import check_classes, marks_on_data, with_box_centre
from cutline.methods.table import find_method
from cutline.regions.reduction import Reduction


class Scene:
    """An image that is ready to be cut many times; `prepare` makes one.

    A scene keeps nothing from one cut to the next, so threads may share it. It can be pickled,
    and is then prepared again where it is loaded.

    Parameters
    ----------
    image : Image or array_like
        An `Image`, or an array of the shape (H, W) or (H, W, C), in any common dtype.
    method : str, default "auto"
        A method of the job "cut"; see `cut`.
    **options
        The method's own options, which ``cutline methods`` lists.

    Attributes
    ----------
    image : Image
        The image that is cut.
    method : Method
        The method's row in `METHODS`.

    Raises
    ------
    CutlineError
        If the image cannot be used, or the method or an option is unknown.

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> image = np.zeros((40, 60), np.uint8)
    >>> image[10:30, 20:40] = 200
    >>> scene = cutline.Scene(image, "rw")
    >>> scene.method.name, scene.image.shape
    ('rw', (40, 60))
    """

    def __init__(self, image: Image | ArrayLike, method: str = "auto", **options: Any) -> None:
        self.image = as_image(image)
        self.method = find_method("cut", method)
        self.method.check(options)
        self._reduction = Reduction.to(self.image, self.method.work_pixels)
        self._cutter = self.method.load()(self._reduction.small, **options)
        self._options = options

    def __reduce__(self) -> tuple[Any, ...]:
        # Preparing again is quicker than sending all that was prepared.
        return functools.partial(Scene, **self._options), (self.image, self.method.name)

    def cut(
        self,
        strokes: Strokes | ArrayLike | None = None,
        *,
        object_points: Iterable[Point] = (),
        background_points: Iterable[Point] = (),
        box: Sequence[float] | None = None,
    ) -> Segmentation:
        """Cut the image by these marks, with the same result as `cutline.cut`.

        Pass all the marks each time: a scene does not remember those of earlier calls.

        Parameters
        ----------
        strokes : Strokes or array_like, optional
            (H, W) class ids from 1 to 65535, and 0 where nothing is marked. With two classes, 1 is
            the object and 2 the background.
        object_points, background_points : iterable of (x, y), optional
            Clicks on the object and on the background, in pixels from the top left corner.
        box : (x0, y0, x1, y1), optional
            Opposite corners of a box round the object. Unmarked pixels outside it are background.

        Returns
        -------
        Segmentation
            `labels` holds each pixel's class id, and `mask` is true on the object.

        Raises
        ------
        CutlineError
            If the marks do not fit the image, or are not enough for the method.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> image = np.zeros((40, 60), np.uint8)
        >>> image[10:30, 20:40] = 200
        >>> scene = cutline.prepare(image, "rw")
        >>> result = scene.cut(object_points=[(30, 20)], background_points=[(5, 5)])
        >>> int(result.mask.sum())
        400
        """
        given = as_strokes(strokes, self.image.shape, object_points, background_points, box)
        given = marks_on_data(given, self.image)
        check_classes(given, self.method)
        if self.method.work_pixels is None:
            # A method that sees the marks at full size makes them hold itself.
            return self._cutter(given)
        working = self._reduction.shrink_strokes(given)
        if self.method.needs_both:
            working = with_box_centre(working, self._reduction.small)
            check_classes(working, self.method)
        result = self._reduction.restore(self._cutter(working))
        if self.method.strokes_hold:
            given.impose(result.labels)
        return result


def prepare(image: Image | ArrayLike, method: str = "auto", **options: Any) -> Scene:
    """Do once the part of a cut that does not depend on the marks.

    Most of the time of `cut` goes into features and superpixels of the image. Prepare the image
    when you will cut it more than once, as an interactive tool does after each click.

    Parameters
    ----------
    image : Image or array_like
        An `Image`, or an array of the shape (H, W) or (H, W, C), in any common dtype.
    method : str, default "auto"
        A method of the job "cut"; see `cut`.
    **options
        The method's own options, which ``cutline methods`` lists.

    Returns
    -------
    Scene
        Call its `Scene.cut` as often as you like.

    Raises
    ------
    CutlineError
        If the image cannot be used, or the method or an option is unknown.

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> image = np.zeros((60, 90, 3), np.uint8)
    >>> image[20:40, 10:30] = (220, 40, 40)
    >>> image[20:40, 60:80] = (40, 40, 220)
    >>> scene = cutline.prepare(image)
    >>> red = scene.cut(object_points=[(20, 30)]).mask
    >>> blue = scene.cut(object_points=[(70, 30)]).mask
    >>> red[30, [20, 70]].tolist(), blue[30, [20, 70]].tolist()
    ([True, False], [False, True])
    """
    return Scene(image, method, **options)


def cut(
    image: Image | ArrayLike,
    strokes: Strokes | ArrayLike | None = None,
    method: str = "auto",
    *,
    object_points: Iterable[Point] = (),
    background_points: Iterable[Point] = (),
    box: Sequence[float] | None = None,
    **options: Any,
) -> Segmentation:
    """Cut an object out of an image, given strokes, clicks or a box.

    Every pixel gets the class of one of the marks. Marked pixels keep their class, except under
    the method "ssncut".

    Parameters
    ----------
    image : Image or array_like
        An `Image`, or an array of the shape (H, W) or (H, W, C), in any common dtype.
    strokes : Strokes or array_like, optional
        (H, W) class ids from 1 to 65535, and 0 where nothing is marked. With two classes, 1 is
        the object and 2 the background.
    method : str, default "auto"
        "auto" works from as little as one click. The published methods "mbh", "sgh", "ssncut",
        "onecut", "rw", "nrw", "nlrw" and "pbo" also need a background mark or a box. Of those,
        "ssncut", "onecut" and "pbo" take two classes only.
    object_points, background_points : iterable of (x, y), optional
        Clicks on the object and on the background, in pixels from the top left corner.
    box : (x0, y0, x1, y1), optional
        Two opposite corners of a box round the object. Unmarked pixels outside it are background.
    **options
        The method's own options, which ``cutline methods`` lists.

    Returns
    -------
    Segmentation
        `labels` holds each pixel's class id, or 0 where the image has no data, and `mask` is
        ``labels == 1``.

    Raises
    ------
    CutlineError
        If the marks do not fit the image or are not enough for the method, or if the method or
        an option is unknown.

    See Also
    --------
    prepare : Cut one image many times.
    learn : Find the marked classes in other images too.

    Notes
    -----
    The manual's bibliography gives the paper behind each published method.

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> image = np.zeros((60, 90, 3), np.uint8)
    >>> image[20:40, 30:60] = (220, 40, 40)
    >>> result = cutline.cut(image, object_points=[(45, 30)], background_points=[(5, 5)])
    >>> result.mask[30, [5, 35, 55, 85]].tolist()
    [False, True, True, False]
    """
    image = as_image(image)
    given = as_strokes(strokes, image.shape, object_points, background_points, box)
    check_classes(given, find_method("cut", method))
    return prepare(image, method, **options).cut(given)
