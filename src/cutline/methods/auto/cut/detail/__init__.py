"""Carry any coarse cut to full resolution, with the thin and small things that it cannot see."""

from collections.abc import Callable

import numpy as np

from cutline.core.strokes import BACKGROUND, OBJECT, Strokes
from cutline.kernels.arrays import Array, kernel_array
from cutline.methods.auto.cut.detail.backdrop import View, view_of
from cutline.methods.auto.cut.detail.fine_marks import coarse_strokes, fine_marks, trace_marks
from cutline.methods.auto.cut.detail.ridges import Trails
from cutline.methods.auto.cut.detail.thin_in_box import thin_thing_in
from cutline.methods.auto.cut.detail.thin_parts import add_thin_parts
from cutline.regions.reduction import Reduction
from cutline.regions.sharpening import sharpened


def cut_in_detail(
    reduction: Reduction, strokes: Strokes, coarse_cut: Callable[[Strokes], Array]
) -> Array:
    """int32 labels at full size, in which every mark holds.

    `coarse_cut` gets the strokes without the marks on thin things, unless nothing is left to cut.
    It returns labels at the reduced or the full size.
    """
    image, leftover = reduction.full, strokes.leftover_class
    unlabelled = view_of(image)
    fine = fine_marks(unlabelled, strokes)
    coarse = coarse_strokes(reduction, strokes, fine)
    boxed = _boxed_ridges(unlabelled, coarse)
    is_all_thin = boxed is not None or set(coarse.classes) <= {leftover}
    if is_all_thin:
        labels = image.has_data * np.int32(leftover)
    else:
        labels = kernel_array(coarse_cut(coarse), np.int32)
        labels = labels if labels.shape == image.shape else sharpened(reduction, labels)
    if boxed:
        labels[boxed.y, boxed.x] = OBJECT
    view = unlabelled._replace(labels=labels)
    if fine.any():
        trace_marks(view, strokes, fine)
    strokes.impose(labels)
    if not is_all_thin:
        add_thin_parts(view, strokes)
    return labels


def _boxed_ridges(view: View, coarse: Strokes) -> Trails | None:
    """What the box holds, if that is only something thin and no mark says otherwise."""
    if coarse.box is None or (coarse.ids != BACKGROUND).any():
        return None
    return thin_thing_in(view, coarse.box)
