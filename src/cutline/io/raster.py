"""What the format readers share: stored samples, their meaning, and the way to an `Image`."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from cutline.core.arrays import Array
from cutline.core.errors import CutlineError
from cutline.core.image import MAX_PIXELS, TOO_LARGE, Image

Page = int | Literal["all"] | None

MAX_BYTES = 8 << 30

# EXIF orientation: whether to transpose, then the step along rows and along columns.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


@dataclass(frozen=True, eq=False)
class Raster:
    """Samples (H, W, S) as a file holds them.

    rgb: the first three samples are red, green and blue.
    alpha: the index of the sample that is opacity.
    palette: uint8 (entries, 3 or 4) that the one sample indexes.
    lossy: the values went through JPEG or the like.
    extras: the `Image` fields that the file gives.
    """

    samples: Array
    rgb: bool = False
    alpha: int | None = None
    palette: Array | None = None
    nodata: float | None = None
    valid: Array | None = None
    lossy: bool = False
    extras: dict[str, Any] = field(default_factory=dict)

    def upright(self, orientation: int | None) -> "Raster":
        if orientation not in _TURNS:
            return self
        transpose, down, across = _TURNS[orientation]

        def turn(values: Array) -> Array:
            turned = (values.swapaxes(0, 1) if transpose else values)[::down, ::across]
            return np.ascontiguousarray(turned)

        valid = None if self.valid is None else turn(self.valid)
        return replace(self, samples=turn(self.samples), valid=valid)

    def image(self, bands: Sequence[int] | None = None) -> Image:
        """Expand a palette, set alpha apart, and keep `bands`, which count from 1."""
        samples, rgb, alpha_band = self.samples, self.rgb, self.alpha
        if self.palette is not None:
            samples = self.palette.take(samples[..., 0], axis=0, mode="clip")
            rgb, alpha_band = True, 3 if samples.shape[2] == 4 else None
        chosen = _chosen_bands(bands, samples.shape[2], alpha_band)
        pixels = (
            samples if chosen == list(range(samples.shape[2])) else samples.take(chosen, axis=2)
        )
        alpha = None if alpha_band is None or alpha_band in chosen else samples[..., alpha_band]
        masks = [] if self.valid is None else [self.valid]
        if alpha is not None:
            masks.append(alpha > 0)
        if self.nodata is not None:
            masks.append(_has_data(pixels if self.palette is None else self.samples, self.nodata))
        valid = np.logical_and.reduce(masks) if masks else None
        return Image(pixels, valid, rgb and chosen == [0, 1, 2], alpha, **self.extras)


def _chosen_bands(bands: Sequence[int] | None, count: int, alpha: int | None) -> list[int]:
    if bands is None:
        return [band for band in range(count) if band != alpha]
    if len(bands) == 0 or not all(band in range(1, count + 1) for band in bands):
        raise CutlineError(f"It has {count} bands, so choose from 1 to {count}, not {list(bands)}.")
    return [int(band) - 1 for band in bands]


def _has_data(pixels: Array, nodata: float) -> Array:
    with np.errstate(over="ignore"):
        missing = pixels == (pixels.dtype.type(nodata) if pixels.dtype.kind == "f" else nodata)
    # 0 and 255 are also honest values of one band; a sentinel such as -9999 never is.
    return ~np.asarray(missing.all(axis=2) if nodata in (0, 255) else missing.any(axis=2))


def check_fits(height: int, width: int, bytes_per_pixel: int) -> None:
    """Refuse, from the header alone, an image too large to hold whole."""
    if height * width > MAX_PIXELS or height * width * bytes_per_pixel > MAX_BYTES:
        raise CutlineError(f"It is {width:,}×{height:,} pixels, and a{TOO_LARGE[1:]}")


def page_index(page: Page, count: int) -> int:
    """The index of a page given from 1. With several pages one must be chosen."""
    if page is None and count == 1:
        return 0
    if not isinstance(page, int | np.integer) or not 1 <= page <= count:
        pages = "1 page" if count == 1 else f"{count} pages"
        raise CutlineError(
            f"It has {pages}; choose one from 1 to {count} with --page (page= in Python), "
            "or, in a TIFF, all to read them as bands."
        )
    return int(page) - 1


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong while a file is decoded into a sentence that names the file."""
    try:
        yield
    except CutlineError as error:
        sentence = str(error).removeprefix(f"Cannot read {path}: ")
        raise CutlineError(f"Cannot read {path}: {sentence[0].lower()}{sentence[1:]}") from error
    except MemoryError:
        raise
    except Exception as error:  # Decoders raise every kind of error on damaged data.
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise CutlineError(f"Cannot read {path}: {cause[0].lower()}{cause[1:]}.") from error
