"""Run every job on small files, and list the kernels that each calls for `cutline compile`.

python -m tests.rehearsals           # write the list again
python -m tests.rehearsals --check   # fail if it is out of date
"""

import contextlib
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numba
import numpy as np
import PIL.Image
import tifffile

import cutline
from cutline import sample
from cutline.batch import compiling
from cutline.cli.app import app
from cutline.kernels.brush import brush
from cutline.kernels.compilers import describe
from cutline.kernels.jit import Kernel
from cutline.methods.counts import merged_down

HEADING = "# Written by `python -m tests.rehearsals`: each call of a kernel, a tab, and its jobs."

# The same small picture, as people store it.
KINDS = ("rgb.png", "grey.png", "rgba.png", "grey16.tif", "rgb16.tif", "float.tif", "bands.tif")


def run(line):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        assert not app(line.split(), standalone_mode=False), line


def save(name, pixels, **layout):
    if name.endswith(".tif"):
        rgb = pixels.ndim == 3 and pixels.shape[2] == 3
        tifffile.imwrite(name, pixels, photometric="rgb" if rgb else "minisblack", **layout)
    else:
        PIL.Image.fromarray(pixels).save(name)


def write_files():
    shutil.copy(sample.PHOTO, "photo.jpg")
    photo, marks = cutline.read_image(sample.PHOTO).pixels, sample.strokes().marks
    cutline.write_labels("photo-strokes.png", marks)
    save("large.tif", np.repeat(np.repeat(photo, 3, axis=0), 3, axis=1))
    rgb, marks = photo[::4, ::4], marks[::4, ::4]
    cutline.write_labels("strokes.png", marks)
    # Colour alone tells these two classes apart, so their model has no texture.
    red = np.where(rgb[..., 0] > 2.5 * rgb[..., 1], 1, 2)
    cutline.write_labels("red.png", red * (marks > 0))
    cutline.write_labels("three.png", np.where(marks == 2, 2 + (np.arange(150) > 75), marks))
    has_data = np.add(*np.indices(marks.shape)) > 20
    save("rgb.png", rgb)
    save("grey.png", rgb[..., 0])
    save("rgba.png", np.dstack([rgb, has_data * np.uint8(255)]))
    save("grey16.tif", rgb[..., 0] * np.uint16(16))
    save("rgb16.tif", rgb * np.uint16(257))
    save("float.tif", np.where(has_data, rgb[..., 0] / 255, np.nan).astype(np.float32))
    save("bands.tif", np.dstack([rgb, rgb[..., :2] // 2]) * np.int16(9), planarconfig="contig")

    y, x = np.indices((96, 128)) % 16 - 8
    discs = np.hypot(y, x) < 6
    cells = (40 + 140 * discs + np.random.default_rng(0).normal(0, 9, y.shape)).astype(np.uint8)
    save("cells.png", cells)
    cutline.write_labels("cell-strokes.png", np.where(discs, 1, 2) * (np.arange(128) < 48))
    cutline.write_labels("cell-ids.png", cutline.split(discs).labels)
    for axis in "ZT":
        layout = {"imagej": True, "metadata": {"axes": f"{axis}YX"}}
        tifffile.imwrite(f"{axis}.tif", np.stack([cells] * 3), **layout)

    Path("set").mkdir()
    shutil.copy("rgb.png", "set")
    boxes = {
        "images": [{"id": 1, "file_name": "rgb.png", "width": 150, "height": 100}],
        "categories": [{"id": 1, "name": "cup"}],
        "annotations": [
            {"id": 1, "image_id": 1, "category_id": 1, "bbox": [40, 4, 64, 70]},
            {"id": 2, "image_id": 1, "category_id": 1, "segmentation": [[5, 5, 30, 8, 20, 40]]},
        ],
    }
    Path("boxes.json").write_text(json.dumps(boxes))


def usual_jobs():
    """The first command that people run of each job. What it calls is compiled side by side."""
    yield "cut", "cut photo.jpg --object 290,110 -o mask.png"
    yield "cut", "cut photo.jpg --strokes photo-strokes.png -o mask.png"
    yield "matte", lambda: cutline.matte(cutline.read_image("photo.jpg"), read("mask.png") > 0)
    yield "segment", "segment photo.jpg -o regions.png"
    yield "superpixels", "superpixels photo.jpg -o pieces.png"
    yield "learn", "learn rgb.png --strokes strokes.png -o cup.json"
    yield "apply", "apply cup.json rgb.png -o classes"
    yield "objects", "apply cup.json rgb.png -o objects --objects 1"
    yield compiling.LARGE, "cut large.tif --object 870,330 --background 870,990 -o large-mask.png"
    yield compiling.LARGE, "segment large.tif -o large-regions.tif"


def read(name):
    return np.asarray(PIL.Image.open(name))


def other_commands():
    for n, name in enumerate(KINDS):
        yield f"cut {name} --strokes strokes.png --cutout cup.tif --overlay cup.jpg --table cup.csv"
        yield f"cut {name} --box 18,2,122,98 -o cup.png"
        yield f"segment {name} --regions 8 --min-area 9 -o s{n} --overlay --mean --table --outlines"
        yield f"superpixels {name} --count 50 -o pieces.png"
        for m, marks in enumerate(["strokes.png", "red.png", "three.png --method colour"]):
            yield f"learn {name} --strokes {marks} -o model.json"
            yield f"apply model.json {name} -o a{n}{m} --objects 1 --probabilities --min-area 4"
    yield "cut rgb.png --strokes three.png -o cup.png"
    yield "cut large.tif --object 870,330 --background 870,990 --cutout cup.tif"
    yield "superpixels large.tif -o large-pieces.tif"
    for n, name in enumerate(["rgb16.tif", "float.tif", "rgb.png"]):
        yield f"segment {name} --tile 64 --min-area 9 -o t{n} --overlay --table --outlines"
        yield f"superpixels {name} --tile 64 -o tiled-pieces.tif"
    yield "apply cup.json large.tif --tile 1024 -o large"
    yield "learn cells.png --labels cell-ids.png --outlines -o whole.json"
    yield "apply whole.json cells.png -o whole --objects 1"
    yield "learn cells.png --strokes cell-strokes.png -o cells.json"
    yield "apply cells.json cells.png -o cells --objects 1 --outlines --min-area 4 --tile 64"
    yield "apply cells.json Z.tif T.tif -o stacks --objects 1 --min-area 4"
    yield "segment T.tif -o planes.tif"
    yield "import set --from boxes.json --cut-boxes"
    yield "export set --format yolo -o yolo"
    yield "segment rgb.png -o truth.png --hierarchy tree.npz"
    for scores in ("regions", "boundaries"):
        yield f"evaluate {scores} tree.npz truth.png --thresholds 3"
    yield "evaluate regions tree.npz truth.png --thresholds 3 --by-count"
    yield "evaluate superpixels truth.png truth.png"
    yield "evaluate masks mask.png mask.png"
    yield "evaluate classes cell-strokes.png cell-strokes.png"
    yield "evaluate objects cell-ids.png cell-ids.png"


def other_calls():
    """What only Python and the annotator reach."""
    brush(np.zeros((8, 8), np.uint8), [(1, 1), (5, 6)], 2, 1)
    rgb, marks = read("rgb.png"), read("strokes.png")
    trimap = np.array([0, 128, 255], np.uint8)[np.digitize(rgb[..., 2], (60, 140))]
    for pixels in (rgb, rgb / 255, rgb[..., 0], np.asfortranarray(rgb)):
        cutline.cut(pixels, marks)
        cutline.matte(pixels, trimap=trimap)
        cutline.segment(pixels).hierarchy.ucm2()
        cutline.measure(pixels, cutline.split(marks == 1, pixels).labels)
        cutline.learn([pixels], [marks]).objects(pixels, 1)
    cutline.segment(rgb).hierarchy.linkage()
    # The default superpixels come to this only where enlarging them splits some.
    merged_down(cutline.Regions(cutline.superpixels(rgb, 9).labels, 9), 2, cutline.Image(rgb))


def papers():
    for method in cutline.METHODS:
        if method.name != "auto" and not method.extra:
            given = {"cut": "--strokes strokes.png", "segment": "--regions 4"}.get(method.job, "")
            given += " --sample strokes.png" * ("sample" in method.options())
            for name in ("rgb.png", "float.tif"):
                line = f"{method.job} {name} --method {method.name} {given} -o paper.png"
                yield f"{method.job}:{method.name}", line
    yield "learn:colour", "learn rgb.png --strokes red.png --method colour -o model.json"


def calls_made(work):
    """Each call of a kernel from Python, in the order of first use."""
    calls, call = {}, Kernel.__call__

    def noted(kernel, *args):
        calls[kernel, tuple(map(numba.typeof, args))] = None
        return call(kernel, *args)

    with mock.patch.object(Kernel, "__call__", noted):
        run(work) if isinstance(work, str) else work()
    return [describe(kernel, signature) for kernel, signature in calls]


def written_list():
    others = [(compiling.OTHER, work) for work in (*other_commands(), other_calls)]
    jobs = {}
    # One thread, so that the order is the same on every machine.
    one_thread = mock.patch.dict("os.environ", CUTLINE_THREADS="1")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), one_thread:
        write_files()
        for job, work in [*usual_jobs(), *others, *papers()]:
            for call in calls_made(work):
                if job not in (compiling.LARGE, compiling.OTHER) or call not in jobs:
                    jobs.setdefault(call, {})[job] = None
    return [HEADING, *(f"{call}\t{' '.join(names)}" for call, names in jobs.items())]


if __name__ == "__main__":
    lines = written_list()
    if sys.argv[1:] != ["--check"]:
        compiling.LIST.write_text("\n".join([*lines, ""]), encoding="utf-8")
    elif changed := set(lines) ^ set(compiling.LIST.read_text(encoding="utf-8").splitlines()):
        print(*(f"{'+' if line in lines else '-'} {line}" for line in sorted(changed)), sep="\n")
        sys.exit(f"{compiling.LIST.name} is out of date; run python -m tests.rehearsals.")
