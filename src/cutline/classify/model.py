"""What every learnt model is and does. Each kind of model has a file or a folder of its own."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cutline.classify.appearance import Appearance
from cutline.classify.class_map import ClassMap
from cutline.classify.classes import Classes
from cutline.classify.encoding import Conversion, Encoding, metres_a_pixel, sample_places
from cutline.classify.objects.finding import Finder
from cutline.classify.objects.looks import Look, look_in_image
from cutline.classify.quality import Quality
from cutline.core.image import Image, as_image
from cutline.core.segmentation import Segmentation
from cutline.core.windows import Window, whole
from cutline.io.atomic import PathLike, write_text
from cutline.io.documents import models as records
from cutline.kernels.arrays import Array
from cutline.objects.arguments import checked_size, planes_of

# The fields of `Model`, in order.
Basics = tuple[Classes, Encoding, Appearance | None, Quality | None]

_FAULTLESS = 0.995


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """Classes that were learnt from strokes, ready to be found in other images.

    `learn` and `load_model` give one. It never changes, threads may share it, and it pickles.

    Attributes
    ----------
    method : {"auto", "colour"}
        The kind of model.
    quality : object or None
        How good it is. Print it for a table. Its `held_out` has each class's accuracy on strokes
        that were held out, `confusion` where the rest went, and `warnings` a sentence for each
        poor class. It is None for one class alone, and for the files of cutline 0.1.

    Examples
    --------
    >>> import numpy as np
    >>> import cutline
    >>> image = np.full((20, 40, 3), 240, np.uint8)
    >>> image[:, :10] = (150, 90, 40)
    >>> strokes = np.zeros((20, 40), np.uint8)
    >>> strokes[5::10, 2:8], strokes[5::10, 20:30] = 1, 2
    >>> model = cutline.learn([image], [strokes], names=["stain", "glass"])
    >>> model.apply(image).details["shares"]
    {'stain': 0.25, 'glass': 0.75}
    >>> model.quality.held_out
    {'stain': 1.0, 'glass': 1.0}
    """

    classes: Classes
    encoding: Encoding
    appearance: Appearance | None
    quality: Quality | None
    looks: Mapping[int, Look] = field(default_factory=dict, kw_only=True)

    method: ClassVar[str]

    @property
    def ids(self) -> list[int]:
        """The ids that labels can hold. One class alone is joined by one for all else."""
        return list(self.classes.ids)

    @property
    def names(self) -> list[str]:
        """The classes' names, in the order of `ids`."""
        return list(self.classes.names)

    @property
    def sizes(self) -> dict[str, float]:
        """A typical object's diameter in pixels, by class, as the teaching images showed it."""
        return {self.names[self.ids.index(i)]: look.size for i, look in self.looks.items()}

    @property
    def is_crisp(self) -> bool:
        """Whether colour alone told the classes apart without fail, so that their borders are sure.

        :meta private:
        """
        if self.quality is None or self.uses_texture:
            return False
        return bool(np.diag(self.quality.confusion).min() >= _FAULTLESS)

    @property
    def margin(self) -> int:
        """How many pixels away a pixel can still affect another's class."""
        return 0

    @property
    def uses_texture(self) -> bool:
        """Whether it looks at texture and context, or at colour alone, which is much quicker."""
        return False

    @property
    def tells_unlike(self) -> bool:
        """Whether the model tells pixels unlike all that was taught from its background."""
        return True

    @abstractmethod
    def classify(self, image: Image, conversion: Conversion, window: Window) -> ClassMap:
        """The verdict on each pixel of a window, which sees the image up to `margin` round it.

        :meta private:
        """

    @abstractmethod
    def probabilities(self, image: Image, conversion: Conversion, window: Window) -> Array:
        """float32 (rows, columns, classes) for a window, in the order of `ids`.

        :meta private:
        """

    @abstractmethod
    def classifier_record(self) -> records.ClassifierRecord:
        """The part of the saved file that is this kind of model's own.

        :meta private:
        """

    def conversion(self, image: Image) -> Conversion:
        """How to read an image, of which this may be a sample; or the reason why it cannot be.

        :meta private:
        """
        conversion = self.encoding.conversion(image)
        if self.uses_texture:
            self.encoding.check_magnification(image)
        return conversion

    def differences(self, image: Image, conversion: Conversion, labels: Array) -> list[str]:
        """Phrases on how an image that got these labels differs from the teaching images.

        :meta private:
        """
        if self.appearance is None:
            return []
        places = sample_places(image)
        colours = conversion(image.pixels[places])
        return self.appearance.differences(self.classes, colours, labels[places])

    def scores(self, image: Image, conversion: Conversion, window: Window) -> Array:
        """`probabilities` in rising order of id, and 0 where there is no data.

        :meta private:
        """
        by_id = self.probabilities(image, conversion, window).take(np.argsort(self.ids), axis=2)
        by_id[~image.has_data[window]] = 0
        return by_id

    def apply(self, image: Image | ArrayLike) -> Segmentation:
        """Give every pixel of an image a class.

        Parameters
        ----------
        image : Image or array_like
            An image with the bands that the model was taught on.

        Returns
        -------
        Segmentation
            `labels` has the class ids, and 0 for no data or no class. `scores` has each class's
            probability, in rising order of id. `details` has the `shares` of the classes by name,
            and the shares that are `unclassified` and `unlike` all; they are None where nothing
            is left to measure. `notes` say how the image differs from the teaching images.

        Raises
        ------
        CutlineError
            If the image has other bands, a depth that cannot be converted, or, for a model that
            uses texture, another pixel size.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> image = np.full((20, 40, 3), 240, np.uint8)
        >>> image[:, :10] = (150, 90, 40)
        >>> strokes = np.zeros((20, 40), np.uint8)
        >>> strokes[5, 2:8], strokes[5, 20:30] = 1, 2
        >>> result = cutline.learn([image], [strokes]).apply(image)
        >>> result.labels[0, 8:12].tolist(), result.scores.shape
        ([1, 1, 2, 2], (20, 40, 2))
        """
        image = as_image(image, may_be_empty=True)
        conversion = self.conversion(image)
        found = self.classify(image, conversion, whole(image.shape))
        counts = found.counts()
        details = {
            "shares": counts.shares,
            "unclassified": counts.share_of(counts.unclassified),
            "unlike": counts.unlike_share,
        }
        differences = self.differences(image, conversion, found.labels)
        return Segmentation(
            found.labels.astype(np.int32),
            "classes",
            soft=_LazyScores(self, image, conversion),
            details=details,
            notes=tuple(f"Check this image: {phrase}." for phrase in differences),
        )

    def finder(
        self,
        wanted: int | str,
        size: float | None = None,
        *,
        shape: tuple[int, int],
        read: Callable[[Window], Image],
        pixel_size: float | None = None,
    ) -> Finder:
        """What finds a class's objects in the windows of one image of this shape.

        `read` gives a window of it, and is used only if the class's size was not learnt.
        `pixel_size` is in metres.

        :meta private:
        """
        class_id = self.classes.id_of(wanted)
        if class_id not in self.looks:
            look = look_in_image(self, class_id, shape, read)
        elif pixel_size and (taught := self.encoding.pixel_sizes):
            look = self.looks[class_id].enlarged(math.sqrt(math.prod(taught)) / pixel_size)
        else:
            look = self.looks[class_id]
        return Finder(
            self, class_id, look if size is None else replace(look, size=checked_size(size))
        )

    def objects(
        self,
        image: Image | ArrayLike,
        name: int | str,
        *,
        size: float | None = None,
        spacing: float | None = None,
    ) -> Segmentation:
        """Find the separate objects of a class, and split those that touch.

        Unless colour alone told the classes apart without fail, outlines are redrawn from the
        image: holes are filled and debris is dropped. So they differ a little from `apply`'s.

        Parameters
        ----------
        image : Image or array_like
            An image with the bands that the model was taught on. With `spacing`, a z-stack: a
            (Z, H, W) or (Z, H, W, C) array, or a list of planes.
        name : str or int
            The class's name or id.
        size : float, optional
            A typical object's diameter in pixels, in place of the one in `sizes`. Raise it if
            objects are cut apart or debris is counted; lower it if small objects are lost.
        spacing : float, optional
            The distance between slices over a pixel's side; 1 for cubic voxels. Objects are then
            joined and split in three dimensions.

        Returns
        -------
        Segmentation
            `labels` has an id for each object, from 1 in the order of their first pixels, and 0
            elsewhere. `details["size"]` is the size that was used.

        Raises
        ------
        CutlineError
            If there is no such class, or `apply` would refuse the image.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> y, x = np.mgrid[:40, :60]
        >>> discs = (np.hypot(y - 20, x - 21) < 10) | (np.hypot(y - 20, x - 38) < 10)
        >>> image = np.where(discs, 200, 20).astype(np.uint8)
        >>> strokes = np.zeros((40, 60), np.uint8)
        >>> strokes[20, 15:25], strokes[3, 5:55] = 1, 2
        >>> model = cutline.learn([image], [strokes], names=["nucleus", "background"])
        >>> model.objects(image, "nucleus").count
        2
        """
        planes = planes_of(image, spacing)
        middle = planes[len(planes) // 2]
        conversion = self.conversion(middle)
        finder = self.finder(
            name,
            size,
            shape=middle.shape,
            read=middle.part,
            pixel_size=metres_a_pixel(middle),
        )
        if spacing is not None:
            labels = np.array(list(finder.stack(((p, conversion) for p in planes), spacing)))
            return Segmentation(labels, details={"size": finder.size})
        found, labels = finder.classified(middle, conversion, whole(middle.shape))
        differences = self.differences(middle, conversion, found.labels)
        notes = tuple(f"Check this image: {phrase}." for phrase in differences)
        return Segmentation(labels, details={"size": finder.size}, notes=notes)

    def to_json(self) -> str:
        """The text that `save` writes.

        :meta private:
        """
        return records.ModelRecord(
            classes=[
                records.ClassRecord(id=class_id, name=name)
                for class_id, name in zip(self.ids, self.names, strict=True)
            ],
            background=self.classes.background,
            ignore=self.classes.ignore,
            encoding=_record_of(self.encoding, records.EncodingRecord),
            appearance=_record_of(self.appearance, records.AppearanceRecord),
            quality=_record_of(self.quality, records.QualityRecord),
            objects=[look.record(class_id) for class_id, look in self.looks.items()],
            classifier=self.classifier_record(),
        ).model_dump_json()

    def save(self, path: PathLike) -> None:
        """Write the model as one small JSON file, which `load_model` reads.

        Parameters
        ----------
        path : str or Path
            The file, which is replaced if it exists.

        Examples
        --------
        >>> import numpy as np
        >>> import cutline
        >>> image = np.array([[10, 10, 200, 200]], np.uint8)
        >>> cutline.learn([image], [[[1, 0, 0, 2]]], method="colour").save("model.json")
        """
        write_text(path, self.to_json() + "\n")

    def __getstate__(self) -> dict[str, Any]:
        # The table of colours already met is 16 MB, and fills again by itself.
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}


@dataclass(frozen=True, eq=False)
class _LazyScores:
    model: Model
    image: Image
    conversion: Conversion

    def pixel_scores(self) -> Array:
        return self.model.scores(self.image, self.conversion, whole(self.image.shape))


def _record_of(part: object, schema: Any) -> Any:
    """The record of a part whose fields have the record's names; None for None."""
    if part is None:
        return None
    values = {name: getattr(part, name) for name in schema.model_fields}
    return schema(**{k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in values.items()})
