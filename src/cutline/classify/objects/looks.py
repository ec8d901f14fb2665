"""How the objects of a class look, which is found from a few windows of images."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from cutline.classify.class_map import ClassMap
from cutline.classify.encoding import Conversion, sample_places
from cutline.core.image import Image
from cutline.core.windows import Window, whole
from cutline.io.documents.models import BordersRecord, ObjectsRecord
from cutline.kernels.arrays import Array
from cutline.objects import sizes
from cutline.objects.shade import Shade
from cutline.objects.splitting import Evidence
from cutline.objects.unet.borders import Borders
from cutline.objects.unet.inputs import DIAMETER

if TYPE_CHECKING:
    from cutline.classify.model import Model

# Windows of these sides are tried in turn, until they hold enough objects.
SIDES = 384, 768, 1536
_ENOUGH_OBJECTS = 25
_COLOURS_A_WINDOW = 50_000


@dataclass(frozen=True, eq=False)
class Look:
    """size: a typical diameter in pixels. `shade` takes values on the model's scale."""

    size: float
    shade: Shade
    borders: Borders | None = None

    def enlarged(self, factor: float) -> "Look":
        return replace(self, size=max(float(f"{self.size * factor:.3g}"), 1.0))

    def record(self, class_id: int) -> ObjectsRecord:
        layers = None
        if self.borders:
            # As text, float32 values are the shortest decimals that stand for them.
            hidden, output = (
                layer.astype(str).astype(float).tolist()
                for layer in (self.borders.hidden, self.borders.output)
            )
            layers = BordersRecord(hidden=hidden, output=output, peak=self.borders.peak)
        weights, ground = self.shade.weights.tolist(), self.shade.ground
        return ObjectsRecord(
            id=class_id, size=self.size, weights=weights, ground=ground, borders=layers
        )

    @classmethod
    def from_record(cls, record: ObjectsRecord) -> "Look":
        borders = None
        if layers := record.borders:
            hidden, output = (np.array(rows, np.float32) for rows in (layers.hidden, layers.output))
            borders = Borders(hidden, output, layers.peak)
        return cls(record.size, Shade(np.array(record.weights), record.ground), borders)


@dataclass(frozen=True, eq=False)
class Sample:
    """A window of an image, with the classes that a model found there."""

    image: Image
    conversion: Conversion
    found: ClassMap

    @classmethod
    def of(cls, model: "Model", image: Image, conversion: Conversion, window: Window) -> "Sample":
        return cls(image.part(window), conversion, model.classify(image, conversion, window))

    def mask(self, class_id: int) -> Array:
        return self.found.labels == class_id

    def evidence(self, class_id: int, shade: Shade) -> Evidence:
        image, conversion, classes = self.image, self.conversion, self.found.classes
        # An object grows only into the ground, so that those of two classes never overlap. Where
        # none is named, the other of two classes is the ground.
        rivals = [other for other in classes.foreground if other != class_id]
        barred = np.isin(self.found.labels, rivals) if rivals and len(classes.ids) > 2 else None
        values = shade.of(conversion.reorder(image.pixels), image.valid, conversion.gain)
        return Evidence(self.mask(class_id), values, image.valid, barred)


def shade_of(samples: Sequence[Sample], masks: Sequence[Array]) -> Shade:
    colours, inside = [], []
    for sample, mask in zip(samples, masks, strict=True):
        places = sample_places(sample.image, _COLOURS_A_WINDOW)
        colours.append(sample.conversion(sample.image.pixels[places]))
        inside.append(mask[places])
    return Shade.between(np.concatenate(colours), np.concatenate(inside))


def looks_of(
    model: "Model",
    class_ids: Sequence[int],
    samples_of: Callable[[int], list[Sample]],
    sides: Sequence[int] = SIDES,
) -> dict[int, Look]:
    """From samples of each side in turn. A class that none of them shows is left out."""
    looks: dict[int, Look] = {}
    for side in sides:
        if len(looks) == len(class_ids):
            break
        samples = samples_of(side)
        for class_id in (i for i in class_ids if i not in looks):
            masks = [sample.mask(class_id) for sample in samples]
            if (guess := sizes.typical_thickness(masks)) is None:
                continue
            objects = sum(map(np.count_nonzero, masks)) / (math.pi / 4 * guess**2)
            if objects >= _ENOUGH_OBJECTS or side == sides[-1]:
                shade = shade_of(samples, masks)
                evidence = [sample.evidence(class_id, shade) for sample in samples]
                size = sizes.typical_size(evidence, guess, not model.is_crisp)
                looks[class_id] = Look(size, shade)
    return looks


def look_in_image(
    model: "Model", class_id: int, shape: tuple[int, int], read: Callable[[Window], Image]
) -> Look:
    """For a model that has not stored it. The windows are fixed, so tiles play no part."""

    def samples_of(side: int) -> list[Sample]:
        counts = (min(math.ceil(length / SIDES[-1]), 3) for length in shape)
        middles = (
            [length * (2 * i + 1) // (2 * count) for i in range(count)]
            for length, count in zip(shape, counts, strict=True)
        )
        parts = (
            read(sizes.window_round((y, x), side, shape)) for y, x in itertools.product(*middles)
        )
        return [
            Sample.of(model, part, model.encoding.conversion(part, False), whole(part.shape))
            for part in parts
            if part.has_data.any()
        ]

    unseen = Look(DIAMETER, Shade(np.zeros(model.encoding.bands), 0.0))
    return looks_of(model, [class_id], samples_of, SIDES[1:]).get(class_id, unseen)
