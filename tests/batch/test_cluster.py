"""A real Dask scheduler and two worker processes, on loopback."""

import json
import subprocess
import sys
import time

import PIL.Image
import pytest
import tifffile

import cutline
from tests import scenes


def wait_for(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def cluster(tmp_path):
    def start(*args):
        command = [sys.executable, "-m", "dask", *args, "--host", "127.0.0.1", "--no-dashboard"]
        return subprocess.Popen(
            [*command, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL
        )

    file = tmp_path / "scheduler.json"
    processes = [start("scheduler", "--port", "0", "--scheduler-file", file)]
    try:
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        processes += [
            start("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
            for _ in range(2)
        ]
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(2, 120)
        yield address, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def contents(folder):
    return {
        str(p.relative_to(folder)): p.read_bytes()
        for p in folder.rglob("*.*")
        if p.is_file() and p.parent.name != ".cutline"
    }


def test_outputs_equal_the_local_run_s_though_a_worker_dies(cluster, cli, tmp_path):
    (address, victim), (image, _, strokes) = cluster, scenes.disc(200, 60)
    cutline.learn([image], [strokes]).save(tmp_path / "model.json")
    (tmp_path / "in").mkdir()
    for number in range(80):
        PIL.Image.fromarray(scenes.disc(200, 10 + number, number)[0]).save(
            tmp_path / "in" / f"{number:02}.bmp"
        )
    tifffile.imwrite(tmp_path / "large.tif", image, tile=(64, 64))
    tiled, apply = (
        ("segment", "large.tif", "--tile", 64),
        ("apply", "model.json", "in", "--outlines"),
    )
    cli(*tiled, "-o", "tiles-here")
    cli(*tiled, "-o", "tiles-there", "--scheduler", address)
    assert contents(tmp_path / "tiles-there") == contents(tmp_path / "tiles-here")

    cli(*apply, "-o", "here")
    command = [sys.executable, "-m", "cutline", *apply, "-o", "there", "--scheduler", address]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        wait_for(lambda: len(list(tmp_path.glob("there/*.png"))) >= 10)
        victim.kill()
        assert len(list(tmp_path.glob("there/*.png"))) < 80
    assert process.returncode == 0
    assert contents(tmp_path / "there") == contents(tmp_path / "here")
