"""Run every job outside the checkout, from the wheel in this environment, which has no extras.

python .ci/check_install.py WHEEL FOLDER
"""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

CHECKOUT, WHEEL, FOLDER = Path(__file__).resolve().parents[1], *map(Path, sys.argv[1:])


def cutline(arguments: str) -> str:
    return subprocess.check_output(["cutline", *shlex.split(arguments)], text=True)


def git_files(*command: str) -> set[str]:
    return set(subprocess.check_output(["git", *command], cwd=CHECKOUT / "src", text=True).split())


def check_files() -> None:
    """The wheel lacks nothing, and an install from git has the same, bar uncommitted edits."""
    with zipfile.ZipFile(WHEEL) as wheel:
        packed = {
            name: wheel.read(name) for name in wheel.namelist() if name.startswith("cutline/")
        }
    tracked = git_files("ls-files")
    assert "cutline/py.typed" in tracked and tracked <= set(packed)
    source = f"git+{CHECKOUT.as_uri()}"
    subprocess.run(
        ["uv", "pip", "install", "-q", "--no-deps", "--target", "git", source], check=True
    )
    for name in tracked - git_files("diff", "--name-only", "--no-renames", "--relative", "HEAD"):
        assert Path("git", name).read_bytes() == packed[name], name


def check_cutting() -> None:
    cutline("demo")
    assert Path("cutline-demo/overview.jpg").stat().st_size
    Path("photos").mkdir()
    shutil.copy("cutline-demo/photo.png", "photos")
    cutline("cut photos/photo.png --box 70,10,490,395 -o mask.png --cutout cup.png")
    cutline("evaluate masks mask.png cutline-demo/mask.png --csv scores.csv")
    assert float(first_row("scores.csv")["jaccard"]) > 0.7


def check_regions() -> None:
    cutline("segment photos/photo.png --regions 8 -o regions.png --outlines regions.geojson")
    assert len(json.loads(Path("regions.geojson").read_text())["features"]) == 8
    cutline("superpixels photos/photo.png --count 100 -o superpixels.png")
    assert Path("superpixels.png").stat().st_size


def check_classes() -> None:
    cutline("learn photos/photo.png --strokes cutline-demo/strokes.png -o model.json")
    cutline("apply model.json photos -o results --objects object")
    assert first_row("results/results.csv")["status"] == "ok" and first_row("results/objects.csv")


def check_data_sets() -> None:
    Path("labels").mkdir()
    Path("labels/photo.txt").write_text("0 0.467 0.506 0.7 0.96\n")
    cutline("import photos --from labels --cut-boxes")
    cutline("export photos --format coco -o coco.json")
    (found,) = json.loads(Path("coco.json").read_text())["annotations"]
    assert 0.5 < found["area"] / (found["bbox"][2] * found["bbox"][3]) < 0.95


def check_annotator() -> None:
    command = ["cutline", "annotate", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for part, expected in (
                ("", b"main.js"),
                ("main.js", b"import"),
                ("api/folder", b"coffee.jpg"),
            ):
                assert expected in direct.open(address + part).read()
        finally:
            server.terminate()


def first_row(table: str) -> dict[str, str]:
    with Path(table).open(encoding="utf-8-sig") as lines:
        return next(csv.DictReader(lines))


os.environ.pop("PYTHONPATH", None)
FOLDER.mkdir()
os.chdir(FOLDER)
check_files()
check_cutting()
cutline("compile")
check_regions()
check_classes()
check_data_sets()
check_annotator()
print("The wheel runs every job, and the git install has the same files.")
