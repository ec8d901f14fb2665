"""Find the outlines in the boxes of a detection data set."""

from collections.abc import Sequence

from cutline.annotator.cutting import masks
from cutline.annotator.images.opened import Opened
from cutline.io.documents.annotations import ObjectRecord, StrokeRecord

# A data set's box is tight, so a cut that spans less of it than this has missed a part.
_LEAST_SPAN = 0.75
# If a second cut spans no more than the first by this, the box was loose and the first was right.
_LEAST_GAIN = 0.1


def cut_boxes(boxes: Sequence[ObjectRecord], opened: Opened, method: str) -> list[ObjectRecord]:
    """Each object with the mask that its box gives. One in which nothing is found stays a box."""
    return [_cut(thing, opened, method) or thing for thing in boxes]


def _cut(box: ObjectRecord, opened: Opened, method: str) -> ObjectRecord | None:
    def attempt(prompts: list[StrokeRecord]) -> tuple[ObjectRecord, float]:
        thing = box.model_copy(update={"method": method, "prompts": prompts})
        thing.mask, _ = masks.mask_of(thing, opened)
        inside = thing.mask.patch().mask
        span = inside.any(axis=0).sum() * inside.any(axis=1).sum() / sum(box.mask.runs)
        return thing, float(span)

    first, span = attempt([])
    if span < _LEAST_SPAN:
        # The strokes are saved with the object, so that the user sees them and can rub them out.
        second, second_span = attempt(_cross(*box.mask.box))
        if second_span > span + _LEAST_GAIN:
            return second
    return first if span else None


def _cross(x: int, y: int, width: int, height: int) -> list[StrokeRecord]:
    """Two strokes through the middle of a box, each half as long as it."""
    return [
        StrokeRecord(
            tool="object",
            radius=1,
            points=[(x + across * width, y + down * height) for across, down in ends],
        )
        for ends in (((0.25, 0.5), (0.75, 0.5)), ((0.5, 0.25), (0.5, 0.75)))
    ]
