"""What the format readers share: stored samples, their meaning, and the way to an `Image`."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from cutline.core.checks import whole_number
from cutline.core.errors import CutlineError
from cutline.core.image import MAX_PIXELS, TOO_LARGE, Image
from cutline.core.windows import Window
from cutline.io.lengths import parse_pixel_size
from cutline.kernels.arrays import Array

Page = int | Literal["all"] | None

MAX_BYTES = 8 << 30
MAX_TILED_PIXELS = 100_000_000_000
RGB_NAMES = ("red", "green", "blue")
# The side of the tiles in the TIFFs that we write.
STORED_TILE = 512

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# No-data is often float32's extreme, which programs round to different digits in the tag.
_FLOAT32_EXTREME = 3.4e38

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
    names: what each sample is, with "" where the file does not say.
    inverted: the first sample is white minus the stored value, as a min-is-white TIFF asks.
        ImageJ and georeferenced files are never inverted, since their values are measurements.
    shrink: how many full-size pixels one of this pyramid level spans, as (x, y).
    extras: the `Image` fields that the file gives.
    """

    samples: Array
    rgb: bool = False
    alpha: int | None = None
    palette: Array | None = None
    nodata: float | None = None
    valid: Array | None = None
    lossy: bool = False
    names: tuple[str, ...] = ()
    inverted: bool = False
    shrink: tuple[float, float] = (1.0, 1.0)
    extras: dict[str, Any] = field(default_factory=dict)

    def upright(self, orientation: int | None) -> "Raster":
        if orientation not in _TURNS:
            return self
        transpose, down, across = _TURNS[orientation]

        def turn(values: Array) -> Array:
            turned = (values.swapaxes(0, 1) if transpose else values)[::down, ::across]
            return np.ascontiguousarray(turned)

        valid = None if self.valid is None else turn(self.valid)
        shrink, extras = self.shrink, dict(self.extras)
        if transpose:
            shrink = shrink[::-1]
            if "pixel_size" in extras:
                extras["pixel_size"] = extras["pixel_size"][::-1]
        return replace(self, samples=turn(self.samples), valid=valid, shrink=shrink, extras=extras)

    def calibrated(self, pixel_size: str | None, bit_depth: int | None) -> "Raster":
        """With what the user says in place of what the file says."""
        extras = dict(self.extras)
        if pixel_size is not None:
            (width, height), unit = parse_pixel_size(pixel_size)
            size = width * self.shrink[0], height * self.shrink[1]
            extras.update(pixel_size=size, pixel_unit=unit, area_scale=None)
        if bit_depth is not None:
            held = 8 * (self.samples if self.palette is None else self.palette).itemsize
            if whole_number(bit_depth, "bit_depth") > held:
                raise CutlineError(
                    f"Its values have {held} bits and cannot fill {bit_depth}; "
                    "leave the bit depth out."
                )
            extras["bit_depth"] = int(bit_depth)
        return replace(self, extras=extras)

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
        names = _band_names(self.names if self.palette is None else (), rgb, chosen)
        true_rgb = rgb and chosen == [0, 1, 2]
        return Image(pixels, valid, true_rgb, alpha, band_names=names, **self.extras)


def _band_names(given: tuple[str, ...], rgb: bool, chosen: list[int]) -> tuple[str, ...] | None:
    """The names of the chosen bands, if every one has a name."""
    known = dict(enumerate(RGB_NAMES if rgb else ()))
    for band, name in enumerate(map(str.strip, given)):
        if name:
            known[band] = name.lower() if name.lower() in RGB_NAMES else name
    return tuple(known[band] for band in chosen) if known.keys() >= set(chosen) else None


def _chosen_bands(bands: Sequence[int] | None, count: int, alpha: int | None) -> list[int]:
    if bands is None:
        return [band for band in range(count) if band != alpha]
    if len(bands) == 0 or not all(band in range(1, count + 1) for band in bands):
        raise CutlineError(f"It has {count} bands, so choose from 1 to {count}, not {list(bands)}.")
    return [int(band) - 1 for band in bands]


def _has_data(pixels: Array, nodata: float) -> Array:
    if pixels.dtype.kind != "f":
        missing = pixels == nodata
    elif pixels.dtype == np.float32 and abs(nodata) >= _FLOAT32_EXTREME:
        missing = pixels >= _FLOAT32_EXTREME if nodata > 0 else pixels <= -_FLOAT32_EXTREME
    else:
        with np.errstate(over="ignore"):
            missing = pixels == pixels.dtype.type(nodata)
    # 0 and 255 are also honest values of one band; a sentinel such as -9999 never is.
    return ~np.asarray(missing.all(axis=2) if nodata in (0, 255) else missing.any(axis=2))


def partial_depth(bits: int | None, dtype: DTypeLike) -> int | None:
    """`bits`, if whole numbers of that many bits leave part of the dtype empty."""
    dtype = np.dtype(dtype)
    return bits if bits and dtype.kind in "ui" and bits < 8 * dtype.itemsize else None


def unpremultiply(samples: Array, alpha: int) -> None:
    """Divide the samples before the alpha band by their opacity, in place."""
    opaque = np.iinfo(samples.dtype).max if samples.dtype.kind == "u" else 1
    opacity = samples[..., alpha, None] / opaque
    straight = samples[..., :alpha] / np.where(opacity > 0, opacity, 1)
    samples[..., :alpha] = straight.clip(None, opaque) if opaque > 1 else straight


def squares(shape: tuple[int, int], side: int) -> list[Window]:
    """Windows that cover `shape`, in raster order. Those at the far edges are smaller."""
    rows, columns = ([slice(s, min(s + side, n)) for s in range(0, n, side)] for n in shape)
    return list(itertools.product(rows, columns))


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _TIFF_SIGNATURES


def check_pyramid_level(pyramid_level: int, count: int) -> None:
    if pyramid_level != 0 and count == 1:
        raise CutlineError("It has no pyramid levels; leave the level out.")
    if not 0 <= pyramid_level < count:
        raise CutlineError(f"Its pyramid levels run from 0 to {count - 1}.")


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
