import os
import subprocess
import sys

import pytest

HELPER = """
from cutline.kernels.jit import jit
OFFSET = {offset}

@jit(inline=True)
def scale(x):
    return {factor} * x
"""
KERNEL = """
from cutline.kernels.jit import jit
from helper import OFFSET, scale

@jit
def kernel(x):
    return scale(x) + OFFSET

print(kernel(1), "cached" if kernel.dispatcher().stats.cache_hits else "compiled")
"""


def python(folder, *args, **variables):
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **variables}
    done = subprocess.run(
        [sys.executable, *args], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


THROUGH_THE_MODULE = KERNEL.replace("from helper import OFFSET, scale", "import helper").replace(
    "scale(x) + OFFSET", "helper.scale(x) + helper.OFFSET"
)
FULL_DISK = """
from pathlib import Path

def fail(*args):
    raise OSError(28, "No space left on device")

Path.write_bytes = fail
import kernel
"""
# Permissions do not stop the superuser, so Numba's trial of each folder is made to fail.
READ_ONLY = """
import os, tempfile

trial = tempfile.TemporaryFile

def refuse(dir):
    if os.path.dirname(os.path.dirname(dir)) != tempfile.gettempdir():
        raise OSError(30, "Read-only file system")
    return trial(dir=dir)

tempfile.TemporaryFile = refuse
import kernel
"""


def test_a_failed_cache_write_leaves_no_stale_code(tmp_path):
    (tmp_path / "helper.py").write_text(HELPER.format(factor=2, offset=0))
    (tmp_path / "kernel.py").write_text(KERNEL)
    assert python(tmp_path, "-c", "import kernel") == "2 compiled"
    (tmp_path / "kernel.py").write_text(KERNEL.replace("+ OFFSET", "+ OFFSET + 100"))
    assert python(tmp_path, "-c", FULL_DISK) == "102 compiled"
    assert python(tmp_path, "-c", "import kernel") == "102 compiled"


@pytest.mark.parametrize("source", [KERNEL, THROUGH_THE_MODULE], ids=["name", "module.name"])
def test_the_cache_serves_a_second_process_and_sees_edits_in_another_file(tmp_path, source):
    (tmp_path / "kernel.py").write_text(source)
    outputs = []
    for factor, offset in ((2, 0), (2, 0), (3, 0), (3, 10)):
        (tmp_path / "helper.py").write_text(HELPER.format(factor=factor, offset=offset))
        outputs.append(python(tmp_path, "kernel.py"))
    assert outputs == ["2 compiled", "2 cached", "3 compiled", "13 compiled"]


def test_kernels_run_with_no_writable_cache_folder(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    (tmp_path / "helper.py").write_text(HELPER.format(factor=2, offset=0))
    # A file where each folder would go stops even the superuser.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert [python(tmp_path, "kernel.py", **homes) for _ in range(2)] == ["2 compiled"] * 2


def test_a_cache_in_a_read_only_folder_is_still_read(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    (tmp_path / "helper.py").write_text(HELPER.format(factor=2, offset=0))
    image = str(tmp_path / "image")
    assert python(tmp_path, "-c", "import kernel", NUMBA_CACHE_DIR=image) == "2 compiled"
    assert python(tmp_path, "-c", READ_ONLY, NUMBA_CACHE_DIR=image) == "2 cached"


def test_a_damaged_entry_is_compiled_again(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    (tmp_path / "helper.py").write_text(HELPER.format(factor=2, offset=0))
    python(tmp_path, "kernel.py", NUMBA_CACHE_DIR=str(tmp_path))
    (entry,) = tmp_path.rglob("*.kernel.*.nbc")
    entry.write_bytes(entry.read_bytes()[:500])
    assert python(tmp_path, "kernel.py", NUMBA_CACHE_DIR=str(tmp_path)) == "2 compiled"


def test_help_imports_neither_numba_nor_numpy(tmp_path):
    script = (
        "import sys; from cutline.cli.app import app; app(['--help'], standalone_mode=False);"
        "print({'numba', 'numpy'} & set(sys.modules))"
    )
    assert python(tmp_path, "-c", script).endswith("set()")
