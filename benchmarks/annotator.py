"""How quickly the annotator's page answers, in headless Chromium. Memory is read as Linux gives it.

python -m benchmarks.annotator photos   # strokes on photos, and a folder of 5,000
python -m benchmarks.annotator slides   # a slide of 40,000² with a pyramid, and one without
"""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import imagecodecs
import numpy as np
import PIL.Image
import skimage.data
import tifffile

import cutline
from benchmarks.report import Table, timed
from benchmarks.scale import scene
from cutline.annotator.folder import open_folder
from cutline.annotator.importing import import_data_set
from tests.annotator.bidi import launch
from tests.annotator.browser import LEFT, RIGHT, Tab

WINDOW = (1280, 800)
SLIDE_SIDE, TILE = 40_000, 256
# From the pointer's release to the end of the first frame that shows its mask, or in which its
# preview covers all that is in view. `firsts` are until any of that preview shows.
STOPWATCH = """import(new URL("model/state.js", location)).then(({ state }) => {
  Object.assign(window, { lags: [], firsts: [] });
  let [start, tints] = [null, []];
  addEventListener("pointerup", () => ([start, tints] = [performance.now(), state.tint]), true);
  $("#scene").addEventListener("drawn", () => {
    const [top, from] = [state.tint?.at(-1), start];
    const isNew = top && !tints?.includes(top);
    if (from !== null && isNew) firsts[lags.length] ??= performance.now() - from;
    const isCovered = isNew && (top.covered || top.sketched);
    if (from === null || (state.mode === "colours" ? !isCovered : state.work.uncut.length)) return;
    start = null;
    setTimeout(() => lags.push(performance.now() - from));
  });
})"""
# The milliseconds from a jump to a point, at full size, until all its tiles are drawn.
PAN = """(async (point) => {
  const { state } = await import(new URL("model/state.js", location));
  const view = await import(new URL("stage/viewport.js", location));
  const start = performance.now();
  view.centreOn(point);
  await state.picture.load();
  await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  return performance.now() - start;
})"""
STROKES = [
    (205, 65, 290, 110),
    (50, 120, 35, 300),
    (110, 250, 160, 320),
    (520, 130, 535, 290),
    (260, 360, 400, 290),
]


def write_slide(path: Path, side: int, with_pyramid: bool) -> None:
    """A round section on glass, as an OME-TIFF with JPEG tiles. It repeats a stained sample."""
    stained = skimage.data.immunohistochemistry().reshape(2, TILE, 2, TILE, 3).swapaxes(1, 2)
    glass = np.random.default_rng(0).integers(240, 245, (1, TILE, TILE, 3), np.uint8)
    kinds = np.concatenate([stained.reshape(4, TILE, TILE, 3), glass])
    rows, columns = np.indices((-(-side // TILE),) * 2)
    is_tissue = np.hypot(rows - rows.mean(), columns - columns.mean()) < 0.42 * len(rows)
    plan = np.where(is_tissue, 2 * (rows % 2) + columns % 2, len(kinds) - 1)
    steps = (4, 16, 64) if with_pyramid else ()
    options = {"dtype": np.uint8, "tile": (TILE, TILE), "compression": "jpeg", "photometric": "rgb"}
    with tifffile.TiffWriter(path, bigtiff=True, ome=True) as file:
        encoded = [imagecodecs.jpeg8_encode(kind, 85, subsampling="420") for kind in kinds]
        sizes = {"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25}
        tiles = (encoded[kind] for kind in plan.ravel())
        file.write(tiles, shape=(side, side, 3), subifds=len(steps), metadata=sizes, **options)
        for step in steps:
            small = np.array([PIL.Image.fromarray(kind).reduce(step) for kind in kinds])
            level = small[plan].swapaxes(1, 2).reshape(len(plan) * TILE // step, -1, 3)
            file.write(level[: side // step, : side // step], subfiletype=1, **options)


@contextlib.contextmanager
def command(path: Path, settings: Path) -> Iterator[tuple[str, int]]:
    """Run `cutline annotate`, and yield its address and its process's id."""
    words = [sys.executable, "-m", "cutline", "annotate", str(path), "--no-browser"]
    environment = os.environ | {"XDG_CONFIG_HOME": str(settings)}
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            found = (match for line in process.stdout if (match := re.search(r"http://\S+", line)))
            yield next(found)[0], process.pid
        finally:
            process.kill()


def peak_megabytes(process: int) -> float:
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]
    return int(kilobytes) * 1024 / 1e6


def lag(tab: Tab, zoom: float, strokes: int = 9, corner: tuple[int, int] = (0, 0)) -> float:
    """The median, with `STROKES` enlarged by `zoom` and moved to a corner."""
    tab.js(STOPWATCH)
    # A user looks at the image first, while it is prepared.
    time.sleep(2)
    for index, line in enumerate((STROKES * 2)[:strokes]):
        points = (np.reshape(line, (2, 2)) + index) * zoom + corner
        tab.draw(*points, button=RIGHT if index % 5 % 2 else LEFT)
        tab.wait(f"lags.length > {index} && $('#learning').hidden")
    return float(np.median(tab.js("lags")))


def first_tint(tab: Tab) -> float:
    """The median for the strokes of the last `lag`."""
    return float(np.median(tab.js("firsts")))


def photos(tab: Tab, folder: Path) -> None:
    table = Table("the annotator on photos", "case", "ms")
    for megapixels in (12, 1):
        image = scene("photo", megapixels)[0]
        PIL.Image.fromarray(image).save(path := folder / f"{megapixels}.jpg", quality=92)
        with command(path, folder) as (address, _):
            zoom = image.shape[1] / 600
            table.add(f"stroke to mask, {megapixels} MP", lag(tab.open(address, WINDOW), zoom))
            tab.open(address, WINDOW).press("m", "m")
            tab.wait("$('#shares').rows.length && $('#learning').hidden")
            table.add(f"teaching stroke to whole preview, {megapixels} MP", lag(tab, zoom, 3))
            table.add(f"teaching stroke to first tint, {megapixels} MP", first_tint(tab))
    (folder / "many").mkdir()
    for number in range(5000):
        (folder / "many" / f"{number:04}.jpg").hardlink_to(path)

    with contextlib.ExitStack() as stack:
        (address, _), starting = timed(stack.enter_context, command(folder / "many", folder))
        table.add("5,000 images: command to address", starting)
        table.add("5,000 images: address to first image", timed(tab.open, address, WINDOW)[1])
    cutline.write_labels(folder / "labels.png", cutline.superpixels(image, 3000).labels)
    import_data_set(open_folder(first := folder / "many" / "0000.jpg"), folder / "labels.png")
    with command(first, folder) as (address, _):
        crowded = lag(tab.open(address, WINDOW), zoom)
        table.add("stroke to mask, 1 MP with 3,000 objects", crowded)


def slides(tab: Tab, folder: Path) -> None:
    """Each is opened, panned, cut at full size and as a whole, and taught on."""
    times = "first view", "all levels", "pan", "stroke to mask", "first tint", "whole preview"
    table = Table(f"a slide of {SLIDE_SIDE:,}², in ms", "pyramid", *times, "server's peak MB")
    for with_pyramid in (True, False):
        (home := folder / str(with_pyramid)).mkdir()
        write_slide(home / "slide.ome.tif", SLIDE_SIDE, with_pyramid)
        with command(home, folder) as (address, process):
            first = timed(tab.open, address, WINDOW)[1]
            levels = first + timed(tab.wait, "$('#making').hidden")[1]
            middle = SLIDE_SIDE // 2
            tab.draw((middle / 2, middle), (1.5 * middle, middle))
            tab.press("Control+z", "0")
            places = np.random.default_rng(0).integers(middle // 2, 3 * middle // 2, (8, 2))
            corner = middle - middle % (2 * TILE), middle - middle % (2 * TILE)
            places = [*places.tolist(), np.add(corner, (300, 200)).tolist()]
            pan = float(np.median([tab.js(f"{PAN}({place})") for place in places]))
            cut = lag(tab, 1, 5, corner)
            tab.reload()
            tab.press("0", "m", "m")
            tab.js(f"{PAN}({places[-1]})")
            tab.wait("$('#shares').rows.length && $('#learning').hidden")
            preview, tint = lag(tab, 1, 5, corner), first_tint(tab)
            tab.press("f")
            tab.wait("$('#shares').textContent.includes('≈')")
            row = first, levels, pan, cut, tint, preview, peak_megabytes(process)
            table.add("yes" if with_pyramid else "no", *map(float, row))
        tab.leave()
        (home / "slide.ome.tif").unlink()


def main() -> None:
    for part in sys.argv[1:] or ["photos", "slides"]:
        with launch("chromium") as browser, tempfile.TemporaryDirectory() as name:
            {"photos": photos, "slides": slides}[part](Tab(browser, is_first=True), Path(name))


if __name__ == "__main__":
    main()
