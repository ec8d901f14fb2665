"""The layout of the annotator's files: one beside each image, and one list of classes a folder."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from cutline.core.image import MAX_PIXELS
from cutline.core.patch import Patch, run_ends
from cutline.core.spans import NO_SPANS, Spans, check_patch_size, counted_from, odd_ones
from cutline.io.documents.schema import Strict, checked
from cutline.io.images.raster import MAX_TILED_PIXELS

ENDING = ".cutline.json"
CLASSES_NAME = "cutline-classes.json"
MAX_OBJECTS = 65_535
MAX_CLASS_ID = 65_535
# The tools that set pixels themselves, where the others guide a method.
EXACT_TOOLS = ("paint", "unpaint", "add", "remove", "polygon", "unpolygon")

Size = Annotated[int, Field(ge=0, le=MAX_PIXELS)]
Coordinate = Annotated[float, Field(ge=-MAX_PIXELS, le=MAX_PIXELS)]
Key = Annotated[str, Field(min_length=1, max_length=64)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
Radius = Annotated[float, Field(ge=0.5, le=2000)]
Points = Annotated[list[tuple[Coordinate, Coordinate]], Field(min_length=1, max_length=50_000)]


class MaskRecord(Strict):
    """`box` is (x, y, width, height). `runs` go along its rows, and start with pixels outside."""

    box: tuple[Size, Size, Size, Size] = (0, 0, 0, 0)
    runs: list[Annotated[int, Field(ge=0, le=MAX_TILED_PIXELS)]] = Field(default_factory=list)

    @model_validator(mode="after")
    def _runs_fill_the_box(self) -> Self:
        if not sum(self.runs) == self.box[2] * self.box[3] <= MAX_TILED_PIXELS:
            raise ValueError("the runs do not fill the box")
        return self

    @classmethod
    def of(cls, mask: Patch | Spans) -> "MaskRecord":
        x, y, width, height = mask.box
        if isinstance(mask, Patch):
            ends = run_ends(mask.mask.ravel())
        else:
            rows, *columns = mask.rows
            # A stretch that ends one row and one that starts the next are the same run.
            ends = odd_ones((rows - y) * width + np.array(columns) - x)
        return cls(box=mask.box, runs=np.diff(ends, prepend=0, append=width * height).tolist())

    @property
    def area(self) -> int:
        return sum(self.runs[1::2])

    def spans(self) -> Spans:
        if not self.area:
            return NO_SPANS
        x, y, width, _ = self.box
        starts, stops = np.cumsum(self.runs[: len(self.runs) // 2 * 2]).reshape(-1, 2).T
        counts = -(-stops // width) - starts // width
        rows = counted_from(starts // width, counts)
        columns = (np.repeat([starts, stops], counts, axis=1) - rows * width).clip(0, width)
        return Spans.toggled_at(rows + y, columns + x)

    def patch(self) -> Patch:
        x, y, width, height = self.box
        check_patch_size(width, height)
        inside = np.repeat(np.arange(len(self.runs)) % 2 == 1, np.array(self.runs, int))
        return Patch(x, y, inside.reshape(height, width))


class StrokeRecord(Strict):
    """All pixels whose centres lie within `radius` of the line through the (x, y) points.

    At each pixel, "erase" takes off exact paint if there is any, and otherwise the strokes.
    """

    tool: Literal["object", "background", "paint", "unpaint", "erase"]
    radius: Radius
    points: Points


class AreaRecord(Strict):
    tool: Literal["add", "remove"]
    area: MaskRecord


class PolygonRecord(Strict):
    """All pixels whose centres lie inside the ring of (x, y) corners, by the even-odd rule."""

    tool: Literal["polygon", "unpolygon"]
    points: Points


Prompt = Annotated[StrokeRecord | AreaRecord | PolygonRecord, Field(discriminator="tool")]


class TeachingRecord(Strict):
    """A stroke that teaches `learn` and belongs to no object. With no `kind` it is background."""

    tool: Literal["teach", "erase"]
    kind: Key | None = None
    radius: Radius
    points: Points


class ObjectRecord(Strict):
    """`mask` is the accepted result; it is `pending` while it lags behind the prompts.

    `imported` is a mask from elsewhere that the prompts correct. `window` is the left, top, right
    and bottom of the part of a large image that the method sees.
    """

    id: Annotated[int, Field(ge=1, le=2**31)]
    kind: Key
    method: Key = "auto"
    box: tuple[Coordinate, Coordinate, Coordinate, Coordinate] | None = None
    window: tuple[Size, Size, Size, Size] | None = None
    prompts: Annotated[list[Prompt], Field(max_length=20_000)] = Field(default_factory=list)
    imported: MaskRecord | None = None
    mask: MaskRecord = MaskRecord()
    pending: bool = False

    def fits(self, width: int, height: int) -> bool:
        areas = (prompt.area for prompt in self.prompts if isinstance(prompt, AreaRecord))
        boxes = (mask.box for mask in (self.mask, self.imported, *areas) if mask)
        return all(x + w <= width and y + h <= height for x, y, w, h in boxes)


class KindRecord(Strict):
    """A class. Objects name it by `key`, so that it can be renamed.

    `id` is its number in exports, which no other class of its list ever gets; 0 is none yet.
    """

    key: Key
    name: Name
    colour: Colour
    id: Annotated[int, Field(ge=0, le=MAX_CLASS_ID)] = 0

    @property
    def rgb(self) -> list[int]:
        return list(bytes.fromhex(self.colour[1:]))


class RetiredRecord(Strict):
    """A class that was merged `into` another or, with None, removed along with its objects.

    The objects stay in their files as they were, so that the class can be brought back.
    """

    kind: KindRecord
    into: Key | None = None


class DisplayRecord(Strict):
    """The bands shown as red, green and blue, and the percentage clipped at each end."""

    bands: tuple[Size, Size, Size]
    stretch: Annotated[float, Field(ge=0, le=40)]


class Choices(Strict):
    """What the user chose for the whole folder.

    `left_out`, `background` and `counted` are keys of classes, or "" for the Background tool's own
    class. `displays` has an entry for each kind of image, under a name such as "5 uint16".
    """

    left_out: str | None = None
    background: str = ""
    counted: Key | None = None
    objects_teach: bool = True
    displays: dict[Key, DisplayRecord] = Field(default_factory=dict)


class _ClassListV1(Strict):
    format: str
    version: Literal[1]
    classes: Annotated[list[KindRecord], Field(min_length=1, max_length=10_000)]


class ClassList(Strict):
    """The classes of a folder, and of the sub-folders in `folders`.

    Keys have a meaning only within one list, so each annotation names its list by `identity`.
    """

    format: Literal["cutline-classes"] = "cutline-classes"
    version: Literal[2] = 2
    identity: str = ""
    classes: Annotated[list[KindRecord], Field(max_length=10_000)]
    retired: list[RetiredRecord] = Field(default_factory=list)
    folders: list[str] = Field(default_factory=list)
    choices: Choices = Field(default_factory=Choices)

    @classmethod
    def upgraded(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Version 1 numbered its classes by their places, and took those of one name for one."""
        if fields.get("version") != 1:
            return fields
        named: dict[str, KindRecord] = {}
        retired = []
        for kind in {kind.key: kind for kind in checked(_ClassListV1, fields).classes}.values():
            if kind.name in named:
                retired.append(RetiredRecord(kind=kind, into=named[kind.name].key))
            else:
                named[kind.name] = kind.model_copy(update={"id": len(named) + 1})
        return {"classes": list(named.values()), "retired": retired}

    @model_validator(mode="after")
    def _classes_are_distinct(self) -> Self:
        keys = [kind.key for kind in self.every_kind]
        ids, names = ({getattr(kind, part) for kind in self.classes} for part in ("id", "name"))
        if len(set(keys)) < len(keys) or min(len(ids - {0}), len(names)) < len(self.classes):
            raise ValueError("each class needs a key, an id and a name of its own")
        if any(gone.into not in (None, *keys) for gone in self.retired):
            raise ValueError("a class is merged into one that is not listed")
        return self

    @property
    def every_kind(self) -> list[KindRecord]:
        return [*self.classes, *(gone.kind for gone in self.retired)]

    def current(self) -> dict[str, KindRecord]:
        """For each key, the class that it stands for now. Removed classes have no entry."""
        found = {kind.key: kind for kind in self.classes}
        # A class is merged into one that is in use then, and so is retired later, if at all.
        for gone in reversed(self.retired):
            if gone.into in found:
                found[gone.kind.key] = found[gone.into]
        return found


class ImageRecord(Strict):
    """The upright size, the SHA-256 of the file or of `sampled` pieces, and how it was read."""

    width: Size
    height: Size
    sha256: Key
    sampled: bool = False
    page: int | Literal["all"] | None = None
    level: Size = 0


class Annotation(Strict):
    """`classes` repeats those in use, so that the file is whole in any folder.

    `class_list` is the identity of their list, or "" for the list in the image's own folder.
    """

    format: Literal["cutline-annotation"] = "cutline-annotation"
    version: Literal[3] = 3
    image: ImageRecord
    done: bool = False
    class_list: str = ""
    classes: list[KindRecord] = Field(default_factory=list)
    sample: list[StrokeRecord] = Field(default_factory=list)
    teaching: Annotated[list[TeachingRecord], Field(max_length=20_000)] = Field(
        default_factory=list
    )
    objects: Annotated[list[ObjectRecord], Field(max_length=MAX_OBJECTS)] = Field(
        default_factory=list
    )

    @classmethod
    def upgraded(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Version 1's eraser took off paint and strokes at once, which takes two passes now.

        Version 2 lacks only what large images need.
        """
        if fields.get("version") == 2:
            return fields | {"version": 3}
        if fields.get("version") != 1:
            return fields
        annotation = checked(cls, fields | {"version": 3})
        for thing in annotation.objects:
            prompts, painted = [], False
            for prompt in thing.prompts:
                painted |= prompt.tool in EXACT_TOOLS
                prompts += [prompt] * (2 if painted and prompt.tool == "erase" else 1)
            thing.prompts = prompts
        return dict(annotation)

    @model_validator(mode="after")
    def _objects_are_sound(self) -> Self:
        keys, image = {kind.key for kind in self.classes}, self.image
        if image.width * image.height > MAX_TILED_PIXELS:
            raise ValueError("the image is too large")
        if len({thing.id for thing in self.objects}) < len(self.objects):
            raise ValueError("two objects share an id")
        for thing in self.objects:
            if thing.kind not in keys or not thing.fits(image.width, image.height):
                raise ValueError(f"object {thing.id} has no class or lies outside the image")
        if any(stroke.kind not in keys for stroke in self.teaching if stroke.kind):
            raise ValueError("a teaching stroke has no class")
        return self
