import PIL.Image
import pytest
from fastapi.testclient import TestClient

from cutline.annotator.server import create_app
from cutline.cli.batches import find_inputs
from tests import scenes


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    for name, radius in (("a.png", 36), ("b.png", 20)):
        PIL.Image.fromarray(scenes.disc(128, radius)[0]).save(tmp_path / "photos" / name)
    return tmp_path / "photos"


@pytest.fixture
def client(folder):
    return TestClient(
        create_app(find_inputs([folder], {}), "secret"), "http://127.0.0.1:8000/secret/api/"
    )
