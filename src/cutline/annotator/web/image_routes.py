"""What the page asks for while the user works on one image."""

from typing import Annotated, Any, Literal

import numpy as np
import PIL.Image
from fastapi import APIRouter, Body, Depends, Path, Query, Response

from cutline.annotator import classes, sidecars, store
from cutline.annotator.cutting import masks
from cutline.annotator.cutting.regions import Levels
from cutline.annotator.images import pictures
from cutline.annotator.images.display import display_of
from cutline.annotator.images.opened import Opened
from cutline.annotator.images.pages import pages_of
from cutline.annotator.web.context import Context, TheContext, TheImage, TheInput, TheView
from cutline.core.errors import CutlineError
from cutline.io.documents.annotations import (
    Annotation,
    DisplayRecord,
    MaskRecord,
    ObjectRecord,
    Size,
    StrokeRecord,
)
from cutline.io.lengths import MICRONS_IN

router = APIRouter(prefix="/images/{image}")

Place = Annotated[int, Path(ge=0)]

# Coarse levels are made only while the page asks for them, this long for each request.
_MAKING_SECONDS = 0.7


@router.get("")
def describe(context: TheContext, image: str, opened: TheImage) -> dict[str, Any]:
    """`damaged` says why the saved work cannot be read; `orphan` names work that may be its own."""
    path, page, damaged = opened.given.path, opened.given.page, ""
    picture = _picture_of(opened, context, image)
    try:
        saved = store.load_with_retired(path, context.root, page)
    except CutlineError as error:
        saved, damaged = store.Saved(None, store.revision_of(path, page)), context.plain(error)
    annotation = saved.annotation or Annotation(image=opened.record)
    store.list_classes(context.root, annotation.classes)
    orphans = [] if saved.revision else context.progress.orphans_of(opened.digest)
    return {
        "image": opened.record.model_dump(),
        "revision": saved.revision,
        "annotation": annotation.model_dump(),
        "damaged": damaged,
        "orphan": context.folder.name_of(orphans[0]) if orphans else None,
        "classes": classes.read(context.root),
        "picture": picture,
    }


def _picture_of(opened: Opened, context: Context, image: str) -> dict[str, Any]:
    """`made` is how far its coarse levels have come, and `microns` a pixel's width."""
    like, pyramid, pages = opened.source.corner, opened.pyramid, pages_of(context.input(image))
    numbers = opened.given.bands or range(1, like.bands + 1)
    microns = MICRONS_IN.get(like.pixel_unit or "")
    return {
        "bands": like.band_names or [*map(str, numbers)],
        "dtype": like.pixels.dtype.name,
        "display": display_of(like, context.root),
        "isLarge": opened.is_large,
        "tile": opened.tile_side,
        "levels": [
            {"size": level.shape[::-1], "shrink": level.shrink, "awaited": level.is_awaited}
            for level in pyramid.levels
        ],
        "made": pyramid.progress,
        "microns": like.pixel_size[0] * microns if like.pixel_size and microns else None,
        "axes": [*pages.axes.items()] if pages else [],
    }


@router.get("/stamp")
def stamp(given: TheInput) -> dict[str, str]:
    """What the page watches to notice that another tab or program has changed something."""
    revision = store.revision_of(given.path, given.page)
    return {"revision": revision, "sha256": sidecars.image_digest(given)}


@router.get("/thumbnail")
def thumbnail(context: TheContext, given: TheInput) -> Response:
    return _picture(*pictures.thumbnail(context.images.glance(given), context.root))


@router.get("/tiles/{level}/{column}/{row}")
def tile(
    opened: TheImage,
    level: Place,
    column: Place,
    row: Place,
    bands: Annotated[list[Size], Query(min_length=3, max_length=3)],
    stretch: Annotated[float, Query(ge=0, le=40)],
) -> Response:
    display = DisplayRecord.model_validate({"bands": bands, "stretch": stretch})
    return _picture(*pictures.tile(opened, level, column, row, display))


@router.post("/levels")
def make_levels(opened: TheImage) -> float:
    """Go on making the coarse levels, and say how far they are."""
    opened.pyramid.make(_MAKING_SECONDS)
    return opened.pyramid.progress


@router.post("/save")
def save(context: TheContext, opened: TheImage, change: store.Change) -> dict[str, str]:
    return {"revision": store.save(opened.given.path, opened.record, change, context.root)}


@router.post("/resolve")
def resolve(
    context: TheContext, opened: TheImage, revision: str, how: Literal["keep", "aside", "take"]
) -> dict[str, str]:
    """Carry out the user's choice about work that does not match its image."""
    path = opened.given.path
    if how == "aside":
        kept = store.set_aside(path, opened.given.page, revision)
        return {"note": context.plain(f"The work is kept as {kept}.")}
    if how == "keep":
        store.keep_for(path, opened.record, revision)
    else:
        for orphan in context.progress.orphans_of(opened.digest):
            store.take_over(path, orphan)
    return {"note": ""}


@router.post("/cut")
def cut(
    context: TheContext, opened: TheImage, thing: ObjectRecord, exact: bool = False
) -> dict[str, Any]:
    """With `exact`, only exact prompts are new since the object's mask was made."""
    if exact:
        return {"mask": masks.painted_over(thing, opened).model_dump(), "note": ""}
    annotation = store.load(opened.given.path, context.root, opened.given.page).annotation
    saved = annotation.objects if annotation and annotation.image == opened.record else []
    earlier = [other for other in saved if other.id < thing.id]
    mask, note = masks.mask_of(thing, opened, earlier)
    return {"mask": mask.model_dump(), "note": context.plain(note)}


def _levels(
    opened: TheImage, view: TheView, sample: Annotated[list[StrokeRecord], Body(max_length=1000)]
) -> Levels:
    key = opened.is_large and view, sample
    return opened.kept("levels", key, lambda: Levels.of(opened, view, sample))


TheLevels = Annotated[Levels, Depends(_levels)]


@router.post("/borders")
def borders(levels: TheLevels) -> Response:
    """Little-endian int32: the fewest, natural and most regions; the x, y, width and height of
    the part that they cover; then `Levels.borders`."""
    tree = levels.hierarchy
    counts = np.array([tree.fewest, levels.natural, tree.leaves.count, *levels.grid.place], "<i4")
    return Response(
        counts.tobytes() + levels.borders().tobytes(), media_type="application/octet-stream"
    )


@router.post("/map")
def topological_map(levels: TheLevels) -> Response:
    return (
        Response(status_code=204)
        if levels.picture is None
        else _picture(*pictures.encoded(PIL.Image.fromarray(levels.picture), lossless=True))
    )


@router.post("/region")
def region(levels: TheLevels, count: int, x: int, y: int) -> MaskRecord:
    return MaskRecord.of(levels.region_at(count, x, y))


def _picture(content: bytes, media_type: str) -> Response:
    return Response(content, media_type=media_type)
