import PIL.Image
import pytest
from fastapi.testclient import TestClient

from cutline.annotator.folder import open_folder
from cutline.annotator.images import coarse_levels, opened, pyramid
from cutline.annotator.server import create_app
from cutline.annotator.teaching import preview
from cutline.annotator.web import visits
from tests import scenes


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    monkeypatch.setattr(visits.typer, "get_app_dir", lambda name: tmp_path / "settings")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    for name, radius in (("a.png", 36), ("b.png", 20)):
        PIL.Image.fromarray(scenes.disc(128, radius)[0]).save(tmp_path / "photos" / name)
    return tmp_path / "photos"


class Client(TestClient):
    """In an address, "{0}" and "{1}" stand for the ids of the folder's first images."""

    def __init__(self, path):
        self.folder = open_folder(path)
        super().__init__(create_app(self.folder, "secret"), "http://127.0.0.1:8000/secret/api/")

    def request(self, method, url, **settings):
        return super().request(method, str(url).format(*self.folder.by_id), **settings)


@pytest.fixture
def connect():
    return Client


@pytest.fixture
def client(folder):
    return Client(folder)


@pytest.fixture
def small_slides(monkeypatch):
    """Let an image of a few hundred pixels a side be treated as a slide."""
    monkeypatch.setattr(opened, "LARGE_PIXELS", 20_000)
    monkeypatch.setattr(opened, "_TILE", 64)
    monkeypatch.setattr(pyramid, "_QUICKLY_MADE_PIXELS", 20_000)
    monkeypatch.setattr(coarse_levels, "_BYTES_AT_ONCE", 50_000)
    monkeypatch.setattr(preview, "_TILE", 150)
    monkeypatch.setattr(preview, "_SMALL_PIXELS", 0)
