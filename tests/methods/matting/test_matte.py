"""`matte` and soft cut-outs, on drawn scenes whose alpha and colours are known."""

import numpy as np
import PIL.Image
import pytest
from PIL import ImageCms, ImageDraw
from scipy import ndimage
from skimage import data

import cutline
from benchmarks import composites

PALE, BLACK, BROWN, SKY = np.array([(235, 225, 210), (8, 8, 8), (60, 40, 25), (150, 190, 230)])


def disc(size=160, radius=50.3, blur=0.6):
    y, x = np.mgrid[:size, :size] - size / 2
    return ndimage.gaussian_filter((radius - np.hypot(y, x) + 0.5).clip(0, 1), blur)


def head(size=300):
    """The alpha of a disc with 2-pixel strands on its upper half, and the disc alone."""
    sheet, rng, centre = PIL.Image.new("L", (3 * size,) * 2), np.random.default_rng(0), 1.5 * size
    for angle in np.linspace(-2.9, -0.25, 36):
        turns = angle + rng.normal(0, 0.12) * np.linspace(0, 1, 8) ** 2
        points = centre * (1 + 1j) + np.linspace(200, rng.uniform(290, 360), 8) * np.exp(1j * turns)
        ImageDraw.Draw(sheet).line([(p.real, p.imag) for p in points], 255, 6)
    body = disc(size, 72)
    return np.maximum(np.asarray(sheet.reduce(3)) / 255, body), body > 0.5


def pasted(alpha, front, back, noise=0.0):
    mixed = alpha[..., None] * front + (1 - alpha[..., None]) * back
    mixed += np.random.default_rng(1).normal(0, noise, mixed.shape)
    return np.rint(mixed).clip(0, 255).astype(np.uint8)


def trimap_of(alpha, margin=5):
    sure = [
        ndimage.binary_erosion(a, None, margin, None, None, 1) for a in (alpha > 0.99, alpha < 0.01)
    ]
    return np.select(sure, [255, 0], 128).astype(np.uint8)


def matte_from(given, image, alpha):
    if given == "mask":
        return cutline.matte(image, alpha > 0.5)
    return cutline.matte(image, trimap=trimap_of(alpha))


either = pytest.mark.parametrize("given", ["mask", "trimap"])
ALPHA = disc()
IMAGE = pasted(ALPHA, PALE, BLACK, noise=1)


@either
@pytest.mark.parametrize("blur", [0, 1, 4])
def test_a_pale_object_shot_on_black_has_no_rim_on_white(given, blur):
    alpha = disc(blur=blur)
    soft = matte_from(given, pasted(alpha, PALE, BLACK, noise=1), alpha)
    assert soft.alpha.dtype == np.float32 and np.abs(soft.alpha - alpha).max() < 0.12
    assert (pasted(soft.alpha, soft.foreground, 255) >= PALE - 14).all()


def test_a_weave_finer_than_the_cells_leaves_no_haze(monkeypatch):
    monkeypatch.setattr("cutline.methods.matting.grid._MOST_CELLS", 500)
    y, x = np.indices(ALPHA.shape)
    cloth = SKY * (0.9 + 0.1 * np.sin(1.7 * y) * np.sin(1.7 * x))[..., None]
    soft = cutline.matte(pasted(ALPHA, BROWN, cloth, noise=3), ALPHA > 0.5)
    assert (soft.alpha[disc(radius=53) == 0] > 0).sum() < 20


def test_a_pixel_that_is_saved_as_opaque_has_its_own_colour():
    image = pasted(head()[0], BROWN, SKY, noise=4)
    soft = cutline.matte(image, head()[1])
    opaque = np.rint(255 * soft.alpha) == 255
    assert np.array_equal(soft.foreground[opaque], image[opaque])


def test_a_stepped_mask_gives_a_smooth_edge():
    steps = (ALPHA[1::4, 1::4] > 0.5).repeat(4, axis=0).repeat(4, axis=1)
    assert np.abs(cutline.matte(IMAGE, steps).alpha - ALPHA).max() < 0.15


def test_the_band_is_wide_in_hair_and_narrow_at_a_crisp_edge():
    alpha, body = head()
    soft = cutline.matte(pasted(alpha, BROWN, SKY, noise=2), body)
    assert (soft.alpha[(alpha > 0.5) & ~body] > 0.5).mean() > 0.8
    assert soft.alpha[ndimage.maximum_filter(alpha, 5) == 0].max() < 0.1
    chin = np.s_[180:]
    away = np.maximum(*(ndimage.distance_transform_edt(side) for side in (body, ~body))) > 7
    assert np.array_equal(soft.alpha[chin][away[chin]], body[chin][away[chin]])
    assert np.abs(soft.foreground[soft.alpha > 0.3] - BROWN).mean() < 6


@either
@pytest.mark.parametrize(
    "encode",
    [
        lambda v: v * np.uint16(257),
        lambda v: (v * np.uint16(16)).astype(">u2"),
        lambda v: v / 255,
        lambda v: v[..., 0],
        lambda v: v[..., :2].astype(np.int16) * 100 - 9000,
        lambda v: np.dstack([np.full((160, 160, 4), 7), v[..., 0]]).astype(np.float32) * 1e6,
        lambda v: np.tile(v, 20),
        lambda v: np.asfortranarray(v),
    ],
    ids=["16 bits", "12 bits", "float", "grey", "2 bands", "last of 5", "60 bands", "Fortran"],
)
def test_any_bands_and_depth(given, encode):
    pixels = encode(IMAGE)
    pixels.flags.writeable = False
    soft, pixels = matte_from(given, cutline.Image(pixels), ALPHA), np.atleast_3d(pixels)
    assert np.abs(soft.alpha - ALPHA).max() < 0.12
    assert soft.foreground.dtype == pixels.dtype and soft.foreground.shape == pixels.shape
    assert np.array_equal(soft.foreground[soft.alpha == 1], pixels[soft.alpha == 1])
    assert not soft.foreground[soft.alpha == 0].any()
    errors = soft.foreground[soft.alpha > 0.2].astype(float) - pixels[80, 80]
    assert np.abs(errors).max() < 0.1 * np.ptp(pixels[..., -1].astype(float))


@either
def test_no_data_is_transparent_and_its_fill_does_not_matter(given):
    valid = np.ones(ALPHA.shape, bool)
    valid[:61, :71] = valid[101] = False
    images = (np.where(valid[..., None], IMAGE, fill) for fill in (np.nan, -9999.0, 0.0))
    first, *others = (matte_from(given, cutline.Image(image, valid), ALPHA) for image in images)
    assert np.abs(first.alpha - ALPHA * valid).max() < 0.15 and not first.alpha[~valid].any()
    for other in others:
        assert np.array_equal(other.alpha, first.alpha)
        assert np.array_equal(other.foreground, first.foreground)


@either
def test_tiles_leave_no_seam_and_threads_change_nothing(given, monkeypatch):
    alpha = disc(420, 160, 2)
    image, found = pasted(alpha, BROWN, SKY, noise=1), []
    for threads in "13":
        monkeypatch.setenv("CUTLINE_THREADS", threads)
        found.append(matte_from(given, image, alpha))
    assert np.array_equal(found[0].alpha, found[1].alpha)
    assert np.array_equal(found[0].foreground, found[1].foreground)
    assert np.abs(found[0].alpha - alpha).max() < 0.1


def test_a_trimap_s_known_pixels_hold_even_against_the_image():
    trimap = trimap_of(ALPHA)
    trimap[29:33, 80], trimap[127:131, 80] = 0, 255
    alpha = cutline.matte(IMAGE, trimap=trimap).alpha
    assert (alpha[trimap == 255] == 1).all() and not alpha[trimap == 0].any()


def test_the_mask_is_believed_where_the_image_shows_no_edge():
    half = (ALPHA > 0.5) & (np.arange(160) < 81)
    for image in (IMAGE, np.full_like(IMAGE, 90)):
        alpha = cutline.matte(image, half).alpha
        assert np.abs(alpha - half)[45:115, 60:100].mean(axis=0).max() < 0.45
        assert not alpha[45:115, 84:].any() and (alpha[45:115, 60:78] == 1).all()
        assert not alpha[:, 90:].any(), "the other half's outline is no strand"


def test_an_outline_drawn_across_noise_grows_no_fur():
    mask, noise = disc(64, 21) > 0.5, np.random.default_rng(0).poisson(20, (64, 64))
    alpha = cutline.matte(noise.astype(np.uint16), mask).alpha
    assert np.abs(alpha - mask).sum() < 0.15 * mask.sum() and not alpha[disc(64, 30) == 0].any()


def test_a_patch_of_the_backdrop_s_colour_is_no_hole_and_a_twin_is_not_taken():
    image = np.hstack([IMAGE[:, :134], IMAGE[:, 26:]])
    image[70:90, 45:65] = BLACK
    alpha = cutline.matte(image, np.pad(ALPHA[:, :134] > 0.5, ((0, 0), (0, 134)))).alpha
    assert (alpha[70:90, 45:65] == 1).all() and not alpha[:, 136:].any()


@pytest.mark.parametrize("cells", [250_000, 3_000], ids=["small photo", "large photo"])
def test_thin_parts_and_specks_of_the_mask_are_kept(cells, monkeypatch):
    monkeypatch.setattr("cutline.methods.matting.grid._MOST_CELLS", cells)
    mask = disc(400, 90) > 0.5
    mask[200:202, 10:390] = mask[10:390, 333] = mask[30:33, 30:33] = mask[370, 60] = True
    alpha = cutline.matte(pasted(mask * 1.0, BROWN, SKY, noise=2), mask).alpha
    assert alpha[mask].min() > 0.7 and alpha[~mask].max() < 0.3


@pytest.mark.kernels
@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 1), (2, 2), (5, 5), (3, 600)])
def test_tiny_images_and_random_marks_give_valid_mattes(shape):
    rng = np.random.default_rng(sum(shape))
    image = cutline.Image(rng.random((*shape, 3)))
    for share in (0, 0.5, 1):
        alpha = cutline.matte(image, rng.random(shape) < share).alpha
        assert alpha.shape == shape and alpha.min() >= 0 and alpha.max() <= 1
        assert share == 0.5 or (alpha == share).all()
    trimap = rng.choice([0, 99, 255], shape)
    trimap.flat[0], trimap.flat[-1] = 0, 255
    assert np.isfinite(cutline.matte(image, trimap=trimap).foreground).all()


def test_masks_are_taken_as_files_hold_them():
    mask = ALPHA > 0.5
    expected = cutline.matte(IMAGE, mask).alpha
    for stored in (np.dstack([mask * np.uint8(255)] * 3), cutline.Image(mask * 1.0), mask * 2 - 1):
        assert np.array_equal(cutline.matte(IMAGE, stored).alpha, expected)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({}, "either"),
        ({"mask": ALPHA > 0, "trimap": trimap_of(ALPHA)}, "either"),
        ({"mask": ALPHA[1:] > 0}, "shape"),
        ({"mask": "mask.png"}, "read_image"),
        ({"mask": cutline.Segmentation(np.ones((160, 160), np.int32))}, r"\.mask"),
        ({"mask": trimap_of(ALPHA)}, "trimap="),
        ({"mask": 2 - (ALPHA > 0.5)}, "labels == 1"),
        ({"mask": ALPHA * np.nan}, "NaN"),
        ({"trimap": trimap_of(ALPHA) / 255}, "value 255"),
        ({"trimap": trimap_of(ALPHA).clip(1, 255)}, "value 0"),
        ({"trimap": trimap_of(ALPHA) * np.uint16(257)}, "runs from 0 to 65535"),
    ],
)
def test_bad_input_is_named(given, words):
    with pytest.raises(cutline.CutlineError, match=words):
        cutline.matte(IMAGE, **given)


def test_the_command_s_cutout_is_soft_unless_hard_and_its_mask_is_exact(cli, tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    pixels = IMAGE * np.uint16(257)
    cutline.write_cutout(tmp_path / "a.png", cutline.Image(pixels, profile=profile), ALPHA > -1)
    cli("cut", "a.png", "--object", "80,80", "--cutout", "soft.png", "-o", "one.png")
    cli("cut", "a.png", "--object", "80,80", "--cutout", "hard.png", "-o", "two.png", "--hard")
    assert (tmp_path / "one.png").read_bytes() == (tmp_path / "two.png").read_bytes()
    soft, hard = (cutline.read_image(tmp_path / name) for name in ("soft.png", "hard.png"))
    mask = cutline.read_mask(tmp_path / "one.png") == 1
    assert np.array_equal(hard.alpha, mask * 65535)
    assert np.array_equal(hard.pixels, pixels * mask[..., None])
    assert soft.pixels.dtype == np.uint16 and soft.profile == profile
    assert np.abs(soft.alpha / 65535 - ALPHA).max() < 0.12
    assert (pasted(soft.alpha / 65535, soft.pixels / 257, 255) >= PALE - 14).all()


@pytest.mark.parametrize(("dtype", "opaque"), [(np.uint8, 255), (np.int16, 32767), ("f4", 1)])
def test_a_cutout_keeps_the_image_s_own_transparency_and_hides_nothing(tmp_path, dtype, opaque):
    pixels, own = np.full((1, 4, 1), 90, dtype), np.array([[opaque] * 3 + [opaque / 5]], dtype)
    soft = cutline.Matte(np.float32([[0, 0.4, 1, 0.6]]), pixels + 9)
    cutline.write_cutout(tmp_path / "a.tif", cutline.Image(pixels, alpha=own), soft)
    found = cutline.read_image(tmp_path / "a.tif")
    np.testing.assert_allclose(found.alpha / opaque, [[0, 0.4, 1, 0.12]], atol=0.003)
    assert found.pixels.ravel().tolist() == [0, 99, 99, 99]
    with pytest.raises(cutline.CutlineError, match="dtype"):
        cutline.write_cutout(tmp_path / "b.tif", cutline.Image(pixels.astype(float)), soft)


@pytest.mark.parametrize("edge", ["blur", "fur", "hair"])
def test_drawn_objects_on_photos_beat_their_hard_masks(edge):
    rng, photos, errors = np.random.default_rng(0), [data.chelsea(), data.rocket()], np.zeros(3)
    for _ in range(2):
        scene = composites.composite(photos, edge, rng)
        mask, trimap = composites.rough_mask(scene, rng), composites.trimap(scene, rng)
        softs = cutline.matte(scene.image, mask), cutline.matte(scene.image, trimap=trimap)
        errors += [np.abs(a - scene.alpha).sum() for a in (mask, *(soft.alpha for soft in softs))]
    assert errors[1:].max() < 0.8 * errors[0], errors
