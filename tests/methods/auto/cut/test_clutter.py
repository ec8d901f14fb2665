"""The program-made clutter and restaged photos that the cut is fitted on."""

import numpy as np
from PIL import Image
from scipy import ndimage

from benchmarks.instances import Entry
from tests.scenes import iou
from training.cut.clutter import crowded_photo, parted_photo
from training.cut.staging import repainted_photo, shadowed_photo, tight_photo

Y, X = np.indices((150, 200))
DISC = np.hypot(Y - 75, X - 100) < 40


def entry_of(folder, name, *layers):
    """A grey photo with (mask, colour) layers, which together are its object."""
    image = np.full((*layers[0][0].shape, 3), 128, np.uint8)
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


def test_a_repainted_object_is_asked_for_whole_with_its_smaller_part_changed(tmp_path):
    top, bottom = DISC & (Y < 65), DISC & (Y >= 65)
    entry = entry_of(tmp_path, "disc", (top, (230, 0, 0)), (bottom, (0, 0, 230)))
    photo = repainted_photo(entry, np.random.default_rng(0))
    changed = np.abs(np.int16(photo.image) - entry.read()[0]).max(axis=2) > 30
    assert np.array_equal(photo.masks, [DISC]) and iou(changed, top) > 0.85


def test_a_drawn_shadow_darkens_the_ground_and_is_no_part_of_the_mask(tmp_path):
    rng, entry = np.random.default_rng(0), entry_of(tmp_path, "disc", (DISC, (230, 0, 0)))
    photos = [shadowed_photo(entry, [np.full((99, 99, 3), 128, np.uint8)], rng) for _ in range(20)]
    beside = ndimage.binary_dilation(DISC, iterations=4) & ~DISC
    darkest = [np.percentile(photo.image[beside], 5) / np.median(photo.image) for photo in photos]
    assert np.median(darkest) < 0.7
    assert all(np.array_equal(photo.masks, [DISC]) for photo in photos)


def test_a_tight_photo_often_crops_its_object(tmp_path):
    rng, disc = np.random.default_rng(0), DISC.repeat(3, axis=0).repeat(3, axis=1)
    photos = [tight_photo(entry_of(tmp_path, "disc", (disc, (230, 0, 0))), rng) for _ in range(20)]
    assert sum(photo.masks[0][-1].any() for photo in photos) > 10
    for photo in photos:
        assert np.array_equal(photo.masks, [photo.image[..., 1] == 0])
        assert photo.masks[0].mean() > 0.3
