"""Options that several commands share, and their parsing."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cutline.core.errors import CutlineError
from cutline.methods.table import Job, find_method, names

Overlay = Annotated[Path | None, typer.Option(help="Also draw the result over the image.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A method's option; see `cutline methods`."),
]
PageChoice = Annotated[
    str | None,
    typer.Option(metavar="N|all", help="The page of a multi-page file; all reads pages as bands."),
]
Bands = Annotated[str | None, typer.Option(metavar="1,2,3", help="The bands to use, from 1.")]
PyramidLevel = Annotated[int, typer.Option(help="The level of a pyramidal TIFF; 0 is full size.")]
Colours = Annotated[
    str | None,
    typer.Option(
        metavar="C1,C2",
        help="The stroke colours of class 1, 2, ... [default: green, then red or blue]",
    ),
]


def method_option(job: Job) -> Any:
    return typer.Option(metavar="NAME", help=f"One of {', '.join(names(job))}.")


def numbers(text: str, form: str, kind: type = float) -> list[Any]:
    """Parse numbers between commas. `form` shows them, and ends in "..." for any count."""
    try:
        values = [kind(part) for part in text.split(",")]
    except ValueError:
        values = []
    if not values or not (form.endswith("...") or len(values) == form.count(",") + 1):
        raise CutlineError(f"Expected numbers in the form {form}, not {text!r}.")
    return values


def reading_options(page: str | None, bands: str | None, level: int) -> dict[str, Any]:
    """Keyword arguments for `read_image`."""
    return {
        "page": page if page in (None, "all") else numbers(str(page), "N", int)[0],
        "bands": None if bands is None else numbers(bands, "1,2,...", int),
        "level": level,
    }


def method_settings(job: Job, name: str, settings: list[str] | None) -> dict[str, Any]:
    """Parse each NAME=VALUE to the type of that option's default."""
    method, parsed = find_method(job, name), dict[str, Any]()
    for setting in settings or []:
        key, _, text = setting.partition("=")
        key = key.replace("-", "_")
        method.check({key: text})
        default = method.options()[key]
        if isinstance(default, bool):
            if text.lower() not in ("true", "false"):
                raise CutlineError(f"{key} must be true or false, not {text!r}.")
            parsed[key] = text.lower() == "true"
        elif isinstance(default, str):
            parsed[key] = text
        else:
            parsed[key] = numbers(text, f"{key}=N", int if isinstance(default, int) else float)[0]
    return parsed
