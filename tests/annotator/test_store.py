"""Folders, their one list of classes, files of version 1, and what saved work teaches."""

import json

import numpy as np
import PIL.Image
import pytest

from cutline import CutlineError
from cutline.annotator import classes, sidecars, store, teaching
from cutline.annotator.cutting import layers
from cutline.annotator.folder import open_folder
from cutline.annotator.images.grid import Grid
from cutline.core.patch import Patch
from cutline.io.documents.annotations import MaskRecord, TeachingRecord
from cutline.io.ledger import file_digest
from tests.annotator.drawings import BLUE, RED, give_objects, two_discs


def image_at(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(two_discs()).save(path)
    return path


def stroke(tool, *points, radius=2):
    return {"tool": tool, "radius": radius, "points": points}


def kind(key, name):
    return {"key": key, "name": name, "colour": "#22c55e"}


def version_1(image, kinds, *objects):
    """As cutline 0.1 wrote it. Each object is a key, a mask and any prompts."""
    record = {"width": 128, "height": 96, "sha256": file_digest(image_at(image))}
    things = [
        {"id": n, "kind": key, "mask": MaskRecord.of(Patch.of(mask)).model_dump(), "prompts": more}
        for n, (key, mask, *more) in enumerate(objects, 1)
    ]
    work = {"format": "cutline-annotation", "image": record, "objects": things}
    sidecars.work_path(image).write_text(json.dumps(work | {"version": 1, "classes": kinds}))
    listed = {"format": "cutline-classes", "version": 1, "classes": kinds}
    (image.parent / "cutline-classes.json").write_text(json.dumps(listed))


def names_on(image, root):
    annotation = store.load(image, root).annotation
    names = {each.key: each.name for each in annotation.classes}
    return [names[thing.kind] for thing in annotation.objects]


def ids(root):
    return {each.name: each.id for each in classes.read(root).classes}


def test_sub_folders_come_in_natural_order_and_what_is_left_out_is_said(tmp_path, cli):
    names = ["B2.png", "b10.png", "day 2/a.png", "day 2/x/a.png", "day 10/a.png"]
    for name in (*names, ".hidden/a.png", "../outside.png"):
        image_at(tmp_path / "in" / name)
    (tmp_path / "in/link.png").symlink_to(tmp_path / "outside.png")
    (tmp_path / "in/loop").symlink_to(tmp_path)
    give_objects(tmp_path / "in/B2.png", RED)
    cli("export", "in", "--format", "png", "-o", "in/labels")
    folder = open_folder(tmp_path / "in")
    assert [folder.name_of(given) for given in folder.inputs] == names
    assert len(folder.notes) == 3 and "loop" in folder.notes[0]


def test_ids_are_never_shifted_or_reused(tmp_path):
    cat, dog, _ = classes.ensure(tmp_path, map(classes.Wanted, ["cat", "dog", "hen"]))
    with classes.editing(tmp_path) as listed:
        classes.retire(listed, dog.key, cat.key)
    classes.ensure(tmp_path, [classes.Wanted("owl", 2), classes.Wanted("emu", 9)])
    assert ids(tmp_path) == {"cat": 1, "hen": 3, "owl": 4, "emu": 9}
    with pytest.raises(CutlineError, match="already"), classes.editing(tmp_path) as listed:
        classes.change(listed, cat.key, "hen", None)


@pytest.mark.parametrize("seed", range(5))
def test_any_run_of_merges_and_removals_is_undone_in_any_order(tmp_path, seed):
    rng, names = np.random.default_rng(seed), list("abcde")
    keys = {each.name: each.key for each in classes.ensure(tmp_path, map(classes.Wanted, names))}
    for name in names:
        give_objects(image_at(tmp_path / f"{name}.png"), RED, kind=keys[name])
    expected, left = dict(zip(names, names, strict=True)), [*rng.permutation(names)]
    while len(left) > 1:
        name, into = left.pop(), rng.choice([*left, None])
        with classes.editing(tmp_path) as listed:
            classes.retire(listed, keys[name], keys.get(into))
        expected = {image: into if now == name else now for image, now in expected.items()}
        for image, now in expected.items():
            assert names_on(tmp_path / f"{image}.png", tmp_path) == [now] * bool(now)
    for name in rng.permutation(names):
        with classes.editing(tmp_path) as listed:
            classes.restore(listed, keys[name])
    assert [names_on(tmp_path / f"{name}.png", tmp_path)[0] for name in names] == names
    assert ids(tmp_path) == {name: n for n, name in enumerate(names, 1)}


def test_a_class_is_not_removed_with_more_than_the_user_was_told(connect, tmp_path):
    _, dog = classes.ensure(tmp_path, map(classes.Wanted, ["cat", "dog"]))
    give_objects(image_at(tmp_path / "x/b.png"), RED, BLUE, kind=dog.key, root=tmp_path)
    client, query = connect(image_at(tmp_path / "a.png")), {"key": dog.key}
    usage = client.get("classes/usage", params=query).json()
    assert usage == {"objects": 2, "strokes": 0, "images": 1}
    assert client.post("classes/retire", params=query, json=usage | {"objects": 1}).is_error
    client.post("classes/retire", params=query, json=usage).raise_for_status()
    # Another tab that still draws with the class loses nothing.
    give_objects(tmp_path / "a.png", RED, kind=dog.key)
    assert names_on(tmp_path / "a.png", tmp_path) == ["dog"]


def test_folders_of_version_1_keep_their_classes_under_one_root(connect, tmp_path):
    cats, dogs = tmp_path / "cats/a.png", tmp_path / "dogs/a.png"
    version_1(cats, [kind("object", "cat")], ("object", RED))
    version_1(dogs, [kind("object", "dog"), kind("k", "cat")], ("object", RED), ("k", BLUE))
    client = connect(tmp_path)
    client.get("progress").raise_for_status()
    assert ids(tmp_path) == {"cat": 1, "dog": 2}
    key = classes.read(tmp_path).classes[0].key
    client.post("classes/change", params={"key": key}, json={"name": "kitten"}).raise_for_status()
    for _ in range(2):
        assert names_on(cats, tmp_path) == ["kitten"]
        assert names_on(dogs, tmp_path) == ["dog", "kitten"]
        revision = client.get("images/{1}").json()["revision"]
        client.post("images/{1}/save", json={"revision": revision, "done": True}).raise_for_status()
    assert names_on(cats, None) == ["cat"] and ids(tmp_path) == {"kitten": 1, "dog": 2}


def test_a_sub_folder_opened_alone_has_the_same_ids(tmp_path):
    _, dog = classes.ensure(tmp_path, map(classes.Wanted, ["cat", "dog"]))
    give_objects(image_at(tmp_path / "val/x/a.png"), RED, kind=dog.key, root=tmp_path)
    assert ids(tmp_path / "val") == {"cat": 1, "dog": 2}
    assert ids(image_at(tmp_path / "other/a.png").parent) == {"object": 1}


def test_version_1_ids_are_those_that_it_exported(tmp_path):
    kinds = [kind("a", "cat"), kind("b", "cat"), kind("c", "dog")]
    version_1(tmp_path / "a.png", kinds, ("b", RED), ("c", BLUE))
    assert ids(tmp_path) == {"cat": 1, "dog": 2}
    assert names_on(tmp_path / "a.png", None) == ["cat", "dog"]


def test_the_eraser_of_version_1_still_takes_off_paint_and_strokes(tmp_path):
    prompts = [stroke(tool, (34, 48)) for tool in ("object", "paint", "erase")]
    version_1(tmp_path / "a.png", [kind("object", "cat")], ("object", RED, *prompts))
    (thing,) = store.load(tmp_path / "a.png").annotation.objects
    assert not np.any(layers.guides(thing.prompts, Grid.whole(RED.shape)))
    assert not any(layers.paint(thing.prompts, RED.shape))
    assert thing.mask == MaskRecord.of(Patch.of(RED))


def test_version_1_teaches_the_same_classes(tmp_path):
    on_red, on_blue, top = ([(x, y)] for x, y in ((34, 48), (94, 48), (5, 5)))
    strokes = stroke("object", *on_red), stroke("background", *on_blue), stroke("background", *top)
    kinds = [kind("object", "red"), kind("k", "blue")]
    version_1(tmp_path / "a.png", kinds, ("object", RED, *strokes), ("k", BLUE))
    lesson = teaching.saved_lesson(open_folder(tmp_path))
    expected = BLUE * 3
    dab = np.ones((4, 4), int)
    dab[::3, ::3] = 0
    expected[46:50, 32:36], expected[3:7, 3:7] = dab, 2 * dab
    assert lesson.names == {1: "red", 2: "background", 3: "blue"}
    assert np.array_equal(next(lesson.examples)[1].marks, expected)


def test_every_image_teaches_and_background_teaches_inside_a_mask(tmp_path):
    inside = TeachingRecord(tool="teach", radius=2, points=[(34, 48)])
    for number in range(42):
        give_objects(image_at(tmp_path / f"{number}.png"), RED, teaching=[inside])
    marks = [strokes.marks for _, strokes in teaching.saved_lesson(open_folder(tmp_path)).examples]
    assert len(marks) == 42 and marks[0][[48, 40], 34].tolist() == [2, 1]
    with classes.editing(tmp_path) as listed:
        listed.choices.objects_teach = False
    assert teaching.saved_lesson(open_folder(tmp_path)).names == {2: "background"}
