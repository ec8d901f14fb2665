"""What the image says about a mask, cell by cell: the inputs of the band's network.

None of them is a colour. They say how a colour compares with those on either side of the outline,
so that the network, which is fitted on drawn scenes, carries over to photos and to other bands.
"""

import functools
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cutline.kernels.arrays import Array
from cutline.kernels.threads import together
from cutline.methods.matting.grid import CellMeans
from cutline.methods.matting.sampling import Sources, nearest_cells, vote

# How far from the mask's outline the band may reach, in cells.
REACH = 40

# Samples are taken twice, from at least these depths. The near ones have the right shade, but may
# lie in hair themselves.
_DEPTHS = {"near": 2, "far": 10}
_VOTE_FEATURES = ("alpha", "disagreement", "noise", "object_odds", "mix_odds")
FEATURE_NAMES = (
    "coverage",
    "side",
    "depth",
    *(f"{samples}.{name}" for samples in _DEPTHS for name in _VOTE_FEATURES),
    "histogram_odds",
    "gradient",
    "ridge",
)
_HISTOGRAM_BINS = 20


@dataclass(frozen=True, eq=False)
class Side:
    """The object or the backdrop, as the mask has it.

    depth: each cell's distance from the other side, plus the share of it that this side covers.
    """

    pixels: CellMeans
    depth: Array

    def core(self, depth: int) -> Array:
        """The cells at this depth or more, and the deepest of the parts that are thinner."""
        deepest = ndimage.maximum_filter(self.depth, 4 * depth + 1)
        return (self.depth >= np.minimum(0.75 * deepest, depth + 1)) & (self.pixels.counts > 0)


@dataclass(frozen=True, eq=False)
class Evidence:
    """An image and a mask on the grid. A cell with no data copies the nearest one that has some.

    colours: float32 (3, rows, columns).
    coverage: the share of each cell that the mask covers.
    sides: the object and the backdrop.
    """

    colours: Array
    coverage: Array
    has_data: Array
    sides: tuple[Side, Side]

    @classmethod
    def of(cls, colours: Array, on_object: Array, on_backdrop: Array, step: int) -> "Evidence":
        """From uint16 (H, W, 3) colours and two masks, each of which holds a pixel."""
        objects, backdrops = (CellMeans.of(colours, on, step) for on in (on_object, on_backdrop))
        counts = objects.counts + backdrops.counts
        coverage = objects.counts / np.maximum(counts, 1)
        means = coverage * objects.colours + (1 - coverage) * backdrops.colours
        if not counts.all():
            nearest = tuple(nearest_cells(counts > 0))
            coverage, means = coverage[nearest], means[:, *nearest]
        inner, outer = together([lambda: _depth(coverage), lambda: _depth(1 - coverage)])
        sides = Side(objects, inner), Side(backdrops, outer)
        return cls(means, coverage, counts > 0, sides)

    @property
    def depth(self) -> Array:
        """The distance from the outline in cells, above 0 on the object."""
        return self.sides[0].depth - self.sides[1].depth

    def features(self) -> Array:
        """float32 (rows, columns, features), each of about unit size."""
        depth = self.depth
        within_reach = np.abs(depth) < REACH
        tasks = [functools.partial(self._votes, least, within_reach) for least in _DEPTHS.values()]
        near, far = together(tasks)
        rest = self._histogram_odds(), *self._texture()
        shape = [2 * self.coverage - 1, np.tanh(depth / 5), (2 * depth / REACH).clip(-2, 2)]
        return np.stack([*shape, *(plane * within_reach for plane in (*near, *far, *rest))], axis=2)

    def _votes(self, least_depth: int, wanted: Array) -> list[Array]:
        """The `_VOTE_FEATURES`, from samples that lie at least this deep on either side."""
        objects, backdrops = (Sources.of(s.core(least_depth), s.pixels.colours) for s in self.sides)
        votes = vote(self.colours, wanted, (objects, backdrops))
        return [
            2 * votes.alpha - 1,
            4 * np.sqrt(np.abs(votes.disagreement)),
            np.log(votes.noise) / 3 + 1,
            np.log(votes.as_object / votes.as_backdrop) / 6,
            np.log(votes.as_mix / (votes.as_object + votes.as_backdrop)) / 3,
        ]

    def _histogram_odds(self) -> Array:
        """How much commoner each cell's colour is on all the object than on all the backdrop."""
        size = (_HISTOGRAM_BINS,) * 3
        bins = np.ravel_multi_index(tuple((self.colours * size[0]).astype(int)), size, "clip")
        shares = []
        for side in self.sides:
            weights = np.minimum(side.depth, _DEPTHS["far"]) * side.pixels.counts
            counts = np.bincount(bins.ravel(), weights.ravel(), np.prod(size)).reshape(size)
            shares.append(ndimage.gaussian_filter(counts / counts.sum(), 0.5) + 1e-5)
        return (np.log(shares[0] / shares[1]) / 4).astype(np.float32).ravel()[bins]

    def _texture(self) -> tuple[Array, Array]:
        """The size of the colour gradient, and how much lighter a cell is than its neighbours."""
        framed = np.pad(self.colours, ((0, 0), (1, 1), (1, 1)), "edge")
        above, below = framed[:, :-2, 1:-1], framed[:, 2:, 1:-1]
        left, right = framed[:, 1:-1, :-2], framed[:, 1:-1, 2:]
        squares = (np.square(below - above) + np.square(right - left)).sum(axis=0)
        ridge = (self.colours - (above + below + left + right) / 4).sum(axis=0)
        return np.log(squares + 1e-4) / 3 + 2, np.arcsinh(30 * ridge) / 2


def _depth(share: Array) -> Array:
    return ndimage.distance_transform_edt(share == 1).astype(np.float32) + share
