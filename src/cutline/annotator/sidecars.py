"""The files of saved work beside an image, and how they know that image again.

The work lies in IMAGE.cutline.json. Once that holds one page of a stack, each other page has a
file of its own, IMAGE.page-N.cutline.json.
"""

import contextlib
import functools
import hashlib
import os
import re
from collections import defaultdict
from pathlib import Path

from cutline.batch.inputs import Input
from cutline.core.errors import CutlineError
from cutline.io.documents.annotations import ENDING, Annotation, ImageRecord
from cutline.io.documents.schema import read_document
from cutline.io.images.raster import Page, reading
from cutline.io.ledger import file_digest

# A slide of gigabytes must open at once, so a file past this size is known by pieces of it.
_MOST_HASHED_BYTES = 128 << 20
_PIECES, _PIECE_BYTES = 256, 64 << 10
_NAME = re.compile(rf"(.+?)(?:\.page-([1-9][0-9]*))?{re.escape(ENDING)}", re.DOTALL)


def work_path(image: Path, page: Page = None) -> Path:
    first = image.with_name(image.name + ENDING)
    if not isinstance(page, int):
        return first
    own = image.with_name(f"{image.name}.page-{page}{ENDING}")
    return own if own.exists() or _page_in(first) not in (None, page) else first


def _page_in(work: Path) -> int | None:
    """None for a file that is damaged too, so that every page reports it."""
    with contextlib.suppress(OSError):
        status = work.stat()
        return _stated_page(work, (status.st_ino, status.st_size, status.st_mtime_ns))
    return None


@functools.lru_cache(256)
def _stated_page(work: Path, stamp: tuple[int, ...]) -> int | None:
    try:
        page = read_document(work, Annotation).image.page
    except CutlineError:
        return None
    return page if isinstance(page, int) else None


def owner_of(work: Path) -> tuple[Path, int | None]:
    """The image, and the page if the file's name gives one."""
    match = _NAME.fullmatch(work.name)
    assert match
    return work.with_name(match[1]), int(match[2]) if match[2] else None


def is_work(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def works_in(folder: Path) -> dict[Path, list[int | None]]:
    """For each image that has work, the page to ask `work_path` for to get each of its files."""
    found = defaultdict(list)
    with contextlib.suppress(OSError):
        for name in filter(is_work, os.listdir(folder)):  # noqa: PTH208
            image, page = owner_of(folder / name)
            found[image].append(page)
    return {image: sorted(pages, key=lambda page: page or 0) for image, pages in found.items()}


def is_sampled(image: Path) -> bool:
    with reading(image):
        return image.stat().st_size > _MOST_HASHED_BYTES


def image_digest(given: Input) -> str:
    with reading(given.path):
        return _digest(given.path, given.stamp(), is_sampled(given.path))


@functools.lru_cache(4096)
def _digest(path: Path, stamp: tuple[int, ...], sampled: bool) -> str:
    if not sampled:
        return file_digest(path)
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for piece in range(_PIECES):
            file.seek(max(size - _PIECE_BYTES, 0) * piece // (_PIECES - 1))
            digest.update(file.read(_PIECE_BYTES))
    return digest.hexdigest()


def up_to_date(record: ImageRecord, image: Path) -> ImageRecord:
    """Before version 3, a large file too was known by all its bytes."""
    with contextlib.suppress(CutlineError, OSError):
        given = Input(image)
        is_old = not record.sampled and is_sampled(image)
        if is_old and record.sha256 == _digest(image, given.stamp(), False):
            return record.model_copy(update={"sha256": image_digest(given), "sampled": True})
    return record
