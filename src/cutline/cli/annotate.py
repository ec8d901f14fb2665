"""`cutline annotate`, `cutline import` and `cutline export`."""

import dataclasses
import enum
import shutil
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from cutline.batch import compiling
from cutline.cli import options
from cutline.cli.progress import progress_bars
from cutline.core.errors import CutlineError
from cutline.io.atomic import atomic_path

if TYPE_CHECKING:
    from cutline.annotator.folder import Folder
    from cutline.annotator.reports import Report

Format = enum.StrEnum("Format", ["coco", "yolo", "labelme", "qupath", "png"])
SourceFormat = enum.StrEnum("SourceFormat", ["coco", "yolo", "labelme", "geojson", "masks"])
Ids = enum.StrEnum("Ids", ["classes", "objects"])

# The annotator's page shows the same reports, so they leave it to us to name the options.
_ADVICE = {
    "add": "To change images that have work, import with --add or --replace.",
    "cut": "To find the outlines in the boxes, import with --cut-boxes.",
    "ids": "If that is wrong, import with --replace and --ids classes or --ids objects.",
    "format": "To read another of the formats, import with --format.",
}


def annotate(
    images: Annotated[
        Path | None, typer.Argument(metavar="[IMAGE|DIR]", help="[default: the demo photo]")
    ] = None,
    masks: Annotated[
        Path | None,
        typer.Option(help="Start from this mask, or this folder of masks named as the images."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the default browser.")] = True,
    page: options.PageChoice = None,
    bands: options.Bands = None,
    pyramid_level: options.PyramidLevel = 0,
) -> None:
    """Draw objects in the browser. Work is saved beside the images as you go."""
    from cutline.annotator.images.opened import check_readable
    from cutline.annotator.importing import import_data_set
    from cutline.annotator.server import serve

    folder = _folder(images or _demo_photo(), options.reading_options(page, bands, pyramid_level))
    if len(folder.inputs) == 1 and not folder.whole:
        # A lone image that cannot be read is better refused here than in the page.
        check_readable(folder.inputs[0])
    if masks is not None:
        with progress_bars() as bar:
            report = import_data_set(folder, masks, progress=bar)
        _tell(report)
        inputs = [given for given in folder.inputs if given.path not in report.masks]
        folder = dataclasses.replace(folder, inputs=inputs)

    def announce(address: str) -> None:
        typer.echo(f"Annotating at {address}\nWork is saved in {folder.root}. Stop with Ctrl-C.")
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with compiling.in_background("cut", compiling.LARGE, "learn", "apply", "objects", "segment"):
        serve(folder, port, announce)


def import_(
    images: Annotated[Path, typer.Argument(metavar="DIR|IMAGE", help="The images to annotate.")],
    source: Annotated[
        Path, typer.Option("--from", help="Their annotations: a file, a folder or a zip.")
    ],
    cut_boxes: Annotated[
        bool, typer.Option("--cut-boxes", help="Find the object's outline in each box.")
    ] = False,
    method: Annotated[str, options.method_option("cut")] = "auto",
    add: Annotated[
        bool, typer.Option("--add", help="Give images that have work the objects that they lack.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Set an image's work aside, and take the data set's.")
    ] = False,
    form: Annotated[
        SourceFormat | None, typer.Option("--format", help="[default: found from the files]")
    ] = None,
    ids: Annotated[
        Ids | None, typer.Option(help="What the values in masks stand for. [default: found out]")
    ] = None,
    split: Annotated[
        bool, typer.Option("--split", help="Make each separate piece of a mask an object.")
    ] = False,
    field: Annotated[
        str | None, typer.Option(metavar="NAME", help="The attribute that holds a shape's class.")
    ] = None,
    page: options.PageChoice = None,
    pyramid_level: options.PyramidLevel = 0,
) -> None:
    """Read COCO, YOLO, Labelme, GeoJSON or masks into the annotator's files."""
    from cutline.annotator.importing import import_data_set
    from cutline.io.imports.data_sets import Options

    if method != "auto" and not cut_boxes:
        raise CutlineError("--method says how to cut boxes; add --cut-boxes, or leave it out.")
    folder = _folder(images, options.reading_options(page, None, pyramid_level))
    stated = Options(cast(Any, form and form.value), cast(Any, ids and ids.value), split, field)
    with progress_bars() as bar:
        report = import_data_set(
            folder,
            source,
            cut_boxes=cut_boxes,
            method=method,
            add=add,
            replace=replace,
            options=stated,
            progress=bar,
        )
    _tell(report)
    _fail_if_skipped(report, "imported")


def export(
    images: Annotated[Path, typer.Argument(metavar="DIR|IMAGE")],
    form: Annotated[Format, typer.Option("--format", help="The other tool's format.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A folder; for coco, a .json file too.")
    ],
    polygons: Annotated[
        bool, typer.Option("--polygons", help="For coco and labelme, in place of masks.")
    ] = False,
    exact: Annotated[
        bool, typer.Option("--exact", help="Let polygons follow the edge of every pixel.")
    ] = False,
) -> None:
    """Write the annotator's saved work for other tools."""
    from cutline.annotator import exporting

    folder = _folder(images, {})
    with progress_bars() as bar:
        report = exporting.export(
            folder, cast(Any, form.value), output, polygons, exact=exact, progress=bar
        )
    report.notes.append(f"Wrote {output}.")
    _tell(report)
    _fail_if_skipped(report, "exported")


def _folder(given: Path, reading: dict[str, Any]) -> "Folder":
    from cutline.annotator.folder import open_folder

    folder = open_folder(given, reading)
    for note in folder.notes:
        typer.echo(note, err=True)
    return folder


def _tell(report: "Report") -> None:
    advice = [sentence for choice, sentence in _ADVICE.items() if choice in report.open_choices]
    typer.echo("\n".join([*report.notes, *advice]))
    for problem in report.problems:
        typer.echo(problem, err=True)


def _fail_if_skipped(report: "Report", verb: str) -> None:
    """So that a script does not go on with a part of the data as if it were all."""
    if report.problems:
        raise CutlineError(f"What is listed above was not {verb}; mend it and run again.")


def _demo_photo() -> Path:
    from cutline import sample

    copy = Path("cutline-demo") / sample.PHOTO.name
    if not copy.exists():
        with atomic_path(copy) as draft:
            shutil.copyfile(sample.PHOTO, draft)
    return copy
