"""Save another tool's annotations as the annotator's work, beside the images they are about."""

import contextlib
from pathlib import Path

from cutline.annotator import store
from cutline.annotator.folder import Folder
from cutline.annotator.images.opened import Opened
from cutline.annotator.importing import saving
from cutline.annotator.importing.cutting import with_cuts
from cutline.annotator.importing.incoming import Incoming
from cutline.annotator.reports import Progress, Report, shortened, unseen
from cutline.core.errors import CutlineError
from cutline.io.documents.annotations import ObjectRecord
from cutline.io.imports.data_sets import Options, unpacked
from cutline.methods.table import find_method

_NO_OPTIONS = Options()


def import_data_set(
    folder: Folder,
    source: Path,
    *,
    cut_boxes: bool = False,
    method: str = "auto",
    add: bool = False,
    replace: bool = False,
    options: Options = _NO_OPTIONS,
    progress: Progress | None = None,
) -> Report:
    """Import a file, a folder or a zip. Each image is saved in its turn, so a second run resumes.

    An image that has work keeps it as it is. With `add`, it also gets the objects that it lacks;
    with `replace`, its work is set aside under another name if the data set's objects differ.
    `cut_boxes` finds the outline in each box by `method`, in those of earlier imports too.
    """
    if add and replace:
        raise CutlineError("Saved work can be added to or replaced, but not both; choose one.")
    find_method("cut", method)
    policy = saving.Policy(add, replace, method if cut_boxes else None)
    with unpacked(source) as path:
        incoming = Incoming(folder, path, options)
        inputs = [given for given in folder.inputs if given.path in incoming.matches.found]
        pages = [page for given in inputs for page in saving.pages_of(incoming, given)]
        arrivals = (saving.plan(incoming, *page, policy) for page in pages)
        label = "Cutting" if cut_boxes else "Importing"
        with contextlib.closing(with_cuts(arrivals, len(pages), policy.method)) as finished:
            for arrival, cut in (progress or unseen)(finished, label, len(pages)):
                if arrival:
                    saving.save(incoming, arrival, cut)
        return incoming.report(cut_boxes)


def objects_for(folder: Folder, opened: Opened, source: Path) -> tuple[list[ObjectRecord], Report]:
    """The objects that `source` holds for one image, and that it lacks. Only classes are saved."""
    with unpacked(source) as path:
        incoming = Incoming(folder, path, _NO_OPTIONS, only=opened.given)
        try:
            work = store.load(opened.given.path, folder.root, opened.given.page).annotation
            found = incoming.read(opened, work.objects if work else [])
        except CutlineError as error:
            raise CutlineError(shortened(error, *incoming.homes)) from error
        incoming.tally.images, incoming.tally.objects = 1, len(found)
        return incoming.records(found, first_id=1), incoming.report(cut_boxes=False)
