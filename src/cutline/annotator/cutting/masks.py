"""Turn an object's prompts into its mask."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from cutline.annotator.cutting import layers
from cutline.annotator.images.grid import Grid, area_of, box_round, box_within
from cutline.annotator.images.opened import Opened
from cutline.api.cutting import Scene
from cutline.batch.jobs import TILED_PIXELS
from cutline.core.errors import CutlineError
from cutline.core.patch import Patch
from cutline.core.regions import Regions
from cutline.core.spans import NO_SPANS, Spans
from cutline.core.strokes import BACKGROUND, OBJECT, Box
from cutline.io.documents.annotations import MaskRecord, ObjectRecord
from cutline.kernels.arrays import Array

# A window is cut in no more pixels than this, or in fewer if they have more than three bands.
_MOST_CUT_PIXELS = 10_000_000
# Paint is searched for no-data in no more than this.
_MOST_CHECKED_PIXELS = 4_000_000
_LEAST_MARGIN = 256
_GRID_SIDE = 300
# A stroke or a box marks over an earlier object when that covers more than this share of it.
_MARKED_OVER = 0.5
# A piece that is left along an earlier object is a sliver below this share of the largest piece.
_SLIVER = 0.1


def is_plain_box(thing: ObjectRecord) -> bool:
    """Whether its mask is still the rectangle that it was imported as."""
    x, y, width, height = thing.mask.box
    is_rectangle = thing.box == (x, y, x + width, y + height) and not any(thing.mask.runs[::2])
    return is_rectangle and not (thing.prompts or thing.imported or thing.pending)


def settled(objects: Sequence[ObjectRecord], opened: Opened) -> list[ObjectRecord]:
    """The objects, with every mask that lags behind its prompts brought up to date."""
    found: list[ObjectRecord] = []
    for thing in objects:
        if thing.pending:
            mask = mask_of(thing, opened, found)[0]
            thing = thing.model_copy(update={"mask": mask, "pending": False})
        found.append(thing)
    return found


def mask_of(
    thing: ObjectRecord, opened: Opened, earlier: Sequence[ObjectRecord] = ()
) -> tuple[MaskRecord, str]:
    """The mask, and a sentence for the user or "".

    Exact prompts change their own pixels and no others: the method never sees them. The `earlier`
    objects count as background, apart from those that the prompts mark over.
    """
    _check_fits(thing, opened)
    mask, note = _on_data(thing.imported.spans(), opened) if thing.imported else NO_SPANS, ""
    tools = {line.tool for line in layers.guiding(thing.prompts)}
    if tools if thing.imported else thing.box or "object" in tools:
        mask, note = _guided(mask, thing, opened, earlier)
    return _painted(mask, thing, opened), note


def painted_over(thing: ObjectRecord, opened: Opened) -> MaskRecord:
    """The accepted mask under the exact prompts, with no new cut, so that nothing else moves."""
    _check_fits(thing, opened)
    return _painted(thing.mask.spans(), thing, opened)


def _check_fits(thing: ObjectRecord, opened: Opened) -> None:
    if not thing.fits(*opened.shape[::-1]):
        raise CutlineError("The object lies outside the image; reload the page.")


def _painted(mask: Spans, thing: ObjectRecord, opened: Opened) -> MaskRecord:
    added, removed = layers.paint(thing.prompts, opened.shape)
    return MaskRecord.of((mask | _on_data(added, opened)) - removed)


def _on_data(mask: Spans, opened: Opened) -> Spans:
    if not mask:
        return mask
    x, y, width, height = mask.box
    image, grid = opened.part((x, y, x + width, y + height), _MOST_CHECKED_PIXELS)
    return mask if image.valid is None else mask - grid.spans(Patch(0, 0, ~image.valid))


def _is_photo(opened: Opened) -> bool:
    """A photo is always cut at full size, since its thin parts count."""
    like = opened.source.corner
    return area_of(opened.box) <= TILED_PIXELS and like.bands <= 3 and like.pixel_size is None


def _window_of(thing: ObjectRecord, opened: Opened) -> Box:
    """What the method sees of a large image. An object from elsewhere has no window of its own."""
    if thing.window:
        return box_within(thing.window, opened.shape)
    if not thing.box or _is_photo(opened):
        return opened.box
    left, top, right, bottom = thing.box
    margin = max(abs(right - left), abs(bottom - top), _LEAST_MARGIN)
    return box_within(box_round(thing.box, margin, opened.shape), opened.shape)


def _guided(
    imported: Spans, thing: ObjectRecord, opened: Opened, earlier: Sequence[ObjectRecord]
) -> tuple[Spans, str]:
    bands = max(opened.source.corner.bands, 3)
    most = TILED_PIXELS if _is_photo(opened) else _MOST_CUT_PIXELS * 3 // bands
    # A method that cannot be had is a failure; marks that are too few for it are not.
    scene, grid = opened.scene(thing.method, _window_of(thing, opened), most)
    if scene is None:
        return imported, "The image has no data there."
    marks, before = layers.guides(thing.prompts, grid)[0], np.zeros(grid.shape, bool)
    if not (marks.any() if thing.imported else thing.box or (marks == OBJECT).any()):
        return imported, ""
    grid.patch(imported).paint(before, True)
    try:
        if thing.imported:
            after, note = _corrected(before, marks, scene), ""
        else:
            after, note = _cut_beside(earlier, thing, marks, scene, grid)
    except CutlineError as error:
        after = (before | (marks == OBJECT)) & (marks != BACKGROUND) & scene.image.has_data
        note = str(error)
    if not thing.imported:
        found = Patch.of(after)
        return grid.spans(found), " ".join([note, *_limits(found, grid)]).strip()
    added, removed = (grid.spans(Patch.of(part)) for part in (after & ~before, before & ~after))
    return (imported | added) - removed, note


def _limits(found: Patch, grid: Grid) -> list[str]:
    """Sentences on what the window has cost the mask."""
    sentences = []
    if grid.is_coarse:
        step = max(grid.shrink)
        sentences.append(f"At this zoom its outline moves in steps of {step:.0f} pixels.")
    for span, edges, side in zip(found.window, grid.edges, grid.frame, strict=True):
        is_cut_off = (span.start == 0 < edges[0]) or (edges[span.stop] == edges[-1] < side)
        if is_cut_off and found.mask.size:
            return [*sentences, "It ends where the view did; to go on, move there and stroke it."]
    return sentences


def _cut_beside(
    earlier: Sequence[ObjectRecord], thing: ObjectRecord, marks: Array, scene: Scene, grid: Grid
) -> tuple[Array, str]:
    """Cut, and keep out of the earlier objects.

    They are taken out afterwards. As marks, they would teach the method that whatever looks like
    them, such as the next cell, is background too.
    """
    box = None if thing.box is None else grid.local(thing.box).ravel().tolist()
    result = scene.cut(marks, box=box)
    mask, note = result.mask, " ".join(result.notes)
    reached = _not_marked_over(_overlapping(earlier, mask, grid), thing, marks, grid)
    if not reached:
        return mask, note
    taken = np.zeros(mask.shape, bool)
    for other in reached:
        other.paint(taken, True)
    return _without(mask, taken & (marks != OBJECT), marks), note


def _overlapping(objects: Sequence[ObjectRecord], mask: Array, grid: Grid) -> list[Patch]:
    if not objects:
        return []
    (top, bottom), (left, right) = (
        edges[[span.start, span.stop]].tolist()
        for edges, span in zip(grid.edges, Patch.of(mask).window, strict=True)
    )
    near = (
        grid.saved_patch(thing.mask)
        for thing in objects
        for x, y, width, height in [thing.mask.box]
        if x < right and left < x + width and y < bottom and top < y + height
        if not is_plain_box(thing)
    )
    return [patch for patch in near if mask[patch.window][patch.mask].any()]


def _not_marked_over(
    others: list[Patch], thing: ObjectRecord, marks: Array, grid: Grid
) -> list[Patch]:
    """Leave out the objects on which a stroke, or the box, mostly lies."""
    if not others:
        return []
    drawn = []
    for line in layers.guiding(thing.prompts):
        if line.tool == "object":
            patch = grid.stroke(line.points, line.radius)
            drawn.append(Patch(patch.x, patch.y, patch.mask & (marks[patch.window] == OBJECT)))
    if thing.box:
        left, top, right, bottom = box_round(grid.local(thing.box), 0, marks.shape)
        drawn.append(Patch(left, top, np.ones((bottom - top, right - left), bool)))
    kept, under = [], np.zeros(marks.shape, bool)
    for other in others:
        other.paint(under, True)
        if all(
            np.count_nonzero(under[mark.window] & mark.mask) <= _MARKED_OVER * mark.mask.sum()
            for mark in drawn
        ):
            kept.append(other)
        other.paint(under, False)
    return kept


def _without(mask: Array, taken: Array, marks: Array) -> Array:
    """Take pixels out of a mask, and with them the unmarked slivers that are left along them."""
    window = Patch.of(mask).window
    rest, lost = (mask & ~taken)[window], taken[window]
    if not rest.any():
        return mask & ~taken
    pieces = Regions.connected(rest).labels * rest
    sizes = np.bincount(pieces[rest])
    is_sliver = np.zeros(len(sizes), bool)
    is_sliver[pieces[ndimage.binary_dilation(lost)]] = True
    is_sliver &= sizes < _SLIVER * sizes.max()
    is_sliver[pieces[marks[window] == OBJECT]] = False
    kept = np.zeros_like(mask)
    kept[window] = rest & ~is_sliver[pieces]
    return kept


def _corrected(mask: Array, marks: Array, scene: Scene) -> Array:
    """Cut with the mask as a hint away from the marks, and keep the changes that they touch."""
    step = max(mask.shape) // _GRID_SIDE + 1
    coarse, marked = mask[::step, ::step], np.zeros(mask[::step, ::step].shape, bool)
    marked[tuple(np.transpose(np.argwhere(marks) // step))] = True
    depth = ndimage.distance_transform_edt(coarse) + ndimage.distance_transform_edt(~coarse)
    clear = ndimage.distance_transform_edt(~marked) > 0.25 * np.sqrt(coarse.sum()) + 2
    hints = np.zeros_like(marks)
    hints[::step, ::step] = np.where(coarse, OBJECT, BACKGROUND) * (clear & (depth > 1))
    if not ((hints == OBJECT) | (marks == OBJECT)).any():
        return mask & (marks == 0)
    cut = scene.cut(np.where(marks > 0, marks, hints)).mask
    # Slivers along the whole outline must not carry a change far from the marks.
    near = ~clear.repeat(step, axis=0).repeat(step, axis=1)[: len(mask), : mask.shape[1]]
    changes = Regions.connected((cut != mask) & near).labels
    return np.where(np.isin(changes, changes[(marks > 0) & (changes > 0)]), cut, mask)
