"""The steps round the network, which need no model."""

import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial.distance import cdist

from cutline import Image, Strokes
from cutline.methods.sam.clues import Clues
from cutline.methods.sam.joining import mended, without_backdrop, without_strays
from cutline.methods.sam.masks import Masks, grid_centres
from cutline.methods.sam.picture import picture_of
from cutline.methods.sam.points import central_points, farthest_points, thinned
from cutline.methods.sam.ranking import best_candidate, candidates_of
from tests import scenes


def block(rows, columns, shape=(128, 128)):
    logits = np.full(shape, -8, np.float32)
    logits[slice(*rows), slice(*columns)] = 8
    return logits


def test_uneven_logits_are_resampled_as_scipy_does():
    rng = np.random.default_rng(0)
    rows, columns = (np.r_[0, np.sort(rng.random(count)), 1] for count in (5, 9))
    logits = rng.normal(size=(4, 7, 11)).astype(np.float32)
    places = np.stack(np.meshgrid(grid_centres(13), grid_centres(6), indexing="ij"), axis=-1)
    expected = RegularGridInterpolator((rows, columns), logits[2])(places)
    found = Masks(logits, np.ones(4), rows, columns).resampled((13, 6), 2)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_points_lie_on_marks_and_a_far_click_gets_its_own(seed):
    rng = np.random.default_rng(seed)
    pixels = np.vstack([np.argwhere(rng.random((40, 150)) < 0.5), [(400, 300)]]) + 0.5
    points = central_points(thinned(pixels, 8), 3, 8)
    assert len(points) == 3 and cdist(points, pixels).min(axis=1).max() == 0
    assert [400.5, 300.5] in points.tolist()


def test_a_dab_is_one_point():
    assert central_points(np.argwhere(np.ones((7, 7))), 3, 8).tolist() == [[3, 3]]


def test_three_points_are_a_stroke_s_middle_and_ends():
    stroke = np.c_[np.arange(101), np.zeros(101)]
    assert farthest_points(stroke, 3, 8)[:, 0].tolist() == [50, 0, 100]


@pytest.mark.parametrize("side", [64, 500, 4000])
def test_clicks_are_told_from_strokes_at_any_size(side):
    def are_clicks(marks):
        return Clues.of(Strokes(marks), 1, np.zeros((8, 8))).are_clicks

    marks, third = np.zeros((side, side), np.uint8), side // 3
    marks[third : third + 5, third : third + 5], marks[2 * third, third], marks[3, 3] = 1, 1, 2
    assert are_clicks(marks)
    marks[-2] = 2
    assert not are_clicks(marks)


def test_the_mask_that_obeys_the_marks_beats_those_that_sam_prefers():
    marks = np.zeros((128, 128), np.uint8)
    marks[40, 25:75], marks[100, 50] = 1, 2
    clues = Clues.of(Strokes(marks), 1, np.zeros(marks.shape, np.float32))
    part, spilt, right = (
        block((20, 60), (20, 40)),
        block((20, 120), (20, 80)),
        block((20, 60), (20, 80)),
    )
    centres = grid_centres(128)
    answer = Masks(
        np.stack([part, spilt, right, -right]), np.r_[0.9, 0.9, 0.6, 0.9], centres, centres
    )
    candidates = candidates_of(answer)
    assert best_candidate(candidates, clues.probes, clues) is candidates[2]


def test_a_missed_click_brings_its_part_but_a_stroke_that_strays_brings_little():
    body, part = block((20, 60), (20, 60)), block((90, 110), (90, 110))
    found = mended(body, np.maximum(body, part), np.array([100 * 128 + 100]))
    assert np.array_equal(found > 0, (body > 0) | (part > 0))
    found = mended(body, np.abs(body), np.array([40 * 128 + 61]))
    assert 0 < np.count_nonzero((found > 0) & (body < 0)) < 60


@pytest.mark.parametrize(
    ("conviction", "colour", "cleared"), [(1.5, 0, True), (8, 0, False), (1.5, 2, False)]
)
def test_only_a_lukewarm_area_of_the_backdrop_s_colour_is_cleared(conviction, colour, cleared):
    body, loop = block((60, 100), (20, 80)), block((20, 60), (20, 80)) > 0
    colours = np.where(loop, colour, body > 0)
    found = without_backdrop(np.where(loop, conviction, body), body, colours) > 0
    assert np.array_equal(found, (body > 0) | loop & (not cleared))


def test_an_unmarked_piece_stays_beside_one_marked_thing_but_not_beside_two():
    pieces = [block((10, 40), (left, left + 30)) for left in (0, 40, 80)]
    margins = np.max([*pieces, block((100, 102), (100, 102))], axis=0)
    for marked, kept in (([20 * 128 + 10], pieces), ([20 * 128 + 10, 20 * 128 + 50], pieces[:2])):
        found = without_strays(margins, np.array(marked))
        assert np.array_equal(found > 0, np.max(kept, axis=0) > 0)


@pytest.mark.parametrize("bands", [[0], [0, 2], [0, 1, 2], [0, 1, 2, 1, 0]])
def test_any_bands_become_a_photo_in_which_even_a_faint_disc_shows(bands):
    image, mask, _ = scenes.disc(noise=0)
    picture = picture_of(Image(120 + image[..., bands] // 16), 256)
    assert picture.shape == (64, 64, 3) and picture.dtype == np.float32
    assert picture.min() >= 0 and picture.max() <= 1
    assert np.abs(picture[mask].mean(axis=0) - picture[~mask].mean(axis=0)).max() > 0.3
