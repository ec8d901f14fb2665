"""Program-drawn strokes and clicks on one object, each given as the superpixels that it touches.

They are drawn afresh for every prompt, at half size, which is quicker. Points are (row, column).
The validation split's strokes come from `benchmarks.user`, which draws them another way.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.graph import MCP_Geometric

from benchmarks import user
from cutline.core.patch import Patch
from cutline.kernels.arrays import Array

INSIDE, OUTSIDE = 1, -1

_LIMBS = 6
_LIMB_GRID_CELLS = 2500
_SPOTS = 48
_BRUSH = np.array([(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)])
_DISC = np.array(list(np.ndindex(3, 3))) - 1


@dataclass(frozen=True, eq=False)
class Canvas:
    """An object and its image's superpixels.

    labels: the superpixel of each pixel, from 0.
    depth: each pixel's distance from the outline, in whole pixels; negative outside.
    size: the root of the object's area.
    limbs: paths from its deepest point, along its middle, to its ends. The first two span it.
    spots: for each side, points at which a user might click.
    box, corner: its tight box and the image's bottom right, in the units of `Prompt.box`.
    """

    superpixel_count: int
    labels: Array
    depth: Array
    size: float
    limbs: list[Array]
    spots: dict[int, Array]
    box: Array
    corner: Array

    @classmethod
    def of(cls, labels: Array, mask: Array, rng: np.random.Generator) -> "Canvas":
        """`labels` number the superpixels from 1. Both arrays are at full size."""
        small = mask[::2, ::2]
        inside, outside = user.depth(small), ndimage.distance_transform_edt(~small)
        size = np.sqrt(small.sum())
        chances = {INSIDE: inside**3, OUTSIDE: np.minimum(outside, 6) * np.exp(-2 * outside / size)}
        return cls(
            int(labels.max()),
            np.uint16(labels[::2, ::2] - 1),
            np.int16(np.rint(inside - outside)),
            size,
            _limbs(inside),
            {side: drawn_points(chances[side], rng) for side in chances},
            box_round(mask),
            _corner(mask),
        )

    def click(self, point: Array, within: Array | None = None) -> Array:
        """A small disc, cut to `within`, or else to the point's side of the outline."""
        y, x = self._pixels(point + _DISC)
        if within is None:
            return self.labels[y, x][self.depth[y, x] * np.sign(self.depth[tuple(point)]) > 0]
        return self.labels[y, x][within[y, x]]

    def spot(self, side: int, rng: np.random.Generator) -> Array:
        return self.spots[side][rng.integers(_SPOTS)]

    def limb(self, index: int, reach: float, rng: np.random.Generator) -> Array:
        """A stroke along `reach` of a limb's length, which sways where there is room."""
        path = self.limbs[index]
        path = path[: int(reach * len(path)) + 1]
        along = np.arange(len(path))[:, None] / self.size
        sway = np.sin(along * rng.uniform(-7, 7, 2)) * rng.uniform(0, 0.6)
        return self._brushed(path + sway * self.depth[self._pixels(path)][:, None], INSIDE, rng)

    def curve(self, start: Array, heading: float, length: float, rng: np.random.Generator) -> Array:
        """A bent line both ways from `start`, which stops short of the outline."""
        half = int(length / 2) + 1
        turns = heading + rng.normal(0, 0.45) * np.linspace(-1, 1, 2 * half + 1)
        points = np.column_stack([np.sin(turns), np.cos(turns)]).cumsum(axis=0)
        points += start - points[half]
        depths = self.depth[self._pixels(points)]
        side = np.sign(depths[half])
        blocked = side * depths < rng.uniform(0.15, 0.6) * min(side * depths[half], self.size / 4)
        blocked |= ((points < 0) | (points >= self.depth.shape)).any(axis=1)
        runs = blocked.cumsum()
        return self._brushed(points[(runs == runs[half]) & ~blocked], side, rng)

    def beside_outline(
        self, side: int, angle: float, gap: float, length: float, rng: np.random.Generator
    ) -> Array:
        """A stroke about `gap` from the outline, at `angle` from the object's deepest point."""
        steps = np.arange(0, max(self.depth.shape), 3)[:, None]
        ray = self.limbs[0][0] + steps * np.array([np.sin(angle), np.cos(angle)])
        room = (side * self.depth[self._pixels(ray)]).max()
        ring = np.flatnonzero(self.depth == side * int(max(min(gap + 2, 0.7 * room), 2)))
        if not len(ring):
            return ring
        points = np.column_stack(np.divmod(ring, self.depth.shape[1]))
        dy, dx = (points - self.limbs[0][0]).T
        start = points[np.cos(np.arctan2(dy, dx) - angle).argmax()]
        if rng.random() < 0.5:
            return self.curve(start, angle + np.pi / 2 + rng.normal(0, 0.4), length, rng)
        return self._brushed(points[np.hypot(*(points - start).T) <= length / 2], side, rng)

    def correction(self, chosen: Array, rng: np.random.Generator) -> tuple[Array, int] | None:
        """A click in the largest error that the `chosen` superpixels leave, and its side."""
        mask, truth = chosen[self.labels], self.depth > 0
        error = user.largest_error(mask[::2, ::2], np.int8(truth[::2, ::2]))
        if error is None:
            return None
        depths = error[0].ravel()
        # Most clicks go to the centre, and the others somewhere well inside.
        deep = np.flatnonzero(depths >= depths.max() * (1 if rng.random() < 0.75 else 0.5))
        point = 2 * np.array(np.unravel_index(rng.choice(deep), error[0].shape))
        side = INSIDE if truth[tuple(point)] else OUTSIDE
        return self.click(point, (mask != truth) & (truth == (side == INSIDE))), side

    def _brushed(self, points: Array, side: int, rng: np.random.Generator) -> Array:
        radius = (0, 0.6, 1, 1.5, 2.5)[rng.integers(5)]
        y, x = self._pixels((points + radius * _BRUSH[:, None]).reshape(-1, 2))
        return self.labels[y, x][side * self.depth[y, x] > 0]

    def _pixels(self, points: Array) -> tuple[Array, Array]:
        y, x = np.minimum(np.maximum(points + 0.5, 0).astype(int), np.array(self.depth.shape) - 1).T
        return y, x


def box_round(mask: Array) -> Array:
    """The tight box, in the units of `Prompt.box`."""
    return np.reshape(user.tight_box(mask), (2, 2)) / np.sqrt(mask.size) - _corner(mask)


def _corner(mask: Array) -> Array:
    return np.array(mask.shape[::-1]) / 2 / np.sqrt(mask.size)


def drawn_points(chances: Array, rng: np.random.Generator) -> Array:
    places = rng.choice(chances.size, _SPOTS, p=chances.ravel() / chances.sum())
    return np.column_stack(np.unravel_index(places, chances.shape))


def _limbs(inside: Array) -> list[Array]:
    """Each limb after the second ends as far as it can from those before it."""
    window = Patch.of(inside > 0).window
    step = int(np.sqrt(inside[window].size / _LIMB_GRID_CELLS)) + 1
    # A coarse grid that passes through the deepest point.
    root, offset = np.divmod(np.unravel_index(inside[window].argmax(), inside[window].shape), step)
    room = inside[window][offset[0] :: step, offset[1] :: step]
    origin = offset + np.array([span.start for span in window])
    paths = MCP_Geometric(1 / (np.minimum(room, 0.7 * room.max()) + 0.2))
    paths.find_costs([tuple(root)])

    ends = np.argwhere(room >= min(2, room.max()))
    limbs, gaps = [], np.hypot(*(ends - root).T)
    for _ in range(_LIMBS):
        # The second limb ends far from the first one's end.
        apart = np.hypot(*(ends - limbs[0][-1]).T) if len(limbs) == 1 else gaps
        limbs.append(np.array(paths.traceback(tuple(ends[apart.argmax()]))))
        for point in limbs[-1][::-3]:
            gaps = np.minimum(gaps, np.hypot(*(ends - point).T))
    return [origin + step * _filled_in(limb, step) for limb in limbs]


def _filled_in(path: Array, times: int) -> Array:
    places = np.arange((len(path) - 1) * times + 1) / times
    return np.column_stack([np.interp(places, np.arange(len(path)), axis) for axis in path.T])
