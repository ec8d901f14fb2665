"""What every reader of a data set gives: an entry for each image, to be read in its turn."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ConfigDict

from cutline.core.errors import CutlineError
from cutline.core.patch import Patch
from cutline.core.placement import Georeference
from cutline.core.spans import Spans
from cutline.io.documents.annotations import MaskRecord
from cutline.io.documents.schema import Strict

MAX_TEXT_BYTES = 2 << 30
_LONGEST_NAME = 200
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]+")
BACKGROUND_NAME = re.compile(r"_*(background|bg|unlabell?ed|void|ignored?|no.?data)_*", re.I)


class Foreign(Strict):
    """A part of another tool's JSON, of which we read only some keys."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)


@dataclass(frozen=True)
class Frame:
    """The upright image that an entry is read for.

    shrink: how many full-size pixels one of its pyramid level spans, as (x, y).
    page, plane: its page, from 1, and that page's place along z and time, from 0.
    """

    shape: tuple[int, int]
    shrink: tuple[float, float] = (1.0, 1.0)
    page: int | None = None
    plane: tuple[int, int] = (0, 0)
    place: Georeference | None = None


@dataclass(frozen=True)
class NamedClass:
    """`id` is the number that would keep the data set's own in an export."""

    name: str
    id: int | None = None
    colour: str | None = None

    @classmethod
    def of(
        cls, name: object, class_id: int | None = None, colour: str | None = None
    ) -> "NamedClass | None":
        """The class of a name from a file; None if it has no name and no number."""
        text = "" if name is None else str(name).encode(errors="replace").decode()
        # Names that look alike should be one class.
        text = unicodedata.normalize("NFC", _CONTROLS.sub(" ", text)).strip()
        if not text and class_id is None:
            return None
        return cls(text[:_LONGEST_NAME] or f"class {class_id}", class_id, colour)


@dataclass(frozen=True)
class Found:
    """One object. `kind` is None if it has no class; the mask of a box is its rectangle."""

    kind: NamedClass | None
    mask: MaskRecord
    is_box: bool = False


@dataclass
class Contents:
    """An image's objects. `remarks` count things under a phrase, and `left_out` those lost."""

    objects: list[Found] = field(default_factory=list)
    remarks: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)

    def add(self, kind: NamedClass | None, mask: Patch | Spans, is_box: bool = False) -> None:
        if (record := MaskRecord.of(mask)).area:
            self.objects.append(Found(kind, record, is_box))
        else:
            self.left_out["shapes that cover no pixel of their image"] += 1


@dataclass(frozen=True)
class Entry:
    """What a data set says of one image.

    path: the file that says it.
    names: what the image may be called, with or without an ending; the likeliest comes first.
    folders: the folders that the data set puts it in, outermost first.
    own_file: whether the file is about this image alone, and so could have any name.
    on_map: whether it may lie on a map, and so belong to every image that it covers.
    """

    path: Path
    names: tuple[str, ...]
    folders: tuple[str, ...]
    read: Callable[[Frame], Contents]
    own_file: bool = True
    on_map: bool = False


@dataclass
class DataSet:
    """What was found of a data set before any of its entries is read.

    classes: those that it lists, whether or not they are used.
    masks: its image files that are labels, and so no images to annotate.
    guessed_ids: "classes" or "objects", if the values of its masks could be either.
    title, unread: the name of its format, and of any others that lie beside it.
    is_one_file: whether the user named a file, and not a folder.
    """

    entries: list[Entry] = field(default_factory=list)
    classes: list[NamedClass] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    masks: set[Path] = field(default_factory=set)
    guessed_ids: str | None = None
    title: str = ""
    is_one_file: bool = False
    unread: list[str] = field(default_factory=list)


def check_size(height: int | None, width: int | None, shape: tuple[int, int]) -> None:
    """Refuse annotations that were made for an image of another size, if they state one."""
    if not height or not width or (height, width) == shape:
        return
    turned = (width, height) == shape
    cause = "it was made before the photo was turned" if turned else "they may not go together"
    raise CutlineError(
        f"It is for {width}×{height} pixels but the image has {shape[1]}×{shape[0]}, so {cause}."
    )


def file_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise CutlineError(f"It is larger than {MAX_TEXT_BYTES >> 30} GB; split the data set.")
    return path.read_bytes()


def file_text(path: Path) -> str:
    try:
        return file_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CutlineError("It is not UTF-8 text; save it as that.") from None
