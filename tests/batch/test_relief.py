import os
import signal

import numpy as np
import PIL.Image
import pytest

import cutline
from cutline.batch import relief
from cutline.kernels.processes import Process
from tests import scenes


@pytest.fixture(scope="module")
def process():
    yield (process := Process())
    process.end()


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {p.name: p.read_bytes() for p in paths if ".cutline" not in p.parts}


@pytest.mark.parametrize(
    "command",
    [
        "segment in -o out --table",
        "apply model.json in -o out --objects 1",
        "import in --from labels --cut-boxes",
    ],
)
def test_another_process_gives_the_same_files(cli, tmp_path, monkeypatch, process, command):
    image, _, strokes = scenes.disc(96, 28)
    cutline.learn([image], [strokes]).save(tmp_path / "model.json")
    for folder in ("in", "labels"):
        (tmp_path / folder).mkdir()
    for n in range(3):
        PIL.Image.fromarray(np.roll(image, 3 * n, axis=0)).save(tmp_path / f"in/{n}.png")
        (tmp_path / f"labels/{n}.txt").write_text("0 0.5 0.5 0.8 0.8")
    cli(*command.split())
    expected = files(tmp_path)
    (tmp_path / "out").mkdir(exist_ok=True)
    for path in [*tmp_path.glob("in/*.png.*json"), *tmp_path.glob("out/**/*.*")]:
        if path.is_file():
            path.unlink()
    assert files(tmp_path) != expected

    monkeypatch.setenv("CUTLINE_THREADS", "1")
    monkeypatch.setattr(
        relief.Relief, "share", lambda _, work, files: lambda item: process.call(work, item)
    )
    cli(*command.split())
    assert files(tmp_path) == expected


def process_id(_):
    return os.getpid()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_an_idle_process_takes_the_work_and_a_lost_one_leaves_it_here():
    with relief.Relief(threads=4) as shared:
        assert shared.share(process_id, files=3) is process_id
        work = shared.share(process_id, files=1000)
        assert work(0) == os.getpid()
        shared._idle.put(shared._idle.get(timeout=60))
        other = work(1)
        assert other != os.getpid()
        os.kill(other, signal.SIGKILL)
        assert [work(2), work(3)] == [os.getpid()] * 2
