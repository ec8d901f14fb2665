"""Find the size of a typical object, from samples of a mask and its image."""

from collections.abc import Sequence

import numpy as np

from cutline.core.windows import Window
from cutline.kernels.arrays import Array
from cutline.objects.splitting import Evidence, Splitter
from cutline.objects.unet.grid import zoom_for

LEAST_SIZE = 2.0
# The diameter of a disc of an object's area, over that of the widest disc within it.
_ELONGATION = 1.15
_MOST_ROUNDS, _CLOSE_ENOUGH = 3, 0.15
_CELLS = 256**2


def typical_thickness(masks: Sequence[Array]) -> float | None:
    """A first guess at the size, which clumps enlarge and holes shrink; None for empty masks."""
    found = [_thicknesses(mask) for mask in masks if mask.any()]
    return typical_of(np.concatenate(found), 2) if found else None


def typical_size(samples: Sequence[Evidence], guess: float, redraws: bool) -> float:
    """The diameter in pixels of the objects that are found at about that very size."""
    size, samples = guess, [sample for sample in samples if sample.mask.any()]
    for _ in range(_MOST_ROUNDS):
        side = round((_CELLS / len(samples)) ** 0.5 / zoom_for(size))
        parts = (
            sample[window_round(middle_of(sample.mask), side, sample.mask.shape)]
            for sample in samples
        )
        found = np.concatenate([diameters(Splitter(size, redraws).split(part)) for part in parts])
        if len(found) == 0:
            break
        size, guess = typical_of(found), size
        if abs(np.log(size / guess)) < _CLOSE_ENOUGH:
            break
    return size


def typical_of(sizes: Array, power: float = 1) -> float:
    """The median with weights of size to this power, so that specks have little say."""
    # Nor may a giant or two, such as a fold or a bubble, outweigh the many.
    giants = np.count_nonzero(sizes > sizes.max() / 10) // 6
    weights = np.minimum(sizes, np.sort(sizes)[-1 - giants]) ** power
    middle = np.quantile(sizes, 0.5, weights=weights, method="inverted_cdf")
    return max(float(f"{middle:.3g}"), LEAST_SIZE)


def diameters(labels: Array) -> Array:
    """Those of discs of the objects' areas. Objects that the edge cuts count only if most do."""
    areas = np.bincount(labels.ravel())
    areas[0] = 0
    whole = areas.copy()
    whole[labels[[0, -1]]] = whole[labels[:, [0, -1]]] = 0
    areas = whole if whole.sum() > areas.sum() / 3 else areas
    return 2 * np.sqrt(areas[areas > 0] / np.pi)


def _thicknesses(mask: Array) -> Array:
    """The diameter that each peak of the distance to the ground stands for."""
    from scipy import ndimage

    depth = ndimage.distance_transform_edt(np.pad(mask, 1)).astype(np.float32)
    peaks, count = ndimage.label((depth == ndimage.maximum_filter(depth, 7)) & (depth > 0))
    heights = np.zeros(count + 1)
    heights[peaks[peaks > 0]] = depth[peaks > 0]
    return 2 * _ELONGATION * heights[1:]


def middle_of(mask: Array) -> tuple[int, int]:
    """The row and the column of a pixel of the mask that lies amid the others."""
    places = np.flatnonzero(mask)
    points = np.array(np.divmod(places[:: len(places) // 10_000 + 1], mask.shape[1]))
    distances = np.abs(points - np.median(points, axis=1)[:, None]).sum(axis=0)
    row, column = points[:, distances.argmin()].tolist()
    return row, column


def window_round(middle: tuple[int, int], side: int, shape: tuple[int, ...]) -> Window:
    """A square, which is moved and then cut so as to lie within `shape`."""
    starts = (max(min(at - side // 2, n - side), 0) for at, n in zip(middle, shape, strict=False))
    rows, columns = (slice(at, min(at + side, n)) for at, n in zip(starts, shape, strict=False))
    return rows, columns
