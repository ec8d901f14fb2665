"""`cutline demo`."""

from pathlib import Path
from typing import Annotated

import typer

from cutline.io.atomic import all_or_nothing


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the pictures.")
    ] = Path("cutline-demo"),
) -> None:
    """Cut out and segment a sample photo, and write pictures to look at."""
    import numpy as np

    import cutline
    from cutline import sample
    from cutline.io import pictures
    from cutline.io.write import write_picture

    image, strokes = cutline.read_image(sample.PHOTO), sample.strokes()
    cut, regions = cutline.cut(image, strokes), cutline.segment(image)
    panels = [
        pictures.overlay(image, np.ones_like(cut.labels), strokes=strokes),
        np.where(cut.mask[..., None], image.pixels, np.uint8(255)),
        pictures.overlay(
            cutline.Image(pictures.mean_colours(image, regions.labels)), regions.labels
        ),
    ]
    with all_or_nothing():
        write_picture(output / "photo.png", image.pixels)
        cutline.write_labels(output / "strokes.png", strokes.marks)
        cutline.write_mask(output / "mask.png", cut.mask)
        cutline.write_cutout(output / "cutout.png", image, cut.mask)
        cutline.write_labels(output / "regions.png", regions.labels)
        cutline.write_table(output / "regions.csv", image, regions.labels)
        write_picture(output / "overview.jpg", np.hstack(panels))
    typer.echo(
        f"Cut the cup out and found {regions.count} regions. Open {output / 'overview.jpg'}.\n"
        "To repeat the cut:\n"
        f"  cutline cut {output / 'photo.png'} --strokes {output / 'strokes.png'} --cutout cup.png"
    )
