"""`cutline learn`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cutline.cli import options
from cutline.cli.batches import find_inputs
from cutline.cli.stored_values import void_values
from cutline.core.errors import CutlineError
from cutline.io.atomic import check_outputs

if TYPE_CHECKING:
    from cutline.classify.model import Model


def learn(
    images: options.Images,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model, a .json file.")],
    strokes: Annotated[
        Path | None,
        typer.Option(
            help="Strokes as a picture, GeoJSON, shapefile or GeoPackage, or a folder of them "
            "named as the images.  [default: the annotator's saved work]"
        ),
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(help="In place of strokes, full label images or masks, where 0 is a class."),
    ] = None,
    outlines: Annotated[
        bool,
        typer.Option("--outlines", help="The files number whole objects; learn their borders too."),
    ] = False,
    names: Annotated[
        str | None, typer.Option(metavar="A,B", help="The classes' names, by rising id.")
    ] = None,
    background: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help='The class that objects lie on.  [default: one named "background"]'
        ),
    ] = None,
    ignore: Annotated[
        str | None, typer.Option(metavar="NAME", help="A class to leave out of the total.")
    ] = None,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="auto or colour.  [default: auto]")
    ] = None,
    order: Annotated[
        int | None,
        typer.Option(help="1 to 4, for the method colour; higher follows the marks more closely."),
    ] = None,
    field: Annotated[
        str | None, typer.Option(metavar="NAME", help="The shapes' attribute that has the class.")
    ] = None,
    layer: Annotated[
        str | None, typer.Option(metavar="NAME", help="The layer of a GeoPackage.")
    ] = None,
    void: Annotated[
        str,
        typer.Option(metavar="auto|none|V1,V2", help="The values in --labels that are no class."),
    ] = "auto",
    colours: options.Colours = None,
    page: options.PageChoice = None,
    bands: options.Bands = None,
    pyramid_level: options.PyramidLevel = 0,
    pixel_size: options.PixelSize = None,
    bit_depth: options.BitDepth = None,
) -> None:
    """Learn classes from strokes, shapes or label images."""
    from cutline.annotator.folder import open_folder
    from cutline.annotator.teaching import saved_lesson
    from cutline.batch.pairing import pair_strokes
    from cutline.batch.teaching.choosing import drawn_lesson
    from cutline.batch.teaching.from_labels import from_labels
    from cutline.classify.learning import learn_model
    from cutline.io.images.write import check_ending

    if strokes and labels:
        raise CutlineError("Give either --strokes or --labels.")
    if void != "auto" and not labels:
        raise CutlineError("--void is for --labels; in strokes, 0 is unmarked.")
    reading = options.reading_options(page, bands, pyramid_level, pixel_size, bit_depth)
    folder = None if strokes or labels else open_folder(images, reading)
    inputs = folder.inputs if folder else find_inputs(images, reading)
    shapes = list(strokes.glob("*.json")) if strokes and strokes.is_dir() else []
    shapes = [path for path in shapes if path.stem in {given.path.stem for given in inputs}]
    check_outputs([output], [strokes, labels, *shapes, *(given.path for given in inputs)])
    check_ending(output, (".json",))
    listed = [name.strip() for name in names.split(",")] if names else []
    if labels:
        lesson = from_labels(pair_strokes(inputs, labels), void_values(void), outlines)
    elif strokes:
        paints = colours.split(",") if colours else None
        lesson = drawn_lesson(inputs, strokes, paints, field, layer, listed)
    else:
        assert folder
        lesson = saved_lesson(folder)
    model = learn_model(
        lesson.examples,
        lesson.renamed(listed),
        background or lesson.background,
        ignore or lesson.ignore,
        method,
        order,
        outlines=outlines or lesson.outlines or None,
    )
    model.save(output)
    typer.echo("\n".join([*lesson.notes, _summary(model)]))
    if model.quality:
        typer.echo(f"\n{model.quality}\n")
        for warning in model.quality.warnings:
            typer.echo(f"Warning: {warning}", err=True)
    typer.echo(f"Wrote {output}.")


def _summary(model: "Model") -> str:
    classes = zip(model.ids, model.names, strict=True)
    evidence = "colour, texture and context" if model.uses_texture else "colour"
    return f"Learnt {', '.join(f'{name} ({n})' for n, name in classes)}, from {evidence}."
