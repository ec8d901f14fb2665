"""Which stored values the page shows as which colours. All work uses the stored values."""

import functools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cutline.annotator import classes
from cutline.annotator.images.opened import Opened
from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.scaling import Range
from cutline.io.documents.annotations import DisplayRecord
from cutline.io.pictures import usual_bands
from cutline.kernels.arrays import Array

_SAMPLE_PIXELS = 200_000
_ROWS_AT_ONCE = 512


def sort_of(image: Image) -> str:
    """Images of one sort share a display."""
    return f"{image.bands} {image.pixels.dtype.name}"


def display_of(image: Image, root: Path) -> DisplayRecord:
    """What the user chose for such images in this folder, or else what suits them."""
    chosen = classes.read(root).choices.displays.get(sort_of(image))
    if chosen and max(chosen.bands) < image.bands:
        return chosen
    red, green, blue = usual_bands(image)
    stretch = 0.0 if image.pixels.dtype == np.uint8 and image.bands <= 3 else 0.2
    return DisplayRecord(bands=(red, green, blue), stretch=stretch)


@dataclass(frozen=True)
class Look:
    """The bands shown as red, green and blue, and the stored values of black and full in each."""

    bands: tuple[int, int, int]
    ranges: tuple[Range, ...]

    @classmethod
    def of(cls, opened: Opened, display: DisplayRecord) -> "Look":
        """One look serves all the tiles of a slide, and all the planes of a stack."""
        like, stack = opened.source.corner, opened.stack
        if max(display.bands) >= like.bands:
            raise CutlineError(f"Choose three of the image's {like.bands} bands.")
        if like.rgb and like.pixels.dtype == np.uint8 and not (like.bit_depth or display.stretch):
            return cls.of_samples([like], display)
        # Scattered pixels may miss a slide's tissue, and its coarsest level flattens small things.
        sees_top = opened.is_large and not stack and opened.pyramid.progress == 1

        def look() -> Look:
            samples = [opened.sample, opened.pyramid.top() if sees_top else None]
            widest = stack.probed[1] if stack else None
            return cls.of_samples([*filter(None, samples)], display, widest)

        return opened.kept("look", (display, sees_top), look)

    @classmethod
    def of_samples(
        cls, samples: list[Image], display: DisplayRecord, widest: list[Range] | None = None
    ) -> "Look":
        with_data = [each for each in samples if each.valid is None or each.valid.any()]
        found = np.array([_ranges(each, display, widest) for each in with_data or samples])
        lows, highs = found[..., 0].min(axis=0), found[..., 1].max(axis=0)
        return cls(display.bands, tuple(zip(lows.tolist(), highs.tolist(), strict=True)))

    def picture(self, image: Image) -> Array:
        """uint8 (H, W, 3), which is black where there is no data."""
        is_plain = self.bands == (0, 1, 2) and set(self.ranges) == {(0, 255)}
        if is_plain and image.rgb and image.pixels.dtype == np.uint8 and image.valid is None:
            return np.ascontiguousarray(image.pixels)
        out = np.empty((*image.shape, 3), np.uint8)
        for top in range(0, len(out), _ROWS_AT_ONCE):
            rows = slice(top, top + _ROWS_AT_ONCE)
            for channel, (band, ends) in enumerate(zip(self.bands, self.ranges, strict=True)):
                values = image.pixels[rows, :, band]
                if values.dtype in (np.uint8, np.uint16):
                    out[rows, :, channel] = _table(ends).take(values)
                else:
                    out[rows, :, channel] = _stretched(values, ends)
        if image.valid is not None:
            out[~image.valid] = 0
        return out


def _ranges(image: Image, display: DisplayRecord, widest: list[Range] | None) -> Array:
    """(3, 2): each shown band's range, with the display's percentage clipped at each end."""
    bands = list(display.bands)
    ranges = np.array(widest or image.ranges, float)[bands]
    step = int(np.sqrt(image.shape[0] * image.shape[1] / _SAMPLE_PIXELS)) + 1
    sparse = image.part((slice(None, None, step),) * 2)
    if not (display.stretch and sparse.has_data.any()):
        return ranges
    sample = sparse.pixels[..., bands][sparse.has_data].astype(float).clip(*ranges.T)
    # One range for the bands of a photo keeps its hues.
    tails, axis = [display.stretch, 100 - display.stretch], None if image.white else 0
    found = np.broadcast_to(np.percentile(sample, tails, axis=axis).reshape(2, -1), (2, 3)).T
    return np.where(found[:, 1:] > found[:, :1], found, ranges)


@functools.lru_cache(16)
def _table(ends: Range) -> Array:
    return _stretched(np.arange(1 << 16), ends)


def _stretched(values: Array, ends: Range) -> Array:
    low, high = ends
    # fmin and fmax also replace NaN, which no-data pixels may hold.
    inside = np.fmax(np.fmin(values.astype(float), high), low)
    return ((inside - low) * (255.99 / (high - low) if high > low else 0)).astype(np.uint8)


def shown(opened: Opened, root: Path) -> Array:
    """uint8 (H, W, 3): the whole image as the page shows it."""
    image = opened.source.whole
    opened.pyramid.make()
    return Look.of(opened, display_of(image, root)).picture(image)
