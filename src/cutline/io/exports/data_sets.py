"""Put an export in its place: all of it in exchange for all of the last one, or none of it."""

import functools
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from cutline.core.errors import CutlineError
from cutline.io.atomic import check_outputs, folded
from cutline.io.exports.coco import needs_pictures, write_coco
from cutline.io.exports.job import Content, Target
from cutline.io.exports.label_images import write_label_images
from cutline.io.exports.labelme import write_labelme
from cutline.io.exports.qupath import write_qupath
from cutline.io.exports.yolo import write_yolo
from cutline.io.folders import IMAGE_ENDINGS
from cutline.io.ledger import Digests, Ledger, Record

Format = Literal["coco", "yolo", "labelme", "qupath", "png"]

_WRITERS: dict[Format, Callable[[Content, Target], list[str]]] = {
    "coco": write_coco,
    "yolo": write_yolo,
    "labelme": write_labelme,
    "qupath": write_qupath,
    "png": write_label_images,
}

# These formats number their classes in one list for the whole folder. Any file that matches would
# be read as a part of the data set, and by our numbers.
_MEMBERS = {"yolo": ("labels/**/*", "images/**/*"), "png": ("*", "objects/**/*")}
_MEMBER_ENDINGS = {"yolo": (".txt", *IMAGE_ENDINGS), "png": (".png", ".tif")}


class ExportRecord(Record):
    """`name` is the format. `images` are those that were exported from the folder `source`."""

    format: str = "cutline-export"
    source: str
    images: Digests


def write_portable(form: Format, content: Content, folder: Path) -> list[str]:
    """Write into a new, private folder whose files will be moved elsewhere."""
    return _WRITERS[form](content, Target(None, lambda names: _within(folder, names)))


def write_data_set(form: Format, content: Content, output: Path, inputs: list[Path]) -> list[str]:
    """`inputs` are all the files that were read, among them the images with nothing to export."""
    write = _WRITERS[form]
    if form == "coco" and output.suffix.lower() == ".json":
        check_outputs([output], inputs)
        if not needs_pictures(content):
            return write_coco(content, Target(None, lambda _: {}), output)
        write = functools.partial(write_coco, listing=output)
        output = output.with_name(f"{output.stem}-images")
    ledger = Ledger(output)
    record = ExportRecord(
        name=form,
        source=str(content.root),
        images={image.place: image.record.sha256 for image in content.images},
    )
    with ledger.locked("export") as drafts:
        earlier = ledger.record(ExportRecord, form)
        if earlier and not _covers(record, earlier, inputs):
            raise CutlineError(
                f"{output} holds an export of other images from {earlier.source}, which this one "
                "would remove; choose another folder."
            )

        def paths(names: list[str]) -> dict[str, Path]:
            check_outputs([output / name for name in names], inputs)
            _check_members(form, ledger.folder, ledger.claim(earlier, names))
            return _within(drafts, names)

        notes = write(content, Target(ledger.folder, paths))
        ledger.install(record, drafts)
    return notes


def _within(folder: Path, names: list[str]) -> dict[str, Path]:
    if twice := [name for name, uses in Counter(map(folded, names)).items() if uses > 1]:
        raise CutlineError(f"Two images would both be exported as {twice[0]}; rename one of them.")
    return {name: folder / name for name in names}


def _covers(record: ExportRecord, earlier: ExportRecord, inputs: list[Path]) -> bool:
    """Whether each image of the earlier export was looked at again, or has been deleted."""
    if record.source != earlier.source:  # The same images, if their folder was moved.
        return earlier.images.items() <= record.images.items()
    left_out = {Path(earlier.source, name) for name in earlier.images} - set(inputs)
    return not any(path.exists() for path in left_out)


def _check_members(form: Format, folder: Path, ours: Digests) -> None:
    for pattern in _MEMBERS.get(form, ()):
        for path in sorted(folder.glob(pattern)):
            is_member = path.suffix.lower() in _MEMBER_ENDINGS[form] and path.name[0] != "."
            if is_member and path.relative_to(folder).as_posix() not in ours:
                raise CutlineError(
                    f"{path} belongs to another data set, whose classes may be numbered "
                    "otherwise; choose another folder."
                )
