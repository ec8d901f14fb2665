"""Tell exact ids from a drawing with soft edges, and give such a drawing hard edges again.

A soft brush, resizing and JPEG all leave flat areas of a few paints with many blends between them.
"""

import numpy as np
import scipy  # Its parts load when first used, which a plain index image is spared.

from cutline.kernels.arrays import Array

# Differences in one band of an 8-bit picture.
_FLAT_RANGE = 16  # across 3 × 3 pixels of one paint, with JPEG noise
_SAME_PAINT = 24
_EXACT_PAINT = 8

_LEAST_FLAT_PIXELS = 16
_MOST_PAINTS = 32
# A feathered edge that climbs too slowly to show in 2 × 2 blocks has at least this many shades.
_RAMP_SHADES = 64


def distinct(values: Array) -> Array:
    """The rising values of a label image. Sorting runs, not pixels, is much quicker."""
    flat = values.ravel()
    return np.unique(flat[np.r_[True, flat[1:] != flat[:-1]]]) if flat.size else flat


def each_id_is_connected(ids: Array) -> bool:
    """Whether nearly every id but 0 is one connected area, as objects and regions are."""
    from skimage.measure import label

    return bool(label(ids, connectivity=2).max() <= 1.2 * np.count_nonzero(distinct(ids)))


def has_blends(values: Array, least: int = 2) -> bool:
    """Whether most of the (H, W) values, and `least` or more, only form seams between others."""
    present = distinct(values)
    if len(present) < least + 2 or min(values.shape) < 3:
        return False
    # Numbered regions can be as small as a pixel.
    if present[-1] - present[0] == len(present) - 1 and each_id_is_connected(values):
        return False
    ranks = np.searchsorted(present, values).astype(np.int32)
    corner = ranks[:-1, :-1]
    block = (corner == ranks[1:, :-1]) & (corner == ranks[:-1, 1:]) & (corner == ranks[1:, 1:])
    areas = np.bincount(ranks.ravel())
    is_thin = np.bincount(corner[block], minlength=len(present)) < areas / 5
    if is_thin.sum() < max(least, len(present) / 2):
        return False
    # A thin object meets one other value; a blend lies between two.
    rows, columns = np.nonzero(is_thin[ranks])
    step = max(1, len(rows) // 100_000)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(ranks, 1, "edge"), (3, 3))
    around = np.sort(windows[rows[::step], columns[::step]].reshape(-1, 9), axis=1)
    return bool(np.mean(np.count_nonzero(np.diff(around, axis=1), axis=1) >= 2) > 0.5)


def has_wide_blends(greys: Array) -> bool:
    """Whether an 8-bit mask has blends several pixels wide: it was feathered or enlarged."""
    present = distinct(greys)
    if len(present) < _RAMP_SHADES // 4 or present[0] != 0 or present[-1] != 255:
        return False
    steps = np.abs(np.concatenate([np.diff(greys, axis=axis).ravel() for axis in (0, 1)]))
    if len(present) >= _RAMP_SHADES and np.quantile(steps[steps > 0], 0.95) <= 2:
        return True
    has_white_core = np.count_nonzero(greys == 255) > np.count_nonzero(greys) / 5
    return bool(has_white_core and present[-2] > 224 and not each_id_is_connected(greys))


def hardened(picture: Array, seen: Array) -> Array | None:
    """Give each pixel the paint that covers most of it; None if the picture is no drawing.

    `picture` is (H, W, 1 or 3) on a scale of 0 to 255, and only its `seen` pixels count.
    """
    picture = picture.astype(np.int16)
    highest, lowest = (
        f(picture, (3, 3, 1)) for f in (scipy.ndimage.grey_dilation, scipy.ndimage.grey_erosion)
    )
    flat = ((highest - lowest).max(axis=2) <= _FLAT_RANGE) & seen
    paints = _flat_paints(picture, flat, seen)
    if len(paints) > 2:
        near_paint = np.logical_or.reduce([_gap(picture, p) <= _SAME_PAINT for p in paints])
        explains_all = near_paint[seen].mean() > 0.8 and near_paint[flat].mean() > 0.97
        if len(paints) <= _MOST_PAINTS and explains_all:
            return _nearest_paint(picture, paints, flat)
    if picture.shape[2] == 1:
        return _two_greys(picture, paints, seen)
    return _two_colours(picture, paints, seen) if len(paints) in (1, 2) else None


def _gap(colours: Array, paint: Array) -> Array:
    return np.abs(colours - paint).max(axis=-1)


def _counted(pixels: Array) -> tuple[Array, Array]:
    """The distinct rows of (n, bands) 8-bit pixels, and how often each occurs."""
    shape = (256,) * pixels.shape[1]
    codes, counts = np.unique(np.ravel_multi_index(tuple(pixels.T), shape), return_counts=True)
    return np.stack(np.unravel_index(codes, shape), axis=1).astype(np.int16), counts


def _flat_paints(picture: Array, flat: Array, seen: Array) -> list[Array]:
    """The colours of the flat areas, commonest first."""
    colours, counts = flat_colours, flat_counts = _counted(picture[flat])
    seen_colours, seen_counts = _counted(picture[seen])
    paints: list[Array] = []
    while counts.sum() >= _LEAST_FLAT_PIXELS and len(paints) <= _MOST_PAINTS:
        paint = colours[counts.argmax()]
        alike = _gap(colours, paint) <= _SAME_PAINT
        gaps = _gap(flat_colours, paint)
        exact = flat_counts[gaps <= _EXACT_PAINT].sum()
        # A gentle slope is flat too, but its shades are all about as common as each other.
        stands_out = exact > flat_counts[gaps <= _SAME_PAINT].sum() / 2
        # So is the crest of a blurred line, but far more of its shade lies on slopes.
        is_area = exact > seen_counts[_gap(seen_colours, paint) <= _SAME_PAINT].sum() / 4
        if stands_out and is_area and exact >= _LEAST_FLAT_PIXELS:
            paints.append(paint)
        colours, counts = colours[~alike], counts[~alike]
    return paints


def _nearest_paint(picture: Array, paints: list[Array], flat: Array) -> Array:
    """Choose among the paints that lie nearby: half-way from black to white is no grey class."""
    cores = [flat & (_gap(picture, paint) <= _SAME_PAINT) for paint in paints]
    reach = 2 * scipy.ndimage.distance_transform_cdt(~np.logical_or.reduce(cores)) + 4
    chosen, least_miss = np.zeros(flat.shape, np.uint8), np.full(flat.shape, np.inf)
    for index, (paint, core) in enumerate(zip(paints, cores, strict=True)):
        miss = np.linalg.norm(picture - paint, axis=2)
        better = (miss < least_miss) & (scipy.ndimage.distance_transform_cdt(~core) <= reach)
        chosen[better], least_miss[better] = index, miss[better]
    return np.array(paints)[chosen]


def _two_greys(picture: Array, paints: list[Array], seen: Array) -> Array | None:
    greys = picture[seen]
    darkest, brightest = int(greys.min()), int(greys.max())
    shades = [int(paint[0]) for paint in paints]
    # Resizing and JPEG overshoot a paint a little. Thin objects and probabilities have no flat top.
    overshoot = (brightest - darkest) / 4
    low = min((shade for shade in shades if shade <= darkest + overshoot), default=0)
    high = max(
        (shade for shade in shades if shade >= brightest - overshoot),
        default=255 if brightest > 128 else brightest,
    )
    if low == high:
        return np.full_like(picture, low)
    cover = (picture[..., 0] - low) / (high - low)
    is_pure, half_covered = abs(cover - 0.5) > 0.375, abs(cover - 0.5) < 0.25
    if is_pure[seen].mean() < 0.5 or not _lie_on_slopes(picture[..., 0], half_covered & seen):
        return None
    return np.where(picture > (low + high + 1) // 2, high, low)


def _lie_on_slopes(greys: Array, pixels: Array) -> bool:
    """Whether the values climb through most of the pixels, unlike specks and lines of ids."""
    # Enlarging turns a slope into steps, whose treads say nothing either way.
    is_flat = scipy.ndimage.maximum_filter(greys, 2) == scipy.ndimage.minimum_filter(greys, 2)
    rows, columns = np.nonzero(pixels & ~scipy.ndimage.maximum_filter(is_flat, 2, origin=-1))
    padded, own = np.pad(greys, 1, "edge"), greys[rows, columns].astype(np.int32)
    climbs = np.zeros(len(own), bool)
    for down, across in ((0, 1), (1, 0)):
        before, after = (padded[rows + 1 + s * down, columns + 1 + s * across] for s in (-1, 1))
        climbs |= (own - before) * (after - own) > 0
    return bool(climbs.sum() >= 0.6 * len(own))


def _two_colours(picture: Array, paints: list[Array], seen: Array) -> Array | None:
    ground = paints[0]
    change = (picture - ground).astype(np.float32)
    moved = np.linalg.norm(change, axis=2) * seen
    painted = moved > 2 * _SAME_PAINT
    if not painted.any():
        return np.broadcast_to(ground, picture.shape)
    paint = paints[1] if len(paints) == 2 else picture.reshape(-1, 3)[moved.argmax()]
    stroke = (paint - ground).astype(np.float32)
    cover = change @ stroke / (stroke @ stroke)
    off_line = np.linalg.norm(change - cover.clip(0, 1)[..., None] * stroke, axis=2)
    is_pure = np.minimum(_gap(picture, ground), _gap(picture, paint)) <= _SAME_PAINT
    if is_pure[seen].mean() < 0.5 or np.mean(off_line[painted] > np.linalg.norm(stroke) / 3) > 0.1:
        return None
    return np.where(cover[..., None] > 0.5, paint, ground)
