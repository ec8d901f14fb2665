"""Read any window of a file from a GIS, with its position, no-data and side files."""

import base64
import contextlib
import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import CRSError, RasterioIOError

from cutline.core.errors import CutlineError
from cutline.core.placement import Georeference
from cutline.core.windows import Window
from cutline.io.images.geo.ground import ground_scale
from cutline.io.images.geo.opening import check_side_files, open_dataset
from cutline.io.images.gis_files import position_stand_in
from cutline.io.images.raster import (
    RGB_NAMES,
    Page,
    Raster,
    check_fits,
    check_pyramid_level,
    page_index,
    partial_depth,
    unpremultiply,
)
from cutline.io.images.side_files import side_files
from cutline.io.images.strips import StripCache
from cutline.kernels.arrays import Array

# What programs call a band that nobody has named.
_NUMBERED_BAND = re.compile(r"(band|layer)[ _]?\d+", re.IGNORECASE)
_UNPLACED = "The file has only RPCs or too few control points; rectify it or add --pixel-size."
_NO_ROLE = (ColorInterp.undefined, ColorInterp.gray, ColorInterp.palette)


class GeoReader:
    """One page of a file at one pyramid level. Threads may read windows at the same time.

    Each read opens the file anew, so no dataset is shared and GDAL's block cache stays empty.
    """

    # Positions refer to the stored frame, so it is never turned.
    orientation = 1

    def __init__(self, path: Path, driver: str, page: Page = None, pyramid_level: int = 0) -> None:
        self._driver, self._pyramid_level = driver, pyramid_level
        # A relative name such as "http:x.tif" would be taken for an address.
        absolute = path.absolute()
        check_side_files(absolute)
        stand_in = position_stand_in(path) if driver == "GTiff" else None
        self._options: dict[str, Any] = {"georef_sources": "PAM"} if stand_in else {}
        with self._open(absolute, 0) as first:
            first_shape, first_place = first.shape, _georeference(first, path)
            count = len(first.subdatasets) if driver == "GTiff" else 1
            # A subdataset's name is GTIFF_DIR:number:path, and pyramid levels use up numbers.
            numbers = [name.split(":")[1] for name in first.subdatasets[:count]]
        if stand_in and first_place is None:
            with open_dataset(stand_in, driver) as dataset:
                first_place = _georeference(dataset, path)
        later_pages = [f"GTIFF_DIR:{number}:{absolute}" for number in numbers[1:]]
        pages: list[Path | str] = [absolute, *later_pages]
        self.page_count = len(pages)
        self._pages = pages if page == "all" else [pages[page_index(page, len(pages))]]
        with self._open(self._pages[0], 0) as base:
            self._level_count = len(base.overviews(1)) + 1
            check_pyramid_level(pyramid_level, self._level_count)
            # Stacks often give their position on the first page alone.
            place = _georeference(base, path) or (
                first_place if base.shape == first_shape else None
            )
            with self._open(self._pages[0], pyramid_level) as dataset:
                self.shape: tuple[int, int] = dataset.shape
                strip_rows, block_width = dataset.block_shapes[0]
            self.shrink = base.width / self.shape[1], base.height / self.shape[0]
            self._describe(base, path)
            if place is None and (base.gcps[0] or base.rpcs):
                self.extras["area_note"] = _UNPLACED
        self._check_pages_alike()
        if place is not None:
            place = _coarser(place, self.shrink)
            self.extras.update(georeference=place, **ground_scale(place, self.shape))
        self.in_strips = block_width == self.shape[1]
        self._samples, self._validity = self._decode_samples, self._decode_validity
        if self.in_strips:
            height, width = self.shape
            stored = height, width, self._bands
            self._samples = StripCache(self._samples, stored, self._dtype, strip_rows).read
            self._validity = StripCache(self._validity, (height, width, 1), bool, strip_rows).read

    @property
    def knows_ground(self) -> bool:
        """Whether GDAL found a position or no-data; a side file may hold mere statistics."""
        no_data = self._meaning["nodata"] is not None or bool(self._masked_bands)
        return "georeference" in self.extras or no_data

    @functools.cached_property
    def coarser_shapes(self) -> list[tuple[int, int]]:
        shapes = []
        for level in range(self._pyramid_level + 1, self._level_count):
            with self._open(self._pages[0], level) as dataset:
                shapes.append(dataset.shape)
        return shapes

    def read(self, window: Window | None = None) -> Raster:
        """The samples in a window, or all of them."""
        rows, columns = window or (slice(0, self.shape[0]), slice(0, self.shape[1]))
        pixel_bytes = self._bands * self._dtype.itemsize
        check_fits(rows.stop - rows.start, columns.stop - columns.start, pixel_bytes)
        samples = self._samples(rows, columns)
        if self._premultiplied:
            unpremultiply(samples, self._meaning["alpha"])
        valid = self._validity(rows, columns)[..., 0] if self._masked_bands else None
        return Raster(samples, valid=valid, shrink=self.shrink, extras=self.extras, **self._meaning)

    @contextlib.contextmanager
    def _open(self, page: Path | str, pyramid_level: int) -> Iterator[Any]:
        options: dict[str, Any] = self._options | (
            {"overview_level": pyramid_level - 1} if pyramid_level else {}
        )
        try:
            with open_dataset(page, self._driver, **options) as dataset:
                yield dataset
        except UnicodeError:
            raise CutlineError(
                "Its path or its metadata has letters that are not UTF-8, which GDAL needs; "
                "rename the file or save it again."
            ) from None
        except RasterioIOError as error:
            cause = str(error.__cause__ or error).rstrip(". ")
            raise CutlineError(f"It is damaged or cut short ({cause}).") from error

    def _describe(self, dataset: Any, path: Path) -> None:
        """Note what the samples mean."""
        if dataset.dtypes[0].startswith("complex"):
            raise CutlineError("It holds complex numbers; save their magnitude as a band.")
        self._dtype = np.dtype(dataset.dtypes[0])
        self._bands: int = dataset.count * len(self._pages)
        structure = dataset.tags(ns="IMAGE_STRUCTURE")
        bits = int(dataset.tags(1, ns="IMAGE_STRUCTURE").get("NBITS", 0))
        one_page = len(self._pages) == 1
        roles = list(dataset.colorinterp) if one_page else []
        alpha = roles.index(ColorInterp.alpha) if ColorInterp.alpha in roles else None
        self._premultiplied = alpha is not None and "PREMULTIPLIED" in (
            dataset.tags(alpha + 1, ns="IMAGE_STRUCTURE").get("ALPHA", "")
        )
        # GDAL makes up a colour table for one-bit and min-is-white grey.
        indexed = roles == [ColorInterp.palette] and bits != 1 and "MINISWHITE" not in structure
        one_nodata = len(set(map(str, dataset.nodatavals))) == 1
        self._masked_bands = _masked_bands(dataset, one_nodata)
        self._meaning: dict[str, Any] = {
            "rgb": [role.name for role in roles[:3]] == list(RGB_NAMES),
            "alpha": alpha,
            "palette": _palette(dataset) if indexed else None,
            "nodata": dataset.nodata if one_nodata else None,
            "lossy": self._driver in ("JPEG", "WEBP") or "JPEG" in structure.get("COMPRESSION", ""),
            "names": tuple(map(_band_name, dataset.descriptions, roles)),
        }
        profile = dataset.get_tag_item("SOURCE_ICC_PROFILE", "COLOR_PROFILE")
        from_inks = structure.get("SOURCE_COLOR_SPACE") in ("CMYK", "YCbCrK")
        self.extras: dict[str, Any] = {
            "path": path,
            "profile": base64.b64decode(profile) if profile and not from_inks else None,
            "bit_depth": None if indexed else partial_depth(bits, self._dtype),
        }

    def _check_pages_alike(self) -> None:
        for page in self._pages[1:]:
            with self._open(page, self._pyramid_level) as dataset:
                layout = dataset.shape, dataset.count * len(self._pages), dataset.dtypes[0]
            if layout != (self.shape, self._bands, self._dtype.name):
                raise CutlineError("Its pages differ in size or type; choose one with --page.")

    def _decode_samples(self, rows: slice, columns: slice) -> Array:
        shape = rows.stop - rows.start, columns.stop - columns.start, self._bands
        samples = np.empty(shape, self._dtype)
        by_page = np.split(np.moveaxis(samples, 2, 0), len(self._pages))
        for page, out in zip(self._pages, by_page, strict=True):
            with self._open(page, self._pyramid_level) as dataset:
                dataset.read(out=out, window=_gdal_window(rows, columns))
        return samples

    def _decode_validity(self, rows: slice, columns: slice) -> Array:
        with self._open(self._pages[0], self._pyramid_level) as dataset:
            window = _gdal_window(rows, columns)
            masks = (dataset.read_masks(band, window=window) > 0 for band in self._masked_bands)
            return functools.reduce(np.logical_and, masks)[..., None]


def _gdal_window(rows: slice, columns: slice) -> tuple[tuple[int, int], tuple[int, int]]:
    return (rows.start, rows.stop), (columns.start, columns.stop)


def _masked_bands(dataset: Any, one_nodata: bool) -> list[int]:
    """The bands, from 1, whose masks say more than the alpha band and the no-data value do."""
    flags = [set(band) for band in dataset.mask_flag_enums]
    if MaskFlags.per_dataset in flags[0]:
        return [] if MaskFlags.alpha in flags[0] else [1]
    return [
        band
        for band, own in enumerate(flags, 1)
        if not own or (MaskFlags.nodata in own and not one_nodata)
    ]


def _palette(dataset: Any) -> Array:
    entries = np.array(list(dataset.colormap(1).values()), np.uint8)
    # GDAL makes the no-data entry transparent, which does not give the file an alpha band.
    see_through = set(np.flatnonzero(entries[:, 3] < 255).tolist()) - {dataset.nodata}
    return entries if see_through else entries[:, :3]


def _band_name(description: str | None, role: ColorInterp) -> str:
    if description and not _NUMBERED_BAND.fullmatch(description):
        return description
    return "" if role in _NO_ROLE else role.name


def _georeference(dataset: Any, path: Path) -> Georeference | None:
    points, points_crs = dataset.gcps
    if not dataset.transform.is_identity:
        return Georeference(dataset.transform[:6], _wkt(dataset.crs or _crs_beside(path)))
    if not points:
        return None
    rows = np.array([(point.col, point.row, point.x, point.y, point.z or 0) for point in points])
    if np.linalg.matrix_rank(rows[:, :2] - rows[0, :2]) < 2:
        return None  # Points on one line cannot place a plane.
    longitudes = rows[:, 2]
    spans_antimeridian = (np.abs(longitudes) > 90).all() and np.ptp(longitudes) > 180
    if points_crs and points_crs.is_geographic and spans_antimeridian:
        # No polynomial fits the jump at the antimeridian.
        longitudes %= 360
    corners = np.column_stack([rows[:, :2], np.ones(len(rows))])
    a, b, c, d, e, f = np.linalg.lstsq(corners, rows[:, 2:4])[0].T.ravel().tolist()
    return Georeference((a, b, c, d, e, f), _wkt(points_crs), tuple(map(tuple, rows.tolist())))


def _coarser(place: Georeference, shrink: tuple[float, float]) -> Georeference:
    """The same position for pixels that are `shrink` (x, y) times as large."""
    (a, b, c, d, e, f), (wide, tall) = place.transform, shrink
    points = tuple(
        (x / wide, y / tall, east, north, z) for x, y, east, north, z in place.control_points
    )
    return Georeference((a * wide, b * tall, c, d * wide, e * tall, f), place.crs, points)


def _crs_beside(path: Path) -> CRS | None:
    """The coordinate system in a .prj file, which often goes with a world file."""
    for side in side_files(path):
        if side.suffix.lower() == ".prj":
            try:
                return CRS.from_wkt(side.read_text("utf-8-sig", errors="replace"))
            except CRSError:
                raise CutlineError(
                    f"Its side file {side.name} holds no coordinate system as WKT; "
                    "save it again or remove it."
                ) from None
    return None


def _wkt(crs: CRS | None) -> str | None:
    return crs.to_wkt(version="WKT2_2019") if crs else None
