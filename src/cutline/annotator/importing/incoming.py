"""A data set on its way into a folder: its images, their objects, and the classes of those."""

from collections.abc import Sequence
from pathlib import Path

from cutline.annotator import classes
from cutline.annotator.folder import Folder
from cutline.annotator.images.opened import Opened
from cutline.annotator.importing.tally import Tally
from cutline.annotator.reports import Report, shortened, some_of
from cutline.batch.inputs import Input
from cutline.core.errors import CutlineError
from cutline.io.documents.annotations import MAX_OBJECTS, ObjectRecord
from cutline.io.exports.qupath import plane_of
from cutline.io.images.raster import Page, reading
from cutline.io.imports.data_sets import Options, read_data_set
from cutline.io.imports.entries import Contents, DataSet, Found, Frame, NamedClass
from cutline.io.imports.matching import Match, Matches, match_entries
from cutline.io.imports.overlaps import Known


class Incoming:
    """With `only`, the folder's other images serve just to tell namesakes apart."""

    def __init__(
        self, folder: Folder, source: Path, options: Options, only: Input | None = None
    ) -> None:
        self.root, self.tally = folder.root, Tally()
        # Files are named by their paths within these.
        self.homes = folder.root, source.parent
        self._is_whole = folder.whole and only is None
        self._keys: dict[NamedClass | None, str] = {}
        images = [given.path for given in folder.inputs]
        try:
            self.data_set = read_data_set(source, images, options)
            images = [path for path in images if path not in self.data_set.masks]
            self.matches = _matches(self.data_set, self.root, images, only.path if only else None)
            self._check_any(source, [only.path] if only else images)
        except CutlineError as error:
            raise CutlineError(shortened(error, *self.homes)) from error

    def _check_any(self, source: Path, images: Sequence[Path]) -> None:
        if self.matches.found:
            return
        if problems := self.matches.problems or self.data_set.problems:
            raise CutlineError(problems[0])
        example = f"such as {images[0]}" if images else "of which there is none"
        raise CutlineError(
            f"{source} is about images such as {self.data_set.entries[0].names[0]}, and not about "
            f"those to annotate, {example}; check that they go together."
        )

    def read(self, opened: Opened, old: Sequence[ObjectRecord]) -> list[Found]:
        """The image's objects in the data set, but for those that are among `old`."""
        frame, known, whole, doubles = _frame(opened), Known(old), Contents(), 0
        if self.matches.by_position and frame.place is None:
            return []
        for match in self._about(opened.given):
            with reading(match.entry.path):
                contents = match.entry.read(frame)
            fresh = [thing for thing in contents.objects if not known.holds(thing)]
            doubles += len(contents.objects) - len(fresh)
            # Two files of a data set may repeat an object, as COCO's instances and keypoints do.
            known.add(fresh)
            whole.objects += fresh
            whole.remarks += contents.remarks
            whole.left_out += contents.left_out
        if len(whole.objects) + len(old) > MAX_OBJECTS:
            raise CutlineError(f"It would have more than {MAX_OBJECTS:,} objects.")
        if whole.left_out and not (whole.objects or doubles):
            if self.matches.by_position:
                return []
            # It must not pass for an image that was found to be empty.
            raise CutlineError(f"For it, {match.entry.path} has only {next(iter(whole.left_out))}.")
        self.tally.doubles += doubles
        self.tally.remarks += whole.remarks
        self.tally.remarks.update({f"Left out {what}": n for what, n in whole.left_out.items()})
        return whole.objects

    def parts_of(self, path: Path) -> list[tuple[Page, int] | None]:
        """The pages and pyramid levels that the entries' names give, or None for the file."""
        return list(dict.fromkeys(match.part for match in self.matches.found[path]))

    def _about(self, given: Input) -> list[Match]:
        matches = self.matches.found[given.path]
        if len(self.parts_of(given.path)) > 1:
            matches = [match for match in matches if match.part and match.part[0] == given.page]
        if not matches:
            raise CutlineError("The data set is about other pages of it.")
        return matches

    def records(self, found: Sequence[Found], first_id: int) -> list[ObjectRecord]:
        """The objects to save. Classes that are new to the folder join its list."""
        self._list_classes([thing.kind for thing in found])
        records = []
        for number, thing in enumerate(found, first_id):
            x, y, width, height = thing.mask.box
            records.append(
                ObjectRecord(
                    id=number,
                    kind=self._keys[thing.kind],
                    box=(x, y, x + width, y + height) if thing.is_box else None,
                    imported=None if thing.is_box else thing.mask,
                    mask=thing.mask,
                )
            )
        return records

    def _list_classes(self, used: list[NamedClass | None]) -> None:
        # The data set's whole list comes at once, so that each class can keep its number.
        wanted = dict.fromkeys([*self.data_set.classes, *used] if used else [])
        if not (new := [kind for kind in wanted if kind not in self._keys]):
            return
        listed = classes.read(self.root).classes
        is_only = len(listed) == 1 and not self._keys
        nameless = classes.Wanted(listed[0].name if is_only else classes.FIRST_CLASS.name)
        asked = [classes.Wanted(k.name, k.id, k.colour) if k else nameless for k in new]
        for kind, record in zip(new, classes.ensure(self.root, asked), strict=True):
            self._keys[kind] = record.key
            if kind and kind.id not in (None, record.id):
                self.tally.remarks["Classes whose numbers here differ from the data set's"] += 1

    def report(self, cut_boxes: bool) -> Report:
        tally, data_set = self.tally, self.data_set
        report = tally.report(data_set.title, cut_boxes)
        report.masks = data_set.masks
        report.problems[:0] = [*data_set.problems, *self.matches.problems]
        if self.matches.by_position and not (tally.images or tally.kept or tally.doubles):
            report.problems.append(
                f"{data_set.entries[0].path} has no image's name, and lies on none of them."
            )
        if tally.images:
            report.notes += data_set.notes
            report.open_choices.update(["ids"] if data_set.guessed_ids else [])
        if data_set.unread:
            report.notes.append(f"Also found, and not read: {' and '.join(data_set.unread)}.")
            report.open_choices.add("format")
        if self._is_whole and (unmatched := self.matches.unmatched):
            names = [str(entry.path) if entry.own_file else entry.names[0] for entry in unmatched]
            report.notes.append(f"No image was found for {some_of(names)}.")
        return report.within(*self.homes)


def _frame(opened: Opened) -> Frame:
    given, source = opened.given, opened.source
    return Frame(
        source.shape,
        source.shrink if given.pyramid_level else (1.0, 1.0),
        given.page if isinstance(given.page, int) else None,
        plane_of(given.path, given.page),
        source.corner.georeference,
    )


def _matches(data_set: DataSet, root: Path, images: list[Path], only: Path | None) -> Matches:
    """A lone file goes to a lone image whatever their names, and a map to all that it may cover."""
    entries, targets = data_set.entries, [only] if only else images
    matches = match_entries(entries, root, images)
    if len(entries) == 1 and entries[0].own_file:
        if len(targets) == 1 and data_set.is_one_file:
            return Matches({targets[0]: matches.found.get(targets[0], [Match(entries[0])])})
        if entries[0].on_map and matches.unmatched:
            return Matches({path: [Match(entries[0])] for path in targets}, by_position=True)
    if only:
        matches.found = {path: found for path, found in matches.found.items() if path == only}
    return matches
