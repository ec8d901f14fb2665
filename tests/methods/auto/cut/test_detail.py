"""Thin and small things, which the work size cannot show."""

import io

import numpy as np
import pytest
from PIL import Image, ImageFilter
from scipy import ndimage

import cutline
from benchmarks import user
from cutline import sample
from cutline.core.strokes import Strokes
from cutline.methods.auto.cut.detail import cut_in_detail
from cutline.methods.auto.cut.detail.lost_parts import add_lost_parts
from cutline.regions.reduction import Reduction
from tests.methods.auto.cut.thin_scenes import AERIALS, aerials, drawn, head, noisy, painted
from tests.scenes import iou

LINE = [[(200, 300), (3800, 2700)]]
SHAPE = 300, 400


@pytest.fixture(scope="module")
def line_and_dot():
    shape = 3000, 4000
    line, dot = drawn(shape, LINE, 8), drawn(shape, ellipses=[(3000, 500, 3008, 508)])
    return cutline.prepare(painted(128, (line | dot, 0))), line, dot


def test_a_stroke_along_a_line_selects_the_line(line_and_dot):
    scene, line, _ = line_and_dot
    strokes = drawn(line.shape, LINE, 3).astype(np.uint8)
    assert iou(scene.cut(strokes).mask, line) > 0.97
    strokes[2500:2520, 300:1500] = 2
    assert iou(scene.cut(strokes).mask, line) > 0.97


def test_a_click_selects_a_dot(line_and_dot):
    scene, _, dot = line_and_dot
    assert iou(scene.cut(object_points=[(3004, 504)]).mask, dot) > 0.97


def test_a_brush_wider_than_the_thing_takes_no_more_than_it_covers(line_and_dot):
    scene, line, dot = line_and_dot
    half = [[LINE[0][0], np.mean(LINE[0], axis=0)]]
    wide = drawn(line.shape, half, 24) | drawn(line.shape, ellipses=[(2992, 492, 3016, 516)])
    assert iou(scene.cut(wide).mask, wide | line | dot) > 0.97


WAVE = [[(x, 400 + 200 * np.sin(x / 120)) for x in range(80, 1120, 20)]]


@pytest.mark.parametrize(
    ("backdrop", "colour", "noise"),
    [(128, 0, 25), (128, 112, 1), (128, (160, 115, 128), 3), (20, 220, 6)],
    ids=["noisy", "faint", "as light", "light on dark"],
)
def test_a_hard_to_see_line_or_dot_is_selected_by_any_prompt(backdrop, colour, noise):
    shape = 800, 1200
    line, dot = drawn(shape, WAVE, 5), drawn(shape, ellipses=[(600, 700, 608, 708)])
    others = drawn(shape, ellipses=[(700, 720, 708, 728), (100, 60, 108, 68)])
    image = painted(backdrop, (line | dot | others, colour), noise=0)
    scene = cutline.prepare(noisy(image, noise))
    for truth, prompt in (
        (line, {"strokes": drawn(shape, WAVE, 1)}),
        (line, {"box": (70, 190, 1120, 610)}),
        (dot, {"object_points": [(604, 704)]}),
        (dot, {"box": (580, 690, 620, 735)}),
        (dot, {"box": user.tight_box(dot)}),
    ):
        assert iou(scene.cut(**prompt).mask, truth) > 0.9, list(prompt)


def test_specks_and_twigs_in_a_busy_scene_are_not_what_a_box_is_round():
    shape = 400, 600
    thing, meadow = drawn(shape, ellipses=[(340, 230, 420, 350)]), np.zeros(shape, bool)
    meadow[150:] = True
    twigs = drawn(
        shape, [[(300, 10), (305, 140)], [(20, 200), (24, 200)], [(570, 200), (574, 200)]], 3
    )
    image = painted(240, (meadow, (70, 120, 50)), (thing, (150, 60, 50)), (twigs, 0))
    assert cutline.cut(image, box=(0, 0, 600, 400)).mask[thing].mean() > 0.9


def test_a_blurred_line_gains_no_halo():
    line = drawn((800, 1200), WAVE, 6)
    image = ndimage.gaussian_filter(painted(30, (line, 220)), (0.7, 0.7, 0))
    assert iou(cutline.cut(image, drawn(line.shape, WAVE, 1)).mask, line) > 0.93


@pytest.mark.kernels
def test_of_two_crossing_lines_a_click_takes_its_colour_and_strokes_take_their_own():
    paths = [[(20, 40), (380, 260)]], [[(40, 280), (360, 20)]]
    first, second = (drawn(SHAPE, path, 3) for path in paths)
    click = {"object_points": [(110, 95)]}
    assert iou(cutline.cut(painted(128, (first, 0), (second, 240)), **click).mask, first) > 0.95
    strokes = np.select([drawn(SHAPE, path) for path in paths], [1, 2])
    assert iou(cutline.cut(painted(128, (first | second, 0)), strokes).mask, first) > 0.95


@pytest.mark.parametrize("band", [np.s_[40:60], np.s_[:50], np.s_[:, 10_000:10_030]])
def test_a_dim_band_of_a_noisy_strip(band):
    mask = np.zeros((100, 24_000), bool)
    mask[band] = True
    image, centre = noisy(painted(128, (mask, 60), noise=0), 6), np.argwhere(mask).mean(axis=0)
    assert iou(cutline.cut(image, object_points=[centre[::-1]]).mask, mask) > 0.93


@pytest.mark.parametrize("band", [np.s_[30:70], np.s_[:, 20_000:30_000]], ids=["along", "across"])
def test_a_band_of_a_long_strip(band):
    mask = np.zeros((100, 60_000), bool)
    mask[band] = True
    scene = cutline.prepare(painted(128, (mask, (200, 60, 40))))
    assert iou(scene.cut(object_points=[(25_000, 50)]).mask, mask) > 0.97


@pytest.mark.parametrize("colour", [(45, 45, 50), (150, 40, 30)], ids=["alike", "unlike"])
def test_aerials_are_kept_and_no_sky(colour):
    image, body, thin = aerials(colour)
    scene, on_each = cutline.prepare(image), [np.mean(line, axis=0) for line in AERIALS]
    for prompt in (
        {"box": user.tight_box(body | thin)},
        {"object_points": [(800, 800)]},
        {"object_points": on_each},
        {"object_points": [(800, 800), *on_each]},
    ):
        mask = scene.cut(**prompt).mask
        assert mask[thin].mean() > 0.95
        assert np.count_nonzero(mask & ~body & ~thin) < 300


def test_a_click_on_a_thin_part_leads_to_a_body_of_its_colour():
    image, body, thin = aerials()
    assert iou(cutline.cut(image, object_points=[(800, 300)]).mask, body | thin) > 0.99


def test_strands_are_kept_without_the_backdrop_between_them():
    image, body, thin = head()
    scene = cutline.prepare(image)
    for prompt in ({"object_points": [(600, 450)]}, {"box": user.tight_box(body | thin)}):
        mask = scene.cut(**prompt).mask
        assert mask[thin].mean() > 0.9
        assert iou(mask, body | thin) > 0.95


def test_soft_strands_in_a_jpeg_are_kept_even_where_they_leave_the_picture():
    image, body, thin = (part[150:] for part in head())
    file = io.BytesIO()
    Image.fromarray(image).filter(ImageFilter.GaussianBlur(0.7)).save(file, "JPEG", quality=85)
    mask = cutline.cut(np.asarray(Image.open(file)), object_points=[(600, 300)]).mask
    assert thin[0].any() and mask[thin].mean() > 0.85
    assert not (mask & ~ndimage.binary_dilation(body | thin, iterations=3)).any()


def test_a_highlight_beside_the_saucer_leaves_no_loose_strand():
    mask = cutline.cut(cutline.read_image(sample.PHOTO), sample.strokes()).mask
    solid = ndimage.binary_opening(mask, iterations=2)
    assert not (mask & ~ndimage.binary_dilation(solid, iterations=8)).any()


@pytest.mark.parametrize("size", [(1944, 2592), (3000, 4000)])
def test_the_handle_of_the_bag_is_unbroken(data, size):
    image = np.asarray(Image.open(data / "highres/images/bag.jpg").resize(size))
    truth = np.asarray(Image.open(data / "highres/masks/bag.png").convert("L").resize(size)) > 128
    mask = cutline.cut(image, box=user.tight_box(truth)).mask
    above_the_bag = np.s_[: int(0.4 * len(mask))]
    pieces = ndimage.label(mask[above_the_bag], np.ones((3, 3)))[0]
    ends = [set(half[half > 0]) for half in np.split(pieces[-1], 2)]
    assert ends[0] & ends[1]
    assert iou(mask[above_the_bag], truth[above_the_bag]) > 0.7


BODY = drawn(SHAPE, ellipses=[(150, 120, 250, 220)])
SPIKE = drawn(SHAPE, [[(200, 170), (230, 30)]], 2) & ~BODY


def detailed(image, coarse=BODY, marks=None, box=None, clicked=True):
    """The step alone, on a coarse cut that finds `coarse`."""
    marks = np.zeros(SHAPE, np.uint8) if marks is None else marks
    marks[170, 190] = clicked
    image = image if isinstance(image, cutline.Image) else cutline.Image(image)
    labels = np.where(coarse, 1, 2) * image.has_data
    return cut_in_detail(Reduction.to(image, None), Strokes(marks, box), lambda _: labels)


@pytest.mark.kernels
@pytest.mark.parametrize("bands", [[0], [0, 1, 2], [0, 1, 2, 0, 1]])
def test_any_coarse_cut_gains_the_thin_part(bands):
    valid = np.ones(SHAPE, bool)
    valid[:60, 235:] = False
    image = cutline.Image(painted(200, (BODY | SPIKE, 40))[..., bands], valid)
    assert np.array_equal(detailed(image), np.where(BODY | SPIKE, 1, 2) * valid)


@pytest.mark.kernels
@pytest.mark.parametrize("gap", [9, 12, 16, 30])
def test_a_gap_in_a_faint_strand_is_filled(gap):
    strand = drawn(SHAPE, [[(200, 170), (200, 20)]], 2) & ~BODY
    coarse = BODY | strand
    coarse[60 : 60 + gap] = False
    found = detailed(painted(200, (BODY | strand, 170)), coarse)
    assert np.array_equal(found == 1, BODY | strand)


@pytest.mark.kernels
def test_a_line_that_leaves_the_picture_or_the_box_or_is_marked_stays_backdrop():
    wire = drawn(SHAPE, [[(0, 160), (399, 180)]], 2)
    assert np.array_equal(detailed(painted(200, (BODY | wire, 40))) == 1, BODY)
    image = painted(200, (BODY | SPIKE, 40))
    assert np.array_equal(detailed(image, box=(145, 100, 255, 225)) == 1, BODY)
    marks = np.zeros(SHAPE, np.uint8)
    marks[tuple(np.argwhere(SPIKE)[40])] = 2
    assert np.array_equal(detailed(image, marks=marks) == 1, BODY)


@pytest.mark.kernels
def test_a_pocket_between_strands_is_cleared_unless_it_is_marked_or_closed():
    strands = drawn(SHAPE, [[(190, 170), (190, 30)], [(210, 170), (210, 30)]], 2)
    coarse, marks = BODY.copy(), np.zeros(SHAPE, np.uint8)
    coarse[30:170, 190:212] = True
    image = painted(200, (BODY | strands, 40))
    assert np.array_equal(detailed(image, coarse) == 1, BODY | strands)
    lid = drawn(SHAPE, [[(190, 30), (211, 30)]], 2)
    assert (detailed(painted(200, (BODY | strands | lid, 40)), coarse)[35:170, 192:208] == 1).all()
    marks[100, 200] = 1
    assert (detailed(image, coarse, marks)[35:170, 192:208] == 1).all()


@pytest.mark.kernels
def test_a_closed_pocket_in_hair_is_cleared_but_not_the_inside_of_a_drawing():
    hairs = drawn(SHAPE, [[(x, 170), (3 * x - 400, 60)] for x in range(170, 240, 10)], 2)
    loop = drawn(SHAPE, [[(160, 145), (140, 125), (155, 108), (172, 132)]], 2)
    whole = BODY | hairs | loop
    found = detailed(painted(200, (whole, 40)), ndimage.binary_fill_holes(BODY | loop))
    assert not (found[~whole] == 1).any() and (found[hairs] == 1).mean() > 0.98
    face = ndimage.binary_erosion(BODY, iterations=2)
    found = detailed(painted(200, (whole & ~face, 40)), box=(0, 0, 399, 299), clicked=False)
    assert (found[face] == 1).all()


@pytest.mark.kernels
def test_a_box_round_more_than_a_thin_thing_is_left_to_the_coarse_cut():
    rim = BODY & ~ndimage.binary_erosion(BODY, iterations=2)
    kite = drawn(SHAPE, ellipses=[(300, 30, 340, 70)])
    string = drawn(SHAPE, [[(40, 270), (320, 50)]], 2)
    for seen, coarse in ((rim, BODY), (kite | string, kite)):
        found = detailed(painted(200, (seen, 40)), coarse, box=user.tight_box(seen), clicked=False)
        assert np.array_equal(found == 1, seen | coarse)


def test_a_lost_part_comes_back_if_it_touches_is_unmarked_and_has_the_objects_colours():
    bins, labels = np.full(SHAPE, 1000, np.uint16), np.where(BODY, 1, 2).astype(np.int32)
    arm, apart, marked, shadow = (
        drawn(SHAPE, [line], 12) & ~BODY
        for line in (
            [(200, 170), (290, 170)],
            [(110, 100), (130, 100)],
            [(200, 170), (200, 90)],
            [(200, 170), (200, 250)],
        )
    )
    bins[BODY | arm | apart | marked], bins[shadow] = 9000, 5000
    marks = np.zeros(SHAPE, np.uint8)
    marks[100, 200] = 2
    add_lost_parts(labels, bins, Strokes(marks, (100, 80, 300, 260)))
    assert np.array_equal(labels == 1, BODY | arm)


def test_a_box_takes_a_thing_that_is_larger_than_its_mask_and_unlike_the_outside():
    bins = np.where(BODY, 9000, 1000).astype(np.uint16)
    for found, is_taken in ((np.s_[90:95, 110:120], True), (np.s_[80:118, 100:400], False)):
        labels = np.full(SHAPE, 2, np.int32)
        labels[found] = 1
        add_lost_parts(labels, bins, Strokes(np.zeros(SHAPE, np.uint8), (100, 80, 400, 260)))
        assert (labels[BODY] == (1 if is_taken else 2)).all()


def test_a_box_keeps_a_flat_rectangular_body_with_its_aerials():
    body = np.zeros((1200, 1600), bool)
    body[680:1000, 560:1040] = True
    whole = body | drawn(body.shape, AERIALS, 5)
    sky = np.linspace((90, 140, 220), (200, 220, 240), len(body))[:, None]
    image = painted(sky, (whole, (45, 45, 50)), noise=0)
    mask = cutline.cut(image, box=user.tight_box(whole)).mask
    assert iou(mask, whole) > 0.98 and mask[whole & ~body].mean() > 0.95


@pytest.mark.kernels
def test_a_click_inside_a_drawing_keeps_all_its_panes():
    bars = drawn(SHAPE, [[(x, 100), (x, 200)] for x in range(160, 250, 20)], 2)
    coarse = np.zeros(SHAPE, bool)
    coarse[100:201, 160:242] = True
    assert np.array_equal(detailed(painted(200, (bars, 40)), coarse) == 1, coarse | bars)


@pytest.mark.kernels
def test_marks_boxes_and_no_data_hold_on_random_scribbles():
    rng = np.random.default_rng(0)
    for _ in range(150):
        shape = tuple(rng.choice([1, 2, 9, 40, 90], 2))
        corners = rng.integers(0, shape[::-1], (8, 2, 2)).tolist()
        ink, coarse = drawn(shape, corners, 1), drawn(shape, corners[:3], 9)
        valid = (rng.random(shape) > rng.choice([0, 0.02, 0.5])) | ink
        image = cutline.Image(painted(200, (ink, 40))[..., : rng.integers(1, 4)], valid)
        marks = (
            rng.integers(1, 4, shape) * (rng.random(shape) < rng.choice([0, 0.002, 0.05])) * valid
        )
        (x0, y0), (x1, y1) = np.sort(corners[-1], axis=0)
        strokes = Strokes(marks, (x0, y0, x1 + 1, y1 + 1) if rng.random() < 0.5 else None)
        labels = np.where(coarse, 1, strokes.leftover_class) * valid
        found = cut_in_detail(Reduction.to(image, None), strokes, lambda _, given=labels: given)
        is_fixed = (strokes.fixed > 0) & valid
        assert np.array_equal(found > 0, valid)
        assert np.array_equal(found[is_fixed], strokes.fixed[is_fixed])


def test_a_dab_that_covers_a_speck_on_a_small_thing_selects_the_thing():
    thing = drawn(SHAPE, ellipses=[(184, 154, 216, 186)])
    speck, dab = (drawn(SHAPE, ellipses=[(200 - r, 170 - r, 200 + r, 170 + r)]) for r in (1, 3))
    assert iou(cutline.cut(painted(150, (thing, 40), (speck, 220)), dab).mask, thing) > 0.9


def test_a_stroke_that_only_crosses_lines_speaks_for_the_thing_that_they_lie_on():
    lines = drawn(SHAPE, [[(x, 150), (x, 190)] for x in range(170, 240, 15)], 2)
    strokes = drawn(SHAPE, [[(165, 170), (235, 170)]], 3)
    assert iou(cutline.cut(painted(60, (BODY, 220), (lines, 0)), strokes).mask, BODY) > 0.95


@pytest.mark.kernels
def test_thin_things_of_several_classes_keep_their_ids():
    lines = [drawn(SHAPE, [[(20, y), (380, y + 20)]], 2) for y in (40, 250)]
    marks = np.zeros(SHAPE, np.uint8)
    for line, class_id in zip(lines, (3, 4), strict=True):
        marks[tuple(np.argwhere(line)[300])] = class_id
    marks[150, 100:300] = 9
    labels = cutline.cut(painted(200, (lines[0] | lines[1], 40)), marks).labels
    assert np.array_equal(labels, np.select(lines, [3, 4], 9))
