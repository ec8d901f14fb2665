"""Gather a folder's saved work, and hand it to the writer of another tool's format."""

import contextlib
import functools
from collections import defaultdict
from pathlib import Path

from cutline.annotator import classes, sidecars, store
from cutline.annotator.cutting import masks
from cutline.annotator.folder import Folder
from cutline.annotator.images import display
from cutline.annotator.images.opened import Opened
from cutline.annotator.reports import Progress, Report, counted, shortened, unseen
from cutline.batch.inputs import Input
from cutline.batch.naming import distinct_names
from cutline.core.errors import CutlineError
from cutline.core.image import MAX_PIXELS
from cutline.io import exports
from cutline.io.documents.annotations import CLASSES_NAME, Annotation, DisplayRecord
from cutline.io.documents.schema import read_document
from cutline.io.exports import Content, Format, Labelled, Thing
from cutline.kernels.arrays import Array

# For each number of bands, the display that shows an 8-bit file as any viewer does.
_PLAIN_DISPLAYS = {
    1: DisplayRecord(bands=(0, 0, 0), stretch=0),
    3: DisplayRecord(bands=(0, 1, 2), stretch=0),
}
_WITH_PICTURES = ("yolo", "labelme")


def export(
    folder: Folder,
    form: Format,
    output: Path,
    polygons: bool = False,
    portable: bool = False,
    exact: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Write every image that has objects or is marked done, and list those that cannot be.

    `portable` output goes into a new, private folder, and names no path outside itself.
    """
    report, progress = Report(), progress or unseen
    worked = _saved_work(folder, report, progress)
    for given, annotation in list(worked.items()):
        if form in _WITH_PICTURES and annotation.image.width * annotation.image.height > MAX_PIXELS:
            del worked[given]
            report.problems.append(
                f"Skipped {given.path}. It is too large for the one picture that {form} needs; "
                "export it as qupath, coco or png."
            )
    orphans = _orphans(folder)
    if not worked:
        causes = [shortened(cause, folder.root) for cause in (*report.problems, *orphans)]
        raise store.NothingSavedError(
            f"Nothing could be exported. {causes[0]}"
            if causes
            else f"{folder.root} holds no saved objects; draw some with `cutline annotate`."
        )
    content = _content(folder, worked, polygons, exact, progress)
    if portable:
        notes = exports.write_portable(form, content, output)
    else:
        read = [
            path for given in folder.inputs for path in (given.path, sidecars.work_path(given.path))
        ]
        notes = exports.write_data_set(form, content, output, [folder.root / CLASSES_NAME, *read])
    count = sum(len(image.things) for image in content.images)
    objects = [thing for annotation in worked.values() for thing in annotation.objects]
    images = len({given.path for given in worked})
    report.notes.append(f"Exported {counted(count, 'object')} on {counted(images, 'image')}.")
    report.count("Objects left out because they have no pixels", len(objects) - count)
    report.count("Objects that are still plain boxes", sum(map(masks.is_plain_box, objects)))
    report.notes += [*notes, *orphans]
    return report.within(folder.root)


def _saved_work(folder: Folder, report: Report, progress: Progress) -> dict[Input, Annotation]:
    """Each image at the page and level that were annotated, with its masks up to date."""
    classes.read(folder.root)  # If the list is damaged, so is every image's work.
    worked, inputs = {}, folder.worked()
    for given in progress(inputs, "Reading", len(inputs)):
        try:
            found = store.load(given.path, folder.root, given.page).annotation
            # Work whose image has gone since the folder was opened is listed as an orphan.
            if found and (found.objects or found.done) and given.path.exists():
                given = store.as_annotated(given, found.image)
                objects = masks.settled(found.objects, Opened(given))
                worked[given] = found.model_copy(update={"objects": objects})
        except CutlineError as error:
            report.problems.append(f"Skipped {given.path}. {error}")
    return worked


def _orphans(folder: Folder) -> list[str]:
    """A sentence for each file of work whose image is gone, with its new name if it has one."""
    orphans, digests = folder.orphans(), {}
    for given in folder.inputs if orphans else []:
        if not sidecars.work_path(given.path).exists():
            with contextlib.suppress(CutlineError):
                digests[sidecars.image_digest(given)] = given.path
    sentences = []
    for path in orphans:
        sentence = f"The work on {sidecars.owner_of(path)[0]} was left out: that image is gone"
        with contextlib.suppress(CutlineError):
            if renamed := digests.get(read_document(path, Annotation).image.sha256):
                sentence += f", and seems to be {renamed} now; open that in the annotator"
        sentences.append(f"{sentence}.")
    return sentences


def _content(
    folder: Folder, worked: dict[Input, Annotation], polygons: bool, exact: bool, progress: Progress
) -> Content:
    kinds = store.classes(folder.root, [k for each in worked.values() for k in each.classes])
    by_name, stems = {kind.name: kind for kind in kinds}, _stems(folder)
    images = []
    for given, annotation in worked.items():
        own = {kind.key: by_name[kind.name] for kind in annotation.classes}
        things = [Thing(own[t.kind], t.mask) for t in annotation.objects if any(t.mask.runs[1::2])]
        place = given.path.relative_to(folder.root)
        name = place.with_name(stems[given.path]).as_posix()
        shown = functools.partial(_shown, given, folder.root)
        images.append(
            Labelled(
                given.path, place.as_posix(), name, annotation.image, things, given.open, shown
            )
        )
    displays = classes.read(folder.root).choices.displays
    return Content(
        folder.root,
        images,
        kinds,
        polygons,
        exact,
        restyled=lambda bands: displays.get(f"{bands} uint8") not in (None, _PLAIN_DISPLAYS[bands]),
        counted=lambda items: progress(items, "Writing", len(items)),
    )


def _shown(given: Input, root: Path) -> Array:
    return display.shown(Opened(given), root)


def _stems(folder: Folder) -> dict[Path, str]:
    """A stem for each image that no other in its own sub-folder has."""
    siblings = defaultdict(list)
    for given in folder.inputs:
        siblings[given.path.parent].append(given.path)
    return {
        path: stem
        for paths in siblings.values()
        for path, stem in zip(paths, distinct_names(paths), strict=True)
    }
