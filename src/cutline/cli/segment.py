"""`cutline segment`."""

from pathlib import Path
from typing import Annotated

import typer

from cutline.cli import options
from cutline.io.atomic import all_or_nothing, check_outputs


def segment(
    image: Path,
    output: Annotated[Path, typer.Option("--output", "-o", help="The label image.")],
    regions: Annotated[int | None, typer.Option(help="How many regions.")] = None,
    level: Annotated[float | None, typer.Option(help="Where to cut the hierarchy.")] = None,
    method: Annotated[str, options.method_option("segment")] = "auto",
    settings: options.Settings = None,
    overlay: options.Overlay = None,
    mean: Annotated[Path | None, typer.Option(help="Also paint regions in mean colour.")] = None,
    table: Annotated[Path | None, typer.Option(help="Also write a CSV of the regions.")] = None,
) -> None:
    """Split an image into regions."""
    import cutline

    check_outputs([output, overlay, mean, table], [image])
    photo = cutline.read_image(image)
    chosen = options.method_settings("segment", method, settings)
    result = cutline.segment(photo, regions, level=level, method=method, **chosen)
    with all_or_nothing():
        cutline.write_labels(output, result.labels, photo)
        if overlay:
            cutline.write_overlay(overlay, photo, result)
        if mean:
            cutline.write_mean_colours(mean, photo, result.labels)
        if table:
            cutline.write_table(table, photo, result.labels)
    typer.echo(f"Wrote {result.count} regions to {output}.")
