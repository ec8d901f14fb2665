"""`python -m tests.rehearsals --check` tests the list against the jobs themselves."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import cutline
from cutline import sample
from cutline.batch import compiling
from cutline.core.errors import CutlineError
from cutline.kernels.cache import globals_used
from cutline.kernels.compilers import parse
from cutline.kernels.jit import Kernel

WARM_CUT = """
import sys
from numba.core import event
from cutline.cli.app import main

with event.install_recorder("numba:compile") as compiled:
    try:
        main()
    except SystemExit:
        print(len(compiled.buffer), *sys.modules)
"""
NOT_FOR_A_CUT = (
    "scipy.linalg", "scipy.ndimage", "scipy.sparse", "scipy.spatial", "scipy.special", "skimage",
    "shapely", "rasterio", "matplotlib", "torch", "fastapi", "rich", "filelock", "multiprocessing",
    "cutline.annotator", "cutline.classify", "cutline.objects", "cutline.metrics",
    "cutline.methods.matting", "cutline.methods.papers", "cutline.methods.sam",
)  # fmt: skip


def all_kernels():
    root = Path(cutline.__file__).parent
    for path in root.rglob("*.py"):
        if re.search("^@jit", path.read_text(encoding="utf-8"), re.MULTILINE):
            name = ".".join(path.relative_to(root.parent).with_suffix("").parts)
            values = vars(importlib.import_module(name.removesuffix(".__init__"))).values()
            yield from (value for value in values if isinstance(value, Kernel))


def test_the_list_reaches_every_kernel():
    """If this fails, let a job in tests/rehearsals.py call the kernel, and run that file."""
    reached = list({parse(call)[0] for call in compiling.listed_calls()})
    for kernel in reached:
        used = globals_used(kernel.__wrapped__)
        reached += [each for each in used if isinstance(each, Kernel) and each not in reached]
    missed = set(all_kernels()) - set(reached)
    assert not sorted(f"{kernel.__module__}.{kernel.__name__}" for kernel in missed)


def test_compile_fails_when_it_can_store_nothing(tmp_path, monkeypatch):
    (tmp_path / "lone.py").write_text("from cutline.kernels.jit import jit\n@jit\ndef f(): pass")
    (blocked := tmp_path / "__pycache__").touch()
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"):
        monkeypatch.setenv(name, str(blocked))
    with pytest.raises(CutlineError, match="NUMBA_CACHE_DIR"):
        list(compiling.compile_all(["lone.f()"]))


def test_a_warm_cut_compiles_nothing_and_imports_only_what_it_uses(cli, tmp_path):
    cutline.write_labels(strokes := tmp_path / "strokes.png", sample.strokes().marks)
    marks = "--object", "290,110", "--strokes", strokes
    args = "cut", sample.PHOTO, *marks, "-o", tmp_path / "mask.png"
    cli(*args)
    printed = subprocess.check_output([sys.executable, "-c", WARM_CUT, *args], text=True)
    compiled, *modules = printed.splitlines()[-1].split()
    assert compiled == "0" and (tmp_path / "mask.png").exists()
    assert not set(NOT_FOR_A_CUT) & set(modules)
