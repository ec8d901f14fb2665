"""What the page asks for in the Colours mode."""

from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse

from cutline.annotator import classes, store
from cutline.annotator.images.grid import Grid, area_of
from cutline.annotator.images.pages import pages_of
from cutline.annotator.images.pictures import indexed_address
from cutline.annotator.teaching.marks import BACKGROUND_KEY, BACKGROUND_NAME, object_marks
from cutline.annotator.teaching.plan import Plan
from cutline.annotator.teaching.preview import MOST_PIXELS
from cutline.annotator.web.context import Context, TheContext, TheImage, TheJob, TheView
from cutline.batch.applying.job import ApplyJob
from cutline.batch.inputs import Input
from cutline.batch.results import Result
from cutline.batch.runs import run_job
from cutline.classify.model import Model
from cutline.core.errors import CutlineError
from cutline.io import pictures

router = APIRouter()

RESULTS = "cutline-results"

_CLEAR, _SHADE, _WHITE, _RED = [0] * 4, [0, 0, 0, 190], [255] * 4, [255, 59, 59, 255]
# A whole mask that teaches is shown thin enough to see the image through.
_TAUGHT_ALPHA, _TAUGHT_PIXELS = 190, 3_000_000
# The page is sent what there is of a preview after this long, and asks again for the rest.
_PREVIEW_SECONDS = 0.25
# From black to yellow.
_DOUBTS = [_CLEAR, *([level, level * 214 // 255, 0, 255] for level in range(1, 256))]
_SHOWN_COLUMNS = ("_count", "_share", "_area", "_volume", "area_unit", "volume_unit")


@router.get("/images/{image}/taught")
def taught(context: TheContext, opened: TheImage, view: TheView) -> dict[str, Any] | None:
    """A picture of what the image's objects teach. The page draws the teaching strokes over it.

    `follows` says that another view would give another picture.
    """
    annotation = store.load(opened.given.path, context.root, opened.given.page).annotation
    if not (annotation and annotation.objects and classes.read(context.root).choices.objects_teach):
        return None
    kinds, follows = annotation.classes, area_of(opened.box) > _TAUGHT_PIXELS
    grid = Grid.of_about(opened.shape, view if follows else opened.box, _TAUGHT_PIXELS)
    # A palette holds 256 colours, which is more classes than a model can learn.
    ids = {BACKGROUND_KEY: 1} | {k.key: min(n, 255) for n, k in enumerate(kinds, 2)}
    palette = [_CLEAR, _RED, *([*kind.rgb, _TAUGHT_ALPHA] for kind in kinds[:254])]
    picture = indexed_address(object_marks(annotation.objects, ids, grid), palette)
    return {"picture": picture, "box": grid.place, "follows": follows}


def _learnt(context: Context) -> tuple[Plan, Model, str | None]:
    """With the name of the class to count, if any."""
    listed = classes.read(context.root)
    counted = listed.current().get(listed.choices.counted or "")
    try:
        plan, model = context.learner.learnt()
    except store.NothingSavedError:
        raise CutlineError("Draw a stroke on each class, and one on the background.") from None
    return plan, model, counted.name if counted and counted.name in _countable(model) else None


def _countable(model: Model) -> list[str]:
    return [model.names[model.ids.index(class_id)] for class_id in model.classes.foreground]


@router.get("/model")
def model_file(context: TheContext) -> Response:
    return Response(_learnt(context)[1].to_json() + "\n", media_type="application/json")


@router.get("/images/{image}/preview")
def preview(
    context: TheContext,
    opened: TheImage,
    view: TheView,
    doubt: bool = False,
    focus: Annotated[tuple[float, float] | None, Query()] = None,
) -> dict[str, Any]:
    """Work on the preview for a moment; until it is `done`, asking again goes on with it.

    `affordable` says that asking without a view would give the figures of the whole image.
    """
    plan, model, counted = _learnt(context)
    found = context.previews.of(model, opened, view, doubt, counted, focus or ())
    found.advance(_PREVIEW_SECONDS)
    # Taken first, since another tab may be working on the pictures.
    is_done, shares = found.is_done, found.shares
    held_out = model.quality.held_out if model.quality else {}
    keys = {kind.name: kind.key for kind in classes.read(context.root).classes}
    keys.setdefault(BACKGROUND_NAME, BACKGROUND_KEY)
    edges = None if found.objects is None else pictures.outlines(found.objects)
    return {
        "box": found.grid.place,
        "scope": found.scope,
        "done": is_done,
        "sharp": not found.grid.is_coarse,
        "sketched": found.has_sketch,
        "affordable": area_of(opened.box) <= MOST_PIXELS,
        "classes": [
            {
                "name": name,
                "key": keys.get(name),
                "share": shares and shares[name],
                "leftOut": class_id == model.classes.ignore,
                "heldOut": held_out.get(name),
                "countable": name in _countable(model),
            }
            for class_id, name in zip(model.ids, model.names, strict=True)
        ],
        "covered": shares is not None,
        "counting": counted is not None,
        "count": found.count,
        "images": len({teacher.given.path for teacher in plan.teachers}),
        "warnings": model.quality.warnings if model.quality else [],
        "notes": [*map(context.plain, plan.notes)],
        "picture": indexed_address(found.shown, _DOUBTS if doubt else _tints(model, context.root)),
        "edges": None if edges is None else indexed_address(edges, [_CLEAR, _WHITE]),
    }


def _tints(model: Model, root: Path) -> list[list[int]]:
    """The background is darkened, so that a class shows even on things of its own colour."""
    paints = {kind.name: [*kind.rgb, 255] for kind in classes.read(root).classes}
    palette = [_CLEAR] * (max(model.ids) + 1)
    for class_id, name in zip(model.ids, model.names, strict=True):
        palette[class_id] = paints.get(name, _SHADE)
    return palette


@router.post("/jobs/{job}/apply")
def apply(context: TheContext, running: TheJob) -> None:
    """Measure every image, into a sub-folder. Those that this model has measured are kept."""

    def work() -> dict[str, Any]:
        files = [0, 0]

        def progress(label: str, done: int, total: int) -> None:
            if label == "Files":
                files[:] = done, total
            # A slide or a stack takes long, so its own parts move the bar too.
            running.reached(
                "Measuring", files[0], files[1], 0 if label == "Files" else done / total
            )

        folder, job = context.folder, _job_of(context)
        context.previews.make_room()
        context.learner.make_room()
        report = run_job("apply", job, folder.inputs, context.root / RESULTS, progress=progress)
        by_source = {result.source: result for result in report.results}
        rows = [
            {"image": image, **row}
            for image, given in folder.by_id.items()
            for row in _rows(by_source[str(given.path)], given, context)
        ]
        return {"rows": rows, "tables": [path.name for path in report.tables], "folder": RESULTS}

    running.start(work)


def _job_of(context: Context) -> ApplyJob:
    _, model, counted = _learnt(context)
    return ApplyJob(model.to_json(), objects=(counted,) if counted else ())


def _rows(result: Result, given: Input, context: Context) -> list[dict[str, Any]]:
    def page_of(row: dict[str, Any]) -> int | None:
        position = {axis: row[axis] for axis in "zt" if row.get(axis) is not None}
        pages = pages_of(given) if position else None
        return pages.page_at(position) if pages else None

    return [
        {
            "page": page_of(row),
            "doubt": context.plain(result.error or row.get("status") or ""),
            "cells": {
                name: value
                for name, value in row.items()
                if value is not None and (name.endswith(_SHOWN_COLUMNS) or name in ("z", "t"))
            },
        }
        for row in result.rows or [result.row]
    ]


@router.get("/results/{table}")
def table(context: TheContext, table: Literal["results.csv", "objects.csv"]) -> FileResponse:
    path = context.root / RESULTS / table
    if not (path.is_file() and path.resolve().is_relative_to(context.root)):
        raise CutlineError(f"{path} is gone; measure the folder again.")
    return FileResponse(path, filename=table)
