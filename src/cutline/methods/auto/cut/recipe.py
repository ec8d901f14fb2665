"""The default cut: a fitted network on superpixels, then a minimum cut on the outline's pixels."""

import functools
from typing import Any

import numpy as np

from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.segmentation import Segmentation
from cutline.core.strokes import BACKGROUND, Strokes
from cutline.core.windows import window_of
from cutline.kernels.arrays import Array
from cutline.kernels.threads import together
from cutline.methods.auto.cut.close_up import close_up_box, strokes_within
from cutline.methods.auto.cut.detail import cut_in_detail
from cutline.methods.auto.cut.detail.lost_parts import add_lost_parts
from cutline.methods.auto.cut.logits import (
    leftover_logits,
    margin_over_rivals,
    obeying_marks,
    only_marked_things,
    within_reach,
)
from cutline.methods.auto.cut.marks import Marks, Prompt
from cutline.methods.auto.cut.network import GraphNetwork
from cutline.methods.auto.cut.outline_band import PixelData, outline_band
from cutline.methods.auto.cut.strips import strip_regions, with_whole_regions
from cutline.methods.auto.cut.terms import hard_constraints, pairwise_terms, unary_terms
from cutline.methods.auto.cut.touch_ups import logits_without_touch_ups
from cutline.methods.auto.hierarchy import merge_costs, merge_hierarchy
from cutline.methods.auto.oversegmentation import WORK_PIXELS, Oversegmentation
from cutline.methods.prompts import Cutter
from cutline.regions.reduction import Reduction
from cutline.regions.sharpening import sharpened
from cutline.solvers.binary_cut import BinaryProblem

SUPERPIXELS, _LEAST_SUPERPIXEL_AREA = 1200, 16
# The hierarchy only feeds features here, so a rough and quick one will do.
_SHARE_A_ROUND = 0.25
_MOST_CLASSES = 1000
# The network takes too little of objects in clutter. This was chosen on the validation split.
_LEANING = 0.6


def prepare(image: Image) -> Cutter:
    prepared = PreparedImage(image)
    return lambda strokes: Segmentation(prepared.cut(strokes), "classes")


class PreparedImage:
    """An image, or a crop of one, with all the work done that marks do not change."""

    def __init__(self, image: Image, superpixels: int = SUPERPIXELS) -> None:
        self.reduction = Reduction.to(image, WORK_PIXELS)
        valid = self.reduction.small.has_data
        count = int(np.clip(np.count_nonzero(valid) // _LEAST_SUPERPIXEL_AREA, 1, superpixels))
        start = Oversegmentation.of(self.reduction.small, count)
        self.superpixels, sums = start.superpixels, start.sums
        found: list[Any] = together(
            [
                lambda: merge_hierarchy(self.superpixels, sums, _SHARE_A_ROUND),
                lambda: merge_costs(sums),
                lambda: PixelData.of(start.colours, start.edges.sides, valid),
            ]
        )
        hierarchy, costs = found[:2]
        self.pixel_data: PixelData = found[2]
        self.network = GraphNetwork.of(start, costs, hierarchy)
        self._graph, appearance = self.network.features.graph, self.network.features.appearance
        self._islands = self._graph.components()[0]
        self._strip_regions = strip_regions(image.shape, self._graph, hierarchy, appearance)
        self._crop = functools.lru_cache(2)(lambda box: PreparedImage(image.crop(*window_of(box))))

    def cut(self, strokes: Strokes) -> Array:
        """Labels at full size."""
        if len(strokes.classes) > _MOST_CLASSES:
            raise CutlineError(f"auto takes at most {_MOST_CLASSES} classes; use the method mbh.")
        return cut_in_detail(self.reduction, strokes, self.coarse_cut)

    def coarse_cut(self, strokes: Strokes) -> Array:
        """Labels at full size, without thin parts. A small object is cut again in a close-up."""
        marks, logits = self.logits(strokes)
        small = self.outlined(logits, marks, strokes)
        box = close_up_box(small, strokes, self.reduction)
        if box is None:
            return sharpened(self.reduction, small)
        crop = self._crop(box)
        labels = self.reduction.full.has_data * np.int32(strokes.leftover_class)
        labels[window_of(box)] = crop.coarse_cut(strokes_within(strokes, box, crop.reduction.full))
        return labels

    def logits(self, strokes: Strokes) -> tuple[Marks, Array]:
        """The marks, and float32 (classes, superpixels) logits of each class against the rest."""
        marks = Marks.of(strokes, self.superpixels, self.reduction)
        logits = np.zeros(marks.touched.shape, np.float32)
        appearance = self.network.features.appearance
        is_one_object = len(marks.classes) == 2 and BACKGROUND in marks.classes
        for index, prompt in marks.prompts().items():
            if is_one_object:
                labels = self.superpixels.labels
                found = logits_without_touch_ups(self._logits, prompt, labels, marks.background)
            else:
                found = self._logits(prompt)
            if prompt.box is None and self._strip_regions is not None:
                found = with_whole_regions(found, prompt, self._strip_regions, appearance)
            if prompt.box is None and is_one_object:
                found = only_marked_things(found, prompt, self._graph, self.superpixels.areas)
            logits[index] = within_reach(found, prompt, self._islands)
        logits[marks.leftover] = leftover_logits(logits, marks, strokes)
        return marks, logits

    def outlined(self, logits: Array, marks: Marks, strokes: Strokes) -> Array:
        """Labels at the reduced size. One cut settles two classes; more take pixels in turn."""
        small_strokes = self.reduction.shrink_strokes(strokes)
        if len(marks.classes) == 2:
            labels = self.pixel_data.valid * marks.classes[marks.leftover]
        else:
            labels = self.superpixels.paint(marks.classes[logits.argmax(axis=0)])
        for index, prompt in marks.prompts().items():
            class_id = marks.classes[index]
            margins = obeying_marks(margin_over_rivals(logits, index), prompt)
            labels[self._mask(margins, small_strokes.fixed, class_id)] = class_id
        small_strokes.impose(labels)
        add_lost_parts(labels, self.pixel_data.bins, small_strokes)
        return labels

    def _logits(self, prompt: Prompt) -> Array:
        return self.network.logits(prompt) + _LEANING

    def _mask(self, margins: Array, fixed: Array, class_id: int) -> Array:
        """The superpixels of positive margin, with their outline redrawn by a minimum cut."""
        band = outline_band(self.pixel_data, self.superpixels.paint(margins))
        terms: list[Any] = together([lambda: unary_terms(band), lambda: pairwise_terms(band)])
        unary, (pairwise, links_to_settled) = terms
        problem = BinaryProblem(pairwise, unary + links_to_settled)
        mask = band.margins > 0
        mask.ravel()[band.pixels] = problem.solve_with(hard_constraints(band, fixed, class_id))
        return mask
