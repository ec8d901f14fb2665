"""The `cutline` command."""

import gc
import logging
import sys
from typing import Annotated, Any

import typer

from cutline import __version__
from cutline.batch import compiling
from cutline.cli import (
    annotate,
    apply,
    cut,
    demo,
    evaluate,
    learn,
    methods,
    options,
    process,
    segment,
)
from cutline.cli.compile import compile_
from cutline.core.errors import CutlineError


class _Command(options.Command):
    def invoke(self, context: Any) -> Any:
        with compiling.side_by_side(*_jobs(str(self.name), context.params)):
            return super().invoke(context)


def _jobs(command: str, given: dict[str, Any]) -> list[str]:
    """The jobs whose kernels a command will need, as `compiling` names them."""
    if command == "demo":
        return ["cut", "segment", "matte"]
    job = "cut" if given.get("cut_boxes") else command
    if given.get("method") not in (None, "auto", "sam"):
        job += f":{given['method']}"
    # The first are compiled last, so a small photo does not wait for them.
    jobs = [compiling.LARGE, job] if job in ("cut", "segment", "superpixels") else [job]
    if given.get("cutout") and not given["hard"]:
        jobs.append("matte")
    if given.get("objects"):
        jobs.append("objects")
    return jobs


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    cut.cut,
    annotate.annotate,
    annotate.import_,
    annotate.export,
    segment.segment,
    segment.superpixels,
    learn.learn,
    apply.apply,
    evaluate.evaluate,
    methods.methods,
    compile_,
):
    app.command(command.__name__.removesuffix("_"), cls=_Command)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"cutline {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Cut objects out, split images into regions, and learn classes to count and measure."""


def main() -> None:
    log = logging.getLogger("cutline")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    # What matters of a damaged file reaches the user as our own one sentence.
    logging.getLogger("tifffile").disabled = True
    process.stop_promptly_on_interrupt()
    process.keep_scipy_from_numba()
    if sys.argv[1:2] in (["cut"], ["demo"]):
        process.collect_garbage_seldom()
    try:
        app()
    except (CutlineError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: There is not enough memory; close other programs or use a smaller image.")
    finally:
        # Python would otherwise take Numba's objects apart one by one before it exits.
        gc.freeze()
