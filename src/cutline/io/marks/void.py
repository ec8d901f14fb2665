"""The customs by which truth marks void: pixels that its author left undecided."""

import numpy as np
import scipy  # Its parts load when first used, which a plain index image is spared.

from cutline.kernels.arrays import Array

# The colour that Pascal VOC's palette gives index 255.
VOC_VOID_COLOUR = 0xE0E0C0
# Greys this far apart were chosen to be seen; ids are counted, and lie closer.
SHADE_STEP = 25

TOP_VALUES = (255, 65535)
# A void rim is at most this wide. Pascal VOC's is 5 pixels.
_RIM_WIDTH = 8


def are_shades(values: Array) -> bool:
    """Whether rising grey values are shades for the eye, such as 0, 85, 170 and 255."""
    return bool((np.diff(values) >= SHADE_STEP * (257 if values[-1] > 255 else 1)).all())


def top_stands_apart(values: Array) -> bool:
    """Whether the last of the rising values is 255 or 65,535 and no part of the run before it."""
    if len(values) < 2 or values[-1] not in TOP_VALUES or values[-2] <= 0:
        return False
    steps = np.diff(values)
    # The largest sets have about 180 classes. Ids beyond that number objects, perhaps with gaps.
    continues_run = values[-2] > 0.8 * values[-1] and steps[-1] <= steps[:-1].max(initial=1)
    return not continues_run


def is_rim(pixels: Array) -> bool:
    """Whether most of a bool (H, W) area is thin."""
    wide = scipy.ndimage.minimum_filter(pixels, _RIM_WIDTH + 1)
    return bool(
        np.count_nonzero(scipy.ndimage.maximum_filter(wide, _RIM_WIDTH + 1)) < pixels.sum() / 2
    )


def outline_share(inner: Array, outer: Array) -> float:
    """The share of the outline of the area `inner` along which it meets the area `outer`."""
    meeting, outline = outline_lengths(inner, outer)
    return meeting / max(outline, 1)


def outline_lengths(inner: Array, outer: Array) -> tuple[int, int]:
    """How far the outline of `inner` meets `outer`, and its whole length."""
    meeting = outline = 0
    for first, second in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        for here, there in ((first, second), (second, first)):
            leaves = inner[here] & ~inner[there]
            outline += int(leaves.sum())
            meeting += int((leaves & outer[there]).sum())
    return meeting, outline


def middle_grey(greys: Array, values: Array) -> int | None:
    """The half-way grey of a mask in which it lies between the white and the black, if any."""
    shades = values[values > 0].tolist()
    if len(shades) != 2 or shades[1] not in TOP_VALUES or abs(shades[0] / shades[1] - 0.5) > 0.005:
        return None
    middle, white = (greys == shade for shade in shades)
    # A rim may cover only the doubtful stretches of an outline; a band runs all the way round.
    is_between = outline_share(white, middle) > 0.9 or (
        outline_share(middle, white) > 0.2 and is_rim(middle)
    )
    return shades[0] if is_between else None


def usual_void(greys: Array, values: Array, indexed: bool) -> list[int]:
    """Which of the rising `values` of (H, W) greys, or palette indices, are void by custom."""
    negative, values = values[values < 0].tolist(), values[values >= 0]
    if not top_stands_apart(values):
        return negative
    top = int(values[-1])
    if indexed or not are_shades(values) or values[-2] < SHADE_STEP:
        return [*negative, top]
    if (middle := middle_grey(greys, values)) is not None:
        return [*negative, middle] if is_rim(greys == middle) else negative
    # A few ids may lie far apart by chance, but white shades do not run round the others.
    objects = (greys > 0) & (greys != top)
    is_void = outline_share(objects, greys == top) > 0.5 and is_rim(greys == top)
    return [*negative, top] if is_void else negative
