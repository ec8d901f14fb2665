import os
import signal
import subprocess
import sys
import time
from difflib import Match

import numba
import numpy as np
import pytest

from cutline.kernels import compilers

KERNELS = """
import os
import sys
import time
from pathlib import Path

from cutline.kernels.jit import jit

@jit
def first(x):
    return x + 1

@jit
def last(x):
    return 2 * x

if sys.argv[0].endswith("processes.py") and os.environ.get("STALL"):
    Path("helper.part").write_text(str(os.getpid()))
    Path("helper.part").replace("helper.pid")
    time.sleep(600)
"""
# There is no `if __name__ == "__main__"`, so a helper that ran this script would print twice.
SCRIPT = """
import time
from pathlib import Path

from cutline.kernels.compilers import Compilers
from kernels import first, last

calls = ["kernels.first(int64)", "kernels.gone(int64)", "kernels.last(int64)"]
with Compilers(lambda: calls, 1) as compilers:
    print(first(1))
    while compilers._processes and "kernels.last(int64)" in compilers._left():
        time.sleep(0.01)
    print(last(2), last.dispatcher().stats.cache_hits.total(), len(compilers._processes))
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)
    (tmp_path / "script.py").write_text(SCRIPT)

    def start(**variables):
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | variables
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, env=env, **pipes)

    return start


def test_another_process_compiles_from_the_end_of_the_list_and_only_when_needed(start):
    assert start().communicate() == ("2\n4 1 1\n", "")
    assert start().communicate() == ("2\n4 1 0\n", "")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return bool(state) and not state.startswith("Z")


def within_a_minute(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("victim", ["command", "helper"])
def test_neither_process_waits_for_one_that_was_killed(start, tmp_path, victim):
    command = start(STALL="1")
    assert within_a_minute((tmp_path / "helper.pid").exists)
    helper = (tmp_path / "helper.pid").read_text()
    os.kill(command.pid if victim == "command" else int(helper), signal.SIGKILL)
    printed = command.communicate(timeout=60)
    assert within_a_minute(lambda: not is_running(helper))
    assert victim == "command" or printed == ("2\n4 0 1\n", "")


def test_a_described_call_reads_back_as_the_same_types():
    frozen = np.broadcast_to(np.float32(1), (2, 2))
    tuples = (1, frozen), (1, 2), (), Match(1, 2, 3), Match(1, (2.0,), frozen)
    values = 1, 0.5, True, None, np.zeros((2, 3, 4), bool), np.eye(3).T, frozen, *tuples
    signature = tuple(map(numba.typeof, values))
    call = compilers.describe(compilers.describe, signature)
    assert compilers.parse(call) == (compilers.describe, signature)
