"""Masks as stretches of rows, against the same masks as arrays."""

import numpy as np
import pytest
import shapely

from cutline.core.patch import Patch
from cutline.core.spans import Spans
from cutline.core.windows import whole
from cutline.io.documents.annotations import MaskRecord
from cutline.io.exports.polygons import outline


@pytest.mark.parametrize("seed", range(12))
def test_spans_do_what_arrays_do(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.random((2, 9, 7)) < rng.choice([0, 0.1, 0.5, 0.9, 1], (2, 1, 1))
    one, other = (Spans.of(Patch.of(mask)) for mask in (first, second))
    for spans, mask in (
        (one | other, first | second),
        (Spans.union([one, other, one]), first | second),
        (one & other, first & second),
        (one ^ other, first ^ second),
        (one - other, first & ~second),
    ):
        record = MaskRecord.of(Patch.of(mask))
        assert np.array_equal(spans.within(whole(mask.shape)), mask) and spans.area == mask.sum()
        assert MaskRecord.of(spans) == record and np.array_equal(record.spans().ends, spans.ends)
    assert np.array_equal(one.sampled(np.r_[1:9:3], np.r_[2:7:2]), first[1::3, 2::2])
    heights, widths = rng.integers(0, 4, 9), rng.integers(0, 4, 7)
    large = first.repeat(heights, axis=0).repeat(widths, axis=1)
    enlarged = one.enlarged(np.cumsum([0, *heights]), np.cumsum([0, *widths]))
    assert np.array_equal(enlarged.within(whole(large.shape)), large)
    if one:
        shapes = (shapely.multipolygons(outline(mask, True)) for mask in (one, Patch.of(first)))
        assert shapely.equals(*shapes)
