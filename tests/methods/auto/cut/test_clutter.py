"""The program-made clutter that the cut is fitted on."""

import numpy as np
from PIL import Image

from benchmarks.instances import Entry
from tests.scenes import iou
from training.cut.clutter import crowded_photo, parted_photo

Y, X = np.indices((150, 200))
DISC = np.hypot(Y - 75, X - 100) < 40


def entry_of(folder, name, *layers):
    """A grey photo with (mask, colour) layers, which together are its object."""
    image = np.full((*DISC.shape, 3), 128, np.uint8)
    for mask, colour in layers:
        image[mask] = colour
    paths = folder / f"{name}.png", folder / f"{name}-mask.png"
    Image.fromarray(image).save(paths[0])
    Image.fromarray(np.any([mask for mask, _ in layers], axis=0)).save(paths[1])
    return Entry(*paths)


def test_the_masks_of_a_crowd_lie_on_the_pasted_things(tmp_path):
    rng, wedge = np.random.default_rng(0), (X > 40) & (Y > X / 2) & (Y < 90)
    entries = [entry_of(tmp_path, "wedge", (wedge, (230, 0, 0)))] * 6
    photos = [crowded_photo(entries, rng) for _ in range(20)]
    assert sum(len(photo.masks) == 2 for photo in photos) > 10
    for photo in photos:
        is_red = photo.image[..., 1] < 110
        assert is_red.sum() >= wedge.sum()
        assert all(is_red[mask].mean() > 0.95 for mask in photo.masks)


def test_an_object_is_parted_where_its_colour_changes(tmp_path):
    top, bottom = DISC & (Y < 65), DISC & (Y >= 65)
    entry = entry_of(tmp_path, "disc", (top, (230, 0, 0)), (bottom, (0, 0, 230)))
    smaller, larger = sorted(parted_photo(entry, np.random.default_rng(0)).masks, key=np.sum)
    assert iou(smaller, top) > 0.95 and np.array_equal(smaller ^ larger, DISC)
