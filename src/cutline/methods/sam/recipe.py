"""The method `sam`: the default cut, with SAM 2's mask as its strongest evidence."""

import functools
import os
from typing import TYPE_CHECKING

import numpy as np

from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.segmentation import Segmentation
from cutline.core.strokes import Box, Strokes
from cutline.core.windows import window_of
from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.close_up import close_up_box, strokes_within
from cutline.methods.auto.cut.detail import cut_in_detail
from cutline.methods.auto.cut.logits import margin_over_rivals, obeying_marks
from cutline.methods.auto.cut.recipe import PreparedImage
from cutline.methods.prompts import Cutter
from cutline.methods.sam.asking import Sam
from cutline.methods.sam.clues import Clues
from cutline.methods.sam.joining import contested_margins, joined_margins, outlined
from cutline.methods.sam.masks import FULL_SIDE
from cutline.methods.sam.picture import picture_of, side_for
from cutline.methods.table import find_method
from cutline.regions.sharpening import sharpened

if TYPE_CHECKING:
    from cutline.methods.sam.network import Network

# Each class is a round of questions to SAM.
_MOST_CLASSES = 100
# A close-up is encoded at this side, in about an eighth of the time of the whole image.
_CLOSE_UP_SIDE = 384
# The zoom that makes one worth while; more where SAM has already seen every pixel of the image.
_LEAST_ZOOM, _LEAST_ZOOM_WITHOUT_DETAIL = 1.5, 3.0
# SAM sees a square, and so next to nothing of a strip this many times longer than it is wide.
_STRIP = 16


def prepare(
    image: Image, *, model: str | os.PathLike[str] = "tiny", device: str = "auto"
) -> Cutter:
    find_method("cut", "sam").check_installed()
    # Imported here, so that listing the methods and their options does not import PyTorch.
    from cutline.methods.sam.loading import load_network

    network = load_network(model, device)
    if max(image.shape) >= max(_STRIP * min(image.shape), FULL_SIDE):
        default = PreparedImage(image)
        note = "SAM cannot see so long a strip, so this is the default cut; crop it to use SAM."
        return lambda strokes: Segmentation(default.cut(strokes), "classes", notes=(note,))
    view = View(image, network, FULL_SIDE)
    return lambda strokes: Segmentation(view.cut(strokes), "classes")


class View:
    """An image, or a close-up of one, made ready for both SAM and the default cut."""

    def __init__(self, image: Image, network: "Network", largest_side: int) -> None:
        self.default = PreparedImage(image)
        self.reduction = self.default.reduction
        self.side = side_for(image, largest_side)
        self.sam = Sam(network, network.encode(picture_of(image, self.side), self.side))
        self._close_up = functools.lru_cache(4)(
            lambda box: View(image.crop(*window_of(box)), network, _CLOSE_UP_SIDE)
        )

    def cut(self, strokes: Strokes) -> Array:
        """Labels at full size."""
        if len(strokes.classes) > _MOST_CLASSES:
            raise CutlineError(f"sam takes at most {_MOST_CLASSES} classes; use the method auto.")
        return cut_in_detail(self.reduction, strokes, self._coarse_cut)

    def _coarse_cut(self, strokes: Strokes) -> Array:
        """Labels without thin parts. A small object is cut again in a close-up."""
        small = self.labels(strokes)
        box = close_up_box(small, strokes, self.reduction)
        if box is None or not self._gains_from(box):
            return small
        crop = self._close_up(box)
        found = crop.labels(strokes_within(strokes, box, crop.reduction.full))
        labels = self.reduction.full.has_data * np.int32(strokes.leftover_class)
        labels[window_of(box)] = sharpened(crop.reduction, found)
        return labels

    def _gains_from(self, box: Box) -> bool:
        """Whether SAM would see things enough larger in a close-up of this box."""
        x0, y0, x1, y1 = box
        pixels = np.prod(self.reduction.full.shape)
        zoom = _CLOSE_UP_SIDE / self.side * np.sqrt(pixels / ((x1 - x0) * (y1 - y0)))
        return bool(zoom >= (_LEAST_ZOOM if pixels > self.side**2 else _LEAST_ZOOM_WITHOUT_DETAIL))

    def labels(self, strokes: Strokes) -> Array:
        """Labels at the working size."""
        marks, logits = self.default.logits(strokes)
        small, paint = self.reduction.shrink_strokes(strokes), self.default.superpixels.paint
        margins = {}
        for index, prompt in marks.prompts().items():
            class_id = int(marks.classes[index])
            default = paint(obeying_marks(margin_over_rivals(logits, index), prompt))
            mask = self.sam.mask(Clues.of(strokes, class_id, default))
            sam = default if mask is None else mask.resampled(default.shape, 0)
            margins[class_id] = joined_margins(
                sam, default, self.default.pixel_data, small, class_id
            )
        if len(margins) == 1:
            labels = self.reduction.small.has_data * np.int32(strokes.leftover_class)
        else:
            labels, margins = contested_margins(
                margins, paint(marks.classes[logits.argmax(axis=0)])
            )
        for class_id, own in margins.items():
            labels[outlined(own, self.default.pixel_data, small.fixed, class_id)] = class_id
        small.impose(labels)
        return labels
