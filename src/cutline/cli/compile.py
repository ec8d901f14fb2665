"""`cutline compile`."""

from typing import Annotated

import typer

from cutline.cli.progress import progress_bars


def compile_(
    defaults: Annotated[
        bool, typer.Option("--defaults", help="Leave out the methods from the papers.")
    ] = False,
) -> None:
    """Compile all jobs now, for a container or a cluster's workers."""
    from cutline.batch.compiling import DEFAULTS, compile_all, listed_calls

    calls = listed_calls(DEFAULTS if defaults else None)
    with progress_bars() as bar:
        list(bar(compile_all(calls), "Compiling", len(calls)))
    typer.echo("The jobs are compiled for this kind of processor.")
