"""A bounded sample of the marked pixels of all teaching images."""

from dataclasses import dataclass

import numpy as np

from cutline.kernels.arrays import Array


@dataclass(frozen=True, eq=False)
class Marks:
    """One row a marked pixel.

    labels: its class's place in `Classes.ids`.
    strokes: the number of its stroke, which is a connected set of marks of one class.
    weights: its say in a fit. Every class has the same in all. Within a class, a stroke's grows
        with the square root of its size, so that a dab counts beside a long stroke.
    colours: its (bands,) values on the model's scale.
    planes: whatever else the method measured there.
    """

    labels: Array
    strokes: Array
    weights: Array
    colours: Array
    planes: Array


class Reservoir:
    """Rows from many arrays in bounded memory. When it is full, all of them are thinned alike."""

    def __init__(self, most_rows: int) -> None:
        self._most_rows, self._stride = most_rows, 1
        self._parts: list[Array] = []

    def add(self, rows: Array) -> None:
        self._parts.append(rows[:: self._stride].copy())
        if sum(map(len, self._parts)) > self._most_rows:
            self._parts, self._stride = [self.rows[::2].copy()], 2 * self._stride

    @property
    def rows(self) -> Array:
        return np.concatenate(self._parts)


def sample_strokes(places: Array, width: int, most: int) -> tuple[Array, Array, Array]:
    """About `most` pixels at the most, of those at rising flat places, and some of every stroke.

    Returns their places, their strokes' numbers from 0, and those strokes' sizes.
    """
    from scipy import ndimage

    y, x = map(_packed, np.divmod(places, width))
    marked = np.zeros((y.max() + 1, x.max() + 1), bool)
    marked[y, x] = True
    strokes = ndimage.label(marked, np.ones((3, 3)))[0][y, x] - 1
    sizes = np.bincount(strokes)
    if len(places) > most:
        by_stroke = np.argsort(strokes, kind="stable")
        places, strokes = places[by_stroke], strokes[by_stroke]
        quotas = np.minimum(np.ceil(most * np.sqrt(sizes) / np.sqrt(sizes).sum()), sizes)
        rank_in_stroke = np.arange(len(places)) - (np.cumsum(sizes) - sizes)[strokes]
        # A pixel is kept each time its stroke's running quota passes a whole number.
        kept = rank_in_stroke * quotas[strokes] % sizes[strokes] < quotas[strokes]
        places, strokes = places[kept], strokes[kept]
    return places, strokes, sizes[strokes]


def _packed(lines: Array) -> Array:
    """Rows or columns, with one blank line for each run of them. That parts strokes as well."""
    used = np.bincount(lines) > 0
    return (np.cumsum(used | np.roll(used, 1)) - 1)[lines]
