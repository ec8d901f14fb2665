"""A learnt set of colour classes. A pixel's class depends on its stored values and nothing else."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.arrays import Array
from cutline.core.distinct import ByteMemo, byte_counts, distinct_rows
from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.segmentation import Segmentation
from cutline.core.strokes import BACKGROUND, OBJECT
from cutline.io.atomic import PathLike, write_text
from cutline.io.documents import read_document
from cutline.io.model_files import ClassRecord, LevelRecord, ModelRecord
from cutline.io.raster import reading
from cutline.solvers.polynomial import Level, PolynomialMahalanobis

MAX_CLASSES = 126
# A code is a class's place in `ColourModel.ids` from 1, plus this if it is unlike all classes.
UNLIKE = 128

# A colour is unlike a class past this squared Mahalanobis distance, and 10 more for each band.
_UNLIKE_DISTANCE = 100.0
_LEAST_COSINE = 0.9


@dataclass(frozen=True, eq=False)
class ColourClass:
    """`threshold` is the distance within which the class's own colours lie."""

    id: int
    name: str
    metric: PolynomialMahalanobis
    threshold: float

    @property
    def breadth(self) -> float:
        """A handicap that grows with its volume, or a class of many colours would win them all."""
        widths = -np.log(np.abs(np.diag(self.metric.levels[0].whitening)) + 1e-30)
        return float(np.exp(widths.mean() * min(len(widths), 3) / 4))


@dataclass(frozen=True, eq=False)
class ColourModel:
    """What `cutline.learn` gives.

    dtype: the kind of values that it was taught on. white: their full white, for true RGB.
    ignore: the id of the class that shares leave out.
    """

    classes: tuple[ColourClass, ...]
    dtype: str
    white: float | None
    ignore: int | None = None

    def __post_init__(self) -> None:
        if not 0 < len(self.classes) <= MAX_CLASSES:
            raise CutlineError(f"A model has from 1 to {MAX_CLASSES} classes.")
        if len(set(self.ids)) < len(self.ids) or len(set(self.names)) < len(self.ids):
            raise CutlineError(f"Each class needs its own id and name; the names are {self.names}.")
        if any(len(taught.metric.centre) != self.bands for taught in self.classes):
            raise CutlineError("The classes of a model must all have the same bands.")
        if self.ignore not in (None, *self.ids):
            raise CutlineError(
                f"There is no class {self.ignore!r} to ignore; they are {self.names}."
            )

    @property
    def bands(self) -> int:
        return len(self.classes[0].metric.centre)

    @property
    def ids(self) -> list[int]:
        """The ids that labels can hold. One class alone is joined by one for all else."""
        taught = [taught.id for taught in self.classes]
        return (
            taught if len(taught) > 1 else [*taught, OBJECT if BACKGROUND in taught else BACKGROUND]
        )

    @property
    def names(self) -> list[str]:
        return [taught.name for taught in self.classes] + ["other"] * (len(self.classes) == 1)

    @property
    def ground(self) -> int:
        """The class that objects lie on: "other", else class 2, else the last."""
        return BACKGROUND if BACKGROUND in self.ids and len(self.classes) > 1 else self.ids[-1]

    def apply(self, image: Image | ArrayLike) -> Segmentation:
        """Classify every pixel. `details` has each class's `shares`, and the `unlike` share."""
        codes = self.codes(image if isinstance(image, Image) else Image(np.asanyarray(image)))
        counts = self.count(byte_counts(codes))
        shares = dict(zip(self.names, self.shares(counts), strict=True))
        details = {"shares": shares, "unlike": self.unlike_share(counts)}
        return Segmentation(self.label_of_code.take(codes), "classes", details=details)

    def count(self, code_counts: Array) -> Array:
        """From the count of each of the 256 codes: those of each class, and unlike all."""
        like, unlike = code_counts.reshape(2, UNLIKE)[:, 1 : len(self.ids) + 1]
        return np.r_[like + unlike, unlike.sum()]

    def unlike_share(self, counts: Array) -> float:
        return float(counts[-1] / max(counts[:-1].sum(), 1))

    def shares(self, counts: Array) -> list[float | None]:
        """Each class's share of the pixels that are not ignored."""
        counted = [
            int(n) if i != self.ignore else None for i, n in zip(self.ids, counts, strict=False)
        ]
        total = max(sum(n or 0 for n in counted), 1)
        return [None if n is None else n / total for n in counted]

    @cached_property
    def label_of_code(self) -> Array:
        return np.tile(np.pad(np.array(self.ids, np.int32), (1, UNLIKE - 1 - len(self.ids))), 2)

    def codes(self, image: Image) -> Array:
        """uint8 (H, W) codes, 0 where there is no data. Each distinct colour is evaluated once."""
        if image.bands != self.bands:
            raise CutlineError(
                f"The model expects {self.bands} band{'s' * (self.bands > 1)} and the image has "
                f"{image.bands}; choose bands with --bands, or learn on an image of this kind."
            )
        gain, pixels = gain_between(dtype_name(image), self.dtype, self.white), image.pixels
        if pixels.dtype == np.uint8 and self.bands <= 3:
            codes = self._memo.apply(pixels, lambda rows: self._classify(rows * gain))
            return codes if image.valid is None else codes * image.valid
        codes = np.zeros(image.shape, np.uint8)
        rows, inverse = distinct_rows(pixels[image.has_data])
        codes[image.has_data] = self._classify(rows * np.float64(gain))[inverse]
        return codes

    @cached_property
    def _memo(self) -> ByteMemo:
        return ByteMemo(self.bands)

    def _classify(self, rows: Array) -> Array:
        ratios = np.array(
            [taught.metric.evaluate(rows) / taught.threshold for taught in self.classes]
        )
        if len(self.classes) == 1:
            return np.where(ratios[0] <= 1, 1, 2).astype(np.uint8)
        nearest = (ratios * [[taught.breadth] for taught in self.classes]).argmin(axis=0)
        far = _UNLIKE_DISTANCE + 10 * self.bands
        unlike = np.arange(len(rows))
        for taught in self.classes:
            plain = PolynomialMahalanobis(taught.metric.centre, taught.metric.levels[:1])
            unlike = unlike[plain.evaluate(rows[unlike]) > far]
        nearest[unlike] = self._untaught_classes(rows[unlike], nearest[unlike]) + UNLIKE
        return (nearest + 1).astype(np.uint8)

    def _untaught_classes(self, rows: Array, nearest: Array) -> Array:
        """A colour unlike all is ignored or is ground, unless it is its nearest class but more so,
        as a brighter cell or a darker stain is."""
        rest = self.ids.index(self.ignore or self.ground)
        centres = np.array([taught.metric.centre for taught in self.classes])
        beyond, onwards = rows - centres[nearest], centres[nearest] - centres[rest]
        lengths = np.linalg.norm(beyond, axis=1) * np.linalg.norm(onwards, axis=1)
        return np.where((beyond * onwards).sum(axis=1) > _LEAST_COSINE * lengths, nearest, rest)

    def to_json(self) -> str:
        classes = [
            ClassRecord(
                id=taught.id,
                name=taught.name,
                threshold=taught.threshold,
                centre=taught.metric.centre.tolist(),
                levels=[
                    LevelRecord(**{name: array.tolist() for name, array in vars(level).items()})
                    for level in taught.metric.levels
                ],
            )
            for taught in self.classes
        ]
        return ModelRecord(
            dtype=self.dtype, white=self.white, ignore=self.ignore, classes=classes
        ).model_dump_json()

    def save(self, path: PathLike) -> None:
        """Write a small JSON file that `load_model` reads."""
        write_text(path, self.to_json() + "\n")

    @classmethod
    def from_record(cls, record: ModelRecord) -> "ColourModel":
        def level(saved: LevelRecord) -> Level:
            projection = np.array(saved.projection, float).reshape(
                len(saved.projection), len(saved.factors)
            )
            return Level(np.array(saved.factors), np.array(saved.whitening), projection)

        classes = tuple(
            ColourClass(
                c.id,
                c.name,
                PolynomialMahalanobis(np.array(c.centre), (*map(level, c.levels),)),
                c.threshold,
            )
            for c in record.classes
        )
        return cls(classes, record.dtype, record.white, record.ignore)


def load_model(path: PathLike) -> ColourModel:
    """Read a model that `ColourModel.save` or `cutline learn` wrote."""
    record = read_document(Path(path), ModelRecord)
    with reading(Path(path)):
        return ColourModel.from_record(record)


def dtype_name(image: Image) -> str:
    return "float" if image.pixels.dtype.kind == "f" else image.pixels.dtype.name


def gain_between(found: str, taught: str, white: float | None) -> float:
    """The factor from one kind of value to another, where that needs no look at the pixels."""
    if found == taught:
        return 1.0
    if white is not None and found == "uint8":
        return white / 255
    if white is not None and (found, taught) == ("uint16", "uint8"):
        return 1 / 257
    raise CutlineError(
        f"The model was taught on {taught} values and the image holds {found}; "
        "convert the image, or learn on one of its kind."
    )
