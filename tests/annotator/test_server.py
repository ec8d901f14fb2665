import hmac
import io
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import shapely
from scipy import ndimage

import cutline
from cutline.annotator.cutting import masks
from cutline.annotator.web.guard import MAX_REQUEST_BYTES
from cutline.annotator.web.jobs import Job
from cutline.annotator.web.wording import plain
from cutline.core.patch import Patch
from cutline.io.documents.annotations import MaskRecord
from cutline.kernels.brush import brush
from tests import scenes
from tests.annotator.browser import eventually, serving

IMAGE, DISC, _ = scenes.disc(128, 36)


def stroke(tool, *points, radius=2):
    return {"tool": tool, "radius": radius, "points": points}


def thing(*prompts, **fields):
    return {"id": 1, "kind": "object", "prompts": prompts, **fields}


def full(record):
    mask = np.zeros((128, 128), bool)
    MaskRecord(**record).patch().paint(mask, True)
    return mask


def record(mask):
    return MaskRecord.of(Patch.of(mask)).model_dump()


def cut(client, body, **query):
    return full(client.post("images/{0}/cut", json=body, params=query).json()["mask"])


def save(client, *objects, revision="", **fields):
    return client.post("images/{0}/save", json={"revision": revision, "objects": objects, **fields})


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(10))
def test_the_brush_agrees_with_shapely(seed):
    rng, layer = np.random.default_rng(seed), np.zeros((30, 40), np.uint8)
    points, radius = rng.uniform(-10, 50, (4, 2)), rng.uniform(0.5, 6)
    brush(layer, points, radius, 1)
    centres = shapely.points(np.moveaxis(np.indices((30, 40))[::-1], 0, 2) + 0.5)
    assert np.array_equal(layer, shapely.distance(centres, shapely.LineString(points)) <= radius)


@pytest.mark.parametrize(
    ("address", "headers", "status"),
    [
        ("/secret/api/folder", {}, 200),
        ("/secret/", {"Origin": "http://127.0.0.1:8000"}, 200),
        ("/", {}, 403),
        ("/wrong/api/folder", {}, 403),
        ("/secret/api/folder", {"Host": "example.test:8000"}, 403),
        ("/secret/api/folder", {"Origin": "http://127.0.0.1:9000"}, 403),
        ("/secret/api/folder", {"Origin": "null"}, 403),
        ("/secret/api/folder", {"Content-Length": str(MAX_REQUEST_BYTES + 1)}, 413),
        ("/secret/api/folder", {"Transfer-Encoding": "chunked"}, 413),
        ("/secret/api/images/2", {}, 404),
        ("/rejoin", {}, 403),
        ("/rejoin", {"X-Proof": "0" * 64}, 403),
        ("/secret/%2e%2e/guard.py", {}, 404),
    ],
)
def test_the_guard(client, address, headers, status):
    assert client.get(f"http://127.0.0.1:8000{address}", headers=headers).status_code == status


def test_exact_paint_changes_only_its_own_pixels_and_the_eraser_undoes_it(client):
    click, dot = stroke("object", (64, 64)), stroke("unpaint", (50.5, 60.5), radius=0.5)
    bare = cut(client, thing(click))
    assert scenes.iou(bare, DISC) > 0.97
    assert np.argwhere(cut(client, thing(click, dot)) != bare).tolist() == [[60, 50]]
    assert np.array_equal(cut(client, thing(click, dot, stroke("erase", (50, 60)))), bare)
    # A mask that an earlier release made stays as it is under new paint.
    assert cut(client, thing(click, dot, mask=record(bare | True)), exact=True).sum() == 128**2 - 1


def test_a_method_that_needs_more_says_so(client):
    answer = client.post(
        "images/{0}/cut", json=thing(stroke("object", (64, 64)), method="rw")
    ).json()
    assert "background" in answer["note"] and full(answer["mask"]).sum() == 12


def test_a_stroke_corrects_an_imported_mask_only_near_it(client):
    rough = DISC.copy()
    rough[56:72, 90:] = rough[:36] = False
    found = cut(client, thing(stroke("object", (92, 59), (95, 68)), imported=record(rough)))
    assert np.array_equal(found[:50], rough[:50])
    assert np.count_nonzero(found[50:] != DISC[50:]) < 10


def test_a_stale_save_is_refused_and_changes_nothing(client, folder):
    revision = save(client, thing(mask=record(DISC))).json()["revision"]
    saved = (folder / "a.png.cutline.json").read_bytes()
    assert save(client, thing()).status_code == 409
    # The same change again is no conflict: its answer may have been lost.
    assert save(client, thing(mask=record(DISC))).json()["revision"] == revision
    for bad in (
        thing(kind="unknown"),
        thing(mask={"box": [127, 0, 2, 1], "runs": [0, 2]}),
        thing(mask={"box": [0, 0, 2, 1], "runs": [5]}),
    ):
        assert save(client, bad, revision=revision).status_code in (400, 409, 422)
    assert (folder / "a.png.cutline.json").read_bytes() == saved


def test_a_damaged_file_is_named_and_never_overwritten(client, folder):
    (folder / "a.png.cutline.json").write_text("{")
    assert "a.png.cutline.json" in client.get("images/{0}").json()["damaged"]
    assert save(client, thing()).is_error
    assert (folder / "a.png.cutline.json").read_text() == "{"


def test_an_image_that_changed_is_noticed(client, cli, folder):
    old = client.get("images/{0}").json()["image"]["sha256"]
    revision = save(client, thing(mask=record(DISC))).json()["revision"]
    PIL.Image.fromarray(IMAGE // 2).save(folder / "a.png")
    assert client.post("images/{0}/cut", json=thing(), params={"sha256": old}).status_code == 409
    assert save(client, revision=revision, done=True).status_code == 409
    with pytest.raises(cutline.CutlineError, match="has changed"):
        cli("export", folder, "--format", "coco", "-o", "out")
    client.post(
        "images/{0}/resolve", params={"revision": revision, "how": "keep"}
    ).raise_for_status()
    assert "1 object" in cli("export", folder, "--format", "coco", "-o", "out")
    client.post(
        "images/{0}/resolve",
        params={"revision": client.get("images/{0}").json()["revision"], "how": "aside"},
    )
    assert [path.name for path in folder.glob("a.*.json")] == ["a.png.cutline.old-1.json"]


def run_job(client, path, **query):
    job = client.post("jobs").json()
    client.post(f"jobs/{job}/{path}", params=query).raise_for_status()
    status = eventually(lambda: (s := client.get(f"jobs/{job}").json())["state"] != "running" and s)
    return status, client.get(f"jobs/{job}/file").content


def test_a_mask_is_exact_and_a_cut_out_is_soft(client, folder):
    blurred = ndimage.gaussian_filter(IMAGE, (1.5, 1.5, 0))
    PIL.Image.fromarray(blurred).save(folder / "a.png")
    save(client, thing(mask=record(DISC)))
    mask, cutout = (
        np.asarray(PIL.Image.open(io.BytesIO(run_job(client, "download/{0}", what=what)[1])))
        for what in ("mask", "cutout")
    )
    alpha = cutout[..., 3]
    assert np.array_equal(mask, DISC * 255) and scenes.iou(alpha > 127, DISC) > 0.95
    assert np.count_nonzero((alpha > 20) & (alpha < 235)) > 100


def test_a_refused_job_names_the_users_file_and_no_command(client, folder):
    assert run_job(client, "export", format="coco")[0] == {
        "state": "failed",
        "detail": "photos holds no saved objects.",
    }


def test_a_cancelled_job_stops_at_its_next_step(tmp_path):
    job, done = Job(tmp_path), []

    def work():
        for number in job.progress(range(9), "Counting", 9):
            done.append(number)
            job.cancelled = number == 2

    job.start(work)
    eventually(lambda: not job.running)
    assert done == [0, 1, 2] and job.status == {"state": "cancelled"}


@pytest.mark.parametrize("name", ["../x.json", "a/../../x.json", "..\\x.json", "C:x.json", ".", ""])
def test_an_upload_stays_in_its_own_folder(client, name):
    job, headers = client.post("jobs").json(), {"Content-Type": "application/octet-stream"}
    answer = client.post(f"jobs/{job}/upload", params={"name": name}, content=b"1", headers=headers)
    assert answer.status_code in (400, 422)


@pytest.mark.parametrize(
    ("sentence", "shown"),
    [
        ("Cannot read /in/a--b.tif: it has 3 pages; choose one, with --page 1.",
         "Cannot read a--b.tif: it has 3 pages."),
        ("It is large; crop it, which `cutline apply` need not. Sorry.", "It is large. Sorry."),
        ("It is damaged; restore it.", "It is damaged; restore it."),
    ],
)  # fmt: skip
def test_plain_wording(sentence, shown):
    assert plain(sentence, Path("/in")) == shown


def test_only_a_tab_with_the_folders_key_rejoins(client):
    key, address = client.get("folder").json()["key"], "http://127.0.0.1:8000/rejoin"
    challenge = client.post(address).json()["challenge"]

    def answer(key, host, **headers):
        proof = hmac.new(key.encode(), f"{challenge} {host}".encode(), "sha256").hexdigest()
        return client.post(address, headers={"X-Proof": proof, **headers}).json().get("token")

    assert answer(key, "127.0.0.1:8000") == "secret"
    assert not answer("another folder's", "127.0.0.1:8000")
    assert not answer(key, "127.0.0.1:9000")
    assert not answer(key, "127.0.0.1:8000", Origin="http://127.0.0.1:9000")


def test_the_command_prepares_its_first_image_before_any_page_asks(folder, monkeypatch):
    cuts = []
    monkeypatch.setattr(masks, "mask_of", lambda thing, opened: cuts.append(opened.given.path.name))
    with serving(folder):
        assert eventually(lambda: cuts)[0] == "a.png"


def test_finished_objects_are_background_unless_marked_over(client):
    part = DISC & (np.arange(128) >= 72)
    save(client, thing(mask=record(part)))
    beside = cut(client, thing(stroke("object", (40, 64), (55, 64)), id=2))
    assert not (beside & part).any() and scenes.iou(beside, DISC & ~part) > 0.8
    boxed = cut(client, thing(box=(26, 26, 102, 102), id=2))
    assert not (boxed & part).any() and scenes.iou(boxed, DISC & ~part) > 0.8
    over = cut(client, thing(stroke("object", (40, 64)), stroke("object", (85, 64)), id=2))
    assert scenes.iou(over, DISC) > 0.97
    # A later object takes nothing from an earlier one that is marked again.
    assert scenes.iou(cut(client, thing(stroke("object", (40, 64), (55, 64)))), DISC) > 0.97


@pytest.mark.parametrize("sample", [[], [stroke("object", (50, 64), (80, 64))]])
def test_regions(client, sample):
    rows = np.frombuffer(client.post("images/{0}/borders", json=sample).content, "<i4")[7:].reshape(
        -1, 5
    )
    region = full(client.post("images/{0}/region?count=2&x=64&y=64", json=sample).json())
    assert scenes.iou(region, DISC) > 0.97
    lines = rows[rows[:, 0] <= 2]
    assert (lines[:, 3:] - lines[:, 1:3]).sum() == np.diff(region, axis=0).sum() + np.diff(
        region, axis=1
    ).sum()
    assert client.post("images/{0}/map", json=sample).status_code == (200 if sample else 204)
