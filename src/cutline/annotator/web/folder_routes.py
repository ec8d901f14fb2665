"""What the page asks about the whole folder: its images, its progress and its classes."""

from typing import Annotated, Any

from fastapi import APIRouter, Body

from cutline.annotator import classes
from cutline.annotator.images.display import sort_of
from cutline.annotator.progress import Usage
from cutline.annotator.web import visits
from cutline.annotator.web.context import TheContext, TheImage
from cutline.core.errors import CutlineError
from cutline.io.documents.annotations import ClassList, Colour, DisplayRecord, Key, Name
from cutline.io.documents.schema import Strict
from cutline.methods.table import find_method

router = APIRouter()


@router.get("/folder")
def describe(context: TheContext) -> dict[str, Any]:
    folder, visit = context.folder, context.visit
    return {
        "name": context.plain(folder.root),
        "images": [{"id": key, "name": folder.name_of(g)} for key, g in folder.by_id.items()],
        "methods": [
            {"name": method.name, "summary": method.summary, "slow": method.slow_to_prepare}
            for method in context.methods
        ],
        "key": visit.key,
        "last": visit.image,
        "method": visit.method,
    }


@router.post("/visit")
def visit(
    context: TheContext, images: Annotated[list[str], Body()], method: str, page: int | None = None
) -> None:
    """The user is at `page` of the first of these images, and will come to the other next."""
    inputs = [context.at_page(image, page) for image in images[:1]]
    inputs += map(context.input, images[1:2])
    context.visit.method = find_method("cut", method).name
    context.visit.image = next(iter(images), context.visit.image)
    visits.remember(context.root, context.visit)
    context.ahead.prepare(inputs, method)


@router.get("/progress")
def progress(context: TheContext) -> dict[str, Any]:
    summaries = context.progress.summaries()
    orphans = [
        f"{context.folder.name_of(path)} holds work on an image that was renamed, moved or deleted."
        for path in context.progress.orphans()
    ]
    return {
        "images": {
            image: {
                str(s.page or ""): {
                    "done": s.done,
                    "objects": s.objects,
                    "strokes": sum(s.strokes.values()),
                    "problem": context.plain(s.problem),
                }
                for s in pages
            }
            for image, pages in summaries.items()
        },
        "notes": [*map(context.plain, context.folder.notes), *orphans],
    }


@router.get("/classes")
def class_list(context: TheContext) -> ClassList:
    return classes.read(context.root)


class Edit(Strict):
    name: Name | None = None
    colour: Colour | None = None


@router.post("/classes/add")
def add(
    context: TheContext, key: Annotated[Key, Body()], name: Annotated[Name, Body()]
) -> ClassList:
    """The page chooses the key, so that asking twice adds one class."""
    with classes.editing(context.root) as listed:
        if key not in (kind.key for kind in listed.every_kind):
            classes.add(listed, classes.Wanted(name), key)
    return listed


@router.post("/classes/change")
def change(context: TheContext, key: str, edit: Edit) -> ClassList:
    with classes.editing(context.root) as listed:
        classes.change(listed, key, edit.name, edit.colour)
    return listed


@router.get("/classes/usage")
def usage(context: TheContext, key: str) -> Usage:
    return context.progress.usage(key)


@router.post("/classes/retire")
def retire(context: TheContext, key: str, known: Usage, into: str | None = None) -> ClassList:
    """`known` is what the user was told that the class holds. They lose nothing more."""
    found = context.progress.usage(key)
    if found.objects > known.objects or found.strokes > known.strokes:
        raise CutlineError("That class has been drawn with meanwhile, so it stays.")
    with classes.editing(context.root) as listed:
        classes.retire(listed, key, into)
    return listed


@router.post("/classes/restore")
def restore(context: TheContext, key: str) -> ClassList:
    with classes.editing(context.root) as listed:
        classes.restore(listed, key)
    return listed


class Roles(Strict):
    """Fields of `Choices`. Those that are not given stay as they are."""

    left_out: str | None = None
    background: str = ""
    counted: Key | None = None
    objects_teach: bool = True


@router.post("/classes/roles")
def roles(context: TheContext, chosen: Roles) -> ClassList:
    with classes.editing(context.root) as listed:
        listed.choices = listed.choices.model_copy(update=chosen.model_dump(exclude_unset=True))
    return listed


@router.post("/images/{image}/display")
def display(context: TheContext, opened: TheImage, chosen: DisplayRecord) -> None:
    with classes.editing(context.root) as listed:
        listed.choices.displays[sort_of(opened.source.corner)] = chosen
