"""Downloads and uploads. They pass through a job's private folder, never through the user's."""

import shutil
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Query
from fastapi.responses import FileResponse

from cutline.annotator import classes, exporting, importing
from cutline.annotator.cutting import downloads
from cutline.annotator.reports import Report
from cutline.annotator.web.context import TheContext, TheImage, TheJob
from cutline.annotator.web.jobs import Job
from cutline.core.errors import CutlineError
from cutline.io.exports import Format

router = APIRouter(prefix="/jobs")

_MOST_UPLOAD_BYTES = 8 << 30


@router.post("")
def new(context: TheContext) -> str:
    return context.jobs.new()


@router.get("/{job}")
def status(running: TheJob) -> dict[str, Any]:
    return running.status


@router.post("/{job}/cancel")
def cancel(running: TheJob) -> None:
    running.cancelled = True


@router.get("/{job}/file")
def file(running: TheJob) -> FileResponse:
    if running.file is None:
        raise CutlineError("There is nothing to download.")
    return FileResponse(running.file, filename=running.file.name)


@router.post("/{job}/upload")
def upload(
    running: TheJob,
    name: str,
    offset: Annotated[int, Query(ge=0)] = 0,
    content: Annotated[bytes, Body(media_type="application/octet-stream")] = b"",
) -> None:
    """One piece of a file, which goes to `offset`, so that sending it twice does no harm."""
    parts = PurePosixPath(name).parts
    leads_out = PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts
    if not parts or leads_out or "\0" in name or any(PureWindowsPath(p).drive for p in parts):
        raise CutlineError(f"{name} is no name for a file.")
    if offset + len(content) > _MOST_UPLOAD_BYTES:
        raise CutlineError(f"{name} is larger than {_MOST_UPLOAD_BYTES >> 30} GB.")
    path = running.scratch.joinpath(*parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("r+b" if offset else "wb") as written:
        written.seek(offset)
        written.write(content)


@router.post("/{job}/import")
def import_data_set(
    context: TheContext, running: TheJob, add: bool, cut_boxes: bool, method: str
) -> None:
    def work() -> dict[str, Any]:
        report = importing.import_data_set(
            context.folder,
            _uploaded(running),
            cut_boxes=cut_boxes,
            method=method,
            add=add,
            progress=running.progress,
        )
        return _told(running, report)

    running.start(work)


@router.post("/{job}/import/{image}")
def import_objects(context: TheContext, running: TheJob, opened: TheImage) -> None:
    """Read objects for one image. The page adds them, so that one Undo takes them away."""

    def work() -> dict[str, Any]:
        objects, report = importing.objects_for(context.folder, opened, _uploaded(running))
        return _told(running, report) | {
            "objects": [thing.model_dump() for thing in objects],
            "classes": classes.read(context.root),
        }

    running.start(work)


def _uploaded(job: Job) -> Path:
    found = list(job.scratch.iterdir())
    return found[0] if len(found) == 1 else job.scratch


@router.post("/{job}/export")
def export(
    context: TheContext,
    running: TheJob,
    format: Format,
    polygons: bool = False,
    exact: bool = False,
) -> None:
    def work() -> dict[str, Any]:
        output = running.scratch / "export"
        report = exporting.export(
            context.folder,
            format,
            output,
            polygons,
            portable=True,
            exact=exact,
            progress=running.progress,
        )
        name = running.scratch / f"{context.plain(context.root)}-{format}"
        running.file = Path(shutil.make_archive(str(name), "zip", output))
        shutil.rmtree(output)
        return _told(running, report)

    running.start(work)


def _told(job: Job, report: Report) -> dict[str, Any]:
    return {
        "notes": [*map(job.plain, report.notes)],
        "problems": [*map(job.plain, report.problems)],
    }


@router.post("/{job}/download/{image}")
def download(
    context: TheContext, running: TheJob, opened: TheImage, what: Literal["mask", "cutout"]
) -> None:
    """All the image's objects together."""

    def work() -> dict[str, Any]:
        write = downloads.write_mask if what == "mask" else downloads.write_cutout
        stem = running.scratch / f"{context.plain(opened.given.path.stem)}-{what}"
        running.file = write(opened, context.root, stem)
        return {}

    running.start(work)
