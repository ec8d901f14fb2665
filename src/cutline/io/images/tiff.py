"""Read any window of a TIFF: plain, tiled, pyramidal, BigTIFF, OME, ImageJ or a slide."""

import functools
import itertools
import logging
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from cutline.core.errors import CutlineError
from cutline.core.windows import Window
from cutline.io.images.raster import (
    Page,
    Raster,
    check_fits,
    check_pyramid_level,
    partial_depth,
    unpremultiply,
)
from cutline.io.images.strips import StripCache
from cutline.io.images.tiff_pages import (
    band_pages,
    choose_series,
    has_bands_last,
    masks,
    opened,
    plane_axes,
)
from cutline.io.images.tiff_tags import read_acquisition
from cutline.kernels.arrays import Array
from cutline.kernels.threads import together

_NODATA_TAG = 42113
_ORIENTATION_TAG = 274
_JPEG = (6, 7)
# Neighbours in a display LUT differ by less than this, summed over red, green and blue.
_GREATEST_LUT_STEP = 24


class TiffReader:
    """One page of a TIFF at one pyramid level. Threads may read windows at the same time."""

    def __init__(self, path: Path, page: Page = None, pyramid_level: int = 0) -> None:
        self.path = path
        with opened(path, page) as file:
            series, plane = choose_series(file, page)
            if plane is None and {"Z", "T"} & dict(plane_axes(series)).keys():
                _mention_planes_as_bands(path)
            check_pyramid_level(pyramid_level, len(series.levels))
            acquisition = read_acquisition(file, series)
            coarser = (level.keyframe for level in series.levels[pyramid_level + 1 :])
            self.coarser_shapes = [(level.imagelength, level.imagewidth) for level in coarser]
            base, series = series.keyframe, series.levels[pyramid_level]
            self._key = key = series.keyframe
            self._dtype = np.dtype(key.dtype)
            self.shape = key.imagelength, key.imagewidth
            self.orientation = int(base.tags.valueof(_ORIENTATION_TAG, 1))
            nodata = base.tags.valueof(_NODATA_TAG)
            self._nodata = float(nodata.replace(",", ".")) if nodata else None
            self._whole = None
            if has_bands_last(series):
                height, width, bands = series.shape
                check_fits(height, width, bands * series.dtype.itemsize)
                self._whole, self.shape = series.asarray(), (height, width)
                self._planes = []
            else:
                pages = band_pages(series, plane)
                self._planes = [_Plane(path, series, index, self._nodata) for index in pages]
            mask = next((each for each in masks(file) if each.shape == self.shape), None)
            self._mask = None if mask is None else _Plane(path, mask, 0, None)
            self.shrink = base.imagewidth / key.imagewidth, base.imagelength / key.imagelength
            # Fewer than 8 bits are stretched to 8, as any viewer shows them.
            bits = min(acquisition.bits or key.bitspersample, key.bitspersample)
            depth = partial_depth(bits, self._dtype) if key.bitspersample >= 8 else None
            self._extras = {"path": path, "bit_depth": depth, **acquisition.scale(self.shrink)}
            if key.photometric != PHOTOMETRIC.SEPARATED:
                self._extras["profile"] = base.iccprofile
            self._palette = _palette(key, file.is_imagej)
            # ImageJ marks an inverted display this way, and measures the stored values.
            self._inverted = key.photometric == PHOTOMETRIC.MINISWHITE and not file.is_imagej
        self._bands = key.samplesperpixel * len(self._planes)
        names = acquisition.channel_names
        self._names = names if len(names) == self._bands else ()
        self._samples = self._decode
        if self.in_strips and self._planes and self._planes[0].start is None:
            stored = (*self.shape, self._bands)
            self._samples = StripCache(self._decode, stored, self._dtype, key.rowsperstrip).read

    @property
    def in_strips(self) -> bool:
        """Whether reading part of a row costs as much as reading all of it."""
        return not self._key.is_tiled

    def read(self, window: Window | None = None) -> Raster:
        """The samples in a window of the stored frame, or all of them."""
        rows, columns = window or (slice(0, self.shape[0]), slice(0, self.shape[1]))
        size = self._bands * self._dtype.itemsize
        check_fits(rows.stop - rows.start, columns.stop - columns.start, size)
        if self._whole is not None:
            return Raster(self._whole[rows, columns], extras=self._extras)
        return Raster(
            **self._interpret(self._samples(rows, columns)),
            valid=None if self._mask is None else self._mask.read(rows, columns)[..., 0] != 0,
            lossy=self._key.compression in _JPEG,
            names=self._names,
            shrink=self.shrink,
            extras=self._extras,
        )

    def _decode(self, rows: slice, columns: slice) -> Array:
        parts = [plane.read(rows, columns) for plane in self._planes]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=2)

    def _interpret(self, samples: Any) -> dict[str, Any]:
        key, photometric, nodata = self._key, self._key.photometric, self._nodata
        if samples.dtype == bool:
            samples = samples.view(np.uint8)
        if self._palette is not None and samples.shape[2] == 1:
            return {"samples": samples, "palette": self._palette, "nodata": nodata}
        top = (1 << key.bitspersample) - 1 if samples.dtype.kind == "u" else 1
        if self._inverted:
            samples[..., 0] = top - samples[..., 0]
            nodata = None if nodata is None else top - nodata
        elif photometric == PHOTOMETRIC.SEPARATED and samples.shape[2] >= 4:
            paper = top - samples.astype(np.float32)
            rgb = np.rint(paper[..., :3] * paper[..., 3:4] / top).astype(samples.dtype)
            samples = np.concatenate([rgb, samples[..., 4:]], axis=2)
        elif photometric == PHOTOMETRIC.YCBCR and key.compression not in (*_JPEG, 33003, 33005):
            raise CutlineError("Its colours are raw YCbCr; save it as RGB.")
        elif photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.CFA):
            raise CutlineError(f"Its colours are {PHOTOMETRIC(photometric).name}; save it as RGB.")
        if key.bitspersample < 8:
            samples = samples * np.uint8(255 // top)
        kinds, alpha = key.extrasamples if len(self._planes) == 1 else (), None
        for back, kind in enumerate(reversed(kinds), 1):
            if kind != EXTRASAMPLE.UNSPECIFIED:
                alpha = samples.shape[2] - back
            if kind == EXTRASAMPLE.ASSOCALPHA:
                unpremultiply(samples, samples.shape[2] - back)
        rgb = photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.SEPARATED)
        meaning = {"rgb": rgb, "alpha": alpha, "nodata": nodata, "inverted": self._inverted}
        return {"samples": samples, **meaning}


@functools.lru_cache(64)  # Once for a file, however often it is opened.
def _mention_planes_as_bands(path: Path) -> None:
    logging.getLogger("cutline").warning(
        "%s: it is a z-stack or a time series, and --page all reads its planes as the bands of "
        "one image; leave that out to work plane by plane.",
        path.name,
    )


def _palette(page: tifffile.TiffPage, from_imagej: bool) -> Array | None:
    """uint8 (entries, 3), unless the values are measurements that a LUT merely colours."""
    if page.photometric != PHOTOMETRIC.PALETTE or page.colormap is None:
        return None
    wide = page.colormap.max() > 255
    palette = (page.colormap.T >> 8 * wide).astype(np.uint8)
    if not from_imagej:
        return palette
    # ImageJ stores its LUTs and its "8-bit Color" alike, but only a LUT runs smoothly.
    used = len(np.trim_zeros(palette.any(axis=1), "b"))
    steps = np.abs(np.diff(palette[:used].astype(int), axis=0)).sum(axis=1)
    return palette if len(steps) and np.median(steps) > _GREATEST_LUT_STEP else None


class _Plane:
    """Where one page's strips or tiles lie in the file."""

    def __init__(self, path: Path, series: Any, index: int, nodata: float | None) -> None:
        self.path, self.key, self.nodata = path, series.keyframe, nodata
        self.dtype = np.dtype(self.key.dtype)
        self.stored_dtype = self.dtype.newbyteorder(series.parent.byteorder)
        # ImageJ lists only the first page of a stack whose samples lie end to end.
        self.start = (
            None if series.dataoffset is None else series.dataoffset + index * self.key.nbytes
        )
        if self.start is None:
            page = series[index]
            if page is None or page.parent is not series.parent:
                raise CutlineError("Some of its planes are in other files; export it as one file.")
            self.spans = list(zip(page.dataoffsets, page.databytecounts, strict=True))
            self.decode: Any = functools.partial(
                self.key.decode, jpegtables=page.jpegtables, jpegheader=self.key.jpegheader
            )

    def read(self, rows: slice, columns: slice) -> Array:
        key = self.key
        separate, _, height, width, interleaved = key.shaped
        out_shape = (rows.stop - rows.start, columns.stop - columns.start, separate, interleaved)
        if self.start is not None:
            shape = (separate, height, width, interleaved)
            stored = np.memmap(self.path, self.stored_dtype, "r", self.start, shape)
            out = np.array(stored[:, rows, columns].transpose(1, 2, 0, 3), self.dtype, order="C")
            return out.reshape(*out_shape[:2], -1)
        tall, wide = (key.tilelength, key.tilewidth) if key.is_tiled else (key.rowsperstrip, width)
        check_fits(tall, wide, interleaved * self.dtype.itemsize)
        down, across = -(-height // tall), -(-width // wide)
        out = np.zeros(out_shape, self.dtype)
        wanted = itertools.product(
            range(separate),
            range(rows.start // tall, -(-rows.stop // tall)),
            range(columns.start // wide, -(-columns.stop // wide)),
        )
        places = [((s * down + y) * across + x, s, y * tall, x * wide) for s, y, x in wanted]
        batches = [places[start : start + 16] for start in range(0, len(places), 16)]
        together([functools.partial(self._fill, out, rows, columns, batch) for batch in batches])
        return out.reshape(*out_shape[:2], -1)

    def _fill(
        self, out: Array, rows: slice, columns: slice, places: list[tuple[int, int, int, int]]
    ) -> None:
        with self.path.open("rb") as file:
            for index, sample, top, left in places:
                offset, length = self.spans[index]
                if length == 0:
                    # A sparse file leaves out the tiles that hold only no-data.
                    shape = self.decode(None, index)[2]
                    decoded = np.full(shape, self.nodata or 0, self.dtype)[0]
                else:
                    file.seek(offset)
                    if len(data := file.read(length)) < length:
                        raise CutlineError("It is cut short; copy or download it again.")
                    decoded = self.decode(data, index)[0][0]
                y0, y1 = max(rows.start, top), min(rows.stop, top + decoded.shape[0])
                x0, x1 = max(columns.start, left), min(columns.stop, left + decoded.shape[1])
                target = out[
                    y0 - rows.start : y1 - rows.start, x0 - columns.start : x1 - columns.start
                ]
                target[:, :, sample] = decoded[y0 - top : y1 - top, x0 - left : x1 - left]
