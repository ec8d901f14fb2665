"""What users have stored keeps opening, and damage to it never gets past the reader."""

import contextlib
import json
from pathlib import Path

import numpy as np
import pytest

import cutline
from cutline.io.documents.annotations import Annotation, ClassList
from cutline.io.documents.schema import read_document
from tests import scenes

FIXTURES = Path(__file__).parents[2] / "fixtures"
READERS = {
    "model-v1.json": lambda path: cutline.load_model(path).to_json(),
    "model-v2-colour.json": lambda path: cutline.load_model(path).to_json(),
    "textures-model-v2.json": lambda path: cutline.load_model(path).to_json(),
    "annotation-v1.json": lambda path: read_document(path, Annotation),
    "annotation-v2.json": lambda path: read_document(path, Annotation),
    "annotation-v3.json": lambda path: read_document(path, Annotation),
    "classes-v1.json": lambda path: read_document(path, ClassList),
    "classes-v2.json": lambda path: read_document(path, ClassList),
}


@pytest.mark.parametrize("name", [name for name in READERS if name.startswith("model")])
def test_a_saved_model(name):
    model, (image, mask, _) = cutline.load_model(FIXTURES / name), scenes.disc()
    assert model.names == ["stain", "glass"] and model.classes.ignore == 2
    assert np.array_equal(model.apply(image).mask, mask)


def test_a_version_1_model_of_one_class(tmp_path):
    saved = json.loads((FIXTURES / "model-v1.json").read_text())
    saved.update(ignore=None, classes=saved["classes"][:1])
    (tmp_path / "one.json").write_text(json.dumps(saved))
    model, (image, mask, _) = cutline.load_model(tmp_path / "one.json"), scenes.disc()
    assert model.names == ["stain", "other"] and model.classes.background == 2
    assert np.array_equal(model.apply(image).labels[~mask], np.full((~mask).sum(), 2))
    assert model.apply(image).mask[mask].mean() > 0.8


def as_version_3(annotation):
    objects = [thing | {"window": None} for thing in annotation["objects"]]
    image = annotation["image"] | {"sampled": False}
    return annotation | {"version": 3, "image": image, "objects": objects}


def test_a_version_1_annotation():
    saved = read_document(FIXTURES / "annotation-v1.json", Annotation)
    old = json.loads((FIXTURES / "annotation-v1.json").read_text())
    added = {"class_list": "", "teaching": []}
    assert json.loads(saved.model_dump_json()) == as_version_3(old) | added | {
        "classes": [old["classes"][0] | {"id": 0}]
    }
    patch = saved.objects[0].mask.patch()
    assert (patch.x, patch.y, patch.mask.astype(int).tolist()) == (2, 1, [[1, 1, 0], [0, 1, 1]])


def test_a_version_2_annotation():
    path = FIXTURES / "annotation-v2.json"
    saved = read_document(path, Annotation)
    assert json.loads(saved.model_dump_json()) == as_version_3(json.loads(path.read_text()))


@pytest.mark.parametrize("name", ["annotation-v3.json", "classes-v2.json"])
def test_todays_annotations_and_classes_open_whole(name):
    saved = READERS[name](FIXTURES / name)
    assert json.loads(saved.model_dump_json()) == json.loads((FIXTURES / name).read_text())


def test_a_version_1_hierarchy():
    tree = cutline.load_hierarchy(FIXTURES / "hierarchy-v1.npz")
    assert tree.cut(2).tolist() == [[1, 1, 2], [1, 1, 2]]
    assert tree.altitudes.tolist() == [0, 0, 0, 0.25, 0.5]


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_from_a_windows_editor(tmp_path, name, encoding):
    text = json.dumps(json.loads((FIXTURES / name).read_text()), indent=2, ensure_ascii=False)
    (tmp_path / name).write_text(text, encoding, newline="\r\n")
    assert READERS[name](tmp_path / name) == READERS[name](FIXTURES / name)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield from places(value[key], (*path, key))


@pytest.mark.kernels
@pytest.mark.parametrize("name", READERS)
def test_any_slip_of_the_hand_is_harmless_or_named(tmp_path, name):
    text, refused = (FIXTURES / name).read_text(), 0
    for *inner, last in list(places(json.loads(text)))[1:]:
        for slip in (None, -1, 10**30, "x", [], [[1]], float("nan")):
            holder = document = json.loads(text)
            for key in inner:
                holder = holder[key]
            holder[last] = slip
            (tmp_path / name).write_text(json.dumps(document))
            try:
                READERS[name](tmp_path / name)
            except cutline.CutlineError as error:
                assert name in str(error)
                refused += 1
            else:
                if "model" in name:
                    with contextlib.suppress(cutline.CutlineError):
                        model = cutline.load_model(tmp_path / name)
                        image = scenes.disc(8, 3)[0][..., : model.encoding.bands]
                        assert set(model.apply(image).labels.flat) <= {0, *model.ids}
    assert refused > 20


@pytest.mark.parametrize("name", READERS)
def test_a_newer_version_asks_for_an_upgrade(tmp_path, name):
    (tmp_path / name).write_text(
        json.dumps(json.loads((FIXTURES / name).read_text()) | {"version": 99})
    )
    with pytest.raises(cutline.CutlineError, match="upgrade cutline"):
        READERS[name](tmp_path / name)


@pytest.mark.parametrize(
    "damage",
    [
        {"parents": [3, 3, 4, 4, 99]},
        {"parents": [3, 3, -1, 4, 4]},
        {"parents": [4, 4, 4, 4, 4]},
        {"altitudes": [0, 0, 0, np.nan, 1]},
        {"leaves": [[1, 2, 9]]},
        {"leaves": [[1.5]]},
        {"leaves": np.array([None])},
        {"version": 2},
    ],
)
def test_a_damaged_hierarchy(tmp_path, damage):
    np.savez(tmp_path / "tree.npz", **{**np.load(FIXTURES / "hierarchy-v1.npz"), **damage})
    with pytest.raises(cutline.CutlineError, match=r"tree\.npz"):
        cutline.load_hierarchy(tmp_path / "tree.npz")
