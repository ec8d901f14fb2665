"""The pictures that go with an export: copies of plain photos, and others as seen on screen."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from PIL.ExifTags import Base
from PIL.PngImagePlugin import PngImageFile

from cutline.core.errors import CutlineError
from cutline.io.atomic import atomic_path
from cutline.io.exports.job import Content, Labelled
from cutline.io.images.photos import open_photo
from cutline.io.images.write import write_picture

_ENDINGS = {"JPEG": (".jpg", ".jpeg"), "MPO": (".jpg", ".jpeg"), "PNG": (".png",)}
_BANDS = {"L": 1, "RGB": 3}


@dataclass(frozen=True)
class Picture:
    """`is_copy`: whether any program sees in the image's own file what the user saw."""

    image: Labelled
    is_copy: bool

    @classmethod
    def of(cls, content: Content, image: Labelled, may_be_turned: bool = False) -> "Picture":
        """`may_be_turned`: whether the other program applies a JPEG's EXIF orientation."""
        bands = None if image.part else _plain_bands(image.path, may_be_turned)
        return cls(image, bands is not None and not content.restyled(bands))

    @property
    def ending(self) -> str:
        return self.image.path.suffix if self.is_copy else ".png"

    def write(self, path: Path) -> None:
        if self.is_copy:
            with atomic_path(path) as draft:
                shutil.copyfile(self.image.path, draft)
        else:
            write_picture(path, self.image.shown(), self.image.open().corner)


def redrawn_note(pictures: list[Picture]) -> list[str]:
    count = sum(not picture.is_copy for picture in pictures)
    return [f"Images saved as 8-bit PNG, as they looked on screen: {count:,}."] if count else []


def _plain_bands(path: Path, may_be_turned: bool) -> int | None:
    """1 or 3 for an opaque, 8-bit JPEG or PNG under its own ending; None for any other file."""
    try:
        with open_photo(path) as photo:
            if path.suffix.lower() not in _ENDINGS.get(photo.format or "", ()):
                return None
            # Pillow opens 16-bit colour as RGB too, and would then drop the low bytes.
            is_deep = isinstance(photo, PngImageFile) and photo.tile[0].args != photo.mode
            is_upright = photo.getexif().get(Base.Orientation, 1) == 1
            is_seen_upright = is_upright or (may_be_turned and photo.format != "PNG")
            is_plain = is_seen_upright and not (is_deep or photo.has_transparency_data)
            return _BANDS.get(photo.mode) if is_plain else None
    except CutlineError:  # a TIFF or HEIC
        return None
