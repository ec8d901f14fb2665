"""The method `sam` with the real model. `test_contract` and `test_quality` run it too."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest

import cutline
from benchmarks import user
from cutline.methods.sam import recipe
from tests import scenes
from tests.methods import demo_photo
from tests.methods.auto.cut.thin_scenes import AERIALS, aerials, drawn, painted
from tests.methods.demo_photo import COFFEE, CUP, FLOOR, SAUCER, SPOON, TABLE
from tests.scenes import iou

pytestmark = pytest.mark.usefixtures("shared_encodings")

PHOTO, TRUTH = demo_photo.pixels(), demo_photo.regions()
WHOLE_CUP = ~np.isin(TRUTH, (TABLE, FLOOR))


@pytest.fixture
def scene():
    return cutline.prepare(PHOTO, "sam")


@pytest.fixture
def coarse_eyes(monkeypatch):
    """SAM sees the whole image at a quarter of its usual side, which is quicker and harder."""
    monkeypatch.setattr(recipe, "FULL_SIDE", 256)


def test_a_box_finds_a_spoon_that_mirrors_its_saucer(scene):
    spoon = TRUTH == SPOON
    box = user.tight_box(spoon)
    with_sam, without = scene.cut(box=box).mask, cutline.cut(PHOTO, box=box).mask
    assert iou(with_sam, spoon) > max(0.7, iou(without, spoon))


def test_a_box_round_the_whole_photo_finds_its_main_object(scene):
    assert iou(scene.cut(box=(0, 0, 300, 200)).mask, WHOLE_CUP) > 0.9


def test_marks_hold_in_any_order_and_thread_and_the_photo_is_encoded_once(scene, shared_encodings):
    on, off = [(145, 70), (80, 140), (200, 165)], [(20, 150), (280, 30)]

    def cut(step):
        return scene.cut(object_points=on[::step], background_points=off[::step]).mask

    with ThreadPoolExecutor(2) as pool:
        forwards, backwards = pool.map(cut, (1, -1))
    assert np.array_equal(forwards, backwards)
    assert [forwards[y, x] for x, y in on + off] == [True] * 3 + [False] * 2
    assert iou(forwards, WHOLE_CUP) > 0.9
    assert shared_encodings == [1024]


def test_a_cut_does_not_depend_on_those_before(scene):
    clicks = [(145, 70), (80, 140), (200, 165)]
    *_, last = (scene.cut(object_points=clicks[:count]).mask for count in (1, 2, 3))
    assert np.array_equal(last, cutline.cut(PHOTO, method="sam", object_points=clicks).mask)


def test_several_classes(scene):
    marks = np.zeros(TRUTH.shape, np.uint8)
    marks[72, 120:165], marks[165, 90:150], marks[30:170, 270] = COFFEE, SAUCER, TABLE
    marks[20, 125:160], marks[135:155, 182] = CUP, SPOON
    labels = scene.cut(marks).labels
    assert np.array_equal(labels[marks > 0], marks[marks > 0])
    assert np.mean(labels == np.where(TRUTH == FLOOR, TABLE, TRUTH)) > 0.85


def test_the_command_line(cli, tmp_path):
    image, mask, _ = scenes.disc()
    PIL.Image.fromarray(image).save(tmp_path / "disc.png")
    options = "--method", "sam", "--set", "device=cpu", "--set", "model=tiny"
    cli("cut", "disc.png", "--object", "32,32", *options, "-o", "mask.png")
    assert iou(cutline.read_mask(tmp_path / "mask.png") == 1, mask) > 0.95


def test_clicks_on_four_discs_select_those_four(coarse_eyes):
    corners = [(x, y) for x in range(10, 230, 40) for y in range(10, 150, 40)]
    discs = [drawn((170, 250), ellipses=[(x, y, x + 28, y + 28)]) for x, y in corners]
    image, chosen = painted(60, (np.any(discs, axis=0), (210, 180, 90))), (0, 7, 13, 22)
    clicks = [np.add(corners[index], 14) for index in chosen]
    mask = cutline.cut(image, method="sam", object_points=clicks).mask
    assert iou(mask, np.any([discs[index] for index in chosen], axis=0)) > 0.9


def test_a_small_object_gets_one_close_up(coarse_eyes, shared_encodings):
    shape = 1200, 1600
    ring = drawn(shape, ellipses=[(900, 400, 980, 470)])
    ring &= ~drawn(shape, ellipses=[(925, 422, 955, 448)])
    scene = cutline.prepare(painted((70, 110, 60), (ring, (200, 90, 60))), "sam")
    for more in ([], [(968, 435)]):
        mask = scene.cut(box=user.tight_box(ring), object_points=more).mask
        assert iou(mask, ring) > 0.97
    assert shared_encodings == [256, 384]


def test_a_line_and_a_dot_at_twelve_megapixels(coarse_eyes):
    shape, path = (3000, 4000), [[(200, 300), (3800, 2700)]]
    line, dot = drawn(shape, path, 8), drawn(shape, ellipses=[(3000, 500, 3008, 508)])
    scene = cutline.prepare(painted(128, (line | dot, 0)), "sam")
    assert iou(scene.cut(drawn(shape, path, 3)).mask, line) > 0.9
    assert iou(scene.cut(object_points=[(3004, 504)]).mask, dot) > 0.9


def test_a_strip_is_left_to_the_default_cut(shared_encodings):
    band = np.zeros((40, 6000), bool)
    band[12:28] = True
    result = cutline.cut(painted(128, (band, 30)), method="sam", object_points=[(2500, 20)])
    assert iou(result.mask, band) > 0.9
    assert "default cut" in result.notes[0] and not shared_encodings


def test_aerials_are_kept_and_no_sky(coarse_eyes):
    image, body, thin = aerials()
    scene = cutline.prepare(image, "sam")
    for prompt in (
        {"box": user.tight_box(body | thin)},
        {"object_points": [(800, 800)]},
        {"object_points": [np.mean(line, axis=0) for line in AERIALS]},
    ):
        mask = scene.cut(**prompt).mask
        assert mask[thin].mean() > 0.9
        assert np.count_nonzero(mask & ~body & ~thin) < 1000


def test_too_many_classes_are_refused():
    image = scenes.disc()[0]
    marks = np.zeros((64, 64), np.uint8)
    marks.ravel()[:101] = np.arange(1, 102)
    with pytest.raises(cutline.CutlineError, match="at most 100 classes"):
        cutline.cut(image, marks, "sam")
