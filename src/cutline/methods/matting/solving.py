"""Alpha on the unknown pixels of a trimap: samples vote, and the Laplacian smooths the votes."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from cutline.core.windows import Window, widened
from cutline.kernels.arrays import Array
from cutline.kernels.threads import together
from cutline.methods.matting.colours import planes
from cutline.methods.matting.laplacian import smooth
from cutline.methods.matting.sampling import Sources, vote
from cutline.methods.matting.trimaps import OBJECT, UNKNOWN

_TILE = 256
_MARGIN = 16

# How much likelier a pixel is to be pure than mixed, before its colour is seen.
_PURE_ODDS = 5.0
# No vote counts as surer than this variance of alpha.
_LEAST_VARIANCE = 0.005
# How near to 0 or 1 alpha is taken for noise, where the votes are surest and least sure.
_HAZE = (0.02, 0.12)
# With any less, a pixel would be saved as opaque in 8 bits, yet not with its own colour.
_LEAST_IMPURITY = 1 / 255
# At this variance of the votes, the guess has half its weight.
_UNSURE_VARIANCE = 0.03


@dataclass(frozen=True, eq=False)
class Guess:
    """What is known of alpha before the samples vote. The defaults know nothing.

    trust: one over the variance of `alpha`. Votes that are far from it count for less.
    weight, vote_weight: how hard `alpha` and the votes pull, against the Laplacian.
        `alpha` pulls only as far as the votes are unsure.
    grain: see `vote`.
    tolerance: see `smooth`.
    """

    alpha: Array | float = 0.5
    trust: float = 0.0
    weight: Array | float = 0.0
    vote_weight: float = 1.5e-4
    grain: float = 0.0
    tolerance: float = 3e-4


def solve(
    colours: Array,
    trimap: Array,
    sides: tuple[Sources, Sources],
    guess: Guess,
    corner: tuple[int, int] = (0, 0),
    step: int = 1,
) -> Array:
    """float32 (H, W) alpha, from (3, H, W) colours. `vote` explains `corner` and `step`."""
    unknown = trimap == UNKNOWN
    votes = vote(colours, unknown, sides, corner, step, guess.alpha, guess.trust, guess.grain)
    as_object, as_backdrop = (
        _PURE_ODDS * likelihood / (1 + guess.trust * (pure - guess.alpha) ** 2) ** 2
        for likelihood, pure in ((votes.as_object, 1), (votes.as_backdrop, 0))
    )
    voted = (votes.as_mix * votes.alpha + as_object) / (votes.as_mix + as_object + as_backdrop)
    variance = np.abs(votes.disagreement) + votes.noise
    vote_weights = guess.vote_weight / (variance + _LEAST_VARIANCE)
    guess_weights = guess.weight * variance / (variance + _UNSURE_VARIANCE)
    weights = vote_weights + guess_weights
    targets = (vote_weights * voted + guess_weights * guess.alpha) / weights
    start = np.where(unknown, guess.alpha if guess.trust else voted, trimap == OBJECT)
    alpha = smooth(colours, trimap, start, targets, weights, guess.tolerance)
    return _without_haze(alpha, np.sqrt(variance).clip(*_HAZE))


def _without_haze(alpha: Array, haze: Array) -> Array:
    """Alpha within `haze` of 0 or 1 becomes pure. From twice as far on, it is unchanged."""
    impurity = np.minimum(alpha, 1 - alpha)
    impurity = np.minimum(2 * (impurity - haze), impurity)
    impurity = np.where(impurity < _LEAST_IMPURITY, np.float32(0), impurity)
    return np.where(alpha < 0.5, impurity, 1 - impurity)


def solve_by_tiles(
    colours: Array,
    trimap: Array,
    sides: tuple[Sources, Sources],
    guess_in: Callable[[Window], Guess],
    step: int,
) -> Array:
    """float32 (H, W) alpha, from uint16 (H, W, 3) colours and sources on cells of `step` pixels.

    The guess carries what is far away, so a tile needs only a small margin.
    """
    alpha = (trimap == OBJECT).astype(np.float32)

    def solve_tile(tile: Window) -> None:
        window, core = widened(tile, _MARGIN, trimap.shape)
        corner, guess = (window[0].start, window[1].start), guess_in(window)
        found = solve(planes(colours[window]), trimap[window], sides, guess, corner, step)
        alpha[tile] = found[core]

    together([functools.partial(solve_tile, tile) for tile in _tiles(trimap == UNKNOWN)])
    return alpha


def bounds(chosen: Array, corner: tuple[int, int] = (0, 0)) -> Window:
    """The least window round the chosen pixels, of which there must be one."""
    rows, columns = (np.flatnonzero(chosen.any(axis=1 - axis)) + corner[axis] for axis in (0, 1))
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)


def _tiles(unknown: Array) -> list[Window]:
    corners = product(*(range(0, length, _TILE) for length in unknown.shape))
    parts = {(y, x): unknown[y : y + _TILE, x : x + _TILE] for y, x in corners}
    return [bounds(part, corner) for corner, part in parts.items() if part.any()]
