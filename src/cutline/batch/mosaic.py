"""Segment a huge image: superpixels in each tile, one graph over all of them, and one merge."""

import functools
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cutline.batch.folders import Input, TileMap
from cutline.batch.thumbnails import Thumbnail, sampled, thumbnail_step
from cutline.core.arrays import Array
from cutline.core.errors import CutlineError
from cutline.core.graph import Graph
from cutline.core.hierarchy import Hierarchy
from cutline.core.image import Image
from cutline.core.labelling import renumber
from cutline.core.regions import Regions
from cutline.core.scaling import band_ranges, to_levels
from cutline.core.statistics import Statistics
from cutline.features.colour import lab
from cutline.io.tiff import Window
from cutline.methods.survey import Survey
from cutline.solvers.merging import merge_greedily

TILE = 1024
DEFAULT_LEVEL = 0.5

_PIECE_PIXELS = 256
_MOST_PIECES = 4_000_000
# Every side along a tile's edge starts as a border, though the image gave no cause. Counting
# those sides as longer makes them cheaper to remove by as much.
_SEAM_DISCOUNT = 16

Scale = tuple[list[tuple[float, float]], bool]


@dataclass(frozen=True, eq=False)
class _Tile:
    packed: bytes
    rims: tuple[Array, Array, Array, Array]  # the labels along the top, left, bottom and right
    borders: Graph
    colours: Array
    statistics: Statistics
    preview: Array


class Mosaic:
    """The merged result. `regions` is the count; else `level` t leaves pieces ** (1 - t)."""

    def __init__(
        self, given: Input, side: int, regions: int | None, level: float | None, tiles: TileMap
    ) -> None:
        self.source = source = given.shared()
        self.windows, self.thumbnail = source.windows(side), Thumbnail(source)
        pixels = source.shape[0] * source.shape[1]
        if (regions or 0) > min(pixels, _MOST_PIECES):
            raise CutlineError(
                f"{regions} regions are too many here; ask for at most {min(pixels, _MOST_PIECES)}."
            )
        if not (level or 0) >= 0:
            raise CutlineError(f"level must be a number of at least 0, not {level}.")
        density = min(max(1 / _PIECE_PIXELS, 8 * (regions or 0) / pixels), _MOST_PIECES / pixels)
        split = functools.partial(_split, given, _common_scale(given, self.windows, tiles), density)
        self._tiles = list(tiles(split, self.windows))
        self._firsts = np.cumsum([0, *(tile.borders.nodes for tile in self._tiles)])
        count = int(self._firsts[-1])
        if count == 0:
            raise CutlineError(
                "Every pixel of the image is no-data; check its mask or no-data value."
            )
        pieces = Statistics.stacked([tile.statistics for tile in self._tiles])
        merges = merge_greedily(
            self._graph(), np.concatenate([t.colours for t in self._tiles]), pieces.areas
        )
        tree = Hierarchy.from_merges(
            Regions.of_pixels(np.ones((1, count), bool)), merges.parents, merges.costs
        )
        by_level = round(count ** (1 - min(DEFAULT_LEVEL if level is None else level, 1)))
        self._groups = tree.groups(regions or max(by_level, tree.fewest))
        self.count = renumber(self._groups, len(tree.parents))
        self.statistics = pieces.merged(self._groups)

    def labels(self) -> Iterator[Array]:
        """Each window's final labels; they fill the thumbnail as they pass."""
        for window, tile, first in zip(self.windows, self._tiles, self._firsts, strict=False):
            own = np.frombuffer(zlib.decompress(tile.packed), np.int32).reshape(
                len(tile.rims[1]), -1
            )
            labels = Regions(own, tile.borders.nodes).paint(
                self._groups[first : first + tile.borders.nodes] + 1
            )
            self.thumbnail.place(self.thumbnail.pixels, window, tile.preview)
            self.thumbnail.place(
                self.thumbnail.labels, window, sampled(labels, window, self.thumbnail.step)
            )
            yield labels

    def _graph(self) -> Graph:
        across = sum(rows.start == 0 for rows, _ in self.windows)
        edges = []
        for index, (tile, first) in enumerate(zip(self._tiles, self._firsts, strict=False)):
            edges.append(
                (tile.borders.tails + first, tile.borders.heads + first, tile.borders.weights)
            )
            for rim, other, exists in (
                (0, index - across, index >= across),
                (1, index - 1, index % across),
            ):
                if exists:
                    near, far = tile.rims[rim], self._tiles[other].rims[rim + 2]
                    both = (near > 0) & (far > 0)
                    lengths = np.full(np.count_nonzero(both), _SEAM_DISCOUNT)
                    edges.append(
                        (near[both] - 1 + first, far[both] - 1 + self._firsts[other], lengths)
                    )
        count = int(self._firsts[-1])
        return Graph(count, *map(np.concatenate, zip(*edges, strict=True))).contract(
            np.arange(count), count
        )[0]


def _common_scale(given: Input, windows: list[Window], tiles: TileMap) -> Scale:
    """The band ranges of the whole image, so that every tile shows a value as the same colour."""
    image = given.shared().corner
    if not (image.rgb and image.pixels.dtype == np.uint8):
        samples = np.concatenate(list(tiles(functools.partial(_sample, given), windows)))
        image = Image(samples[None], rgb=image.rgb) if len(samples) else image
    return band_ranges(image.pixels, image.valid, image.white), image.white is not None


def _sample(given: Input, window: Window) -> Array:
    source = given.shared()
    image, step = source.read(window), thumbnail_step(source.shape)
    return sampled(image.pixels, window, step)[sampled(image.has_data, window, step)]


def _split(given: Input, scale: Scale, density: float, window: Window) -> _Tile:
    source = given.shared()
    stored = source.read(window)
    image = Image.of_levels(
        to_levels(stored.pixels, stored.valid, scale[0]), stored.valid, scale[1]
    )
    count = int(np.ceil(density * np.count_nonzero(image.has_data)))
    pieces = Survey.of(image, count).pieces if count else Regions.connected(image.has_data)
    labels = pieces.labels
    return _Tile(
        zlib.compress(labels.tobytes(), 1),
        (labels[0].copy(), labels[:, 0].copy(), labels[-1].copy(), labels[:, -1].copy()),
        pieces.adjacency(),
        pieces.means(lab(image)),
        Statistics.of(pieces, stored.pixels, (window[1].start, window[0].start)),
        sampled(stored.pixels, window, thumbnail_step(source.shape)),
    )
