"""What one run of the server holds, and the parts of it that a route can ask for."""

from dataclasses import replace
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request

from cutline.annotator.folder import Folder
from cutline.annotator.images.grid import box_within
from cutline.annotator.images.opened import ImageCache, Opened, at_usual_page
from cutline.annotator.images.pages import pages_of
from cutline.annotator.progress import Progress
from cutline.annotator.store import ConflictError
from cutline.annotator.teaching.plan import Learner
from cutline.annotator.teaching.preview import Previews
from cutline.annotator.web.ahead import Ahead
from cutline.annotator.web.jobs import Job, Jobs
from cutline.annotator.web.visits import Visit
from cutline.annotator.web.wording import plain
from cutline.batch.inputs import Input
from cutline.core.strokes import Box
from cutline.methods.table import METHODS


class Context:
    def __init__(self, folder: Folder, visit: Visit) -> None:
        self.folder, self.root, self.visit = folder, folder.root, visit
        self.images, self.progress, self.jobs = ImageCache(), Progress(folder), Jobs(folder.root)
        self.ahead, self.learner = Ahead(self.images), Learner(folder, self.images.glance)
        self.previews = Previews()
        self.methods = [method for method in METHODS if method.job == "cut" and method.installed]
        if visit.method not in (method.name for method in self.methods):
            visit.method = "auto"
        if visit.image not in folder.by_id:
            visit.image = next(iter(folder.by_id))

    def plain(self, text: object) -> str:
        return plain(text, self.root)

    def input(self, image: str) -> Input:
        if image not in self.folder.by_id:
            raise HTTPException(404, "This image is no longer in the folder.")
        return self.folder.by_id[image]

    def at_page(self, image: str, page: int | None) -> Input:
        """Of several pages: this one, or else the first that has work, or else the usual one."""
        file = self.input(image)
        if (pages := pages_of(file)) is None:
            return file
        wanted = [page] if page else self.progress.pages_of(file.path)
        there = [each for each in wanted if each <= pages.count]
        return replace(file, page=there[0]) if there else at_usual_page(file)


async def _context(request: Request) -> Context:
    return request.app.state.context


TheContext = Annotated[Context, Depends(_context)]


def _input(
    context: TheContext, image: str, page: Annotated[int | None, Query(ge=1)] = None
) -> Input:
    return context.at_page(image, page)


TheInput = Annotated[Input, Depends(_input)]


def _opened(context: TheContext, given: TheInput, sha256: str | None = None) -> Opened:
    """`sha256` is that of the image which the page is showing."""
    opened = context.images.open(given)
    if sha256 not in (None, opened.digest):
        raise ConflictError(f"{given.path} has changed on disk.")
    return opened


TheImage = Annotated[Opened, Depends(_opened)]


def _view(
    opened: TheImage, view: Annotated[list[int] | None, Query(min_length=4, max_length=4)] = None
) -> Box:
    """The left, top, right and bottom of the part in view; by default, the whole image."""
    return box_within(view or opened.box, opened.shape)


TheView = Annotated[Box, Depends(_view)]


async def _job(context: TheContext, job: str) -> Job:
    return context.jobs[job]


TheJob = Annotated[Job, Depends(_job)]
