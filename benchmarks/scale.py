"""Time and peak memory on large inputs, each in a process of its own. Needs Linux or macOS.

python -m benchmarks.scale defaults   # each auto at 1, 10 and 12 megapixels
python -m benchmarks.scale methods    # every method at 12 megapixels
python -m benchmarks.scale tiles      # apply at 32,768², or a side given, and segment at half that
python -m benchmarks.scale texture    # apply with a texture model at 32,768², or a side given
python -m benchmarks.scale objects    # a million objects at 16,384², or a side given
python -m benchmarks.scale stack      # apply on 25 and 400 planes of 512²
python -m benchmarks.scale start      # the command line from a cold and a warm start
python -m benchmarks.scale folders    # images a second on 40 small photos, or a count given
"""

import contextlib
import itertools
import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import PIL.Image
import tifffile

import cutline
from benchmarks.report import Table, timed
from cutline import sample
from cutline.kernels.arrays import Array
from cutline.kernels.threads import thread_count

STORED_TILE = 512


def scene(kind: str, megapixels: float) -> tuple[Array, Array]:
    """The demo photo enlarged and given sensor noise, a flat image or pure noise; and strokes."""
    width = round(np.sqrt(1.5e6 * megapixels))
    size, rng = (width, width * 2 // 3), np.random.default_rng(0)
    strokes = PIL.Image.fromarray(sample.strokes().marks.astype(np.uint8)).resize(
        size, PIL.Image.Resampling.NEAREST
    )
    if kind == "photo":
        image = np.asarray(PIL.Image.open(sample.PHOTO).resize(size)).clip(0, 250)
        image += rng.integers(0, 6, image.shape, np.uint8)
    else:
        image = rng.integers(0, 256 if kind == "noise" else 1, (*size[::-1], 3), np.uint8)
    return image, np.asarray(strokes)


def _measured(work: Callable[..., Any], args: tuple[Any, ...]) -> tuple[Any, float]:
    result = work(*args)
    if sys.platform == "darwin":
        return result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # Linux's ru_maxrss starts at that of the parent process.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return result, int(status["VmHWM"].split()[0]) * 1024 / 1e6


def apart(work: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """The result of a call in a new process, and that process's peak megabytes."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_measured, (work, args))


def run_method(job: str, name: str, kind: str, megapixels: float) -> tuple[float, Any]:
    """The milliseconds for the job, and for a further cut. A smaller run loads the kernels."""
    for size in (0.5 if name == "auto" else 0.02, megapixels):
        (image, strokes), further = scene(kind, size), ""
        if job == "cut":
            prepared, first = timed(cutline.prepare, image, name)
            first = first + timed(prepared.cut, strokes)[1]
            further = timed(prepared.cut, strokes)[1]
        else:
            options = {"sample": strokes == 1} if name == "sms" else {}
            first = timed(getattr(cutline, job), image, method=name, **options)[1]
    return first, further


def defaults() -> None:
    table = Table("auto", "job", "image", "megapixels", "ms", "further ms", "peak MB")
    for job in ("cut", "segment", "superpixels"):
        for kind in ("photo", "flat", "noise"):
            for megapixels in (1, 10, 12) if kind == "photo" else (1, 10):
                times, peak = apart(run_method, job, "auto", kind, megapixels)
                table.add(job, kind, megapixels, *times, peak)


def methods() -> None:
    table = Table("a 12-megapixel photo", "job", "method", "ms", "further ms", "peak MB")
    for method in cutline.METHODS:
        if method.name != "auto" and method.installed:
            times, peak = apart(run_method, method.job, method.name, "photo", 12)
            table.add(method.job, method.name, *times, peak)


def write_slide(path: Path, side: int) -> None:
    """The stain sample mirrored over and over, offset so that its folds miss the tiles' edges."""
    from skimage.data import immunohistochemistry

    block = np.pad(immunohistochemistry()[:500, :500], [(0, 500), (0, 500), (0, 0)], "symmetric")
    block = np.tile(block, (2, 2, 1))

    def tiles() -> Iterator[Array]:
        for y, x in np.ndindex(side // STORED_TILE, side // STORED_TILE):
            top, left = (y * STORED_TILE + 130) % 1000, (x * STORED_TILE + 130) % 1000
            yield block[top : top + STORED_TILE, left : left + STORED_TILE]

    shape, tile = (side, side, 3), (STORED_TILE, STORED_TILE)
    tifffile.imwrite(
        path, tiles(), shape=shape, dtype="uint8", tile=tile, compression="jpeg", bigtiff=True
    )


def read_through(path: Path) -> float:
    with tifffile.TiffFile(path) as file:
        return timed(
            sum, (1 for _ in file.pages[0].segments(maxworkers=os.cpu_count(), buffersize=1 << 22))
        )[1]


def command(*args: object) -> float:
    from cutline.cli.app import app

    return timed(app, [*map(str, args)], standalone_mode=False)[1]


def tiles(side: int = 32_768) -> None:
    from skimage.data import immunohistochemistry

    table = Table(
        "tiled RGB TIFF with JPEG tiles",
        "command",
        "side",
        "ms",
        "reading alone ms",
        "peak MB",
        "borders on / beside tile edges",
    )
    with tempfile.TemporaryDirectory() as name:
        folder, marks = Path(name), np.zeros((512, 512), np.uint8)
        marks[20:25, 20:150], marks[400:405, 330:480] = 1, 2
        cutline.learn([immunohistochemistry()], [marks]).save(folder / "model.json")
        write_slide(slide := folder / "slide.tif", side)
        spent, peak = apart(command, "apply", folder / "model.json", slide, "-o", folder / "out")
        table.add("apply", side, spent, read_through(slide), peak, "")
        write_slide(slide, side // 2)
        spent, peak = apart(command, "segment", slide, "-o", folder / "labels.tif")
        labels = tifffile.imread(folder / "labels.tif")
        shares = (labels[:, 1:] != labels[:, :-1]).mean(axis=0) + (labels[1:] != labels[:-1]).mean(
            axis=1
        )
        edges = np.arange(1024, side // 2, 1024) - 1
        beside = shares[edges[:, None] + np.r_[-24:-4, 5:25]].mean()
        table.add(
            "segment",
            side // 2,
            spent,
            read_through(slide),
            peak,
            f"{shares[edges].mean() / beside:.2f}",
        )


def write_repeated(path: Path, block: Array, side: int) -> None:
    """A tiled TIFF that repeats one stored tile, which is compressed only once."""
    count, data = (side // STORED_TILE) ** 2, zlib.compress(block.tobytes(), 1)
    shape, tile = (side, side, *block.shape[2:]), (STORED_TILE, STORED_TILE)
    parts = itertools.repeat(data, count)
    tifffile.imwrite(
        path, parts, shape=shape, dtype=block.dtype, tile=tile, compression="zlib", bigtiff=True
    )


def texture(side: int = 32_768) -> None:
    """Gravel beside grass, tinted alike, so that only texture tells them apart."""
    from skimage.data import grass, gravel

    grey = np.hstack([gravel()[:, :256], grass()[:, 256:]])
    block, marks = (grey[..., None] * (1, 0.9, 0.7)).astype(np.uint8), np.zeros_like(grey)
    marks[60::130, 40:210], marks[60::130, 300:470] = 1, 2
    model = cutline.learn([block], [marks])
    assert model.uses_texture
    table = Table("apply with a texture model, RGB", "side", "threads", "ms", "peak MB")
    with tempfile.TemporaryDirectory() as name:
        model.save(saved := Path(name, "model.json"))
        write_repeated(slide := Path(name, "slide.tif"), block, side)
        arguments = "apply", saved, slide, "-o", Path(name, "out"), "--tile", 2048
        table.add(side, thread_count(), *apart(command, *arguments))


def objects(side: int = 16_384) -> None:
    """Discs of 11 pixels, 1,024 to a stored tile and some across its edges."""
    pitch, rng = 16, np.random.default_rng(0)
    y, x = (np.indices((STORED_TILE, STORED_TILE)) + 5) % pitch - pitch / 2
    block = (np.where(np.hypot(y, x) < 5.5, 180, 40) + rng.normal(0, 4, y.shape)).astype(np.uint8)
    marks = np.select([np.hypot(y, x) < 5, np.hypot(y, x) > 7], [1, 2]).astype(np.uint8)
    marks[100:] = 0
    table = Table("apply --objects", "side", "threads", "objects", "ms", "peak MB")
    with tempfile.TemporaryDirectory() as name:
        cutline.learn([block], [marks]).save(saved := Path(name, "model.json"))
        write_repeated(slide := Path(name, "slide.tif"), block, side)
        options = "-o", Path(name, "out"), "--objects", 1
        spent, peak = apart(command, "apply", saved, slide, *options)
        with Path(name, "out", "objects.csv").open() as rows:
            table.add(side, thread_count(), sum(1 for _ in rows) - 1, spent, peak)


def stack() -> None:
    from skimage.data import immunohistochemistry

    plane, marks = immunohistochemistry(), np.zeros((512, 512), np.uint8)
    marks[20:25, 20:150], marks[400:405, 330:480] = 1, 2
    table = Table("apply on a time series of 512², RGB", "planes", "ms", "peak MB")
    with tempfile.TemporaryDirectory() as name:
        cutline.learn([plane], [marks]).save(saved := Path(name, "model.json"))
        for count in (25, 400):
            planes, path = itertools.repeat(plane, count), Path(name, f"{count}.tif")
            layout = {"shape": (count, *plane.shape), "dtype": plane.dtype, "imagej": True}
            tifffile.imwrite(path, planes, metadata={"axes": "TYXS"}, **layout)
            table.add(count, *apart(command, "apply", saved, path, "-o", Path(name, "out")))


def start() -> None:
    """Whole processes, from an empty cache and then from a full one, in turn with the yardstick."""
    table = Table("whole processes", "command", "ms", "cores used", "times `import numba`")
    with tempfile.TemporaryDirectory() as folder:
        cut = "cut", sample.PHOTO, "--object", "290,110", "-o", Path(folder, "mask.png")

        def run(*args: Any) -> tuple[float, float]:
            line, variables = [sys.executable, *args], os.environ | {"NUMBA_CACHE_DIR": folder}
            before = sum(os.times()[2:4])
            spent = timed(subprocess.run, line, env=variables, check=True, capture_output=True)[1]
            return spent, 1000 * (sum(os.times()[2:4]) - before) / spent

        first = run("-m", "cutline", *cut)
        lines = ("-c", "import numba"), ("-m", "cutline", "--help"), ("-m", "cutline", *cut)
        rounds = [[run(*line) for line in lines] for _ in range(7)]
    names = "import numba", "--help", "each later cut", "the first cut"
    rows = [*np.median(rounds, axis=0), first]
    for name, (spent, cores) in zip(names, rows, strict=True):
        table.add(name, spent, f"{cores:.1f}", f"{spent / rows[0][0]:.1f}")


def write_photos(folder: Path, count: int) -> None:
    """Crops of the demo photo, of 560 × 372 pixels, and a COCO file with two boxes on each."""
    folder.mkdir()
    photo, images, boxes = PIL.Image.open(sample.PHOTO), [], []
    for n in range(count):
        x, y = n % 40, n % 13
        photo.crop((x, y, x + 560, y + 372)).save(folder / f"{n}.jpg", quality=90)
        images.append({"id": n, "file_name": f"{n}.jpg", "width": 560, "height": 372})
        for box in ([168 - x, 14 - y, 246, 290], [320 - x, 225 - y, 85, 105]):
            boxes.append({"id": len(boxes), "image_id": n, "category_id": 1, "bbox": box})
    coco = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "thing"}]}
    folder.with_suffix(".json").write_text(json.dumps(coco))


def folders(count: int = 40) -> None:
    """Each command on a folder of small photos, on all cores and on one, once it has started."""
    columns = "command", "images a second", "share of the cores", "on one thread", "speed-up"
    table = Table(f"{count} small photos, {thread_count()} cores", *columns)
    with tempfile.TemporaryDirectory() as name:
        cutline.learn([cutline.read_image(sample.PHOTO)], [sample.strokes().marks]).save(
            model := Path(name, "model.json")
        )

        def run(line: str, photos: int, threads: int) -> tuple[float, float]:
            write_photos(folder := Path(tempfile.mkdtemp(dir=name), "photos"), photos)
            args = [word.format(folder=folder, model=model) for word in line.split()]
            setting = mock.patch.dict(os.environ, CUTLINE_THREADS=str(threads))
            with setting, contextlib.redirect_stdout(None):
                before, seconds = time.process_time(), command(*args) / 1000
            return photos / seconds, (time.process_time() - before) / seconds / threads

        for label, line in {
            "segment": "segment {folder} -o {folder}-out",
            "apply": "apply {model} {folder} -o {folder}-out",
            "import --cut-boxes": "import {folder} --from {folder}.json --cut-boxes",
        }.items():
            run(line, 2, thread_count())
            (rate, share), (alone, _) = run(line, count, thread_count()), run(line, count, 1)
            table.add(label, f"{rate:.1f}", f"{share:.0%}", f"{alone:.1f}", f"{rate / alone:.2f}")


if __name__ == "__main__":
    runs: list[Callable[..., None]] = [defaults, methods, tiles, texture, objects, stack]
    {run.__name__: run for run in [*runs, start, folders]}[sys.argv[1]](*map(int, sys.argv[2:]))
