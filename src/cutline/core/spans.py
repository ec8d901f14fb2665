"""A mask kept as stretches of rows, so that its cost grows with its outline and not its area."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cutline.core.errors import CutlineError
from cutline.core.image import MAX_PIXELS
from cutline.core.patch import Patch, run_ends
from cutline.core.windows import Window
from cutline.kernels.arrays import Array

# Wider than any image, so that one number can name a place: y * _ROW + x.
_ROW = 1 << 30


def counted_from(firsts: Array, counts: Array) -> Array:
    """Each of `firsts` and the numbers that follow it, `counts` of them in all."""
    return np.repeat(firsts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())


def odd_ones(places: Array) -> Array:
    """The values that occur an odd number of times, rising."""
    values, counts = np.unique(places, return_counts=True)
    return values[counts % 2 == 1]


@dataclass(frozen=True, eq=False)
class Spans:
    """`ends` are the rising places at which the mask starts and stops, in turn."""

    ends: Array

    @classmethod
    def toggled_at(cls, ys: Array, xs: Array) -> "Spans":
        """The mask that changes between outside and inside just before each of these pixels."""
        return cls(odd_ones(np.asarray(ys, np.int64) * _ROW + xs))

    @classmethod
    def of(cls, patch: Patch) -> "Spans":
        rows = np.pad(patch.mask, [(0, 0), (0, 1)])
        ys, xs = np.divmod(run_ends(rows.ravel()), rows.shape[1])
        return cls((ys + patch.y) * _ROW + xs + patch.x)

    @classmethod
    def union(cls, parts: Iterable["Spans"]) -> "Spans":
        ends = np.concatenate([NO_SPANS.ends, *(part.ends for part in parts)])
        starts, stops, places = np.sort(ends[::2]), np.sort(ends[1::2]), np.unique(ends)
        inside = starts.searchsorted(places, "right") > stops.searchsorted(places, "right")
        return cls(places[run_ends(inside)])

    def __bool__(self) -> bool:
        return len(self.ends) > 0

    def __or__(self, other: "Spans") -> "Spans":
        return self._combined(other, np.logical_or)

    def __and__(self, other: "Spans") -> "Spans":
        return self._combined(other, np.logical_and)

    def __xor__(self, other: "Spans") -> "Spans":
        return self._combined(other, np.logical_xor)

    def __sub__(self, other: "Spans") -> "Spans":
        return self._combined(other, np.greater)

    def _combined(self, other: "Spans", rule: Callable[[Array, Array], Array]) -> "Spans":
        places = np.union1d(self.ends, other.ends)
        own, others = (each.ends.searchsorted(places, "right") % 2 for each in (self, other))
        return Spans(places[run_ends(rule(own, others))])

    @cached_property
    def rows(self) -> tuple[Array, Array, Array]:
        """Each stretch's row, its first column, and the column after its last."""
        return self.ends[::2] // _ROW, self.ends[::2] % _ROW, self.ends[1::2] % _ROW

    @property
    def area(self) -> int:
        return int((self.ends[1::2] - self.ends[::2]).sum())

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        """(x, y, width, height)."""
        if not self:
            return 0, 0, 0, 0
        ys, starts, stops = self.rows
        x, y = int(starts.min()), int(ys[0])
        return x, y, int(stops.max()) - x, int(ys[-1]) + 1 - y

    def moved(self, right: int, down: int) -> "Spans":
        return Spans(self.ends + (down * _ROW + right))

    def enlarged(self, row_edges: Array, column_edges: Array) -> "Spans":
        """The mask in which pixel i along an axis reaches from that axis's edge i to edge i + 1."""
        ys, xs = np.divmod(self.ends, _ROW)
        heights = np.diff(row_edges)[ys]
        return Spans.toggled_at(
            counted_from(row_edges[ys], heights), np.repeat(column_edges[xs], heights)
        )

    def sampled(self, ys: Array, xs: Array) -> Array:
        """bool (len(ys), len(xs)): the mask where these rows cross these rising columns."""
        firsts = self.ends.searchsorted(ys * _ROW)
        counts = self.ends.searchsorted((ys + 1) * _ROW) - firsts
        columns = xs.searchsorted(self.ends[counted_from(firsts, counts)] % _ROW)
        changes = np.repeat(np.arange(len(ys)) * len(xs), counts) + columns
        runs = np.diff(changes, prepend=0, append=len(ys) * len(xs))
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(len(ys), len(xs))

    def within(self, window: Window) -> Array:
        ys, xs = (np.arange(span.start, span.stop) for span in window)
        return self.sampled(ys, xs)

    def patch(self) -> Patch:
        x, y, width, height = self.box
        check_patch_size(width, height)
        return Patch(x, y, self.within((slice(y, y + height), slice(x, x + width))))


NO_SPANS = Spans(np.empty(0, np.int64))


def check_patch_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise CutlineError(
            f"An object spans {width:,}×{height:,} pixels, and here the limit is {MAX_PIXELS:,}."
        )
