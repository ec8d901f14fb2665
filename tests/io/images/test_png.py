"""Our PNG encoder, read back by libpng and by Pillow."""

import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from cutline.io.images import png


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2"])
@pytest.mark.parametrize("shape", [(1, 1), (9, 7), (9, 7, 1), (9, 7, 2), (1, 7, 3), (9, 1, 4)])
def test_any_depth_bands_and_layout_come_back_exactly(dtype, shape, monkeypatch):
    monkeypatch.setattr(png, "_CHUNK_BYTES", 20)
    values = np.random.default_rng(0).integers(65536, size=shape).astype(dtype, order="F")
    found = imagecodecs.png_decode(png.encode_png(values))
    assert found.itemsize == values.itemsize
    assert np.array_equal(np.atleast_3d(found), np.atleast_3d(values))


def test_a_palette_and_a_profile_are_kept():
    indices, palette = np.uint8([[0, 2], [1, 0]]), np.uint8([(0, 0, 0), (9, 8, 7), (1, 2, 3)])
    picture = Image.open(io.BytesIO(png.encode_png(indices, palette, b"some profile")))
    assert np.array_equal(picture, indices) and picture.info["icc_profile"] == b"some profile"
    assert np.array_equal(picture.convert("RGB"), palette[indices])
