"""Ask SAM for one class's mask: glance at several readings of the marks, then correct the best."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.distance import cdist

from cutline.kernels.arrays import Array
from cutline.methods.sam.clues import Clues
from cutline.methods.sam.masks import NO_POINTS, Masks, Question, box_round, cells_of
from cutline.methods.sam.ranking import Candidate, best_candidate, candidates_of

if TYPE_CHECKING:
    from cutline.methods.sam.network import Embedding, Network

# Points from the strokes in a question. With many more, SAM's masks shrink to the strokes.
_FEW_POINTS, _MORE_POINTS = 3, 6
# So many clicks are replayed one by one, and then the rest together.
_REPLAYED = 2
# A further mark leaves many questions as they were, so this many answers are kept.
_KEPT_GLANCES = 32
# A correction gets up to so many more points of each kind, where logits are this far wrong.
_MOST_CORRECTIONS, _MISSED = 2, 1.0
# A mask this many times larger than the default cut's pieces may be the ground that they lie on.
_MUCH_LARGER = 3.0
# It takes so many pieces, each with this share of the largest one's area.
_SEVERAL, _ALIKE = 3, 0.2
_SAME_THING, _PLAUSIBLE = 0.7, 0.5


# The rough masks for a question; given an earlier mask too, the one that corrects it.
Glance = Callable[..., list[Candidate]]


class Sam:
    """SAM, with one picture encoded."""

    def __init__(self, network: "Network", embedding: "Embedding") -> None:
        self.decode = functools.partial(network.decode, embedding)

        @functools.lru_cache(_KEPT_GLANCES)
        def glance(question: Question, earlier: Candidate | None = None) -> list[Candidate]:
            thinned, had_box = embedding.thinned(question.focus()), question.box is not None
            if earlier is None:
                return candidates_of(network.decode(thinned, question), had_box)
            answer = network.decode(thinned, question, earlier.logits, count=1)
            return candidates_of(answer, had_box, is_replay=True)

        self._glance = glance

    def mask(self, clues: Clues) -> Masks | None:
        """One class's mask from the whole encoding; None if the default cut is the better judge."""
        readings = _readings_of_clicks if clues.are_clicks else _readings_of_strokes
        rough = best_candidate(readings(clues, self._glance), clues.probes, clues)
        if _joins_separate_things(rough, clues, self._glance):
            return None
        return self.decode(_correction(rough, clues), rough.logits, count=1)


def _readings_of_strokes(clues: Clues, glance: Glance) -> list[Candidate]:
    """No point outside is given, since SAM knows such points only as corrections."""
    few, more = clues.ends(_FEW_POINTS), clues.ends(_MORE_POINTS)
    # A short stroke gives the same question twice, and the second costs nothing.
    questions = [Question(points, NO_POINTS, clues.box) for points in (few, more)]
    if clues.box is None:
        questions.append(_in_default_box(few, clues))
    return [candidate for question in questions for candidate in glance(question)]


def _readings_of_clicks(clues: Clues, glance: Glance) -> list[Candidate]:
    """The masks for all the clicks at once, and the one for them in their likeliest order.

    SAM does best when each click corrects its mask for those before. People begin with a box or
    in the middle of the object, and go on where the mask is most wrong.
    """
    inside, outside = (np.unique(p, axis=0) for p in (clues.probes.inside, clues.probes.outside))
    points = np.vstack([inside, outside])
    is_inside, made = np.arange(len(points)) < len(inside), np.zeros(len(points), bool)

    def so_far() -> Question:
        return Question(points[made & is_inside], points[made & ~is_inside], clues.box)

    if clues.box is None:
        made[glance(Question(inside, outside))[0].depths(inside).argmax()] = True
    candidates = glance(so_far())
    for step in range(min(int(np.count_nonzero(~made)), _REPLAYED + 1)):
        before = best_candidate(candidates, so_far(), clues)
        errors = np.where(is_inside, -1, 1) * before.depths(points)
        made[np.where(made, -np.inf, errors).argmax()] = True
        made |= step == _REPLAYED
        candidates = glance(so_far()) + glance(so_far(), before)
    # Clicks that were all made before any mask was seen span the object, as a stroke does.
    if clues.box is None and len(inside) > 1:
        return candidates + glance(_in_default_box(inside, clues))
    return candidates


def _in_default_box(inside: Array, clues: Clues) -> Question:
    return Question(inside, NO_POINTS, box_round(clues.default_pieces > 0))


def _correction(rough: Candidate, clues: Clues) -> Question:
    """Every click; or else the strokes' ends, the marks that the mask misses, and a box.

    The box holds SAM to this reading. Without it, a lone point would get a blend of them all.
    """
    if clues.are_clicks and len(clues.probes.points()[0]) > 1:
        return clues.probes

    def missed(pixels: Array, sign: int) -> Array:
        logits = rough.logits[cells_of(pixels / clues.size, rough.logits.shape)]
        return clues.points(pixels[sign * logits < -_MISSED], _MOST_CORRECTIONS)

    ends, more = clues.ends(_FEW_POINTS), missed(clues.inside, 1)
    is_new = (cdist(more * clues.size, ends * clues.size) > clues.spacing).all(axis=1)
    extent = rough.mask.copy()
    extent[cells_of(clues.probes.inside, extent.shape)] = True
    box = box_round(extent) if clues.box is None else clues.box
    return Question(np.vstack([ends, more[is_new]]), missed(clues.outside, -1), box)


def _joins_separate_things(rough: Candidate, clues: Clues, glance: Glance) -> bool:
    """Whether SAM, which looks for one thing, took marks on a few coins to mean the whole tray.

    Then the default cut has several small pieces, and SAM itself, asked about one point, sees
    that piece and no whole that holds the others.
    """
    if clues.box is not None:
        return False
    pieces = clues.default_pieces
    areas = np.unique(pieces[pieces > 0], return_counts=True)[1]
    if np.count_nonzero(areas >= _ALIKE * areas.max()) < _SEVERAL:
        return False
    if np.count_nonzero(rough.mask) < _MUCH_LARGER * areas.sum():
        return False
    point = clues.probes.inside[:1]
    piece = pieces == pieces[cells_of(point, pieces.shape)]
    others = (pieces > 0) & ~piece
    masks = [each.mask for each in glance(Question(point, NO_POINTS)) if each.quality > _PLAUSIBLE]
    sees_piece = any((mask & piece).sum() > _SAME_THING * (mask | piece).sum() for mask in masks)
    return sees_piece and not any(mask[others].mean() > _SAME_THING for mask in masks)
